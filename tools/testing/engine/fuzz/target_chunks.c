// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A hostile peer over SCTP, whose chunks arrive in any order, and a hostile consumer. */
#include "fuzz.h"

static const action_fn actions[] = {
	offer_chunk, offer_all_chunks, take_turn, loop_back, switch_queue_pair, let_time_pass,
	end_stream, reset_queue_pair, send_segment, send_ulpdu, send_echo, send_altered_echo,
	send_terminate, send_control, skip_ssns, open_stray_session, post_good_request,
	post_good_receive, post_any_request, post_any_receive, scribble, run_command,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	return fuzz_run(data, size, actions, ARRAY_SIZE(actions), true);
}
