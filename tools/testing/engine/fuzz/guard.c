// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Checks bounds and rights without asking the engine. Before each call, the arena
 * is poisoned except where some key entitles that queue pair, in that direction;
 * so AddressSanitizer reports any other read or write.
 */
#include <sanitizer/asan_interface.h>

#include "fuzz.h"

#define WINDOW_AT	32
#define WINDOW_LEN	45

/* Poison cannot begin a range within a word, so offsets are multiples of eight. */
static const struct grant regions[] = {
	{ KEY_ANY, 0, 3000, 3001, HOST_ANY_ACCESS },
	{ KEY_LOCAL, 0, 64, 201, HOST_LOCAL },
	{ KEY_LOCAL_READ, 0, 320, 99, WEFT_ACCESS_LOCAL_READ | WEFT_ACCESS_BIND },
	{ KEY_READ, 0, 512, 101, WEFT_ACCESS_REMOTE_READ },
	{ KEY_WRITE, 0, 768, 102, WEFT_ACCESS_REMOTE_WRITE },
	{ KEY_ATOMIC, 0, 1024, 103, WEFT_ACCESS_REMOTE_ATOMIC },
	{ KEY_FOREIGN, 0, 1280, 200, HOST_ANY_ACCESS },
	{ KEY_PARENT, 0, 1536, 205, WEFT_ACCESS_LOCAL_WRITE | WEFT_ACCESS_BIND },
	{ KEY_FAST, 0, 2048, 150, HOST_LOCAL | HOST_REMOTE, true },
};

static const struct grant *region_of(u32 key)
{
	return key - KEY_ANY < ARRAY_SIZE(regions) ? &regions[key - KEY_ANY] : NULL;
}

static u32 stag_of(u32 key)
{
	return key << WEFT_STAG_KEY_BITS;
}

/* An error of one octet changes no branch, so nothing else would lead the search to the edge. */
u64 take_length(struct fuzz *fuzz, u32 stag, u64 addr)
{
	u32 key = stag >> WEFT_STAG_KEY_BITS;
	const struct grant *region = region_of(key);
	u64 number = take_number(&fuzz->input);
	u32 end = region ? region->length : WINDOW_AT + WINDOW_LEN;

	if (number < 0xa0 || number >= 0xd0 || key == WEFT_DMA_STAG)
		return number;
	return REGION_TO + end - addr + number % 2;
}

/* If there are too many to remember, the script ends. */
static void add_grant(struct fuzz *fuzz, struct grant grant)
{
	if (fuzz->nr_grants < MAX_GRANTS)
		fuzz->grants[fuzz->nr_grants++] = grant;
	if (fuzz->nr_grants == MAX_GRANTS)
		fuzz->input.left = 0;
}

/* Three extents, the last of which runs on past the region's end. */
static const struct weft_extent *extents_of(struct fuzz *fuzz, const struct grant *region)
{
	u8 *start = fuzz->arena + region->offset;

	fuzz->list[0] = host_extent(fuzz->host, start, 24);
	fuzz->list[1] = host_extent(fuzz->host, start + 24, 13);
	fuzz->list[2] = host_extent(fuzz->host, start + 37, region->length);
	return fuzz->list;
}

void guard_create_regions(struct fuzz *fuzz)
{
	struct host *host = fuzz->host;

	for (u32 key = KEY_ANY; key < KEY_FAST; key++) {
		const struct grant *region = region_of(key);
		u32 pd = HOST_PD + (key == KEY_FOREIGN);
		u32 stag = host_create_region(host, pd, region->access, REGION_TO, region->length,
					      extents_of(fuzz, region), 3);

		host_warp_stag(host, stag, stag_of(key));
		if (key != KEY_FOREIGN)
			add_grant(fuzz, *region);
	}
	for (u32 key = KEY_FAST; key <= KEY_WINDOW_2; key++) {
		u32 kind = WEFT_REGION_FAST + key - KEY_FAST;

		host_warp_stag(host, host_create_key(host, HOST_PD, kind, 4), stag_of(key));
	}
}

/* Posts the requests, which the caller runs, to the privileged queue pair. */
void guard_bind_initial_keys(struct fuzz *fuzz)
{
	const struct grant *fast = region_of(KEY_FAST);
	struct end *end = fuzz->end;

	host_post_send(end->qp, &(struct host_request) {
		.opcode = WEFT_OP_REGISTER, .stag = stag_of(KEY_FAST), .access = fast->access,
		.addr = REGION_TO, .length = fast->length,
		.extents = extents_of(fuzz, fast), .nr_extents = 3,
	});
	add_grant(fuzz, *fast);
	host_post_send(end->qp, &(struct host_request) {
		.opcode = WEFT_OP_BIND, .stag = stag_of(KEY_WINDOW_2), .access = HOST_REMOTE,
		.addr = REGION_TO + WINDOW_AT, .length = WINDOW_LEN,
		.region_stag = stag_of(KEY_PARENT),
	});
	add_grant(fuzz, (struct grant) {
		KEY_WINDOW_2, KEY_PARENT, region_of(KEY_PARENT)->offset + WINDOW_AT, WINDOW_LEN,
		HOST_REMOTE, true, end,
	});
	end->sent = 2;
	end->send_done = 2;
}

/* Local rights count only for a queue pair whose consumer has named the key. */
void guard_note_sges(struct fuzz *fuzz, const void *sges, u32 count)
{
	for (const struct weft_sge *sge = sges; count--; sge++) {
		u32 key = le32_to_cpu(sge->stag) >> WEFT_STAG_KEY_BITS;

		if (key < KEYS)
			fuzz->end->lent |= BIT(key);
	}
}

static void note_bind(struct fuzz *fuzz, const struct weft_send_entry *entry)
{
	const struct grant *parent =
		region_of(le32_to_cpu(entry->window.region_stag) >> WEFT_STAG_KEY_BITS);
	u64 offset = le64_to_cpu(entry->addr) - REGION_TO;
	u64 length = le64_to_cpu(entry->window.length);
	u8 access = entry->access & HOST_REMOTE;

	if (!parent || parent->key == KEY_FOREIGN || !(parent->access & WEFT_ACCESS_BIND) ||
	    offset > parent->length || length > parent->length - offset ||
	    (access & ~WEFT_ACCESS_REMOTE_READ && !(parent->access & WEFT_ACCESS_LOCAL_WRITE)))
		return;
	add_grant(fuzz, (struct grant) {
		le32_to_cpu(entry->stag) >> WEFT_STAG_KEY_BITS, parent->key,
		parent->offset + offset, length, access,
	});
}

/* An entry counts from the time that it is in the ring, whether or not it ever runs. */
void guard_note_send(struct fuzz *fuzz, const struct weft_send_entry *entry)
{
	guard_note_sges(fuzz, entry + 1, MAX_SGE);
	if (entry->opcode == WEFT_OP_BIND)
		note_bind(fuzz, entry);
}

void guard_revoke(struct fuzz *fuzz, u32 stag, bool destroyed)
{
	u32 key = stag >> WEFT_STAG_KEY_BITS;

	for (struct grant *grant = fuzz->grants; grant < fuzz->grants + fuzz->nr_grants; grant++)
		if (destroyed ? grant->key == key || grant->parent == key :
				grant->key == key && grant->initial)
			grant->access = 0;
}

void guard_close(struct fuzz *fuzz)
{
	ASAN_POISON_MEMORY_REGION(fuzz->arena, ARENA_LEN);
	ASAN_POISON_MEMORY_REGION(fuzz->dma, BLOCK_LEN);
}

void guard_remove(struct fuzz *fuzz)
{
	ASAN_UNPOISON_MEMORY_REGION(fuzz->arena, ARENA_LEN);
	ASAN_UNPOISON_MEMORY_REGION(fuzz->dma, BLOCK_LEN);
}

static u8 rights_by(const struct end *end, const struct grant *grant)
{
	if (grant->only_for && grant->only_for != end)
		return 0;
	return grant->access & (grant->key < KEYS && end->lent & BIT(grant->key) ?
				HOST_ANY_ACCESS : HOST_REMOTE);
}

static void guard_open(struct fuzz *fuzz, u8 rights)
{
	const struct end *end = fuzz->end;

	guard_close(fuzz);
	for (struct grant *grant = fuzz->grants; grant < fuzz->grants + fuzz->nr_grants; grant++)
		if (rights_by(end, grant) & rights)
			ASAN_UNPOISON_MEMORY_REGION(fuzz->arena + grant->offset, grant->length);
	if (end == &fuzz->ends[PRIVILEGED] && end->lent & BIT(0))
		ASAN_UNPOISON_MEMORY_REGION(fuzz->dma, BLOCK_LEN);
}

/* Input is only ever written to memory. */
void guard_open_for_input(struct fuzz *fuzz)
{
	guard_open(fuzz, WEFT_ACCESS_LOCAL_WRITE | WEFT_ACCESS_REMOTE_WRITE);
}

/* Output is read from it, and only an atomic may change it on the way. */
void guard_transmit(struct fuzz *fuzz, struct weng_burst *burst)
{
	static u8 before[ARENA_LEN];

	guard_remove(fuzz);
	memcpy(before, fuzz->arena, ARENA_LEN);
	guard_open(fuzz, WEFT_ACCESS_LOCAL_READ | WEFT_ACCESS_REMOTE_READ |
			 WEFT_ACCESS_REMOTE_ATOMIC);
	host_transmit(fuzz->end->qp, burst);

	guard_remove(fuzz);
	for (struct grant *grant = fuzz->grants; grant < fuzz->grants + fuzz->nr_grants; grant++)
		if (rights_by(fuzz->end, grant) & WEFT_ACCESS_REMOTE_ATOMIC)
			memcpy(before + grant->offset, fuzz->arena + grant->offset, grant->length);
	must(!memcmp(before, fuzz->arena, ARENA_LEN));
}
