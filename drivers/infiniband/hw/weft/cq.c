// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues. A process polls its own ring; the code here polls for the kernel. */
#include "weft.h"

static const u8 wc_opcodes[WEFT_OP_COUNT] = {
	[WEFT_OP_SEND] = IB_WC_SEND,
	[WEFT_OP_SEND_INVALIDATE] = IB_WC_SEND,
	[WEFT_OP_WRITE] = IB_WC_RDMA_WRITE,
	[WEFT_OP_WRITE_IMMEDIATE] = IB_WC_RDMA_WRITE,
	[WEFT_OP_READ] = IB_WC_RDMA_READ,
	[WEFT_OP_READ_INVALIDATE] = IB_WC_RDMA_READ,
	[WEFT_OP_FETCH_ADD] = IB_WC_FETCH_ADD,
	[WEFT_OP_COMPARE_SWAP] = IB_WC_COMP_SWAP,
	[WEFT_OP_REGISTER] = IB_WC_REG_MR,
	[WEFT_OP_INVALIDATE] = IB_WC_LOCAL_INV,
	[WEFT_OP_BIND] = IB_WC_BIND_MW,
	[WEFT_OP_RECEIVE] = IB_WC_RECV,
	[WEFT_OP_RECEIVE_INVALIDATE] = IB_WC_RECV,
	[WEFT_OP_RECEIVE_IMMEDIATE] = IB_WC_RECV_RDMA_WITH_IMM,
};

static const u8 wc_statuses[WEFT_WC_STATUS_COUNT] = {
	[WEFT_WC_SUCCESS] = IB_WC_SUCCESS,
	[WEFT_WC_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[WEFT_WC_LOCAL_LENGTH] = IB_WC_LOC_LEN_ERR,
	[WEFT_WC_LOCAL_OPERATION] = IB_WC_LOC_QP_OP_ERR,
	[WEFT_WC_LOCAL_PROTECTION] = IB_WC_LOC_PROT_ERR,
	[WEFT_WC_LOCAL_ACCESS] = IB_WC_LOC_ACCESS_ERR,
	[WEFT_WC_BIND] = IB_WC_MW_BIND_ERR,
	[WEFT_WC_BAD_RESPONSE] = IB_WC_BAD_RESP_ERR,
	[WEFT_WC_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[WEFT_WC_REMOTE_REQUEST] = IB_WC_REM_INV_REQ_ERR,
	[WEFT_WC_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[WEFT_WC_REMOTE_ABORT] = IB_WC_REM_ABORT_ERR,
};

/* Gives the CQ a new ring, by creating or resizing it. The old buffer is the caller's. */
static int cq_set_ring(struct weft_cq *cq, enum weft_command_opcode opcode, u32 entries,
		       struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(cq->ibcq.device);
	struct weft_command cmd = { .queue.vector = cpu_to_le32(cq->vector) };
	struct weft_uresp_queue reply = {};
	struct weft_buffer *buffer;
	struct weft_ring ring;
	int err;

	if (!entries || entries > WEFT_MAX_CQE)
		return -EINVAL;

	weft_ring_shape(&ring, entries, sizeof(struct weft_cq_entry));
	buffer = weft_buffer_create(dev, weft_ring_bytes(&ring), udata, &reply.map);
	if (!buffer)
		return -ENOMEM;
	weft_ring_place(&ring, buffer, 0, &cmd.queue.ring, &reply.ring);

	err = weft_udata_reply(udata, &reply, sizeof(reply));
	if (!err)
		err = weft_exec(dev, opcode, cq->id, &cmd, NULL);
	if (err) {
		weft_buffer_destroy(dev, buffer);
		return err;
	}
	cq->buffer = buffer;
	cq->ring = ring;
	cq->ibcq.cqe = ring.depth;
	return 0;
}

static int weft_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  struct uverbs_attr_bundle *attrs)
{
	struct weft_device *dev = to_weft(ibcq->device);
	struct weft_cq *cq = to_weft_cq(ibcq);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (attr->comp_vector >= dev->nr_eqs)
		return -EINVAL;

	cq->vector = attr->comp_vector;
	spin_lock_init(&cq->lock);
	mutex_init(&cq->resize_mutex);
	err = weft_table_reserve(&dev->cqs, WEFT_MAX_CQ, &cq->id);
	if (err)
		return err;

	err = cq_set_ring(cq, WEFT_CMD_CREATE_CQ, attr->cqe, attrs ? &attrs->driver_udata : NULL);
	if (err)
		weft_table_withdraw(dev, &dev->cqs, cq->id, cq->vector);
	else
		weft_table_publish(&dev->cqs, cq->id, cq);
	return err;
}

/* The provider keeps its pollers out while the RNIC moves the entries. */
static int weft_resize_user_cq(struct ib_cq *ibcq, weft_cqe_t entries, struct ib_udata *udata)
{
	struct weft_cq *cq = to_weft_cq(ibcq);
	struct weft_buffer *old;
	int err;

	if (!udata)
		return -EOPNOTSUPP;

	mutex_lock(&cq->resize_mutex);
	old = cq->buffer;
	err = cq_set_ring(cq, WEFT_CMD_RESIZE_CQ, entries, udata);
	mutex_unlock(&cq->resize_mutex);

	if (!err)
		weft_buffer_destroy(to_weft(ibcq->device), old);
	return err;
}

static int weft_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibcq->device);
	struct weft_cq *cq = to_weft_cq(ibcq);

	weft_exec(dev, WEFT_CMD_DESTROY_CQ, cq->id, NULL, NULL);
	weft_table_recycle(dev, &dev->cqs, cq->id, cq->vector);
	weft_buffer_destroy(dev, cq->buffer);
	mutex_destroy(&cq->resize_mutex);
	return 0;
}

static u32 cq_waiting(const struct weft_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	return min(weft_ring_load(&cq->ring.header->producer) - cq->consumer, cq->ring.depth);
}

/* A completion frees its entry and the unsignalled ones before it. */
static bool sq_release(struct weft_sq *sq, u32 index, u64 *wr_id)
{
	if (index - sq->polled >= READ_ONCE(sq->producer) - sq->polled)
		return false;
	*wr_id = sq->wr_ids[index & (sq->ring.depth - 1)];
	smp_store_release(&sq->polled, index + 1); /* pairs with sq_has_room() */
	return true;
}

/* The wr_id comes from our own record of the request, never from the device. */
static bool cq_find_request(struct weft_cq *cq, struct weft_qp *qp,
			    const struct weft_cq_entry *cqe, u64 *wr_id)
{
	u32 tag = le32_to_cpu(cqe->tag);

	if (!qp || cqe->opcode >= WEFT_OP_COUNT || cqe->status >= WEFT_WC_STATUS_COUNT)
		return false;
	if (cqe->opcode < WEFT_OP_RECEIVE)
		return qp->ibqp.send_cq == &cq->ibcq && sq_release(&qp->sq, tag, wr_id);
	return qp->ibqp.recv_cq == &cq->ibcq && weft_rq_release_tag(qp, tag, wr_id);
}

static void wc_fill(struct ib_wc *wc, struct weft_qp *qp, const struct weft_cq_entry *cqe,
		    u64 wr_id)
{
	*wc = (struct ib_wc) {
		.wr_id = wr_id,
		.status = wc_statuses[cqe->status],
		.opcode = wc_opcodes[cqe->opcode],
		.vendor_err = le32_to_cpu(cqe->cause),
		.byte_len = le32_to_cpu(cqe->length),
		.qp = &qp->ibqp,
		.port_num = 1,
	};
	if (cqe->opcode == WEFT_OP_RECEIVE_INVALIDATE) {
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = le32_to_cpu(cqe->invalidated);
	} else if (cqe->opcode == WEFT_OP_RECEIVE_IMMEDIATE) {
		wc->wc_flags = IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->immediate;
	}
}

static int weft_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct weft_device *dev = to_weft(ibcq->device);
	struct weft_cq *cq = to_weft_cq(ibcq);
	struct weft_qp *qp = NULL;
	unsigned long flags;
	int polled = 0;

	spin_lock_irqsave(&cq->lock, flags);
	for (u32 left = cq_waiting(cq); left && polled < wanted; left--) {
		struct weft_cq_entry cqe;
		u64 wr_id;

		/* The entry is freed before its request's slot, whose next user may need it. */
		memcpy(&cqe, weft_ring_entry(&cq->ring, cq->consumer), sizeof(cqe));
		weft_ring_store(&cq->ring.header->consumer, ++cq->consumer);
		if (!qp || qp->ibqp.qp_num != le32_to_cpu(cqe.qp))
			qp = xa_load(&dev->qps.objects, le32_to_cpu(cqe.qp));
		if (likely(cq_find_request(cq, qp, &cqe, &wr_id)))
			wc_fill(&wc[polled++], qp, &cqe, wr_id);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

static int weft_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct weft_cq *cq = to_weft_cq(ibcq);
	struct weft_ring_header *header = cq->ring.header;
	bool solicited = (how & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	weft_ring_store(solicited ? &header->arm_solicited : &header->arm_any, ++cq->arms);
	weft_ring_handshake();
	missed = cq_waiting(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed && how & IB_CQ_REPORT_MISSED_EVENTS;
}

/* Removes a kernel queue pair's entries, by moving older ones up, and waits for its pollers. */
void weft_cq_purge(struct weft_cq *cq, struct weft_qp *qp)
{
	u32 freed = 0;

	spin_lock_irq(&cq->lock);
	for (u32 i = cq->consumer + cq_waiting(cq); i-- != cq->consumer;) {
		const struct weft_cq_entry *cqe = weft_ring_entry(&cq->ring, i);
		u64 wr_id;

		if (le32_to_cpu(cqe->qp) != qp->ibqp.qp_num) {
			memmove(weft_ring_entry(&cq->ring, i + freed), cqe, sizeof(*cqe));
			continue;
		}
		if (cqe->opcode >= WEFT_OP_RECEIVE)
			weft_rq_release_tag(qp, le32_to_cpu(cqe->tag), &wr_id);
		freed++;
	}
	cq->consumer += freed;
	weft_ring_store(&cq->ring.header->consumer, cq->consumer);
	spin_unlock_irq(&cq->lock);
}

void weft_cq_event(struct weft_cq *cq, enum weft_event_type type)
{
	struct ib_cq *ibcq = &cq->ibcq;
	struct ib_event overflow = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (likely(type == WEFT_EVENT_CQ_COMPLETION)) {
		if (ibcq->comp_handler)
			ibcq->comp_handler(ibcq, ibcq->cq_context);
		return;
	}

	weft_log(to_weft(ibcq->device), &to_weft(ibcq->device)->qp_log,
		 "a completion queue of %d entries overflowed; its consumer needs a larger one",
		 ibcq->cqe);
	if (ibcq->event_handler)
		ibcq->event_handler(&overflow, ibcq->cq_context);
}

const struct ib_device_ops weft_cq_ops = {
	.create_cq = weft_create_cq,
	.destroy_cq = weft_destroy_cq,
	.poll_cq = weft_poll_cq,
	.req_notify_cq = weft_req_notify_cq,
	.resize_user_cq = weft_resize_user_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, weft_cq, ibcq),
};
