// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A connection's life, and the part of it that both roles share: from set-up to close. */
#include <linux/cred.h>
#include <linux/wait_bit.h>

#include "cm.h"

struct workqueue_struct *weft_cm_wq;

int weft_cm_init(void)
{
	weft_cm_wq = alloc_workqueue("weft_cm", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return weft_cm_wq ? 0 : -ENOMEM;
}

void weft_cm_exit(void)
{
	destroy_workqueue(weft_cm_wq);
}

static void conn_schedule(struct weft_conn *conn)
{
	mod_delayed_work(weft_cm_wq, &conn->work, 0);
}

void weft_conn_kick(struct weft_device *dev, u32 id)
{
	struct weft_conn *conn = xa_load(&dev->conns.objects, id);

	lockdep_assert_held(&dev->eqs[WEFT_ASYNC_VECTOR].lock);
	if (conn)
		conn_schedule(conn);
}

static u32 state_timeout_s(enum weft_conn_state state)
{
	if (state == WEFT_CONN_UNDECIDED)
		return WEFT_DECISION_TIMEOUT_S;
	return state == WEFT_CONN_CLOSING ? WEFT_CLOSE_TIMEOUT_S : WEFT_STARTUP_TIMEOUT_S;
}

/* Starts the state's deadline, and keeps the device's account of passive connections. */
void weft_conn_enter(struct weft_conn *conn, enum weft_conn_state state)
{
	bool pending = state >= WEFT_CONN_AWAIT_REQUEST && state <= WEFT_CONN_UNDECIDED;

	lockdep_assert_held(&conn->dev->cm_mutex);
	conn->state = state;
	conn->deadline = jiffies + state_timeout_s(state) * HZ;
	conn->dev->nr_pending += pending - conn->pending;
	conn->pending = pending;
	if (state >= WEFT_CONN_UNDECIDED) {
		list_del_init(&conn->node);
		conn->listener = NULL;
	}
}

/* Lets go of everything. It raises no event, and leaves the queue pair's state alone. */
void weft_conn_finish(struct weft_conn *conn)
{
	weft_stream_end(conn, false);
	if (conn->qp)
		conn->qp->conn = NULL;
	conn->qp = NULL;
	if (conn->cm_id)
		conn->cm_id->rem_ref(conn->cm_id);
	conn->cm_id = NULL;
	weft_conn_enter(conn, WEFT_CONN_DONE);
	conn_schedule(conn);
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

	weft_address_to_sockaddr(conn->dev, &conn->local, &event.local_addr);
	weft_address_to_sockaddr(conn->dev, &conn->remote, &event.remote_addr);
	if (event_has_private_data(conn, type, status) && conn->frame.private_len) {
		event.private_data = (void *)conn->frame.private_data;
		event.private_data_len = conn->frame.private_len;
	}

	/* Other events have a slot waiting, and a consumer that hangs without them. */
	while ((err = cm_id->event_handler(cm_id, &event)) && !is_request && event.private_data)
		memalloc_retry_wait(GFP_NOIO);
	return err;
}

/* Counts a set-up that failed, and says why. */
void weft_conn_complain(struct weft_conn *conn, int err, const char *what)
{
	struct weft_device *dev = conn->dev;
	struct sockaddr_storage remote;

	weft_count(dev, err == -ETIMEDOUT ? WEFT_COUNT_STARTUP_TIMEOUTS :
					    WEFT_COUNT_STARTUP_ERRORS);
	weft_address_to_sockaddr(dev, &conn->remote, &remote);
	weft_log(dev, &dev->setup_log, "connection with %pISpc failed (%pe): %s", &remote,
		 ERR_PTR(err), what);
}

static void conn_step_attached(struct weft_conn *conn)
{
	struct weft_qp *qp = conn->qp;

	if (conn->state == WEFT_CONN_AWAIT_RTR) {
		if (!READ_ONCE(qp->got_first_fpdu) && !weft_qp_has_stopped(qp)) {
			if (!weft_conn_is_overdue(conn))
				return;
			weft_conn_complain(conn, -ETIMEDOUT, "no ready-to-receive message came");
			weft_qp_abort(qp);
		}
		/* iw_cm has no event for an accept that fails: it is established, then closed. */
		weft_conn_report(conn, IW_CM_EVENT_ESTABLISHED, 0);
		weft_conn_enter(conn, WEFT_CONN_ESTABLISHED);
	}

	if (conn->state == WEFT_CONN_ESTABLISHED && qp->state == IB_QPS_SQD)
		weft_conn_enter(conn, WEFT_CONN_CLOSING);
	if (conn->state == WEFT_CONN_CLOSING && weft_conn_is_overdue(conn))
		weft_qp_abort(qp);
	if (weft_qp_has_stopped(qp)) {
		weft_conn_report(conn, IW_CM_EVENT_CLOSE, 0);
		weft_conn_finish(conn);
	}
}

static bool conn_is_attached(const struct weft_conn *conn)
{
	return conn->state >= WEFT_CONN_AWAIT_RTR && conn->state < WEFT_CONN_DONE;
}

static void conn_step(struct weft_conn *conn)
{
	if (conn->state <= WEFT_CONN_AWAIT_REPLY)
		weft_initiator_step(conn);
	else if (conn->state <= WEFT_CONN_UNDECIDED)
		weft_responder_step(conn);

	if (conn_is_attached(conn)) {
		if (READ_ONCE(conn->dev->dying))
			weft_qp_abort(conn->qp);
		conn_step_attached(conn);
	}
}

/* Takes the connection as far as it can go now, and sets its timer for the rest. */
void weft_conn_run(struct weft_conn *conn)
{
	long delay;

	lockdep_assert_held(&conn->dev->cm_mutex);
	conn_step(conn);
	if (conn->state == WEFT_CONN_ESTABLISHED || conn->state == WEFT_CONN_DONE)
		return;

	/* Only its own work item can set the timer without overriding a kick. */
	if (current_work() != &conn->work.work) {
		conn_schedule(conn);
		return;
	}
	delay = conn->state == WEFT_CONN_ANNOUNCING ? WEFT_RETRY_DELAY : conn->deadline - jiffies;
	queue_delayed_work(weft_cm_wq, &conn->work, max(delay, 1L));
}

static void conn_work(struct work_struct *work)
{
	struct weft_conn *conn = container_of(work, struct weft_conn, work.work);
	struct weft_device *dev = conn->dev;
	unsigned int noio = weft_cm_lock(dev);
	bool done;

	weft_conn_run(conn);
	done = conn->state == WEFT_CONN_DONE;
	if (done)
		weft_table_withdraw(dev, &dev->conns, conn->id, WEFT_ASYNC_VECTOR);
	weft_cm_unlock(dev, noio);
	if (!done)
		return;

	cancel_delayed_work(&conn->work);
	kfree(conn);
	if (atomic_dec_and_test(&dev->nr_conns))
		wake_up_var(&dev->nr_conns);
}

/* The caller gives it a state, or finishes it, before it drops the mutex. */
struct weft_conn *weft_conn_create(struct weft_device *dev)
{
	struct weft_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	lockdep_assert_held(&dev->cm_mutex);
	if (!conn)
		return NULL;
	if (weft_table_reserve(&dev->conns, INT_MAX, &conn->id)) {
		kfree(conn);
		return NULL;
	}
	conn->dev = dev;
	conn->offer.settings = data_race(dev->settings); /* any mix of old and new will do */
	INIT_LIST_HEAD(&conn->node);
	INIT_DELAYED_WORK(&conn->work, conn_work);
	atomic_inc(&dev->nr_conns);
	weft_table_publish(&dev->conns, conn->id, conn);
	return conn;
}

/* The QP number comes from the caller unchecked, and a process calls in its own task. */
static bool caller_may_connect(const struct weft_qp *qp)
{
	if (qp->is_user)
		return qp->process == task_tgid(current) || uid_eq(qp->owner, current_euid());
	return current->flags & PF_KTHREAD || capable(CAP_SYS_ADMIN);
}

/* Ties a connection to the id and the queue pair of a connect or an accept. */
int weft_conn_adopt(struct weft_conn *conn, struct iw_cm_id *cm_id,
		    const struct iw_cm_conn_param *param)
{
	/* iw_cm holds a reference. */
	struct weft_qp *qp = xa_load(&conn->dev->qps.objects, param->qpn);

	if (!caller_may_connect(qp))
		return -EPERM;
	if (qp->used || weft_qp_has_stopped(qp) || param->ird > WEFT_MAX_READS ||
	    param->ord > WEFT_MAX_READS || param->private_data_len > WEFT_PRIVATE_DATA_MAX)
		return -EINVAL;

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

/* Ends every connection, so that the consumers' teardown waits for no timeout. */
void weft_cm_abort_all(struct weft_device *dev)
{
	struct weft_eq *eq = &dev->eqs[WEFT_ASYNC_VECTOR];
	struct weft_conn *conn;
	unsigned long id;

	WRITE_ONCE(dev->dying, true);
	spin_lock_bh(&eq->lock);
	xa_for_each(&dev->conns.objects, id, conn)
		conn_schedule(conn);
	spin_unlock_bh(&eq->lock);
}

void weft_cm_drain(struct weft_device *dev)
{
	if (!atomic_read(&dev->nr_conns))
		return;
	weft_cm_abort_all(dev);
	wait_var_event(&dev->nr_conns, !atomic_read(&dev->nr_conns));
}
