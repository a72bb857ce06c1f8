// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Listeners. */
#include "cm.h"

#define PORT_MAPPER_ADVICE	"set port_mapper to 1 and run iwpmd here and on the peers"

/* Takes one connection per port and turn, so that others get theirs during a flood. */
static void listener_step(struct weft_task *task)
{
	struct weft_listener *listener = container_of(task, struct weft_listener, task);

	for (u32 i = 0; i < listener->nr_ids && !task->dev->dying; i++) {
		int err = weft_responder_take(listener, listener->ids[i]);

		if (!err) {
			weft_task_kick(task);
		} else if (err != -EAGAIN) {
			weft_log(task->dev, &task->dev->setup_log,
				 "a caller at %pISpc must wait: %s",
				 &listener->cm_id->local_addr, WEFT_RNIC_REFUSED);
			mod_timer(&task->timer, jiffies + WEFT_RETRY_DELAY);
		}
	}
}

static int listener_add_port(struct weft_listener *listener, const struct sockaddr_storage *local)
{
	struct weft_device *dev = listener->task.dev;
	struct weft_command cmd = {};
	u32 id;
	int err;

	lockdep_assert_held(&dev->cm.mutex);
	err = weft_open_describe(listener->cm_id, local, &cmd.open) ?:
	      weft_table_reserve(dev, &dev->listeners, &id);
	if (err)
		return err;

	weft_table_publish(&dev->listeners, id, &listener->task);
	err = weft_exec(dev, WEFT_CMD_LISTEN, id, &cmd, NULL);
	if (err)
		weft_table_withdraw(dev, &dev->listeners, id, WEFT_ASYNC_VECTOR);
	else
		listener->ids[listener->nr_ids++] = id;
	return err;
}

static const char *listen_explain(const struct weft_device *dev, int err)
{
	if (err == -EADDRINUSE && dev->settings.transport == WEFT_TRANSPORT_SCTP)
		return "SCTP has that port in use; choose another";
	if (err == -EADDRINUSE)
		return "TCP has that port in use; choose another, or " PORT_MAPPER_ADVICE;
	if (err == -EADDRNOTAVAIL)
		return "the RNIC may not use that address or port; choose another";
	return WEFT_RNIC_REFUSED;
}

/* Peers without a port mapper connect to the port that was asked for, if that is free. */
static int listener_open(struct weft_listener *listener)
{
	const struct iw_cm_id *cm_id = listener->cm_id;
	struct weft_cmd_open mapped;
	int err;

	err = weft_open_describe(cm_id, &cm_id->m_local_addr, &mapped) ?:
	      listener_add_port(listener, &cm_id->m_local_addr);
	if (!err && mapped.flags & WEFT_OPEN_RESERVED_PORT)
		listener_add_port(listener, &cm_id->local_addr);

	if (err)
		weft_log(listener->task.dev, &listener->task.dev->listen_log,
			 "cannot listen on %pISpc: %s", &cm_id->local_addr,
			 listen_explain(listener->task.dev, err));
	return err;
}

int weft_destroy_listen(struct iw_cm_id *cm_id)
{
	struct weft_listener *listener = cm_id->provider_data;
	struct weft_device *dev = listener->task.dev;
	struct weft_conn *conn, *next;

	weft_cm_lock(dev);
	while (listener->nr_ids) {
		u32 id = listener->ids[--listener->nr_ids];

		weft_exec(dev, WEFT_CMD_UNLISTEN, id, NULL, NULL);
		weft_table_withdraw(dev, &dev->listeners, id, WEFT_ASYNC_VECTOR);
	}
	list_for_each_entry_safe(conn, next, &dev->cm.unannounced, node)
		if (conn->listener == listener)
			weft_conn_finish(conn);
	weft_task_end(&listener->task);
	weft_cm_unlock(dev);

	cm_id->rem_ref(cm_id);
	return 0;
}

/* The backlog is iw_cm's to keep: a request that finds it full is offered again. */
int weft_create_listen(struct iw_cm_id *cm_id, int backlog)
{
	struct weft_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL_ACCOUNT);
	int err;

	if (!listener)
		return -ENOMEM;
	weft_task_init(&listener->task, to_weft(cm_id->device), listener_step);
	listener->cm_id = cm_id;
	cm_id->add_ref(cm_id);
	cm_id->provider_data = listener;

	weft_cm_lock(listener->task.dev);
	err = weft_cm_id_is_foreign(cm_id) ? 0 : listener_open(listener);
	weft_cm_unlock(listener->task.dev);
	/* rdma_cm gives a new device the wildcard listeners, and drops it for good if one fails. */
	if (!READ_ONCE(listener->task.dev->registered))
		return 0;
	if (err)
		weft_destroy_listen(cm_id);
	return err;
}
