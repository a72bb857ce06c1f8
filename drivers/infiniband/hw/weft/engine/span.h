/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A span is a position in a lower layer's buffer. The buffer may have a hole at
 * regular intervals, which is how DDP reads and writes around MPA's markers
 * without knowing of them and without a second copy.
 */
#ifndef WENG_SPAN_H
#define WENG_SPAN_H

#include "env.h"

#define WENG_HOLE_LEN		4
#define WENG_HOLE_GAP		508
#define WENG_NO_HOLE		0xffffffffU

struct weng_span {
	u8 *at;
	u32 run;	/* octets before the next hole; never 0 */
};

struct weng_span weng_span_fill_around_holes(struct weng_span span, u8 *from, u32 len);
struct weng_span weng_span_drain_around_holes(struct weng_span span, u8 *to, u32 len);

static __always_inline void weng_span_move(u8 *at, u8 *flat, size_t len, bool fill)
{
	if (fill)
		memcpy(at, flat, len);
	else
		memcpy(flat, at, len);
}

/* Copies in either direction, and moves on. */
static __always_inline void weng_span_copy(struct weng_span *span, u8 *flat, u32 len, bool fill)
{
	u8 *at = span->at;

	if (likely(len < span->run)) {
		span->at += len;
		span->run -= len;
		weng_span_move(at, flat, len, fill);
	} else if (fill) {
		*span = weng_span_fill_around_holes(*span, flat, len);
	} else {
		*span = weng_span_drain_around_holes(*span, flat, len);
	}
}

static __always_inline void weng_span_write(struct weng_span *span, const void *from, u32 len)
{
	weng_span_copy(span, (u8 *)from, len, true);
}

static __always_inline void weng_span_read(struct weng_span *span, void *to, u32 len)
{
	weng_span_copy(span, to, len, false);
}

#endif
