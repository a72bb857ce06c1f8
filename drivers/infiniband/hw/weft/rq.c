// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Receive queues, a queue pair's own and shared ones. Those of an SRQ complete
 * in any order, so each receive carries a tag from a free list.
 */
#include "weft.h"

#define TAG_POSTED	U32_MAX

static_assert((u16)(WEFT_MAX_WR - 1) == WEFT_MAX_WR - 1);

/* Shapes the ring; the caller places it. */
int weft_rq_init(struct weft_rq *rq, u32 max_wr, u32 max_sge, bool is_user)
{
	if (max_wr > WEFT_MAX_WR || max_sge > WEFT_MAX_SGE)
		return -EINVAL;

	rq->max_sge = max_sge ?: 1;
	weft_ring_shape(&rq->ring, max_wr,
			sizeof(struct weft_recv_entry) + rq->max_sge * sizeof(struct weft_sge));
	spin_lock_init(&rq->lock);
	if (is_user)
		return 0;

	rq->tags = kvmalloc_array(rq->ring.depth, sizeof(*rq->tags), GFP_KERNEL);
	rq->posted = kvmalloc_array(rq->ring.depth, sizeof(*rq->posted), GFP_KERNEL);
	if (!rq->tags || !rq->posted)
		return -ENOMEM;
	weft_rq_forget(rq);
	return 0;
}

/* Frees every tag of a kernel consumer's queue. */
void weft_rq_forget(struct weft_rq *rq)
{
	spin_lock_irq(&rq->lock);
	rq->first_free = 0;
	rq->completed = rq->producer;
	for (u32 tag = 0; tag < rq->ring.depth; tag++)
		rq->tags[tag].next_free = tag + 1;
	spin_unlock_irq(&rq->lock);
}

void weft_rq_cleanup(struct weft_rq *rq)
{
	kvfree(rq->posted);
	kvfree(rq->tags);
}

void weft_sges_fill(struct weft_sge *to, const struct ib_sge *from, u32 count)
{
	for (u32 i = 0; i < count; i++)
		to[i] = (struct weft_sge) {
			.addr = cpu_to_le64(from[i].addr),
			.length = cpu_to_le32(from[i].length),
			.stag = cpu_to_le32(from[i].lkey),
		};
}

/* A free tag implies a free entry: the RNIC takes entries before it completes them. */
static int rq_post_one(struct weft_rq *rq, const struct ib_recv_wr *wr)
{
	struct weft_recv_entry *entry = weft_ring_entry(&rq->ring, rq->producer);
	u32 tag = rq->first_free;
	u64 length = 0;

	lockdep_assert_held(&rq->lock);
	if ((u32)wr->num_sge > rq->max_sge)
		return -EINVAL;
	if (tag == rq->ring.depth)
		return -ENOMEM;

	for (int i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	rq->first_free = rq->tags[tag].next_free;
	rq->tags[tag] = (struct weft_tag) { wr->wr_id, TAG_POSTED, min_t(u64, length, U32_MAX) };
	rq->posted[rq->producer & (rq->ring.depth - 1)] = tag;
	entry->tag = cpu_to_le32(tag);
	entry->num_sge = cpu_to_le32(wr->num_sge);
	weft_sges_fill((struct weft_sge *)(entry + 1), wr->sg_list, wr->num_sge);
	rq->producer++;
	return 0;
}

static int rq_post(struct weft_device *dev, struct weft_rq *rq, enum weft_doorbell kind, u32 id,
		   const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	/* A queue pair with an SRQ has no receive queue. */
	if (!rq->tags) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr; wr = wr->next) {
		err = rq_post_one(rq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	weft_ring_store(&rq->ring.header->producer, rq->producer);
	spin_unlock_irqrestore(&rq->lock, flags);

	weft_ring_handshake();
	if (weft_ring_load(&rq->ring.header->flags) & WEFT_RING_WAKE)
		dev->binding->doorbell(dev, kind, id);
	return err;
}

static u32 rq_oldest_tag(const struct weft_rq *rq)
{
	lockdep_assert_held(&rq->lock);
	return rq->posted[rq->completed & (rq->ring.depth - 1)];
}

/* For a queue pair's own queue, with interrupts off. Returns false if nothing is posted. */
bool weft_rq_oldest(struct weft_rq *rq, __le32 *tag)
{
	bool any;

	spin_lock(&rq->lock);
	any = rq->completed != rq->producer;
	if (any)
		*tag = cpu_to_le32(rq_oldest_tag(rq));
	spin_unlock(&rq->lock);
	return any;
}

static bool rq_may_complete(const struct weft_rq *rq, const struct weft_cq_entry *cqe, bool shared)
{
	u32 tag = le32_to_cpu(cqe->tag);

	if (tag >= rq->ring.depth || rq->tags[tag].next_free != TAG_POSTED ||
	    (!shared && tag != rq_oldest_tag(rq)))
		return false;
	/* Immediate data comes with its Write's length. */
	return cqe->opcode == WEFT_OP_RECEIVE_IMMEDIATE ||
	       le32_to_cpu(cqe->length) <= rq->tags[tag].length;
}

/* Called with interrupts off. Returns false unless @cqe fits a posted receive. */
bool weft_rq_release(struct weft_qp *qp, struct weft_cq_entry *cqe, u64 *wr_id)
{
	struct weft_rq *rq = qp->ibqp.srq ? &to_weft_srq(qp->ibqp.srq)->rq : &qp->rq;
	u32 tag = le32_to_cpu(cqe->tag);
	bool fits;

	spin_lock(&rq->lock);
	fits = rq_may_complete(rq, cqe, qp->ibqp.srq);
	if (fits) {
		/* NFS takes any receive's length for data in its buffer, whatever the opcode. */
		cqe->length = cpu_to_le32(min(le32_to_cpu(cqe->length), rq->tags[tag].length));
		*wr_id = rq->tags[tag].wr_id;
		rq->tags[tag].next_free = rq->first_free;
		rq->first_free = tag;
		rq->completed++;
	}
	spin_unlock(&rq->lock);
	return fits;
}

static int weft_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	return rq_post(to_weft(ibqp->device), &to_weft_qp(ibqp)->rq, WEFT_DOORBELL_QP,
		       ibqp->qp_num, wr, bad_wr);
}

static int weft_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			      const struct ib_recv_wr **bad_wr)
{
	struct weft_srq *srq = to_weft_srq(ibsrq);

	return rq_post(to_weft(ibsrq->device), &srq->rq, WEFT_DOORBELL_SRQ, srq->id, wr, bad_wr);
}

static int srq_start(struct weft_srq *srq, struct ib_udata *udata)
{
	struct weft_command cmd = {
		.queue.pd = cpu_to_le64(to_weft_pd(srq->ibsrq.pd)->id),
		.queue.doorbell_page = weft_doorbell_page(udata),
	};
	struct weft_device *dev = to_weft(srq->ibsrq.device);
	struct weft_uresp_queue reply = { .id = srq->id };

	srq->buffer = weft_buffer_create(dev, weft_ring_bytes(&srq->rq.ring), udata, &reply.map);
	if (!srq->buffer)
		return -ENOMEM;
	weft_ring_place(&srq->rq.ring, srq->buffer, 0, &cmd.queue.ring, &reply.ring);

	return weft_udata_reply(udata, &reply, sizeof(reply)) ?:
	       weft_exec(dev, WEFT_CMD_CREATE_SRQ, srq->id, &cmd, NULL);
}

static void srq_release(struct weft_device *dev, struct weft_srq *srq)
{
	weft_table_withdraw(dev, &dev->srqs, srq->id, WEFT_ASYNC_VECTOR);
	weft_buffer_destroy(dev, srq->buffer);
	weft_rq_cleanup(&srq->rq);
}

static int weft_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			   struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibsrq->device);
	struct weft_srq *srq = to_weft_srq(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!init->attr.max_wr)
		return -EINVAL;

	err = weft_table_reserve(dev, &dev->srqs, &srq->id);
	if (err)
		return err;
	err = weft_rq_init(&srq->rq, init->attr.max_wr, init->attr.max_sge, udata) ?:
	      srq_start(srq, udata);
	if (err) {
		srq_release(dev, srq);
		return err;
	}

	init->attr.max_wr = srq->rq.ring.depth;
	init->attr.max_sge = srq->rq.max_sge;
	weft_table_publish(&dev->srqs, srq->id, srq);
	return 0;
}

static int weft_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibsrq->device);
	struct weft_srq *srq = to_weft_srq(ibsrq);

	weft_exec(dev, WEFT_CMD_DESTROY_SRQ, srq->id, NULL, NULL);
	srq_release(dev, srq);
	return 0;
}

static int weft_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct weft_command cmd = { .queue.limit = cpu_to_le32(attr->srq_limit) };
	struct weft_srq *srq = to_weft_srq(ibsrq);

	/* IB_DEVICE_SRQ_RESIZE is not advertised. */
	if (mask & ~IB_SRQ_LIMIT)
		return -EINVAL;
	if (!mask)
		return 0;
	if (attr->srq_limit > srq->rq.ring.depth)
		return -EINVAL;

	WRITE_ONCE(srq->limit, attr->srq_limit);
	return weft_exec(to_weft(ibsrq->device), WEFT_CMD_ARM_SRQ, srq->id, &cmd, NULL);
}

static int weft_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct weft_srq *srq = to_weft_srq(ibsrq);

	attr->max_wr = srq->rq.ring.depth;
	attr->max_sge = srq->rq.max_sge;
	attr->srq_limit = READ_ONCE(srq->limit);
	return 0;
}

void weft_srq_limit_reached(struct weft_srq *srq)
{
	struct ib_srq *ibsrq = &srq->ibsrq;
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};

	WRITE_ONCE(srq->limit, 0);
	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

const struct ib_device_ops weft_rq_ops = {
	.create_srq = weft_create_srq,
	.destroy_srq = weft_destroy_srq,
	.modify_srq = weft_modify_srq,
	.post_recv = weft_post_recv,
	.post_srq_recv = weft_post_srq_recv,
	.query_srq = weft_query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, weft_srq, ibsrq),
};
