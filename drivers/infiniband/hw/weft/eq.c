// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Event rings and the interrupt handler: the one way in which an RNIC reaches consumers. */
#include "cm.h"

#define EQ_DEPTH	256

static int eq_create(struct weft_device *dev, u32 vector)
{
	struct weft_eq *eq = &dev->eqs[vector];
	struct weft_command cmd = {};

	spin_lock_init(&eq->lock);
	weft_ring_shape(&eq->ring, EQ_DEPTH, sizeof(struct weft_event_entry));
	eq->buffer = weft_buffer_create(dev, weft_ring_bytes(&eq->ring), NULL, NULL);
	if (!eq->buffer)
		return -ENOMEM;
	weft_ring_place(&eq->ring, eq->buffer, 0, &cmd.queue.ring, NULL);
	smp_store_release(&dev->nr_eqs, vector + 1); /* for an interrupt that comes too early */
	return weft_exec(dev, WEFT_CMD_CREATE_EQ, vector, &cmd, NULL);
}

/* Whether or not this fails, weft_eqs_free() follows the RNIC's release. */
int weft_eqs_create(struct weft_device *dev, u32 nr_vectors)
{
	int err = 0;

	dev->eqs = kcalloc(nr_vectors, sizeof(*dev->eqs), GFP_KERNEL);
	if (!dev->eqs)
		return -ENOMEM;
	for (u32 vector = 0; vector < nr_vectors && !err; vector++)
		err = eq_create(dev, vector);
	return err;
}

void weft_eqs_free(struct weft_device *dev)
{
	for (u32 vector = 0; vector < dev->nr_eqs; vector++)
		weft_buffer_destroy(dev, dev->eqs[vector].buffer);
	kfree(dev->eqs);
}

static void eq_dispatch_async(struct weft_device *dev, u32 type, u32 id, u32 cause)
{
	struct weft_srq *srq;
	struct weft_qp *qp;

	switch (type) {
	case WEFT_EVENT_SRQ_LIMIT:
		srq = xa_load(&dev->srqs.objects, id);
		if (srq)
			weft_srq_limit_reached(srq);
		break;
	case WEFT_EVENT_QP_FIRST_FPDU:
	case WEFT_EVENT_QP_STOPPED:
		qp = xa_load(&dev->qps.objects, id);
		if (qp)
			weft_qp_event(qp, type, cause);
		break;
	case WEFT_EVENT_LISTENER:
		weft_task_kick_id(&dev->listeners, id);
		break;
	case WEFT_EVENT_STREAM:
		weft_task_kick_id(&dev->conns, id);
		break;
	default:
		dev->binding->distrust(dev, "it raised an unknown event");
	}
}

/* An event for an object that is gone is dropped. */
static void eq_dispatch(struct weft_device *dev, u32 vector, const struct weft_event_entry *entry)
{
	u32 type = le32_to_cpu(READ_ONCE(entry->type));
	u32 id = le32_to_cpu(READ_ONCE(entry->id));

	lockdep_assert_held(&dev->eqs[vector].lock);
	if (type == WEFT_EVENT_CQ_COMPLETION || type == WEFT_EVENT_CQ_OVERFLOW) {
		struct weft_cq *cq = xa_load(&dev->cqs.objects, id);

		if (cq && cq->vector == vector)
			weft_cq_event(cq, type);
	} else if (vector == WEFT_ASYNC_VECTOR) {
		eq_dispatch_async(dev, type, id, le32_to_cpu(READ_ONCE(entry->cause)));
	} else {
		dev->binding->distrust(dev, "it raised an event on the wrong vector");
	}
}

static void eq_drain(struct weft_device *dev, u32 vector, bool interrupted)
{
	struct weft_eq *eq = &dev->eqs[vector];
	struct weft_ring_header *header = eq->ring.header;
	u32 count;

	spin_lock(&eq->lock);
	WRITE_ONCE(eq->interrupts, eq->interrupts + interrupted);
	count = weft_ring_load(&header->producer) - eq->consumer;
	if (unlikely(count > eq->ring.depth)) {
		dev->binding->distrust(dev, "it overran an event ring");
		count = 0;
	}
	while (count--)
		eq_dispatch(dev, vector, weft_ring_entry(&eq->ring, eq->consumer++));
	weft_ring_store(&header->consumer, eq->consumer);
	spin_unlock(&eq->lock);

	weft_ring_handshake();
	if (unlikely(weft_ring_load(&header->flags) & WEFT_RING_WAKE))
		dev->binding->doorbell(dev, WEFT_DOORBELL_EQ, vector);
}

/* A vector's handler. The binding calls it with bottom halves off. */
void weft_interrupt(struct weft_device *dev, u32 vector)
{
	eq_drain(dev, vector, true);
}

/* Returns once every event that the RNIC has written so far has been handled. */
void weft_eq_sync(struct weft_device *dev, u32 vector)
{
	local_bh_disable();
	eq_drain(dev, vector, false);
	local_bh_enable();
}

/* Handles an event that a lost RNIC can no longer raise. */
void weft_eq_inject(struct weft_device *dev, u32 vector, const struct weft_event_entry *event)
{
	spin_lock_bh(&dev->eqs[vector].lock);
	eq_dispatch(dev, vector, event);
	spin_unlock_bh(&dev->eqs[vector].lock);
}
