// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a connection does whoever owns it: it sends, fails and ends. */
#include <errno.h>
#include <sys/socket.h>

#include "bus.h"
#include "net.h"

#define STREAM_EVENTS	(EPOLLIN | EPOLLOUT | EPOLLPRI | EPOLLRDHUP | EPOLLET)

/* All streams frame here. One that TCP keeps waiting takes the buffer with it. */
static u8 *shared_burst;

/* Takes over the socket, also if it fails. */
struct stream *stream_create(int fd, u32 id, void (*run)(struct task *task))
{
	struct stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL);

	if (!stream || weng_source_init(&function.eng, &stream->events, WEFT_ASYNC_VECTOR, id) ||
	    task_watch(&stream->task, fd, STREAM_EVENTS)) {
		kfree(stream);
		tcp_abort(fd);
		return NULL;
	}
	task_init(&stream->task, run);
	stream->fd = fd;
	return stream;
}

/* Its events have been cancelled: a lingering stream can outlive their ring. */
void stream_destroy(struct stream *stream)
{
	tcp_abort(stream->fd);
	task_cancel(&stream->task);
	kfree(stream->burst);
	kfree(stream);
}

/* A socket tells its error once. Urgent data is one too, since MPA has no use for it. */
void stream_note_failure(struct stream *stream)
{
	if (!stream->error && stream->task.events & EPOLLERR)
		stream->error = tcp_take_error(stream->fd);
	if (!stream->error && stream->task.events & EPOLLPRI)
		stream->error = -ECONNRESET;
}

/* Returns how much TCP took. MSG_EOR makes what follows start a segment. */
static u32 stream_send(struct stream *stream, const void *data, u32 len)
{
	ssize_t sent;

	/* What was framed from scratch memory must not pass for data. */
	if (dma_has_faulted())
		stream->error = -EFAULT;
	if (stream->error || !len)
		return 0;
	sent = send(stream->fd, data, len, MSG_NOSIGNAL | MSG_EOR);
	if (sent >= 0)
		return sent;
	if (errno != EAGAIN)
		stream->error = -errno;
	return 0;
}

/* The socket is new and empty, so it takes the whole frame unless it has failed. */
int stream_send_startup(struct stream *stream, const struct weft_cmd_stream *cmd)
{
	u32 len = min_t(u32, le32_to_cpu(cmd->length), sizeof(cmd->data));

	if (stream_send(stream, cmd->data, len) != len && !stream->error)
		stream->error = -ENOMEM;
	return stream->error;
}

/* BURST_ROOM octets, or NULL if memory is short. */
u8 *burst_buffer(void)
{
	if (!shared_burst)
		shared_burst = kmalloc(BURST_ROOM, GFP_KERNEL);
	return shared_burst;
}

/* Sends what was framed in burst_buffer(). Returns false if some of it has to wait. */
bool stream_send_burst(struct stream *stream, u32 length)
{
	u32 sent = stream_send(stream, shared_burst, length);

	if (sent == length)
		return true;
	stream->burst = shared_burst;
	stream->unsent = shared_burst + sent;
	stream->unsent_len = length - sent;
	shared_burst = NULL;
	return false;
}

/* Returns true once nothing waits. */
bool stream_send_unsent(struct stream *stream)
{
	u32 sent;

	if (!stream->unsent_len)
		return true;
	sent = stream_send(stream, stream->unsent, stream->unsent_len);
	stream->unsent += sent;
	stream->unsent_len -= sent;
	if (stream->unsent_len)
		return false;
	kfree(stream->burst);
	stream->burst = NULL;
	return true;
}

/* Queues our FIN. */
void stream_shut_down(struct stream *stream)
{
	if (!stream->shut_down)
		shutdown(stream->fd, SHUT_WR);
	stream->shut_down = true;
}
