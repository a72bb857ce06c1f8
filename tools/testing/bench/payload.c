// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The buffers: filled before a round and checked after it, never during it. */
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define RING_BYTES	(4 << 20)
#define PAGE_BYTES	4096
/* Between pieces, so that they cannot be treated as one. */
#define GAP_BYTES	64

struct payload payload;

/* Slot n carries this from its nth octet on, so that no two slots are alike. */
static uint64_t *pattern;
static size_t pattern_words;

void payload_create(void)
{
	long size = opt.test->flow ? opt.size : 0;
	size_t ring_bytes;

	payload.pieces = is_server ? 1 : opt.sges;
	payload.slot_bytes = round_up(size + opt.offset + (opt.sges - 1) * GAP_BYTES, GAP_BYTES);
	payload.slots = min_long(max_long(RING_BYTES / opt.size, 1),
				 min_long(opt.depth * opt.connections, opt.ops));
	ring_bytes = round_up(payload.slots * payload.slot_bytes, PAGE_BYTES);

	payload.len_bytes = 2 * ring_bytes + PAGE_BYTES;
	payload.memory = need(aligned_alloc(PAGE_BYTES, payload.len_bytes), "allocate buffers");
	payload.source = payload.memory + opt.offset;
	payload.sink = payload.source + ring_bytes;
	payload.note = payload.memory + 2 * ring_bytes;

	pattern_words = (size + payload.slots) / sizeof(*pattern) + 1;
	pattern = need(calloc(pattern_words, sizeof(*pattern)), "allocate the pattern");
}

struct ibv_sge payload_piece(char *ring, long slot, int piece)
{
	long from = opt.size * piece / payload.pieces;
	long to = opt.size * (piece + 1) / payload.pieces;

	return (struct ibv_sge) {
		.addr = (uintptr_t)ring + slot * payload.slot_bytes + from + piece * GAP_BYTES,
		.length = to - from,
	};
}

/* Both ends draw the same numbers, and new ones for each round. */
static void draw_pattern(void)
{
	static uint64_t state = 1;

	for (size_t i = 0; i < pattern_words; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		pattern[i] = state ^ state >> 32;
	}
}

static void walk_ring(char *ring, void (*visit)(void *data, const void *want, size_t len_bytes))
{
	for (long slot = 0; slot < payload.slots; slot++) {
		const char *want = (char *)pattern + slot;

		for (int i = 0; i < payload.pieces; i++) {
			struct ibv_sge piece = payload_piece(ring, slot, i);

			visit((void *)piece.addr, want, piece.length);
			want += piece.length;
		}
	}
}

static void fill(void *data, const void *want, size_t len_bytes)
{
	memcpy(data, want, len_bytes);
}

static void compare(void *data, const void *want, size_t len_bytes)
{
	if (memcmp(data, want, len_bytes))
		errx(1, "%s: corrupt payload", end_name());
}

void payload_prepare(void)
{
	if (opt.test->flow == FLOW_COUNTER) {
		*(uint64_t *)payload.sink = -opt.corrupt;
		return;
	}
	draw_pattern();
	if (opt.test->flow & (is_server ? FLOW_TO_CLIENT : FLOW_TO_SERVER)) {
		struct ibv_sge last;

		walk_ring(payload.source, fill);
		last = payload_piece(payload.source, payload.slots - 1, payload.pieces - 1);
		((char *)last.addr)[last.length - 1] ^= opt.corrupt;
	}
}

/* Atomics count up from 0, so the client holds the last values before @ops. */
static void verify_counter(uint64_t ops)
{
	uint64_t highest = 0;

	if (is_server) {
		compare(payload.sink, &ops, sizeof(ops));
		return;
	}
	for (long slot = 0; slot < payload.slots; slot++)
		highest = max_long(highest, *(uint64_t *)payload_piece(payload.sink, slot, 0).addr);
	highest++;
	compare(&highest, &ops, sizeof(ops));
}

void payload_verify(long ops)
{
	if (opt.test->flow == FLOW_COUNTER)
		verify_counter(ops);
	else if (payload_arrives())
		walk_ring(payload.sink, compare);
}
