// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion and event rings: arming, overflow and resizing. */
#include "rig.h"

static void expect_notified(struct rig *rig, struct host_queue *cq, bool notified)
{
	if (notified)
		expect_event(rig, RIG_CQ_VECTOR, WEFT_EVENT_CQ_COMPLETION, cq->id);
	expect_no_event(rig, RIG_CQ_VECTOR);
}

static void arming_brings_one_event_for_the_next_entry(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_WRITE, 0, 1);
	for (u32 round = 1; round <= 3; round++) {
		for (u32 i = 0; i < round; i++)
			host_arm(rig->send_cq, false);
		expect_notified(rig, rig->send_cq, false);
		rig_do(rig, WEFT_OP_WRITE, 0, 1);
		rig_do(rig, WEFT_OP_WRITE, 0, 1);
		expect_notified(rig, rig->send_cq, true);
		KUNIT_EXPECT_EQ(test, rig->host->raised[RIG_CQ_VECTOR], round);
	}
	KUNIT_EXPECT_EQ(test, rig->host->raised[0], 0);
}

static void receive_with_opcode(struct rig *rig, u32 opcode, u32 msn)
{
	struct host_request bind = {
		.opcode = WEFT_OP_BIND,
		.stag = host_create_key(rig->host, HOST_PD, WEFT_REGION_WINDOW_2, 0),
		.access = HOST_REMOTE,
		.addr = RIG_TO,
		.length = 1,
		.region_stag = RIG_STAG,
	};

	rig_post(rig, bind);
	rig_post_recv(rig, msn, 8);
	peer_send(rig, 8, "414%x %08x 00000000 %08x 00000000", opcode, bind.stag, msn);
	expect_received(rig, msn, WEFT_WC_SUCCESS);
}

/* Rows: RDMAP-4, EXT-1 */
static void solicited_arming_waits_for_solicited_events_and_errors(struct kunit *test)
{
	static const u8 plain[] = { 3, 4, 8 }, solicited[] = { 5, 6, 9 };
	struct rig *rig = rig_connect(test, 0);
	u32 msn = 0;

	for (u32 i = 0; i < ARRAY_SIZE(plain); i++) {
		host_arm(rig->recv_cq, true);
		receive_with_opcode(rig, plain[i], ++msn);
		expect_notified(rig, rig->recv_cq, false);
		receive_with_opcode(rig, solicited[i], ++msn);
		expect_notified(rig, rig->recv_cq, true);
		receive_with_opcode(rig, solicited[i], ++msn);
		expect_notified(rig, rig->recv_cq, false);
	}

	host_arm(rig->recv_cq, true);
	rig_post_recv(rig, 0, 0);
	peer_send(rig, 1, HEX_SEND, ++msn, 0);
	expect_notified(rig, rig->recv_cq, true);
}

static void one_event_serves_both_kinds_of_arming(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	host_arm(rig->recv_cq, false);
	host_arm(rig->recv_cq, true);
	receive_with_opcode(rig, 3, 1);
	expect_notified(rig, rig->recv_cq, true);
	receive_with_opcode(rig, 5, 2);
	expect_notified(rig, rig->recv_cq, false);
}

static struct rig *connect_with_small_cq(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_use_qp(rig, (struct host_qp_config) {
		.send_cq = host_create_cq(rig->host, 4, RIG_CQ_VECTOR),
	});
	return rig_connect(test, 0);
}

static void complete_writes(struct rig *rig, u32 count)
{
	while (count--) {
		rig_do(rig, WEFT_OP_WRITE, 0, 1);
		expect_ulpdu(rig, 1, HEX_WRITE, PEER_STAG, PEER_TO);
	}
}

static void expect_overflow(struct rig *rig)
{
	complete_writes(rig, 1);
	expect_terminate(rig, 0x0000, ECHO_NONE);
	expect_event(rig, RIG_CQ_VECTOR, WEFT_EVENT_CQ_OVERFLOW, rig->send_cq->id);
	KUNIT_EXPECT_EQ(rig->test, rig->host->counters[WEFT_COUNT_CQ_OVERFLOWS], 1);
}

/* Rows: SEC-6 */
static void an_overflow_overwrites_nothing_and_spares_other_streams(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_qp *bystander = rig->qp;

	connect_with_small_cq(test);
	complete_writes(rig, 4);
	expect_no_event(rig, RIG_CQ_VECTOR);
	expect_overflow(rig);
	for (u32 tag = 0; tag < 4; tag++)
		expect_sent(rig, tag, WEFT_WC_SUCCESS);

	/* A completion was lost, so the CQ is of no more use. */
	rig_do(rig, WEFT_OP_WRITE, 0, 1);
	expect_no_completion(rig);
	expect_no_event(rig, RIG_CQ_VECTOR);
	KUNIT_EXPECT_FALSE(test, weng_qp_stopped(&bystander->core));
}

static void a_consumer_index_that_runs_ahead_is_an_overflow(struct kunit *test)
{
	struct rig *rig = connect_with_small_cq(test);

	weft_ring_store(&rig->send_cq->ring.header->consumer, 1);
	KUNIT_EXPECT_EQ(test, host_resize_cq(rig->send_cq, 64), -EINVAL);
	expect_overflow(rig);
}

static void the_producer_index_is_not_read_back(struct kunit *test)
{
	struct rig *rig = connect_with_small_cq(test);

	weft_ring_store(&rig->send_cq->ring.header->producer, 0x12345677);
	complete_writes(rig, 1);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	expect_running(rig);
}

static void resizing_keeps_the_entries_and_the_arming(struct kunit *test)
{
	struct rig *rig = connect_with_small_cq(test);

	host_warp_queues(rig->qp, -2);
	complete_writes(rig, 4);
	expect_sent(rig, -2, WEFT_WC_SUCCESS);
	host_arm(rig->send_cq, false);
	KUNIT_EXPECT_EQ(test, host_resize_cq(rig->send_cq, 2), -EINVAL);
	KUNIT_EXPECT_EQ(test, host_resize_cq(rig->send_cq, 8), 0);

	complete_writes(rig, 5);
	expect_notified(rig, rig->send_cq, true);
	for (u32 tag = -1; tag != 5; tag++)
		expect_sent(rig, tag, WEFT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, host_resize_cq(rig->send_cq, 2), 0);
	expect_sent(rig, 5, WEFT_WC_SUCCESS);
	expect_sent(rig, 6, WEFT_WC_SUCCESS);
	expect_running(rig);
}

/* Makes an event, and returns its queue pair's id. */
static u32 stop_another(struct rig *rig)
{
	rig_use_qp(rig, (struct host_qp_config) { rig->send_cq, rig->recv_cq });
	must_equal(host_command(rig->host, WEFT_CMD_ABORT_QP, rig->qp->id, NULL), 0);
	return rig->qp->id;
}

static void events_wait_while_their_ring_is_full(struct kunit *test)
{
	struct rig *rig = test->priv;
	const struct weft_ring *ring = &rig->host->eqs[0];
	u32 ids[11], gone = 6;

	host_warp_events(rig->host, -3);
	for (u32 i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = stop_another(rig);
	KUNIT_EXPECT_EQ(test, weft_ring_load(&ring->header->producer), ring->depth - 3);
	KUNIT_EXPECT_EQ(test, weft_ring_load(&ring->header->flags), WEFT_RING_WAKE);

	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_QP, ids[gone], NULL), 0);
	for (u32 i = 0; i < ARRAY_SIZE(ids); i++)
		if (i != gone)
			expect_event(rig, 0, WEFT_EVENT_QP_STOPPED, ids[i]);
	expect_no_event(rig, 0);
	KUNIT_EXPECT_EQ(test, weft_ring_load(&ring->header->flags), 0);
}

static void one_objects_events_keep_their_order(struct kunit *test)
{
	struct rig *rig = rig_connect(test, WEFT_MPA_RESPONDER);

	peer_send(rig, 1, HEX_WRITE, 0xbad, 0ULL);
	expect_event(rig, 0, WEFT_EVENT_QP_FIRST_FPDU, rig->qp->id);
	expect_terminate(rig, 0x1100, ECHO_DDP);
	KUNIT_EXPECT_EQ(test, rig->host->raised[0], 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(arming_brings_one_event_for_the_next_entry),
	KUNIT_CASE(solicited_arming_waits_for_solicited_events_and_errors),
	KUNIT_CASE(one_event_serves_both_kinds_of_arming),
	KUNIT_CASE(an_overflow_overwrites_nothing_and_spares_other_streams),
	KUNIT_CASE(a_consumer_index_that_runs_ahead_is_an_overflow),
	KUNIT_CASE(the_producer_index_is_not_read_back),
	KUNIT_CASE(resizing_keeps_the_entries_and_the_arming),
	KUNIT_CASE(events_wait_while_their_ring_is_full),
	KUNIT_CASE(one_objects_events_keep_their_order),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_completions", cases);

kunit_test_suite(suite);
