// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Moves octets between a queue pair and its socket, a turn at a time. */
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "net.h"

/* One turn of a stream, after which the others get theirs. */
#define BURSTS_PER_TURN		4
#define READS_PER_TURN		2
#define READ_SIZE		(256 * 1024)

/* No further edge follows these, so the socket is read until it tells its end. */
#define ENDING_EVENTS		(EPOLLRDHUP | EPOLLHUP | EPOLLERR | EPOLLPRI)

struct runner {
	struct weng_qp qp;
	struct task task;
	struct stream *stream;
	u32 mss;			/* 0 if TCP is to be asked again */
};

static struct runner *to_runner(struct weng_qp *qp)
{
	return container_of(qp, struct runner, qp);
}

void weng_env_wake(struct weng_qp *qp)
{
	to_runner(qp)->task.light = weng_qp_is_light(qp);
	task_wake(&to_runner(qp)->task);
}

void weng_env_wake_after(struct weng_qp *qp, u32 delay_ms)
{
	task_wake_after(&to_runner(qp)->task, delay_ms);
}

u64 weng_env_now_ms(void)
{
	return loop_now_ms();
}

/* Peeks, so that what a held stream leaves stays with TCP and closes its window. */
static ssize_t runner_read(struct runner *runner, struct stream *stream)
{
	static u8 input[READ_SIZE];
	ssize_t len = recv(stream->fd, input, sizeof(input), MSG_PEEK);
	size_t used;

	if (len <= 0)
		return len ? -errno : 0;

	weng_qp_lock(&runner->qp);
	used = weng_mpa_receive(&runner->qp, input, len);
	weng_qp_unlock(&runner->qp);
	if (used && recv(stream->fd, input, used, MSG_TRUNC) != used)
		return -EIO;
	return len;
}

/* Returns true if there may be more to take at once. */
static bool runner_receive(struct runner *runner, struct stream *stream)
{
	u32 *events = &stream->task.events;
	ssize_t len;

	if (weng_qp_held(&runner->qp)) {
		if (stream->error)
			weng_qp_stream_ended(&runner->qp, false);
		return false;
	}
	/* A failed socket may still hold the peer's Terminate. */
	if (!(*events & (EPOLLIN | ENDING_EVENTS)) && !stream->error)
		return false;

	len = runner_read(runner, stream);
	if (len < 0 && len != -EAGAIN && !stream->error)
		stream->error = len;
	if (!len || *events & EPOLLPRI || (len < 0 && stream->error))
		weng_qp_stream_ended(&runner->qp, !stream->error);
	else if (len < READ_SIZE && !weng_qp_held(&runner->qp))
		*events &= ~EPOLLIN;
	return len > 0 && !weng_qp_stopped(&runner->qp);
}

/* Frames one burst and sends it. burst->more says whether to go on at once. */
static void runner_send(struct runner *runner, struct stream *stream, struct weng_burst *burst)
{
	if (!stream_send_unsent(stream) || stream->error)
		return;
	burst->buffer = burst_buffer();
	if (!burst->buffer) {
		weng_env_wake_after(&runner->qp, WENG_RETRY_MS);
		return;
	}

	/* The MSS changes with the path and the peer's window, but matters only when it is hit. */
	burst->mss = runner->mss ?: tcp_mss(stream->fd);
	weng_qp_transmit(&runner->qp, burst);
	runner->mss = burst->length < min(burst->mss, TCP_MSS_DEFAULT) ? burst->mss : 0;

	if (!stream_send_burst(stream, burst->length))
		burst->more = false;
	else if (burst->finished && !weng_qp_stopped(&runner->qp))
		stream_shut_down(stream);
}

/* Returns true if there is more to send at once. */
static bool runner_take_turn(struct runner *runner, struct stream *stream)
{
	struct weng_burst burst = { .room = BURST_ROOM };
	bool arbitrated = weng_arbitrates(&function.eng);

	if (arbitrated && !weng_turn_begin(&runner->qp, loop_now_ns()))
		return false;
	runner_send(runner, stream, &burst);
	if (arbitrated)
		weng_turn_end(&runner->qp, &burst, loop_now_ns());
	return burst.more;
}

/* The queue pair has stopped. Its Terminate, if it has one, leaves with the stream. */
static void runner_detach(struct runner *runner)
{
	struct stream *stream = runner->stream;
	struct weng_burst burst = { .room = WENG_LAST_FPDU_MAX, .mss = TCP_MSS_DEFAULT };

	if (!stream)
		return;
	runner->stream = NULL;
	burst.buffer = stream->last;
	weng_qp_transmit(&runner->qp, &burst);
	stream->last_len = burst.length;

	/* A reset must not lose what was reported as sent, but a stop is no orderly close. */
	if (function.state != WEFT_FUNCTION_RUNNING ||
	    (runner->qp.abortive && !stream->unsent_len && !tcp_has_unacknowledged(stream->fd)))
		stream_destroy(stream);
	else
		stream_linger(stream);
}

/* Returns true if the turn was too short. */
static bool repeat(bool (*step)(struct runner *runner, struct stream *stream),
		   struct runner *runner, u32 budget)
{
	while (step(runner, runner->stream))
		if (!--budget)
			return true;
	return false;
}

static void runner_pump(struct runner *runner)
{
	bool again, light = weng_qp_is_light(&runner->qp);

	stream_note_failure(runner->stream);
	again = repeat(runner_receive, runner, light ? 1 : READS_PER_TURN);
	again |= repeat(runner_take_turn, runner, light ? 1 : BURSTS_PER_TURN);

	if (weng_qp_stopped(&runner->qp))
		runner_detach(runner);
	else if (again || runner->stream->error)
		weng_env_wake(&runner->qp);
}

static void runner_run(struct task *task)
{
	struct runner *runner = container_of(task, struct runner, task);

	weng_qp_service(&runner->qp);
	if (runner->stream)
		runner_pump(runner);
	weng_qp_notify(&runner->qp);
}

static void runner_socket_ready(struct task *task)
{
	struct runner *runner = container_of(task, struct stream, task)->runner;

	if (weng_qp_is_light(&runner->qp))
		weng_env_wake(&runner->qp);
	else
		runner_run(&runner->task);
}

static int mark(struct runner *runner, const struct weft_marking *marking)
{
	weng_qp_set_class(&runner->qp, marking->class);
	return runner->stream ? tcp_mark(runner->stream->fd, marking) : 0;
}

int runner_mark(u32 id, const struct weft_marking *marking)
{
	struct weng_qp *qp = xa_load(&function.eng.qps, id);

	return qp ? mark(to_runner(qp), marking) : -EINVAL;
}

/* Octets behind the start-up frame are still in the socket, and the first turn takes them. */
int runner_attach(struct stream *stream, const struct weft_cmd_stream *cmd)
{
	struct weng_qp *qp = xa_load(&function.eng.qps, le32_to_cpu(cmd->qp));
	int err = qp ? weng_qp_attach(qp, &cmd->terms) : -EINVAL;

	if (err)
		return err;
	stream->runner = to_runner(qp);
	stream->runner->stream = stream;
	stream->runner->mss = 0;
	stream->task.run = runner_socket_ready;
	stream->task.events |= EPOLLIN;
	mark(stream->runner, &cmd->marking);
	stream_send_startup(stream, cmd);
	return 0;
}

int runner_reset(u32 id)
{
	struct weng_qp *qp = xa_load(&function.eng.qps, id);

	if (!qp)
		return -EINVAL;
	weng_qp_discard(qp);
	runner_detach(to_runner(qp));
	weng_qp_reset(qp);
	return 0;
}

struct weng_qp *weng_env_alloc_qp(struct weng *eng)
{
	struct runner *runner = kzalloc(sizeof(*runner), GFP_KERNEL);

	if (!runner)
		return NULL;
	task_init(&runner->task, runner_run);
	return &runner->qp;
}

void weng_env_retire_qp(struct weng_qp *qp)
{
	runner_detach(to_runner(qp));
	task_cancel(&to_runner(qp)->task);
}

void weng_env_free_qp(struct weng_qp *qp)
{
	kfree(to_runner(qp));
}
