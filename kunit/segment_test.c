// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How messages are cut into DDP segments, and how those fill TCP's. */
#include "engine/mpa.h"
#include "rig.h"

struct emss {
	const char *name;
	u32 emss;
	u32 mulpdu[2];			/* without markers, and with them */
};

static const struct emss sizes[] = {
	{ "100", 100, { 128, 128 } },
	{ "536", 536, { 530, 522 } },
	{ "1448", 1448, { 1442, 1430 } },
	{ "1459", 1459, { 1450, 1438 } },
	{ "1460", 1460, { 1454, 1442 } },
	{ "8948", 8948, { 8942, 8870 } },
	{ "64776", 64776, { 64768, 64262 } },
	{ "65483", 65483, { 64768, 64768 } },
};

KUNIT_ARRAY_PARAM_DESC(sizes, sizes, name);

/* Rows: MPA-9 */
static void mulpdu_follows_the_formula(struct kunit *test)
{
	const struct emss *size = test->param_value;

	KUNIT_EXPECT_EQ(test, mpa_mulpdu(size->emss, false), size->mulpdu[0]);
	KUNIT_EXPECT_EQ(test, mpa_mulpdu(size->emss, true), size->mulpdu[1]);
}

/* How far the check of a run of equal messages has come. */
struct progress {
	u32 length;			/* of each */
	u32 mulpdu;
	bool tagged;
	u32 messages;
	u32 offset;
};

static void check_segment(struct rig *rig, struct progress *progress)
{
	u32 header_len = progress->tagged ? 14 : 18, payload_len = rig->ulpdu.len - header_len;
	bool last = progress->offset + payload_len == progress->length;
	const u8 *ulpdu = rig->ulpdu.data;

	must(rig->ulpdu.len <= progress->mulpdu && payload_len);
	must_equal(ulpdu[0], (progress->tagged ? 0x81 : 0x01) | (last ? 0x40 : 0));
	if (progress->tagged)
		must(get_unaligned_be32(ulpdu + 2) == PEER_STAG &&
		     get_unaligned_be64(ulpdu + 6) == PEER_TO + progress->offset);
	else
		must(get_unaligned_be32(ulpdu + 10) == progress->messages + 1 &&
		     get_unaligned_be32(ulpdu + 14) == progress->offset);
	must(!memcmp(ulpdu + header_len, rig->source + progress->offset, payload_len));

	progress->offset = last ? 0 : progress->offset + payload_len;
	progress->messages += last;
}

/* No FPDU may straddle two TCP segments, unless a segment cannot hold the least MULPDU. */
static void check_burst(struct rig *rig, struct progress *progress)
{
	u32 mss = rig->burst.mss;

	rig_burst(rig);
	must(rig->burst.length);
	for (u32 at = 0; at < rig->burst.length;) {
		u32 size = take_ulpdu(rig);

		must(mss < 140 || at / mss == (at + size - 1) / mss);
		check_segment(rig, progress);
		at += size;
	}
}

static void send_and_check(struct rig *rig, u32 count, struct progress progress)
{
	for (u32 i = 0; i < count; i++)
		rig_queue(rig, progress.tagged ? WEFT_OP_WRITE : WEFT_OP_SEND, 0, progress.length);
	while (progress.messages < count)
		check_burst(rig, &progress);
	for (struct host_completion completion; count--;)
		must(host_poll(rig->send_cq, &completion) && !completion.status);
	expect_running(rig);
}

/* Rows: MPA-9, MPA-10, DDP-1, DDP-2 */
static void segments_fit_and_start_on_fpdus(struct kunit *test)
{
	const struct emss *size = test->param_value;
	struct rig *rig = test->priv;

	for (u32 kind = 0; kind < 4; kind++) {
		bool markers = kind & 1;

		rig_reset(rig);
		rig_connect(test, markers ? RIG_MARKERS : 0);
		rig->burst.mss = size->emss;
		rig->burst.room = min(size->emss * 5 + 7, 0x10000U);
		send_and_check(rig, 3, (struct progress) {
			.length = min(size->emss * 7 + 1, 0x10000U),
			.mulpdu = size->mulpdu[markers],
			.tagged = kind & 2,
		});
	}
}

/* Rows: MPA-9, MPA-10 */
static void segments_fit_wherever_the_markers_are(struct kunit *test)
{
	struct rig *rig = rig_connect(test, RIG_MARKERS);

	rig->burst.mss = 536;
	rig->burst.room = 4096;
	for (u32 position = 0; position < 512; position += 4) {
		rig_warp(rig, position, 0);
		send_and_check(rig, 2, (struct progress) { .length = 777, .mulpdu = 522 });
	}
}

/* Rows: MPA-9, MPA-10 */
static void bulk_fills_each_segment_as_the_mss_changes(struct kunit *test)
{
	struct progress progress = { .length = RIG_LEN, .mulpdu = 1442, .tagged = true };
	struct rig *rig = rig_connect(test, 0);

	rig_queue(rig, WEFT_OP_WRITE, 0, RIG_LEN);
	rig->burst = (struct weng_burst) { .room = 20 * 1448 + 100, .mss = 1448 };
	check_burst(rig, &progress);
	KUNIT_EXPECT_EQ(test, rig->burst.length, 20 * 1448);
	KUNIT_EXPECT_EQ(test, progress.offset, 20 * (1442 - 14));
	KUNIT_EXPECT_TRUE(test, rig->burst.more);

	rig->burst = (struct weng_burst) { .room = 10 * 536, .mss = 536 };
	progress.mulpdu = 530;
	check_burst(rig, &progress);
	KUNIT_EXPECT_EQ(test, rig->burst.length, 10 * 536);
	KUNIT_EXPECT_EQ(test, rig->host->counters[WEFT_COUNT_TX_FPDUS], 30);
	KUNIT_EXPECT_EQ(test, rig->host->counters[WEFT_COUNT_TX_BYTES], 20 * 1448 + 10 * 536);
}

/* Rows: MPA-10 */
static void small_messages_share_a_segment(struct kunit *test)
{
	struct progress progress = { .length = 64, .mulpdu = 1442 };
	struct rig *rig = rig_connect(test, 0);

	rig->burst.mss = 1448;
	for (u32 i = 0; i < RIG_DEPTH; i++)
		rig_queue(rig, WEFT_OP_SEND, 0, 64);
	check_burst(rig, &progress);
	KUNIT_EXPECT_EQ(test, progress.messages, RIG_DEPTH);
	KUNIT_EXPECT_FALSE(test, rig->burst.more);
}

static void a_burst_without_room_loses_nothing(struct kunit *test)
{
	struct rig *rig = rig_connect(test, RIG_MARKERS);

	rig_queue(rig, WEFT_OP_SEND, 0, 4);
	for (rig->burst.room = 1; rig->burst.room < 32; rig->burst.room++) {
		rig_burst(rig);
		KUNIT_EXPECT_TRUE(test, rig->burst.more && !rig->burst.length);
	}
	rig_burst(rig);
	expect_ulpdu(rig, 4, HEX_SEND, 1, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(mulpdu_follows_the_formula, sizes_gen_params),
	KUNIT_CASE_PARAM(segments_fit_and_start_on_fpdus, sizes_gen_params),
	KUNIT_CASE(segments_fit_wherever_the_markers_are),
	KUNIT_CASE(bulk_fills_each_segment_as_the_mss_changes),
	KUNIT_CASE(small_messages_share_a_segment),
	KUNIT_CASE(a_burst_without_room_loses_nothing),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_segments", cases);

kunit_test_suite(suite);
