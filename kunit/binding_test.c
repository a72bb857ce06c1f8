// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Keys that requests make valid and invalid: fast registration and windows. */
#include "rig.h"

#define HEX_SEND_INVALIDATE	"4144 %08x 00000000 %08x 00000000"

/* Each kind of key is made to cover this part of the rig's memory. */
#define KEY_AT		256
#define KEY_LEN		100
#define KEY_TO		(RIG_TO + KEY_AT)

static const struct kind {
	const char *name;
	enum weft_region_kind kind;
} kinds[] = {
	{ "fast region", WEFT_REGION_FAST },
	{ "type 1 window", WEFT_REGION_WINDOW_1 },
	{ "type 2 window", WEFT_REGION_WINDOW_2 },
};

KUNIT_ARRAY_PARAM_DESC(kinds, kinds, name);

/* Makes a key, and returns a request that gives it remote rights and a new key octet. */
static struct host_request make_key(struct rig *rig, enum weft_region_kind kind, u32 pd)
{
	struct weft_extent *extents = host_alloc(rig->host, 3 * sizeof(*extents));

	extents[0] = host_extent(rig->host, rig->memory + KEY_AT, 40);
	extents[1] = host_extent(rig->host, rig->memory + KEY_AT + 40, 4096);
	extents[2] = extents[1];
	return (struct host_request) {
		.opcode = kind == WEFT_REGION_FAST ? WEFT_OP_REGISTER : WEFT_OP_BIND,
		.stag = host_create_key(rig->host, pd, kind, 2) ^ 1,
		.access = HOST_REMOTE,
		.addr = KEY_TO,
		.length = KEY_LEN,
		.extents = extents,
		.nr_extents = 2,
		.region_stag = RIG_STAG,
	};
}

static u32 succeed(struct rig *rig, struct host_request request)
{
	expect_sent(rig, rig_post(rig, request), WEFT_WC_SUCCESS);
	return request.stag;
}

static void next_stream(struct rig *rig)
{
	rig_use_qp(rig, (struct host_qp_config) { .privileged = true });
	rig_connect(rig->test, 0);
}

static void refuse(struct rig *rig, struct host_request request)
{
	expect_local_fault(rig, rig_post(rig, request), WEFT_WC_BIND);
	next_stream(rig);
}

/* Connects, and makes a key of the case's kind. */
static struct host_request connect_with_key(struct kunit *test)
{
	const struct kind *kind = test->param_value;

	return make_key(rig_connect(test, 0), kind->kind, HOST_PD);
}

static struct host_request invalidation(u32 stag)
{
	return (struct host_request) { .opcode = WEFT_OP_INVALIDATE, .stag = stag };
}

static void expect_writable(struct rig *rig, u32 stag, u64 to)
{
	peer_send(rig, KEY_LEN, HEX_WRITE, stag, to);
	expect_placed(rig, KEY_AT, KEY_LEN);
	expect_running(rig);
	memset(rig->memory + KEY_AT, 0, KEY_LEN);
}

static void expect_unwritable(struct rig *rig, u32 stag, u64 to, u16 code)
{
	peer_send(rig, KEY_LEN, HEX_WRITE, stag, to);
	expect_terminate(rig, code, ECHO_DDP);
	expect_placed(rig, 0, 0);
	next_stream(rig);
}

/* Rows: DDP-7, DDP-8, SEC-2 */
static void a_key_grants_just_what_was_asked(struct kunit *test)
{
	struct host_request request = connect_with_key(test);
	const struct kind *kind = test->param_value;
	struct rig *rig = test->priv;

	expect_unwritable(rig, request.stag ^ 1, KEY_TO, 0x1100);
	expect_writable(rig, succeed(rig, request), KEY_TO);
	expect_unwritable(rig, request.stag ^ 1, KEY_TO, 0x1100);
	for (u64 to = KEY_TO - 1; to <= KEY_TO + 1; to += 2)
		expect_unwritable(rig, succeed(rig, make_key(rig, kind->kind, HOST_PD)), to,
				  0x1101);

	request = make_key(rig, kind->kind, HOST_PD);
	request.access = WEFT_ACCESS_REMOTE_READ;
	expect_unwritable(rig, succeed(rig, request), KEY_TO, 0x1100);
}

/* Rows: DDP-7, SEC-3 */
static void the_consumer_invalidates_and_reuses_a_key(struct kunit *test)
{
	struct host_request request = connect_with_key(test);
	struct rig *rig = test->priv;

	succeed(rig, invalidation(request.stag));
	succeed(rig, invalidation(succeed(rig, request)));
	request.stag ^= 2;
	expect_writable(rig, succeed(rig, request), KEY_TO);
	expect_unwritable(rig, succeed(rig, invalidation(request.stag)), KEY_TO, 0x1100);
}

/* Rows: RDMAP-14, SEC-3, SEC-4 */
static void the_peer_invalidates_a_key(struct kunit *test)
{
	struct rig *rig = test->priv;
	u32 stag = succeed(rig, connect_with_key(test));
	struct host_completion completion;

	rig_post_recv(rig, 1, 0);
	peer_queue(rig, KEY_LEN, HEX_WRITE, stag, KEY_TO);
	peer_queue(rig, 0, HEX_SEND_INVALIDATE, stag, 1);
	peer_send(rig, 8, HEX_WRITE, stag, KEY_TO + 1);
	completion = expect_received(rig, 1, WEFT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, completion.opcode, WEFT_OP_RECEIVE_INVALIDATE);
	KUNIT_EXPECT_EQ(test, completion.invalidated, stag);
	expect_terminate(rig, 0x1100, ECHO_DDP);
	expect_placed(rig, KEY_AT, KEY_LEN);
}

static void expect_no_invalidation(struct rig *rig, u32 stag, u16 code)
{
	rig_post_recv(rig, 1, 0);
	peer_send(rig, 0, HEX_SEND_INVALIDATE, stag, 1);
	expect_terminate(rig, code, ECHO_DDP);
	expect_received(rig, 1, WEFT_WC_LOCAL_ACCESS);
	next_stream(rig);
}

/* Rows: RDMAP-15, SEC-4 */
static void the_peer_invalidates_nothing_else(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request request = make_key(rig, WEFT_REGION_FAST, HOST_PD);
	struct host_request local = make_key(rig, WEFT_REGION_FAST, HOST_PD);

	expect_no_invalidation(rig, 0, 0x0209);
	expect_no_invalidation(rig, RIG_STAG, 0x0209);
	expect_no_invalidation(rig, request.stag ^ 1, 0x0209);
	expect_no_invalidation(rig, succeed(rig, request) ^ 1, 0x0209);
	local.access = HOST_LOCAL;
	expect_no_invalidation(rig, succeed(rig, local), 0x0209);

	rig_use_qp(rig, (struct host_qp_config) { .pd = HOST_PD + 1 });
	expect_no_invalidation(rig_connect(test, 0), request.stag, 0x0109);
	expect_writable(rig, request.stag, KEY_TO);
	expect_writable(rig, RIG_STAG, KEY_TO);
}

static void the_consumer_invalidates_nothing_else(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	u32 stag = succeed(rig, make_key(rig, WEFT_REGION_FAST, HOST_PD));

	refuse(rig, invalidation(0));
	refuse(rig, invalidation(RIG_STAG));
	refuse(rig, invalidation(stag ^ 1));
	refuse(rig, invalidation(make_key(rig, WEFT_REGION_FAST, HOST_PD + 1).stag));
	expect_writable(rig, stag, KEY_TO);
}

/* Rows: DDP-9, RDMAP-15, SEC-1 */
static void only_a_type_2_window_keeps_to_its_stream(struct kunit *test)
{
	struct rig *rig = test->priv;
	const struct kind *kind = test->param_value;
	u32 stag = succeed(rig, connect_with_key(test));

	must_equal(host_command(rig->host, WEFT_CMD_DESTROY_QP, rig->qp->id, NULL), 0);
	/* The next queue pair gets the same id. */
	rig->host->last_id--;
	rig_use_qp(rig, (struct host_qp_config) { rig->send_cq, rig->recv_cq });
	rig_connect(test, 0);
	if (kind->kind != WEFT_REGION_WINDOW_2) {
		expect_writable(rig, stag, KEY_TO);
		return;
	}
	expect_unwritable(rig, stag, KEY_TO, 0x1102);
	expect_no_invalidation(rig, stag, 0x0109);
}

static void a_read_invalidates_its_sink(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request key = make_key(rig, WEFT_REGION_FAST, HOST_PD);
	struct host_sge sink = { KEY_TO, KEY_LEN, key.stag };
	struct host_request read = { WEFT_OP_READ_INVALIDATE, .sges = &sink, .num_sge = 1 };

	key.access = WEFT_ACCESS_LOCAL_WRITE;
	succeed(rig, key);
	rig_post(rig, read);
	take_ulpdu(rig);
	peer_send(rig, KEY_LEN, HEX_RESPONSE, key.stag, KEY_TO);
	expect_sent(rig, 1, WEFT_WC_SUCCESS);
	expect_placed(rig, KEY_AT, KEY_LEN);
	expect_local_fault(rig, rig_post(rig, read), WEFT_WC_LOCAL_PROTECTION);

	next_stream(rig);
	rig_do(rig, WEFT_OP_READ_INVALIDATE, 0, 8);
	take_ulpdu(rig);
	peer_send(rig, 8, HEX_RESPONSE, RIG_STAG, RIG_TO);
	expect_local_fault(rig, 0, WEFT_WC_BIND);
}

static void refuses_bad_registrations(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request good = make_key(rig, WEFT_REGION_FAST, HOST_PD), bad[7];

	for (u32 i = 0; i < ARRAY_SIZE(bad); i++)
		bad[i] = good;
	bad[0].stag = RIG_STAG;
	bad[1].stag ^= 0x100;
	bad[2].stag = make_key(rig, WEFT_REGION_FAST, HOST_PD + 1).stag;
	bad[3].stag = make_key(rig, WEFT_REGION_WINDOW_2, HOST_PD).stag;
	bad[4].nr_extents = 3;
	bad[5].length = 40 + 4096 + 1;
	bad[6].addr = U64_MAX - KEY_LEN + 2;
	for (u32 i = 0; i < ARRAY_SIZE(bad); i++)
		refuse(rig, bad[i]);

	rig_use_qp(rig, (struct host_qp_config) {});
	refuse(rig_connect(test, 0), good);
	succeed(rig, good);
	refuse(rig, good);
	expect_writable(rig, good.stag, KEY_TO);
}

static void refuses_binds_that_the_region_does_not_allow(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request good = make_key(rig, WEFT_REGION_WINDOW_1, HOST_PD), bad = good;
	struct host_request fast = make_key(rig, WEFT_REGION_FAST, HOST_PD);
	u32 regions[5];

	fast.access = HOST_ANY_ACCESS;
	regions[0] = succeed(rig, fast);
	regions[1] = WEFT_DMA_STAG;
	regions[2] = rig_region(rig, HOST_PD + 1, HOST_ANY_ACCESS, rig->memory, RIG_LEN);
	regions[3] = rig_region(rig, HOST_PD, HOST_LOCAL | HOST_REMOTE, rig->memory, RIG_LEN);
	regions[4] = rig_region(rig, HOST_PD, WEFT_ACCESS_BIND, rig->memory, RIG_LEN);
	for (u32 i = 0; i < ARRAY_SIZE(regions); i++) {
		bad.region_stag = regions[i];
		refuse(rig, bad);
	}

	bad = good;
	bad.addr = RIG_TO - 1;
	refuse(rig, bad);
	bad.addr = RIG_TO + RIG_LEN - KEY_LEN + 1;
	refuse(rig, bad);
	bad.length = ~0ULL;
	refuse(rig, bad);
	expect_unwritable(rig, good.stag, KEY_TO, 0x1100);
}

static void refuses_binds_that_the_window_does_not_allow(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request first = make_key(rig, WEFT_REGION_WINDOW_1, HOST_PD);
	struct host_request second = make_key(rig, WEFT_REGION_WINDOW_2, HOST_PD);

	refuse(rig, make_key(rig, WEFT_REGION_WINDOW_1, HOST_PD + 1));
	first.access |= WEFT_ACCESS_ZERO_BASED;
	refuse(rig, first);
	first.access = HOST_REMOTE;
	first.stag = make_key(rig, WEFT_REGION_FAST, HOST_PD).stag;
	refuse(rig, first);
	second.length = 0;
	refuse(rig, second);
	KUNIT_EXPECT_EQ(test, host_command(rig->host, WEFT_CMD_DESTROY_REGION, RIG_STAG, NULL), 0);
}

static void a_type_1_window_moves_and_unbinds(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request request = make_key(rig, WEFT_REGION_WINDOW_1, HOST_PD);

	request.addr = RIG_TO;
	succeed(rig, request);
	request.addr = KEY_TO;
	request.stag ^= 2;
	expect_writable(rig, succeed(rig, request), KEY_TO);
	expect_unwritable(rig, request.stag ^ 2, RIG_TO, 0x1100);

	request.length = 0;
	expect_unwritable(rig, succeed(rig, request), KEY_TO, 0x1100);
	KUNIT_EXPECT_EQ(test, host_command(rig->host, WEFT_CMD_DESTROY_REGION, RIG_STAG, NULL), 0);
}

static void a_type_2_window_may_start_at_0_and_binds_once(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request request = make_key(rig, WEFT_REGION_WINDOW_2, HOST_PD);

	request.access |= WEFT_ACCESS_ZERO_BASED;
	expect_writable(rig, succeed(rig, request), 0);
	refuse(rig, request);
}

/* Rows: SEC-1 */
static void a_type_2_window_does_not_pass_to_the_next_stream(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	u32 stag = succeed(rig, make_key(rig, WEFT_REGION_WINDOW_2, HOST_PD));

	weng_qp_discard(&rig->qp->core);
	weng_qp_reset(&rig->qp->core);
	expect_unwritable(rig_connect(test, 0), stag, KEY_TO, 0x1102);
}

static void a_window_keeps_its_region_and_is_no_local_key(struct kunit *test)
{
	struct rig *rig = rig_connect(test, 0);
	struct host_request request = make_key(rig, WEFT_REGION_WINDOW_1, HOST_PD);
	struct host_sge sge = { KEY_TO, 8, request.stag };
	const struct weft_command none = {};
	struct host *host = rig->host;

	request.access = HOST_ANY_ACCESS;
	succeed(rig, request);
	KUNIT_EXPECT_EQ(test, host_command(host, WEFT_CMD_DESTROY_REGION, RIG_STAG, NULL), -EBUSY);
	KUNIT_EXPECT_EQ(test, host_command(host, WEFT_CMD_CHANGE_REGION, RIG_STAG, &none), -EBUSY);
	KUNIT_EXPECT_EQ(test, host_command(host, WEFT_CMD_CHANGE_REGION, sge.stag, &none), -EINVAL);
	expect_writable(rig, request.stag, KEY_TO);
	rig_post(rig, (struct host_request) { .sges = &sge, .num_sge = 1 });
	expect_local_fault(rig, 1, WEFT_WC_LOCAL_PROTECTION);

	KUNIT_EXPECT_EQ(test, host_command(host, WEFT_CMD_DESTROY_REGION, request.stag, NULL), 0);
	KUNIT_EXPECT_EQ(test, host_command(host, WEFT_CMD_DESTROY_REGION, RIG_STAG, NULL), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(a_key_grants_just_what_was_asked, kinds_gen_params),
	KUNIT_CASE_PARAM(the_consumer_invalidates_and_reuses_a_key, kinds_gen_params),
	KUNIT_CASE_PARAM(the_peer_invalidates_a_key, kinds_gen_params),
	KUNIT_CASE(the_peer_invalidates_nothing_else),
	KUNIT_CASE(the_consumer_invalidates_nothing_else),
	KUNIT_CASE_PARAM(only_a_type_2_window_keeps_to_its_stream, kinds_gen_params),
	KUNIT_CASE(a_read_invalidates_its_sink),
	KUNIT_CASE(refuses_bad_registrations),
	KUNIT_CASE(refuses_binds_that_the_region_does_not_allow),
	KUNIT_CASE(refuses_binds_that_the_window_does_not_allow),
	KUNIT_CASE(a_type_1_window_moves_and_unbinds),
	KUNIT_CASE(a_type_2_window_may_start_at_0_and_binds_once),
	KUNIT_CASE(a_type_2_window_does_not_pass_to_the_next_stream),
	KUNIT_CASE(a_window_keeps_its_region_and_is_no_local_key),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_bindings", cases);

kunit_test_suite(suite);
