/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * DDP over SCTP (RFC 5043): the session on one pair of SCTP streams. Chunks arrive in
 * any order. Their payload is placed at once if it can be, and all else waits its turn.
 *
 * The host serialises the calls for a session, and lets go of its queue pair before
 * that is reset or freed.
 */
#ifndef WENG_SCTP_H
#define WENG_SCTP_H

#include "engine.h"

#define WENG_ADAPTATION_DDP	1
#define WENG_PPID_SEGMENT	16
#define WENG_PPID_CONTROL	17

#define WENG_SSN_LEN		2
/* RFC 5043 section 10: so many may be unacknowledged, which the host must see to. */
#define WENG_MAX_IN_FLIGHT	32767

/* A DATA chunk's user data. A burst is a row of these. */
struct weng_chunk {
	u16 length;
	u16 ppid;			/* 0 for a chunk that DDP may not use */
	u8 data[];
};

struct weng_session {
	struct weng_qp *qp;		/* while it is attached */
	bool responder;
	u16 next_out;
	u16 next_in;
	u8 *opening;			/* the peer's first chunk, as a start-up frame */
	u32 opening_len;
	struct xarray waiting;		/* by DDP-SSN */
	u32 nr_waiting;
	u32 cost;			/* of those, in octets of memory */
	struct weng_early *early;
	bool stalled;			/* the next chunk has come, and waits too */
	bool terminate_waits;		/* among those */
	bool lost;			/* nothing more will come */
	bool ended;			/* nothing more will be delivered */
	bool in_order;			/* it ended with the peer's Terminate */
	const char *fault;		/* how the peer broke the rules, if that ended it */
};

static inline u32 weng_chunk_size(u32 length)
{
	return (sizeof(struct weng_chunk) + length + 3) & ~3U;
}

/* All of these may sleep. Events wait for weng_qp_notify(). */
void weng_session_init(struct weng_session *session, bool responder);
void weng_session_destroy(struct weng_session *session);
bool weng_chunk_initiates(const struct weng_chunk *chunk);
int weng_session_receive(struct weng_session *session, const struct weng_chunk *chunk);
void weng_session_resume(struct weng_session *session);
bool weng_session_is_full(const struct weng_session *session);
void weng_session_lose(struct weng_session *session);
void weng_session_attach(struct weng_session *session, struct weng_qp *qp,
			 const struct weft_mpa_terms *terms);
void weng_session_detach(struct weng_session *session);

/* These do not sleep. */
void weng_session_transmit(struct weng_session *session, struct weng_burst *burst);
u32 weng_session_open(struct weng_session *session, struct weng_chunk *chunk, const u8 *frame,
		      u32 len);
u32 weng_session_terminate(struct weng_session *session, struct weng_chunk *chunk);

#endif
