// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protocol faults: the Terminates that the engine sends, and those that it gets. */
#include "rig.h"

/* Each would touch the rig's memory, but for its fault. */
struct bad_segment {
	const char *name;
	const char *hex;
	u32 payload_len;
	u16 code;
	enum rig_echo echo;
};

#define TARGET		"11223344 00000000 00001000"
#define FIRST_ON(queue)	"00000000 0000000" queue "00000001 00000000"

static const struct bad_segment bad_segments[] = {
	{ "empty ULPDU", "", 0, 0x02ff },
	{ "short tagged header", "c140 11223344 00000000 000010", 0, 0x02ff },
	{ "short untagged header", "4143 00000000 00000000 00000001 000000", 0, 0x02ff },
	{ "tagged, DDP version 0", "c040" TARGET, 8, 0x1104, ECHO_DDP },
	{ "untagged, DDP version 2", "4243" FIRST_ON("0"), 8, 0x1206, ECHO_DDP },
	{ "queue 4", "4143" FIRST_ON("4"), 8, 0x1201, ECHO_DDP },
	{ "queue 2^32 - 1", "4143 00000000 ffffffff 00000001 00000000", 8, 0x1201, ECHO_DDP },
	{ "MSN used", "4143 00000000 00000000 00000000 00000000", 8, 0x1203, ECHO_DDP },
	{ "MSN skipped", "4143 00000000 00000000 00000002 00000000", 8, 0x1203, ECHO_DDP },
	{ "RDMAP version 0", "c100" TARGET, 8, 0x0205, ECHO_DDP },
	{ "RDMAP version 2", "4183" FIRST_ON("0"), 8, 0x0205, ECHO_DDP },
	{ "opcode 12", "414c" FIRST_ON("0"), 8, 0x0206, ECHO_DDP },
	{ "opcode 15", "c14f" TARGET, 8, 0x0206, ECHO_DDP },
	{ "tagged Send", "c143" TARGET, 8, 0x0206, ECHO_DDP },
	{ "untagged Write", "4140" FIRST_ON("0"), 8, 0x0206, ECHO_DDP },
	{ "Send on queue 1", "4143" FIRST_ON("1"), 8, 0x0206, ECHO_DDP },
	{ "Send on queue 2", "4143" FIRST_ON("2"), 8, 0x0206, ECHO_DDP },
	{ "Read on queue 0", "4141" FIRST_ON("0"), 28, 0x0206, ECHO_DDP },
	{ "short Read", "4141" FIRST_ON("1"), 27, 0x02ff, ECHO_DDP },
	{ "long Read", "4141" FIRST_ON("1"), 29, 0x02ff, ECHO_DDP },
	{ "unfinished Read", "0141" FIRST_ON("1"), 28, 0x02ff, ECHO_DDP },
	{ "Read at MO 4", "4141 00000000 00000001 00000001 00000004", 28, 0x1204, ECHO_DDP },
	{ "short immediate data", "4148" FIRST_ON("0"), 4, 0x02ff, ECHO_DDP },
	{ "long atomic", "414a" FIRST_ON("1"), 56, 0x02ff, ECHO_DDP },
	{ "unasked Response", "c142" TARGET, 8, 0x0206, ECHO_DDP },
	{ "unasked atomic response", "414b" FIRST_ON("3"), 12, 0x0207, ECHO_DDP },
};

KUNIT_ARRAY_PARAM_DESC(bad_segments, bad_segments, name);

/* Rows: DDP-11, DDP-12, DDP-14, RDMAP-2, RDMAP-5, RDMAP-10, RDMAP-16, RDMAP-17, EXT-3, EXT-11 */
static void refuses_bad_segments_and_all_that_follows(struct kunit *test)
{
	const struct bad_segment *bad = test->param_value;
	struct rig *rig = rig_connect(test, 0);

	rig_post_recv(rig, 1, 64);
	peer_send(rig, bad->payload_len, "%s", bad->hex);
	expect_terminate(rig, bad->code, bad->echo);
	KUNIT_EXPECT_EQ(test, expect_received(rig, 1, WEFT_WC_FLUSHED).cause,
			WEFT_CAUSE_LOCAL | bad->code);

	peer_queue(rig, 8, HEX_WRITE, RIG_STAG, RIG_TO);
	peer_send(rig, bad->payload_len, "%s", bad->hex);
	expect_silence(rig);
	expect_placed(rig, 0, 0);
	KUNIT_EXPECT_EQ(test, rig->host->counters[WEFT_COUNT_TERMINATES_SENT], 1);
}

/* Rows: DDP-7, DDP-13, RDMAP-7, RDMAP-16 */
static void terminates_match_the_vectors(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_post_recv(rig, 1, 99);
	peer_send(rig, 100, HEX_SEND, 1, 0);
	expect_octets(rig, "002a" HEX_TERMINATE "1205c000 00764143" FIRST_ON("0") "4c18b539");

	rig_use_qp(rig, (struct host_qp_config) {});
	rig_connect(test, 0);
	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_REGION, RIG_STAG, NULL), 0);
	peer_send(rig, 5, HEX_WRITE, RIG_STAG, RIG_TO);
	expect_octets(rig, "0026" HEX_TERMINATE "1100c000 0013c140" TARGET "b40ac866");

	rig_use_qp(rig, (struct host_qp_config) {});
	rig_connect(test, 0);
	host_warp_stag(rig->host, rig_region(rig, HOST_PD, HOST_REMOTE, rig->memory, 255),
		       RIG_STAG);
	peer_queue_read(rig, RIG_STAG, RIG_TO, 256);
	rig_run(rig);
	expect_octets(rig, "0046" HEX_TERMINATE "0101e000 002e4141" FIRST_ON("1")
		      "aabbcc01 00000000 00002000 00000100" TARGET "3222b431");
}

/* For a receive of 64 octets. */
struct overrun {
	const char *name;
	u32 offset;
	u32 payload_len;
	u16 code;
};

static const struct overrun long_sends[] = {
	{ "one octet too long", 0, 65, 0x1205 },
	{ "runs past the end", 63, 2, 0x1205 },
	{ "starts at the end", 64, 1, 0x1204 },
	{ "empty, past the end", 65, 0, 0x1204 },
	{ "MO wraps", 0xffffffff, 2, 0x1204 },
};

KUNIT_ARRAY_PARAM_DESC(long_sends, long_sends, name);

/* Rows: DDP-13, DDP-14 */
static void refuses_a_send_that_overruns_its_receive(struct kunit *test)
{
	const struct overrun *overrun = test->param_value;
	struct rig *rig = rig_connect(test, 0);

	rig_post_recv(rig, 1, 64);
	rig_post_recv(rig, 2, 4096);
	peer_send(rig, overrun->payload_len, HEX_SEND, 1, overrun->offset);
	expect_terminate(rig, overrun->code, ECHO_DDP);
	expect_received(rig, 1, WEFT_WC_LOCAL_LENGTH);
	expect_received(rig, 2, WEFT_WC_FLUSHED);
	expect_placed(rig, 0, 0);
}

static const struct bad_segment bad_responses[] = {
	{ "another STag", "c142 11223345 00000000 00001000", 64, 0x1100 },
	{ "too long", "c142" TARGET, 65, 0x1101 },
	{ "too short", "c142" TARGET, 63, 0x1101 },
	{ "empty", "c142" TARGET, 0, 0x1101 },
	{ "before the range", "8142 11223344 00000000 00000fff", 2, 0x1101 },
	{ "across its end", "8142 11223344 00000000 0000103f", 2, 0x1101 },
	{ "after it", "8142 11223344 00000000 00002000", 2, 0x1101 },
	{ "for an atomic", "414b" FIRST_ON("3") "00000001", 8, 0x0207 },
};

KUNIT_ARRAY_PARAM_DESC(bad_responses, bad_responses, name);

/* Rows: RDMAP-10, EXT-3 */
static void refuses_a_response_that_was_not_asked_for(struct kunit *test)
{
	const struct bad_segment *bad = test->param_value;
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_READ, 0, 64);
	rig_do(rig, WEFT_OP_SEND, 0, 1);
	take_ulpdu(rig);
	take_ulpdu(rig);
	peer_send(rig, bad->payload_len, "%s", bad->hex);
	expect_terminate(rig, bad->code, ECHO_DDP);
	expect_sent(rig, 0, WEFT_WC_BAD_RESPONSE);
	expect_sent(rig, 1, WEFT_WC_FLUSHED);
	expect_placed(rig, 0, 0);
}

/* Rows: RDMAP-9, PEER-10 */
static void refuses_one_read_more_than_ird(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_attach(rig, (struct weft_mpa_terms) { .ird = 4 });
	for (u32 i = 0; i < 5; i++)
		peer_queue_read(rig, RIG_SOURCE, RIG_TO, 1);
	rig_run(rig);
	expect_terminate(rig, 0x1202, ECHO_DDP);

	rig_reset(rig);
	rig_attach(rig, (struct weft_mpa_terms) {});
	peer_queue_read(rig, 0, 0, 0);
	rig_run(rig);
	expect_ulpdu(rig, 0, HEX_RESPONSE, PEER_STAG, PEER_TO);
	peer_queue_read(rig, RIG_SOURCE, RIG_TO, 1);
	rig_run(rig);
	expect_terminate(rig, 0x1202, ECHO_DDP);
}

/* Rows: MPA-8, RDMAP-17 */
static void the_longest_terminate_fits_the_last_burst(struct kunit *test)
{
	struct rig *rig = test->priv;

	for (u32 position = 512 - 80; position <= 512; position += 4) {
		rig_reset(rig);
		rig_connect(test, RIG_MARKERS);
		rig_warp(rig, position, 0);
		rig_queue(rig, WEFT_OP_SEND, 0, 1);
		peer_queue_read(rig, 0xbad, 0, 1);
		rig_offer(rig, rig->input.len);
		rig->burst.room = WENG_LAST_FPDU_MAX;
		rig_burst(rig);
		expect_terminate(rig, 0x0100, ECHO_READ);
	}
}

/* The peer's Terminate, and which of the requests of post_one_of_each() it blames. */
struct complaint {
	const char *name;
	const char *hex;
	u16 code;
	u32 tag;
	u8 status;
};

#define NOBODY		U32_MAX
#define PEERS(to)	"aabbcc01 00000000 0000" to
#define MSN(queue, msn)	"00000000 0000000" queue "0000000" msn "00000000"

static const struct complaint complaints[] = {
	{ "no echo", "20020000", 0x2002, NOBODY },
	{ "the first Read", "0102c000 002e4141" MSN("1", "1"), 0x0102, 0, WEFT_WC_REMOTE_ACCESS },
	{ "a Write", "1101c000 0013c140" PEERS("2004"), 0x1101, 1, WEFT_WC_REMOTE_ACCESS },
	{ "a Send", "1205c000 00164143" MSN("0", "1"), 0x1205, 2, WEFT_WC_REMOTE_REQUEST },
	{ "immediate data", "0206c000 001a4148" MSN("0", "2"), 0x0206, 3, WEFT_WC_REMOTE_REQUEST },
	{ "an atomic", "0207c000 0046414a" MSN("1", "2"), 0x0207, 4, WEFT_WC_REMOTE_REQUEST },
	{ "the last Send", "0209c000 00164144" MSN("0", "3"), 0x0209, 5, WEFT_WC_REMOTE_OPERATION },
	{ "an unknown layer", "3000c000 00164143" MSN("0", "1"), 0x3000, 2, WEFT_WC_REMOTE_ABORT },
	{ "an unsent Write", "1101c000 0013c140" PEERS("2008"), 0x1101, NOBODY },
	{ "an unsent Send", "1205c000 00164143" MSN("0", "4"), 0x1205, NOBODY },
	{ "an unsent Read", "0100c000 002e4141" MSN("1", "3"), 0x0100, NOBODY },
	{ "a Response", "1100c000 0013c142" PEERS("2000"), 0x1100, NOBODY },
	{ "queue 3", "0207c000 001e414b" MSN("3", "1"), 0x0207, NOBODY },
	{ "a cut echo", "1205c000 00164143 00000000 00000000 00000001", 0x1205, NOBODY },
	{ "a cut code", "1205c0", 0x02ff, NOBODY },
	{ "siw's layout", "21020300 00164143" MSN("0", "1"), 0x1202, 2, WEFT_WC_REMOTE_REQUEST },
	{ "siw's CRC error", "02020000", 0x2002, NOBODY },
};

KUNIT_ARRAY_PARAM_DESC(complaints, complaints, name);

/* The Read at their head keeps them all from completing. Returns their number. */
static u32 post_one_of_each(struct rig *rig)
{
	static const u8 opcodes[] = {
		WEFT_OP_READ, WEFT_OP_WRITE, WEFT_OP_SEND, WEFT_OP_WRITE_IMMEDIATE,
		WEFT_OP_FETCH_ADD, WEFT_OP_SEND_INVALIDATE,
	};

	for (u32 i = 0; i < ARRAY_SIZE(opcodes); i++)
		rig_do(rig, opcodes[i], 0, 8);
	while (rig->output.at < rig->output.len)
		take_ulpdu(rig);
	return ARRAY_SIZE(opcodes);
}

/* Rows: RDMAP-19, PEER-3 */
static void traces_a_terminate_to_its_request(struct kunit *test)
{
	const struct complaint *complaint = test->param_value;
	struct rig *rig = rig_connect(test, 0);
	u32 count = post_one_of_each(rig), cause = WEFT_CAUSE_PEER | complaint->code;

	peer_send(rig, 0, HEX_TERMINATE "%s", complaint->hex);
	expect_stopped(rig, cause);
	for (u32 tag = 0; tag < count; tag++) {
		u8 status = tag == complaint->tag ? complaint->status : WEFT_WC_FLUSHED;

		KUNIT_EXPECT_EQ(test, expect_sent(rig, tag, status).cause, cause);
	}
	expect_no_completion(rig);
}

/* Rows: RDMAP-19 */
static void blames_a_write_that_is_under_way(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_queue(rig, WEFT_OP_WRITE_IMMEDIATE, 0, 4096);
	rig->burst.room = 1024;
	rig_burst(rig);
	take_ulpdu(rig);
	peer_send(rig, 0, HEX_TERMINATE "1100c000 03fa8140" PEERS("2000"));
	expect_stopped(rig, WEFT_CAUSE_PEER | 0x1100);
	expect_sent(rig, 0, WEFT_WC_REMOTE_ACCESS);
}

/* Rows: RDMAP-19 */
static void never_answers_a_terminate(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	peer_send(rig, 500, "0207 ffffffff 00000002 00000009 00000009 12010000");
	expect_stopped(rig, WEFT_CAUSE_PEER | 0x1201);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(refuses_bad_segments_and_all_that_follows, bad_segments_gen_params),
	KUNIT_CASE(terminates_match_the_vectors),
	KUNIT_CASE_PARAM(refuses_a_send_that_overruns_its_receive, long_sends_gen_params),
	KUNIT_CASE_PARAM(refuses_a_response_that_was_not_asked_for, bad_responses_gen_params),
	KUNIT_CASE(refuses_one_read_more_than_ird),
	KUNIT_CASE(the_longest_terminate_fits_the_last_burst),
	KUNIT_CASE_PARAM(traces_a_terminate_to_its_request, complaints_gen_params),
	KUNIT_CASE(blames_a_write_that_is_under_way),
	KUNIT_CASE(never_answers_a_terminate),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_terminates", cases);

kunit_test_suite(suite);
