// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command queue's two rings. */
#include "function.h"

static void run_next_command(void)
{
	struct weft_response resp = {};
	struct weft_command cmd;

	memcpy(&cmd, weft_ring_entry(&function.commands, function.next_command), sizeof(cmd));
	barrier();
	command_run(&cmd, &resp);
	if (!function_is_running())
		return;

	memcpy(weft_ring_entry(&function.responses, function.next_command), &resp, sizeof(resp));
	weft_ring_store(&function.responses.header->producer, ++function.next_command);
	interrupt_raise(WEFT_MSIX_RESPONSES);
}

void command_queue_run(void)
{
	u32 end = weft_ring_load(&function.commands.header->producer);

	if (function_is_running() && end - function.next_command > function.commands.depth)
		function_fail("the command ring's index is out of range");
	while (function_is_running() && function.next_command != end)
		run_next_command();
}
