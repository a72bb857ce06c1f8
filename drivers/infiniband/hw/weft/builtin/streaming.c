// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands for listeners, and for connections that no queue pair has yet. */
#include "../cm.h"
#include "rnic.h"

/* Refused connections that may wait for the peer's FIN. Further ones are reset. */
#define MAX_LINGERING_REFUSALS	4096
#define DEFER_ACCEPT_S		1

struct weft_port {
	struct socket *sock;
	struct weng_source events;
};

/* New sockets inherit this callback, but not its user data. It runs without the socket's lock. */
static void port_data_ready(struct sock *sk)
{
	struct weft_port *port;

	read_lock_bh(&sk->sk_callback_lock);
	port = sk->sk_state == TCP_LISTEN ?
	       (void *)((uintptr_t)sk->sk_user_data & SK_USER_DATA_PTRMASK) : NULL;
	if (port)
		weng_source_raise(&port->events, WEFT_EVENT_LISTENER);
	read_unlock_bh(&sk->sk_callback_lock);
}

static void port_hook(struct socket *sock, struct weft_port *port)
{
	struct sock *sk = sock->sk;

	write_lock_bh(&sk->sk_callback_lock);
	sk->sk_user_data = port ? (void *)((uintptr_t)port | SK_USER_DATA_NOCOPY) : NULL;
	sk->sk_data_ready = port_data_ready;
	write_unlock_bh(&sk->sk_callback_lock);
}

static void port_destroy(struct weft_port *port)
{
	port_hook(port->sock, NULL);
	weng_source_cancel(&port->events);
	sock_release(port->sock);
	kfree(port);
}

/* rdma_cm listens for these on every device, so each device keeps to its own interface. */
static bool is_for_all_devices(const struct weft_address *address)
{
	struct in6_addr ip;

	memcpy(&ip, address->ip, sizeof(ip));
	if (address->version == 6)
		return ipv6_addr_any(&ip) || ipv6_addr_loopback(&ip);
	return ipv4_is_zeronet(ip.s6_addr32[0]) || ipv4_is_loopback(ip.s6_addr32[0]);
}

static int cmd_listen(struct weft_link *link, u32 id, const struct weft_cmd_open *open)
{
	int ifindex = is_for_all_devices(&open->local) ? link->dev.netdev->ifindex : 0;
	struct socket *sock = weft_socket_bind(link, open, ifindex);
	struct weft_port *port;
	int err;

	if (IS_ERR(sock))
		return PTR_ERR(sock);
	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port || weng_source_init(&link->eng, &port->events, WEFT_ASYNC_VECTOR, id)) {
		kfree(port);
		sock_release(sock);
		return -ENOMEM;
	}

	port->sock = sock;
	port_hook(sock, port);
	/* The initiator speaks first, so its connection and its Request make one event. */
	err = weft_socket_set_option(sock, SOL_TCP, TCP_DEFER_ACCEPT, DEFER_ACCEPT_S) ?:
	      kernel_listen(sock, SOMAXCONN) ?: xa_insert(&link->ports, id, port, GFP_KERNEL);
	if (err)
		port_destroy(port);
	return err;
}

static int cmd_unlisten(struct weft_link *link, u32 id)
{
	struct weft_port *port = xa_erase(&link->ports, id);

	if (!port)
		return -EINVAL;
	port_destroy(port);
	return 0;
}

static int cmd_mark_listener(struct weft_link *link, u32 id, const struct weft_marking *marking)
{
	struct weft_port *port = xa_load(&link->ports, id);

	if (!port)
		return -EINVAL;
	weft_socket_mark(port->sock, marking);
	return 0;
}

static int socket_get_ends(struct socket *sock, struct weft_response *resp)
{
	struct sockaddr_storage local, remote;

	if (kernel_getsockname(sock, (void *)&local) < 0 ||
	    kernel_getpeername(sock, (void *)&remote) < 0)
		return sock_error(sock->sk) ?: -ECONNRESET;
	return weft_address_from_sockaddr(&local, &resp->ends.local) ?:
	       weft_address_from_sockaddr(&remote, &resp->ends.remote);
}

static int cmd_accept(struct weft_link *link, u32 id, u32 listener, struct weft_response *resp)
{
	struct weft_port *port = xa_load(&link->ports, listener);

	if (!port)
		return -EINVAL;

	for (u32 tries = 0; tries < SOMAXCONN; tries++) {
		struct socket *sock;
		int err = kernel_accept(port->sock, &sock, O_NONBLOCK);

		if (err)
			return err;
		sock_set_priority(sock->sk, READ_ONCE(port->sock->sk->sk_priority));
		resp->ends.more = !reqsk_queue_empty(&inet_csk(port->sock->sk)->icsk_accept_queue);
		if (!socket_get_ends(sock, resp))
			return weft_stream_create(link, sock, id) ? 0 : -ENOMEM;
		/* It was reset while it waited. */
		weft_socket_abort(sock);
	}
	return -EBUSY;
}

static int cmd_connect(struct weft_link *link, u32 id, const struct weft_cmd_open *open)
{
	struct socket *sock = weft_socket_bind(link, open, 0);
	struct sockaddr_storage remote;
	struct weft_stream *stream;
	int err;

	if (IS_ERR(sock))
		return PTR_ERR(sock);
	stream = weft_stream_create(link, sock, id);
	if (!stream)
		return -ENOMEM;

	weft_address_to_sockaddr(&link->dev, &open->remote, &remote);
	err = kernel_connect(sock, (void *)&remote, sizeof(remote), O_NONBLOCK);
	if (err == -EADDRNOTAVAIL) {
		xa_erase(&link->streams, id);
		weft_stream_destroy(stream);
		return err;
	}
	/* A local peer can refuse within the call. Report that as for any other. */
	if (err != -EINPROGRESS)
		stream->error = err;
	return 0;
}

static int cmd_query(struct weft_stream *stream, struct weft_response *resp)
{
	if (stream->error)
		return stream->error;
	if (BIT(READ_ONCE(stream->sock->sk->sk_state)) & (TCPF_SYN_SENT | TCPF_SYN_RECV))
		return -EAGAIN;
	return socket_get_ends(stream->sock, resp);
}

static int cmd_send(struct weft_stream *stream, const struct weft_cmd_stream *cmd)
{
	int err;

	lock_sock(stream->sock->sk);
	err = weft_stream_send_startup(stream, cmd);
	release_sock(stream->sock->sk);
	return err;
}

static int cmd_receive(struct weft_stream *stream, u32 wanted, struct weft_response *resp)
{
	struct kvec vec = { resp->stream.data, min_t(u32, wanted, sizeof(resp->stream.data)) };
	struct msghdr msg = {};
	int len = kernel_recvmsg(stream->sock, &msg, &vec, 1, vec.iov_len, MSG_DONTWAIT);

	if (len <= 0)
		return len ?: -EPIPE;
	resp->stream.length = cpu_to_le32(len);
	return 0;
}

static int cmd_end(struct weft_stream *stream, bool gracefully)
{
	struct weft_link *link = stream->link;

	xa_erase(&link->streams, stream->events.id);
	if (gracefully && READ_ONCE(link->nr_lingering) < MAX_LINGERING_REFUSALS)
		weft_stream_linger(stream);
	else
		weft_stream_destroy(stream);
	return 0;
}

static int cmd_attach(struct weft_link *link, u32 id, struct weft_stream *stream,
		      const struct weft_cmd_stream *cmd)
{
	struct weng_qp *qp = xa_load(&link->eng.qps, le32_to_cpu(cmd->qp));
	int err = qp ? weft_runner_attach(to_runner(qp), stream, cmd) : -EINVAL;

	if (!err)
		xa_erase(&link->streams, id);
	return err;
}

static int qp_command(struct weft_link *link, u32 id, const struct weft_command *cmd)
{
	struct weng_qp *qp = xa_load(&link->eng.qps, id);

	if (!qp)
		return -EINVAL;
	if (le32_to_cpu(cmd->opcode) == WEFT_CMD_RESET_QP)
		weft_runner_reset(to_runner(qp));
	else
		weft_runner_mark(to_runner(qp), &cmd->marking);
	return 0;
}

static int stream_command(struct weft_link *link, u32 id, const struct weft_command *cmd,
			  struct weft_response *resp)
{
	struct weft_stream *stream = xa_load(&link->streams, id);

	if (!stream)
		return -EINVAL;

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_QUERY_STREAM:
		return cmd_query(stream, resp);
	case WEFT_CMD_SEND:
		return cmd_send(stream, &cmd->stream);
	case WEFT_CMD_RECEIVE:
		return cmd_receive(stream, le32_to_cpu(cmd->stream.length), resp);
	case WEFT_CMD_CLOSE_STREAM:
		return cmd_end(stream, true);
	case WEFT_CMD_ABORT_STREAM:
		return cmd_end(stream, false);
	case WEFT_CMD_ATTACH:
		return cmd_attach(link, id, stream, &cmd->stream);
	default:
		return -EOPNOTSUPP;
	}
}

int weft_streaming_command(struct weft_link *link, const struct weft_command *cmd,
			   struct weft_response *resp)
{
	u32 id = le32_to_cpu(cmd->id);

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_LISTEN:
		return cmd_listen(link, id, &cmd->open);
	case WEFT_CMD_UNLISTEN:
		return cmd_unlisten(link, id);
	case WEFT_CMD_ACCEPT:
		return cmd_accept(link, id, le32_to_cpu(cmd->listener), resp);
	case WEFT_CMD_CONNECT:
		return cmd_connect(link, id, &cmd->open);
	case WEFT_CMD_MARK_LISTENER:
		return cmd_mark_listener(link, id, &cmd->marking);
	case WEFT_CMD_RESET_QP:
	case WEFT_CMD_MARK_QP:
		return qp_command(link, id, cmd);
	default:
		return stream_command(link, id, cmd, resp);
	}
}
