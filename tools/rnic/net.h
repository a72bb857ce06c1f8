/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The function's network side: listeners, connections, and the queue pairs that run on them. */
#ifndef WEFT_RNIC_NET_H
#define WEFT_RNIC_NET_H

#include "function.h"
#include "loop.h"
#include "options.h"

/* The highest that Linux gives a program without privileges. A guest never gets more. */
#define MAX_PRIORITY	6

/* A TCP connection: the driver's at first, then a queue pair's, and at last nobody's. */
struct stream {
	struct task task;		/* its owner sets what this runs */
	int fd;
	int error;
	struct weng_source events;
	struct runner *runner;
	bool shut_down;
	u8 *burst;			/* a buffer that TCP has not taken all of */
	const u8 *unsent;		/* in that buffer, or in last */
	u32 unsent_len;
	u32 last_len;
	u8 last[WENG_LAST_FPDU_MAX];	/* what is to follow: a Terminate */
	u64 linger_end_ms;
	struct list_head linger_node;
};

/* address.c */
bool address_is_ordinary(const struct weft_address *address);
const struct network *address_find_own(const struct weft_address *address);
int addresses_to_listen_on(const struct weft_cmd_open *open, struct weft_address *found);
int address_to_connect_from(const struct weft_cmd_open *open, struct weft_address *found);
bool address_is_peer(const struct weft_address *address);

/* tcp.c */
int tcp_try_address(const struct weft_address *address);
int tcp_bind(const struct weft_address *local, const struct weft_marking *marking);
int tcp_mark(int fd, const struct weft_marking *marking);
int tcp_listen(int fd);
int tcp_connect(int fd, const struct weft_address *remote);
int tcp_accept(int listener);
void tcp_abort(int fd);
int tcp_get_ends(int fd, struct weft_response *resp);
int tcp_take_error(int fd);
u32 tcp_mss(int fd);
bool tcp_is_closed(int fd);
bool tcp_has_unacknowledged(int fd);

/* listener.c */
int listener_create(u32 id, const struct weft_cmd_open *open);
int listener_destroy(u32 id);
int listener_mark(u32 id, const struct weft_marking *marking);
int listener_accept(u32 id, u32 stream_id, struct weft_response *resp);
void listeners_destroy(void);

/* streaming.c */
int stream_adopt(u32 id, int fd);
int stream_connect(u32 id, const struct weft_cmd_open *open);
int stream_command(u32 id, const struct weft_command *cmd, struct weft_response *resp);
void streams_abort_unattached(void);

/* stream.c */
#define BURST_ROOM	(128 * 1024)
struct stream *stream_create(int fd, u32 id, void (*run)(struct task *task));
void stream_destroy(struct stream *stream);
void stream_note_failure(struct stream *stream);
int stream_send_startup(struct stream *stream, const struct weft_cmd_stream *cmd);
u8 *burst_buffer(void);
bool stream_send_burst(struct stream *stream, u32 length);
bool stream_send_unsent(struct stream *stream);
void stream_shut_down(struct stream *stream);

/* linger.c */
void stream_linger(struct stream *stream);
bool linger_has_room(void);
void linger_end_all(void);

/* runner.c */
int runner_attach(struct stream *stream, const struct weft_cmd_stream *cmd);
int runner_mark(u32 id, const struct weft_marking *marking);
int runner_reset(u32 id);

#endif
