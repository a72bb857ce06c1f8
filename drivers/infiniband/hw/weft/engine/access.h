/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every access to a consumer's memory: the checks, the translation and the copy.
 * What runs for each segment is inline here, and the rest is in access.c.
 *
 * A queue pair keeps the last region read-locked until its batch ends. So a run
 * of segments costs one look-up, and an invalidation waits for the batch.
 *
 * A u16 result is 0 or a Terminate code of class WEFT_TERM_PROTECTION.
 */
#ifndef WENG_ACCESS_H
#define WENG_ACCESS_H

#include "engine.h"

/* A memory access that is asked for. */
struct weng_access {
	u64 addr;
	u32 length;
	u32 stag;
	u64 pd;
	u32 rights;
};

void weng_cursor_close(struct weng_qp *qp);
u16 weng_cursor_open_region(struct weng_qp *qp, u32 stag);
u16 weng_cursor_open_dma(struct weng_qp *qp, u64 addr, u32 length, u32 rights);
bool weng_cursor_seek(struct weng_qp *qp, u64 addr);
u64 *weng_mem_word(struct weng_qp *qp, u64 addr);

static __always_inline u16 weng_mem_check(struct weng_qp *qp, const struct weng_access *access)
{
	const struct weng_region *region = qp->cursor.region;
	u64 end = access->addr + access->length;

	if (unlikely(!region || region->stag != access->stag)) {
		u16 fault;

		if (access->stag == WEFT_DMA_STAG)
			return weng_cursor_open_dma(qp, access->addr, access->length,
						    access->rights);
		fault = weng_cursor_open_region(qp, access->stag);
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

/*
 * Translates the start of a range that has just been checked, and shortens
 * @length to what is contiguous. Returns NULL if the host cannot map it.
 */
static __always_inline u8 *weng_mem_map(struct weng_qp *qp, u64 addr, u32 *length)
{
	const struct weng_cursor *cursor = &qp->cursor;

	if (unlikely(addr - cursor->run_addr >= cursor->run_len) && !weng_cursor_seek(qp, addr))
		return NULL;
	*length = min_t(u64, *length, cursor->run_len - (addr - cursor->run_addr));
	return cursor->run + (addr - cursor->run_addr);
}

static __always_inline u16 weng_mem_place(struct weng_qp *qp, const struct weng_access *access,
					  struct weng_span *from)
{
	u16 fault = weng_mem_check(qp, access);
	u32 left = access->length;
	u64 addr = access->addr;

	if (unlikely(fault))
		return fault;

	while (left) {
		u32 step = left;
		u8 *to = weng_mem_map(qp, addr, &step);

		if (unlikely(!to))
			return WEFT_TERM_BOUNDS;
		addr += step;
		left -= step;
		weng_span_read(from, to, step);
	}
	return 0;
}

#endif
