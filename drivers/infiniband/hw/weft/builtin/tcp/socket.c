// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * TCP sockets: their options, their callbacks, and sending on them.
 *
 * No socket is ever left to TCP as an orphan. It is released once it has closed,
 * or else reset, so our callbacks are not needed after that.
 */
#include <net/ip.h>
#include <net/ipv6.h>

#include "tcp.h"

/* A silent peer is given up after this long, whether or not data is waiting. */
#define DEAD_PEER_S		50
#define KEEPALIVE_IDLE_S	25
#define KEEPALIVE_INTERVAL_S	5
/* Bounds what is framed ahead of the wire, and with it the wait of a Response or a Terminate. */
#define UNSENT_LIMIT		SZ_256K

#define SEND_FLAGS		(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR)

/* FPDUs are multiples of four octets, so only such an MSS can be filled with whole ones. */
static void align_mss(struct socket *sock, u32 mtu)
{
	u32 ip_header = sock->sk->sk_family == AF_INET6 ? sizeof(struct ipv6hdr) :
							  sizeof(struct iphdr);

	if (mtu % 4)
		weft_socket_set_option(sock, SOL_TCP, TCP_MAXSEG,
				       round_down(mtu, 4) - ip_header - sizeof(struct tcphdr));
}

/* Accepted sockets inherit all of this from their listener. */
static int socket_configure(struct socket *sock, const struct weft_cmd_open *open)
{
	struct sock *sk = sock->sk;

	sk->sk_reuse = open->flags & WEFT_OPEN_RESERVED_PORT ? SK_FORCE_REUSE : SK_CAN_REUSE;
	sock_set_keepalive(sk);
	tcp_sock_set_nodelay(sk);
	return tcp_sock_set_keepidle(sk, KEEPALIVE_IDLE_S) ?:
	       tcp_sock_set_keepintvl(sk, KEEPALIVE_INTERVAL_S) ?:
	       tcp_sock_set_user_timeout(sk, DEAD_PEER_S * MSEC_PER_SEC) ?:
	       weft_socket_set_option(sock, SOL_TCP, TCP_NOTSENT_LOWAT, UNSENT_LIMIT);
}

/* Makes a bound socket, perhaps for one interface's traffic. */
struct socket *weft_tcp_bind(struct weft_link *link, const struct weft_cmd_open *open,
			     int only_ifindex)
{
	struct socket *sock = weft_socket_create(link, IPPROTO_TCP, open);
	int err;

	if (IS_ERR(sock))
		return sock;
	align_mss(sock, READ_ONCE(link->dev.netdev->mtu));
	if (only_ifindex) {
		sock->sk->sk_bound_dev_if = only_ifindex;
		/* A namespace whose loopback is down must not fail a listen on all devices. */
		ip_sock_set_freebind(sock->sk);
	}
	err = socket_configure(sock, open) ?: weft_socket_bind(link, sock, &open->local);
	if (err) {
		sock_release(sock);
		return ERR_PTR(err);
	}
	return sock;
}

/* Passes the news to whoever has the stream now. */
static void stream_changed(struct sock *sk)
{
	struct weft_tcp_stream *stream = sk->sk_user_data;

	if (!stream)
		return;
	if (stream->base.runner)
		weng_env_wake(&stream->base.runner->qp);
	else if (stream->lingering)
		mod_delayed_work(weft_kernel_wq, &stream->linger_work, 0);
	else
		weng_source_raise(&stream->base.events, WEFT_EVENT_STREAM);
}

static void stream_data_ready(struct sock *sk)
{
	struct weft_tcp_stream *stream = sk->sk_user_data;

	if (likely(stream && stream->base.runner))
		weft_tcp_input_arrived(stream, sk);
	else
		stream_changed(sk);
}

static void stream_write_space(struct sock *sk)
{
	if (sk->sk_user_data && __sk_stream_is_writeable(sk, 1)) {
		clear_bit(SOCK_NOSPACE, &sk->sk_socket->flags);
		stream_changed(sk);
	}
}

/* Takes over the socket, also if it fails. */
struct weft_tcp_stream *weft_tcp_create(struct weft_link *link, struct socket *sock, u32 id)
{
	struct weft_tcp_stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL);
	struct sock *sk = sock->sk;

	if (!stream || weft_stream_register(&stream->base, link, id)) {
		kfree(stream);
		weft_socket_abort(sock);
		return NULL;
	}
	stream->sock = sock;

	lock_sock(sk);
	sk->sk_user_data = stream;
	sk->sk_data_ready = stream_data_ready;
	sk->sk_write_space = stream_write_space;
	sk->sk_state_change = stream_changed;
	sk->sk_error_report = stream_changed;
	release_sock(sk);
	return stream;
}

void weft_tcp_destroy(struct weft_tcp_stream *stream)
{
	struct sock *sk = stream->sock->sk;

	lock_sock(sk);
	sk->sk_user_data = NULL;
	release_sock(sk);
	if (stream->lingering)
		cancel_delayed_work(&stream->linger_work);
	else
		weng_source_cancel(&stream->base.events);

	weft_socket_abort(stream->sock);
	if (stream->unsent.bv_len)
		put_page(stream->unsent.bv_page);
	kfree(stream);
}

/* Returns how much TCP took. A failure other than a full socket sticks to the stream. */
static u32 stream_send(struct weft_tcp_stream *stream, struct msghdr *msg)
{
	struct sock *sk = stream->sock->sk;
	int sent;

	lockdep_assert(lockdep_sock_is_held(sk));
	if (stream->error)
		return 0;
	sent = tcp_sendmsg_locked(sk, msg, msg_data_left(msg));
	if (likely(sent >= 0))
		return sent;
	if (sent != -EAGAIN)
		stream->error = sent;
	return 0;
}

u32 weft_tcp_send_copy(struct weft_tcp_stream *stream, const void *data, u32 len)
{
	struct kvec vec = { .iov_base = (void *)data, .iov_len = len };
	struct msghdr msg = { .msg_flags = SEND_FLAGS };

	iov_iter_kvec(&msg.msg_iter, ITER_SOURCE, &vec, 1, len);
	return stream_send(stream, &msg);
}

/* The socket is new and empty, so it takes the whole frame unless it has failed. */
int weft_tcp_send_startup(struct weft_tcp_stream *stream, const struct weft_cmd_stream *cmd)
{
	u32 len = min_t(u32, le32_to_cpu(cmd->length), sizeof(cmd->data));

	if (len && weft_tcp_send_copy(stream, cmd->data, len) != len && !stream->error)
		stream->error = -ENOMEM;
	return stream->error;
}

/* Lends the burst's page to TCP. MSG_EOR makes the next burst start a segment. */
bool weft_tcp_splice_unsent(struct weft_tcp_stream *stream)
{
	struct msghdr msg = { .msg_flags = SEND_FLAGS | MSG_SPLICE_PAGES };
	struct bio_vec *unsent = &stream->unsent;
	u32 sent;

	iov_iter_bvec(&msg.msg_iter, ITER_SOURCE, unsent, 1, unsent->bv_len);
	sent = stream_send(stream, &msg);
	unsent->bv_offset += sent;
	unsent->bv_len -= sent;
	if (unsent->bv_len)
		return false;
	put_page(unsent->bv_page);
	return true;
}

/* Queues our FIN. */
void weft_tcp_shut_down(struct weft_tcp_stream *stream)
{
	if (!stream->shut_down)
		kernel_sock_shutdown(stream->sock, SHUT_WR);
	stream->shut_down = true;
}
