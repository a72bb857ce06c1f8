// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* TCP listeners. */
#include "tcp.h"

#define DEFER_ACCEPT_S		1

struct tcp_port {
	struct weft_port base;
	struct socket *sock;
};

static struct tcp_port *to_port(struct weft_port *base)
{
	return container_of(base, struct tcp_port, base);
}

/* New sockets inherit this callback, but not its user data. It runs without the socket's lock. */
static void port_data_ready(struct sock *sk)
{
	struct tcp_port *port;

	read_lock_bh(&sk->sk_callback_lock);
	port = sk->sk_state == TCP_LISTEN ?
	       (void *)((uintptr_t)sk->sk_user_data & SK_USER_DATA_PTRMASK) : NULL;
	if (port)
		weng_source_raise(&port->base.events, WEFT_EVENT_LISTENER);
	read_unlock_bh(&sk->sk_callback_lock);
}

static void port_hook(struct socket *sock, struct tcp_port *port)
{
	struct sock *sk = sock->sk;

	write_lock_bh(&sk->sk_callback_lock);
	sk->sk_user_data = port ? (void *)((uintptr_t)port | SK_USER_DATA_NOCOPY) : NULL;
	sk->sk_data_ready = port_data_ready;
	write_unlock_bh(&sk->sk_callback_lock);
}

void weft_tcp_unlisten(struct weft_port *base)
{
	struct tcp_port *port = to_port(base);

	port_hook(port->sock, NULL);
	weng_source_cancel(&base->events);
	sock_release(port->sock);
	kfree(port);
}

int weft_tcp_listen(struct weft_link *link, u32 id, const struct weft_cmd_open *open)
{
	int ifindex = weft_address_is_for_all_devices(&open->local) ? link->dev.netdev->ifindex : 0;
	struct socket *sock = weft_tcp_bind(link, open, ifindex);
	struct tcp_port *port;
	int err;

	if (IS_ERR(sock))
		return PTR_ERR(sock);
	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port || weft_port_register(&port->base, link, id)) {
		kfree(port);
		sock_release(sock);
		return -ENOMEM;
	}

	port->sock = sock;
	port_hook(sock, port);
	/* The initiator speaks first, so its connection and its Request make one event. */
	err = weft_socket_set_option(sock, SOL_TCP, TCP_DEFER_ACCEPT, DEFER_ACCEPT_S) ?:
	      kernel_listen(sock, SOMAXCONN);
	if (err)
		weft_tcp_unlisten(xa_erase(&link->ports, id));
	return err;
}

void weft_tcp_mark_listener(struct weft_port *base, const struct weft_marking *marking)
{
	weft_socket_mark(to_port(base)->sock, marking);
}

int weft_tcp_accept(struct weft_port *base, u32 id, struct weft_response *resp)
{
	struct socket *listener = to_port(base)->sock;

	for (u32 tries = 0; tries < SOMAXCONN; tries++) {
		struct socket *sock;
		int err = kernel_accept(listener, &sock, O_NONBLOCK);

		if (err)
			return err;
		/* That alone is not inherited. */
		sock_set_priority(sock->sk, READ_ONCE(listener->sk->sk_priority));
		resp->ends.more = !reqsk_queue_empty(&inet_csk(listener->sk)->icsk_accept_queue);
		if (!weft_socket_get_ends(sock, &resp->ends.local, &resp->ends.remote))
			return weft_tcp_create(base->link, sock, id) ? 0 : -ENOMEM;
		/* It was reset while it waited. */
		weft_socket_abort(sock);
	}
	return -EBUSY;
}
