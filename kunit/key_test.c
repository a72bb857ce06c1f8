// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The checks on fixed regions' keys, for each way in which memory is reached. */
#include "rig.h"

/* The region under test lies within the rig's memory, and ends short of its extent. */
#define REGION_AT	64
#define REGION_LEN	71

/* An access of eight octets. */
struct violation {
	const char *name;
	u64 to;
	u32 stag_flip;
	u32 pd;
	bool no_right;
	u16 write_code;
	u16 read_code;
};

static const struct violation violations[] = {
	{ "unknown STag", RIG_TO, 0x100, .write_code = 0x1100, 0x0100 },
	{ "wrong key octet", RIG_TO, 0x80, .write_code = 0x1100, 0x0100 },
	{ "every right but one", RIG_TO, .no_right = true, 0x1100, 0x0102 },
	{ "another PD", RIG_TO, .pd = HOST_PD + 1, .write_code = 0x1102, 0x0103 },
	{ "one octet before", RIG_TO - 1, .write_code = 0x1101, 0x0101 },
	{ "one octet after", RIG_TO + REGION_LEN - 7, .write_code = 0x1101, 0x0101 },
	{ "2^32 further on", RIG_TO + (1ULL << 32), .write_code = 0x1101, 0x0101 },
	{ "TO wraps", -4ULL, .write_code = 0x1103, 0x0104 },
};

KUNIT_ARRAY_PARAM_DESC(violations, violations, name);

static u32 short_region(struct rig *rig, u32 pd, u8 access)
{
	struct weft_extent *extent = host_alloc(rig->host, sizeof(*extent));

	*extent = host_extent(rig->host, rig->memory + REGION_AT, 4096);
	return host_create_region(rig->host, pd, access, RIG_TO, REGION_LEN, extent, 1);
}

/* Returns an SGE that makes the case's violation, for an access that needs @right. */
static struct host_sge violate(struct kunit *test, u8 right)
{
	const struct violation *violation = test->param_value;
	u32 stag = short_region(test->priv, violation->pd ?: HOST_PD,
				HOST_ANY_ACCESS & ~(violation->no_right ? right : 0));

	return (struct host_sge) { violation->to, 8, stag ^ violation->stag_flip };
}

/* Rows: DDP-7, DDP-8, DDP-9, DDP-10, DDP-14, SEC-1, SEC-2 */
static void guards_against_a_write(struct kunit *test)
{
	struct host_sge bad = violate(test, WEFT_ACCESS_REMOTE_WRITE);
	const struct violation *violation = test->param_value;
	struct rig *rig = rig_connect(test, 0);

	/* In one batch, so that the good Write's translation is still at hand. */
	peer_queue(rig, 8, HEX_WRITE, RIG_STAG, RIG_TO);
	peer_send(rig, 8, HEX_WRITE, bad.stag, bad.addr);
	expect_terminate(rig, violation->write_code, ECHO_DDP);
	expect_placed(rig, 0, 8);
}

/* Rows: RDMAP-7, SEC-1, SEC-2 */
static void guards_against_a_read(struct kunit *test)
{
	struct host_sge bad = violate(test, WEFT_ACCESS_REMOTE_READ);
	const struct violation *violation = test->param_value;
	struct rig *rig = rig_connect(test, 0);

	peer_queue_read(rig, bad.stag, bad.addr, 8);
	rig_run(rig);
	expect_terminate(rig, violation->read_code, ECHO_READ);
}

/* Rows: EXT-8, SEC-1, SEC-2 */
static void guards_against_an_atomic(struct kunit *test)
{
	struct host_sge bad = violate(test, WEFT_ACCESS_REMOTE_ATOMIC);
	const struct violation *violation = test->param_value;
	const struct peer_atomic add = { .operand = ~0ULL };
	struct rig *rig = rig_connect(test, 0);

	peer_queue_atomic(rig, bad.stag, bad.addr, &add);
	rig_run(rig);
	expect_terminate(rig, violation->read_code, ECHO_DDP);
	expect_placed(rig, 0, 0);
}

/* Rows: RDMAP-18 */
static void guards_against_a_source(struct kunit *test)
{
	struct host_sge bad = violate(test, WEFT_ACCESS_LOCAL_READ);
	struct host_sge sges[] = { { RIG_TO, 8, RIG_SOURCE }, bad };
	struct rig *rig = rig_connect(test, 0);

	host_post_send(rig->qp, &(struct host_request) { .sges = sges, .num_sge = 2 });
	rig_do(rig, WEFT_OP_SEND, 0, 1);
	expect_local_fault(rig, 0, WEFT_WC_LOCAL_PROTECTION);
	expect_sent(rig, 1, WEFT_WC_FLUSHED);
}

/* Rows: RDMAP-18 */
static void guards_against_a_sink(struct kunit *test)
{
	struct host_sge bad = violate(test, WEFT_ACCESS_LOCAL_WRITE);
	struct rig *rig = rig_connect(test, 0);

	rig_post(rig, (struct host_request) { .opcode = WEFT_OP_READ, .sges = &bad, .num_sge = 1 });
	expect_local_fault(rig, 0, WEFT_WC_LOCAL_PROTECTION);
}

static void guards_against_a_receive(struct kunit *test)
{
	struct host_sge bad = violate(test, WEFT_ACCESS_LOCAL_WRITE);
	struct rig *rig = rig_connect(test, 0);

	host_post_recv(rig->qp, 1, &bad, 1);
	peer_send(rig, 8, HEX_SEND, 1, 0);
	expect_terminate(rig, 0x1000, ECHO_DDP);
	expect_received(rig, 1, WEFT_WC_LOCAL_PROTECTION);
	expect_placed(rig, 0, 0);
}

/* Rows: DDP-8, SEC-2 */
static void one_right_reaches_the_whole_region(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	peer_queue(rig, REGION_LEN, HEX_WRITE, short_region(rig, HOST_PD, WEFT_ACCESS_REMOTE_WRITE),
		   RIG_TO);
	peer_queue_read(rig, short_region(rig, HOST_PD, WEFT_ACCESS_REMOTE_READ), RIG_TO,
			REGION_LEN);
	rig_run(rig);
	expect_ulpdu(rig, REGION_LEN, HEX_RESPONSE, PEER_STAG, PEER_TO);
	expect_placed(rig, REGION_AT, REGION_LEN);
}

/* Rows: SEC-2 */
static void bus_addresses_are_not_for_the_peer(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_sge sink = { host_bus(rig->host, rig->memory), 8, WEFT_DMA_STAG };

	rig_post(rig, (struct host_request) { WEFT_OP_READ, .sges = &sink, .num_sge = 1 });
	expect_ulpdu(rig, 0, HEX_READ, 1, WEFT_DMA_STAG, 0ULL, 8, 0, 0ULL);
	peer_queue(rig, 8, HEX_RESPONSE, WEFT_DMA_STAG, 0ULL);
	peer_send(rig, 16, HEX_WRITE, WEFT_DMA_STAG, sink.addr);
	expect_terminate(rig, 0x1100, ECHO_DDP);
	expect_sent(rig, 0, WEFT_WC_SUCCESS);
	expect_placed(rig, 0, 8);

	rig_use_qp(rig, (struct host_qp_config) { .privileged = true });
	rig_connect(test, 0);
	peer_queue_read(rig, WEFT_DMA_STAG, sink.addr, 8);
	rig_run(rig);
	expect_terminate(rig, 0x0100, ECHO_READ);
}

static void bus_addresses_need_privilege_and_a_mapping(struct kunit *test)
{
	struct rig *rig = test->priv;

	for (u32 privileged = 0; privileged <= 1; privileged++) {
		struct host_sge sge = { host_bus(rig->host, rig->source), 8, WEFT_DMA_STAG };

		sge.addr += privileged * (RIG_LEN - 7);
		rig_use_qp(rig, (struct host_qp_config) { .privileged = privileged });
		rig_connect(test, 0);
		rig_post(rig, (struct host_request) { .sges = &sge, .num_sge = 1 });
		expect_local_fault(rig, 0, WEFT_WC_LOCAL_PROTECTION);
	}
}

static void finds_any_offset_among_the_extents(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct weft_extent *extents = host_alloc(rig->host, 9 * sizeof(*extents));
	u32 stag;

	/* Extent i has i + 1 octets, and they lie in falling order. */
	for (u32 i = 0; i < 9; i++)
		extents[i] = host_extent(rig->host, rig->memory + 16 * (9 - i), i + 1);
	stag = host_create_region(rig->host, HOST_PD, HOST_REMOTE, 100, 45, extents, 9);

	for (u32 n = 0; n < 45; n++)
		peer_queue(rig, 0, HEX_WRITE "%02x", stag, 100ULL + n * 17 % 45, n * 17 % 45);
	peer_queue_read(rig, stag, 100, 45);
	rig_run(rig);
	expect_ulpdu(rig, 45, HEX_RESPONSE, PEER_STAG, PEER_TO);
	for (u32 i = 0; i < 9; i++) {
		const u8 *extent = rig->memory + 16 * (9 - i);

		KUNIT_EXPECT_MEMEQ(test, extent, rig->source + i * (i + 1) / 2, i + 1);
		KUNIT_EXPECT_EQ(test, extent[i + 1], 0);
	}
}

static void an_unmapped_extent_is_out_of_bounds(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	u32 stag = rig_region(rig, HOST_PD, HOST_REMOTE, rig->memory, RIG_LEN + 1);

	peer_send(rig, 8, HEX_WRITE, stag, RIG_TO);
	expect_terminate(rig, 0x1101, ECHO_DDP);
	expect_placed(rig, 0, 0);

	rig_use_qp(rig, (struct host_qp_config) {});
	peer_queue_read(rig_connect(test, 0), stag, RIG_TO, 8);
	rig_run(rig);
	expect_terminate(rig, 0x0101, ECHO_READ);
}

static void destroy_region(struct rig *rig, u32 stag)
{
	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_REGION, stag, NULL), 0);
}

/* Rows: SEC-3 */
static void destruction_stops_a_write_that_is_half_there(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	peer_queue(rig, 8, "8140 %08x %016llx", RIG_STAG, RIG_TO);
	peer_queue(rig, 100, HEX_WRITE, RIG_STAG, RIG_TO + 8);
	rig_offer(rig, rig->input.len - 1);
	destroy_region(rig, RIG_STAG);
	rig_run(rig);
	expect_terminate(rig, 0x1100, ECHO_DDP);
	expect_placed(rig, 0, 8);
}

/* Rows: RDMAP-8, SEC-3 */
static void destruction_stops_a_response_that_is_half_sent(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	peer_queue_read(rig, RIG_SOURCE, RIG_TO, 3000);
	rig_offer(rig, rig->input.len);
	rig->burst.room = 1020;
	rig_burst(rig);
	expect_ulpdu(rig, 1000, "8142 %08x %016llx", PEER_STAG, PEER_TO);

	destroy_region(rig, RIG_SOURCE);
	rig_run(rig);
	expect_ulpdu(rig, 0, HEX_TERMINATE "0100e000 002e" HEX_READ, 1, PEER_STAG, PEER_TO + 1000,
		     2000, RIG_SOURCE, RIG_TO + 1000);
	expect_stopped(rig, WEFT_CAUSE_LOCAL | 0x0100);
}

/* Rows: SEC-3 */
static void destruction_stops_a_response_that_is_awaited(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);

	rig_do(rig, WEFT_OP_READ, 0, 8);
	take_ulpdu(rig);
	destroy_region(rig, RIG_STAG);
	peer_send(rig, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_terminate(rig, 0x1100, ECHO_DDP);
	expect_sent(rig, 0, WEFT_WC_LOCAL_PROTECTION);
	expect_placed(rig, 0, 0);
}

/* Rows: SEC-3 */
static void a_change_applies_at_once_or_not_at_all(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct weft_extent *extent = host_alloc(rig->host, sizeof(*extent));
	struct weft_command cmd = { .region = {
		.length = cpu_to_le64(9),
		.extents = cpu_to_le64(host_bus(rig->host, extent)),
		.nr_extents = cpu_to_le32(1),
		.pd = cpu_to_le64(HOST_PD),
		.access = WEFT_ACCESS_REMOTE_WRITE,
	} };

	*extent = host_extent(rig->host, rig->memory + 251, 8);
	KUNIT_EXPECT_EQ(test, host_command(rig->host, WEFT_CMD_CHANGE_REGION, RIG_STAG, &cmd),
			-EINVAL);
	peer_send(rig, 251, HEX_WRITE, RIG_STAG, RIG_TO);

	cmd.region.length = cpu_to_le64(8);
	KUNIT_EXPECT_EQ(test, host_command(rig->host, WEFT_CMD_CHANGE_REGION, RIG_STAG, &cmd), 0);
	peer_send(rig, 8, HEX_WRITE, RIG_STAG, 0ULL);
	peer_send(rig, 8, HEX_WRITE, RIG_STAG, RIG_TO + 300);
	expect_terminate(rig, 0x1101, ECHO_DDP);
	expect_placed(rig, 0, 251 + 8);
}

/* Rows: SEC-5 */
static void each_bit_of_an_stag_varies(struct kunit *test)
{
	u32 changed = 0, last = 0;
	struct rig *rig = test->priv;

	for (u32 i = 0; i < 64; i++) {
		u32 stag = host_create_key(rig->host, HOST_PD, WEFT_REGION_WINDOW_1, 0);

		changed |= i ? stag ^ last : 0;
		last = stag;
	}
	KUNIT_EXPECT_EQ(test, changed, U32_MAX);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(guards_against_a_write, violations_gen_params),
	KUNIT_CASE_PARAM(guards_against_a_read, violations_gen_params),
	KUNIT_CASE_PARAM(guards_against_an_atomic, violations_gen_params),
	KUNIT_CASE_PARAM(guards_against_a_source, violations_gen_params),
	KUNIT_CASE_PARAM(guards_against_a_sink, violations_gen_params),
	KUNIT_CASE_PARAM(guards_against_a_receive, violations_gen_params),
	KUNIT_CASE(one_right_reaches_the_whole_region),
	KUNIT_CASE(bus_addresses_are_not_for_the_peer),
	KUNIT_CASE(bus_addresses_need_privilege_and_a_mapping),
	KUNIT_CASE(finds_any_offset_among_the_extents),
	KUNIT_CASE(an_unmapped_extent_is_out_of_bounds),
	KUNIT_CASE(destruction_stops_a_write_that_is_half_there),
	KUNIT_CASE(destruction_stops_a_response_that_is_half_sent),
	KUNIT_CASE(destruction_stops_a_response_that_is_awaited),
	KUNIT_CASE(a_change_applies_at_once_or_not_at_all),
	KUNIT_CASE(each_bit_of_an_stag_varies),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_keys", cases);

kunit_test_suite(suite);
