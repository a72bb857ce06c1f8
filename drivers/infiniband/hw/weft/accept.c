// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The responder: from a new stream to the consumer's accept or reject. */
#include "cm.h"

/* Per device. Once a consumer knows of a request, its own limits apply. */
#define MAX_UNANNOUNCED	4096

#define WANTS_REVISION_2 \
	"it wants MPA revision 2; unless it tries again with 1, set mpa/revision to 2"

/* The oldest one goes, so that silent peers cannot lock others out. */
static void responder_make_room(struct weft_device *dev)
{
	if (dev->cm.nr_unannounced < MAX_UNANNOUNCED)
		return;
	weft_count(dev, WEFT_COUNT_STARTUP_OVERFLOWS);
	weft_log(dev, &dev->setup_log,
		 "over %u connections are starting, so the oldest is dropped; keep strangers off the port",
		 MAX_UNANNOUNCED);
	weft_conn_finish(list_first_entry(&dev->cm.unannounced, struct weft_conn, node));
}

/* Takes one new connection from one of the RNIC's listeners. -EAGAIN if that was the last. */
int weft_responder_take(struct weft_listener *listener, u32 listener_id)
{
	struct weft_command cmd = { .listener = cpu_to_le32(listener_id) };
	struct weft_device *dev = listener->task.dev;
	struct weft_conn *conn = weft_conn_create(dev);
	struct weft_response resp;
	int err;

	if (!conn)
		return -ENOMEM;
	err = weft_stream_exec_for_ends(conn, WEFT_CMD_ACCEPT, &cmd, &resp);
	if (err) {
		weft_conn_finish(conn);
		return err;
	}

	responder_make_room(dev);
	conn->has_stream = true;
	conn->listener = listener;
	conn->service_type = weft_service_type(listener->cm_id);
	list_add_tail(&conn->node, &dev->cm.unannounced);
	dev->cm.nr_unannounced++;
	weft_conn_enter(conn, WEFT_CONN_AWAIT_REQUEST);
	weft_task_run(&conn->task);
	return resp.ends.more ? 0 : -EAGAIN;
}

/* The stream ends with a FIN, so that the Reply is not lost. */
static void responder_reject(struct weft_conn *conn, const void *private_data, u8 private_len)
{
	struct weft_mpa_terms terms;
	struct weft_startup reply;

	weft_startup_answer(&conn->offer, &conn->frame, &reply, &terms);
	reply.reject = true;
	reply.private_data = private_data;
	reply.private_len = private_data ? private_len : 0;
	weft_count(conn->task.dev, WEFT_COUNT_REJECTS_SENT);
	weft_stream_end(conn, !weft_stream_send_frame(conn, &reply));
	weft_conn_finish(conn);
}

/* Without the consumer's word. RFC 5043 section 6.3 allows no Reject for that. */
static void responder_refuse(struct weft_conn *conn)
{
	if (weft_conn_is_sctp(conn))
		weft_conn_finish(conn);
	else
		responder_reject(conn, NULL, 0);
}

static const char *request_explain(const struct weft_conn *conn, int err)
{
	if (err == -EPROTONOSUPPORT)
		return WANTS_REVISION_2;
	if (weft_conn_is_sctp(conn))
		return "its enhanced Initiate lacks the IRD and ORD; report that to its maker";
	return "no valid MPA Request came; is it an iWARP device?";
}

static void responder_read_request(struct weft_conn *conn)
{
	int err = weft_stream_read_frame(conn, false);

	if (err == -EAGAIN)
		return;

	if (err) {
		/* A health check connects and closes without a word; that is no fault. */
		if (conn->received || err == -ETIMEDOUT)
			weft_conn_complain(conn, err, request_explain(conn, err));
		weft_conn_finish(conn);
	} else if (conn->frame.private_len > WEFT_PRIVATE_DATA_MAX) {
		weft_conn_complain(conn, -EMSGSIZE, WEFT_TOO_MUCH_PRIVATE_DATA);
		responder_refuse(conn);
	} else {
		weft_conn_enter(conn, WEFT_CONN_ANNOUNCING);
	}
}

void weft_responder_step(struct weft_conn *conn)
{
	if (READ_ONCE(conn->task.dev->dying)) {
		weft_conn_explain(conn, -ECONNABORTED, WEFT_DEVICE_GOES);
		weft_conn_finish(conn);
		return;
	}

	if (conn->state == WEFT_CONN_AWAIT_REQUEST)
		responder_read_request(conn);
	if (conn->state == WEFT_CONN_ANNOUNCING &&
	    !weft_conn_report(conn, IW_CM_EVENT_CONNECT_REQUEST, 0))
		weft_conn_enter(conn, WEFT_CONN_UNDECIDED);

	/* iw_cm can drop a request without a word, so even an undecided one expires. */
	if ((conn->state == WEFT_CONN_ANNOUNCING || conn->state == WEFT_CONN_UNDECIDED) &&
	    weft_conn_is_overdue(conn)) {
		weft_conn_complain(conn, -ETIMEDOUT,
				   "the local service did not answer it; see whether that is stuck");
		responder_refuse(conn);
	}
}

/* provider_data is an id and not a pointer, since the request may have expired. */
static struct weft_conn *responder_find(const struct iw_cm_id *cm_id)
{
	struct weft_device *dev = to_weft(cm_id->device);
	struct weft_task *task = xa_load(&dev->conns.objects, (uintptr_t)cm_id->provider_data);
	struct weft_conn *conn = container_of(task, struct weft_conn, task);

	lockdep_assert_held(&dev->cm.mutex);
	return task && conn->state == WEFT_CONN_UNDECIDED ? conn : NULL;
}

static int responder_attach(struct weft_conn *conn, const struct iw_cm_conn_param *param)
{
	struct weft_mpa_terms terms;
	struct weft_startup reply;
	int err;

	weft_startup_answer(&conn->offer, &conn->frame, &reply, &terms);
	reply.private_data = param->private_data;
	reply.private_len = param->private_data ? param->private_data_len : 0;
	err = weft_stream_attach(conn, &terms, &reply);
	if (err) {
		weft_conn_complain(conn, err, WEFT_RNIC_REFUSED);
		return err;
	}

	weft_count(conn->task.dev, WEFT_COUNT_ACCEPTS);
	weft_conn_enter(conn, terms.rtr ? WEFT_CONN_AWAIT_RTR : WEFT_CONN_ESTABLISHED);
	/*
	 * Not only at the RTR: the RNIC holds sends back until then anyway, and
	 * iw_cm does not survive a second answer to a request that is still open.
	 */
	weft_conn_report(conn, IW_CM_EVENT_ESTABLISHED, 0);
	weft_task_run(&conn->task);
	return 0;
}

int weft_accept(struct iw_cm_id *cm_id, struct iw_cm_conn_param *param)
{
	struct weft_device *dev = to_weft(cm_id->device);
	struct weft_conn *conn;
	int err = -ECONNRESET;

	weft_cm_lock(dev);
	conn = responder_find(cm_id);
	if (conn) {
		err = weft_conn_adopt(conn, cm_id, param) ?: responder_attach(conn, param);
		/* No iw_reject follows a failed accept. */
		if (err)
			responder_refuse(conn);
	}
	weft_cm_unlock(dev);
	return err;
}

int weft_reject(struct iw_cm_id *cm_id, const void *private_data, u8 private_len)
{
	struct weft_device *dev = to_weft(cm_id->device);
	struct weft_conn *conn;

	weft_cm_lock(dev);
	conn = responder_find(cm_id);
	if (conn) {
		weft_conn_explain(conn, -ECONNREFUSED,
				  "the local service rejected it; that service's log may say why");
		responder_reject(conn, private_data, private_len);
	}
	weft_cm_unlock(dev);
	return 0;
}
