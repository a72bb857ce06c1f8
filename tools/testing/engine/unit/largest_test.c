// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Messages of 2^32 - 1 octets. They take a second here, and minutes in an emulated kernel. */
#include "rig.h"

/* The region repeats one block, apart from its last, so that only the end can land there. */
#define NR_BLOCKS	((1ULL << 32) / RIG_LEN)

static u32 region_of_4_gib(struct rig *rig, void *repeated, void *last)
{
	struct weft_extent *extents = host_alloc(rig->host, NR_BLOCKS * sizeof(*extents));

	for (u32 i = 0; i < NR_BLOCKS; i++)
		extents[i] = host_extent(rig->host, i < NR_BLOCKS - 1 ? repeated : last, RIG_LEN);
	return host_create_region(rig->host, HOST_PD, HOST_ANY_ACCESS, RIG_TO, 1ULL << 32, extents,
				  NR_BLOCKS);
}

/* The queue pair is its own peer. */
static void loop_back(struct rig *rig)
{
	struct weng_burst *burst = &rig->burst;

	burst->buffer = rig->output.data;
	while (host_service(rig->qp)) {
		do {
			host_transmit(rig->qp, burst);
			must_equal(host_feed(rig->qp, burst->buffer, burst->length), burst->length);
		} while (burst->more);
	}
}

static const struct operation {
	const char *name;
	u8 opcode;
} operations[] = {
	{ "Send", WEFT_OP_SEND },
	{ "Write with immediate data", WEFT_OP_WRITE_IMMEDIATE },
	{ "Read", WEFT_OP_READ },
};

KUNIT_ARRAY_PARAM_DESC(operations, operations, name);

/* Rows: DDP-2 */
static void moves_the_largest_message(struct kunit *test)
{
	u8 opcode = ((const struct operation *)test->param_value)->opcode;
	struct rig *rig = test->priv;
	u8 *zeroes = host_alloc(rig->host, RIG_LEN), *dump = host_alloc(rig->host, RIG_LEN);
	struct host_sge from = { RIG_TO, U32_MAX, region_of_4_gib(rig, zeroes, rig->source) };
	struct host_sge to = { RIG_TO, U32_MAX, region_of_4_gib(rig, dump, rig->memory) };
	struct host_request request = {
		.opcode = opcode,
		.flags = WEFT_SEND_SIGNALED,
		.stag = opcode == WEFT_OP_READ ? from.stag : to.stag,
		.addr = RIG_TO,
		.sges = opcode == WEFT_OP_READ ? &to : &from,
		.num_sge = 1,
	};

	rig_attach(rig, (struct weft_mpa_terms) { .ird = 1, .ord = 1 });
	host_post_recv(rig->qp, 1, &to, 1);
	host_post_send(rig->qp, &request);
	loop_back(rig);

	KUNIT_EXPECT_EQ(test, expect_sent(rig, 0, WEFT_WC_SUCCESS).length, U32_MAX);
	if (opcode != WEFT_OP_READ)
		KUNIT_EXPECT_EQ(test, expect_received(rig, 1, WEFT_WC_SUCCESS).length, U32_MAX);
	expect_placed(rig, 0, RIG_LEN - 1);
	KUNIT_EXPECT_MEMEQ(test, dump, zeroes, RIG_LEN);
	expect_running(rig);
}

/* Rows: DDP-13 */
static void refuses_a_longer_send_whatever_the_room(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	u32 stag = region_of_4_gib(rig, rig->memory, rig->memory);
	struct host_sge sges[] = { { RIG_TO, U32_MAX, stag }, { RIG_TO, U32_MAX, stag } };

	host_post_recv(rig->qp, 1, sges, ARRAY_SIZE(sges));
	peer_send(rig, 8, HEX_SEND, 1, U32_MAX - 7);
	expect_terminate(rig, 0x1205, ECHO_DDP);
	expect_placed(rig, 0, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(moves_the_largest_message, operations_gen_params),
	KUNIT_CASE(refuses_a_longer_send_whatever_the_room),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_largest", cases);

kunit_test_suite(suite);
