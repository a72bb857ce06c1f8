// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Queue pairs: creation, the states that consumers see, events and destruction. */
#include <linux/cred.h>
#include <linux/wait_bit.h>

#include "cm.h"

/* An InfiniBand program that connects by hand would otherwise wait for ever. */
#define ATTRS_OF_A_PATH		(IB_QP_AV | IB_QP_DEST_QPN | IB_QP_ALT_PATH)

static int qp_init_queues(struct weft_qp *qp, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;
	struct weft_sq *sq = &qp->sq;
	u32 room;

	if (cap->max_send_wr > WEFT_MAX_WR || cap->max_send_sge > WEFT_MAX_SGE ||
	    cap->max_inline_data > WEFT_MAX_INLINE)
		return -EINVAL;

	room = max_t(u32, (cap->max_send_sge ?: 1) * sizeof(struct weft_sge),
		     ALIGN(cap->max_inline_data, sizeof(struct weft_sge)));
	weft_ring_shape(&sq->ring, cap->max_send_wr, sizeof(struct weft_send_entry) + room);
	sq->flags = init->sq_sig_type == IB_SIGNAL_ALL_WR ? WEFT_SEND_SIGNALED : 0;
	spin_lock_init(&sq->lock);
	if (!qp->is_user) {
		sq->requests = kvmalloc_array(sq->ring.depth, sizeof(*sq->requests), GFP_KERNEL);
		if (!sq->requests)
			return -ENOMEM;
	}
	if (init->srq)
		return 0;
	return weft_rq_init(&qp->rq, cap->max_recv_wr, cap->max_recv_sge, qp->is_user);
}

static int qp_join_cqs(struct weft_qp *qp)
{
	if (qp->is_user)
		return 0;
	return weft_cq_join(to_weft_cq(qp->ibqp.send_cq), qp) ?:
	       weft_cq_join(to_weft_cq(qp->ibqp.recv_cq), qp);
}

/* Both rings share a buffer, so that a process needs one mapping. */
static int qp_start(struct weft_qp *qp, const struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(qp->ibqp.device);
	size_t sq_bytes = weft_ring_bytes(&qp->sq.ring);
	size_t rq_bytes = init->srq ? 0 : weft_ring_bytes(&qp->rq.ring);
	struct weft_uresp_qp reply = {};
	struct weft_command cmd = {
		.qp.pd = cpu_to_le64(to_weft_pd(qp->ibqp.pd)->id),
		.qp.send_cq = cpu_to_le32(to_weft_cq(init->send_cq)->id),
		.qp.recv_cq = cpu_to_le32(to_weft_cq(init->recv_cq)->id),
		.qp.srq = cpu_to_le32(init->srq ? to_weft_srq(init->srq)->id : 0),
		.qp.privileged = !qp->is_user,
		.qp.doorbell_page = weft_doorbell_page(udata),
	};

	qp->buffer = weft_buffer_create(dev, sq_bytes + rq_bytes, udata, &reply.map);
	if (!qp->buffer)
		return -ENOMEM;
	weft_ring_place(&qp->sq.ring, qp->buffer, 0, &cmd.qp.sq, &reply.sq);
	if (!init->srq)
		weft_ring_place(&qp->rq.ring, qp->buffer, sq_bytes, &cmd.qp.rq, &reply.rq);

	return weft_udata_reply(udata, &reply, sizeof(reply)) ?:
	       weft_exec(dev, WEFT_CMD_CREATE_QP, qp->ibqp.qp_num, &cmd, NULL);
}

static void qp_get_cap(const struct weft_qp *qp, struct ib_qp_cap *cap)
{
	cap->max_send_wr = qp->sq.ring.depth;
	cap->max_send_sge = weft_sq_room(&qp->sq) / sizeof(struct weft_sge);
	cap->max_inline_data = weft_sq_room(&qp->sq);
	cap->max_recv_wr = qp->rq.ring.depth;
	cap->max_recv_sge = qp->rq.max_sge;
}

static void qp_release(struct weft_device *dev, struct weft_qp *qp)
{
	if (!qp->is_user) {
		weft_cq_leave(to_weft_cq(qp->ibqp.send_cq), qp);
		weft_cq_leave(to_weft_cq(qp->ibqp.recv_cq), qp);
	}
	weft_table_withdraw(dev, &dev->qps, qp->ibqp.qp_num, WEFT_ASYNC_VECTOR);
	weft_buffer_destroy(dev, qp->buffer);
	weft_rq_cleanup(&qp->rq);
	kvfree(qp->sq.requests);
	put_pid(qp->process);
}

static int weft_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibqp->device);
	struct weft_qp *qp = to_weft_qp(ibqp);
	int err;

	if (init->qp_type != IB_QPT_RC || init->create_flags || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return -EINVAL;

	err = weft_table_reserve(dev, &dev->qps, &ibqp->qp_num);
	if (err)
		return err;
	qp->is_user = udata;
	qp->owner = current_euid();
	qp->process = get_task_pid(current, PIDTYPE_TGID);
	qp->state = IB_QPS_INIT;	/* as iWARP's Idle state is known */
	refcount_set(&qp->refs, 1);
	init_completion(&qp->released);

	err = qp_init_queues(qp, init) ?: qp_join_cqs(qp) ?: qp_start(qp, init, udata);
	if (err) {
		qp_release(dev, qp);
		return err;
	}
	qp_get_cap(qp, &init->cap);
	weft_table_publish(&dev->qps, ibqp->qp_num, qp);

	smp_mb(); /* pairs with weft_device_lose() */
	if (weft_is_lost(dev))
		weft_loss_doorbell(dev, ibqp->qp_num);
	return 0;
}

/* Flushes every request and drops the stream. */
void weft_qp_abort(struct weft_qp *qp)
{
	struct weft_device *dev = to_weft(qp->ibqp.device);

	lockdep_assert_held(&dev->cm.mutex);
	WRITE_ONCE(qp->state, IB_QPS_ERR);
	if (weft_exec(dev, WEFT_CMD_ABORT_QP, qp->ibqp.qp_num, NULL, NULL))
		dev->binding->distrust(dev, "it refused to flush a queue pair");
}

/*
 * Only iw_cm makes a queue pair ready to send. SQD means a graceful close, and
 * like ERR it succeeds in every state.
 */
static int qp_set_state(struct weft_qp *qp, enum ib_qp_state state)
{
	if (state == IB_QPS_SQD && qp->state == IB_QPS_RTS) {
		WRITE_ONCE(qp->state, IB_QPS_SQD);
		weft_exec(to_weft(qp->ibqp.device), WEFT_CMD_CLOSE_QP, qp->ibqp.qp_num, NULL, NULL);
	} else if (state == IB_QPS_ERR || (state == IB_QPS_SQD && qp->state != IB_QPS_SQD)) {
		weft_qp_abort(qp);
	} else if (state > IB_QPS_SQD) {
		return -EINVAL;
	} else if (state < IB_QPS_RTS && qp->state < IB_QPS_RTS) {
		WRITE_ONCE(qp->state, state);
	}

	if (qp->conn)
		weft_task_run(&qp->conn->task);
	return 0;
}

/* Ends the connection, which raises the event on which iw_cm lets go. Nothing is flushed. */
static int qp_retire(struct weft_qp *qp)
{
	struct weft_device *dev = to_weft(qp->ibqp.device);
	bool busy;

	weft_cm_lock(dev);
	busy = qp->retiring;
	WRITE_ONCE(qp->retiring, true);
	WRITE_ONCE(qp->state, IB_QPS_ERR);
	if (qp->conn)
		weft_task_run(&qp->conn->task);
	weft_cm_unlock(dev);
	return busy ? -EBUSY : 0;
}

/* For a kernel consumer; the provider does the same for a process. */
static void qp_forget_requests(struct weft_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	if (qp->is_user)
		return;
	weft_cq_purge(to_weft_cq(ibqp->send_cq), qp);
	if (ibqp->recv_cq != ibqp->send_cq)
		weft_cq_purge(to_weft_cq(ibqp->recv_cq), qp);
	if (!ibqp->srq)
		weft_rq_forget(&qp->rq);
}

/* Neither the old connection's id nor an event of it may reach the queue pair afterwards. */
static int qp_reset(struct weft_qp *qp)
{
	struct weft_device *dev = to_weft(qp->ibqp.device);
	int err = qp_retire(qp);

	if (err)
		return err;
	wait_var_event(&qp->refs, refcount_read(&qp->refs) == 1);

	weft_cm_lock(dev);
	err = weft_exec(dev, WEFT_CMD_RESET_QP, qp->ibqp.qp_num, NULL, NULL);
	weft_eq_sync(dev, WEFT_ASYNC_VECTOR);
	qp_forget_requests(qp);

	qp->used = false;
	qp->service_type = 0;
	qp->class_chosen = false;
	qp->revision = 0;
	qp->terms = (struct weft_mpa_terms) {};
	WRITE_ONCE(qp->cause, 0);
	WRITE_ONCE(qp->got_first_fpdu, false);
	WRITE_ONCE(qp->stopped, false);
	WRITE_ONCE(qp->retiring, false);
	WRITE_ONCE(qp->state, err ? IB_QPS_ERR : IB_QPS_RESET);
	weft_cm_unlock(dev);
	return err;
}

static int weft_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibqp->device);
	int err;

	if (mask & (ATTRS_OF_A_PATH | IB_QP_CAP | ~IB_QP_ATTR_STANDARD_BITS))
		return -EOPNOTSUPP;
	if (!(mask & IB_QP_STATE))
		return 0;
	if (attr->qp_state == IB_QPS_RESET)
		return qp_reset(to_weft_qp(ibqp));

	weft_cm_lock(dev);
	err = qp_set_state(to_weft_qp(ibqp), attr->qp_state);
	weft_cm_unlock(dev);
	return err;
}

static int weft_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	struct weft_qp *qp = to_weft_qp(ibqp);
	enum ib_qp_state state = weft_qp_has_stopped(qp) ? IB_QPS_ERR : READ_ONCE(qp->state);

	*attr = (struct ib_qp_attr) {
		.qp_state = state,
		.cur_qp_state = state,
		.path_mtu = ib_mtu_int_to_enum(READ_ONCE(to_weft(ibqp->device)->netdev->mtu)),
		.qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |
				   IB_ACCESS_REMOTE_ATOMIC,
		.max_rd_atomic = qp->terms.ord,
		.max_dest_rd_atomic = qp->terms.ird,
		.port_num = 1,
	};
	qp_get_cap(qp, &attr->cap);
	*init = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->sq.flags ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = 1,
	};
	return 0;
}

/*
 * iw_cm calls this and then iw_add_ref(). The reference is taken here already,
 * since the queue pair could be freed between the two.
 */
struct ib_qp *weft_qp_get(struct ib_device *ibdev, int id)
{
	struct xarray *qps = &to_weft(ibdev)->qps.objects;
	struct weft_qp *qp;
	unsigned long flags;

	xa_lock_irqsave(qps, flags);
	qp = xa_load(qps, id);
	if (qp && !refcount_inc_not_zero(&qp->refs))
		qp = NULL;
	xa_unlock_irqrestore(qps, flags);
	return qp ? &qp->ibqp : NULL;
}

static void weft_iw_add_ref(struct ib_qp *ibqp)
{
}

void weft_qp_put(struct ib_qp *ibqp)
{
	struct weft_qp *qp = to_weft_qp(ibqp);

	if (refcount_dec_and_test(&qp->refs))
		complete(&qp->released);
	/* For qp_reset(). Only the address is used, so the queue pair may be gone. */
	smp_mb(); /* pairs with wait_var_event() */
	wake_up_var(&qp->refs);
}

static int weft_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibqp->device);
	struct weft_qp *qp = to_weft_qp(ibqp);

	qp_retire(qp);
	weft_qp_put(ibqp);
	wait_for_completion(&qp->released);

	weft_exec(dev, WEFT_CMD_DESTROY_QP, ibqp->qp_num, NULL, NULL);
	qp_forget_requests(qp);
	qp_release(dev, qp);
	return 0;
}

static void qp_tell_consumer(struct weft_qp *qp, enum ib_event_type type)
{
	struct ib_qp *ibqp = &qp->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	if (ibqp->event_handler && !READ_ONCE(qp->retiring))
		ibqp->event_handler(&event, ibqp->qp_context);
}

void weft_qp_event(struct weft_qp *qp, enum weft_event_type type, u32 cause)
{
	/* The connection looks at this when its deadline comes. */
	if (type == WEFT_EVENT_QP_FIRST_FPDU) {
		WRITE_ONCE(qp->got_first_fpdu, true);
		return;
	}

	WRITE_ONCE(qp->stopped, true);
	if (cause) {
		weft_cause_record(qp, cause);
		qp_tell_consumer(qp, weft_cause_event(cause));
	}
	if (qp->ibqp.srq)
		qp_tell_consumer(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	weft_task_kick_id(&to_weft(qp->ibqp.device)->conns, READ_ONCE(qp->conn_id));
}

const struct ib_device_ops weft_qp_ops = {
	.create_qp = weft_create_qp,
	.destroy_qp = weft_destroy_qp,
	.fill_res_qp_entry = weft_fill_res_qp,
	.iw_add_ref = weft_iw_add_ref,
	.iw_get_qp = weft_qp_get,
	.iw_rem_ref = weft_qp_put,
	.modify_qp = weft_modify_qp,
	.post_send = weft_post_send,
	.query_qp = weft_query_qp,

	INIT_RDMA_OBJ_SIZE(ib_qp, weft_qp, ibqp),
};
