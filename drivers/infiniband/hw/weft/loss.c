// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Doing without an RNIC that has died. Whoever polls a CQ then flushes its requests
 * from their own records, so all that is left here is to raise the RNIC's events.
 */
#include "cm.h"

/* In the table of queue pairs: this one may have requests to flush. */
#define NEEDS_FLUSH	XA_MARK_1

static void loss_flush_qp(struct weft_qp *qp)
{
	const struct weft_event_entry stop = {
		.type = cpu_to_le32(WEFT_EVENT_QP_STOPPED),
		.id = cpu_to_le32(qp->ibqp.qp_num),
		.cause = cpu_to_le32(WEFT_CAUSE_RNIC_LOST),
	};
	const u32 flags = WEFT_RING_OPEN | WEFT_RING_WAKE | WEFT_RING_LOST;

	weft_ring_store(&qp->sq.ring.header->flags, flags);
	if (!qp->ibqp.srq)
		weft_ring_store(&qp->rq.ring.header->flags, flags);
	weft_cq_lose(to_weft_cq(qp->ibqp.send_cq));
	weft_cq_lose(to_weft_cq(qp->ibqp.recv_cq));
	if (!READ_ONCE(qp->stopped))
		weft_eq_inject(to_weft(qp->ibqp.device), WEFT_ASYNC_VECTOR, &stop);
}

static void loss_work(struct work_struct *work)
{
	struct weft_device *dev = container_of(work, struct weft_device, loss_work);
	struct xarray *qps = &dev->qps.objects;
	unsigned long id;
	void *entry;

	xa_for_each_marked(qps, id, entry, NEEDS_FLUSH) {
		struct ib_qp *ibqp = weft_qp_get(&dev->ibdev, id);

		xa_lock_irq(qps);
		__xa_clear_mark(qps, id, NEEDS_FLUSH);
		xa_unlock_irq(qps);
		if (ibqp) {
			loss_flush_qp(to_weft_qp(ibqp));
			weft_qp_put(ibqp);
		}
		cond_resched();
	}
}

/* Stands in for a queue pair's doorbell, in any context. */
void weft_loss_doorbell(struct weft_device *dev, u32 qp)
{
	unsigned long flags;

	xa_lock_irqsave(&dev->qps.objects, flags);
	__xa_set_mark(&dev->qps.objects, qp, NEEDS_FLUSH);
	xa_unlock_irqrestore(&dev->qps.objects, flags);
	queue_work(weft_wq, &dev->loss_work);
}

/* The binding has made sure that the RNIC touches no more memory, and fails every command. */
void weft_device_lose(struct weft_device *dev)
{
	unsigned long id;
	void *entry;

	smp_store_release(&dev->lost, true); /* pairs with weft_is_lost() */
	smp_mb(); /* pairs with the handshake after a post, and with weft_create_qp() */
	if (ib_device_try_get(&dev->ibdev)) {
		weft_tell_consumers(dev, IB_EVENT_DEVICE_FATAL);
		ib_device_put(&dev->ibdev);
	}

	xa_for_each(&dev->qps.objects, id, entry)
		weft_loss_doorbell(dev, id);
	weft_cm_wind_down(dev);
}

void weft_loss_init(struct weft_device *dev)
{
	INIT_WORK(&dev->loss_work, loss_work);
}
