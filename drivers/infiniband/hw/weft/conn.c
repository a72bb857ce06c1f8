// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A connection's life, and the part of it that both roles share: from set-up to close. */
#include <linux/cred.h>
#include <linux/sched/mm.h>

#include "cm.h"

static u32 state_timeout_s(enum weft_conn_state state)
{
	if (state == WEFT_CONN_UNDECIDED)
		return WEFT_DECISION_TIMEOUT_S;
	return state == WEFT_CONN_CLOSING ? WEFT_CLOSE_TIMEOUT_S : WEFT_STARTUP_TIMEOUT_S;
}

/* Starts the state's deadline. */
void weft_conn_enter(struct weft_conn *conn, enum weft_conn_state state)
{
	lockdep_assert_held(&conn->task.dev->cm.mutex);
	conn->state = state;
	if (conn->remote.version)
		trace_weft_conn_state(conn);
	conn->deadline = jiffies + state_timeout_s(state) * HZ;
	if (state >= WEFT_CONN_UNDECIDED && conn->listener) {
		list_del(&conn->node);
		conn->task.dev->cm.nr_unannounced--;
		conn->listener = NULL;
	}
}

/* Lets go of everything. It raises no event, and leaves the queue pair's state alone. */
void weft_conn_finish(struct weft_conn *conn)
{
	struct weft_device *dev = conn->task.dev;

	weft_stream_end(conn, false);
	if (conn->qp)
		conn->qp->conn = NULL;
	conn->qp = NULL;
	if (conn->cm_id)
		conn->cm_id->rem_ref(conn->cm_id);
	conn->cm_id = NULL;
	weft_conn_enter(conn, WEFT_CONN_DONE);
	weft_table_withdraw(dev, &dev->conns, conn->id, WEFT_ASYNC_VECTOR);
	weft_task_end(&conn->task);
}

/* The peer's IRD or ORD, as a consumer can pass it back to us. */
static u8 peer_limit(const struct weft_startup *frame, u16 value)
{
	return frame->enhanced ? min_t(u16, value, WEFT_MAX_READS) : WEFT_MAX_READS;
}

static bool event_has_private_data(const struct weft_conn *conn, enum iw_cm_event_type type,
				   int status)
{
	if (type == IW_CM_EVENT_CONNECT_REPLY)
		return !status || (status == -ECONNREFUSED && conn->frame.reject);
	return type == IW_CM_EVENT_CONNECT_REQUEST;
}

/* Raises an iw_cm event. Only a request can fail to be taken. */
int weft_conn_report(struct weft_conn *conn, enum iw_cm_event_type type, int status)
{
	bool is_request = type == IW_CM_EVENT_CONNECT_REQUEST;
	struct iw_cm_id *cm_id = is_request ? conn->listener->cm_id : conn->cm_id;
	struct iw_cm_event event = {
		.event = type,
		.status = status,
		.provider_data = (void *)(uintptr_t)conn->id,
		.ird = peer_limit(&conn->frame, conn->frame.ird),
		.ord = peer_limit(&conn->frame, conn->frame.ord),
	};
	int err;

	weft_address_to_sockaddr(conn->task.dev, &conn->local, &event.local_addr);
	weft_address_to_sockaddr(conn->task.dev, &conn->remote, &event.remote_addr);
	if (event_has_private_data(conn, type, status) && conn->frame.private_len) {
		event.private_data = (void *)conn->frame.private_data;
		event.private_data_len = conn->frame.private_len;
	}

	/* Other events have a slot waiting, and a consumer that hangs without them. */
	while ((err = cm_id->event_handler(cm_id, &event)) && !is_request && event.private_data)
		memalloc_retry_wait(GFP_NOIO);
	return err;
}

/* Says why a set-up failed, and what to do about it. */
void weft_conn_explain(struct weft_conn *conn, int err, const char *what)
{
	struct weft_device *dev = conn->task.dev;
	struct sockaddr_storage remote;

	weft_address_to_sockaddr(dev, &conn->remote, &remote);
	weft_log(dev, &dev->setup_log, "connection with %pISpc failed (%pe): %s", &remote,
		 ERR_PTR(err), what);
}

/* The same for a failure that has no counter of its own. */
void weft_conn_complain(struct weft_conn *conn, int err, const char *what)
{
	weft_count(conn->task.dev, err == -ETIMEDOUT ? WEFT_COUNT_STARTUP_TIMEOUTS :
						       WEFT_COUNT_STARTUP_ERRORS);
	weft_conn_explain(conn, err, what);
}

/*
 * On removal, nvme-rdma must hear of the loss first, or it waits out 90 s of its
 * own timeouts. isert does not survive that order, so a responder gets the time
 * of a close for its consumer to end it.
 */
static bool conn_must_abort(const struct weft_conn *conn)
{
	if (READ_ONCE(conn->task.dev->dying) && !(conn->qp->terms.flags & WEFT_MPA_RESPONDER))
		return true;
	return conn->state != WEFT_CONN_ESTABLISHED && weft_conn_is_overdue(conn);
}

static void conn_step_attached(struct weft_conn *conn)
{
	struct weft_qp *qp = conn->qp;

	if (conn->state == WEFT_CONN_AWAIT_RTR && READ_ONCE(qp->got_first_fpdu))
		weft_conn_enter(conn, WEFT_CONN_ESTABLISHED);
	if (conn->state != WEFT_CONN_CLOSING &&
	    (qp->state == IB_QPS_SQD || READ_ONCE(conn->task.dev->dying)))
		weft_conn_enter(conn, WEFT_CONN_CLOSING);

	if (!weft_qp_has_stopped(qp)) {
		if (!conn_must_abort(conn))
			return;
		if (conn->state == WEFT_CONN_AWAIT_RTR)
			weft_conn_complain(conn, -ETIMEDOUT,
					   "no ready-to-receive message came; check the path for loss");
		weft_qp_abort(qp);
	}
	weft_conn_report(conn, IW_CM_EVENT_CLOSE, 0);
	weft_conn_finish(conn);
}

/* Takes the connection as far as it can go now, and sets its timer for the rest. */
static void conn_step(struct weft_task *task)
{
	struct weft_conn *conn = container_of(task, struct weft_conn, task);

	if (conn->state <= WEFT_CONN_AWAIT_REPLY)
		weft_initiator_step(conn);
	else if (conn->state <= WEFT_CONN_UNDECIDED)
		weft_responder_step(conn);
	if (conn->state >= WEFT_CONN_AWAIT_RTR && conn->state < WEFT_CONN_DONE)
		conn_step_attached(conn);

	if (conn->state == WEFT_CONN_ESTABLISHED)
		timer_delete(&task->timer);
	else if (conn->state == WEFT_CONN_ANNOUNCING)
		mod_timer(&task->timer, jiffies + WEFT_RETRY_DELAY);
	else if (conn->state != WEFT_CONN_DONE)
		mod_timer(&task->timer, conn->deadline);
}

/* The caller gives it a state, or finishes it, before it drops the mutex. */
struct weft_conn *weft_conn_create(struct weft_device *dev)
{
	struct weft_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	lockdep_assert_held(&dev->cm.mutex);
	if (!conn)
		return NULL;
	if (weft_table_reserve(dev, &dev->conns, &conn->id)) {
		kfree(conn);
		return NULL;
	}
	weft_task_init(&conn->task, dev, conn_step);
	conn->offer.settings = data_race(dev->settings); /* any mix of old and new will do */
	/* SCTP has a CRC and message boundaries of its own. */
	if (weft_conn_is_sctp(conn)) {
		conn->offer.settings.crc = 0;
		conn->offer.settings.markers = 0;
	}
	weft_table_publish(&dev->conns, conn->id, &conn->task);
	return conn;
}

/* The QP number comes from the caller unchecked, and a process calls in its own task. */
static bool caller_may_connect(const struct weft_qp *qp)
{
	if (qp->is_user)
		return qp->process == task_tgid(current) || uid_eq(qp->owner, current_euid());
	return current->flags & PF_KTHREAD || capable(CAP_SYS_ADMIN);
}

static int conn_check_params(struct weft_conn *conn, const struct weft_qp *qp,
			     const struct iw_cm_conn_param *param)
{
	const char *why;

	if (!caller_may_connect(qp)) {
		weft_conn_complain(conn, -EPERM, "that queue pair is another user's; use your own");
		return -EPERM;
	}
	if (qp->used || weft_qp_has_stopped(qp))
		why = "its queue pair has been used; reset it, or make another";
	else if (param->ird > WEFT_MAX_READS || param->ord > WEFT_MAX_READS)
		why = "too many Reads at once; ask for " __stringify(WEFT_MAX_READS) " at most";
	else if (param->private_data_len > WEFT_PRIVATE_DATA_MAX)
		why = "too much private data; give 255 octets at most";
	else
		return 0;
	weft_conn_complain(conn, -EINVAL, why);
	return -EINVAL;
}

/* Ties a connection to the id and the queue pair of a connect or an accept. */
int weft_conn_adopt(struct weft_conn *conn, struct iw_cm_id *cm_id,
		    const struct iw_cm_conn_param *param)
{
	/* iw_cm holds a reference. */
	struct weft_qp *qp = xa_load(&conn->task.dev->qps.objects, param->qpn);
	int err = conn_check_params(conn, qp, param);

	if (err)
		return err;
	weft_qp_take_service_type(qp, conn->service_type);
	qp->used = true;
	qp->conn = conn;
	WRITE_ONCE(qp->conn_id, conn->id);
	conn->qp = qp;
	cm_id->add_ref(cm_id);
	conn->cm_id = cm_id;
	conn->offer.ird = param->ird;
	conn->offer.ord = param->ord;
	return 0;
}

/* The device is about to go, so consumers must not wait for their peers. */
void weft_cm_wind_down(struct weft_device *dev)
{
	struct weft_task *task;
	unsigned long id;

	weft_cm_lock(dev);
	WRITE_ONCE(dev->dying, true);
	xa_for_each(&dev->conns.objects, id, task)
		weft_task_run(task);
	weft_cm_unlock(dev);
}

/* With the consumers gone, only requests that iw_cm has dropped can be left. */
void weft_cm_drain(struct weft_device *dev)
{
	weft_cm_wind_down(dev);
	flush_work(&dev->cm.work);
	disable_work_sync(&dev->cm.work);
}
