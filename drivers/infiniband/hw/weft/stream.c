// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The RNIC's commands for a connection in streaming mode, and the addresses in them. */
#include <linux/in6.h>
#include <net/ipv6.h>

#include "cm.h"

static_assert(WEFT_STARTUP_HEADER_LEN + 4 + WEFT_PRIVATE_DATA_MAX <= WEFT_MAX_STREAM_DATA);

int weft_address_from_sockaddr(const struct sockaddr_storage *from, struct weft_address *to)
{
	const struct sockaddr_in6 *in6 = (const void *)from;
	const struct sockaddr_in *in = (const void *)from;

	if (from->ss_family == AF_INET) {
		*to = (struct weft_address) { .version = 4, .port = in->sin_port };
		memcpy(to->ip, &in->sin_addr, sizeof(in->sin_addr));
	} else if (from->ss_family == AF_INET6 && ipv6_addr_v4mapped(&in6->sin6_addr)) {
		*to = (struct weft_address) { .version = 4, .port = in6->sin6_port };
		memcpy(to->ip, &in6->sin6_addr.s6_addr32[3], sizeof(in->sin_addr));
	} else if (from->ss_family == AF_INET6) {
		*to = (struct weft_address) { .version = 6, .port = in6->sin6_port };
		memcpy(to->ip, &in6->sin6_addr, sizeof(in6->sin6_addr));
	} else {
		return -EAFNOSUPPORT;
	}
	return 0;
}

/* A link-local address is always one on the device's own interface. */
void weft_address_to_sockaddr(const struct weft_device *dev, const struct weft_address *from,
			      struct sockaddr_storage *to)
{
	struct sockaddr_in6 *in6 = (void *)to;
	struct sockaddr_in *in = (void *)to;

	memset(to, 0, sizeof(*to));
	if (from->version != 6) {
		in->sin_family = AF_INET;
		in->sin_port = from->port;
		memcpy(&in->sin_addr, from->ip, sizeof(in->sin_addr));
		return;
	}
	in6->sin6_family = AF_INET6;
	in6->sin6_port = from->port;
	memcpy(&in6->sin6_addr, from->ip, sizeof(in6->sin6_addr));
	in6->sin6_scope_id = ipv6_iface_scope_id(&in6->sin6_addr, dev->netdev->ifindex);
}

/* Fills in the local end of a LISTEN or a CONNECT. */
int weft_open_describe(const struct iw_cm_id *cm_id, const struct sockaddr_storage *local,
		       struct weft_cmd_open *open)
{
	struct weft_address asked;
	int err;

	err = weft_address_from_sockaddr(local, &open->local) ?:
	      weft_address_from_sockaddr(&cm_id->local_addr, &asked);
	if (err)
		return err;
	open->flags = (cm_id->afonly ? WEFT_OPEN_V6_ONLY : 0) |
		      (open->local.port != asked.port ? WEFT_OPEN_RESERVED_PORT : 0);
	open->marking = weft_marking(to_weft(cm_id->device), weft_service_type(cm_id));
	return 0;
}

/* Runs a command that answers with the stream's two addresses. */
int weft_stream_exec_for_ends(struct weft_conn *conn, enum weft_command_opcode opcode,
			      struct weft_command *cmd, struct weft_response *resp)
{
	int err = weft_exec(conn->task.dev, opcode, conn->id, cmd, resp);

	if (!err) {
		conn->local = resp->ends.local;
		conn->remote = resp->ends.remote;
	}
	return err;
}

static void stream_put_frame(struct weft_conn *conn, const struct weft_startup *frame,
			     struct weft_cmd_stream *cmd)
{
	trace_weft_startup_frame(conn, frame, true);
	cmd->length = cpu_to_le32(weft_conn_is_sctp(conn) ? weft_control_build(frame, cmd->data) :
							    weft_startup_build(frame, cmd->data));
}

int weft_stream_send_frame(struct weft_conn *conn, const struct weft_startup *frame)
{
	struct weft_command cmd = {};

	stream_put_frame(conn, frame, &cmd.stream);
	return weft_exec(conn->task.dev, WEFT_CMD_SEND, conn->id, &cmd, NULL);
}

static int stream_read(struct weft_conn *conn, u32 wanted)
{
	struct weft_command cmd = { .stream.length = cpu_to_le32(wanted) };
	struct weft_response resp;
	u32 length;
	int err;

	err = weft_exec(conn->task.dev, WEFT_CMD_RECEIVE, conn->id, &cmd, &resp);
	if (err)
		return err;
	length = le32_to_cpu(resp.stream.length);
	if (!length || length > wanted)
		return -EIO;
	memcpy(conn->input + conn->received, resp.stream.data, length);
	conn->received += length;
	return 0;
}

static int stream_parse(struct weft_conn *conn, bool reply)
{
	if (weft_conn_is_sctp(conn))
		return weft_control_parse(conn->input, conn->received, reply, &conn->frame);
	return weft_startup_parse(conn->input, conn->received, reply, &conn->frame);
}

/*
 * Reads the peer's frame and not an octet more: what follows is the queue pair's.
 * Returns -EAGAIN while it is incomplete and in time.
 */
int weft_stream_read_frame(struct weft_conn *conn, bool reply)
{
	int missing;

	while ((missing = stream_parse(conn, reply))) {
		int err = missing;

		if (missing > 0)
			err = stream_read(conn, min(missing, WEFT_MAX_STREAM_DATA));
		if (err)
			return err == -EAGAIN && weft_conn_is_overdue(conn) ? -ETIMEDOUT : err;
	}
	trace_weft_startup_frame(conn, &conn->frame, false);
	return conn->frame.revision > conn->offer.settings.revision ? -EPROTONOSUPPORT : 0;
}

/* Hands the stream to the queue pair. A responder's @reply goes out in the same step. */
int weft_stream_attach(struct weft_conn *conn, const struct weft_mpa_terms *terms,
		       const struct weft_startup *reply)
{
	struct weft_qp *qp = conn->qp;
	struct weft_command cmd = {
		.stream.qp = cpu_to_le32(qp->ibqp.qp_num),
		.stream.terms = *terms,
		.stream.marking = weft_marking(conn->task.dev, qp->service_type),
	};
	int err;

	if (reply)
		stream_put_frame(conn, reply, &cmd.stream);
	qp->local = conn->local;
	qp->peer = conn->remote;
	err = weft_exec(conn->task.dev, WEFT_CMD_ATTACH, conn->id, &cmd, NULL);
	if (err)
		return err == -EAGAIN ? -EIO : err;

	conn->has_stream = false;
	qp->revision = (reply ?: &conn->frame)->revision;
	qp->transport = conn->offer.settings.transport;
	qp->terms = *terms;
	WRITE_ONCE(qp->state, IB_QPS_RTS);
	return 0;
}

void weft_stream_end(struct weft_conn *conn, bool gracefully)
{
	if (conn->has_stream)
		weft_exec(conn->task.dev,
			  gracefully ? WEFT_CMD_CLOSE_STREAM : WEFT_CMD_ABORT_STREAM, conn->id,
			  NULL, NULL);
	conn->has_stream = false;
}
