// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs one case, which exits with a message at the first thing that is wrong. */
#include "cases.h"

#define CASE(name)	{ #name, case_##name }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(abort_against_destroy),
	CASE(atomics_from_threads),
	CASE(cq_depth),
	CASE(exit_with_windows),
	CASE(extended_batches),
	CASE(extended_requests),
	CASE(fork),
	CASE(huge_pages),
	CASE(largest_read),
	CASE(largest_send),
	CASE(largest_write),
	CASE(no_system_call),
	CASE(qp_count),
	CASE(queue_depth),
	CASE(region_size),
	CASE(resize_under_traffic),
	CASE(scribble),
	CASE(srq_depth),
	CASE(stranger),
	CASE(thief),
	CASE(window_count),
	{}
};

int rounds;

int main(int argc, char **argv)
{
	for (int i = 0; (argc == 3 || argc == 4) && cases[i].name; i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			rounds = argc == 4 ? atoi(argv[3]) : 1;
			device_open(argv[2]);
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: weft-verbs CASE LOCAL-IPV4-ADDRESS [ROUNDS]");
}
