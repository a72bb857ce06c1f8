// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The event loop. An event only queues its task, so any task may free another. */
#include <err.h>
#include <errno.h>
#include <linux/minmax.h>
#include <time.h>

#include "loop.h"

/* Bounds the wait of an urgent task, and of the interrupts that follow a pass. */
#define TASKS_PER_PASS	64
#define NEVER		U64_MAX

static int epoll_fd;
static LIST_HEAD(runnable);
static LIST_HEAD(runnable_light);
/* Unsorted: few timers ever expire, and those of one millisecond share a search. */
static LIST_HEAD(timers);
static u64 next_due_ms = NEVER;

u64 loop_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

u64 loop_now_ms(void)
{
	return loop_now_ns() / 1000000;
}

void task_init(struct task *task, void (*run)(struct task *task))
{
	*task = (struct task) { .run = run };
	INIT_LIST_HEAD(&task->node);
	INIT_LIST_HEAD(&task->timer_node);
}

void task_wake(struct task *task)
{
	struct list_head *queue = task->light ? &runnable_light : &runnable;

	if (list_empty(&task->node))
		list_add_tail(&task->node, task->urgent ? queue->next : queue);
}

/* Of several delays, the one that ends first counts. */
void task_wake_after(struct task *task, u32 delay_ms)
{
	if (list_empty(&task->timer_node)) {
		list_add_tail(&task->timer_node, &timers);
		task->due_ms = NEVER;
	}
	task->due_ms = min(task->due_ms, loop_now_ms() + delay_ms + 1);
	next_due_ms = min(next_due_ms, task->due_ms);
}

/* The watch lasts until the descriptor is closed. */
int task_watch(struct task *task, int fd, u32 events)
{
	struct epoll_event event = { .events = events, .data.ptr = task };

	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -ENOMEM : 0;
}

void task_cancel(struct task *task)
{
	list_del_init(&task->node);
	list_del_init(&task->timer_node);
}

void loop_init(void)
{
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_fd < 0)
		err(1, "cannot make an epoll descriptor");
}

static void wake_due_tasks(u64 now)
{
	struct task *task, *next;

	next_due_ms = NEVER;
	list_for_each_entry_safe(task, next, &timers, timer_node) {
		if (task->due_ms > now) {
			next_due_ms = min(next_due_ms, task->due_ms);
		} else {
			list_del_init(&task->timer_node);
			task_wake(task);
		}
	}
}

/* Returns how long the loop may sleep, as epoll wants it. */
static int run_timers(void)
{
	u64 now;

	if (next_due_ms == NEVER)
		return -1;
	now = loop_now_ms();
	if (now < next_due_ms)
		return next_due_ms - now;
	wake_due_tasks(now);
	return 0;
}

static void wake_ready_tasks(int timeout_ms)
{
	struct epoll_event ready[256];
	int count = epoll_wait(epoll_fd, ready, ARRAY_SIZE(ready), timeout_ms);

	for (int i = 0; i < count; i++) {
		struct task *task = ready[i].data.ptr;

		task->events |= ready[i].events;
		task_wake(task);
	}
}

/* A task that is woken meanwhile waits for the next pass. */
static void run_tasks(void)
{
	LIST_HEAD(batch);

	for (u32 i = 0; i < TASKS_PER_PASS && !list_empty(&runnable); i++)
		list_move_tail(runnable.next, &batch);
	if (!list_empty(&runnable_light))
		list_move_tail(runnable_light.next, &batch);
	while (!list_empty(&batch)) {
		struct task *task = list_first_entry(&batch, struct task, node);

		list_del_init(&task->node);
		task->run(task);
	}
}

void loop_pass(bool may_sleep)
{
	int timeout_ms = run_timers();

	if (!may_sleep || !list_empty(&runnable) || !list_empty(&runnable_light))
		timeout_ms = 0;
	wake_ready_tasks(timeout_ms);
	run_tasks();
}
