/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Two engines, joined by two connections, against a model in which each request
 * takes effect at the moment it is posted. The two agree as long as the consumer
 * fences wherever RFC 5040 section 5.5 allows a request to overtake a Read, and over
 * SCTP lets no two placements under different keys meet.
 */
#ifndef WEFT_MODEL_H
#define WEFT_MODEL_H

#include "codec.h"
#include "host.h"

#define LINKS		2
#define DEPTH		16
#define PAGE_LEN	256
#define AREA_PAGES	64
#define AREA_LEN	(AREA_PAGES * PAGE_LEN)
#define SEND_MAX	6000
#define RECEIVE_SLOT	8192
#define PIPE_LEN	0x20000
#define KEYS		3

/* Memory whose pages are shuffled. Offsets, and the model, are in the unshuffled order. */
struct area {
	u8 *real;
	u8 page_order[AREA_PAGES];
	struct weft_extent *extents;
	u32 stag;
	u64 base;
	u8 model[AREA_LEN];
};

struct range {
	u32 offset;
	u32 length;
};

enum key_state {
	KEY_FREE,
	KEY_CHANGING,			/* until a completion */
	KEY_USABLE,
};

/* A fast region or a window, over part of an area. */
struct key {
	enum weft_region_kind kind;
	enum key_state state;
	u32 stag;
	u64 addr;
	struct range range;
	u32 used_until;			/* the index after the peer's last request with it */
};

/* What is remembered of a request until it completes. */
struct pending {
	u8 opcode;
	bool signalled;
	u32 length;
	struct range remote;		/* that a Read or an atomic has yet to read */
	struct range sink;		/* that it has yet to write */
	u32 sink_stag;
	struct key *key;		/* that its completion makes usable, or else free */
	u8 fault;			/* the status that it deserves */
};

/* A completion that the receiver is owed. */
struct message {
	struct message *next;
	u8 opcode;
	u32 length;
	u32 immediate;
	struct key *invalidates;
	u8 data[];
};

/* The buffers behind a receive ring. */
struct receives {
	u8 *buffers;
	u32 stag;
	u32 posted;
	u32 completed;
	struct receive {
		bool posted;
		u32 tag;
		u32 num_sge;
		struct host_sge sges[WEFT_MAX_SGE];
	} slots[DEPTH];
};

/* The last Write to an octet. */
struct writer {
	u32 stag;
	u32 until;			/* the index after it */
};

/* Holds FPDUs, or over SCTP a row of chunks. */
struct pipe {
	struct codec codec;
	bool blocked;			/* the sender has more for it */
	bool closed;
	bool reset;
	bool ended;			/* the receiver has been told */
	u32 at;
	u32 len;
	u8 data[PIPE_LEN];
};

struct side {
	struct host *host;
	struct host_queue *cqs[2];
	struct host_queue *srq;
	struct receives shared;
	u32 interrupts[HOST_VECTORS];
	u32 resizes;
	struct end *ends[LINKS];
};

struct end {
	struct side *side;
	struct link *link;
	struct end *peer;
	struct host_qp *qp;
	struct area local;		/* the sources and sinks of its requests */
	struct area exposed;		/* the targets of the peer's */
	struct writer writers[AREA_LEN]; /* of the peer's exposed area */
	struct key keys[KEYS];		/* over the exposed area */
	struct key sink_key;		/* over the local one */
	struct receives own;
	struct receives *receives;
	struct message *inbox;
	struct pending pending[DEPTH];
	u32 posted;
	u32 completed;
	u32 unsignalled;		/* in a row */
	u32 arrived;			/* the peer is done with the requests before this */
	u32 safe_until;			/* on a doomed link, requests before this must succeed */
	bool flushing;
	bool stopped;
	u32 cause;
	u32 mss;
	struct pipe out;
};

struct link {
	struct end ends[2];
	bool sctp;
	bool crc;
	bool doomed;
	bool frozen;			/* it takes no more random requests */
	bool vague;			/* the model cannot say how much was placed */
};

struct world {
	struct side sides[2];
	struct link links[LINKS];
};

static inline u32 below(u32 limit)
{
	return get_random_u32_below(limit);
}

static inline bool one_in(u32 n)
{
	return !below(n);
}

/* Up to @most, with small sizes as likely as large ones. */
static inline u32 any_size(u32 most)
{
	return below(min(most, 2U << below(17)) + 1);
}

static inline u64 any_u64(void)
{
	u64 high = get_random_u32();

	return high << 32 | get_random_u32();
}

/* world.c */
struct world *world_create(void);
void world_destroy(struct world *world);
u8 *area_at(const struct area *area, u32 offset);
void area_compare(const struct area *area);
void fill_randomly(u8 *data, u32 len);

/* verbs.c */
void post(struct end *end, struct host_request *request, struct pending pending);
void post_empty_write(struct end *end, u8 flags);
void post_any_request(struct end *end);
bool post_receive(struct end *end);

/* completions.c */
bool side_take_events(struct side *side);
void end_check_idle(const struct end *end);

/* pipe.c */
bool end_take_turn(struct end *end);
bool end_take_input(struct end *end);

/* chunks.c */
void check_chunks(const struct end *end, const struct weng_burst *burst, u16 first_ssn);
void close_session(struct end *end);
void offer_any_chunk(struct end *end, struct pipe *pipe);

/* endings.c */
struct refusal;
const struct refusal *start_refusal(struct end *end);
void check_refusal(const struct end *end, const struct refusal *refusal);
void start_sudden_end(struct end *end);
void reset_link(struct link *link);

#endif
