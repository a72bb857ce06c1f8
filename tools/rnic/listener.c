// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Listeners. One has a socket for each of the operator's addresses that it covers. */
#include <poll.h>
#include <sys/socket.h>

#include "net.h"

struct listener {
	struct task task;
	struct weng_source events;
	struct pollfd sockets[MAX_NETWORKS];
	u32 nr_sockets;
	u32 turn;			/* so that a flood on one address starves no other */
};

static struct xarray listeners;

static void listener_announce(struct task *task)
{
	struct listener *listener = container_of(task, struct listener, task);

	weng_source_raise(&listener->events, WEFT_EVENT_LISTENER);
}

static int listener_add_socket(struct listener *listener, const struct weft_address *local,
			       const struct weft_marking *marking)
{
	int fd = tcp_bind(local, marking);

	if (fd < 0)
		return fd;
	listener->sockets[listener->nr_sockets++] = (struct pollfd) { .fd = fd, .events = POLLIN };
	return tcp_listen(fd) ?: task_watch(&listener->task, fd, EPOLLIN | EPOLLET);
}

int listener_create(u32 id, const struct weft_cmd_open *open)
{
	struct weft_address locals[MAX_NETWORKS];
	int count = addresses_to_listen_on(open, locals), err;
	struct listener *listener;

	if (count < 0)
		return count;
	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return -ENOMEM;
	task_init(&listener->task, listener_announce);
	err = weng_source_init(&function.eng, &listener->events, WEFT_ASYNC_VECTOR, id) ?:
	      xa_insert(&listeners, id, listener, GFP_KERNEL);
	if (err) {
		kfree(listener);
		return err;
	}

	for (int i = 0; i < count && !err; i++)
		err = listener_add_socket(listener, &locals[i], &open->marking);
	if (err)
		listener_destroy(id);
	return err;
}

int listener_destroy(u32 id)
{
	struct listener *listener = xa_erase(&listeners, id);

	if (!listener)
		return -EINVAL;
	while (listener->nr_sockets)
		tcp_abort(listener->sockets[--listener->nr_sockets].fd);
	task_cancel(&listener->task);
	weng_source_cancel(&listener->events);
	kfree(listener);
	return 0;
}

void listeners_destroy(void)
{
	struct listener *listener;
	unsigned long id;

	xa_for_each(&listeners, id, listener)
		listener_destroy(id);
}

int listener_mark(u32 id, const struct weft_marking *marking)
{
	struct listener *listener = xa_load(&listeners, id);
	int err = listener ? 0 : -EINVAL;

	for (u32 i = 0; !err && i < listener->nr_sockets; i++)
		err = tcp_mark(listener->sockets[i].fd, marking);
	return err;
}

static int listener_take_socket(struct listener *listener)
{
	int fd = -EAGAIN;

	for (u32 i = 0; i < listener->nr_sockets && fd == -EAGAIN; i++)
		fd = tcp_accept(listener->sockets[listener->turn++ % listener->nr_sockets].fd);
	return fd;
}

int listener_accept(u32 id, u32 stream_id, struct weft_response *resp)
{
	struct listener *listener = xa_load(&listeners, id);

	if (!listener)
		return -EINVAL;

	for (u32 tries = 0; tries < SOMAXCONN; tries++) {
		int fd = listener_take_socket(listener);

		if (fd < 0)
			return fd;
		resp->ends.more = poll(listener->sockets, listener->nr_sockets, 0) != 0;
		if (!tcp_get_ends(fd, resp))
			return stream_adopt(stream_id, fd);
		/* It was reset while it waited. */
		tcp_abort(fd);
	}
	return -EBUSY;
}
