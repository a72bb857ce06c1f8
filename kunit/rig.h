/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The suites' fixture: one queue pair, and a scripted peer at the other end of
 * its stream. A ULPDU is written as a payload length and a header in hex.
 */
#ifndef WEFT_KUNIT_RIG_H
#define WEFT_KUNIT_RIG_H

#include "codec.h"
#include "host.h"

/* Two regions at RIG_TO: zeroes with every right, and the pattern to be read. */
#define RIG_STAG	0x11223344
#define RIG_SOURCE	0x55667788
#define RIG_TO		0x1000ULL
#define RIG_LEN		0x10000

#define RIG_DEPTH	16
#define RIG_READS	3		/* IRD and ORD */
#define RIG_CQ_VECTOR	1
#define RIG_WIRE_MAX	0x28000
#define RIG_MARKERS	(WEFT_MPA_TX_MARKERS | WEFT_MPA_RX_MARKERS)

/* STag and TO follow. */
#define HEX_WRITE	"c140 %08x %016llx"
#define HEX_RESPONSE	"c142 %08x %016llx"
/* MSN and MO follow. */
#define HEX_SEND	"4143 00000000 00000000 %08x %08x"
#define HEX_SEND_PART	"0143 00000000 00000000 %08x %08x"
/* MSN, sink STag and TO, size, and source STag and TO follow. */
#define HEX_READ	"4141 00000000 00000001 %08x 00000000 %08x %016llx %08x %08x %016llx"
/* MSN, request id and the old value follow. */
#define HEX_ATOMIC_RESPONSE "414b 00000000 00000003 %08x 00000000 %08x %016llx"
#define HEX_TERMINATE	"4147 00000000 00000002 00000001 00000000"

/* Where the scripted peer has its memory. */
#define PEER_STAG	0xaabbcc01
#define PEER_TO		0x2000ULL

enum rig_echo {
	ECHO_NONE,
	ECHO_DDP,
	ECHO_READ,
};

/* Octets between @at and @len have yet to be consumed. */
struct rig_buffer {
	u32 at;
	u32 len;
	u8 data[RIG_WIRE_MAX];
};

struct rig {
	struct kunit *test;
	struct host *host;
	struct host_queue *send_cq;
	struct host_queue *recv_cq;
	struct host_qp *qp;
	u8 *memory;
	u8 *source;
	struct weng_burst burst;	/* its room and mss may be changed */
	struct codec to_engine;
	struct codec from_engine;
	u32 peer_requests;		/* the last MSN of the peer's Reads and atomics */
	struct rig_buffer input;
	struct rig_buffer output;
	struct rig_buffer sent;		/* the peer's last ULPDU */
	struct rig_buffer ulpdu;	/* the engine's last */
	struct rig_buffer wanted;
};

struct peer_atomic {
	u32 operation;
	u64 operand;
	u64 mask;
	u64 compare;
	u64 compare_mask;
};

#define RIG_SUITE(suite_name, cases) \
	{ .name = suite_name, .init = rig_init, .exit = rig_exit, .test_cases = cases }

/* rig.c */
int rig_init(struct kunit *test);
void rig_exit(struct kunit *test);
void rig_reset(struct rig *rig);
u32 rig_region(struct rig *rig, u32 pd, u8 access, void *memory, u32 length);
void rig_use_qp(struct rig *rig, struct host_qp_config config);
void rig_attach(struct rig *rig, struct weft_mpa_terms terms);
struct rig *rig_connect(struct kunit *test, u8 flags);
void rig_warp(struct rig *rig, u32 position, u32 last_msn);
void rig_offer(struct rig *rig, u32 len);
void rig_burst(struct rig *rig);
void rig_run(struct rig *rig);
void rig_wait(struct rig *rig, u32 ms);
u32 rig_post(struct rig *rig, struct host_request request);
u32 rig_queue(struct rig *rig, u8 opcode, u8 flags, u32 length);
u32 rig_do(struct rig *rig, u8 opcode, u8 flags, u32 length);
void rig_post_recv(struct rig *rig, u32 tag, u32 length);

void peer_queue_octets(struct rig *rig, const char *hex);
__printf(3, 4) void peer_queue(struct rig *rig, u32 payload_len, const char *hex, ...);
__printf(3, 4) void peer_send(struct rig *rig, u32 payload_len, const char *hex, ...);
void peer_queue_read(struct rig *rig, u32 stag, u64 to, u32 length);
void peer_queue_atomic(struct rig *rig, u32 stag, u64 to, const struct peer_atomic *atomic);

/* expect.c */
u32 take_ulpdu(struct rig *rig);
__printf(3, 4) void expect_ulpdu(struct rig *rig, u32 payload_len, const char *hex, ...);
void expect_octets(struct rig *rig, const char *hex);
void expect_silence(struct rig *rig);
struct host_completion expect_sent(struct rig *rig, u32 tag, u8 status);
struct host_completion expect_received(struct rig *rig, u32 tag, u8 status);
void expect_message(struct rig *rig, u32 tag, u32 length);
void expect_no_completion(struct rig *rig);
u32 expect_event(struct rig *rig, u32 vector, u32 type, u32 id);
void expect_no_event(struct rig *rig, u32 vector);
void expect_running(struct rig *rig);
void expect_stopped(struct rig *rig, u32 cause);
void expect_terminate(struct rig *rig, u16 code, enum rig_echo echo);
void expect_local_fault(struct rig *rig, u32 tag, u8 status);
void expect_placed(struct rig *rig, u32 offset, u32 length);

/* rig.c, for expect.c */
__printf(4, 0) void rig_compose(struct rig *rig, struct rig_buffer *to, u32 payload_len,
				const char *hex, va_list args);

#endif
