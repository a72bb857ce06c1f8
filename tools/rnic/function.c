// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The function's life: idle, running or failed. */
#include <err.h>

#include "bus.h"
#include "function.h"
#include "net.h"

#define LOG_INTERVAL_MS	1000

struct function function;

void weng_env_count(struct weng *eng, enum weft_counter counter, u32 amount)
{
	function.counters[counter] += amount;
}

static bool map_queue_ring(struct weft_ring *ring, u64 addr, u32 depth)
{
	ring->depth = depth;
	ring->stride = sizeof(struct weft_command);
	if (addr % 8 || !is_power_of_2(depth) || depth > WEFT_MAX_COMMAND_DEPTH)
		return false;
	ring->header = dma_translate(addr, weft_ring_size(depth, ring->stride));
	return ring->header;
}

void function_start(u64 commands, u64 responses, u32 depth)
{
	if (function.state != WEFT_FUNCTION_IDLE)
		return;

	function = (struct function) { .state = WEFT_FUNCTION_RUNNING };
	weng_init(&function.eng, NR_VECTORS);
	if (!config_is_bus_master())
		function_fail("it was started without bus mastering");
	else if (!map_queue_ring(&function.commands, commands, depth) ||
		 !map_queue_ring(&function.responses, responses, depth))
		function_fail("its command rings are malformed, or not in shared memory");
}

/* Each step lets go of what the later ones free. */
void function_stop(void)
{
	bool was_running = function.state == WEFT_FUNCTION_RUNNING;

	function.state = WEFT_FUNCTION_IDLE;
	if (!was_running)
		return;
	listeners_destroy();
	streams_abort_unattached();
	weng_destroy(&function.eng);
	linger_end_all();
	apertures_destroy();
	dma_recover();
	interrupts_forget();
}

/* Never called from within the engine. */
void function_fail(const char *why)
{
	static u64 quiet_until_ms;

	if (loop_now_ms() >= quiet_until_ms) {
		warnx("the function has failed: %s", why);
		quiet_until_ms = loop_now_ms() + LOG_INTERVAL_MS;
	}
	function_stop();
	function.state = WEFT_FUNCTION_FAILED;
}

/* A fault strikes deep in the engine, so this is where it takes effect. */
bool function_is_running(void)
{
	if (dma_has_faulted())
		function_fail("it touched memory that is unmapped, read-only or cut off");
	return function.state == WEFT_FUNCTION_RUNNING;
}

void function_reset(void)
{
	function_stop();
	interrupts_forget();
	registers_reset();
	config_reset();
}

void function_end_pass(void)
{
	if (function_is_running())
		interrupts_deliver();
}
