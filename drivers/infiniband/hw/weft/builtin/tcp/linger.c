// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Streams that have lost their owner. What has been completed, a Terminate or a
 * refusal still has to arrive, so they send the rest and wait for the peer's FIN.
 */
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "tcp.h"

#define LINGER_TIMEOUT	(10 * HZ)

static int discard(read_descriptor_t *desc, struct sk_buff *skb, unsigned int offset, size_t len)
{
	return len;
}

static bool linger_send_rest(struct weft_tcp_stream *stream)
{
	u32 sent;

	if (!weft_tcp_send_unsent(stream))
		return false;
	if (!stream->last_len)
		return true;

	sent = weft_tcp_send_copy(stream, stream->last, stream->last_len);
	stream->last_len -= sent;
	memmove(stream->last, stream->last + sent, stream->last_len);
	return !stream->last_len;
}

/* Returns true once there is nothing left to wait for. */
static bool linger_step(struct weft_tcp_stream *stream)
{
	read_descriptor_t desc = { .count = 1 };
	struct sock *sk = stream->sock->sk;
	bool sent_all;

	lock_sock(sk);
	tcp_read_sock(sk, &desc, discard);
	sent_all = linger_send_rest(stream);
	release_sock(sk);

	if (sent_all)
		weft_tcp_shut_down(stream);
	return stream->error || READ_ONCE(sk->sk_state) == TCP_CLOSE ||
	       time_after_eq(jiffies, READ_ONCE(stream->linger_end));
}

static void linger_work(struct work_struct *work)
{
	struct weft_tcp_stream *stream = container_of(work, typeof(*stream), linger_work.work);
	unsigned int noio = memalloc_noio_save();
	struct weft_link *link = stream->base.link;

	if (linger_step(stream)) {
		mutex_lock(&link->linger_mutex);
		list_del(&stream->linger_node);
		weft_tcp_destroy(stream);
		WRITE_ONCE(link->nr_lingering, link->nr_lingering - 1);
		smp_mb(); /* pairs with wait_var_event() in weft_tcp_end_all() */
		wake_up_var(&link->nr_lingering);
		mutex_unlock(&link->linger_mutex);
	} else {
		queue_delayed_work(weft_kernel_wq, &stream->linger_work,
				   max_t(long, READ_ONCE(stream->linger_end) - jiffies, 1));
	}
	memalloc_noio_restore(noio);
}

/* From here on the stream frees itself. */
void weft_tcp_linger(struct weft_tcp_stream *stream)
{
	struct weft_link *link = stream->base.link;
	struct sock *sk = stream->sock->sk;

	INIT_DELAYED_WORK(&stream->linger_work, linger_work);
	stream->linger_end = jiffies + LINGER_TIMEOUT;
	if (linger_step(stream)) {
		weft_tcp_destroy(stream);
		return;
	}

	/* The work item needs the mutex to free the stream. */
	mutex_lock(&link->linger_mutex);
	list_add_tail(&stream->linger_node, &link->lingering);
	WRITE_ONCE(link->nr_lingering, link->nr_lingering + 1);
	lock_sock(sk);
	stream->base.runner = NULL;
	stream->lingering = true;
	release_sock(sk);
	weng_source_cancel(&stream->base.events);
	mod_delayed_work(weft_kernel_wq, &stream->linger_work, 0);
	mutex_unlock(&link->linger_mutex);
}

void weft_tcp_end_all(struct weft_link *link)
{
	struct weft_tcp_stream *stream;

	mutex_lock(&link->linger_mutex);
	list_for_each_entry(stream, &link->lingering, linger_node) {
		WRITE_ONCE(stream->linger_end, jiffies);
		mod_delayed_work(weft_kernel_wq, &stream->linger_work, 0);
	}
	mutex_unlock(&link->linger_mutex);

	wait_var_event(&link->nr_lingering, !READ_ONCE(link->nr_lingering));
	/* The last one may still be inside mutex_unlock(). */
	flush_workqueue(weft_kernel_wq);
}
