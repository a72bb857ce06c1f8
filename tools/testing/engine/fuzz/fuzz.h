/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The fuzzers read their input as a script of actions by a peer and a consumer,
 * on three queue pairs. Each target allows some of the actions.
 */
#ifndef WEFT_FUZZ_H
#define WEFT_FUZZ_H

#include "codec.h"
#include "host.h"
#include "input.h"

#define DEPTH		8
#define MAX_SGE		3
#define ARENA_LEN	6144
#define BLOCK_LEN	512
#define MAX_GRANTS	48
#define LIST_EXTENTS	8
#define STREAM_MAX	0x4000
#define ECHOES		8

/* The address at which each region starts. */
#define REGION_TO	16

/* STags' indices. 0 is that of WEFT_DMA_STAG. */
enum key {
	KEY_ANY = 1,
	KEY_LOCAL,
	KEY_LOCAL_READ,
	KEY_READ,
	KEY_WRITE,
	KEY_ATOMIC,
	KEY_FOREIGN,
	KEY_PARENT,
	KEY_FAST,
	KEY_WINDOW_1,
	KEY_WINDOW_2,
	KEY_SPARE,			/* for the region that a command makes */
	KEYS
};

enum role {
	PRIVILEGED,
	PLAIN,
	SHARING,			/* has an SRQ */
	ROLES
};

/* Part of the arena that a key may open, now or later. */
struct grant {
	u32 key;
	u32 parent;
	u32 offset;
	u32 length;
	u8 access;
	bool initial;			/* so any invalidation comes after it */
	const struct end *only_for;
};

struct ulpdu {
	u32 len;
	u8 data[STREAM_MAX / 4];
};

struct end {
	struct host_qp *qp;		/* NULL once it is destroyed */
	u32 id;
	bool attached;
	u32 lent;			/* a bit for each key that its consumer has named */

	/* The consumer's accounts. */
	bool spoilt;			/* its rings were written to out of turn */
	bool flushing;
	u32 sent;
	u32 send_done;
	u32 posted;
	u32 received;
	struct weft_send_entry requests[DEPTH];

	/* The peer's state. */
	struct codec to_engine;
	struct codec from_engine;
	u32 msn[DDP_QUEUES];
	bool terminated;
	u32 first_echo;
	u32 nr_echoes;
	u16 ssn;
	u32 stream_len;
	u8 *stream;			/* FPDUs or chunks that the engine has yet to take */
	struct ulpdu *echoes;		/* what the engine has sent */
};

struct fuzz {
	struct input input;
	bool sctp;
	struct host *host;
	struct host_queue *cq;
	bool cq_spoilt;
	struct end ends[ROLES];
	struct end *end;		/* the one that actions apply to */
	u8 *arena;			/* under the regions that are made at the start */
	u8 *dma;			/* for WEFT_DMA_STAG */
	u8 *open;			/* under the regions that the input makes */
	u8 *scratch;			/* under the rings that it makes */
	struct weft_extent *list;
	struct grant grants[MAX_GRANTS];
	u32 nr_grants;
};

typedef void (*action_fn)(struct fuzz *fuzz);

/* Keys are mostly those that exist. */
static inline u32 take_stag(struct fuzz *fuzz)
{
	u8 lead = take_u8(&fuzz->input);

	if (lead >= 0xf8)
		return take_octets(&fuzz->input, 4);
	return lead % KEYS << WEFT_STAG_KEY_BITS | (lead >= 0xd0);
}

/* A privileged queue pair is trusted with bus addresses, so they stay in and around one block. */
static inline u64 take_address(struct fuzz *fuzz, u32 stag)
{
	u64 number = take_number(&fuzz->input);

	return stag == WEFT_DMA_STAG ? host_bus(fuzz->host, fuzz->dma) + (u16)number :
				       REGION_TO + number;
}

/* script.c */
int fuzz_run(const u8 *data, size_t size, const action_fn actions[], u32 nr_actions, bool sctp);
void switch_queue_pair(struct fuzz *fuzz);
void offer_input(struct fuzz *fuzz);
void take_turn(struct fuzz *fuzz);
void let_time_pass(struct fuzz *fuzz);
void end_stream(struct fuzz *fuzz);
void reset_queue_pair(struct fuzz *fuzz);

/* handshake.c */
void shake_hands(struct input *input, bool sctp, struct weft_mpa_terms *terms);

/* guard.c */
u64 take_length(struct fuzz *fuzz, u32 stag, u64 addr);
void guard_create_regions(struct fuzz *fuzz);
void guard_bind_initial_keys(struct fuzz *fuzz);
void guard_note_send(struct fuzz *fuzz, const struct weft_send_entry *entry);
void guard_note_sges(struct fuzz *fuzz, const void *sges, u32 count);
void guard_revoke(struct fuzz *fuzz, u32 stag, bool destroyed);
void guard_close(struct fuzz *fuzz);
void guard_open_for_input(struct fuzz *fuzz);
void guard_transmit(struct fuzz *fuzz, struct weng_burst *burst);
void guard_remove(struct fuzz *fuzz);

/* peer.c */
void peer_take_burst(struct end *end, const struct weng_burst *burst);
void send_octets(struct fuzz *fuzz);
void send_ulpdu(struct fuzz *fuzz);
void send_segment(struct fuzz *fuzz);
void send_echo(struct fuzz *fuzz);
void send_altered_echo(struct fuzz *fuzz);
void send_terminate(struct fuzz *fuzz);
void damage_stream(struct fuzz *fuzz);
void loop_back(struct fuzz *fuzz);

/* chunks.c */
void queue_chunk(struct end *end, u16 ppid, const u8 *body, u32 len);
u32 unwrap_chunk(const u8 *at, struct ulpdu *ulpdu);
void offer_chunk(struct fuzz *fuzz);
void offer_all_chunks(struct fuzz *fuzz);
void send_control(struct fuzz *fuzz);
void skip_ssns(struct fuzz *fuzz);
void open_stray_session(struct fuzz *fuzz);

/* consumer.c */
u64 take_extents(struct fuzz *fuzz);
void post_good_request(struct fuzz *fuzz);
void post_any_request(struct fuzz *fuzz);
void post_good_receive(struct fuzz *fuzz);
void post_any_receive(struct fuzz *fuzz);
void scribble(struct fuzz *fuzz);
void arm_cq(struct fuzz *fuzz);
void take_events(struct fuzz *fuzz);
void take_completions(struct fuzz *fuzz);
void check_all_completed(const struct fuzz *fuzz, const struct end *end);

/* commands.c */
void run_command(struct fuzz *fuzz);
void resize_cq(struct fuzz *fuzz);

#endif
