// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues. Neither polling nor arming makes a system call. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "weft.h"

DECLARE_DRV_CMD(weft_create_cq, IB_USER_VERBS_EX_CMD_CREATE_CQ, empty, weft_uresp_queue);
DECLARE_DRV_CMD(weft_resize_cq, IB_USER_VERBS_CMD_RESIZE_CQ, empty, weft_uresp_queue);

static const uint8_t wc_opcodes[WEFT_OP_COUNT] = {
	[WEFT_OP_SEND ... WEFT_OP_SEND_INVALIDATE] = IBV_WC_SEND,
	[WEFT_OP_WRITE ... WEFT_OP_WRITE_IMMEDIATE] = IBV_WC_RDMA_WRITE,
	[WEFT_OP_READ] = IBV_WC_RDMA_READ,
	[WEFT_OP_FETCH_ADD] = IBV_WC_FETCH_ADD,
	[WEFT_OP_COMPARE_SWAP] = IBV_WC_COMP_SWAP,
	[WEFT_OP_INVALIDATE] = IBV_WC_LOCAL_INV,
	[WEFT_OP_BIND] = IBV_WC_BIND_MW,
	[WEFT_OP_RECEIVE ... WEFT_OP_RECEIVE_INVALIDATE] = IBV_WC_RECV,
	[WEFT_OP_RECEIVE_IMMEDIATE] = IBV_WC_RECV_RDMA_WITH_IMM,
};

static const uint8_t wc_statuses[WEFT_WC_STATUS_COUNT] = {
	[WEFT_WC_SUCCESS] = IBV_WC_SUCCESS,
	[WEFT_WC_FLUSHED] = IBV_WC_WR_FLUSH_ERR,
	[WEFT_WC_LOCAL_LENGTH] = IBV_WC_LOC_LEN_ERR,
	[WEFT_WC_LOCAL_OPERATION] = IBV_WC_LOC_QP_OP_ERR,
	[WEFT_WC_LOCAL_PROTECTION] = IBV_WC_LOC_PROT_ERR,
	[WEFT_WC_LOCAL_ACCESS] = IBV_WC_LOC_ACCESS_ERR,
	[WEFT_WC_BIND] = IBV_WC_MW_BIND_ERR,
	[WEFT_WC_BAD_RESPONSE] = IBV_WC_BAD_RESP_ERR,
	[WEFT_WC_REMOTE_ACCESS] = IBV_WC_REM_ACCESS_ERR,
	[WEFT_WC_REMOTE_REQUEST] = IBV_WC_REM_INV_REQ_ERR,
	[WEFT_WC_REMOTE_OPERATION] = IBV_WC_REM_OP_ERR,
	[WEFT_WC_REMOTE_ABORT] = IBV_WC_REM_ABORT_ERR,
};

/* A send completion frees its entry and the unsignalled ones before it. */
static bool find_request(struct weft_cq *cq, const struct weft_cq_entry *cqe, uint64_t *wr_id)
{
	const struct weft_context *context = to_context(cq->ibv.cq.context);
	uint32_t number = le32toh(cqe->qp), tag = le32toh(cqe->tag);
	struct weft_qp *qp = number <= context->max_qp ? context->qps[number] : NULL;

	if (!qp || cqe->opcode >= WEFT_OP_COUNT || cqe->status >= WEFT_WC_STATUS_COUNT)
		return false;
	if (cqe->opcode >= WEFT_OP_RECEIVE)
		return qp->ibv.qp.recv_cq == &cq->ibv.cq && weft_rq_release_tag(qp, tag, wr_id);

	if (qp->ibv.qp.send_cq != &cq->ibv.cq ||
	    tag - qp->sq.polled >= weft_ring_load(&qp->sq.ring.header->producer) - qp->sq.polled)
		return false;
	*wr_id = qp->sq.wr_ids[tag & (qp->sq.ring.depth - 1)];
	__atomic_store_n(&qp->sq.polled, tag + 1, __ATOMIC_RELEASE);
	return true;
}

static void wc_fill(struct ibv_wc *wc, const struct weft_cq_entry *cqe, uint64_t wr_id)
{
	*wc = (struct ibv_wc) {
		.wr_id = wr_id,
		.status = wc_statuses[cqe->status],
		.opcode = wc_opcodes[cqe->opcode],
		.vendor_err = le32toh(cqe->cause),
		.byte_len = le32toh(cqe->length),
		.qp_num = le32toh(cqe->qp),
	};
	if (cqe->opcode == WEFT_OP_RECEIVE_INVALIDATE) {
		wc->wc_flags = IBV_WC_WITH_INV;
		wc->invalidated_rkey = le32toh(cqe->invalidated);
	} else if (cqe->opcode == WEFT_OP_RECEIVE_IMMEDIATE) {
		wc->wc_flags = IBV_WC_WITH_IMM;
		wc->imm_data = cqe->immediate;
	}
}

/* Makes up the entry that a lost RNIC owes next. */
static bool cq_next_flush(struct weft_cq *cq, struct weft_cq_entry *cqe)
{
	struct weft_qp *qp;

	*cqe = (struct weft_cq_entry) {
		.cause = htole32(WEFT_CAUSE_RNIC_LOST),
		.status = WEFT_WC_FLUSHED,
	};
	list_for_each(&cq->senders, qp, sender) {
		cqe->qp = htole32(qp->ibv.qp.qp_num);
		cqe->tag = htole32(qp->sq.polled);
		if (qp->sq.polled != weft_ring_load(&qp->sq.ring.header->producer))
			return true;
	}
	cqe->opcode = WEFT_OP_RECEIVE;
	list_for_each(&cq->receivers, qp, receiver) {
		cqe->qp = htole32(qp->ibv.qp.qp_num);
		if (!qp->ibv.qp.srq && weft_rq_oldest(&qp->rq, &cqe->tag))
			return true;
	}
	return false;
}

static __attribute__((cold)) int cq_flush(struct weft_cq *cq, int wanted, struct ibv_wc *wc)
{
	struct weft_cq_entry cqe;
	uint64_t wr_id;
	int polled = 0;

	while (polled < wanted && cq_next_flush(cq, &cqe) && find_request(cq, &cqe, &wr_id))
		wc_fill(&wc[polled++], &cqe, wr_id);
	return polled;
}

/* Where the entries end. An index that cannot be true shows none. */
static uint32_t cq_producer(const struct weft_cq *cq)
{
	uint32_t producer = weft_ring_load(&cq->ring.header->producer);

	return producer - cq->consumer <= cq->ring.depth ? producer : cq->consumer;
}

/* Called with the lock held. */
static int cq_take(struct weft_cq *cq, int wanted, struct ibv_wc *wc)
{
	bool lost = weft_ring_load(&cq->ring.header->flags) & WEFT_RING_LOST;
	uint32_t producer = cq_producer(cq);
	int polled = 0;

	while (polled < wanted && cq->consumer != producer) {
		struct weft_cq_entry cqe;
		uint64_t wr_id;

		/* The entry is freed before its request's slot, whose next user may need it. */
		memcpy(&cqe, weft_ring_entry(&cq->ring, cq->consumer), sizeof(cqe));
		weft_ring_store(&cq->ring.header->consumer, ++cq->consumer);
		if (find_request(cq, &cqe, &wr_id))
			wc_fill(&wc[polled++], &cqe, wr_id);
	}
	return lost ? polled + cq_flush(cq, wanted - polled, wc + polled) : polled;
}

static int weft_poll_cq(struct ibv_cq *ibcq, int wanted, struct ibv_wc *wc)
{
	struct weft_cq *cq = to_cq(ibcq);
	int polled;

	pthread_spin_lock(&cq->lock);
	polled = cq_take(cq, wanted, wc);
	pthread_spin_unlock(&cq->lock);
	return polled;
}

static int weft_req_notify_cq(struct ibv_cq *ibcq, int solicited_only)
{
	struct weft_cq *cq = to_cq(ibcq);
	struct weft_ring_header *header;

	pthread_spin_lock(&cq->arm_lock);
	header = cq->ring.header;
	weft_ring_announce(solicited_only ? &header->arm_solicited : &header->arm_any, ++cq->arms);
	pthread_spin_unlock(&cq->arm_lock);
	return 0;
}

void weft_cq_join(struct weft_cq *cq, struct list_head *list, struct list_node *node)
{
	pthread_spin_lock(&cq->lock);
	list_add_tail(list, node);
	pthread_spin_unlock(&cq->lock);
}

void weft_cq_leave(struct weft_cq *cq, struct list_node *node)
{
	pthread_spin_lock(&cq->lock);
	list_del(node);
	pthread_spin_unlock(&cq->lock);
}

/* Removes a queue pair's entries, by moving older ones up, and waits for its pollers. */
void weft_cq_purge(struct weft_cq *cq, struct weft_qp *qp)
{
	uint32_t freed = 0;

	pthread_spin_lock(&cq->lock);
	for (uint32_t i = cq_producer(cq); i-- != cq->consumer;) {
		const struct weft_cq_entry *cqe = weft_ring_entry(&cq->ring, i);
		uint64_t wr_id;

		if (le32toh(cqe->qp) != qp->ibv.qp.qp_num) {
			memmove(weft_ring_entry(&cq->ring, i + freed), cqe, sizeof(*cqe));
			continue;
		}
		if (cqe->opcode >= WEFT_OP_RECEIVE)
			weft_rq_release_tag(qp, le32toh(cqe->tag), &wr_id);
		freed++;
	}
	cq->consumer += freed;
	weft_ring_store(&cq->ring.header->consumer, cq->consumer);
	pthread_spin_unlock(&cq->lock);
}

static struct weft_cq *from_ex(struct ibv_cq_ex *ex)
{
	return container_of(ex, struct weft_cq, ibv.cq_ex);
}

static int ex_next_poll(struct ibv_cq_ex *ex)
{
	struct weft_cq *cq = from_ex(ex);

	if (!cq_take(cq, 1, &cq->current))
		return ENOENT;
	ex->wr_id = cq->current.wr_id;
	ex->status = cq->current.status;
	return 0;
}

static void ex_end_poll(struct ibv_cq_ex *ex)
{
	pthread_spin_unlock(&from_ex(ex)->lock);
}

static int ex_start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	int err;

	if (attr && attr->comp_mask)
		return EINVAL;
	pthread_spin_lock(&from_ex(ex)->lock);
	err = ex_next_poll(ex);
	if (err)
		ex_end_poll(ex);
	return err;
}

#define DEFINE_READER(field_t, field)				\
static field_t ex_read_##field(struct ibv_cq_ex *ex)	\
{								\
	return from_ex(ex)->current.field;			\
}

DEFINE_READER(enum ibv_wc_opcode, opcode)
DEFINE_READER(uint32_t, vendor_err)
DEFINE_READER(uint32_t, byte_len)
DEFINE_READER(__be32, imm_data)
DEFINE_READER(uint32_t, qp_num)
DEFINE_READER(uint32_t, src_qp)
DEFINE_READER(unsigned int, wc_flags)
DEFINE_READER(uint32_t, slid)
DEFINE_READER(uint8_t, sl)
DEFINE_READER(uint8_t, dlid_path_bits)

static void cq_init_ex(struct ibv_cq_ex *ex)
{
	ex->start_poll = ex_start_poll;
	ex->next_poll = ex_next_poll;
	ex->end_poll = ex_end_poll;
	ex->read_opcode = ex_read_opcode;
	ex->read_vendor_err = ex_read_vendor_err;
	ex->read_byte_len = ex_read_byte_len;
	ex->read_imm_data = ex_read_imm_data;
	ex->read_qp_num = ex_read_qp_num;
	ex->read_src_qp = ex_read_src_qp;
	ex->read_wc_flags = ex_read_wc_flags;
	ex->read_slid = ex_read_slid;
	ex->read_sl = ex_read_sl;
	ex->read_dlid_path_bits = ex_read_dlid_path_bits;
}

/* On failure the old ring stays mapped, so that the CQ can still be destroyed. */
static int cq_map_ring(struct weft_cq *cq, const struct weft_uresp_queue *where)
{
	struct weft_map old = cq->map;
	int err = weft_map(cq->ibv.cq.context, &where->map, &cq->map);

	if (err)
		return err;
	cq->ring = weft_ring_in(&cq->map, &where->ring);
	weft_unmap(&old);
	return 0;
}

static int cq_check_attr(const struct ibv_cq_init_attr_ex *attr)
{
	uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;

	if (attr->wc_flags & ~IBV_WC_STANDARD_FLAGS ||
	    attr->comp_mask & ~IBV_CQ_INIT_ATTR_MASK_FLAGS ||
	    flags & ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED)
		return EOPNOTSUPP;
	return 0;
}

static struct ibv_cq_ex *weft_create_cq_ex(struct ibv_context *context,
					   struct ibv_cq_init_attr_ex *attr)
{
	struct weft_cq *cq = calloc(1, sizeof(*cq));
	struct weft_create_cq_resp resp = {};
	struct weft_create_cq cmd = {};
	int err;

	if (!cq)
		return NULL;
	err = cq_check_attr(attr) ?:
	      ibv_cmd_create_cq_ex(context, attr, &cq->ibv, &cmd.ibv_cmd, sizeof(cmd),
				   &resp.ibv_resp, sizeof(resp), 0);
	if (err)
		return weft_fail(err, cq);

	err = cq_map_ring(cq, &resp.drv_payload);
	if (err) {
		ibv_cmd_destroy_cq(&cq->ibv.cq);
		return weft_fail(err, cq);
	}
	pthread_spin_init(&cq->lock, PTHREAD_PROCESS_PRIVATE);
	pthread_spin_init(&cq->arm_lock, PTHREAD_PROCESS_PRIVATE);
	list_head_init(&cq->senders);
	list_head_init(&cq->receivers);
	cq_init_ex(&cq->ibv.cq_ex);
	return &cq->ibv.cq_ex;
}

static struct ibv_cq *weft_create_cq(struct ibv_context *context, int entries,
				     struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = entries, .channel = channel, .comp_vector = vector,
	};

	return ibv_cq_ex_to_cq(weft_create_cq_ex(context, &attr));
}

/* The RNIC moves the entries and the arming words, so both must hold still. */
static int weft_resize_cq(struct ibv_cq *ibcq, int entries)
{
	struct weft_resize_cq_resp resp = {};
	struct weft_cq *cq = to_cq(ibcq);
	struct weft_resize_cq cmd = {};
	int err;

	pthread_spin_lock(&cq->lock);
	pthread_spin_lock(&cq->arm_lock);
	err = ibv_cmd_resize_cq(ibcq, entries, &cmd.ibv_cmd, sizeof(cmd), &resp.ibv_resp,
				sizeof(resp)) ?: cq_map_ring(cq, &resp.drv_payload);
	pthread_spin_unlock(&cq->arm_lock);
	pthread_spin_unlock(&cq->lock);
	return err;
}

static int weft_destroy_cq(struct ibv_cq *ibcq)
{
	struct weft_cq *cq = to_cq(ibcq);
	int err = ibv_cmd_destroy_cq(ibcq);

	if (err)
		return err;
	weft_unmap(&cq->map);
	free(cq);
	return 0;
}

const struct verbs_context_ops weft_cq_ops = {
	.create_cq = weft_create_cq,
	.create_cq_ex = weft_create_cq_ex,
	.destroy_cq = weft_destroy_cq,
	.poll_cq = weft_poll_cq,
	.req_notify_cq = weft_req_notify_cq,
	.resize_cq = weft_resize_cq,
};
