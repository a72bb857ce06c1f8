// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Every access to a consumer's memory: the checks, the translation and the copy.
 *
 * A queue pair keeps the last region read-locked until its batch ends. So a run
 * of segments costs one look-up, and an invalidation waits for the batch.
 */
#include "internal.h"

void weng_mem_release(struct weng_qp *qp)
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
static u16 cursor_open_region(struct weng_qp *qp, u32 stag)
{
	struct weng_region *region;
	u16 fault = 0;

	weng_mem_release(qp);
	region = xa_load(&qp->eng->regions, stag >> WEFT_STAG_KEY_BITS);
	if (!region)
		return WEFT_TERM_INVALID_STAG;

	read_lock(&region->lock);
	__release(&region->lock);
	qp->cursor.region = region;
	qp->cursor.extent = region->extents;
	if (!region->valid || region->stag != stag)
		fault = WEFT_TERM_INVALID_STAG;
	else if (region->only_qp && region->only_qp != qp->serial)
		fault = WEFT_TERM_FOREIGN_STAG;
	if (fault)
		weng_mem_release(qp);
	return fault;
}

static u16 cursor_open_dma(struct weng_qp *qp, const struct weng_access *access)
{
	struct weng_cursor *cursor = &qp->cursor;

	weng_mem_release(qp);
	if (!qp->privileged || access->rights & ~(WEFT_ACCESS_LOCAL_READ | WEFT_ACCESS_LOCAL_WRITE))
		return WEFT_TERM_INVALID_STAG;

	cursor->run = weng_env_map(qp->eng, access->addr, access->length);
	if (!cursor->run)
		return WEFT_TERM_BOUNDS;
	cursor->run_addr = access->addr;
	cursor->run_len = access->length;
	return 0;
}

static __always_inline u16 mem_check(struct weng_qp *qp, const struct weng_access *access)
{
	const struct weng_region *region = qp->cursor.region;
	u64 end = access->addr + access->length;

	if (!region || region->stag != access->stag) {
		u16 fault;

		if (access->stag == WEFT_DMA_STAG)
			return cursor_open_dma(qp, access);
		fault = cursor_open_region(qp, access->stag);
		if (fault)
			return fault;
		region = qp->cursor.region;
	}

	if (unlikely(region->pd != access->pd))
		return WEFT_TERM_FOREIGN_STAG;
	if (unlikely(access->rights & ~region->access))
		return WEFT_TERM_RIGHTS;
	if (unlikely(end < access->addr))
		return WEFT_TERM_WRAP;
	if (unlikely(access->addr < region->addr || end - region->addr > region->length))
		return WEFT_TERM_BOUNDS;
	return 0;
}

u16 weng_mem_check(struct weng_qp *qp, const struct weng_access *access)
{
	return mem_check(qp, access);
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
static bool cursor_seek(struct weng_qp *qp, u64 addr)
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

static __always_inline u16 mem_copy(struct weng_qp *qp, const struct weng_access *access,
				    struct weng_span *span, bool fill_span)
{
	struct weng_cursor *cursor = &qp->cursor;
	u16 fault = mem_check(qp, access);
	u32 left = access->length;
	u64 addr = access->addr;

	if (unlikely(fault))
		return fault;

	while (left) {
		u64 into;
		u32 step;

		if (addr - cursor->run_addr >= cursor->run_len && !cursor_seek(qp, addr))
			return WEFT_TERM_BOUNDS;
		into = addr - cursor->run_addr;
		step = min_t(u64, min(left, span->run), cursor->run_len - into);
		weng_span_step(span, cursor->run + into, step, fill_span);
		addr += step;
		left -= step;
	}
	return 0;
}

u16 weng_mem_gather(struct weng_qp *qp, const struct weng_access *access, struct weng_span *to)
{
	return mem_copy(qp, access, to, true);
}

u16 weng_mem_place(struct weng_qp *qp, const struct weng_access *access, struct weng_span *from)
{
	return mem_copy(qp, access, from, false);
}

/* Translates eight octets that have just been checked; NULL unless they are an aligned word. */
u64 *weng_mem_word(struct weng_qp *qp, u64 addr)
{
	struct weng_cursor *cursor = &qp->cursor;
	u8 *word;

	if (addr % sizeof(u64) || !cursor_seek(qp, addr) ||
	    cursor->run_len - (addr - cursor->run_addr) < sizeof(u64))
		return NULL;
	word = cursor->run + (addr - cursor->run_addr);
	return (unsigned long)word % sizeof(u64) ? NULL : (u64 *)word;
}
