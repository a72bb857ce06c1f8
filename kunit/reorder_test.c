// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Segments that arrive out of order: what is placed at once, and what takes effect when. */
#include "engine/ddp_early.h"
#include "rig.h"

/* The first chunk is just short of the wrap. */
#define FIRST_SSN	0xfffe

static struct rig *connect_over_sctp(struct kunit *test)
{
	const struct weft_mpa_terms terms = { .ird = RIG_READS, .ord = RIG_READS };
	struct rig *rig = test->priv;

	rig_attach(rig, terms);
	host_open_session(rig->qp, &terms, FIRST_SSN);
	return rig;
}

/* The chunk that is @nth in the peer's order arrives. Its payload is the pattern's start. */
static __printf(4, 5) void arrives(struct rig *rig, u32 nth, u32 payload_len, const char *hex, ...)
{
	struct rig_buffer *sent = &rig->sent;
	va_list args;

	va_start(args, hex);
	rig_compose(rig, sent, payload_len, hex, args);
	va_end(args);
	put_unaligned_be16(FIRST_SSN + nth, rig->wanted.data);
	memcpy(rig->wanted.data + WENG_SSN_LEN, sent->data, sent->len);
	must_equal(host_offer_chunk(rig->qp, WENG_PPID_SEGMENT, rig->wanted.data,
				    WENG_SSN_LEN + sent->len), 0);
	rig_run(rig);
}

static void write_arrives(struct rig *rig, u32 nth, u32 offset, u32 length)
{
	arrives(rig, nth, length, HEX_WRITE, RIG_STAG, RIG_TO + offset);
}

static void expect_early(struct rig *rig, u64 count)
{
	must_equal(rig->host->counters[WEFT_COUNT_RX_OUT_OF_ORDER], count);
}

/* The memory at @offset holds the pattern from @from on. */
static void expect_pattern(struct rig *rig, u32 offset, u32 from, u32 length)
{
	must(!memcmp(rig->memory + offset, rig->source + from, length));
}

static void expect_nothing_waiting(struct rig *rig)
{
	must(!rig->qp->session->cost && !rig->qp->session->early);
	expect_running(rig);
}

/* Rows: SCTP-4 */
static void later_write_wins_whatever_the_order_of_arrival(struct kunit *test)
{
	static const u8 orders[][4] = { "012", "021", "102", "120", "201", "210" };
	static const u32 offsets[] = { 0, 10, 20 }, lengths[] = { 100, 50, 10 };

	for (u32 i = 0; i < ARRAY_SIZE(orders); i++) {
		struct rig *rig;

		rig_reset(test->priv);
		rig = connect_over_sctp(test);
		for (u32 k = 0; k < 3; k++) {
			u32 nth = orders[i][k] - '0';

			write_arrives(rig, nth, offsets[nth], lengths[nth]);
		}
		expect_pattern(rig, 0, 0, 10);
		expect_pattern(rig, 10, 0, 10);
		expect_pattern(rig, 20, 0, 10);
		expect_pattern(rig, 30, 20, 30);
		expect_pattern(rig, 60, 60, 40);
		expect_nothing_waiting(rig);
	}
}

static void placed_segment_costs_only_its_header(struct kunit *test)
{
	struct rig *rig = connect_over_sctp(test);

	for (u32 nth = 1; nth <= 100; nth++)
		write_arrives(rig, nth, 600 * nth, 600);
	expect_early(rig, 100);
	must(rig->qp->session->cost < 100 * 200);
	write_arrives(rig, 0, 0, 600);
	expect_nothing_waiting(rig);
}

static void scattered_writes_beyond_the_runs_wait_whole(struct kunit *test)
{
	struct rig *rig = connect_over_sctp(test);
	const u32 count = WENG_EARLY_RUNS + 2;

	for (u32 nth = 1; nth <= count; nth++)
		write_arrives(rig, nth, 16 * nth, 8);
	expect_early(rig, WENG_EARLY_RUNS);
	write_arrives(rig, 0, 0, 8);
	for (u32 nth = 0; nth <= count; nth++)
		expect_pattern(rig, 16 * nth, 0, 8);
	expect_nothing_waiting(rig);
}

/* Rows: SCTP-4 */
static void write_behind_an_invalidation_is_refused_in_its_turn(struct kunit *test)
{
	struct rig *rig = connect_over_sctp(test);
	struct weft_extent *extent = host_alloc(rig->host, sizeof(*extent));
	u32 stag = host_create_key(rig->host, HOST_PD, WEFT_REGION_FAST, 1);

	*extent = host_extent(rig->host, rig->memory + 64, 64);
	expect_sent(rig, rig_post(rig, (struct host_request) {
		.opcode = WEFT_OP_REGISTER, .stag = stag, .access = HOST_LOCAL | HOST_REMOTE,
		.length = 64, .extents = extent, .nr_extents = 1,
	}), WEFT_WC_SUCCESS);
	rig_post_recv(rig, 7, 8);

	arrives(rig, 1, 8, HEX_WRITE, stag, 0ULL);
	expect_running(rig);
	arrives(rig, 0, 0, "4144 %08x 00000000 00000001 00000000", stag);
	must_equal(expect_received(rig, 7, WEFT_WC_SUCCESS).invalidated, stag);
	must_equal(rig->qp->core.cause, WEFT_CAUSE_LOCAL | WEFT_TERM_TAGGED_STAG);
}

static void send_for_a_shared_queue_is_placed_once_it_has_its_receive(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_use_qp(rig, (struct host_qp_config) { .srq = host_create_srq(rig->host, 4, HOST_PD) });
	connect_over_sctp(test);
	rig_post_recv(rig, 7, 40);
	arrives(rig, 3, 10, HEX_SEND, 1, 30);
	arrives(rig, 0, 10, HEX_SEND_PART, 1, 0);
	expect_early(rig, 0);
	arrives(rig, 2, 10, HEX_SEND_PART, 1, 20);
	expect_early(rig, 1);
	expect_no_completion(rig);
	arrives(rig, 1, 10, HEX_SEND_PART, 1, 10);
	must_equal(expect_received(rig, 7, WEFT_WC_SUCCESS).length, 40);
	for (u32 offset = 0; offset < 40; offset += 10)
		expect_pattern(rig, offset, 0, 10);
}

static void response_is_placed_only_in_a_sink(struct kunit *test)
{
	struct rig *rig = connect_over_sctp(test);

	rig_do(rig, WEFT_OP_READ, 0, 16);
	arrives(rig, 1, 8, HEX_RESPONSE, RIG_STAG, RIG_TO + 9);
	arrives(rig, 2, 8, HEX_RESPONSE, RIG_STAG, RIG_TO - 1);
	expect_early(rig, 0);
	expect_placed(rig, 0, 0);
}

/* The peer answers one Read twice, and holds the second answer back for the next Read. */
static void response_from_before_its_read_does_not_count(struct kunit *test)
{
	struct rig *rig = connect_over_sctp(test);
	u32 tag = rig_do(rig, WEFT_OP_READ, 0, 8);

	arrives(rig, 2, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	arrives(rig, 0, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_sent(rig, tag, WEFT_WC_SUCCESS);
	tag = rig_do(rig, WEFT_OP_READ, 0, 8);
	write_arrives(rig, 1, 0, 0);
	expect_sent(rig, tag, WEFT_WC_LOCAL_PROTECTION);
}

static void response_is_not_placed_around_what_came_before_its_read(struct kunit *test)
{
	struct rig *rig = connect_over_sctp(test);
	u32 tag;

	write_arrives(rig, 2, 0, 8);
	memset(rig->memory, 0, 8);
	tag = rig_do(rig, WEFT_OP_READ, 0, 8);
	arrives(rig, 0, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_sent(rig, tag, WEFT_WC_SUCCESS);
	expect_pattern(rig, 0, 0, 8);
}

/* Rows: SCTP-5 */
static void empty_segments_cannot_pile_up(struct kunit *test)
{
	struct rig *rig = connect_over_sctp(test);
	u32 nth = 0;

	while (!rig->qp->session->ended) {
		must(rig->qp->session->cost <= 4 << 20);
		write_arrives(rig, ++nth, 0, 0);
	}
	must(nth > 8192 && nth <= 32768 && rig->qp->session->fault && !rig->qp->session->cost);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(later_write_wins_whatever_the_order_of_arrival),
	KUNIT_CASE(placed_segment_costs_only_its_header),
	KUNIT_CASE(scattered_writes_beyond_the_runs_wait_whole),
	KUNIT_CASE(write_behind_an_invalidation_is_refused_in_its_turn),
	KUNIT_CASE(send_for_a_shared_queue_is_placed_once_it_has_its_receive),
	KUNIT_CASE(response_is_placed_only_in_a_sink),
	KUNIT_CASE(response_from_before_its_read_does_not_count),
	KUNIT_CASE(response_is_not_placed_around_what_came_before_its_read),
	KUNIT_CASE(empty_segments_cannot_pile_up),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_reorder", cases);

kunit_test_suite(suite);
