// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Send and receive rings, whose other side may be hostile. */
#include "rig.h"

static bool asks_for_doorbell(const struct weft_ring *ring)
{
	return weft_ring_load(&ring->header->flags) & WEFT_RING_WAKE;
}

static void fill_and_drain(struct rig *rig, u32 first_msn)
{
	u32 first = weft_ring_load(&rig->qp->sq.header->producer);

	for (u32 i = 0; i < RIG_DEPTH; i++) {
		rig_queue(rig, WEFT_OP_SEND, 0, i);
		rig_post_recv(rig, first + i, i);
		peer_queue(rig, i, HEX_SEND, first_msn + i, 0);
	}
	rig_run(rig);
	for (u32 i = 0; i < RIG_DEPTH; i++) {
		expect_ulpdu(rig, i, HEX_SEND, first_msn + i, 0);
		KUNIT_EXPECT_EQ(rig->test, expect_sent(rig, first + i, 0).length, i);
		KUNIT_EXPECT_EQ(rig->test, expect_received(rig, first + i, 0).length, i);
	}
	expect_running(rig);
}

static void full_rings_pass_2_to_the_32(struct kunit *test)
{
	struct rig *rig = test->priv;

	for (u32 shared = 0; shared <= 1; shared++) {
		rig_use_qp(rig, (struct host_qp_config) {
			.send_cq = host_create_cq(rig->host, RIG_DEPTH, 0),
			.recv_cq = host_create_cq(rig->host, RIG_DEPTH, 0),
			.srq = shared ? host_create_srq(rig->host, RIG_DEPTH, HOST_PD) : NULL,
		});
		host_warp_queues(rig->qp, -RIG_DEPTH - 5);
		rig_connect(test, 0);
		for (u32 round = 0; round < 3; round++)
			fill_and_drain(rig, 1 + round * RIG_DEPTH);
	}
}

static void a_fault_is_traced_across_2_to_the_32(struct kunit *test)
{
	struct rig *rig = test->priv;

	host_warp_queues(rig->qp, -2);
	rig_connect(test, 0);
	rig_warp(rig, 0, -2);
	rig_do(rig, WEFT_OP_READ, 0, 1);
	for (u32 i = 0; i < 3; i++)
		rig_do(rig, WEFT_OP_SEND, 0, 1);
	peer_send(rig, 0, HEX_TERMINATE "1205c000 0013" HEX_SEND, 0, 0);
	for (u32 tag = -2; tag != 2; tag++)
		expect_sent(rig, tag, tag ? WEFT_WC_FLUSHED : WEFT_WC_REMOTE_REQUEST);
}

static void only_signalled_requests_complete(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	host_post_send(rig->qp, &(struct host_request) { .opcode = WEFT_OP_SEND });
	expect_sent(rig, rig_do(rig, WEFT_OP_SEND, 0, 1), WEFT_WC_SUCCESS);
	expect_no_completion(rig);
}

static void doorbells_are_asked_for_only_when_needed(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	KUNIT_EXPECT_TRUE(test, asks_for_doorbell(&rig->qp->sq));
	rig_queue(rig, WEFT_OP_WRITE, 0, 4096);
	rig->burst.room = 1024;
	rig_burst(rig);
	KUNIT_EXPECT_FALSE(test, asks_for_doorbell(&rig->qp->sq));
	rig_run(rig);
	KUNIT_EXPECT_TRUE(test, asks_for_doorbell(&rig->qp->sq));

	KUNIT_EXPECT_FALSE(test, asks_for_doorbell(&rig->qp->rq));
	peer_send(rig, 0, HEX_SEND, 1, 0);
	KUNIT_EXPECT_TRUE(test, asks_for_doorbell(&rig->qp->rq));
	rig_post_recv(rig, 1, 0);
	rig_run(rig);
	KUNIT_EXPECT_FALSE(test, asks_for_doorbell(&rig->qp->rq));
}

static void local_requests_do_not_hog_a_turn(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct host_request request = {
		.opcode = WEFT_OP_INVALIDATE,
		.stag = host_create_key(rig->host, HOST_PD, WEFT_REGION_FAST, 1),
	};

	rig_use_qp(rig, (struct host_qp_config) { .depth = 2048 });
	rig_connect(test, 0);
	for (u32 i = 0; i < 2047; i++)
		host_post_send(rig->qp, &request);
	rig_queue(rig, WEFT_OP_SEND, 0, 1);
	rig_burst(rig);
	KUNIT_EXPECT_TRUE(test, rig->burst.more && !rig->burst.length);
	rig_run(rig);
	expect_sent(rig, 2047, WEFT_WC_SUCCESS);
}

/* How far a producer moves, after one request that has yet to complete. */
static const struct leap {
	const char *name;
	u32 by;
} leaps[] = {
	{ "one too far", RIG_DEPTH + 1 },
	{ "half way round", 0x80000000 },
	{ "backwards", -1 },
};

KUNIT_ARRAY_PARAM_DESC(leaps, leaps, name);

static void leap(struct kunit *test, const struct weft_ring *ring)
{
	const struct leap *leap = test->param_value;
	__le32 *producer = &ring->header->producer;

	weft_ring_store(producer, weft_ring_load(producer) + leap->by);
}

static void a_hostile_send_index_stops_the_queue_pair(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_READ, 0, 1);
	take_ulpdu(rig);
	leap(test, &rig->qp->sq);
	rig->qp->woken = true;
	rig_run(rig);
	expect_local_fault(rig, 0, WEFT_WC_FLUSHED);
	expect_no_completion(rig);
}

static void a_hostile_receive_index_stops_the_queue_pair(struct kunit *test)
{
	struct rig *rig = test->priv;

	for (u32 shared = 0; shared <= 1; shared++) {
		rig_use_qp(rig, (struct host_qp_config) {
			.srq = shared ? host_create_srq(rig->host, RIG_DEPTH, HOST_PD) : NULL,
		});
		rig_connect(test, 0);
		rig_post_recv(rig, 1, 8);
		peer_send(rig, 4, HEX_SEND_PART, 1, 0);
		leap(test, &rig->qp->rq);
		peer_queue(rig, 0, HEX_SEND, 1, 4);
		peer_send(rig, 4, HEX_SEND, 2, 0);
		expect_message(rig, 1, 4);
		expect_terminate(rig, 0x0000, ECHO_NONE);
		expect_no_completion(rig);
	}
}

/* What is made of a request with two SGEs of four octets. The ring has room for four SGEs. */
static const struct spoilt {
	const char *name;
	u8 opcode;
	u8 flags;
	u8 num_sge;
	u32 length;
	u8 status;
} spoilt[] = {
	{ "a completion's opcode", WEFT_OP_RECEIVE, 0, 2, 8, WEFT_WC_LOCAL_OPERATION },
	{ "opcode 255", 255, 0, 2, 8, WEFT_WC_LOCAL_OPERATION },
	{ "SGEs past the stride", WEFT_OP_SEND, 0, 5, 8, WEFT_WC_LOCAL_OPERATION },
	{ "255 SGEs", WEFT_OP_WRITE, 0, 255, 8, WEFT_WC_LOCAL_OPERATION },
	{ "longer than its SGEs", WEFT_OP_SEND, 0, 2, 9, WEFT_WC_LOCAL_OPERATION },
	{ "shorter than its SGEs", WEFT_OP_SEND, 0, 2, 7, WEFT_WC_LOCAL_OPERATION },
	{ "65 octets inline", WEFT_OP_SEND, WEFT_SEND_INLINE, 0, 65, WEFT_WC_LOCAL_OPERATION },
	{ "4 GiB inline", WEFT_OP_SEND, WEFT_SEND_INLINE, 0, -1, WEFT_WC_LOCAL_OPERATION },
	{ "an inline Read", WEFT_OP_READ, WEFT_SEND_INLINE, 1, 4, WEFT_WC_LOCAL_OPERATION },
	{ "a Read with two sinks", WEFT_OP_READ, 0, 2, 8, WEFT_WC_LOCAL_OPERATION },
	{ "a short atomic", WEFT_OP_FETCH_ADD, 0, 1, 4, WEFT_WC_LOCAL_LENGTH },
};

KUNIT_ARRAY_PARAM_DESC(spoilt, spoilt, name);

/* Rows: RDMAP-18 */
static void a_hostile_send_entry_fails(struct kunit *test)
{
	struct host_sge sges[] = { { RIG_TO, 4, RIG_STAG }, { RIG_TO, 4, RIG_STAG } };
	const struct spoilt *how = test->param_value;
	struct rig *rig = test->priv;
	struct weft_send_entry *entry;

	/* In the last slot, so that an overrun leaves the ring. */
	host_warp_queues(rig->qp, RIG_DEPTH - 1);
	rig_connect(test, 0);
	entry = host_write_send(rig->qp, &(struct host_request) { .sges = sges, .num_sge = 2 });
	entry->opcode = how->opcode;
	entry->flags = how->flags;
	entry->num_sge = how->num_sge;
	entry->length = cpu_to_le32(how->length);
	host_publish_send(rig->qp);
	rig_run(rig);
	expect_local_fault(rig, RIG_DEPTH - 1, how->status);
}

static void lengths_that_add_up_to_4_gib_fail(struct kunit *test)
{
	struct host_sge sges[] = { { RIG_TO, 8, RIG_STAG }, { RIG_TO, -4, RIG_STAG } };
	struct rig *rig = rig_connect(test, 0);

	rig_post(rig, (struct host_request) { .sges = sges, .num_sge = 2 });
	expect_local_fault(rig, 0, WEFT_WC_LOCAL_OPERATION);
}

/* Rows: RDMAP-9 */
static void a_read_with_ord_0_fails(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_attach(rig, (struct weft_mpa_terms) { .ird = 1 });
	expect_local_fault(rig, rig_do(rig, WEFT_OP_READ, 0, 1), WEFT_WC_LOCAL_OPERATION);
}

static void a_hostile_receive_entry_has_no_room(struct kunit *test)
{
	static const u32 counts[] = { 5, 0x10000001, U32_MAX };
	struct rig *rig = test->priv;

	for (u32 i = 0; i < ARRAY_SIZE(counts); i++) {
		struct weft_recv_entry *entry;

		rig_reset(rig);
		entry = host_next_entry(&rig->qp->rq);
		rig_post_recv(rig, 1, 64);
		entry->num_sge = cpu_to_le32(counts[i]);
		peer_send(rig_connect(test, 0), 8, HEX_SEND, 1, 0);
		expect_terminate(rig, 0x1205, ECHO_DDP);
		expect_received(rig, 1, WEFT_WC_LOCAL_LENGTH);
		expect_placed(rig, 0, 0);
	}
}

static void entries_are_read_once(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct weft_send_entry *send = host_next_entry(&rig->qp->sq);
	struct weft_recv_entry *recv = host_next_entry(&rig->qp->rq);

	rig_queue(rig, WEFT_OP_SEND, 0, 252 + 251);
	rig->burst.room = 252 + 24;
	rig_burst(rig);
	rig_post_recv(rig, 1, 300);
	peer_queue(rig, 251, HEX_SEND_PART, 1, 0);
	rig_offer(rig, rig->input.len);

	memset(send, 0xff, rig->qp->sq.stride);
	memset(recv, 0xff, rig->qp->rq.stride);
	peer_send(rig, 49, HEX_SEND, 1, 251);
	expect_message(rig, 1, 300);
	expect_ulpdu(rig, 252, HEX_SEND_PART, 1, 0);
	take_ulpdu(rig);
	KUNIT_EXPECT_EQ(test, rig->ulpdu.len, 18 + 251);
	KUNIT_EXPECT_MEMEQ(test, rig->ulpdu.data + 18, rig->source + 252, 251);
	KUNIT_EXPECT_LE(test, expect_sent(rig, 0, WEFT_WC_SUCCESS).opcode, WEFT_OP_BIND);
}

static struct host_queue *connect_with_srq(struct kunit *test, struct host_queue *srq, u32 pd)
{
	struct rig *rig = test->priv;

	srq = srq ?: host_create_srq(rig->host, RIG_DEPTH, HOST_PD);
	rig_use_qp(rig, (struct host_qp_config) { .srq = srq, .pd = pd });
	rig_connect(test, 0);
	return srq;
}

static void a_shared_receive_goes_by_its_queues_pd(struct kunit *test)
{
	struct rig *rig = test->priv;

	connect_with_srq(test, NULL, HOST_PD + 1);
	rig_post_recv(rig, 1, 8);
	peer_send(rig, 8, HEX_SEND, 1, 0);
	expect_message(rig, 1, 8);
}

static void a_stop_flushes_only_the_shared_receive_in_use(struct kunit *test)
{
	struct host_queue *srq = connect_with_srq(test, NULL, HOST_PD);
	struct rig *rig = test->priv;

	rig_post_recv(rig, 1, 8);
	rig_post_recv(rig, 2, 8);
	peer_send(rig, 4, HEX_SEND_PART, 1, 0);
	must_equal(host_command(rig->host, WEFT_CMD_ABORT_QP, rig->qp->id, NULL), 0);
	expect_received(rig, 1, WEFT_WC_FLUSHED);
	expect_no_completion(rig);

	connect_with_srq(test, srq, HOST_PD);
	peer_send(rig, 8, HEX_SEND, 1, 0);
	expect_message(rig, 2, 8);
}

static void a_shared_receive_wakes_the_waiters_that_are_left(struct kunit *test)
{
	struct host_queue *srq = NULL;
	struct rig *rig = test->priv;
	struct host_qp *qps[3];

	for (u32 i = 0; i < ARRAY_SIZE(qps); i++) {
		srq = connect_with_srq(test, srq, HOST_PD);
		peer_send(rig, 8, HEX_SEND, 1, 0);
		qps[i] = rig->qp;
	}
	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_QP, qps[1]->id, NULL), 0);
	rig_post_recv(rig, 1, 8);
	KUNIT_EXPECT_TRUE(test, qps[0]->woken);
	rig_run(rig);
	expect_message(rig, 1, 8);
}

/* Rows: SEC-7 */
static void a_shared_queue_reports_its_limit_once(struct kunit *test)
{
	struct weft_command arm = { .queue.limit = cpu_to_le32(RIG_DEPTH + 1) };
	struct host_queue *srq = connect_with_srq(test, NULL, HOST_PD);
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, host_command(rig->host, WEFT_CMD_ARM_SRQ, srq->id, &arm), -EINVAL);
	arm.queue.limit = cpu_to_le32(3);
	must_equal(host_command(rig->host, WEFT_CMD_ARM_SRQ, srq->id, &arm), 0);
	for (u32 i = 0; i < 5; i++)
		rig_post_recv(rig, i, 0);
	for (u32 msn = 1; msn <= 5; msn++) {
		peer_send(rig, 0, HEX_SEND, msn, 0);
		if (5 - msn == 2)
			expect_event(rig, 0, WEFT_EVENT_SRQ_LIMIT, srq->id);
		expect_no_event(rig, 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(full_rings_pass_2_to_the_32),
	KUNIT_CASE(a_fault_is_traced_across_2_to_the_32),
	KUNIT_CASE(only_signalled_requests_complete),
	KUNIT_CASE(doorbells_are_asked_for_only_when_needed),
	KUNIT_CASE(local_requests_do_not_hog_a_turn),
	KUNIT_CASE_PARAM(a_hostile_send_index_stops_the_queue_pair, leaps_gen_params),
	KUNIT_CASE_PARAM(a_hostile_receive_index_stops_the_queue_pair, leaps_gen_params),
	KUNIT_CASE_PARAM(a_hostile_send_entry_fails, spoilt_gen_params),
	KUNIT_CASE(lengths_that_add_up_to_4_gib_fail),
	KUNIT_CASE(a_read_with_ord_0_fails),
	KUNIT_CASE(a_hostile_receive_entry_has_no_room),
	KUNIT_CASE(entries_are_read_once),
	KUNIT_CASE(a_shared_receive_goes_by_its_queues_pd),
	KUNIT_CASE(a_stop_flushes_only_the_shared_receive_in_use),
	KUNIT_CASE(a_shared_receive_wakes_the_waiters_that_are_left),
	KUNIT_CASE(a_shared_queue_reports_its_limit_once),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_rings", cases);

kunit_test_suite(suite);
