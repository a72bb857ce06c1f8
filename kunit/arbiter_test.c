// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Traffic classes, with a host that only pretends to send. Its queue pairs run when woken. */
#include "rig.h"

#define BURST		0x10000
#define BURST_NS	50000
#define SENDERS		4

struct sender {
	struct host_qp *qp;
	u32 burst;			/* octets in a turn, or 0 while it has nothing to send */
	u64 sent;
};

struct field {
	struct rig *rig;
	struct sender senders[SENDERS];
	u32 now_ns;
};

static int set_weights(struct field *field, u8 first, u8 second, u8 others)
{
	struct weft_command cmd = {};

	memset(cmd.weights, others, WEFT_CLASSES);
	cmd.weights[0] = first;
	cmd.weights[1] = second;
	return host_command(field->rig->host, WEFT_CMD_SET_WEIGHTS, 0, &cmd);
}

/* Sender 0 is in class 0, and the others are in class 1. */
static void field_init(struct field *field, struct kunit *test, u8 first, u8 second)
{
	*field = (struct field) { .rig = test->priv };
	host_now_ms = 1;
	for (u32 i = 0; i < SENDERS; i++) {
		rig_use_qp(field->rig, (struct host_qp_config) {});
		field->senders[i].qp = field->rig->qp;
		weng_qp_set_class(&field->rig->qp->core, i > 0);
	}
	KUNIT_ASSERT_EQ(test, set_weights(field, first, second, 1), 0);
}

static void start(struct field *field, u32 index, u32 burst)
{
	field->senders[index].burst = burst;
	field->senders[index].qp->woken = true;
}

static bool take_turn(struct field *field, struct sender *sender, bool more)
{
	struct weng_burst burst = { .length = sender->burst, .more = more };

	if (!weng_turn_begin(&sender->qp->core, field->now_ns))
		return false;
	field->now_ns += BURST_NS;
	sender->sent += burst.length;
	weng_turn_end(&sender->qp->core, &burst, field->now_ns);
	sender->qp->woken |= more;
	return true;
}

static void run(struct field *field, u32 rounds)
{
	while (rounds--) {
		for (struct sender *s = field->senders; s < field->senders + SENDERS; s++)
			if (host_service(s->qp))
				take_turn(field, s, s->burst);
		field->now_ns += BURST_NS / 10;
		host_now_ms = 1 + field->now_ns / 1000000;
	}
}

static u32 bursts(const struct field *field, u32 index)
{
	return field->senders[index].sent / BURST;
}

static void expect_near(struct kunit *test, u32 value, u32 wanted)
{
	KUNIT_EXPECT_GE(test, value, wanted - wanted / 20);
	KUNIT_EXPECT_LE(test, value, wanted + wanted / 20);
}

static void weights_outside_their_range_change_nothing(struct kunit *test)
{
	struct field field;

	field_init(&field, test, 1, 1);
	KUNIT_EXPECT_EQ(test, set_weights(&field, 0, 1, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, set_weights(&field, 1, 2, WEFT_MAX_WEIGHT + 1), -EINVAL);
	KUNIT_EXPECT_FALSE(test, weng_arbitrates(&field.rig->host->eng));
}

static void a_class_gets_its_share_whatever_its_number_of_streams(struct kunit *test)
{
	static const u8 weights[][2] = { { 3, 1 }, { 10, 30 }, { 50, 50 }, { 100, 10 } };

	for (u32 i = 0; i < ARRAY_SIZE(weights); i++) {
		struct field field;

		rig_reset(test->priv);
		field_init(&field, test, weights[i][0], weights[i][1]);
		for (u32 s = 0; s < SENDERS; s++)
			start(&field, s, BURST);
		run(&field, 200);
		for (u32 s = 0; s < SENDERS; s++)
			field.senders[s].sent = 0;
		run(&field, 4000);
		for (u32 s = 1; s < SENDERS; s++)
			expect_near(test, bursts(&field, s) * (SENDERS - 1) * weights[i][0],
				    bursts(&field, 0) * weights[i][1]);
	}
}

static void a_class_alone_is_never_held_and_builds_no_great_debt(struct kunit *test)
{
	struct field field;

	field_init(&field, test, 2, 1);
	start(&field, 1, BURST);
	run(&field, 1000);
	KUNIT_EXPECT_EQ(test, bursts(&field, 1), 1000);
	start(&field, 0, BURST);
	run(&field, 2000);
	expect_near(test, bursts(&field, 1) - 1000, bursts(&field, 0) / 2);
}

/* Runs until sender 1 waits for sender 0, which then falls silent. */
static void hold_the_light_class(struct field *field, struct kunit *test)
{
	field_init(field, test, 100, 1);
	start(field, 0, BURST);
	start(field, 1, BURST);
	run(field, 450);
	must(bursts(field, 1) < 100);
	field->senders[0].burst = 0;
	run(field, 2);
	field->senders[1].sent = 0;
}

static void a_class_that_falls_silent_holds_others_briefly(struct kunit *test)
{
	struct field field;
	u32 silent_ns;

	hold_the_light_class(&field, test);
	silent_ns = field.now_ns;
	while (bursts(&field, 1) < 10 && field.now_ns - silent_ns < 45000000)
		run(&field, 1);
	KUNIT_EXPECT_EQ(test, bursts(&field, 1), 10);
}

static void equal_weights_or_another_class_end_the_wait(struct kunit *test)
{
	struct field field;

	hold_the_light_class(&field, test);
	weng_qp_set_class(&field.senders[1].qp->core, 0);
	run(&field, 10);
	KUNIT_EXPECT_EQ(test, bursts(&field, 1), 10);

	rig_reset(test->priv);
	hold_the_light_class(&field, test);
	KUNIT_ASSERT_EQ(test, set_weights(&field, 7, 7, 7), 0);
	run(&field, 10);
	KUNIT_EXPECT_EQ(test, bursts(&field, 1), 10);
}

static void the_line_moves_on_when_its_first_is_destroyed(struct kunit *test)
{
	struct field field;

	hold_the_light_class(&field, test);
	start(&field, 2, BURST);
	run(&field, 1);
	KUNIT_EXPECT_FALSE(test, field.senders[2].qp->woken);
	must(!host_command(field.rig->host, WEFT_CMD_DESTROY_QP, field.senders[1].qp->id, NULL));
	KUNIT_EXPECT_TRUE(test, field.senders[2].qp->woken);
}

static void a_slow_stream_holds_nobody(struct kunit *test)
{
	struct field field;

	field_init(&field, test, 100, 1);
	start(&field, 1, BURST);
	for (u32 i = 0; i < 100; i++) {
		field.senders[0].burst = BURST;
		KUNIT_EXPECT_TRUE(test, take_turn(&field, &field.senders[0], false));
		run(&field, 10);
	}
	KUNIT_EXPECT_EQ(test, bursts(&field, 1), 1000);
}

static void small_round_trips_neither_wait_nor_hold_anybody(struct kunit *test)
{
	struct field field;

	field_init(&field, test, 100, 1);
	start(&field, 1, BURST);
	field.senders[0].burst = 100;
	for (u32 i = 0; i < 1000; i++) {
		field.senders[0].qp->core.rx.position += 100;
		KUNIT_EXPECT_TRUE(test, take_turn(&field, &field.senders[0], false));
		run(&field, 1);
	}
	KUNIT_EXPECT_EQ(test, bursts(&field, 1), 1000);
}

static void a_stream_of_tiny_bursts_is_charged_for_its_time(struct kunit *test)
{
	struct field field;

	field_init(&field, test, 30, 10);
	start(&field, 0, BURST);
	start(&field, 1, 28);
	run(&field, 4000);
	expect_near(test, bursts(&field, 0), 4000 * 3 / 8);
}

static void one_that_is_first_and_stays_away_holds_nobody_for_long(struct kunit *test)
{
	struct field field;
	struct sender absent;

	field_init(&field, test, 2, 1);
	start(&field, 1, BURST);
	run(&field, 1);
	absent = field.senders[1];
	field.senders[1] = field.senders[3];
	start(&field, 0, BURST);
	start(&field, 2, BURST);
	while (field.now_ns < 100000000)
		run(&field, 1);
	KUNIT_EXPECT_GE(test, bursts(&field, 0), 400);
	KUNIT_EXPECT_GE(test, bursts(&field, 2), 200);
	KUNIT_EXPECT_TRUE(test, absent.qp->woken);
}

static void nobody_waits_much_over_a_second(struct kunit *test)
{
	struct field field;

	field_init(&field, test, 100, 1);
	start(&field, 1, BURST);
	run(&field, 100);
	start(&field, 0, 1);
	/* At this pace, repaying the debt would take the heavy class over 3 s. */
	for (field.senders[1].sent = 0; field.now_ns < 1200000000; field.now_ns += 5 * BURST_NS) {
		if (field.now_ns < 100000000)
			field.senders[1].sent = 0;
		run(&field, 1);
	}
	KUNIT_EXPECT_EQ(test, bursts(&field, 1), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(weights_outside_their_range_change_nothing),
	KUNIT_CASE(a_class_gets_its_share_whatever_its_number_of_streams),
	KUNIT_CASE(a_class_alone_is_never_held_and_builds_no_great_debt),
	KUNIT_CASE(a_class_that_falls_silent_holds_others_briefly),
	KUNIT_CASE(equal_weights_or_another_class_end_the_wait),
	KUNIT_CASE(the_line_moves_on_when_its_first_is_destroyed),
	KUNIT_CASE(a_slow_stream_holds_nobody),
	KUNIT_CASE(small_round_trips_neither_wait_nor_hold_anybody),
	KUNIT_CASE(a_stream_of_tiny_bursts_is_charged_for_its_time),
	KUNIT_CASE(one_that_is_first_and_stays_away_holds_nobody_for_long),
	KUNIT_CASE(nobody_waits_much_over_a_second),
	{}
};

static struct kunit_suite suite = RIG_SUITE("weft_classes", cases);

kunit_test_suite(suite);
