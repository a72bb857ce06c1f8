// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands for listeners and for connections, as far as all transports share them. */
#include "rnic.h"

int weft_port_register(struct weft_port *port, struct weft_link *link, u32 id)
{
	port->link = link;
	return weng_source_init(&link->eng, &port->events, WEFT_ASYNC_VECTOR, id) ?:
	       xa_insert(&link->ports, id, port, GFP_KERNEL);
}

int weft_stream_register(struct weft_stream *stream, struct weft_link *link, u32 id)
{
	stream->link = link;
	stream->transport = link->transport;
	return weng_source_init(&link->eng, &stream->events, WEFT_ASYNC_VECTOR, id) ?:
	       xa_insert(&link->streams, id, stream, GFP_KERNEL);
}

/* A stream that has left its table keeps to its own transport. */
static int cmd_set_transport(struct weft_link *link, u32 kind)
{
	if (!xa_empty(&link->ports) || !xa_empty(&link->streams))
		return -EBUSY;
	if (kind == WEFT_TRANSPORT_SCTP)
		return weft_sctp_choose(link);
	link->transport = &weft_tcp;
	return 0;
}

static int port_command(struct weft_link *link, u32 id, const struct weft_command *cmd,
			struct weft_response *resp)
{
	struct weft_port *port = xa_load(&link->ports, id);

	if (!port)
		return -EINVAL;

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_ACCEPT:
		return link->transport->accept(port, le32_to_cpu(cmd->id), resp);
	case WEFT_CMD_MARK_LISTENER:
		link->transport->mark_listener(port, &cmd->marking);
		return 0;
	default:
		link->transport->unlisten(xa_erase(&link->ports, id));
		return 0;
	}
}

static int cmd_receive(struct weft_stream *stream, u32 wanted, struct weft_response *resp)
{
	int len = stream->transport->receive(stream, resp->stream.data,
					     min_t(u32, wanted, sizeof(resp->stream.data)));

	if (len <= 0)
		return len ?: -EPIPE;
	resp->stream.length = cpu_to_le32(len);
	return 0;
}

static int cmd_end(struct weft_stream *stream, bool gracefully)
{
	xa_erase(&stream->link->streams, stream->events.id);
	stream->transport->end(stream, gracefully);
	return 0;
}

static int cmd_attach(struct weft_link *link, u32 id, struct weft_stream *stream,
		      const struct weft_cmd_stream *cmd)
{
	struct weng_qp *qp = xa_load(&link->eng.qps, le32_to_cpu(cmd->qp));
	int err = qp ? weft_runner_attach(to_runner(qp), stream, cmd) : -EINVAL;

	if (!err)
		xa_erase(&link->streams, id);
	return err;
}

static int qp_command(struct weft_link *link, u32 id, const struct weft_command *cmd)
{
	struct weng_qp *qp = xa_load(&link->eng.qps, id);

	if (!qp)
		return -EINVAL;
	if (le32_to_cpu(cmd->opcode) == WEFT_CMD_RESET_QP)
		weft_runner_reset(to_runner(qp));
	else
		weft_runner_mark(to_runner(qp), &cmd->marking);
	return 0;
}

static int stream_command(struct weft_link *link, u32 id, const struct weft_command *cmd,
			  struct weft_response *resp)
{
	struct weft_stream *stream = xa_load(&link->streams, id);

	if (!stream)
		return -EINVAL;

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_QUERY_STREAM:
		return stream->transport->query(stream, resp);
	case WEFT_CMD_SEND:
		return stream->transport->send(stream, &cmd->stream);
	case WEFT_CMD_RECEIVE:
		return cmd_receive(stream, le32_to_cpu(cmd->stream.length), resp);
	case WEFT_CMD_CLOSE_STREAM:
		return cmd_end(stream, true);
	case WEFT_CMD_ABORT_STREAM:
		return cmd_end(stream, false);
	case WEFT_CMD_ATTACH:
		return cmd_attach(link, id, stream, &cmd->stream);
	default:
		return -EOPNOTSUPP;
	}
}

int weft_streaming_command(struct weft_link *link, const struct weft_command *cmd,
			   struct weft_response *resp)
{
	u32 id = le32_to_cpu(cmd->id);

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_SET_TRANSPORT:
		return cmd_set_transport(link, id);
	case WEFT_CMD_LISTEN:
		return link->transport->listen(link, id, &cmd->open);
	case WEFT_CMD_CONNECT:
		return link->transport->connect(link, id, &cmd->open);
	case WEFT_CMD_ACCEPT:
		return port_command(link, le32_to_cpu(cmd->listener), cmd, resp);
	case WEFT_CMD_UNLISTEN:
	case WEFT_CMD_MARK_LISTENER:
		return port_command(link, id, cmd, resp);
	case WEFT_CMD_RESET_QP:
	case WEFT_CMD_MARK_QP:
		return qp_command(link, id, cmd);
	default:
		return stream_command(link, id, cmd, resp);
	}
}
