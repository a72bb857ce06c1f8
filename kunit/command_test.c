// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the engine's commands refuse. */
#include "rig.h"

#define FREE_ID		1000

static int run(struct kunit *test, u32 opcode, u32 id, const struct weft_command *cmd)
{
	struct rig *rig = test->priv;

	return host_command(rig->host, opcode, id, cmd);
}

static struct weft_ring_desc ring_at(struct rig *rig, u32 offset, u32 depth, u32 stride)
{
	return (struct weft_ring_desc) {
		.addr = cpu_to_le64(host_bus(rig->host, rig->memory) + offset),
		.depth = cpu_to_le32(depth),
		.stride = cpu_to_le32(stride),
	};
}

static void reports_its_version(struct kunit *test)
{
	struct weft_command cmd = { .opcode = cpu_to_le32(WEFT_CMD_QUERY) };
	struct weft_response resp = {};
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, weng_command(&rig->host->eng, &cmd, &resp), 0);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(resp.query.version), WEFT_RNIC_VERSION);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(resp.query.nr_vectors), HOST_VECTORS);
}

static void refuses_unknown_commands_and_objects(struct kunit *test)
{
	static const u32 opcodes[] = {
		WEFT_CMD_RESIZE_CQ, WEFT_CMD_DESTROY_CQ, WEFT_CMD_ARM_SRQ, WEFT_CMD_DESTROY_SRQ,
		WEFT_CMD_CLOSE_QP, WEFT_CMD_ABORT_QP, WEFT_CMD_DESTROY_QP, WEFT_CMD_DESTROY_REGION,
		WEFT_CMD_CHANGE_REGION,
	};

	KUNIT_EXPECT_EQ(test, run(test, 0, 1, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, run(test, U32_MAX, 1, NULL), -EOPNOTSUPP);
	for (u32 i = 0; i < ARRAY_SIZE(opcodes); i++)
		KUNIT_EXPECT_EQ(test, run(test, opcodes[i], FREE_ID, NULL), -EINVAL);
}

static const struct bad_ring {
	const char *name;
	u32 offset;
	u32 depth;
	u32 stride;
} bad_rings[] = {
	{ "no entries", 0, 0, 32 },
	{ "no power of two", 0, 3, 32 },
	{ "too deep", 0, 0x80000000, 32 },
	{ "no stride", 0, 4, 0 },
	{ "odd stride", 0, 4, 56 },
	{ "wide stride", 0, 4, 320 },
	{ "misaligned", 4, 4, 32 },
	{ "past its mapping", RIG_LEN - 248, 4, 32 },
};

KUNIT_ARRAY_PARAM_DESC(bad_rings, bad_rings, name);

static struct weft_command good_qp(struct rig *rig)
{
	return (struct weft_command) { .qp = {
		.sq = ring_at(rig, 0, 4, 48),
		.rq = ring_at(rig, 1024, 4, 16),
		.send_cq = cpu_to_le32(rig->send_cq->id),
		.recv_cq = cpu_to_le32(rig->recv_cq->id),
	} };
}

static void refuses_bad_rings(struct kunit *test)
{
	const struct bad_ring *bad = test->param_value;
	struct rig *rig = test->priv;
	struct weft_ring_desc ring = ring_at(rig, bad->offset, bad->depth, bad->stride);
	struct weft_command cmd = { .queue.ring = ring };

	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_CQ, FREE_ID, &cmd), -EINVAL);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_RESIZE_CQ, rig->send_cq->id, &cmd), -EINVAL);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_SRQ, FREE_ID, &cmd), -EINVAL);

	cmd = good_qp(rig);
	cmd.qp.rq = ring;
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_QP, FREE_ID, &cmd), -EINVAL);
	cmd = good_qp(rig);
	cmd.qp.sq = ring_at(rig, bad->offset, bad->depth, bad->stride == 32 ? 48 : bad->stride);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_QP, FREE_ID, &cmd), -EINVAL);
}

static void refuses_taken_ids_and_missing_vectors(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct weft_command cmd = { .queue.ring = ring_at(rig, 0, 4, 16) };

	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_EQ, 0, &cmd), -EBUSY);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_EQ, HOST_VECTORS, &cmd), -EINVAL);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_SRQ, FREE_ID, &cmd), 0);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_SRQ, FREE_ID, &cmd), -EBUSY);

	cmd.queue.ring = ring_at(rig, 0, 4, 32);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_CQ, rig->send_cq->id, &cmd), -EBUSY);
	cmd.queue.vector = cpu_to_le32(HOST_VECTORS);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_CQ, FREE_ID, &cmd), -EINVAL);
}

static void a_queue_pair_needs_its_queues(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct weft_command cmd;
	__le32 *ids[] = { &cmd.qp.send_cq, &cmd.qp.recv_cq, &cmd.qp.srq };

	for (u32 i = 0; i < ARRAY_SIZE(ids); i++) {
		cmd = good_qp(rig);
		*ids[i] = cpu_to_le32(FREE_ID);
		KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_QP, FREE_ID, &cmd), -EINVAL);
	}
	cmd = good_qp(rig);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_QP, rig->qp->id, &cmd), -EBUSY);
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_QP, FREE_ID, &cmd), 0);
}

static void queues_outlive_their_users(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct host_queue *srq = host_create_srq(rig->host, 4, HOST_PD);

	rig_use_qp(rig, (struct host_qp_config) { .srq = srq });
	for (int err = -EBUSY, round = 0; round < 2; round++) {
		KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_DESTROY_SRQ, srq->id, NULL), err);
		KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_DESTROY_CQ, rig->send_cq->id, NULL), err);
		KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_DESTROY_CQ, rig->recv_cq->id, NULL), err);
		if (err)
			err = run(test, WEFT_CMD_DESTROY_QP, rig->qp->id, NULL);
	}
}

/* Each is one step from a fixed region of 16 octets in two extents of 8. */
static const struct bad_region {
	const char *name;
	u8 kind;
	u32 nr_extents;
	u32 list_offset;
	u64 second_length;
	u64 addr;
} bad_regions[] = {
	{ "unknown kind", WEFT_REGION_WINDOW_2 + 1, 2, 0, 8 },
	{ "too few extents", WEFT_REGION_FIXED, 1, 0, 8 },
	{ "too many extents", WEFT_REGION_FIXED, U32_MAX, 0, 8 },
	{ "too many for a fast one", WEFT_REGION_FAST, WEFT_MAX_FAST_EXTENTS + 1, 0, 8 },
	{ "misaligned list", WEFT_REGION_FIXED, 2, 4, 8 },
	{ "unmapped list", WEFT_REGION_FIXED, 2, RIG_LEN - 24, 8 },
	{ "short extents", WEFT_REGION_FIXED, 2, 0, 7 },
	{ "empty extent", WEFT_REGION_FIXED, 2, 0, 0 },
	{ "extents that wrap", WEFT_REGION_FIXED, 2, 0, U64_MAX },
	{ "addresses that wrap", WEFT_REGION_FIXED, 2, 0, 8, U64_MAX - 14 },
};

KUNIT_ARRAY_PARAM_DESC(bad_regions, bad_regions, name);

static void refuses_bad_regions(struct kunit *test)
{
	const struct bad_region *bad = test->param_value;
	struct rig *rig = test->priv;
	struct weft_extent extents[] = {
		host_extent(rig->host, rig->source, 8),
		host_extent(rig->host, rig->source, bad->second_length),
	};
	struct weft_command cmd = { .region = {
		.addr = cpu_to_le64(bad->addr),
		.length = cpu_to_le64(16),
		.extents = cpu_to_le64(host_bus(rig->host, rig->memory) + bad->list_offset),
		.nr_extents = cpu_to_le32(bad->nr_extents),
		.kind = bad->kind,
	} };

	memcpy(rig->memory + bad->list_offset % 8, extents, sizeof(extents));
	KUNIT_EXPECT_EQ(test, run(test, WEFT_CMD_CREATE_REGION, 0, &cmd), -EINVAL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(reports_its_version),
	KUNIT_CASE(refuses_unknown_commands_and_objects),
	KUNIT_CASE_PARAM(refuses_bad_rings, bad_rings_gen_params),
	KUNIT_CASE(refuses_taken_ids_and_missing_vectors),
	KUNIT_CASE(a_queue_pair_needs_its_queues),
	KUNIT_CASE(queues_outlive_their_users),
	KUNIT_CASE_PARAM(refuses_bad_regions, bad_regions_gen_params),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_commands", cases);

kunit_test_suite(suite);
