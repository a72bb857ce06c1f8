// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Receive rings, a queue pair's own and shared ones. Their contents are hostile. */
#include "internal.h"

int weng_rq_init(struct weng *eng, struct weng_rq *rq, const struct weft_ring_desc *desc, u64 pd)
{
	const u32 fixed = sizeof(struct weft_recv_entry);

	rq->pd = pd;
	return weng_ring_map(eng, &rq->ring, desc, WEFT_MAX_WR, fixed,
			     fixed + WEFT_MAX_SGE * sizeof(struct weft_sge));
}

int weng_srq_create(struct weng *eng, u32 id, const struct weft_cmd_queue *cmd)
{
	struct weng_srq *srq = kzalloc(sizeof(*srq), GFP_KERNEL_ACCOUNT);
	int err;

	if (!srq)
		return -ENOMEM;
	spin_lock_init(&srq->lock);
	INIT_LIST_HEAD(&srq->waiters);

	err = weng_rq_init(eng, &srq->rq, &cmd->ring, le64_to_cpu(cmd->pd));
	if (!err)
		err = weng_source_init(eng, &srq->events, WEFT_ASYNC_VECTOR, id);
	if (!err)
		err = xa_insert(&eng->srqs, id, srq, GFP_KERNEL);
	if (err)
		kfree(srq);
	return err;
}

int weng_srq_arm(struct weng *eng, u32 id, u32 limit)
{
	struct weng_srq *srq = xa_load(&eng->srqs, id);

	if (!srq || limit > srq->rq.ring.depth)
		return -EINVAL;

	spin_lock_irq(&srq->lock);
	srq->limit = limit;
	spin_unlock_irq(&srq->lock);
	return 0;
}

int weng_srq_destroy(struct weng *eng, u32 id)
{
	struct weng_srq *srq = xa_load(&eng->srqs, id);

	if (!srq)
		return -EINVAL;
	if (atomic_read(&srq->users))
		return -EBUSY;

	xa_erase(&eng->srqs, id);
	weng_source_cancel(&srq->events);
	kfree(srq);
	return 0;
}

/* Those that find the ring empty again will wait again. */
void weng_srq_doorbell(struct weng_srq *srq)
{
	struct weng_qp *qp, *next;
	unsigned long flags;

	spin_lock_irqsave(&srq->lock, flags);
	weft_ring_store(&srq->rq.ring.header->flags, 0);
	list_for_each_entry_safe(qp, next, &srq->waiters, srq_node) {
		list_del_init(&qp->srq_node);
		weng_env_wake(qp);
	}
	spin_unlock_irqrestore(&srq->lock, flags);
}

void weng_srq_leave(struct weng_qp *qp)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->srq->lock, flags);
	list_del_init(&qp->srq_node);
	spin_unlock_irqrestore(&qp->srq->lock, flags);
}

static u32 rq_posted(struct weng_qp *qp, const struct weng_rq *rq)
{
	u32 posted = weft_ring_load(&rq->ring.header->producer) - rq->consumer;

	if (likely(posted <= rq->ring.depth))
		return posted;
	qp->broken = true;
	return 0;
}

/* Asks for a doorbell at the next post, and returns what was posted before that. */
static u32 rq_watch(struct weng_qp *qp, const struct weng_rq *rq)
{
	weft_ring_store(&rq->ring.header->flags, WEFT_RING_WAKE);
	weft_ring_handshake();
	return rq_posted(qp, rq);
}

/* An entry with too many SGEs is taken as one with no room at all. */
static void rq_copy_entry(const struct weng_rq *rq, u32 index, struct weng_receive *receive)
{
	const struct weft_recv_entry *entry = weft_ring_entry(&rq->ring, index);
	u32 num_sge = le32_to_cpu(READ_ONCE(entry->num_sge));

	if (num_sge > (rq->ring.stride - sizeof(*entry)) / sizeof(struct weft_sge))
		num_sge = 0;
	memcpy(receive->sges, entry + 1, num_sge * sizeof(struct weft_sge));
	barrier();

	receive->tag = le32_to_cpu(READ_ONCE(entry->tag));
	receive->length = 0;
	for (u32 i = 0; i < num_sge; i++)
		receive->length += le32_to_cpu(receive->sges[i].length);
	receive->taken = true;
}

static bool srq_take(struct weng_qp *qp, struct weng_srq *srq)
{
	unsigned long flags;
	bool low = false;
	u32 posted;

	spin_lock_irqsave(&srq->lock, flags);
	posted = rq_posted(qp, &srq->rq) ?: rq_watch(qp, &srq->rq);
	if (posted) {
		rq_copy_entry(&srq->rq, srq->rq.consumer++, &qp->rx.receive);
		low = posted <= srq->limit;
		if (low)
			srq->limit = 0;
	} else if (list_empty(&qp->srq_node)) {
		list_add_tail(&qp->srq_node, &srq->waiters);
	}
	spin_unlock_irqrestore(&srq->lock, flags);

	if (low)
		weng_source_post(&srq->events, WEFT_EVENT_SRQ_LIMIT);
	return posted;
}

/* Takes the next receive. If there is none, its posting will wake the queue pair. */
bool weng_rq_take(struct weng_qp *qp)
{
	struct weng_rq *rq = &qp->rq;

	lockdep_assert_held(&qp->lock);
	if (qp->srq)
		return srq_take(qp, qp->srq);
	if (!rq_posted(qp, rq) && !rq_watch(qp, rq))
		return false;

	if (unlikely(weft_ring_load(&rq->ring.header->flags)))
		weft_ring_store(&rq->ring.header->flags, 0);
	rq_copy_entry(rq, rq->consumer++, &qp->rx.receive);
	return true;
}

/*
 * Copies the receive that a message will fill, with @ahead others before it.
 * Who gets which entry of a shared ring is not known in advance.
 */
bool weng_rq_peek(struct weng_qp *qp, u32 ahead, struct weng_receive *receive)
{
	lockdep_assert_held(&qp->lock);
	if (qp->rx.receive.taken && !ahead--) {
		*receive = qp->rx.receive;
		return true;
	}
	if (qp->srq || ahead >= rq_posted(qp, &qp->rq))
		return false;
	rq_copy_entry(&qp->rq, qp->rq.consumer + ahead, receive);
	return true;
}

void weng_rq_complete(struct weng_qp *qp, struct weft_cq_entry *cqe, bool solicited)
{
	qp->rx.receive.taken = false;
	cqe->tag = cpu_to_le32(qp->rx.receive.tag);
	weng_cq_push(qp, qp->recv_cq, cqe, solicited);
}

static void rq_fail_taken(struct weng_qp *qp)
{
	struct weft_cq_entry cqe = {
		.opcode = WEFT_OP_RECEIVE,
		.status = qp->rx.receive.fault_status ?: WEFT_WC_FLUSHED,
	};

	qp->rx.receive.fault_status = 0;
	weng_rq_complete(qp, &cqe, false);
}

/* What is left in a shared ring belongs to the other queue pairs. */
void weng_rq_flush(struct weng_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->rx.receive.taken)
		rq_fail_taken(qp);
	if (qp->srq)
		return;

	for (u32 left = rq_watch(qp, &qp->rq); left; left--) {
		rq_copy_entry(&qp->rq, qp->rq.consumer++, &qp->rx.receive);
		rq_fail_taken(qp);
	}
}
