// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Allocations that fail. LeakSanitizer sees to what is left behind. */
#include "rig.h"

static void creation_fails_cleanly_at_each_allocation(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct weft_ring ring;
	struct weft_command queue = { .queue.ring = host_ring(rig->host, &ring, 4, 32) };
	struct weft_command region = { .region.kind = WEFT_REGION_FAST };
	struct weft_command qp = { .qp = {
		.sq = host_ring(rig->host, &ring, 4, 48),
		.rq = host_ring(rig->host, &ring, 4, 16),
		.send_cq = cpu_to_le32(rig->send_cq->id),
		.recv_cq = cpu_to_le32(rig->recv_cq->id),
	} };
	const struct {
		u32 opcode;
		const struct weft_command *arguments;
	} commands[] = {
		{ WEFT_CMD_CREATE_CQ, &queue },
		{ WEFT_CMD_CREATE_SRQ, &queue },
		{ WEFT_CMD_CREATE_QP, &qp },
		{ WEFT_CMD_CREATE_REGION, &region },
	};

	for (u32 i = 0; i < ARRAY_SIZE(commands); i++) {
		u32 nth = 0;
		int err;

		do {
			failing_allocations = 1ULL << nth++;
			err = host_command(rig->host, commands[i].opcode, 99,
					   commands[i].arguments);
			KUNIT_EXPECT_EQ(test, err, failing_allocations ? 0 : -ENOMEM);
		} while (!failing_allocations);
		failing_allocations = 0;
		KUNIT_EXPECT_GE(test, nth, 2);
	}
}

/* Rows: V2-12 */
static void a_terminate_at_attach_needs_no_memory(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct weft_mpa_terms terms = { .error = 0x05 };

	failing_allocations = U64_MAX;
	KUNIT_EXPECT_EQ(test, weng_qp_attach(&rig->qp->core, &terms), 0);
	failing_allocations = 0;
	rig_run(rig);
	expect_terminate(rig, 0x2005, ECHO_NONE);
}

/* Offers the input up to @end, while @failing allocations fail. */
static void offer_until(struct rig *rig, u32 end, u64 failing)
{
	struct rig_buffer *input = &rig->input;

	failing_allocations = failing;
	host_service(rig->qp);
	if (!weng_qp_held(&rig->qp->core))
		input->at += host_feed(rig->qp, input->data + input->at, end - input->at);
	failing_allocations = 0;
}

static void a_cut_fpdu_waits_for_memory(struct kunit *test)
{
	struct rig *rig = test->priv;

	/* First with nothing staged, and then with a stage that is too small. */
	for (u32 staged = 0; staged <= 1; staged++) {
		rig_reset(rig);
		peer_queue(rig_connect(test, 0), 5000, HEX_WRITE, RIG_STAG, RIG_TO);
		offer_until(rig, staged, 0);
		for (u32 tries = 0; tries < 3; tries++) {
			offer_until(rig, 4000, U64_MAX);
			KUNIT_EXPECT_TRUE(test, weng_qp_held(&rig->qp->core));
			KUNIT_EXPECT_FALSE(test, rig->qp->woken);
			host_now_ms += 1000;
		}

		/* The one allocation that may sleep is enough. */
		offer_until(rig, 4000, U64_MAX << 1);
		KUNIT_EXPECT_EQ(test, rig->input.at, 4000);
		rig_run(rig);
		expect_placed(rig, 0, 5000);
		expect_running(rig);
	}
}

static void a_read_waits_for_memory(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	peer_queue_read(rig, RIG_STAG, RIG_TO, 8);
	offer_until(rig, rig->input.len, U64_MAX);
	KUNIT_EXPECT_TRUE(test, weng_qp_held(&rig->qp->core));
	KUNIT_EXPECT_EQ(test, rig->input.at, 0);

	rig_wait(rig, 10);
	KUNIT_EXPECT_EQ(test, rig->input.at, rig->input.len);
	KUNIT_EXPECT_EQ(test, rig->output.len, 2 + DDP_TAGGED_LEN + 8 + 4);
	KUNIT_EXPECT_FALSE(test, weng_qp_stopped(&rig->qp->core));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(creation_fails_cleanly_at_each_allocation),
	KUNIT_CASE(a_terminate_at_attach_needs_no_memory),
	KUNIT_CASE(a_cut_fpdu_waits_for_memory),
	KUNIT_CASE(a_read_waits_for_memory),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_no_memory", cases);

kunit_test_suite(suite);
