/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* DDP, inbound: what runs for each segment is inline here, and the rest is in ddp_rx.c. */
#ifndef WENG_DDP_RX_H
#define WENG_DDP_RX_H

#include "internal.h"

static inline u64 ddp_to(const struct weng_segment *seg)
{
	return be64_to_cpu(seg->headers.ddp.tagged.to);
}

static inline struct weng_access ddp_tagged_access(const struct weng_qp *qp,
						   const struct weng_segment *seg, u64 addr,
						   u32 rights)
{
	return (struct weng_access) {
		.addr = addr,
		.length = seg->payload_len,
		.stag = be32_to_cpu(seg->headers.ddp.tagged.stag),
		.pd = qp->pd,
		.rights = rights,
	};
}

static __always_inline u16 ddp_place(struct weng_qp *qp, const struct weng_access *access,
				     struct weng_segment *seg)
{
	if (unlikely(qp->rx.early))
		return weng_early_settle(qp, *access, seg);
	return weng_mem_place(qp, access, &seg->payload);
}

/* The segment fits the receive. */
static __always_inline bool ddp_scatter(struct weng_qp *qp, struct weng_segment *seg,
					const struct weng_receive *receive, u32 offset)
{
	const struct weft_sge *sge = receive->sges;

	for (u32 left = seg->payload_len; left; sge++) {
		u32 size = le32_to_cpu(sge->length);
		struct weng_access access = {
			.addr = le64_to_cpu(sge->addr) + offset,
			.length = min(left, size - offset),
			.stag = le32_to_cpu(sge->stag),
			.pd = qp->srq ? qp->srq->rq.pd : qp->pd,
			.rights = WEFT_ACCESS_LOCAL_WRITE,
		};

		if (offset >= size) {
			offset -= size;
			continue;
		}
		if (ddp_place(qp, &access, seg))
			return false;
		left -= access.length;
		offset = 0;
	}
	return true;
}

/*
 * Header prediction. Once a tagged segment has been placed, the ones that carry its
 * message on differ only in their offset, so one check of the range covers them all.
 * Anything else, the last segment included, goes through weng_ddp_receive().
 *
 * This is what the next segment is expected to be, and the checked memory for its payload.
 */
struct weng_sequel {
	u64 before_to;
	u64 to;
	u8 *sink;
	u8 *sink_end;
};

bool weng_ddp_predict(struct weng_qp *qp, struct weng_sequel *next);
void weng_ddp_end_prediction(struct weng_qp *qp, u64 next_to);

/* A tagged header's two control octets and its STag. */
static __always_inline u64 ddp_before_to(const void *header)
{
	return get_unaligned_le64(header) << 16;
}

static inline bool weng_ddp_may_predict(const struct weng_qp *qp)
{
	return (qp->rx.segment.headers.ddp.ddp_control & (DDP_TAGGED | DDP_LAST)) == DDP_TAGGED;
}

/* A prediction is wasted if the next segment, with this header, is its message's last. */
static inline bool weng_ddp_is_worth_predicting(const u8 *next_header)
{
	return !(((const struct ddp_header *)next_header)->ddp_control & DDP_LAST);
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
