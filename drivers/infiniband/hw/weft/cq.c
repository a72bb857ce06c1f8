// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues: their rings and their events. */
#include "weft.h"

/* Leaves in @buffer whichever of the old and the new one is not in use. */
static int cq_switch_ring(struct weft_cq *cq, enum weft_command_opcode opcode,
			  struct weft_command *cmd, const struct weft_ring *ring,
			  struct weft_buffer **buffer)
{
	int err;

	mutex_lock(&cq->resize_mutex);
	err = weft_exec(to_weft(cq->ibcq.device), opcode, cq->id, cmd, NULL);
	if (!err) {
		swap(cq->buffer, *buffer);
		cq->ring = *ring;
		cq->ibcq.cqe = ring->depth;
	}
	mutex_unlock(&cq->resize_mutex);
	return err;
}

/* Gives the CQ a new ring, by creating or resizing it. */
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

	err = weft_udata_reply(udata, &reply, sizeof(reply)) ?:
	      cq_switch_ring(cq, opcode, &cmd, &ring, &buffer);
	weft_buffer_destroy(dev, buffer);
	return err;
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
	xa_init(&cq->qps);
	err = weft_table_reserve(dev, &dev->cqs, &cq->id);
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
	if (!udata)
		return -EOPNOTSUPP;
	return cq_set_ring(to_weft_cq(ibcq), WEFT_CMD_RESIZE_CQ, entries, udata);
}

static int weft_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibcq->device);
	struct weft_cq *cq = to_weft_cq(ibcq);

	weft_exec(dev, WEFT_CMD_DESTROY_CQ, cq->id, NULL, NULL);
	weft_table_recycle(dev, &dev->cqs, cq->id, cq->vector);
	/* The core has cancelled this already, but a late event may have queued it again. */
	if (ibcq->poll_ctx == IB_POLL_WORKQUEUE || ibcq->poll_ctx == IB_POLL_UNBOUND_WORKQUEUE)
		cancel_work_sync(&ibcq->work);
	/* If the device is being removed, a process may go on polling its mapping. */
	weft_ring_store(&cq->ring.header->flags, WEFT_RING_LOST);
	weft_buffer_destroy(dev, cq->buffer);
	mutex_destroy(&cq->resize_mutex);
	return 0;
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
		/* The core warns of an event on a CQ that is only ever polled. */
		if (ibcq->comp_handler && (ibcq->uobject || READ_ONCE(cq->ever_armed)))
			ibcq->comp_handler(ibcq, ibcq->cq_context);
		return;
	}

	weft_log(to_weft(ibcq->device), &to_weft(ibcq->device)->qp_log,
		 "a completion queue of %d entries overflowed; its consumer needs a larger one",
		 ibcq->cqe);
	if (ibcq->event_handler)
		ibcq->event_handler(&overflow, ibcq->cq_context);
}

/* The RNIC is lost, and there may be something to flush: tells the pollers. */
void weft_cq_lose(struct weft_cq *cq)
{
	const struct weft_event_entry event = {
		.type = cpu_to_le32(WEFT_EVENT_CQ_COMPLETION),
		.id = cpu_to_le32(cq->id),
	};
	struct weft_ring_header *header;
	u32 arms;

	mutex_lock(&cq->resize_mutex);
	header = cq->ring.header;
	weft_ring_store(&header->flags, WEFT_RING_LOST);
	weft_ring_handshake();
	arms = weft_ring_load(&header->arm_any) + weft_ring_load(&header->arm_solicited);
	if (arms != cq->arms_served)
		weft_eq_inject(to_weft(cq->ibcq.device), cq->vector, &event);
	cq->arms_served = arms;
	mutex_unlock(&cq->resize_mutex);
}

const struct ib_device_ops weft_cq_ops = {
	.create_cq = weft_create_cq,
	.destroy_cq = weft_destroy_cq,
	.poll_cq = weft_poll_cq,
	.req_notify_cq = weft_req_notify_cq,
	.resize_user_cq = weft_resize_user_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, weft_cq, ibcq),
};
