/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Tells whether the segments of a message have filled it exactly once. DDP allows
 * any order, but a peer that left a gap would pass off stale memory as its data.
 *
 * Add hash(start) - hash(end) for each segment: the terms cancel down to those of
 * the whole message just if the segments tile it. That needs one word for any
 * order, and no hash at all while offsets rise. The key is secret, and a wrong
 * guess ends the stream.
 */
#ifndef WENG_COVERAGE_H
#define WENG_COVERAGE_H

#include "engine.h"

static inline void weng_coverage_seek(const struct weng *eng, struct weng_coverage *coverage,
				      u32 offset)
{
	if (unlikely(offset != coverage->next)) {
		coverage->balance += siphash_1u32(offset, &eng->secret) -
				     siphash_1u32(coverage->next, &eng->secret);
		coverage->next = offset;
	}
}

static inline void weng_coverage_add(const struct weng *eng, struct weng_coverage *coverage,
				     u32 offset, u32 length)
{
	if (length) {
		weng_coverage_seek(eng, coverage, offset);
		coverage->next += length;
	}
}

/* Judges a message of @length octets, and starts afresh. */
static inline bool weng_coverage_end(const struct weng *eng, struct weng_coverage *coverage,
				     u32 length)
{
	weng_coverage_seek(eng, coverage, length);
	coverage->next = 0;
	return !coverage->balance;
}

#endif
