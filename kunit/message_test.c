// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends, Writes, Reads and immediate data, when all goes well. */
#include "rig.h"

/* A request to RIG_STAG and RIG_TO, and the FPDU that it makes. */
struct request_vector {
	const char *name;
	u8 opcode;
	u32 length;
	const char *hex;
};

#define WRITE_FPDU "0013c140 11223344 00000000 00001000 00010203 04000000 ff8efe14"
#define READ_FPDU "002e4141 00000000 00000001 00000001 00000000 aabbcc01 00000000 00002000" \
		  "00000100 11223344 00000000 00001000 4d091111"

static const struct request_vector requests[] = {
	{ "Send", WEFT_OP_SEND, 4,
	  "00164143 00000000 00000000 00000001 00000000 00010203 e374b6d9" },
	{ "empty Send", WEFT_OP_SEND, 0, "00124143 00000000 00000000 00000001 00000000 587be8c4" },
	{ "Send with Invalidate", WEFT_OP_SEND_INVALIDATE, 4,
	  "00164144 11223344 00000000 00000001 00000000 00010203 d066956b" },
	{ "Write", WEFT_OP_WRITE, 5, WRITE_FPDU },
};

KUNIT_ARRAY_PARAM_DESC(requests, requests, name);

/* Rows: DDP-1, DDP-4, RDMAP-1 */
static void frames_requests_however_they_are_gathered(struct kunit *test)
{
	const struct request_vector *vector = test->param_value;
	struct rig *rig = rig_connect(test, 0);
	u32 half = vector->length / 2;
	struct host_sge sges[] = {
		{ RIG_TO, half, RIG_SOURCE },
		{ 0, 0, 0xbad },
		{ host_bus(rig->host, rig->source + half), vector->length - half, WEFT_DMA_STAG },
	};
	struct host_request request = { vector->opcode, .stag = RIG_STAG, .addr = RIG_TO };
	struct host_request gathered = request, copied = request;
	struct host_completion completion;

	gathered.sges = sges;
	gathered.num_sge = ARRAY_SIZE(sges);
	completion = expect_sent(rig, rig_post(rig, gathered), WEFT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, completion.opcode, vector->opcode);
	KUNIT_EXPECT_EQ(test, completion.length, vector->length);
	expect_octets(rig, vector->hex);

	rig_warp(rig, 0, 0);
	copied.inline_data = rig->source;
	copied.length = vector->length;
	expect_sent(rig, rig_post(rig, copied), WEFT_WC_SUCCESS);
	expect_octets(rig, vector->hex);
}

/* Rows: RDMAP-1, EXT-1, EXT-11, EXT-12 */
static void frames_solicited_events_and_immediate_data(struct kunit *test)
{
	struct host_request write = { .opcode = WEFT_OP_WRITE_IMMEDIATE, .immediate = 0x01020304 };
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_SEND, WEFT_SEND_SOLICITED, 3);
	expect_ulpdu(rig, 3, "4145 00000000 00000000 00000001 00000000");
	rig_do(rig, WEFT_OP_SEND_INVALIDATE, WEFT_SEND_SOLICITED, 3);
	expect_ulpdu(rig, 3, "4146 %08x 00000000 00000002 00000000", PEER_STAG);

	rig_post(rig, write);
	expect_ulpdu(rig, 0, HEX_WRITE, 0, 0ULL);
	expect_ulpdu(rig, 0, "4148 00000000 00000000 00000003 00000000 01020304 01020304");
	rig_do(rig, WEFT_OP_WRITE_IMMEDIATE, WEFT_SEND_SOLICITED, 9);
	expect_ulpdu(rig, 9, HEX_WRITE, PEER_STAG, PEER_TO);
	expect_ulpdu(rig, 0, "4149 00000000 00000000 00000004 00000000 00000000 00000000");

	for (u32 tag = 0; tag < 4; tag++)
		expect_sent(rig, tag, WEFT_WC_SUCCESS);
	expect_running(rig);
}

/* Rows: RDMAP-5 */
static void frames_a_read_and_takes_its_response(struct kunit *test)
{
	struct host_sge sink = { PEER_TO, 256, PEER_STAG };
	struct rig *rig = rig_connect(test, 0);

	host_warp_stag(rig->host, rig_region(rig, HOST_PD, HOST_LOCAL, rig->memory, RIG_LEN),
		       PEER_STAG);
	rig_post(rig, (struct host_request) {
		.opcode = WEFT_OP_READ, .stag = RIG_STAG, .addr = RIG_TO,
		.sges = &sink, .num_sge = 1,
	});
	expect_octets(rig, READ_FPDU);
	peer_send(rig, 251, "8142 %08x %016llx", PEER_STAG, PEER_TO);
	expect_no_completion(rig);
	peer_send(rig, 5, HEX_RESPONSE, PEER_STAG, PEER_TO + 251);
	KUNIT_EXPECT_EQ(test, expect_sent(rig, 0, WEFT_WC_SUCCESS).length, 256);
	expect_placed(rig, PEER_TO - RIG_TO, 256);
}

/* Rows: MPA-10, RDMAP-3, RDMAP-5, RDMAP-11, EXT-11, EXT-12 */
static void serves_a_stream_cut_anywhere(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig->burst.room = 1024;
	for (u32 cut = 0; cut < 28 + 52 + 32; cut++) {
		struct host_completion completion;

		memset(rig->memory, 0xff, 5);
		rig_warp(rig, 0, 0);
		rig_post_recv(rig, cut, 0);
		peer_queue_octets(rig, WRITE_FPDU READ_FPDU);
		peer_queue_octets(rig, "001a4148 00000000 00000000 00000001 00000000");
		peer_queue_octets(rig, "00010203 04050607 bc618dc9");
		rig_offer(rig, cut);
		rig_run(rig);

		completion = expect_received(rig, cut, WEFT_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, completion.opcode, WEFT_OP_RECEIVE_IMMEDIATE);
		KUNIT_EXPECT_EQ(test, completion.immediate, 0x00010203);
		KUNIT_EXPECT_EQ(test, completion.length, 5);
		take_ulpdu(rig);
		KUNIT_EXPECT_EQ(test, rig->ulpdu.len, 14 + 256);
		KUNIT_EXPECT_MEMEQ(test, rig->ulpdu.data + 14, rig->source, 5);
		expect_running(rig);
	}
}

/* Rows: EXT-11, EXT-12 */
static void immediate_data_may_come_alone_in_its_second_half(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_completion completion;

	rig_post_recv(rig, 1, 64);
	peer_send(rig, 0, "4148 00000000 00000000 00000001 00000000 00000000 cafe0001");
	completion = expect_received(rig, 1, WEFT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, completion.immediate, 0xcafe0001);
	KUNIT_EXPECT_EQ(test, completion.length, 0);
	expect_placed(rig, 0, 0);
}

/* Rows: DDP-1, RDMAP-1 */
static void ignores_reserved_fields(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_post_recv(rig, 1, 64);
	peer_send(rig, 9, "7d73 ffffffff 00000000 00000001 00000000");
	expect_message(rig, 1, 9);
	peer_send(rig, 9, "fd70 %08x %016llx", RIG_STAG, RIG_TO);
	expect_placed(rig, 0, 9);
	expect_running(rig);
}

/* Rows: DDP-4, RDMAP-3, RDMAP-4, RDMAP-6 */
static void empty_messages_need_no_memory(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	host_post_recv(rig->qp, 1, NULL, 0);
	peer_queue(rig, 0, HEX_WRITE, 0xbad, ~0ULL);
	peer_queue_read(rig, 0xbad, ~0ULL, 0);
	rig_run(rig);
	expect_ulpdu(rig, 0, HEX_RESPONSE, PEER_STAG, PEER_TO);
	expect_no_completion(rig);
	peer_send(rig, 0, HEX_SEND, 1, 0);
	expect_message(rig, 1, 0);

	rig_post(rig, (struct host_request) { .opcode = WEFT_OP_READ });
	take_ulpdu(rig);
	peer_send(rig, 0, HEX_RESPONSE, 0xbad, ~0ULL);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	expect_running(rig);
}

/* Rows: DDP-4, DDP-5, DDP-6 */
static void places_each_segment_by_its_own_offset(struct kunit *test)
{
	struct host_sge sges[] = {
		{ RIG_TO, 100, RIG_STAG },
		{ 0, 0, 0xbad },
		{ RIG_TO + 100, 300, RIG_STAG },
		{ RIG_TO + 400, 300, RIG_STAG },
	};
	struct rig *rig = rig_connect(test, 0);

	host_post_recv(rig->qp, 1, sges, ARRAY_SIZE(sges));
	peer_send(rig, 198, HEX_SEND_PART, 1, 502);
	peer_send(rig, 251, HEX_SEND_PART, 1, 0);
	peer_send(rig, 251, HEX_SEND_PART, 1, 251);
	expect_no_completion(rig);
	peer_send(rig, 0, HEX_SEND, 1, 700);
	expect_message(rig, 1, 700);

	peer_send(rig, 40, "8140 %08x %016llx", RIG_STAG, RIG_TO + 251);
	peer_send(rig, 251, HEX_WRITE, RIG_STAG, RIG_TO);
	expect_placed(rig, 0, 291);
}

#define HEX_WRITE_PART		"8140 %08x %016llx"
#define HEX_RESPONSE_PART	"8142 %08x %016llx"
/* The pattern's period, so that equal payloads add up to the pattern. */
#define PART			251

/* Queues three segments in a row, of which the last two can be predicted. */
static void queue_parts(struct rig *rig, u8 opcode, u64 to)
{
	for (u32 i = 0; i < 3; i++)
		peer_queue(rig, PART, "81%02x %08x %016llx", 0x40 | opcode, RIG_STAG,
			   to + i * PART);
}

/* Rows: DDP-5, EXT-11 */
static void prediction_ends_where_a_write_jumps(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_post_recv(rig, 1, 0);
	queue_parts(rig, RDMAP_WRITE, RIG_TO + 3 * PART);
	queue_parts(rig, RDMAP_WRITE, RIG_TO);
	peer_queue(rig, 9, HEX_WRITE, RIG_STAG, RIG_TO + 6 * PART);
	peer_send(rig, 0, "4148 00000000 00000000 00000001 00000000 00000001 00000001");
	KUNIT_EXPECT_EQ(test, expect_received(rig, 1, WEFT_WC_SUCCESS).length, 6 * PART + 9);
	expect_placed(rig, 0, 6 * PART + 9);
}

/* Rows: DDP-8 */
static void prediction_ends_with_the_region(struct kunit *test)
{
	const u32 start = RIG_LEN - 4 * PART + 1;
	struct rig *rig = rig_connect(test, 0);

	queue_parts(rig, RDMAP_WRITE, RIG_TO + start);
	peer_send(rig, PART, HEX_WRITE_PART, RIG_STAG, RIG_TO + start + 3 * PART);
	expect_terminate(rig, 0x1101, ECHO_DDP);
	expect_placed(rig, start, 3 * PART);
}

static void prediction_ends_at_another_stag(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	queue_parts(rig, RDMAP_WRITE, RIG_TO);
	peer_send(rig, PART, HEX_WRITE_PART, RIG_STAG ^ 1, RIG_TO + 3 * PART);
	expect_terminate(rig, 0x1100, ECHO_DDP);
	expect_placed(rig, 0, 3 * PART);
}

static void prediction_ends_at_a_bad_crc(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	queue_parts(rig, RDMAP_WRITE, RIG_TO);
	rig->input.data[rig->input.len - 9] ^= 1;
	rig_run(rig);
	expect_terminate(rig, WEFT_TERM_CRC, ECHO_NONE);
	expect_placed(rig, 0, 2 * PART);
}

static void prediction_steps_over_markers_and_ends_at_a_wrong_one(struct kunit *test)
{
	struct rig *rig = rig_connect(test, RIG_MARKERS);

	queue_parts(rig, RDMAP_WRITE, RIG_TO);
	rig->to_engine.position += 4;
	peer_send(rig, PART, HEX_WRITE_PART, RIG_STAG, RIG_TO + 3 * PART);
	expect_terminate(rig, WEFT_TERM_MARKER, ECHO_NONE);
	expect_placed(rig, 0, 3 * PART);
}

/* Rows: RDMAP-10 */
static void prediction_ends_with_the_read(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_READ, 0, 4 * PART - 1);
	take_ulpdu(rig);
	queue_parts(rig, RDMAP_READ_RESPONSE, RIG_TO);
	peer_send(rig, PART, HEX_RESPONSE_PART, RIG_STAG, RIG_TO + 3 * PART);
	expect_terminate(rig, 0x1101, ECHO_DDP);
	expect_placed(rig, 0, 3 * PART);
}

static void exchange_on_every_queue(struct rig *rig, u32 msn)
{
	const struct peer_atomic add_nothing = {};
	u32 read = rig_do(rig, WEFT_OP_READ, 0, 0), send = rig_do(rig, WEFT_OP_SEND, 0, 1);

	expect_ulpdu(rig, 0, HEX_READ, msn, RIG_STAG, RIG_TO, 0, PEER_STAG, PEER_TO);
	expect_ulpdu(rig, 1, HEX_SEND, msn, 0);
	peer_send(rig, 0, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_sent(rig, read, WEFT_WC_SUCCESS);
	expect_sent(rig, send, WEFT_WC_SUCCESS);

	rig_post_recv(rig, msn, 8);
	peer_queue_atomic(rig, RIG_STAG, RIG_TO + 8, &add_nothing);
	peer_send(rig, 2, HEX_SEND, msn, 0);
	expect_ulpdu(rig, 0, HEX_ATOMIC_RESPONSE, msn, ~msn, 0ULL);
	expect_message(rig, msn, 2);
}

/* Rows: DDP-3, EXT-1 */
static void msns_start_at_1_and_wrap_to_0(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	exchange_on_every_queue(rig, 1);
	exchange_on_every_queue(rig, 2);
	rig_warp(rig, 0, 0xfffffffe);
	for (u32 msn = 0xffffffff; msn != 2; msn++)
		exchange_on_every_queue(rig, msn);
	expect_running(rig);
}

/* Rows: RDMAP-9, RDMAP-12 */
static void keeps_exactly_ord_reads_outstanding(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	for (u32 i = 0; i <= RIG_READS; i++)
		rig_do(rig, WEFT_OP_READ, 0, 8);
	rig_do(rig, WEFT_OP_WRITE, 0, 8);
	for (u32 msn = 1; msn <= RIG_READS; msn++)
		expect_ulpdu(rig, 0, HEX_READ, msn, RIG_STAG, RIG_TO, 8, PEER_STAG, PEER_TO);
	expect_running(rig);

	peer_send(rig, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_ulpdu(rig, 0, HEX_READ, RIG_READS + 1, RIG_STAG, RIG_TO, 8, PEER_STAG, PEER_TO);
	expect_ulpdu(rig, 8, HEX_WRITE, PEER_STAG, PEER_TO);
	for (u32 tag = 0; tag < RIG_READS; tag++) {
		expect_sent(rig, tag, WEFT_WC_SUCCESS);
		expect_running(rig);
		peer_send(rig, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	}
	expect_sent(rig, RIG_READS, WEFT_WC_SUCCESS);
	expect_sent(rig, RIG_READS + 1, WEFT_WC_SUCCESS);
}

/* Rows: RDMAP-9, RDMAP-11 */
static void serves_ird_reads_in_order(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	for (u32 round = 0; round < 3; round++) {
		for (u32 i = 0; i < RIG_READS; i++)
			peer_queue_read(rig, RIG_SOURCE, RIG_TO, 30 - i);
		rig_run(rig);
		for (u32 i = 0; i < RIG_READS; i++)
			expect_ulpdu(rig, 30 - i, HEX_RESPONSE, PEER_STAG, PEER_TO);
	}
	expect_running(rig);
}

/* Rows: RDMAP-13 */
static void a_fence_waits_for_reads_but_responses_flow(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_READ, 0, 8);
	take_ulpdu(rig);
	rig_do(rig, WEFT_OP_SEND, WEFT_SEND_FENCE, 4);
	expect_silence(rig);
	for (u32 i = 0; i < 2; i++) {
		peer_queue_read(rig, RIG_SOURCE, RIG_TO, 6);
		rig_run(rig);
		expect_ulpdu(rig, 6, HEX_RESPONSE, PEER_STAG, PEER_TO);
	}
	expect_running(rig);
	peer_send(rig, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_ulpdu(rig, 4, HEX_SEND, 1, 0);
}

/* Rows: PEER-5 */
static void responses_and_requests_take_turns_by_the_message(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	u8 previous = 0;

	rig->burst.mss = 536;
	for (u32 i = 0; i < RIG_READS; i++) {
		rig_queue(rig, WEFT_OP_WRITE, 0, 2000);
		peer_queue_read(rig, RIG_SOURCE, RIG_TO, 2000);
	}
	rig_run(rig);
	for (u32 messages = 0; messages < 2 * RIG_READS; messages++) {
		u8 control;

		take_ulpdu(rig);
		control = rig->ulpdu.data[1];
		KUNIT_EXPECT_NE(test, control, previous);
		while (!(rig->ulpdu.data[0] & 0x40)) {
			take_ulpdu(rig);
			KUNIT_EXPECT_EQ(test, rig->ulpdu.data[1], control);
		}
		previous = control;
	}
	expect_silence(rig);
}

/* Rows: DDP-12 */
static void a_send_holds_the_stream_until_it_has_a_receive(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	/* Whole in the host's buffer, and then staged. */
	for (u32 msn = 1; msn <= 2; msn++) {
		peer_queue(rig, 40, HEX_SEND, msn, 0);
		peer_queue_read(rig, RIG_SOURCE, RIG_TO, 3);
		rig_offer(rig, msn == 1 ? 0 : 9);
		rig_run(rig);
		rig_wait(rig, 4999);
		KUNIT_EXPECT_TRUE(test, weng_qp_held(&rig->qp->core));
		expect_running(rig);

		rig_post_recv(rig, msn, 40);
		rig_run(rig);
		expect_message(rig, msn, 40);
		expect_ulpdu(rig, 3, HEX_RESPONSE, PEER_STAG, PEER_TO);
		KUNIT_EXPECT_EQ(test, rig->host->counters[WEFT_COUNT_RX_HOLDS], msn);
	}

	peer_send(rig, 40, HEX_SEND, 3, 0);
	rig_wait(rig, 4999);
	expect_running(rig);
	rig_wait(rig, 1);
	expect_terminate(rig, 0x1202, ECHO_DDP);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(frames_requests_however_they_are_gathered, requests_gen_params),
	KUNIT_CASE(frames_solicited_events_and_immediate_data),
	KUNIT_CASE(frames_a_read_and_takes_its_response),
	KUNIT_CASE(serves_a_stream_cut_anywhere),
	KUNIT_CASE(immediate_data_may_come_alone_in_its_second_half),
	KUNIT_CASE(ignores_reserved_fields),
	KUNIT_CASE(empty_messages_need_no_memory),
	KUNIT_CASE(places_each_segment_by_its_own_offset),
	KUNIT_CASE(prediction_ends_where_a_write_jumps),
	KUNIT_CASE(prediction_ends_with_the_region),
	KUNIT_CASE(prediction_ends_at_another_stag),
	KUNIT_CASE(prediction_ends_at_a_bad_crc),
	KUNIT_CASE(prediction_steps_over_markers_and_ends_at_a_wrong_one),
	KUNIT_CASE(prediction_ends_with_the_read),
	KUNIT_CASE(msns_start_at_1_and_wrap_to_0),
	KUNIT_CASE(keeps_exactly_ord_reads_outstanding),
	KUNIT_CASE(serves_ird_reads_in_order),
	KUNIT_CASE(a_fence_waits_for_reads_but_responses_flow),
	KUNIT_CASE(responses_and_requests_take_turns_by_the_message),
	KUNIT_CASE(a_send_holds_the_stream_until_it_has_a_receive),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_messages", cases);

kunit_test_suite(suite);
