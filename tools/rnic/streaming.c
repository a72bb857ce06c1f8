// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands for connections that no queue pair has yet. */
#include <errno.h>
#include <sys/socket.h>

#include "net.h"

static struct xarray streams;

static void stream_announce(struct task *task)
{
	struct stream *stream = container_of(task, struct stream, task);

	stream_note_failure(stream);
	weng_source_raise(&stream->events, WEFT_EVENT_STREAM);
}

/* Takes over the socket, also if it fails. */
int stream_adopt(u32 id, int fd)
{
	struct stream *stream = stream_create(fd, id, stream_announce);
	int err = stream ? xa_insert(&streams, id, stream, GFP_KERNEL) : -ENOMEM;

	if (err && stream)
		stream_destroy(stream);
	return err;
}

/* A forbidden peer looks like one without a route, and QUERY_STREAM tells of both. */
int stream_connect(u32 id, const struct weft_cmd_open *open)
{
	struct weft_address local;
	struct stream *stream;
	int fd, failure, err;

	fd = address_to_connect_from(open, &local) ?: tcp_bind(&local, &open->marking);
	if (fd < 0)
		return fd;
	failure = address_is_peer(&open->remote) ? tcp_connect(fd, &open->remote) : -ENETUNREACH;
	if (failure == -EADDRNOTAVAIL) {
		tcp_abort(fd);
		return failure;
	}

	err = stream_adopt(id, fd);
	if (err)
		return err;
	stream = xa_load(&streams, id);
	stream->error = failure;
	return 0;
}

static int cmd_query(struct stream *stream, struct weft_response *resp)
{
	if (!stream->error && !tcp_get_ends(stream->fd, resp))
		return 0;
	if (!stream->error)
		stream->error = tcp_take_error(stream->fd);
	return stream->error ?: -EAGAIN;
}

static int cmd_receive(struct stream *stream, u32 wanted, struct weft_response *resp)
{
	ssize_t len = recv(stream->fd, resp->stream.data,
			   min_t(u32, wanted, sizeof(resp->stream.data)), 0);

	if (len > 0) {
		resp->stream.length = cpu_to_le32(len);
		return 0;
	}
	if (len && errno != EAGAIN && !stream->error)
		stream->error = -errno;
	return stream->error ?: len ? -EAGAIN : -EPIPE;
}

static void stream_free_id(struct stream *stream)
{
	xa_erase(&streams, stream->events.id);
	weng_source_cancel(&stream->events);
}

static int cmd_end(struct stream *stream, bool gracefully)
{
	stream_free_id(stream);
	if (gracefully && linger_has_room())
		stream_linger(stream);
	else
		stream_destroy(stream);
	return 0;
}

/* The first turn comes before the response, and may already end the stream. */
static int cmd_attach(struct stream *stream, const struct weft_cmd_stream *cmd)
{
	int err = runner_attach(stream, cmd);

	if (err)
		return err;
	stream_free_id(stream);
	stream->task.run(&stream->task);
	return 0;
}

int stream_command(u32 id, const struct weft_command *cmd, struct weft_response *resp)
{
	struct stream *stream = xa_load(&streams, id);

	if (!stream)
		return -EINVAL;

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_QUERY_STREAM:
		return cmd_query(stream, resp);
	case WEFT_CMD_SEND:
		return stream_send_startup(stream, &cmd->stream);
	case WEFT_CMD_RECEIVE:
		return cmd_receive(stream, le32_to_cpu(cmd->stream.length), resp);
	case WEFT_CMD_ATTACH:
		return cmd_attach(stream, &cmd->stream);
	default:
		return cmd_end(stream, le32_to_cpu(cmd->opcode) == WEFT_CMD_CLOSE_STREAM);
	}
}

void streams_abort_unattached(void)
{
	struct stream *stream;
	unsigned long id;

	xa_for_each(&streams, id, stream)
		cmd_end(stream, false);
}
