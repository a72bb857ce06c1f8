// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* TCP as a transport: a stream in the driver's hands, and then in a runner's. */
#include "tcp.h"

/* Refused connections that may wait for the peer's FIN. Further ones are reset. */
#define MAX_LINGERING_REFUSALS	4096

static struct weft_tcp_stream *to_tcp(struct weft_stream *base)
{
	return container_of(base, struct weft_tcp_stream, base);
}

static int stream_connect(struct weft_link *link, u32 id, const struct weft_cmd_open *open)
{
	struct socket *sock = weft_tcp_bind(link, open, 0);
	struct weft_tcp_stream *stream;
	int err;

	if (IS_ERR(sock))
		return PTR_ERR(sock);
	stream = weft_tcp_create(link, sock, id);
	if (!stream)
		return -ENOMEM;

	err = weft_socket_connect(link, sock, &open->remote);
	if (err == -EADDRNOTAVAIL) {
		xa_erase(&link->streams, id);
		weft_tcp_destroy(stream);
		return err;
	}
	/* A local peer can refuse within the call. Report that as for any other. */
	stream->error = err;
	return 0;
}

static int stream_query(struct weft_stream *base, struct weft_response *resp)
{
	struct weft_tcp_stream *stream = to_tcp(base);

	if (stream->error)
		return stream->error;
	if (BIT(READ_ONCE(stream->sock->sk->sk_state)) & (TCPF_SYN_SENT | TCPF_SYN_RECV))
		return -EAGAIN;
	return weft_socket_get_ends(stream->sock, &resp->ends.local, &resp->ends.remote);
}

static int stream_send(struct weft_stream *base, const struct weft_cmd_stream *cmd)
{
	struct weft_tcp_stream *stream = to_tcp(base);
	int err;

	lock_sock(stream->sock->sk);
	err = weft_tcp_send_startup(stream, cmd);
	release_sock(stream->sock->sk);
	return err;
}

static int stream_receive(struct weft_stream *base, u8 *data, u32 wanted)
{
	struct kvec vec = { data, wanted };
	struct msghdr msg = {};

	return kernel_recvmsg(to_tcp(base)->sock, &msg, &vec, 1, wanted, MSG_DONTWAIT);
}

static void stream_end(struct weft_stream *base, bool gracefully)
{
	if (gracefully && READ_ONCE(base->link->nr_lingering) < MAX_LINGERING_REFUSALS)
		weft_tcp_linger(to_tcp(base));
	else
		weft_tcp_destroy(to_tcp(base));
}

static void stream_attach(struct weft_stream *base, struct weft_runner *runner,
			  const struct weft_cmd_stream *cmd)
{
	struct weft_tcp_stream *stream = to_tcp(base);

	lock_sock(stream->sock->sk);
	weft_tcp_send_startup(stream, cmd);
	base->runner = runner;
	release_sock(stream->sock->sk);
}

static void stream_mark(struct weft_stream *base, const struct weft_marking *marking)
{
	weft_socket_mark(to_tcp(base)->sock, marking);
}

/* Takes what the callback left, and then looks for the stream's end. */
static void stream_catch_up(struct weft_tcp_stream *stream, struct sock *sk)
{
	struct weng_qp *qp = &stream->base.runner->qp;
	bool failed, drained;

	if (unlikely(!skb_queue_empty(&sk->sk_receive_queue)))
		weft_tcp_receive(stream->base.runner, sk);

	/* TCP never reads past urgent data, and MPA has no use for it. */
	failed = stream->error || READ_ONCE(sk->sk_err) || tcp_sk(sk)->urg_data;
	if (likely(!failed && !(sk->sk_shutdown & RCV_SHUTDOWN)))
		return;

	drained = skb_queue_empty(&sk->sk_receive_queue);
	if (weng_qp_held(qp) ? failed : drained || tcp_sk(sk)->urg_data)
		weng_qp_stream_ended(qp, !failed && sock_flag(sk, SOCK_DONE));
	else if (!weng_qp_held(qp))
		weng_env_wake(qp);
}

/* As much as TCP puts in one skb, so that a burst is not split into a long and a short one. */
static u32 burst_limit(const struct tcp_sock *tp)
{
	return tp->gso_segs ? max_t(u32, tp->gso_segs * tp->mss_cache, SZ_1K) : U32_MAX;
}

/* Frames one burst and sends it. burst->more says whether to go on at once. */
static void stream_send_burst(struct weft_stream *base, struct weng_burst *burst)
{
	struct weft_tcp_stream *stream = to_tcp(base);
	const struct tcp_sock *tp = tcp_sk(stream->sock->sk);
	struct weft_runner *runner = base->runner;
	struct weft_stage stage;

	if (!weft_tcp_send_unsent(stream) || stream->error)
		return;
	/* The last burst is the best guess at the size of this one. */
	if (!weft_stage_begin(&stage, runner, burst, runner->last_burst_len))
		return;
	burst->room = min(burst->room, burst_limit(tp));
	burst->mss = tp->mss_cache;
	weng_qp_transmit(&runner->qp, burst);
	weft_stage_end(&stage, &stream->unsent);

	if (!weft_tcp_send_unsent(stream)) {
		burst->more = false;
		burst->finished = false;
	}
}

/* The socket is released after every burst, so that acknowledgements and input get in. */
static void stream_exchange(struct weft_stream *base, struct weng_burst *burst)
{
	struct sock *sk = to_tcp(base)->sock->sk;

	lock_sock(sk);
	weft_take_turn(base, burst, stream_send_burst);
	stream_catch_up(to_tcp(base), sk);
	release_sock(sk);
}

static void stream_finish(struct weft_stream *base)
{
	weft_tcp_shut_down(to_tcp(base));
}

/* Whether a reset would lose something that was reported as sent. */
static bool stream_has_undelivered(const struct weft_tcp_stream *stream)
{
	const struct tcp_sock *tp = tcp_sk(stream->sock->sk);

	return stream->unsent.bv_len || READ_ONCE(tp->snd_una) != READ_ONCE(tp->write_seq);
}

static void stream_detach(struct weft_stream *base)
{
	struct weft_tcp_stream *stream = to_tcp(base);
	struct weng_qp *qp = &base->runner->qp;
	struct weng_burst burst = {
		.buffer = stream->last,
		.room = sizeof(stream->last),
		.mss = TCP_MSS_DEFAULT,
	};

	weng_qp_transmit(qp, &burst);
	stream->last_len = burst.length;
	if (qp->abortive && !stream_has_undelivered(stream))
		weft_tcp_destroy(stream);
	else
		weft_tcp_linger(stream);
}

const struct weft_transport weft_tcp = {
	.listen = weft_tcp_listen,
	.mark_listener = weft_tcp_mark_listener,
	.unlisten = weft_tcp_unlisten,
	.accept = weft_tcp_accept,
	.connect = stream_connect,
	.query = stream_query,
	.send = stream_send,
	.receive = stream_receive,
	.end = stream_end,
	.attach = stream_attach,
	.mark = stream_mark,
	.exchange = stream_exchange,
	.finish = stream_finish,
	.detach = stream_detach,
};
