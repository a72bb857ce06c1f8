// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How a stream opens, with or without a ready-to-receive message, and how it ends. */
#include "rig.h"

#define LOST		(WEFT_CAUSE_LOST | 0x2001)
#define NOWHERE		"00000001 00000000 00000000"
#define WRITE_RTR	"000ec140 00000001 00000000 00000000 ebd34c5f"
#define READ_RTR_ANSWER	"000ec142 00000001 00000000 00000000 21a3e83e"

static const struct rtr {
	const char *name;
	u8 kind;
	const char *hex;
} rtrs[] = {
	{ "Send", WEFT_RTR_SEND, "00124143 00000000 00000000 00000001 00000000 587be8c4" },
	{ "Write", WEFT_RTR_WRITE, WRITE_RTR },
	{ "Read", WEFT_RTR_READ,
	  "002e4141 00000000 00000001 00000001 00000000" NOWHERE "00000000" NOWHERE "27dbd7e7" },
};

KUNIT_ARRAY_PARAM_DESC(rtrs, rtrs, name);

static struct rig *connect_with_rtr(struct kunit *test, u8 flags, u8 kind)
{
	rig_attach(test->priv, (struct weft_mpa_terms) { WEFT_MPA_CRC | flags, kind, 1, 1 });
	return test->priv;
}

/* Rows: V2-10, V2-11 */
static void the_initiator_opens_with_its_rtr(struct kunit *test)
{
	const struct rtr *rtr = test->param_value;
	struct rig *rig = test->priv;

	rig_queue(rig, WEFT_OP_SEND, 0, 4);
	rig_queue(rig, WEFT_OP_READ, 0, 4);
	connect_with_rtr(test, 0, rtr->kind);
	expect_octets(rig, rtr->hex);
	expect_ulpdu(rig, 4, HEX_SEND, 1 + (rtr->kind == WEFT_RTR_SEND), 0);
	if (rtr->kind == WEFT_RTR_READ) {
		expect_silence(rig);
		peer_queue_octets(rig, READ_RTR_ANSWER);
		rig_run(rig);
	}
	expect_ulpdu(rig, 0, HEX_READ, 1 + (rtr->kind == WEFT_RTR_READ), RIG_STAG, RIG_TO, 4,
		     PEER_STAG, PEER_TO);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	rig_wait(rig, 1000);
	if (rtr->kind == WEFT_RTR_WRITE)
		expect_octets(rig, WRITE_RTR);
	expect_running(rig);
}

/* Rows: MPA-17, V2-10, V2-11 */
static void the_responder_waits_for_a_whole_rtr(struct kunit *test)
{
	const struct rtr *rtr = test->param_value;
	struct rig *rig = connect_with_rtr(test, WEFT_MPA_RESPONDER, rtr->kind);

	rig_post_recv(rig, 1, 64);
	rig_do(rig, WEFT_OP_WRITE, 0, 4);
	peer_queue_octets(rig, rtr->hex);
	while (rig->input.len) {
		rig_burst(rig);
		expect_running(rig);
		expect_no_event(rig, 0);
		rig_offer(rig, 1);
	}
	rig_run(rig);
	expect_event(rig, 0, WEFT_EVENT_QP_FIRST_FPDU, rig->qp->id);
	if (rtr->kind == WEFT_RTR_READ)
		expect_octets(rig, READ_RTR_ANSWER);
	expect_ulpdu(rig, 4, HEX_WRITE, PEER_STAG, PEER_TO);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	expect_running(rig);

	peer_send(rig, 0, HEX_SEND, 1 + (rtr->kind == WEFT_RTR_SEND), 0);
	expect_message(rig, 1, 0);
}

static void expect_rtr_after(struct rig *rig, u32 delay_ms)
{
	rig->qp->woken = true;
	rig_wait(rig, delay_ms - 1);
	expect_silence(rig);
	rig_wait(rig, 1);
	expect_octets(rig, WRITE_RTR);
}

/* Rows: MPA-8, PEER-12 */
static void an_unanswered_write_rtr_is_repeated(struct kunit *test)
{
	struct rig *rig = connect_with_rtr(test, RIG_MARKERS, WEFT_RTR_WRITE);

	expect_ulpdu(rig, 0, HEX_WRITE, 1, 0ULL);
	/* The peer can overlook this too. */
	rig_do(rig, WEFT_OP_WRITE, 0, 4);
	expect_ulpdu(rig, 4, HEX_WRITE, PEER_STAG, PEER_TO);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	expect_rtr_after(rig, 100);
	expect_rtr_after(rig, 2900);
	rig_wait(rig, 100000);
	expect_running(rig);

	rig_reset(rig);
	connect_with_rtr(test, 0, WEFT_RTR_WRITE);
	expect_octets(rig, WRITE_RTR);
	peer_send(rig, 0, HEX_WRITE, 0, 0ULL);
	rig_wait(rig, 1000);
	expect_running(rig);
}

/* Rows: MPA-17 */
static void a_bad_first_fpdu_draws_no_terminate(struct kunit *test)
{
	struct rig *rig = rig_connect(test, WEFT_MPA_RESPONDER | WEFT_MPA_TX_MARKERS);

	rig_do(rig, WEFT_OP_SEND, 0, 4);
	peer_queue_octets(rig, "000ec140 00000001 00000000 00000000 00000000");
	rig_run(rig);
	expect_stopped(rig, WEFT_CAUSE_LOCAL | 0x2002);
	expect_sent(rig, 0, WEFT_WC_FLUSHED);
}

/* Rows: V2-5, V2-10, V2-12 */
static void a_failed_start_up_sends_only_its_terminate(struct kunit *test)
{
	struct rig *rig = test->priv;

	for (u8 error = 0x05; error <= 0x07; error++) {
		struct weft_mpa_terms terms = { WEFT_MPA_CRC, WEFT_RTR_READ, .error = error };

		rig_reset(rig);
		rig_attach(rig, terms);
		expect_terminate(rig, 0x2000 | error, ECHO_NONE);
	}
}

static void attaches_once_and_within_the_limits(struct kunit *test)
{
	struct weft_mpa_terms ird = { .ird = WEFT_MAX_READS + 1 };
	struct weft_mpa_terms ord = { .ord = WEFT_MAX_READS + 1 };
	struct weft_mpa_terms most = { .ird = WEFT_MAX_READS, .ord = WEFT_MAX_READS };
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, weng_qp_attach(&rig->qp->core, &ird), -EINVAL);
	KUNIT_EXPECT_EQ(test, weng_qp_attach(&rig->qp->core, &ord), -EINVAL);
	KUNIT_EXPECT_FALSE(test, weft_ring_load(&rig->qp->sq.header->flags) & WEFT_RING_OPEN);
	KUNIT_EXPECT_EQ(test, weng_qp_attach(&rig->qp->core, &most), 0);
	KUNIT_EXPECT_TRUE(test, weft_ring_load(&rig->qp->sq.header->flags) & WEFT_RING_OPEN);
	KUNIT_EXPECT_EQ(test, weng_qp_attach(&rig->qp->core, &most), -EINVAL);
}

static void end_stream(struct rig *rig, bool in_order)
{
	weng_qp_stream_ended(&rig->qp->core, in_order);
	rig_run(rig);
}

static void close_qp(struct rig *rig, u32 opcode)
{
	must_equal(host_command(rig->host, opcode, rig->qp->id, NULL), 0);
	rig_run(rig);
}

/* Rows: MPA-11, MPA-13 */
static void a_fin_inside_an_fpdu_is_abortive(struct kunit *test)
{
	struct rig *rig = test->priv;

	for (u32 cut = 0; cut <= 28; cut++) {
		rig_reset(rig);
		rig_connect(test, 0);
		peer_queue(rig, 8, HEX_WRITE, RIG_STAG, RIG_TO);
		rig_offer(rig, cut);
		end_stream(rig, true);
		expect_stopped(rig, cut % 28 ? LOST : 0);
		expect_placed(rig, 0, cut == 28 ? 8 : 0);
	}
}

/* Rows: MPA-13 */
static void a_reset_or_a_fin_inside_a_message_is_abortive(struct kunit *test)
{
	static const char * const first_segments[] = {
		"0143 00000000 00000000 00000001 00000000",
		"8140 11223344 00000000 00001000",
		"8142 11223344 00000000 00001000",
		NULL
	};
	struct rig *rig = test->priv;

	for (u32 i = 0; i < ARRAY_SIZE(first_segments); i++) {
		rig_reset(rig);
		rig_connect(test, 0);
		rig_post_recv(rig, 1, 64);
		rig_do(rig, WEFT_OP_READ, 0, 64);
		take_ulpdu(rig);
		if (first_segments[i])
			peer_send(rig, 8, "%s", first_segments[i]);
		end_stream(rig, first_segments[i]);
		expect_stopped(rig, LOST);
		expect_sent(rig, 0, WEFT_WC_FLUSHED);
		expect_received(rig, 1, WEFT_WC_FLUSHED);
		KUNIT_EXPECT_EQ(test, rig->host->counters[WEFT_COUNT_CONNECTIONS_LOST], 1);
	}
}

/* Rows: DDP-15 */
static void a_graceful_close_finishes_what_was_queued(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_queue(rig, WEFT_OP_SEND, 0, 4);
	rig_queue(rig, WEFT_OP_READ, 0, 4);
	close_qp(rig, WEFT_CMD_CLOSE_QP);
	rig_do(rig, WEFT_OP_SEND, 0, 4);
	expect_ulpdu(rig, 4, HEX_SEND, 1, 0);
	take_ulpdu(rig);
	KUNIT_EXPECT_FALSE(test, rig->burst.finished);

	peer_send(rig, 4, HEX_RESPONSE, RIG_STAG, RIG_TO);
	KUNIT_EXPECT_TRUE(test, rig->burst.finished);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	expect_sent(rig, 1, WEFT_WC_SUCCESS);
	expect_running(rig);

	end_stream(rig, true);
	expect_stopped(rig, 0);
	expect_sent(rig, 2, WEFT_WC_FLUSHED);
}

static void no_terminate_follows_our_fin(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	close_qp(rig, WEFT_CMD_CLOSE_QP);
	peer_send(rig, 1, HEX_WRITE, 0xbad, 0ULL);
	expect_stopped(rig, WEFT_CAUSE_LOCAL | 0x1100);
}

static void an_abort_flushes_all_that_is_ever_posted(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	host_post_send(rig->qp, &(struct host_request) { .opcode = WEFT_OP_WRITE });
	rig_post_recv(rig, 0, 8);
	close_qp(rig, WEFT_CMD_ABORT_QP);
	expect_stopped(rig, 0);
	KUNIT_EXPECT_TRUE(test, rig->qp->core.abortive);

	for (u32 tag = 0; tag < 3; tag++) {
		expect_sent(rig, tag, WEFT_WC_FLUSHED);
		expect_received(rig, tag, WEFT_WC_FLUSHED);
		expect_no_completion(rig);
		rig_post_recv(rig, tag + 1, 8);
		rig_do(rig, WEFT_OP_SEND, 0, 8);
	}
	close_qp(rig, WEFT_CMD_ABORT_QP);
	expect_no_event(rig, 0);
	expect_silence(rig);
}

static void closing_an_idle_queue_pair_stops_it(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_post_recv(rig, 1, 8);
	close_qp(rig, WEFT_CMD_CLOSE_QP);
	expect_stopped(rig, 0);
	expect_received(rig, 1, WEFT_WC_FLUSHED);
}

static void a_reset_leaves_nothing_of_the_last_stream(struct kunit *test)
{
	struct rig *rig = rig_connect(test, RIG_MARKERS);

	rig_do(rig, WEFT_OP_READ, 0, 8);
	rig_do(rig, WEFT_OP_SEND, WEFT_SEND_FENCE, 8);
	take_ulpdu(rig);
	rig_post_recv(rig, 1, 8);
	rig_post_recv(rig, 2, 8);
	peer_queue_read(rig, RIG_SOURCE, RIG_TO, 8);
	peer_queue(rig, 0, HEX_SEND_PART, 1, 0);
	peer_queue_octets(rig, "00ff4143");
	rig_offer(rig, rig->input.len);

	weng_qp_discard(&rig->qp->core);
	weng_qp_reset(&rig->qp->core);
	KUNIT_EXPECT_FALSE(test, weft_ring_load(&rig->qp->sq.header->flags) & WEFT_RING_OPEN);
	expect_running(rig_connect(test, RIG_MARKERS));
	expect_no_event(rig, 0);

	expect_sent(rig, rig_do(rig, WEFT_OP_SEND, WEFT_SEND_FENCE, 3), WEFT_WC_SUCCESS);
	expect_ulpdu(rig, 3, HEX_SEND, 1, 0);
	rig_post_recv(rig, 3, 8);
	peer_send(rig, 5, HEX_SEND, 1, 0);
	expect_message(rig, 3, 5);
}

static void destruction_reports_nothing(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_READ, 0, 8);
	rig_post_recv(rig, 1, 8);
	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_QP, rig->qp->id, NULL), 0);
	expect_no_completion(rig);
	expect_no_event(rig, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(the_initiator_opens_with_its_rtr, rtrs_gen_params),
	KUNIT_CASE_PARAM(the_responder_waits_for_a_whole_rtr, rtrs_gen_params),
	KUNIT_CASE(an_unanswered_write_rtr_is_repeated),
	KUNIT_CASE(a_bad_first_fpdu_draws_no_terminate),
	KUNIT_CASE(a_failed_start_up_sends_only_its_terminate),
	KUNIT_CASE(attaches_once_and_within_the_limits),
	KUNIT_CASE(a_fin_inside_an_fpdu_is_abortive),
	KUNIT_CASE(a_reset_or_a_fin_inside_a_message_is_abortive),
	KUNIT_CASE(a_graceful_close_finishes_what_was_queued),
	KUNIT_CASE(no_terminate_follows_our_fin),
	KUNIT_CASE(an_abort_flushes_all_that_is_ever_posted),
	KUNIT_CASE(closing_an_idle_queue_pair_stops_it),
	KUNIT_CASE(a_reset_leaves_nothing_of_the_last_stream),
	KUNIT_CASE(destruction_reports_nothing),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_stream", cases);

kunit_test_suite(suite);
