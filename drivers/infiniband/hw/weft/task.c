// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Runs listeners and connections. A device has one mutex for them all, so it also
 * has one work item, which takes those that an event or a deadline has made ready.
 */
#include <linux/sched/mm.h>

#include "cm.h"

/* Storage reconnects under this lock, so nothing under it may wait for storage. */
void weft_cm_lock(struct weft_device *dev)
{
	struct weft_cm *cm = &dev->cm;

	mutex_lock(&cm->mutex);
	cm->noio = memalloc_noio_save();
	WRITE_ONCE(cm->busy, true);
}

/* Whoever holds the mutex may deal with its own events, so the worker is woken only now. */
static bool cm_release(struct weft_cm *cm)
{
	struct weft_task *task, *next;
	bool more;

	lockdep_assert_held(&cm->mutex);
	list_for_each_entry_safe(task, next, &cm->ended, node)
		kfree(task);
	INIT_LIST_HEAD(&cm->ended);

	spin_lock_bh(&cm->ready_lock);
	WRITE_ONCE(cm->busy, false);
	more = !list_empty(&cm->ready);
	spin_unlock_bh(&cm->ready_lock);

	memalloc_noio_restore(cm->noio);
	mutex_unlock(&cm->mutex);
	return more;
}

void weft_cm_unlock(struct weft_device *dev)
{
	if (cm_release(&dev->cm))
		queue_work(weft_wq, &dev->cm.work);
}

void weft_task_kick(struct weft_task *task)
{
	struct weft_cm *cm = &task->dev->cm;

	spin_lock_bh(&cm->ready_lock);
	if (list_empty(&task->node))
		list_add_tail(&task->node, &cm->ready);
	if (!READ_ONCE(cm->busy))
		queue_work(weft_wq, &cm->work);
	spin_unlock_bh(&cm->ready_lock);
}

/* For an event handler: the table's owner withdraws an id before it ends the task. */
void weft_task_kick_id(struct weft_table *table, u32 id)
{
	struct weft_task *task = xa_load(&table->objects, id);

	if (task)
		weft_task_kick(task);
}

static void task_unready(struct weft_task *task)
{
	spin_lock_bh(&task->dev->cm.ready_lock);
	list_del_init(&task->node);
	spin_unlock_bh(&task->dev->cm.ready_lock);
}

/* Runs it now, which answers every kick so far. */
void weft_task_run(struct weft_task *task)
{
	lockdep_assert_held(&task->dev->cm.mutex);
	task_unready(task);
	task->step(task);
}

static void task_timer(struct timer_list *timer)
{
	weft_task_kick(container_of(timer, struct weft_task, timer));
}

/* @task must be at the start of an allocation. */
void weft_task_init(struct weft_task *task, struct weft_device *dev,
		    void (*step)(struct weft_task *task))
{
	task->dev = dev;
	task->step = step;
	INIT_LIST_HEAD(&task->node);
	timer_setup(&task->timer, task_timer, 0);
}

/* It runs no more, and is freed when the mutex is dropped. */
void weft_task_end(struct weft_task *task)
{
	lockdep_assert_held(&task->dev->cm.mutex);
	timer_shutdown_sync(&task->timer);
	task_unready(task);
	list_add(&task->node, &task->dev->cm.ended);
}

/* The mutex is dropped between tasks, so that consumers get in during a flood. */
static void cm_work(struct work_struct *work)
{
	struct weft_device *dev = container_of(work, struct weft_device, cm.work);
	struct weft_task *task;
	bool more;

	do {
		weft_cm_lock(dev);
		spin_lock_bh(&dev->cm.ready_lock);
		task = list_first_entry_or_null(&dev->cm.ready, struct weft_task, node);
		spin_unlock_bh(&dev->cm.ready_lock);
		if (task)
			weft_task_run(task);
		more = cm_release(&dev->cm);
		cond_resched();
	} while (more);
}

void weft_cm_setup(struct weft_cm *cm)
{
	mutex_init(&cm->mutex);
	spin_lock_init(&cm->ready_lock);
	INIT_LIST_HEAD(&cm->ready);
	INIT_LIST_HEAD(&cm->ended);
	INIT_LIST_HEAD(&cm->unannounced);
	INIT_WORK(&cm->work, cm_work);
}
