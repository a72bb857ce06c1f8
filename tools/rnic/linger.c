// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Streams that have lost their owner. What has been completed, a Terminate or a
 * refusal still has to arrive, so they send the rest and wait for the peer's FIN.
 */
#include <sys/socket.h>

#include "net.h"

#define LINGER_MS		10000
/* Refused connections that may wait for the peer's FIN. Further ones are reset. */
#define MAX_LINGERING_REFUSALS	4096

static LIST_HEAD(lingering);
static u32 nr_lingering;

static void linger_end(struct stream *stream)
{
	list_del_init(&stream->linger_node);
	nr_lingering--;
	stream_destroy(stream);
}

/* With MSG_TRUNC, TCP copies nothing. */
static void discard_input(struct stream *stream)
{
	static u8 unused[1 << 20];

	if (recv(stream->fd, unused, sizeof(unused), MSG_TRUNC) == sizeof(unused))
		task_wake(&stream->task);
}

static bool send_rest(struct stream *stream)
{
	if (!stream_send_unsent(stream))
		return false;
	stream->unsent = stream->last;
	stream->unsent_len = stream->last_len;
	stream->last_len = 0;
	return stream_send_unsent(stream);
}

static void linger_step(struct task *task)
{
	struct stream *stream = container_of(task, struct stream, task);

	discard_input(stream);
	if (send_rest(stream))
		stream_shut_down(stream);
	if (stream->error || tcp_is_closed(stream->fd) || loop_now_ms() >= stream->linger_end_ms)
		linger_end(stream);
}

/* From here on the stream frees itself. */
void stream_linger(struct stream *stream)
{
	list_add_tail(&stream->linger_node, &lingering);
	nr_lingering++;
	stream->linger_end_ms = loop_now_ms() + LINGER_MS;
	stream->task.run = linger_step;
	task_wake_after(&stream->task, LINGER_MS);
	linger_step(&stream->task);
}

bool linger_has_room(void)
{
	return nr_lingering < MAX_LINGERING_REFUSALS;
}

void linger_end_all(void)
{
	struct stream *stream, *next;

	list_for_each_entry_safe(stream, next, &lingering, linger_node)
		linger_end(stream);
}
