// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A hostile consumer and driver, against a peer that behaves. */
#include "fuzz.h"

static const action_fn actions[] = {
	loop_back, take_turn, switch_queue_pair, reset_queue_pair, post_good_request,
	post_good_receive, post_any_request, post_any_receive, scribble, arm_cq, take_events,
	run_command, resize_cq,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	return fuzz_run(data, size, actions, ARRAY_SIZE(actions), false);
}
