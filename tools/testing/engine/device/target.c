// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A hostile client, guest and peer for weft-rnic. An input is a row of their actions. */
#include <malloc.h>
#include <time.h>

#include "device.h"

#define AMPLE_MEMORY	(4 << 20)

struct options options = {
	.addresses = { {
		{ { 4, .ip = { 198, 51, 100, 1 } }, 24 },
		{ { 4, .ip = { 198, 51, 100, 3 } }, 24 },
		{ { 6, .ip = { 0xfd, [15] = 1 } }, 64 },
	}, 3 },
	/* The networks that hold the loopbacks are open, so that only their own guard is left. */
	.peers = { {
		{ { 4, .ip = { 198, 51, 100 } }, 23 },
		{ { 4 }, 1 },
		{ { 6 }, 0 },
	}, 3 },
	.mtu = 1500,
};

static u64 now_ms;
static u32 last_random;
static u32 starts_left;

/* The Makefile gives the program these two for clock_gettime() and warnx(). */
int fuzzed_clock(clockid_t clock, struct timespec *time)
{
	*time = (struct timespec) { now_ms / 1000, now_ms % 1000 * 1000000 };
	return 0;
}

void fuzzed_warning(const char *format, ...)
{
}

/* STags that an input can guess: 0x100, 0x200 and so on, after the four for the secret. */
u32 get_random_u32(void)
{
	return (++last_random - 4) << WEFT_STAG_KEY_BITS;
}

static void pass_time(struct input *input)
{
	now_ms += take_u8(input) * 50;
}

static void limit_memory(struct input *input)
{
	u8 choice = take_u8(input);

	options.max_memory = choice ? BURST_ROOM + choice * 64 : AMPLE_MEMORY;
}

/* It takes many messages, so the search is not rewarded for repeating it. */
static void start_function(struct input *input)
{
	if (!starts_left)
		return;
	starts_left--;
	last_random = 0;
	bring_up();
}

static void (*const actions[])(struct input *input) = {
	start_function, connect_queue_pair, open_stream, run_command, run_command, make_aperture,
	post_request, post_receive, ring_any_doorbell, scribble, peer_sends, peer_forwards,
	peer_ends, pass_time, limit_memory, map_pages, unmap_pages, cut_memory_short,
	access_any_register, reconnect_interrupts, send_any_message, send_any_octets,
};

/* Under a limit of one octet more than the shared buffer, that octet must be free. */
static void expect_empty_heap(void)
{
	void *octet;

	options.max_memory = AMPLE_MEMORY;
	options.max_memory = malloc_usable_size(burst_buffer()) + 1;
	octet = kmalloc(1, GFP_KERNEL);
	assert(octet);
	kfree(octet);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input input = { data, size };

	if (!mirror) {
		dma_init();
		loop_init();
	}
	options.max_memory = AMPLE_MEMORY;
	last_random = 0;
	starts_left = 2;
	machine_start();
	if (take_u8(&input) < 0xe0)
		start_function(&input);

	while (input.left && client_is_attached()) {
		actions[take_u8(&input) % ARRAY_SIZE(actions)](&input);
		machine_settle();
	}

	machine_finish();
	peers_finish();
	expect_empty_heap();
	return 0;
}
