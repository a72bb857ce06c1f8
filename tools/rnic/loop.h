/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The event loop: tasks that run when woken, when a descriptor is ready, or after a delay. */
#ifndef WEFT_RNIC_LOOP_H
#define WEFT_RNIC_LOOP_H

#include <linux/list.h>
#include <sys/epoll.h>

struct task {
	void (*run)(struct task *task);
	u32 events;			/* epoll's, which gather until the task clears them */
	bool urgent;			/* goes to the head of the queue */
	bool light;			/* runs after the others, and alone in a pass */
	struct list_head node;
	struct list_head timer_node;
	u64 due_ms;
};

void task_init(struct task *task, void (*run)(struct task *task));
void task_wake(struct task *task);
void task_wake_after(struct task *task, u32 delay_ms);
int task_watch(struct task *task, int fd, u32 events);
void task_cancel(struct task *task);

u64 loop_now_ns(void);
u64 loop_now_ms(void);
void loop_init(void);
void loop_pass(bool may_sleep);

#endif
