/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * MPA over TCP: a socket for each stream.
 *
 * Lock order: linger_mutex, then the socket.
 */
#ifndef WEFT_BUILTIN_TCP_H
#define WEFT_BUILTIN_TCP_H

#include <net/tcp.h>

#include "../rnic.h"

struct weft_tcp_stream {
	struct socket *sock;
	/* The socket's lock guards the rest, and the runner. Its callbacks run under it. */
	struct weft_stream base;
	u32 bulk_streak;		/* of large arrivals */
	bool lingering;
	bool shut_down;
	int error;
	struct bio_vec unsent;		/* of the last burst; holds a page reference */
	u8 last_len;
	u8 last[WENG_LAST_FPDU_MAX];	/* what is to follow it: a Terminate */
	unsigned long linger_end;
	struct delayed_work linger_work;
	struct list_head linger_node;
};

/* socket.c */
struct socket *weft_tcp_bind(struct weft_link *link, const struct weft_cmd_open *open,
			     int only_ifindex);
struct weft_tcp_stream *weft_tcp_create(struct weft_link *link, struct socket *sock, u32 id);
void weft_tcp_destroy(struct weft_tcp_stream *stream);
u32 weft_tcp_send_copy(struct weft_tcp_stream *stream, const void *data, u32 len);
int weft_tcp_send_startup(struct weft_tcp_stream *stream, const struct weft_cmd_stream *cmd);
bool weft_tcp_splice_unsent(struct weft_tcp_stream *stream);
void weft_tcp_shut_down(struct weft_tcp_stream *stream);

/* Returns whether nothing is left. */
static inline bool weft_tcp_send_unsent(struct weft_tcp_stream *stream)
{
	return !stream->unsent.bv_len || weft_tcp_splice_unsent(stream);
}

/* listener.c */
int weft_tcp_listen(struct weft_link *link, u32 id, const struct weft_cmd_open *open);
void weft_tcp_mark_listener(struct weft_port *base, const struct weft_marking *marking);
void weft_tcp_unlisten(struct weft_port *base);
int weft_tcp_accept(struct weft_port *base, u32 id, struct weft_response *resp);

/* receive.c */
void weft_tcp_input_arrived(struct weft_tcp_stream *stream, struct sock *sk);
void weft_tcp_receive(struct weft_runner *runner, struct sock *sk);

/* linger.c */
void weft_tcp_linger(struct weft_tcp_stream *stream);

#endif
