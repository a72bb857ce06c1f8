// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Scheduling: moves octets between a queue pair and its socket. Input is taken
 * in the socket's callback; all else runs in a worker or a doorbell's system call.
 */
#include <linux/sched/mm.h>

#include "rnic.h"

/* One turn of a stream, after which the others get theirs. */
#define BURSTS_PER_TURN		16
#define SHORT_BURST		SZ_1K
#define NO_MEMORY_RETRY_MS	10

struct workqueue_struct *weft_kernel_wq;
struct workqueue_struct *weft_unbound_wq;
static struct workqueue_struct *light_wq;

/*
 * A kernel consumer's worker stays on the posting CPU. It has no higher priority
 * than the poster, so that it finds a batch: that halves the cost of small I/O.
 * A process may spin on its CPU while it polls, so its worker goes where there is
 * room, and does not wait for a time slice. Only a short Response to what has just
 * arrived is quicker from the same CPU than from one that must be woken.
 * The bulk of light classes leaves one CPU to the others.
 */
int weft_runners_init(void)
{
	weft_kernel_wq = alloc_workqueue("weft", WQ_PERCPU | WQ_MEM_RECLAIM, 0);
	weft_unbound_wq = alloc_workqueue("weft_unbound",
					  WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	light_wq = alloc_workqueue("weft_light", WQ_UNBOUND | WQ_MEM_RECLAIM,
				   clamp_t(int, num_online_cpus() - 1, 1, WQ_MAX_ACTIVE));
	if (weft_kernel_wq && weft_unbound_wq && light_wq)
		return 0;
	weft_runners_exit();
	return -ENOMEM;
}

void weft_runners_exit(void)
{
	if (light_wq)
		destroy_workqueue(light_wq);
	if (weft_unbound_wq)
		destroy_workqueue(weft_unbound_wq);
	if (weft_kernel_wq)
		destroy_workqueue(weft_kernel_wq);
}

static bool runner_sends_light_bulk(const struct weft_runner *runner)
{
	return weng_qp_is_light(&runner->qp) && READ_ONCE(runner->last_burst_len) > SHORT_BURST;
}

void weft_runner_run_elsewhere(struct weft_runner *runner)
{
	if (weng_qp_is_light(&runner->qp))
		queue_work(light_wq, &runner->light_work);
	else
		queue_work(weft_unbound_wq, &runner->unbound_work);
}

void weng_env_wake(struct weng_qp *qp)
{
	struct weft_runner *runner = to_runner(qp);

	if (runner_sends_light_bulk(runner))
		queue_work(light_wq, &runner->light_work);
	else if (qp->privileged)
		queue_work(weft_kernel_wq, &runner->work);
	else if (in_serving_softirq() && READ_ONCE(qp->responder.count) &&
		 READ_ONCE(runner->last_burst_len) <= SHORT_BURST)
		queue_work(system_highpri_wq, &runner->work);
	else
		queue_work(weft_unbound_wq, &runner->unbound_work);
}

void weng_env_wake_after(struct weng_qp *qp, u32 delay_ms)
{
	timer_reduce(&to_runner(qp)->timer, jiffies + msecs_to_jiffies(delay_ms) + 1);
}

/* Takes what the callback left, and then looks for the stream's end. */
static void runner_catch_up(struct weft_runner *runner, struct weft_stream *stream)
{
	struct sock *sk = stream->sock->sk;
	struct weng_qp *qp = &runner->qp;
	bool failed, drained;

	if (unlikely(!skb_queue_empty(&sk->sk_receive_queue)))
		weft_runner_receive(runner, sk);

	/* TCP never reads past urgent data, and MPA has no use for it. */
	failed = stream->error || READ_ONCE(sk->sk_err) || tcp_sk(sk)->urg_data;
	if (likely(!failed && !(sk->sk_shutdown & RCV_SHUTDOWN)))
		return;

	drained = skb_queue_empty(&sk->sk_receive_queue);
	if (weng_qp_held(qp) ? failed : drained || tcp_sk(sk)->urg_data)
		weng_qp_stream_ended(qp, !failed && sock_flag(sk, SOCK_DONE));
	else if (!weng_qp_held(qp))
		weng_env_wake(qp);
}

/* As much as TCP puts in one skb, so that a burst is not split into a long and a short one. */
static u32 burst_limit(const struct tcp_sock *tp)
{
	return tp->gso_segs ? max_t(u32, tp->gso_segs * tp->mss_cache, SZ_1K) : U32_MAX;
}

/* Frames one burst and sends it. burst->more says whether to go on at once. */
static void runner_send(struct weft_runner *runner, struct weft_stream *stream,
			struct weng_burst *burst)
{
	const struct tcp_sock *tp = tcp_sk(stream->sock->sk);
	struct weft_stage stage;

	if (!weft_stream_send_unsent(stream) || stream->error)
		return;
	/* The last burst is the best guess at the size of this one. */
	if (!weft_stage_begin(&stage, runner->last_burst_len)) {
		weng_env_wake_after(&runner->qp, NO_MEMORY_RETRY_MS);
		return;
	}

	burst->buffer = page_address(stage.page) + stage.offset;
	burst->room = min(stage.room, burst_limit(tp));
	burst->mss = tp->mss_cache;
	weng_qp_transmit(&runner->qp, burst);
	weft_stage_end(&stage, burst->length, &stream->unsent);
	if (burst->length)
		WRITE_ONCE(runner->last_burst_len, burst->length);

	if (!weft_stream_send_unsent(stream)) {
		burst->more = false;
		burst->finished = false;
	}
}

static void runner_take_turn(struct weft_runner *runner, struct weft_stream *stream,
			     struct weng_burst *burst)
{
	bool arbitrated = weng_arbitrates(runner->qp.eng);

	*burst = (struct weng_burst) {};
	if (unlikely(arbitrated) && !weng_turn_begin(&runner->qp, ktime_get_ns()))
		return;
	runner_send(runner, stream, burst);
	if (unlikely(arbitrated))
		weng_turn_end(&runner->qp, burst, ktime_get_ns());
}

/* Whether a reset would lose something that was reported as sent. */
static bool stream_has_undelivered(const struct weft_stream *stream)
{
	const struct tcp_sock *tp = tcp_sk(stream->sock->sk);

	return stream->unsent.bv_len || READ_ONCE(tp->snd_una) != READ_ONCE(tp->write_seq);
}

/* The queue pair has stopped. Its Terminate, if it has one, leaves with the stream. */
static void runner_detach(struct weft_runner *runner)
{
	struct weft_stream *stream = runner->stream;
	struct weng_burst burst = {
		.buffer = stream->last,
		.room = sizeof(stream->last),
		.mss = TCP_MSS_DEFAULT,
	};

	lockdep_assert_held(&runner->mutex);
	runner->stream = NULL;
	weng_qp_transmit(&runner->qp, &burst);
	stream->last_len = burst.length;

	if (runner->qp.abortive && !stream_has_undelivered(stream))
		weft_stream_destroy(stream);
	else
		weft_stream_linger(stream);
}

/* The socket is released after every burst, so that acknowledgements and input get in. */
static void runner_pump(struct weft_runner *runner, struct weft_stream *stream)
{
	u32 budget = weng_qp_is_light(&runner->qp) ? 1 : BURSTS_PER_TURN;
	struct sock *sk = stream->sock->sk;
	struct weng_burst burst;

	do {
		lock_sock(sk);
		runner_take_turn(runner, stream, &burst);
		runner_catch_up(runner, stream);
		release_sock(sk);
	} while (burst.more && --budget);

	if (weng_qp_stopped(&runner->qp))
		runner_detach(runner);
	else if (burst.finished)
		weft_stream_shut_down(stream);
	else if (burst.more)
		weng_env_wake(&runner->qp);
}

/* Gives the queue pair one turn, in the caller's task. */
static void runner_run(struct weft_runner *runner)
{
	unsigned int noio = memalloc_noio_save();

	mutex_lock(&runner->mutex);
	weng_qp_service(&runner->qp);
	if (runner->stream)
		runner_pump(runner, runner->stream);
	mutex_unlock(&runner->mutex);
	weng_qp_notify(&runner->qp);
	memalloc_noio_restore(noio);
}

/* A process that lost its CPU in a light queue pair's turn would block that class's worker. */
void weft_runner_doorbell(struct weft_runner *runner)
{
	if (weng_qp_is_light(&runner->qp))
		weng_env_wake(&runner->qp);
	else
		runner_run(runner);
}

static void runner_work(struct work_struct *work)
{
	runner_run(container_of(work, struct weft_runner, work));
}

static void runner_unbound_work(struct work_struct *work)
{
	runner_run(container_of(work, struct weft_runner, unbound_work));
}

static void runner_light_work(struct work_struct *work)
{
	runner_run(container_of(work, struct weft_runner, light_work));
}

static void runner_timer(struct timer_list *timer)
{
	weng_env_wake(&container_of(timer, struct weft_runner, timer)->qp);
}

static void runner_mark(struct weft_runner *runner, const struct weft_marking *marking)
{
	lockdep_assert_held(&runner->mutex);
	weng_qp_set_class(&runner->qp, marking->class);
	if (runner->stream)
		weft_socket_mark(runner->stream->sock, marking);
}

void weft_runner_mark(struct weft_runner *runner, const struct weft_marking *marking)
{
	mutex_lock(&runner->mutex);
	runner_mark(runner, marking);
	mutex_unlock(&runner->mutex);
}

/* Octets behind the start-up frame are still in the socket, and the first turn takes them. */
int weft_runner_attach(struct weft_runner *runner, struct weft_stream *stream,
		       const struct weft_cmd_stream *cmd)
{
	struct sock *sk = stream->sock->sk;
	int err;

	mutex_lock(&runner->mutex);
	err = weng_qp_attach(&runner->qp, &cmd->terms);
	if (!err) {
		runner->stream = stream;
		runner_mark(runner, &cmd->marking);
		lock_sock(sk);
		weft_stream_send_startup(stream, cmd);
		stream->runner = runner;
		release_sock(sk);
	}
	mutex_unlock(&runner->mutex);

	if (!err)
		runner_run(runner);
	return err;
}

void weft_runner_reset(struct weft_runner *runner)
{
	mutex_lock(&runner->mutex);
	weng_qp_discard(&runner->qp);
	if (runner->stream)
		runner_detach(runner);
	weng_qp_reset(&runner->qp);
	mutex_unlock(&runner->mutex);
}

struct weng_qp *weng_env_alloc_qp(struct weng *eng)
{
	struct weft_runner *runner = kzalloc(sizeof(*runner), GFP_KERNEL_ACCOUNT);

	if (!runner)
		return NULL;
	INIT_WORK(&runner->work, runner_work);
	INIT_WORK(&runner->unbound_work, runner_unbound_work);
	INIT_WORK(&runner->light_work, runner_light_work);
	timer_setup(&runner->timer, runner_timer, 0);
	mutex_init(&runner->mutex);
	return &runner->qp;
}

void weng_env_retire_qp(struct weng_qp *qp)
{
	struct weft_runner *runner = to_runner(qp);

	timer_shutdown_sync(&runner->timer);
	disable_work_sync(&runner->work);
	disable_work_sync(&runner->unbound_work);
	disable_work_sync(&runner->light_work);
	mutex_lock(&runner->mutex);
	if (runner->stream)
		runner_detach(runner);
	mutex_unlock(&runner->mutex);
}

void weng_env_free_qp(struct weng_qp *qp)
{
	mutex_destroy(&to_runner(qp)->mutex);
	kfree(to_runner(qp));
}
