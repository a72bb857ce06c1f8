/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A host for the engine, with the driver's half of the RNIC interface. It serves
 * KUnit and the programs in tools/testing/engine, and has one thread: the engine
 * runs only when it is called, and time passes only when host_now_ms is changed.
 */
#ifndef WEFT_KUNIT_HOST_H
#define WEFT_KUNIT_HOST_H

#include <kunit/test.h>
#include <kunit/test-bug.h>

#include "engine/sctp.h"

#define HOST_VECTORS	2
#define HOST_BLOCKS	128
#define HOST_PD		1

#define HOST_LOCAL	(WEFT_ACCESS_LOCAL_READ | WEFT_ACCESS_LOCAL_WRITE)
#define HOST_REMOTE \
	(WEFT_ACCESS_REMOTE_READ | WEFT_ACCESS_REMOTE_WRITE | WEFT_ACCESS_REMOTE_ATOMIC)
#define HOST_ANY_ACCESS	(HOST_LOCAL | HOST_REMOTE | WEFT_ACCESS_BIND)

/* These end the running case, or else the program. */
#define must(condition)		KUNIT_ASSERT_TRUE(kunit_get_current_test(), condition)
#define must_equal(left, right)	KUNIT_ASSERT_EQ(kunit_get_current_test(), left, right)

/* Memory on the bus. Each block is an allocation, so that a sanitizer sees overruns. */
struct host_block {
	u8 *start;
	size_t size;
};

struct host {
	struct weng eng;
	struct host_block blocks[HOST_BLOCKS];
	u32 nr_blocks;
	u32 last_id;
	struct weft_ring eqs[HOST_VECTORS];
	u32 raised[HOST_VECTORS];
	u64 counters[WEFT_RNIC_COUNTERS];
};

/* A CQ or an SRQ. */
struct host_queue {
	struct host *host;
	u32 id;
	struct weft_ring ring;
};

struct host_qp_config {
	struct host_queue *send_cq;
	struct host_queue *recv_cq;
	struct host_queue *srq;
	u32 pd;
	u32 depth;
	u32 max_sge;
	bool privileged;
};

struct host_qp {
	struct weng_qp core;
	struct host *host;
	u32 id;
	struct host_qp_config config;
	struct weft_ring sq;
	struct weft_ring rq;
	struct weng_session *session;	/* if its lower layer is SCTP */
	bool woken;
	bool retired;
	u64 timer_ms;			/* when it is to be woken, or 0 */
};

struct host_sge {
	u64 addr;
	u32 length;
	u32 stag;
};

/* A send ring's entry in the CPU's byte order. */
struct host_request {
	u8 opcode;
	u8 flags;
	u8 access;
	u32 stag;
	u64 addr;
	u32 immediate;
	u64 operand;
	u64 compare;
	u64 length;			/* of inline data, a region or a window */
	const u8 *inline_data;
	const struct weft_extent *extents;
	u32 nr_extents;
	u32 region_stag;
	const struct host_sge *sges;
	u32 num_sge;
};

struct host_completion {
	u32 qp;
	u32 tag;
	u32 length;
	u32 immediate;
	u32 invalidated;
	u32 cause;
	u8 opcode;
	u8 status;
};

struct host_event {
	u32 type;
	u32 id;
	u32 cause;
};

extern u64 host_now_ms;

/* host.c */
struct host *host_create(u32 eq_depth);
void host_destroy(struct host *host);
void *host_alloc(struct host *host, size_t size);
u64 host_bus(const struct host *host, const void *memory);
struct weft_extent host_extent(const struct host *host, const void *memory, u64 length);
struct weft_ring_desc host_ring(struct host *host, struct weft_ring *ring, u32 depth, u32 stride);
int host_command(struct host *host, u32 opcode, u32 id, const struct weft_command *arguments);
struct host_queue *host_create_cq(struct host *host, u32 depth, u32 vector);
int host_resize_cq(struct host_queue *cq, u32 depth);
struct host_queue *host_create_srq(struct host *host, u32 depth, u32 pd);
struct host_qp *host_create_qp(struct host *host, const struct host_qp_config *config);
u32 host_create_region(struct host *host, u32 pd, u8 access, u64 addr, u64 length,
		       const struct weft_extent *extents, u32 nr_extents);
u32 host_create_key(struct host *host, u32 pd, enum weft_region_kind kind, u32 nr_extents);
size_t host_feed(struct host_qp *qp, const u8 *data, size_t len);
void host_transmit(struct host_qp *qp, struct weng_burst *burst);
bool host_service(struct host_qp *qp);

/* host_rings.c */
void *host_next_entry(const struct weft_ring *ring);
struct weft_send_entry *host_write_send(struct host_qp *qp, const struct host_request *request);
void host_publish_send(struct host_qp *qp);
u32 host_post_send(struct host_qp *qp, const struct host_request *request);
void host_post_recv(struct host_qp *qp, u32 tag, const struct host_sge *sges, u32 num_sge);
bool host_poll(struct host_queue *cq, struct host_completion *completion);
void host_arm(struct host_queue *cq, bool solicited);
bool host_next_event(struct host *host, u32 vector, struct host_event *event);

/* host_session.c */
void host_open_session(struct host_qp *qp, const struct weft_mpa_terms *terms, u16 ssn);
void host_close_session(struct host_qp *qp);
int host_offer_chunk(struct host_qp *qp, u16 ppid, const u8 *data, u32 len);

/* host_warp.c */
void host_warp_queues(struct host_qp *qp, u32 index);
void host_warp_events(struct host *host, u32 index);
void host_warp_stream(struct host_qp *qp, u32 position, u32 last_msn);
void host_warp_to_idle(struct host_qp *qp);
u32 host_warp_stag(struct host *host, u32 stag, u32 wanted);

#endif
