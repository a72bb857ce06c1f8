/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * DDP over SCTP: a socket for each association, and a session on each of its streams.
 * An initiator opens an association for every session. A responder serves many on one.
 *
 * SCTP is read and written only by calls that sleep, so each association has a worker.
 *
 * Lock order: an association's mutex or a port's, the link's sctp_mutex, the socket.
 */
#ifndef WEFT_BUILTIN_SCTP_H
#define WEFT_BUILTIN_SCTP_H

#include "../../engine/sctp.h"
#include "../rnic.h"

/* What a responder offers. */
#define WEFT_SCTP_STREAMS	256

/* What SCTP knows of an association. */
struct weft_sctp_survey {
	bool alive;
	bool established;
	bool has_adaptation;
	u16 nr_streams;
	u32 mss;			/* the most user data in one packet */
};

struct weft_association {
	struct weft_link *link;
	struct socket *sock;
	u32 listener;			/* the id of the port that it came by; 0 if it is ours */
	struct wait_queue_entry wait;
	struct work_struct work;
	struct timer_list timer;
	struct kref kref;		/* the worker's, and one for whoever has the mutex */
	/* Under the link's sctp_mutex. */
	struct list_head node;
	struct list_head stranger_node;
	bool evicted;

	struct mutex mutex;		/* guards the rest, and its sessions */
	struct weft_sctp_survey survey;
	struct weft_address local;
	struct weft_address remote;
	bool ready;			/* it is established, and the peer runs DDP */
	bool proven;			/* a consumer has used it */
	bool lost;			/* its sessions have been told */
	bool closing;			/* it takes no new session */
	bool shut_down;
	int error;
	struct xarray sessions;		/* by stream */
	DECLARE_BITMAP(spent, WEFT_SCTP_STREAMS); /* the streams that have had one */
	u32 nr_owned;
	u32 nr_undecided;
	unsigned long deadline;		/* without owners: to begin closing, and then to end */

	struct weng_chunk *input;	/* a chunk that is being read, or offered */
	u32 input_size;
	unsigned long input_kept_until;
	u16 input_stream;
	bool input_whole;
	bool input_too_long;
	struct weft_session *full;	/* no chunk is read until this one has made room */

	struct list_head senders;	/* sessions with output, in their order */
	u64 sent;			/* octets that SCTP has taken */
	bool wants_room;		/* also read by the socket's callback */
};

struct weft_session {
	struct weft_stream base;
	struct weng_session core;
	struct weft_association *assoc;
	u16 stream;
	bool owned;			/* by a port, the driver or a runner */
	bool undecided;			/* a responder's, until it is attached or ended */
	bool known_to_driver;		/* it takes events */
	bool announced;
	bool faulty;			/* the peer broke the rules */
	u32 opening_read;
	struct list_head port_node;	/* under the link's sctp_mutex */

	/* Output leaves in the order of these three. */
	struct bio_vec unsent;		/* chunks of the last burst; holds a page reference */
	u32 own_len;
	u8 own[sizeof(struct weng_chunk) + WEFT_MAX_STREAM_DATA + WENG_LAST_FPDU_MAX] __aligned(4);
	bool terminate_due;
	bool finished;			/* no more is added */
	u64 control_end;		/* of its last control chunk, in the association's sent */
	struct list_head sender_node;
};

static inline struct weft_session *to_session(struct weft_stream *base)
{
	return container_of(base, struct weft_session, base);
}

static inline void weft_association_kick(struct weft_association *assoc)
{
	queue_work(weft_unbound_wq, &assoc->work);
}

static inline void weft_association_kick_at(struct weft_association *assoc, unsigned long when)
{
	timer_reduce(&assoc->timer, when);
}

static inline void weft_association_retry(struct weft_association *assoc)
{
	weft_association_kick_at(assoc, jiffies + msecs_to_jiffies(WENG_RETRY_MS));
}

/* The worker acts on it. */
static inline void weft_association_fail(struct weft_association *assoc, int err)
{
	assoc->error = assoc->error ?: err;
}

/* SCTP takes no more data. */
static inline bool weft_association_is_mute(const struct weft_association *assoc)
{
	return assoc->error || assoc->lost || READ_ONCE(assoc->sock->sk->sk_shutdown);
}

/* socket.c */
int weft_sctp_probe(struct weft_link *link);
struct socket *weft_sctp_bind(struct weft_link *link, const struct weft_cmd_open *open,
			      bool listener);
int weft_sctp_take_caller(struct socket *listener, struct socket **sock);
void weft_sctp_survey(struct socket *sock, struct weft_sctp_survey *survey);
bool weft_sctp_has_room(const struct socket *sock);
bool weft_sctp_may_hold(const struct socket *sock, u64 octets_since);
int weft_sctp_send(struct socket *sock, u16 stream, const struct weng_chunk *chunk);
int weft_sctp_receive(struct socket *sock, void *data, u32 room, u16 *stream, u16 *ppid,
		      bool *whole);

/* listener.c */
int weft_sctp_listen(struct weft_link *link, u32 id, const struct weft_cmd_open *open);
void weft_sctp_mark_listener(struct weft_port *base, const struct weft_marking *marking);
void weft_sctp_unlisten(struct weft_port *base);
int weft_sctp_accept(struct weft_port *base, u32 id, struct weft_response *resp);
bool weft_sctp_announce(struct weft_session *session);

/* association.c */
struct weft_association *weft_association_create(struct weft_link *link, struct socket *sock,
						 u32 listener);
void weft_association_lock(struct weft_association *assoc);
void weft_association_unlock(struct weft_association *assoc);
void weft_association_start_idling(struct weft_association *assoc);
void weft_association_prove(struct weft_association *assoc);
void weft_association_complain(struct weft_association *assoc, enum weft_driver_counter counter,
			       const char *what);

/* input.c */
bool weft_association_read(struct weft_association *assoc);
void weft_session_follow_up(struct weft_session *session);

/* output.c */
void weft_association_send(struct weft_association *assoc, const struct weft_session *caller);
void weft_session_send_opening(struct weft_session *session, const struct weft_cmd_stream *cmd);
void weft_session_send_burst(struct weft_stream *base, struct weng_burst *burst);
void weft_session_take_last_words(struct weft_session *session);
void weft_session_finish(struct weft_session *session, bool terminate);
void weft_session_drop_output(struct weft_session *session);

/* stream.c */
struct weft_session *weft_session_create(struct weft_association *assoc, u16 stream);
void weft_session_reap(struct weft_session *session);
void weft_session_own(struct weft_session *session);
void weft_session_disown(struct weft_session *session, bool terminate);
int weft_session_hand_to_driver(struct weft_session *session, u32 id);
void weft_session_tell_driver(struct weft_session *session);

#endif
