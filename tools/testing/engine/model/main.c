// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: engine-model-test [RUNS [FIRST_SEED]] */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "model.h"

#define DEFAULT_RUNS	300
#define STEPS		1000
/* Longer than any timer but that of a Send without a receive. */
#define PAUSE_MS	110

static char seed_note[80];

static struct end *nth_end(struct world *world, u32 n)
{
	return &world->links[n / 2].ends[n % 2];
}

/* Each spell favours other steps, so that rings, pipes and receives each run full and dry. */
static void run_at_random(struct world *world)
{
	u32 weights[6], total = 0;

	for (u32 i = 0; i < ARRAY_SIZE(weights); i++) {
		total += i == 5 ? 1 : 2 << below(4);
		weights[i] = total;
	}
	for (u32 steps = 0; steps < STEPS; steps++) {
		struct end *end = nth_end(world, below(2 * LINKS));
		u32 pick = below(total);

		if (pick < weights[0])
			post_any_request(end);
		else if (pick < weights[1])
			post_receive(end);
		else if (pick < weights[2])
			end_take_turn(end);
		else if (pick < weights[3])
			end_take_input(end);
		else if (pick < weights[4])
			side_take_events(end->side);
		else
			host_now_ms += below(10);
	}
}

static bool step_all(struct world *world)
{
	bool moved = false;

	for (u32 n = 0; n < 2 * LINKS; n++) {
		struct end *end = nth_end(world, n);

		moved |= post_receive(end);
		moved |= end_take_turn(end);
		moved |= end_take_input(end);
		moved |= side_take_events(end->side);
	}
	return moved;
}

static void settle(struct world *world)
{
	do {
		while (step_all(world))
			;
		host_now_ms += PAUSE_MS;
	} while (step_all(world));
}

static void settle_and_check(struct world *world)
{
	settle(world);
	for (u32 n = 0; n < 2 * LINKS; n++)
		end_check_idle(nth_end(world, n));
}

static void end_by_refusal(struct world *world, struct end *end)
{
	const struct refusal *refusal = start_refusal(end);

	run_at_random(world);
	settle_and_check(world);
	check_refusal(end, refusal);
}

static void end_suddenly(struct world *world, struct end *end)
{
	run_at_random(world);
	start_sudden_end(end);
	run_at_random(world);
	settle(world);
	/* A damaged length field can leave the receiver waiting. */
	if (!end->stopped && end->link->crc)
		reset_link(end->link);
	settle_and_check(world);
}

/* As ib_drain_qp() does: the last completion accounts for all before it. */
static void drain(struct world *world)
{
	for (u32 n = 0; n < 2 * LINKS; n++)
		post_empty_write(nth_end(world, n), WEFT_SEND_SIGNALED);
	settle_and_check(world);
	for (u32 n = 0; n < 2 * LINKS; n++)
		must_equal(nth_end(world, n)->completed, nth_end(world, n)->posted);
}

/* Adds to the hosts' @counters. */
static void run_seed(u64 seed, u64 *counters)
{
	struct world *world;
	struct end *victim;

	snprintf(seed_note, sizeof(seed_note), "To repeat this run: engine-model-test 1 %llu\n",
		 seed);
	random_state = seed << 32;
	world = world_create();
	for (u32 spells = 0; spells < 3; spells++) {
		run_at_random(world);
		settle_and_check(world);
	}

	victim = nth_end(world, below(2 * LINKS));
	if (one_in(2))
		end_by_refusal(world, victim);
	else
		end_suddenly(world, victim);
	drain(world);

	for (u32 s = 0; s < 2; s++)
		for (u32 i = 0; i < WEFT_RNIC_COUNTERS; i++)
			counters[i] += world->sides[s].host->counters[i];
	world_destroy(world);
}

static void name_the_seed(int signal_number)
{
	_exit(write(STDERR_FILENO, seed_note, strlen(seed_note)) > 0 ? 1 : 2);
}

int main(int argc, char **argv)
{
	u64 runs = argc > 1 ? strtoull(argv[1], NULL, 0) : DEFAULT_RUNS;
	u64 first = argc > 2 ? strtoull(argv[2], NULL, 0) : 1;
	u64 counters[WEFT_RNIC_COUNTERS] = {};

	signal(SIGABRT, name_the_seed);
	for (u64 seed = first; seed < first + runs; seed++)
		run_seed(seed, counters);
	printf("%llu runs, with %llu segments and %llu placed early, agree with the model\n", runs,
	       counters[WEFT_COUNT_RX_FPDUS], counters[WEFT_COUNT_RX_OUT_OF_ORDER]);
	return runs >= DEFAULT_RUNS && !counters[WEFT_COUNT_RX_OUT_OF_ORDER];
}
