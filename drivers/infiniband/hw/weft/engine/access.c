// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The cursor: a queue pair's hold on a region, and its place among the extents. */
#include "internal.h"

void weng_cursor_close(struct weng_qp *qp)
{
	struct weng_cursor *cursor = &qp->cursor;

	lockdep_assert_held(&qp->lock);
	if (cursor->region) {
		__acquire(&cursor->region->lock);
		read_unlock(&cursor->region->lock);
		cursor->region = NULL;
	}
	cursor->run_len = 0;
}

/* The queue pair's lock is an RCU read section, which keeps the region's memory. */
static struct weng_region *cursor_find(struct weng *eng, struct weng_cursor *cursor, u32 index)
{
	u64 gone = atomic64_read_acquire(&eng->regions_gone); /* see weng_region_destroy() */

	if (!cursor->found || cursor->found_index != index || cursor->regions_gone != gone) {
		cursor->found = xa_load(&eng->regions, index);
		cursor->found_index = index;
		cursor->regions_gone = gone;
	}
	return cursor->found;
}

u16 weng_cursor_open_region(struct weng_qp *qp, u32 stag)
{
	struct weng_region *region;
	u16 fault = 0;

	weng_cursor_close(qp);
	region = cursor_find(qp->eng, &qp->cursor, stag >> WEFT_STAG_KEY_BITS);
	if (!region)
		return WEFT_TERM_INVALID_STAG;

	while (unlikely(atomic_read(&region->writers)))
		cpu_relax();
	read_lock(&region->lock);
	__release(&region->lock);
	qp->cursor.region = region;
	qp->cursor.extent = region->extents;
	if (!region->valid || region->stag != stag)
		fault = WEFT_TERM_INVALID_STAG;
	else if (region->only_qp && region->only_qp != qp->serial)
		fault = WEFT_TERM_FOREIGN_STAG;
	if (fault)
		weng_cursor_close(qp);
	return fault;
}

u16 weng_cursor_open_dma(struct weng_qp *qp, u64 addr, u32 length, u32 rights)
{
	struct weng_cursor *cursor = &qp->cursor;

	weng_cursor_close(qp);
	if (!qp->privileged || rights & ~(WEFT_ACCESS_LOCAL_READ | WEFT_ACCESS_LOCAL_WRITE))
		return WEFT_TERM_INVALID_STAG;

	cursor->run = weng_env_map(qp->eng, addr, length);
	if (!cursor->run)
		return WEFT_TERM_BOUNDS;
	cursor->run_addr = addr;
	cursor->run_len = length;
	return 0;
}

static const struct weng_extent *extent_search(const struct weng_region *region, u64 offset)
{
	u32 low = 0, high = region->nr_extents;

	while (high - low > 1) {
		u32 middle = (low + high) / 2;

		if (region->extents[middle].start <= offset)
			low = middle;
		else
			high = middle;
	}
	return &region->extents[low];
}

/* Maps the extent that holds @addr, which has been checked. Mostly it is the next one. */
bool weng_cursor_seek(struct weng_qp *qp, u64 addr)
{
	struct weng_cursor *cursor = &qp->cursor;
	const struct weng_region *region = cursor->region;
	const struct weng_extent *extent = cursor->extent;
	u64 offset = addr - region->addr + region->skip;

	if (offset == extent[1].start)
		extent++;
	else if (offset < extent[0].start || offset > extent[1].start)
		extent = extent_search(region, offset);

	cursor->extent = extent;
	cursor->run_addr = addr - (offset - extent->start);
	cursor->run_len = extent[1].start - extent->start;
	cursor->run = weng_env_map(qp->eng, extent->addr, cursor->run_len);
	if (unlikely(!cursor->run))
		cursor->run_len = 0;
	return cursor->run;
}

/* Translates eight octets that have just been checked; NULL unless they are an aligned word. */
u64 *weng_mem_word(struct weng_qp *qp, u64 addr)
{
	u32 length = sizeof(u64);
	u8 *word = weng_mem_map(qp, addr, &length);

	if (length < sizeof(u64) || addr % sizeof(u64) || (unsigned long)word % sizeof(u64))
		return NULL;
	return (u64 *)word;
}

/* For a copy that reaches at least to the next hole. */
static __always_inline struct weng_span copy_around_holes(struct weng_span span, u8 *flat,
							  size_t len, bool fill)
{
	size_t step = span.run;
	u8 *at = span.at;

	do {
		weng_span_move(at, flat, step, fill);
		at += step + WENG_HOLE_LEN;
		flat += step;
		len -= step;
		step = WENG_HOLE_GAP;
	} while (len >= step);
	weng_span_move(at, flat, len, fill);
	return (struct weng_span) { at + len, WENG_HOLE_GAP - len };
}

/* Out of line, so that their callers copy a header of constant size with a few moves. */
struct weng_span weng_span_fill_around_holes(struct weng_span span, u8 *from, u32 len)
{
	return copy_around_holes(span, from, len, true);
}

struct weng_span weng_span_drain_around_holes(struct weng_span span, u8 *to, u32 len)
{
	return copy_around_holes(span, to, len, false);
}
