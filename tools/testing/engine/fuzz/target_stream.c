// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A hostile peer, whose stream is cut anywhere, against a consumer that behaves. */
#include "fuzz.h"

static const action_fn actions[] = {
	offer_input, take_turn, loop_back, switch_queue_pair, let_time_pass, end_stream,
	send_segment, send_ulpdu, send_octets, send_echo, send_altered_echo, send_terminate,
	damage_stream, post_good_request, post_good_receive,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	return fuzz_run(data, size, actions, ARRAY_SIZE(actions), false);
}
