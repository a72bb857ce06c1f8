// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Makes, connects and frees the two ends. The handlers only take note; the case's task acts. */
#include <linux/random.h>

#include "kverbs.h"

static int on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct end *end = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		end->id = id;
	smp_mb__before_atomic(); /* pairs with test_bit_acquire() */
	set_bit(event->event, &end->cm_events);
	wake_up(&end->rig->changed);
	return 0;
}

static void on_qp_event(struct ib_event *event, void *context)
{
	struct end *end = context;

	set_bit(event->event, &end->qp_events);
	wake_up(&end->rig->changed);
}

static void on_srq_event(struct ib_event *event, void *context)
{
	struct rig *rig = context;

	WRITE_ONCE(rig->srq_events, rig->srq_events + 1);
	wake_up(&rig->changed);
}

static void on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct end *end = cq->cq_context;

	end->log[end->logged % ARRAY_SIZE(end->log)] = *wc;
	if (end->on_completion)
		end->on_completion(end, wc);
	smp_store_release(&end->logged, end->logged + 1); /* pairs with ends_with() */
	wake_up(&end->rig->changed);
}

static bool cm_event_comes(struct end *end, enum rdma_cm_event_type type)
{
	return holds(wait_event_timeout(end->rig->changed, test_bit_acquire(type, &end->cm_events),
					PATIENCE));
}

/* Keeps an object, or NULL in place of an error. */
static bool keep(void *slot, void *object)
{
	*(void **)slot = IS_ERR(object) ? NULL : object;
	return !IS_ERR_OR_NULL(object);
}

static struct rdma_cm_id *id_create(struct end *end)
{
	return rdma_create_id(&init_net, on_cm_event, end, RDMA_PS_TCP, IB_QPT_RC);
}

/* Finds the device, and makes none of its objects yet. */
bool rig_open(struct rig *rig)
{
	init_waitqueue_head(&rig->changed);
	rig->a.rig = rig;
	rig->b.rig = rig;
	/* kmalloc() would take whole pages for this size. */
	rig->buffers = kmem_cache_create("weft_kverbs", BUFFER_SIZE, PAGE_SIZE, 0, NULL);
	return holds(rig->buffers) && holds(keep(&rig->listener, id_create(&rig->b))) &&
	       holds(!rdma_bind_addr(rig->listener, (struct sockaddr *)&rig->address)) &&
	       holds(!rdma_listen(rig->listener, 1)) &&
	       holds(keep(&rig->device, rig->listener->device));
}

static bool rig_add_pd(struct rig *rig)
{
	return rig->pd || holds(keep(&rig->pd, ib_alloc_pd(rig->device, 0)));
}

bool rig_add_srq(struct rig *rig)
{
	struct ib_srq_init_attr init = {
		.event_handler = on_srq_event,
		.srq_context = rig,
		.attr = { .max_wr = DEPTH, .max_sge = 1 },
	};

	return rig_add_pd(rig) && holds(keep(&rig->srq, ib_create_srq(rig->pd, &init)));
}

static bool end_add_buffer(struct end *end)
{
	end->buffer = kmem_cache_alloc(end->rig->buffers, GFP_KERNEL);
	if (!holds(end->buffer))
		return false;
	get_random_bytes(end->buffer, BUFFER_SIZE);
	end->dma = ib_dma_map_single(end->rig->device, end->buffer, BUFFER_SIZE, DMA_BIDIRECTIONAL);
	return holds(!ib_dma_mapping_error(end->rig->device, end->dma));
}

static bool end_prepare(struct end *end, struct ib_srq *srq)
{
	struct rig *rig = end->rig;
	struct ib_qp_init_attr init = {
		.event_handler = on_qp_event,
		.qp_context = end,
		.srq = srq,
		.cap = { DEPTH, srq ? 0 : DEPTH, 2, srq ? 0 : 1, 32 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	end->cqe.done = on_completion;
	if (!holds(keep(&end->cq, ib_alloc_cq(rig->device, end, 2 * DEPTH, 0, IB_POLL_SOFTIRQ))))
		return false;
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	return holds(keep(&end->qp, ib_create_qp(rig->pd, &init))) && end_add_buffer(end);
}

/* Makes both queue pairs. */
bool rig_prepare(struct rig *rig)
{
	return rig_add_pd(rig) && end_prepare(&rig->a, NULL) && end_prepare(&rig->b, rig->srq);
}

static void end_forget_connection(struct end *end)
{
	if (end->id)
		rdma_destroy_id(end->id);
	end->id = NULL;
	end->cm_events = 0;
}

static int accept_locked(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	int err;

	rdma_lock_handler(id);
	err = rdma_accept(id, param);
	rdma_unlock_handler(id);
	return err;
}

static bool end_start(struct end *end, int (*start)(struct rdma_cm_id *, struct rdma_conn_param *))
{
	struct rdma_conn_param param = {
		.responder_resources = 16, .initiator_depth = 16, .qp_num = end->qp->qp_num,
	};

	return holds(!start(end->id, &param));
}

/* Connects the queue pairs, which it makes if there are none. */
bool rig_connect(struct rig *rig)
{
	struct end *a = &rig->a, *b = &rig->b;

	end_forget_connection(a);
	end_forget_connection(b);
	return (a->qp || rig_prepare(rig)) && holds(keep(&a->id, id_create(a))) &&
	       holds(!rdma_resolve_addr(a->id, NULL, (struct sockaddr *)&rig->address, 10000)) &&
	       cm_event_comes(a, RDMA_CM_EVENT_ADDR_RESOLVED) &&
	       holds(!rdma_resolve_route(a->id, 10000)) &&
	       cm_event_comes(a, RDMA_CM_EVENT_ROUTE_RESOLVED) && end_start(a, rdma_connect) &&
	       cm_event_comes(b, RDMA_CM_EVENT_CONNECT_REQUEST) && end_start(b, accept_locked) &&
	       cm_event_comes(a, RDMA_CM_EVENT_ESTABLISHED) &&
	       cm_event_comes(b, RDMA_CM_EVENT_ESTABLISHED);
}

/* Returns NULL if it is refused. */
struct ib_mr *rig_region(struct rig *rig, enum ib_mr_type type, u32 pieces)
{
	struct ib_mr **slot = &rig->regions[rig->nr_regions];

	if (rig->nr_regions == MAX_REGIONS || !keep(slot, ib_alloc_mr(rig->pd, type, pieces)))
		return NULL;
	rig->nr_regions++;
	return *slot;
}

static void end_stop(struct end *end)
{
	end_forget_connection(end);
	if (end->qp)
		ib_destroy_qp(end->qp);
	if (end->cq)
		ib_free_cq(end->cq);
}

static void end_free_buffer(struct end *end)
{
	if (!end->buffer)
		return;
	ib_dma_unmap_single(end->rig->device, end->dma, BUFFER_SIZE, DMA_BIDIRECTIONAL);
	kmem_cache_free(end->rig->buffers, end->buffer);
}

void rig_close(struct rig *rig)
{
	if (rig->listener)
		rdma_destroy_id(rig->listener);
	end_stop(&rig->a);
	end_stop(&rig->b);
	while (rig->nr_regions)
		ib_dereg_mr(rig->regions[--rig->nr_regions]);
	end_free_buffer(&rig->a);
	end_free_buffer(&rig->b);
	if (rig->srq)
		ib_destroy_srq(rig->srq);
	if (rig->pd)
		ib_dealloc_pd(rig->pd);
	kmem_cache_destroy(rig->buffers);
}
