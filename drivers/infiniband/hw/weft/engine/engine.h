/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The engine is an RNIC's logic: queues, keys, RDMAP, DDP and its lower layers. This
 * header has its objects and what a host calls; env.h has what it calls back.
 * A queue pair runs on MPA unless it is attached to a session of sctp.h.
 *
 * Lock order: queue pair, region, then SRQ, CQ or arbiter, then EQ. A host
 * serialises the commands and doorbells for an object with that object's destruction.
 */
#ifndef WENG_ENGINE_H
#define WENG_ENGINE_H

#include "env.h"
#include "span.h"
#include "wire.h"

/* A stopped queue pair has at most this much left to send: its Terminate. */
#define WENG_LAST_FPDU_MAX	128

/* How long to wait when memory is short. */
#define WENG_RETRY_MS		10

struct weng_class {
	u32 cost;			/* of an octet, in service */
	u64 service;			/* received so far */
	u64 patient_until_ns;
	struct list_head line;		/* queue pairs that wait for a turn */
	u64 first_seen_ns;		/* when the first of them last came */
};

struct weng_arbiter {
	spinlock_t lock;		/* guards the rest, and each queue pair's turn */
	u8 light;			/* a bit for each class that another outweighs */
	struct weng_class classes[WEFT_CLASSES];
};

struct weng_turn {
	u8 class;
	struct list_head node;
	u64 joined_ns;
	u64 began_ns;
	u64 received;			/* the stream's position at the last turn */
};

struct weng {
	struct xarray eqs;		/* by vector */
	struct xarray cqs;
	struct xarray srqs;
	struct xarray qps;
	struct xarray regions;		/* by STag index; freed after an RCU grace period */
	atomic_t nr_regions;
	atomic64_t regions_gone;
	atomic64_t qp_serial;
	u32 nr_vectors;
	siphash_key_t secret;
	struct weng_arbiter arbiter;
};

struct weng_eq {
	struct weng *eng;
	u32 vector;
	spinlock_t lock;		/* guards the rest, and the sources' pending events */
	struct weft_ring ring;
	u32 producer;
	struct list_head sources;	/* those with events that are not in the ring yet */
};

/* Events wait in the object that they are about, so none is ever lost. */
struct weng_source {
	struct weng_eq *eq;
	struct list_head node;
	u32 id;
	u32 pending;			/* a bit per enum weft_event_type */
	u32 cause;
};

struct weng_cq {
	struct weng_source events;
	atomic_t users;
	spinlock_t lock;		/* guards the rest */
	struct weft_ring ring;
	u32 producer;
	u32 served_any;			/* the arming words, as of the last event */
	u32 served_solicited;
	bool overflowed;
};

struct weng_rq {
	struct weft_ring ring;
	u32 consumer;
	u64 pd;
};

struct weng_srq {
	struct weng_source events;
	atomic_t users;
	spinlock_t lock;		/* guards the rest; taken by doorbells, in any context */
	struct weng_rq rq;
	u32 limit;
	struct list_head waiters;	/* queue pairs whose stream is held */
};

/* An extent ends where the next one starts. */
struct weng_extent {
	u64 start;
	u64 addr;
};

/* A memory region or a window. */
struct weng_region {
	enum weft_region_kind kind;
	u64 pd;
	u32 capacity;			/* of extents; 0 if they are the parent's */
	atomic_t windows;		/* bound to this region */
	atomic_t writers;		/* that wait for the lock; new readers let them pass */
	/* Guards the rest. Readers hold it while they touch the memory. */
	rwlock_t lock;
	bool valid;
	bool dead;			/* destroyed, but perhaps still found */
	u8 access;
	u32 stag;
	u64 addr;
	u64 length;
	u64 skip;			/* octets of the extents that lie before addr */
	u64 only_qp;			/* the serial number of the one user, or 0 */
	struct weng_extent *extents;
	u32 nr_extents;
	struct weng_region *parent;
	struct rcu_head rcu;
};

/* The last translation. The first part lasts until the queue pair is unlocked. */
struct weng_cursor {
	struct weng_region *region;	/* read-locked */
	const struct weng_extent *extent;
	u8 *run;			/* where run_addr is mapped */
	u64 run_addr;
	u64 run_len;
	/* The last look-up, which holds for as long as no region at all is destroyed. */
	struct weng_region *found;
	u32 found_index;
	u64 regions_gone;
};

struct weng_sq {
	struct weft_ring ring;
	u32 done;			/* entries before this one have completed */
	u32 next;			/* entries before this one have been issued */
	u32 end;			/* entries before this one are known to be posted */
	u32 fault_index;
	u8 fault_status;		/* of that entry; success if none is at fault */
	bool asleep;			/* the wake flag is set */
	bool fetched;			/* entry is the checked copy of next */
	struct weft_send_entry entry;
	union {
		struct weft_sge sges[WEFT_MAX_SGE];
		u8 payload[WEFT_MAX_INLINE];
	};
};

/* A Read or an atomic that awaits the peer's response. */
struct weng_awaited {
	u64 addr;
	u32 stag;
	u32 length;
	u32 sq_index;
	u8 opcode;			/* enum weft_opcode */
	bool is_rtr;			/* it has no entry in the send ring */
};

/* Our Reads and atomics. Only the oldest can be answered, so only it is kept in full. */
struct weng_requester {
	u32 ord;
	u32 head;
	u32 tail;
	struct weng_awaited oldest;
	u32 sq_indices[WEFT_MAX_READS];
};

/* One of the peer's Reads and atomics. An idle queue pair has none, and no room for them. */
struct weng_owed {
	struct list_head node;
	struct rdmap_headers request;
};

struct weng_responder {
	u32 ird;
	u32 count;
	struct list_head owed;
};

enum weng_origin {
	WENG_FROM_NONE,
	WENG_FROM_SQ,
	WENG_FROM_RESPONDER,
	WENG_FROM_ENGINE,		/* a ready-to-receive message or a Terminate */
};

/* The message that DDP is cutting into segments. */
struct weng_message {
	enum weng_origin origin;
	u32 headers_len;
	u32 length;			/* of the payload */
	u32 sent;
	u64 to;				/* of its first octet, if tagged */
	u8 *run;			/* the next payload that is checked and contiguous */
	u32 run_len;
	u32 sge_mapped;			/* octets of the SGE up to the run's end */
	const struct weft_sge *sge;	/* NULL if the payload is inline */
	u8 access;			/* that the SGEs need */
	struct weft_sge source;		/* of a Read Response */
	struct rdmap_headers headers;
};

struct weng_tx {
	struct weng_message message;
	u32 msn[DDP_QUEUES];		/* the last ones used */
	u32 position;			/* in the stream, for markers */
	u32 local_budget;		/* of requests that put nothing on the wire */
	bool markers;
	bool allowed;			/* a responder must wait for an FPDU */
	bool finished;			/* the stream is closed for sending */
	bool responded_last;
	u8 nudges;			/* repeats of the Write RTR that were planned */
	u64 nudge_at_ms;		/* when the next is due, or 0 */
};

/* See coverage.h. */
struct weng_coverage {
	u32 next;
	u64 balance;
};

/* The checked copy of the receive that a message is filling. */
struct weng_receive {
	bool taken;
	u8 fault_status;
	u32 tag;
	u64 length;
	struct weft_sge sges[WEFT_MAX_SGE];
};

/* An incoming DDP segment. Its headers are a private copy. */
struct weng_segment {
	struct rdmap_headers headers;
	u32 length;			/* of the whole ULPDU */
	u32 payload_len;
	struct weng_span payload;
};

struct weng_rx {
	u32 msn[DDP_QUEUES];		/* the last ones completed */
	u64 position;			/* in the stream, of the next FPDU */
	u32 write_len;			/* of the latest Write, for its immediate data */
	u32 response_len;		/* so far, of the Read Response under way */
	struct weng_coverage response;
	struct weng_coverage send;
	bool markers;
	bool in_write;
	bool expect_send_rtr;
	bool held;			/* take no input until serviced */
	u64 hold_ends_ms;		/* 0 unless a message waits for a receive */
	/* An FPDU that came in pieces. */
	u8 *stage;
	u32 staged;
	u32 stage_size;
	bool needs_stage;		/* it could not be allocated atomically */
	struct weng_early *early;	/* during a delivery, if other segments wait */
	struct weng_segment segment;
	struct weng_receive receive;
};

enum weng_qp_state {
	WENG_QP_IDLE,
	WENG_QP_RUNNING,
	WENG_QP_CLOSING,
	WENG_QP_STOPPED,
};

struct weng_qp {
	struct weng *eng;
	struct weng_cq *send_cq;
	struct weng_cq *recv_cq;
	struct weng_srq *srq;
	struct list_head srq_node;	/* under the SRQ's lock */
	struct weng_source events;
	u64 serial;			/* never reused, and new after a reset */
	u64 pd;
	bool privileged;
	struct weng_turn turn;

	spinlock_t lock;		/* guards the rest */
	enum weng_qp_state state;
	u32 cause;
	bool crc;
	bool abortive;			/* how the stream is to end, once stopped */
	bool broken;			/* a ring is corrupt or a CQ full */
	bool discarded;			/* what is in its rings is not to be flushed */
	struct weng_cursor cursor;
	struct weng_responder responder;
	struct weng_rq rq;
	struct weng_tx tx;
	struct weng_sq sq;
	struct weng_rx rx;
	struct weng_requester requester;
};

/* One call's worth of output. MPA's is meant to start a TCP segment. */
struct weng_burst {
	u8 *buffer;
	u32 room;
	u32 mss;
	/* Results. */
	u32 length;
	bool more;			/* call again */
	bool finished;			/* a graceful close has sent everything */
};

/* These may sleep. */
void weng_init(struct weng *eng, u32 nr_vectors);
void weng_destroy(struct weng *eng);
int weng_command(struct weng *eng, const struct weft_command *cmd, struct weft_response *resp);
void weng_qp_service(struct weng_qp *qp);
/* RESET_QP is these two. The host lets go of the stream between them. */
void weng_qp_discard(struct weng_qp *qp);
void weng_qp_reset(struct weng_qp *qp);

/* This one may be called in any context. */
void weng_srq_doorbell(struct weng_srq *srq);

/*
 * The rest may be called from softirqs. Events that they cause wait for
 * weng_qp_notify() or weng_eq_flush(), so that a batch raises a vector once.
 */
void weng_qp_lock(struct weng_qp *qp) __acquires(&qp->lock);
void weng_qp_unlock(struct weng_qp *qp) __releases(&qp->lock);
int weng_qp_attach(struct weng_qp *qp, const struct weft_mpa_terms *terms);
size_t weng_mpa_receive(struct weng_qp *qp, const u8 *data, size_t len);
void weng_qp_transmit(struct weng_qp *qp, struct weng_burst *burst);
void weng_qp_stream_ended(struct weng_qp *qp, bool in_order);
void weng_qp_notify(struct weng_qp *qp);

/* While weng_arbitrates(), the host takes a turn for each burst. */
void weng_qp_set_class(struct weng_qp *qp, u8 class);
bool weng_turn_begin(struct weng_qp *qp, u64 now_ns);
void weng_turn_end(struct weng_qp *qp, const struct weng_burst *burst, u64 now_ns);

int weng_source_init(struct weng *eng, struct weng_source *source, u32 vector, u32 id);
void weng_source_post(struct weng_source *source, enum weft_event_type type);
void weng_source_cancel(struct weng_source *source);
void weng_eq_deliver(struct weng_eq *eq);

/* Also an EQ's doorbell. */
static inline void weng_eq_flush(struct weng_eq *eq)
{
	if (!list_empty(&eq->sources))
		weng_eq_deliver(eq);
}

/* For a host's own objects, whose events come one at a time. */
static inline void weng_source_raise(struct weng_source *source, enum weft_event_type type)
{
	weng_source_post(source, type);
	weng_eq_flush(source->eq);
}

static inline bool weng_qp_stopped(const struct weng_qp *qp)
{
	return READ_ONCE(qp->state) == WENG_QP_STOPPED;
}

static inline bool weng_arbitrates(const struct weng *eng)
{
	return READ_ONCE(eng->arbiter.light);
}

/* If so, the host should let the other queue pairs go first. */
static inline bool weng_qp_is_light(const struct weng_qp *qp)
{
	u8 light = READ_ONCE(qp->eng->arbiter.light);

	return unlikely(light) && light >> READ_ONCE(qp->turn.class) & 1;
}

/* Input that weng_mpa_receive() left must stay with the host until a wake-up. */
static inline bool weng_qp_held(const struct weng_qp *qp)
{
	return READ_ONCE(qp->rx.held);
}

#endif
