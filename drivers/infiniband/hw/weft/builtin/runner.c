// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Scheduling: gives a queue pair its turns on its stream, in a worker or a doorbell's
 * system call. Input mostly takes a shorter way, which is the transport's own.
 */
#include <linux/sched/mm.h>

#include "rnic.h"

/* One turn of a stream, after which the others get theirs. */
#define BURSTS_PER_TURN		16
#define SHORT_BURST		SZ_1K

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

static void runner_detach(struct weft_runner *runner)
{
	struct weft_stream *stream = runner->stream;
	unsigned int noio;

	lockdep_assert_held(&runner->mutex);
	if (!stream)
		return;
	runner->stream = NULL;
	noio = memalloc_noio_save();
	stream->transport->detach(stream);
	memalloc_noio_restore(noio);
}

static void runner_pump(struct weft_runner *runner, struct weft_stream *stream)
{
	u32 budget = weng_qp_is_light(&runner->qp) ? 1 : BURSTS_PER_TURN;
	struct weng_burst burst;

	do {
		stream->transport->exchange(stream, &burst);
	} while (burst.more && --budget);

	if (weng_qp_stopped(&runner->qp))
		runner_detach(runner);
	else if (burst.finished)
		stream->transport->finish(stream);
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
		runner->stream->transport->mark(runner->stream, marking);
}

void weft_runner_mark(struct weft_runner *runner, const struct weft_marking *marking)
{
	mutex_lock(&runner->mutex);
	runner_mark(runner, marking);
	mutex_unlock(&runner->mutex);
}

/* Octets behind the start-up frame are still with the transport, and the first turn takes them. */
int weft_runner_attach(struct weft_runner *runner, struct weft_stream *stream,
		       const struct weft_cmd_stream *cmd)
{
	int err;

	mutex_lock(&runner->mutex);
	err = weng_qp_attach(&runner->qp, &cmd->terms);
	if (!err) {
		runner->stream = stream;
		runner_mark(runner, &cmd->marking);
		stream->transport->attach(stream, runner, cmd);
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
	runner_detach(runner);
	mutex_unlock(&runner->mutex);
}

void weng_env_free_qp(struct weng_qp *qp)
{
	mutex_destroy(&to_runner(qp)->mutex);
	kfree(to_runner(qp));
}
