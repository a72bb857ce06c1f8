// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Short cuts to states that take billions of steps to reach. No other test code
 * writes to the engine's private fields. The objects must not have been used yet.
 */
#include "host.h"

static void warp_header(const struct weft_ring *ring, u32 index)
{
	weft_ring_store(&ring->header->producer, index);
	weft_ring_store(&ring->header->consumer, index);
}

static void warp_cq(struct weng_cq *cq, u32 index)
{
	cq->producer = index;
	warp_header(&cq->ring, index);
}

/* As if @index entries had passed through each of the queue pair's rings. */
void host_warp_queues(struct host_qp *qp, u32 index)
{
	struct weng_qp *core = &qp->core;
	struct weng_rq *rq = core->srq ? &core->srq->rq : &core->rq;

	core->sq.done = index;
	core->sq.next = index;
	core->sq.end = index;
	warp_header(&qp->sq, index);
	rq->consumer = index;
	warp_header(&qp->rq, index);
	warp_cq(core->send_cq, index);
	warp_cq(core->recv_cq, index);
}

void host_warp_events(struct host *host, u32 index)
{
	struct weng_eq *eq;
	unsigned long vector;

	xa_for_each(&host->eng.eqs, vector, eq) {
		eq->producer = index;
		warp_header(&eq->ring, index);
	}
}

/* Applies to both directions, and to each DDP queue but the Terminate's. */
void host_warp_stream(struct host_qp *qp, u32 position, u32 last_msn)
{
	qp->core.tx.position = position;
	qp->core.rx.position = position;
	for (u32 queue = 0; queue < DDP_QUEUES; queue++) {
		if (queue == DDP_QUEUE_TERMINATE)
			continue;
		qp->core.tx.msn[queue] = last_msn;
		qp->core.rx.msn[queue] = last_msn;
	}
}

/* As if the region had drawn the STag @wanted, which is returned. */
u32 host_warp_stag(struct host *host, u32 stag, u32 wanted)
{
	struct xarray *regions = &host->eng.regions;
	struct weng_region *region = xa_erase(regions, stag >> WEFT_STAG_KEY_BITS);

	region->stag = wanted;
	must_equal(xa_insert(regions, wanted >> WEFT_STAG_KEY_BITS, region, GFP_KERNEL), 0);
	return wanted;
}

/* A reset after which type 2 windows still work, as if the stream had never been. */
void host_warp_to_idle(struct host_qp *qp)
{
	u64 serial = qp->core.serial;

	weng_qp_discard(&qp->core);
	weng_qp_reset(&qp->core);
	qp->core.serial = serial;
}
