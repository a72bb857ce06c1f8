// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Passes a socket's input to the engine where it lies, mostly from a softirq. */
#include "tcp.h"

/* One turn of a stream, after which the others get theirs. */
#define RX_BYTES_PER_TURN	SZ_1M
#define RX_BYTES_IF_LIGHT	SZ_64K
/* So many arrivals of this size in a row make a bulk transfer. */
#define BULK_ARRIVAL		SZ_16K
#define BULK_STREAK		3

/*
 * Gathers an skb's pieces for the engine. Those that touch are fed as one, which
 * keeps FPDUs whole across the page boundaries of a sender's or a NIC's buffer.
 */
struct feed {
	struct weng_qp *qp;
	u32 skip;			/* octets that were taken earlier */
	u32 left;
	const u8 *run;
	u32 run_len;
	u32 fed;
};

static void feed_flush(struct feed *feed)
{
	if (feed->run_len)
		feed->fed += weng_mpa_receive(feed->qp, feed->run, feed->run_len);
	feed->run_len = 0;
}

static __always_inline void feed_piece(struct feed *feed, const u8 *piece, u32 len)
{
	if (feed->skip >= len) {
		feed->skip -= len;
		return;
	}
	piece += feed->skip;
	len = min(len - feed->skip, feed->left);
	feed->skip = 0;
	feed->left -= len;

	if (piece != feed->run + feed->run_len) {
		feed_flush(feed);
		feed->run = piece;
	}
	feed->run_len += len;
}

/* Every fragment has an address: virtual DMA rules out highmem. */
static void feed_skb(struct feed *feed, const struct sk_buff *skb)
{
	const struct skb_shared_info *shared = skb_shinfo(skb);
	const struct sk_buff *next;

	feed_piece(feed, skb->data, skb_headlen(skb));
	for (int i = 0; i < shared->nr_frags; i++)
		feed_piece(feed, skb_frag_address(&shared->frags[i]),
			   skb_frag_size(&shared->frags[i]));
	skb_walk_frags(skb, next)
		feed_skb(feed, next);
}

static int receive_skb(read_descriptor_t *desc, struct sk_buff *skb, unsigned int offset,
		       size_t len)
{
	struct feed feed = { .qp = desc->arg.data, .skip = offset, .left = len };

	/* The NIC has put this flow in device memory, so the stream is as good as lost. */
	if (unlikely(!skb_frags_readable(skb))) {
		weng_qp_stream_ended(feed.qp, false);
		return len;
	}

	weng_qp_lock(feed.qp);
	feed_skb(&feed, skb);
	feed_flush(&feed);
	weng_qp_unlock(feed.qp);
	desc->count -= min_t(size_t, desc->count, feed.fed);
	return feed.fed;
}

/* Called with the socket locked. What a held stream leaves there closes TCP's window. */
void weft_tcp_receive(struct weft_runner *runner, struct sock *sk)
{
	read_descriptor_t desc = {
		.arg.data = &runner->qp,
		.count = weng_qp_is_light(&runner->qp) ? RX_BYTES_IF_LIGHT : RX_BYTES_PER_TURN,
	};

	if (weng_qp_held(&runner->qp))
		return;
	tcp_read_sock(sk, &desc, receive_skb);
	if (unlikely(!desc.count) && weng_qp_is_light(&runner->qp))
		weft_runner_run_elsewhere(runner);
	else if (unlikely(!desc.count || tcp_sk(sk)->urg_data))
		weng_env_wake(&runner->qp);
	weng_qp_notify(&runner->qp);
}

/*
 * TCP counts a backlog against the window until the last of it is processed, and
 * reopens the window only on a read. So a long one must leave something to read.
 */
static bool backlog_is_long(const struct sock *sk)
{
	return READ_ONCE(sk->sk_backlog.len) > READ_ONCE(sk->sk_rcvbuf) / 2;
}

/*
 * The socket's callback. Input is placed at once, which is cheapest and quickest.
 * But in a bulk transfer this CPU is the bottleneck, with the NIC or a local
 * sender to serve, so the CRC and the copy go to another.
 */
void weft_tcp_input_arrived(struct weft_tcp_stream *stream, struct sock *sk)
{
	struct weft_runner *runner = stream->base.runner;
	const struct tcp_sock *tp = tcp_sk(sk);
	bool large = tp->rcv_nxt - tp->copied_seq >= BULK_ARRIVAL;
	bool later;

	stream->bulk_streak = large ? min(stream->bulk_streak + 1, BULK_STREAK) : 0;
	/* A socket that is owned is working off its backlog, in the worker already. */
	if (sock_owned_by_user_nocheck(sk))
		later = backlog_is_long(sk);
	else
		later = stream->bulk_streak == BULK_STREAK && num_online_cpus() > 1;

	if (later)
		weft_runner_run_elsewhere(runner);
	else
		weft_tcp_receive(runner, sk);
}
