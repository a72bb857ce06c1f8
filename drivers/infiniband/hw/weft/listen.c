// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Listeners. */
#include <rdma/rdma_cm.h>

#include "cm.h"

/* Connections taken per turn, so that others get the mutex during a flood. */
#define ACCEPT_BUDGET	32

void weft_listener_kick(struct weft_device *dev, u32 id)
{
	struct weft_listener *listener = xa_load(&dev->listeners.objects, id);

	lockdep_assert_held(&dev->eqs[WEFT_ASYNC_VECTOR].lock);
	if (listener)
		mod_delayed_work(weft_cm_wq, &listener->work, 0);
}

static void listener_work(struct work_struct *work)
{
	struct weft_listener *listener = container_of(work, struct weft_listener, work.work);
	unsigned int noio = weft_cm_lock(listener->dev);

	for (u32 i = 0; i < listener->nr_ids; i++) {
		int err = 0;

		for (u32 taken = 0; taken < ACCEPT_BUDGET && !err; taken++)
			err = weft_responder_take(listener, listener->ids[i]);
		if (err != -EAGAIN)
			queue_delayed_work(weft_cm_wq, &listener->work, err ? WEFT_RETRY_DELAY : 0);
	}
	weft_cm_unlock(listener->dev, noio);
}

static int listener_add_port(struct weft_listener *listener, const struct sockaddr_storage *local)
{
	struct weft_device *dev = listener->dev;
	struct weft_command cmd = {};
	u32 id;
	int err;

	lockdep_assert_held(&dev->cm_mutex);
	err = weft_open_describe(listener->cm_id, local, &cmd.open) ?:
	      weft_table_reserve(&dev->listeners, INT_MAX, &id);
	if (err)
		return err;

	weft_table_publish(&dev->listeners, id, listener);
	err = weft_exec(dev, WEFT_CMD_LISTEN, id, &cmd, NULL);
	if (err)
		weft_table_withdraw(dev, &dev->listeners, id, WEFT_ASYNC_VECTOR);
	else
		listener->ids[listener->nr_ids++] = id;
	return err;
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

	if (err == -EADDRINUSE)
		weft_log(listener->dev, &listener->dev->setup_log,
			 "cannot listen on %pISpc: TCP has that port in use; choose another, or set port_mapper to 1 and run iwpmd here and on the peers",
			 &cm_id->local_addr);
	return err;
}

int weft_destroy_listen(struct iw_cm_id *cm_id)
{
	struct weft_listener *listener = cm_id->provider_data;
	struct weft_device *dev = listener->dev;
	unsigned int noio = weft_cm_lock(dev);
	struct weft_conn *conn, *next;

	while (listener->nr_ids) {
		u32 id = listener->ids[--listener->nr_ids];

		weft_exec(dev, WEFT_CMD_UNLISTEN, id, NULL, NULL);
		weft_table_withdraw(dev, &dev->listeners, id, WEFT_ASYNC_VECTOR);
	}
	list_for_each_entry_safe(conn, next, &dev->unannounced, node)
		if (conn->listener == listener)
			weft_conn_finish(conn);
	weft_cm_unlock(dev, noio);

	cancel_delayed_work_sync(&listener->work);
	kfree(listener);
	cm_id->rem_ref(cm_id);
	return 0;
}

/*
 * rdma_cm puts a wildcard listen on the devices of every namespace, and takes
 * their requests if the address exists in the listener's namespace too. Only
 * its own id, which is the context of iw_cm's, tells which namespace that is.
 */
static bool listener_is_foreign(const struct weft_listener *listener)
{
	const struct rdma_cm_id *id = listener->cm_id->context;

	return !net_eq(id->route.addr.dev_addr.net, dev_net(listener->dev->netdev));
}

/* The backlog is iw_cm's to keep: a request that finds it full is offered again. */
int weft_create_listen(struct iw_cm_id *cm_id, int backlog)
{
	struct weft_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL_ACCOUNT);
	unsigned int noio;
	int err;

	if (!listener)
		return -ENOMEM;
	listener->dev = to_weft(cm_id->device);
	listener->cm_id = cm_id;
	INIT_DELAYED_WORK(&listener->work, listener_work);
	cm_id->add_ref(cm_id);
	cm_id->provider_data = listener;

	noio = weft_cm_lock(listener->dev);
	err = listener_is_foreign(listener) ? 0 : listener_open(listener);
	weft_cm_unlock(listener->dev, noio);
	if (err)
		weft_destroy_listen(cm_id);
	return err;
}
