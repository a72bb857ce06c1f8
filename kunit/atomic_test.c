// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The atomic operations of RFC 7306, as the target and as the requester. */
#include "rig.h"

#define FETCH_ADD	0
#define COMPARE_SWAP	2

static const struct peer_atomic add_one = { FETCH_ADD, 1, 0, 0, ~0ULL };

static const struct atomic_vector {
	const char *name;
	u64 old;
	struct peer_atomic atomic;
	u64 new;
} vectors[] = {
	{ "add with a carry", 0xffffffff, { FETCH_ADD, 1 }, 0x100000000 },
	{ "add in two fields", 0xffffffff, { FETCH_ADD, 1, 0x8000000080000000 }, 0 },
	{ "add that wraps", ~0ULL, { FETCH_ADD, 1 }, 0 },
	{ "add in eight fields", 0x01ff7f80ff00fe10,
	  { FETCH_ADD, 0x0101018001010320, 0x8080808080808080 }, 0x0200800000010130 },
	{ "add ignores the comparison", 5, { FETCH_ADD, 1, 0, 9, ~0ULL }, 6 },
	{ "reserved bits", 5, { 0xfffffff0, 1 }, 6 },
	{ "masked swap", 0x1122334455667788,
	  { COMPARE_SWAP, ~0ULL, 0xffff000000000000, 0x88, 0xff }, 0xffff334455667788 },
	{ "swap that fails", 0x1122334455667788, { COMPARE_SWAP, ~0ULL, ~0ULL, 0x89, 0xff },
	  0x1122334455667788 },
};

KUNIT_ARRAY_PARAM_DESC(vectors, vectors, name);

static u64 *words(const struct rig *rig)
{
	return (u64 *)rig->memory;
}

/* Rows: EXT-1, EXT-2, EXT-3, EXT-4, EXT-5, EXT-6 */
static void computes_in_the_memorys_byte_order(struct kunit *test)
{
	const struct atomic_vector *vector = test->param_value;
	struct rig *rig = rig_connect(test, 0);

	words(rig)[1] = vector->old;
	peer_queue_atomic(rig, RIG_STAG, RIG_TO + 8, &vector->atomic);
	rig_run(rig);
	expect_ulpdu(rig, 0, HEX_ATOMIC_RESPONSE, 1, ~1U, vector->old);
	KUNIT_EXPECT_EQ(test, words(rig)[1], vector->new);
	KUNIT_EXPECT_EQ(test, words(rig)[0] | words(rig)[2], 0);
	expect_running(rig);
}

#define ID_AND_TARGET	"00000007 11223344 0000000000001000"

/* Each finds 5. */
static const struct atomic_fpdu {
	const char *name;
	const char *body;
	const char *crc;
	u64 new;
} fpdus[] = {
	{ "FetchAdd", "00000000" ID_AND_TARGET "0000000000000001 0000000000000000 0000000000000000",
	  "eebe3c5d", 6 },
	{ "CmpSwap", "00000002" ID_AND_TARGET "0000000000000009 ffffffffffffffff 0000000000000005",
	  "a93058b1", 9 },
};

KUNIT_ARRAY_PARAM_DESC(fpdus, fpdus, name);

/* Rows: MPA-10, EXT-2, EXT-3 */
static void serves_the_vectors_cut_anywhere(struct kunit *test)
{
	const struct atomic_fpdu *fpdu = test->param_value;
	struct rig *rig = rig_connect(test, 0);

	rig->burst.room = 1024;
	for (u32 cut = 0; cut < 76; cut++) {
		words(rig)[0] = 5;
		rig_warp(rig, 0, 0);
		peer_queue_octets(rig, "0046414a 00000000 00000001 00000001 00000000");
		peer_queue_octets(rig, fpdu->body);
		peer_queue_octets(rig, "ffffffff ffffffff");
		peer_queue_octets(rig, fpdu->crc);
		rig_offer(rig, cut);
		rig_run(rig);
		expect_octets(rig,
			      "001e414b 00000000 00000003 00000001 00000000 00000007 00000000 00000005 b7aa5185");
		KUNIT_EXPECT_EQ(test, words(rig)[0], fpdu->new);
	}
}

/* Rows: EXT-1, EXT-2, EXT-3, EXT-4, EXT-5, EXT-6, EXT-10 */
static void requests_plain_operations(struct kunit *test)
{
	const struct atomic_fpdu *fpdu = test->param_value;
	struct host_sge sink = { RIG_TO + 3, 8, RIG_STAG };
	struct rig *rig = rig_connect(test, 0);
	const u64 original = 0x0102030405060708;
	bool swap = fpdu->new == 9;

	rig_warp(rig, 0, 6);
	rig_post(rig, (struct host_request) {
		.opcode = swap ? WEFT_OP_COMPARE_SWAP : WEFT_OP_FETCH_ADD,
		.stag = RIG_STAG, .addr = RIG_TO, .operand = swap ? 9 : 1, .compare = 5,
		.sges = &sink, .num_sge = 1,
	});
	expect_ulpdu(rig, 0, "414a 00000000 00000001 00000007 00000000 %s ffffffffffffffff",
		     fpdu->body);
	expect_no_completion(rig);

	peer_send(rig, 0, HEX_ATOMIC_RESPONSE, 7, 7, original);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, rig->memory + 3, &original, sizeof(original));
}

static void expect_refused(struct rig *rig, u16 code)
{
	rig_run(rig);
	expect_terminate(rig, code, ECHO_DDP);
	expect_placed(rig, 0, 0);
	rig_reset(rig);
	rig_connect(rig->test, 0);
}

/* Rows: EXT-2, EXT-8 */
static void refuses_other_operations(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	for (u32 operation = 1; operation < 16; operation += 2) {
		struct peer_atomic atomic = { operation, 1, ~0ULL };

		peer_queue_atomic(rig, RIG_STAG, RIG_TO, &atomic);
		expect_refused(rig, 0x0206);
	}
}

/* Rows: EXT-7 */
static void refuses_a_target_that_is_no_aligned_word(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct weft_extent *halves;

	peer_queue_atomic(rig, RIG_STAG, RIG_TO + 4, &add_one);
	expect_refused(rig, 0x0207);

	for (u32 offset = 0; offset <= 4; offset += 4) {
		peer_queue_atomic(rig, rig_region(rig, HOST_PD, HOST_REMOTE, rig->memory + 4, 64),
				  RIG_TO + offset, &add_one);
		expect_refused(rig, 0x0207);
	}

	halves = host_alloc(rig->host, 2 * sizeof(*halves));
	halves[0] = host_extent(rig->host, rig->memory, 4);
	halves[1] = host_extent(rig->host, rig->memory + 64, 4);
	peer_queue_atomic(rig, host_create_region(rig->host, HOST_PD, HOST_REMOTE, 0, 8, halves, 2),
			  0, &add_one);
	expect_refused(rig, 0x0207);
}

/* Rows: EXT-9 */
static void runs_in_order_with_reads(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	u64 seen;

	peer_queue_read(rig, RIG_STAG, RIG_TO, 8);
	peer_queue_atomic(rig, RIG_STAG, RIG_TO, &add_one);
	peer_queue_read(rig, RIG_STAG, RIG_TO, 8);
	rig_run(rig);
	expect_ulpdu(rig, 0, HEX_RESPONSE "00000000 00000000", PEER_STAG, PEER_TO);
	expect_ulpdu(rig, 0, HEX_ATOMIC_RESPONSE, 1, ~2U, 0ULL);
	take_ulpdu(rig);
	memcpy(&seen, rig->ulpdu.data + 14, sizeof(seen));
	KUNIT_EXPECT_EQ(test, seen, 1);
}

/* Rows: SEC-3 */
static void checks_the_key_again_when_it_runs(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	peer_queue_atomic(rig, RIG_STAG, RIG_TO, &add_one);
	rig_offer(rig, rig->input.len);
	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_REGION, RIG_STAG, NULL), 0);
	expect_refused(rig, 0x0100);
}

static struct rig *await_atomic(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_FETCH_ADD, 0, 8);
	take_ulpdu(rig);
	return rig;
}

/* Rows: EXT-3 */
static void refuses_a_response_with_another_id(struct kunit *test)
{
	struct rig *rig = await_atomic(test);

	peer_send(rig, 0, HEX_ATOMIC_RESPONSE, 1, 2, ~0ULL);
	expect_sent(rig, 0, WEFT_WC_BAD_RESPONSE);
	expect_refused(rig, 0x0207);
}

/* Rows: RDMAP-10 */
static void refuses_a_read_response_for_an_atomic(struct kunit *test)
{
	struct rig *rig = await_atomic(test);

	peer_send(rig, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_sent(rig, 0, WEFT_WC_BAD_RESPONSE);
	expect_refused(rig, 0x0206);
}

/* Rows: SEC-3 */
static void fails_if_the_sink_has_gone(struct kunit *test)
{
	struct rig *rig = await_atomic(test);

	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_REGION, RIG_STAG, NULL), 0);
	peer_send(rig, 0, HEX_ATOMIC_RESPONSE, 1, 1, ~0ULL);
	expect_local_fault(rig, 0, WEFT_WC_LOCAL_PROTECTION);
	expect_placed(rig, 0, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(computes_in_the_memorys_byte_order, vectors_gen_params),
	KUNIT_CASE_PARAM(serves_the_vectors_cut_anywhere, fpdus_gen_params),
	KUNIT_CASE_PARAM(requests_plain_operations, fpdus_gen_params),
	KUNIT_CASE(refuses_other_operations),
	KUNIT_CASE(refuses_a_target_that_is_no_aligned_word),
	KUNIT_CASE(runs_in_order_with_reads),
	KUNIT_CASE(checks_the_key_again_when_it_runs),
	KUNIT_CASE(refuses_a_response_with_another_id),
	KUNIT_CASE(refuses_a_read_response_for_an_atomic),
	KUNIT_CASE(fails_if_the_sink_has_gone),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_atomics", cases);

kunit_test_suite(suite);
