// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues. */
#include "internal.h"

static int cq_map(struct weng *eng, struct weft_ring *ring, const struct weft_cmd_queue *cmd)
{
	const u32 stride = sizeof(struct weft_cq_entry);

	return weng_ring_map(eng, ring, &cmd->ring, WEFT_MAX_CQE, stride, stride);
}

int weng_cq_create(struct weng *eng, u32 id, const struct weft_cmd_queue *cmd)
{
	struct weng_cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);
	int err;

	if (!cq)
		return -ENOMEM;
	spin_lock_init(&cq->lock);

	err = cq_map(eng, &cq->ring, cmd);
	if (!err)
		err = weng_source_init(eng, &cq->events, le32_to_cpu(cmd->vector), id);
	if (!err)
		err = xa_insert(&eng->cqs, id, cq, GFP_KERNEL);
	if (err)
		kfree(cq);
	return err;
}

/* Copies the entries from @first up to @end, unless the consumer has more than fit. */
static bool cq_copy(const struct weng_cq *cq, const struct weft_ring *to, u32 consumer, u32 first,
		    u32 end)
{
	if (end - consumer > min(to->depth, cq->ring.depth))
		return false;
	for (u32 i = first; i != end; i++)
		memmove(weft_ring_entry(to, i), weft_ring_entry(&cq->ring, i), to->stride);
	return true;
}

static void cq_switch(struct weng_cq *cq, const struct weft_ring *to, u32 consumer)
{
	const struct weft_ring_header *old = cq->ring.header;

	lockdep_assert_held(&cq->lock);
	weft_ring_store(&to->header->consumer, consumer);
	weft_ring_store(&to->header->arm_any, weft_ring_load(&old->arm_any));
	weft_ring_store(&to->header->arm_solicited, weft_ring_load(&old->arm_solicited));
	weft_ring_store(&to->header->producer, cq->producer);
	cq->ring = *to;
}

/*
 * Entries keep their indices, so the consumer carries on where it was. There may
 * be millions, so only those that came meanwhile are copied under the lock.
 */
int weng_cq_resize(struct weng *eng, u32 id, const struct weft_cmd_queue *cmd)
{
	struct weng_cq *cq = xa_load(&eng->cqs, id);
	u32 consumer, copied;
	struct weft_ring ring;
	bool fits;

	if (!cq || cq_map(eng, &ring, cmd))
		return -EINVAL;

	consumer = weft_ring_load(&cq->ring.header->consumer);
	spin_lock_bh(&cq->lock);
	copied = cq->producer;
	spin_unlock_bh(&cq->lock);
	if (!cq_copy(cq, &ring, consumer, consumer, copied))
		return -EINVAL;

	spin_lock_bh(&cq->lock);
	fits = cq->producer - copied <= ring.depth &&
	       cq_copy(cq, &ring, consumer, copied, cq->producer);
	if (fits)
		cq_switch(cq, &ring, consumer);
	spin_unlock_bh(&cq->lock);
	return fits ? 0 : -EINVAL;
}

int weng_cq_destroy(struct weng *eng, u32 id)
{
	struct weng_cq *cq = xa_load(&eng->cqs, id);

	if (!cq)
		return -EINVAL;
	if (atomic_read(&cq->users))
		return -EBUSY;

	xa_erase(&eng->cqs, id);
	weng_source_cancel(&cq->events);
	kfree(cq);
	return 0;
}

/* A CQ is armed while an arming word differs from what its last event served. */
static void cq_notify_if_armed(struct weng_cq *cq, bool solicited)
{
	u32 any, only_solicited;

	lockdep_assert_held(&cq->lock);
	weft_ring_handshake();
	any = weft_ring_load(&cq->ring.header->arm_any);
	only_solicited = weft_ring_load(&cq->ring.header->arm_solicited);
	if (any == cq->served_any && (!solicited || only_solicited == cq->served_solicited))
		return;

	cq->served_any = any;
	cq->served_solicited = only_solicited;
	weng_source_post(&cq->events, WEFT_EVENT_CQ_COMPLETION);
}

static bool cq_has_room(struct weng *eng, struct weng_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	if (unlikely(cq->overflowed))
		return false;
	if (likely(cq->producer - weft_ring_load(&cq->ring.header->consumer) < cq->ring.depth))
		return true;

	cq->overflowed = true;
	weng_env_count(eng, WEFT_COUNT_CQ_OVERFLOWS, 1);
	weng_source_post(&cq->events, WEFT_EVENT_CQ_OVERFLOW);
	return false;
}

/* Fills in who completed and why it failed. An overflow breaks the queue pair. */
void weng_cq_push(struct weng_qp *qp, struct weng_cq *cq, struct weft_cq_entry *cqe,
		  bool solicited)
{
	lockdep_assert_held(&qp->lock);
	cqe->qp = cpu_to_le32(qp->events.id);
	if (unlikely(cqe->status))
		cqe->cause = cpu_to_le32(qp->cause);
	if (trace_weft_completion_enabled())
		trace_weft_completion(weng_env_name(qp->eng), cqe);

	spin_lock(&cq->lock);
	if (cq_has_room(qp->eng, cq)) {
		memcpy(weft_ring_entry(&cq->ring, cq->producer), cqe, sizeof(*cqe));
		weft_ring_store(&cq->ring.header->producer, ++cq->producer);
		cq_notify_if_armed(cq, solicited || cqe->status);
	} else {
		qp->broken = true;
	}
	spin_unlock(&cq->lock);
}
