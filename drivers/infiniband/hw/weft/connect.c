// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The initiator: from iw_connect to its one CONNECT_REPLY. */
#include <linux/weft/terminate.h>

#include "cm.h"

#define NOT_MPA_ADVICE \
	"; if a plain TCP service such as an iSCSI portal has that port, set port_mapper to 1 on that host and run iwpmd on both"

static int initiator_open(struct weft_conn *conn)
{
	const struct iw_cm_id *cm_id = conn->cm_id;
	struct weft_command cmd = { .open.remote = conn->remote };
	int err;

	err = weft_open_describe(cm_id, &cm_id->m_local_addr, &cmd.open);
	if (err)
		return err;
	cmd.open.marking = weft_marking(conn->task.dev, conn->qp->service_type);
	conn->local = cmd.open.local;

	err = weft_exec(conn->task.dev, WEFT_CMD_CONNECT, conn->id, &cmd, NULL);
	/* rdma_cm chose the port without asking TCP, which may have it in use. */
	if (err == -EADDRINUSE || err == -EADDRNOTAVAIL) {
		cmd.open.local.port = 0;
		cmd.open.flags &= ~WEFT_OPEN_RESERVED_PORT;
		err = weft_exec(conn->task.dev, WEFT_CMD_CONNECT, conn->id, &cmd, NULL);
	}
	if (err)
		return err;

	conn->has_stream = true;
	weft_conn_enter(conn, WEFT_CONN_CONNECTING);
	return 0;
}

static int initiator_start(struct weft_conn *conn, struct iw_cm_id *cm_id,
			   const struct iw_cm_conn_param *param)
{
	int err;

	conn->service_type = weft_service_type(cm_id);
	err = weft_address_from_sockaddr(&cm_id->m_remote_addr, &conn->remote) ?:
	      weft_conn_adopt(conn, cm_id, param);
	if (err)
		return err;
	conn->private_len = param->private_data ? param->private_data_len : 0;
	if (conn->private_len)
		memcpy(conn->private_data, param->private_data, conn->private_len);

	err = initiator_open(conn);
	if (err)
		weft_conn_complain(conn, err, err == -EADDRNOTAVAIL ?
				   "no local address or port is free for it; check \"ip address\"" :
				   WEFT_RNIC_REFUSED);
	return err;
}

int weft_connect(struct iw_cm_id *cm_id, struct iw_cm_conn_param *param)
{
	struct weft_device *dev = to_weft(cm_id->device);
	struct weft_conn *conn;
	int err;

	if (weft_cm_id_is_foreign(cm_id)) {
		weft_log(dev, &dev->setup_log,
			 "refused a connect from another network namespace; add a link there, and bind to its address");
		return -EADDRNOTAVAIL;
	}

	weft_cm_lock(dev);
	conn = weft_conn_create(dev);
	err = conn ? initiator_start(conn, cm_id, param) : -ENOMEM;
	if (!err)
		weft_task_run(&conn->task);
	else if (conn)
		weft_conn_finish(conn);
	else
		weft_log(dev, &dev->setup_log, "no memory for a connection; free some");
	weft_cm_unlock(dev);
	return err;
}

static int initiator_send_request(struct weft_conn *conn)
{
	struct weft_startup request;
	struct weft_response resp;
	int err;

	err = weft_stream_exec_for_ends(conn, WEFT_CMD_QUERY_STREAM, NULL, &resp);
	if (err)
		return err == -EAGAIN && weft_conn_is_overdue(conn) ? -ETIMEDOUT : err;

	weft_startup_request(&conn->offer, &request);
	request.private_data = conn->private_data;
	request.private_len = conn->private_len;
	weft_conn_enter(conn, WEFT_CONN_AWAIT_REPLY);
	return weft_stream_send_frame(conn, &request);
}

static int initiator_take_rejection(struct weft_conn *conn)
{
	weft_count(conn->task.dev, WEFT_COUNT_REJECTS_RECEIVED);
	weft_stream_end(conn, true);
	if (conn->frame.private_len > WEFT_PRIVATE_DATA_MAX) {
		weft_conn_explain(conn, -EMSGSIZE, WEFT_TOO_MUCH_PRIVATE_DATA);
		return -EMSGSIZE;
	}
	weft_conn_explain(conn, -ECONNREFUSED, "the peer rejected it; its log may say why");
	return -ECONNREFUSED;
}

static const char *acceptance_explain(const struct weft_conn *conn, int err)
{
	if (err != -EPROTO)
		return WEFT_RNIC_REFUSED;
	if (conn->frame.private_len > WEFT_PRIVATE_DATA_MAX)
		return WEFT_TOO_MUCH_PRIVATE_DATA;
	return "this end cannot work with the terms of its MPA Reply; try mpa/revision 1";
}

/* RFC 6581 section 8: after an enhanced Reply, a failure is explained by a Terminate. */
static int initiator_take_acceptance(struct weft_conn *conn)
{
	struct weft_mpa_terms terms;
	int err = -EPROTO;

	weft_startup_conclude(&conn->offer, &conn->frame, &terms);
	if (!terms.error) {
		err = weft_stream_attach(conn, &terms, NULL);
		if (!err)
			return 0;
		terms.error = WEFT_TERM_STARTUP_LOCAL & WEFT_TERM_CODE;
	}

	weft_conn_complain(conn, err, acceptance_explain(conn, err));
	if (conn->frame.enhanced)
		weft_stream_attach(conn, &terms, NULL);
	return err;
}

/* A revision 1 responder closes on an enhanced Request (RFC 6581 section 10). */
static bool should_fall_back(const struct weft_conn *conn, int err)
{
	return (err == -EPIPE || err == -ECONNRESET) && !conn->received &&
	       conn->offer.settings.revision == 2;
}

static int initiator_fall_back(struct weft_conn *conn)
{
	weft_count(conn->task.dev, WEFT_COUNT_REVISION_FALLBACKS);
	weft_stream_end(conn, false);
	conn->offer.settings.revision = 1;
	return initiator_open(conn) ?: -EAGAIN;
}

static const char *sctp_explain(const struct weft_conn *conn, int err)
{
	if (conn->state == WEFT_CONN_AWAIT_REPLY)
		return "its Initiate was neither accepted nor rejected; the peer's log may say why";
	if (err == -EPROTO)
		return "the peer's SCTP endpoint has no DDP adaptation; is it an RDMA service?";
	if (err == -ECONNREFUSED)
		return "nothing listens on that SCTP port; start the service, with transport sctp";
	return "SCTP could not connect; check the route, and that the firewall passes SCTP";
}

static const char *initiator_explain(const struct weft_conn *conn, int err)
{
	if (err == -EPROTONOSUPPORT)
		return "its Reply is of MPA revision 2; set mpa/revision to 2";
	if (weft_conn_is_sctp(conn))
		return sctp_explain(conn, err);
	if (conn->state == WEFT_CONN_AWAIT_REPLY && err == -ETIMEDOUT)
		return "no valid MPA Reply came; see whether that service is stuck" NOT_MPA_ADVICE;
	if (conn->state == WEFT_CONN_AWAIT_REPLY || err == -ECONNRESET)
		return "no valid MPA Reply came" NOT_MPA_ADVICE;
	if (err == -ECONNREFUSED)
		return "nothing listens on that port; start the service there";
	return "TCP could not connect; check the route and the firewall";
}

/* Returns -EAGAIN until the outcome is known. */
static int initiator_advance(struct weft_conn *conn)
{
	int err = 0;

	if (weft_qp_has_stopped(conn->qp))
		return -ECONNABORTED;
	if (READ_ONCE(conn->task.dev->dying)) {
		weft_conn_explain(conn, -ECONNABORTED, WEFT_DEVICE_GOES);
		return -ECONNABORTED;
	}

	if (conn->state == WEFT_CONN_CONNECTING)
		err = initiator_send_request(conn);
	if (!err)
		err = weft_stream_read_frame(conn, true);
	if (!err)
		return conn->frame.reject ? initiator_take_rejection(conn) :
					    initiator_take_acceptance(conn);

	if (should_fall_back(conn, err))
		err = initiator_fall_back(conn);
	if (err == -ECONNREFUSED)
		weft_count(conn->task.dev, WEFT_COUNT_CONNECTS_REFUSED);
	if (err != -EAGAIN)
		weft_conn_complain(conn, err, initiator_explain(conn, err));
	return err == -EPIPE ? -ECONNRESET : err;
}

void weft_initiator_step(struct weft_conn *conn)
{
	int err = initiator_advance(conn);

	if (err == -EAGAIN)
		return;

	weft_conn_report(conn, IW_CM_EVENT_CONNECT_REPLY, err);
	if (err) {
		weft_conn_finish(conn);
		return;
	}
	weft_count(conn->task.dev, WEFT_COUNT_CONNECTS);
	weft_conn_enter(conn, WEFT_CONN_ESTABLISHED);
}
