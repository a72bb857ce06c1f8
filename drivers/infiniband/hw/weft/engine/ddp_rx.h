/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Header prediction. Once a tagged segment has been placed, the ones that carry its
 * message on differ only in their offset, so one check of the range covers them all.
 * Anything else, the last segment included, goes through weng_ddp_receive().
 */
#ifndef WENG_DDP_RX_H
#define WENG_DDP_RX_H

#include "internal.h"

/* What the next segment is expected to be, and the checked memory for its payload. */
struct weng_sequel {
	u64 before_to;
	u64 to;
	u8 *sink;
	u8 *sink_end;
};

bool weng_ddp_predict(struct weng_qp *qp, struct weng_sequel *next);
void weng_ddp_end_prediction(struct weng_qp *qp, u64 next_to);

static inline bool weng_ddp_may_predict(const struct weng_qp *qp)
{
	return (qp->rx.segment.headers.ddp.ddp_control & (DDP_TAGGED | DDP_LAST)) == DDP_TAGGED;
}

/* A tagged header's two control octets and its STag. */
static __always_inline u64 ddp_before_to(const void *header)
{
	return get_unaligned_le64(header) << 16;
}

/* Nothing is taken from the header, so the sender gains nothing by changing it later. */
static __always_inline bool weng_ddp_is_sequel(const struct weng_sequel *next,
					       struct weng_span ulpdu, u32 len)
{
	const struct ddp_header *header = (const void *)ulpdu.at;

	return len > DDP_TAGGED_LEN && ulpdu.run > DDP_TAGGED_LEN &&
	       len - DDP_TAGGED_LEN <= (size_t)(next->sink_end - next->sink) &&
	       ddp_before_to(header) == next->before_to &&
	       be64_to_cpu(header->tagged.to) == next->to;
}

static __always_inline void weng_ddp_place_sequel(struct weng_sequel *next, struct weng_span ulpdu,
						  u32 len)
{
	ulpdu.at += DDP_TAGGED_LEN;
	ulpdu.run -= DDP_TAGGED_LEN;
	len -= DDP_TAGGED_LEN;
	next->to += len;
	next->sink += len;
	weng_span_read(&ulpdu, next->sink - len, len);
}

#endif
