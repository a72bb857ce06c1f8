// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* MPA framing in both directions: the CRC, the pad and the markers. */
#include "rig.h"

/* Rows: MPA-2 */
static void crc_is_that_of_iscsi(struct kunit *test)
{
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, ~crc32c(~0U, "123456789", 9), 0xe3069283);
	KUNIT_EXPECT_EQ(test, ~crc32c(~0U, rig->memory, 32), 0x8a9136aa);
	KUNIT_EXPECT_EQ(test, ~crc32c(~0U, rig->source, 1000), 0x11f66220);
}

struct figure {
	const char *name;
	u32 position;
	u32 msn;
	const char *hex;
};

#define ZEROES	"00000000 00000000 00000000 00000000 00000000 00000000"

/* These are the examples that RFC 5044 prints: Sends of 24 zero octets. */
static const struct figure figures[] = {
	{ "RFC 5044 figure 5", 0, 1,
	  "00000000 002a4143 00000000 00000000 00000001 00000000" ZEROES "52239983" },
	{ "RFC 5044 figure 6", 492, 2,
	  "002a4143 00000000 00000000 00000002 00000000 00000014" ZEROES "84925898" },
};

KUNIT_ARRAY_PARAM_DESC(figures, figures, name);

/* Rows: MPA-1, MPA-2, MPA-5, MPA-6 */
static void matches_the_rfc(struct kunit *test)
{
	const struct figure *figure = test->param_value;
	struct rig *rig = rig_connect(test, RIG_MARKERS);

	memset(rig->source, 0, 24);
	rig_warp(rig, figure->position, figure->msn - 1);
	rig_do(rig, WEFT_OP_SEND, 0, 24);
	expect_octets(rig, figure->hex);

	memset(rig->memory, 0xff, 24);
	rig_post_recv(rig, 7, 24);
	peer_queue_octets(rig, figure->hex);
	rig_run(rig);
	expect_message(rig, 7, 24);
}

/* The layout is that of RFC 5044's figure 4. Its ULPDU passes MPA and is too short for DDP. */
static void takes_the_rfcs_layout(struct kunit *test)
{
	struct rig *rig = rig_connect(test, RIG_MARKERS);

	rig_warp(rig, 500, 0);
	peer_queue_octets(rig, "00100001 02030405 06070809 0000000c 0a0b0c0d 0e0f0000 105b1c88");
	rig_run(rig);
	expect_terminate(rig, 0x02ff, ECHO_NONE);
}

/* A Send of the pattern with MSN 1. The CRC, in wire order, vouches for every other octet. */
struct marker_vector {
	const char *name;
	u32 position;
	u32 payload_len;
	u32 size;
	u32 crc;
};

static const struct marker_vector marker_vectors[] = {
	{ "opens the stream", 0, 4, 32, 0x645f84aa },
	{ "between FPDUs", 1024, 4, 32, 0x645f84aa },
	{ "in the DDP header", 508, 4, 32, 0xdd15352f },
	{ "before the payload", 492, 4, 32, 0x27d397b0 },
	{ "in the payload", 488, 8, 36, 0xe339978a },
	{ "before the padded word", 488, 5, 36, 0x6d31d458 },
	{ "before the CRC", 488, 4, 32, 0x7ffe9f2f },
	{ "after a pad of 1", 488, 3, 32, 0x6bf9ef85 },
	{ "after a pad of 2", 488, 2, 32, 0x08cb5d00 },
	{ "after a pad of 3", 488, 1, 32, 0x516c0bf7 },
	{ "left to the next FPDU", 484, 4, 28, 0xe374b6d9 },
	{ "none", 8, 4, 28, 0xe374b6d9 },
	{ "leading, and the next is left", 0, 484, 512, 0x684290ab },
	{ "leading, and before the CRC", 0, 488, 520, 0xa16c2e04 },
	{ "leading, and two more", 0, 1200, 1236, 0x7a1192f8 },
	{ "three inside", 256, 1401, 1440, 0xafe0dd36 },
	{ "a full segment", 508, 1424, 1460, 0xd3a99bf5 },
	{ "the stream passes 2^32", 4294967288, 600, 632, 0x55e9860d },
	{ "largest ULPDU, leading", 0, 64750, 65288, 0x3214d3c3 },
	{ "largest ULPDU, inside", 508, 64750, 65288, 0x6bbb0830 },
};

KUNIT_ARRAY_PARAM_DESC(marker_vectors, marker_vectors, name);

static void expect_vector(struct kunit *test, const struct rig_buffer *wire)
{
	const struct marker_vector *vector = test->param_value;

	KUNIT_ASSERT_EQ(test, wire->len, vector->size);
	KUNIT_EXPECT_EQ(test, get_unaligned_be32(wire->data + wire->len - 4), vector->crc);
}

/* Rows: MPA-1, MPA-2, MPA-5, MPA-6, MPA-7, MPA-8 */
static void sends_markers(struct kunit *test)
{
	const struct marker_vector *vector = test->param_value;
	struct rig *rig = rig_connect(test, WEFT_MPA_TX_MARKERS);

	rig_warp(rig, vector->position, 0);
	rig_do(rig, WEFT_OP_SEND, 0, vector->payload_len);
	expect_vector(test, &rig->output);
	expect_ulpdu(rig, vector->payload_len, HEX_SEND, 1, 0);

	rig_do(rig, WEFT_OP_SEND, 0, 4);
	expect_ulpdu(rig, 4, HEX_SEND, 2, 0);
}

/* Every cut of the two largest vectors would take minutes; they are cut closely at each end. */
static u32 next_cut(u32 cut, u32 size)
{
	return size < 2000 || cut < 12 || cut + 12 >= size ? cut + 1 : min(cut + 8191, size - 12);
}

/* Rows: MPA-5, MPA-6, MPA-7, MPA-8, MPA-10, MPA-11 */
static void receives_markers_cut_anywhere(struct kunit *test)
{
	const struct marker_vector *vector = test->param_value;
	struct rig *rig = rig_connect(test, WEFT_MPA_RX_MARKERS);

	rig_warp(rig, vector->position, 0);
	peer_queue(rig, vector->payload_len, HEX_SEND, 1, 0);
	expect_vector(test, &rig->input);

	for (u32 cut = 0; cut < vector->size; cut = next_cut(cut, vector->size)) {
		rig_warp(rig, vector->position, 0);
		rig->input.len = vector->size;
		rig_post_recv(rig, cut, vector->payload_len);
		rig_offer(rig, cut);
		expect_no_completion(rig);
		KUNIT_EXPECT_EQ(test, rig->memory[1], 0);
		rig_offer(rig, vector->size - cut);
		expect_message(rig, cut, vector->payload_len);
	}
	expect_running(rig);
}

/* Rows: MPA-7 */
static void a_boundary_marker_waits_for_its_fpdu(struct kunit *test)
{
	struct rig *rig = rig_connect(test, RIG_MARKERS);

	rig_do(rig, WEFT_OP_SEND, 0, 484);
	KUNIT_EXPECT_EQ(test, take_ulpdu(rig), 512);
	expect_silence(rig);
	rig_do(rig, WEFT_OP_SEND, 0, 4);
	expect_octets(rig,
		      "00000000 00164143 00000000 00000000 00000002 00000000 00010203 4d532bb3");
}

static const struct direction {
	const char *name;
	u8 flags;
} directions[] = {
	{ "no markers", 0 },
	{ "markers out", WEFT_MPA_TX_MARKERS },
	{ "markers in", WEFT_MPA_RX_MARKERS },
	{ "markers both ways", RIG_MARKERS },
};

KUNIT_ARRAY_PARAM_DESC(directions, directions, name);

static struct rig *connect_in_direction(struct kunit *test)
{
	return rig_connect(test, ((const struct direction *)test->param_value)->flags);
}

/* A marker falls on each word of a Write, a Read Request, its Response, and a Send. */
static void converse_at(struct rig *rig, u32 position, u32 pad)
{
	rig_warp(rig, position, 0);
	rig_post_recv(rig, position, 64);
	peer_queue(rig, 8 - pad, HEX_WRITE, RIG_STAG, RIG_TO + 64);
	peer_queue_read(rig, RIG_STAG, RIG_TO + 64, 8 - pad);
	peer_send(rig, 12 - pad, HEX_SEND, 1, 0);
	expect_ulpdu(rig, 8 - pad, HEX_RESPONSE, PEER_STAG, PEER_TO);
	expect_message(rig, position, 12 - pad);
	memset(rig->memory + 64, 0, 8);
}

/* Rows: MPA-1, MPA-4, MPA-5, MPA-8 */
static void directions_are_independent(struct kunit *test)
{
	struct rig *rig = connect_in_direction(test);

	rig->burst.room = 1024;
	/* The stream's count passes 2^32 on the way. */
	for (u32 position = -120; position != 4; position += 4)
		for (u32 pad = 0; pad < 4; pad++)
			converse_at(rig, position, pad);
	expect_running(rig);
}

/* Rows: MPA-10 */
static void takes_many_fpdus_in_pieces_of_any_size(struct kunit *test)
{
	static const u32 lengths[] = { 0, 1, 2, 3, 4, 600, 5, 2100 };
	struct rig *rig = connect_in_direction(test);
	u32 msn = 0;

	for (u32 piece = 1; piece < 6000; piece += 1 + piece / 4) {
		for (u32 i = 0; i < ARRAY_SIZE(lengths); i++) {
			rig_post_recv(rig, i, lengths[i]);
			peer_queue(rig, lengths[i], HEX_SEND, ++msn, 0);
		}
		while (rig->input.len)
			rig_offer(rig, min(piece, rig->input.len - rig->input.at));
		for (u32 i = 0; i < ARRAY_SIZE(lengths) - 1; i++)
			KUNIT_EXPECT_EQ(test, expect_received(rig, i, 0).length, lengths[i]);
		expect_message(rig, ARRAY_SIZE(lengths) - 1, 2100);
	}
	expect_running(rig);
}

/* Rows: MPA-9 */
static void takes_any_16_bit_length(struct kunit *test)
{
	struct rig *rig = connect_in_direction(test);

	peer_queue(rig, 0xffff - 14, HEX_WRITE, RIG_STAG, RIG_TO);
	rig_offer(rig, 3);
	rig_run(rig);
	expect_placed(rig, 0, 0xffff - 14);
	expect_running(rig);
}

/* A Send at position 508. */
struct altered {
	const char *name;
	const char *hex;
	u16 fault;
	u32 payload_len;
	bool no_crc;
};

#define AFTER_MARKER	"00000000 00000000 00000001 00000000"

static const struct altered altered[] = {
	{ "CRC reversed", "00164143 00000004" AFTER_MARKER "00010203 2f3515dd", 0x2002 },
	{ "CRC omits the marker", "00164143 00000004" AFTER_MARKER "00010203 e374b6d9", 0x2002 },
	{ "wrong pointer", "00164143 00000008" AFTER_MARKER "00010203 010d4f73", 0x2003 },
	{ "reserved marker bits", "00164143 ffff0007" AFTER_MARKER "00010203 fc77e265", 0, 4 },
	{ "pad not zero", "00134143 00000004" AFTER_MARKER "00ffffff 12b6d202", 0, 1 },
	{ "junk for a CRC", "00164143 00000004" AFTER_MARKER "00010203 deadbeef", 0, 4, true },
};

KUNIT_ARRAY_PARAM_DESC(altered, altered, name);

static void receive_altered(struct rig *rig, const struct altered *vector, u32 cut)
{
	rig_attach(rig, (struct weft_mpa_terms) {
		.flags = RIG_MARKERS | (vector->no_crc ? 0 : WEFT_MPA_CRC),
	});
	rig_warp(rig, 508, 0);
	rig_post_recv(rig, 1, 64);
	peer_queue_octets(rig, vector->hex);
	rig->to_engine.position += 32;
	peer_queue(rig, 0, HEX_WRITE, 0, 0ULL);
	rig_offer(rig, cut);
	rig_run(rig);
}

/* Rows: MPA-1, MPA-2, MPA-3, MPA-6, MPA-8, MPA-10, MPA-12 */
static void judges_altered_fpdus_cut_anywhere(struct kunit *test)
{
	const struct altered *vector = test->param_value;
	struct rig *rig = test->priv;

	for (u32 cut = 0; cut < 32; cut++) {
		rig_reset(rig);
		receive_altered(rig, vector, cut);
		if (vector->fault) {
			expect_terminate(rig, vector->fault, ECHO_NONE);
			expect_received(rig, 1, WEFT_WC_FLUSHED);
			KUNIT_EXPECT_EQ(test, rig->memory[1], 0);
		} else {
			expect_message(rig, 1, vector->payload_len);
			expect_running(rig);
		}
		KUNIT_EXPECT_EQ(test, rig->host->counters[WEFT_COUNT_CRC_ERRORS],
				vector->fault == 0x2002);
		KUNIT_EXPECT_EQ(test, rig->host->counters[WEFT_COUNT_MARKER_ERRORS],
				vector->fault == 0x2003);
	}
}

/* Rows: MPA-11, MPA-12, RDMAP-16 */
static void damage_anywhere_is_a_crc_error(struct kunit *test)
{
	struct rig *rig = test->priv;

	/* Damage to the length field only makes the receiver wait. */
	for (u32 at = 2; at < 28; at++) {
		rig_reset(rig);
		rig_connect(test, 0);
		peer_queue(rig, 5, HEX_WRITE, RIG_STAG, RIG_TO);
		rig->input.data[at] ^= BIT(at % 8);
		peer_send(rig, 5, HEX_WRITE, RIG_STAG, RIG_TO + 8);
		expect_octets(rig, "0016" HEX_TERMINATE "20020000 7fe42585");
		expect_stopped(rig, WEFT_CAUSE_LOCAL | 0x2002);
		expect_placed(rig, 0, 0);
	}
}

/* Rows: MPA-3 */
static void sends_the_field_without_a_crc(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_attach(rig, (struct weft_mpa_terms) {});
	rig_do(rig, WEFT_OP_SEND, 0, 1);
	expect_octets(rig, "00134143 00000000 00000000 00000001 00000000 00000000 00000000");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(crc_is_that_of_iscsi),
	KUNIT_CASE_PARAM(matches_the_rfc, figures_gen_params),
	KUNIT_CASE(takes_the_rfcs_layout),
	KUNIT_CASE_PARAM(sends_markers, marker_vectors_gen_params),
	KUNIT_CASE_PARAM(receives_markers_cut_anywhere, marker_vectors_gen_params),
	KUNIT_CASE(a_boundary_marker_waits_for_its_fpdu),
	KUNIT_CASE_PARAM(directions_are_independent, directions_gen_params),
	KUNIT_CASE_PARAM(takes_many_fpdus_in_pieces_of_any_size, directions_gen_params),
	KUNIT_CASE_PARAM(takes_any_16_bit_length, directions_gen_params),
	KUNIT_CASE_PARAM(judges_altered_fpdus_cut_anywhere, altered_gen_params),
	KUNIT_CASE(damage_anywhere_is_a_crc_error),
	KUNIT_CASE(sends_the_field_without_a_crc),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_mpa", cases);

kunit_test_suite(suite);
