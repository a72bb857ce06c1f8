// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * DDP, inbound: checks whole segments from a lower layer, and places each at its
 * own offset. Delivery, in order and once, is in rdmap_rx.c.
 */
#include "ddp_rx.h"

/* For a header that is short, or that has a hole in it. */
static noinline bool ddp_read_awkward_header(struct weng_segment *seg)
{
	u8 *header = (u8 *)&seg->headers.ddp;
	u32 len;

	if (seg->length < DDP_TAGGED_LEN)
		return false;
	weng_span_read(&seg->payload, header, DDP_TAGGED_LEN);
	barrier();
	len = ddp_header_len(&seg->headers.ddp);
	if (seg->length < len)
		return false;
	weng_span_read(&seg->payload, header + DDP_TAGGED_LEN, len - DDP_TAGGED_LEN);
	barrier();
	seg->payload_len = seg->length - len;
	return true;
}

/* The copy is of the longer kind of header if it can be: that is one constant size. */
static bool ddp_read_header(struct weng_segment *seg)
{
	struct ddp_header *header = &seg->headers.ddp;
	u32 len;

	if (unlikely(seg->length < DDP_UNTAGGED_LEN || seg->payload.run <= DDP_UNTAGGED_LEN))
		return ddp_read_awkward_header(seg);

	memcpy(header, seg->payload.at, DDP_UNTAGGED_LEN);
	barrier();
	len = ddp_header_len(header);
	seg->payload.at += len;
	seg->payload.run -= len;
	seg->payload_len = seg->length - len;
	return true;
}

static u16 ddp_check_header(const struct weng_qp *qp, const struct ddp_header *header)
{
	bool version_ok = (header->ddp_control & DDP_VERSION_MASK) == DDP_VERSION;
	u32 queue = be32_to_cpu(header->untagged.queue);

	if (header->ddp_control & DDP_TAGGED)
		return version_ok ? 0 : WEFT_TERM_TAGGED_VERSION;
	if (!version_ok)
		return WEFT_TERM_UNTAGGED_VERSION;
	if (queue >= DDP_QUEUES)
		return WEFT_TERM_QUEUE;
	if (be32_to_cpu(header->untagged.msn) != qp->rx.msn[queue] + 1)
		return WEFT_TERM_MSN;
	return 0;
}

/* However malformed it is otherwise, a Terminate is never answered with another. */
static bool is_terminate(const struct ddp_header *header)
{
	return !(header->ddp_control & DDP_TAGGED) && rdmap_opcode(header) == RDMAP_TERMINATE &&
	       be32_to_cpu(header->untagged.queue) == DDP_QUEUE_TERMINATE;
}

/* Takes a segment's length and span. Returns false if it must wait for a receive. */
bool weng_ddp_receive(struct weng_qp *qp, struct weng_segment *seg)
{
	u16 fault;

	lockdep_assert_held(&qp->lock);
	if (!ddp_read_header(seg)) {
		weng_terminate(qp, WEFT_TERM_UNSPECIFIED);
		return true;
	}
	if (unlikely(is_terminate(&seg->headers.ddp))) {
		weng_terminate_received(qp, seg);
		return true;
	}

	fault = ddp_check_header(qp, &seg->headers.ddp);
	if (likely(!fault))
		return weng_rdmap_receive(qp, seg);
	weng_terminate_segment(qp, fault, seg);
	return true;
}

/* Places a tagged segment at @addr. Returns false if that terminated the stream. */
bool weng_ddp_place_tagged(struct weng_qp *qp, struct weng_segment *seg, u64 addr, u32 rights)
{
	static const u16 codes[] = {
		[WEFT_TERM_INVALID_STAG & WEFT_TERM_CODE] = WEFT_TERM_TAGGED_STAG,
		[WEFT_TERM_BOUNDS & WEFT_TERM_CODE] = WEFT_TERM_TAGGED_BOUNDS,
		[WEFT_TERM_RIGHTS & WEFT_TERM_CODE] = WEFT_TERM_TAGGED_STAG,
		[WEFT_TERM_FOREIGN_STAG & WEFT_TERM_CODE] = WEFT_TERM_TAGGED_FOREIGN,
		[WEFT_TERM_WRAP & WEFT_TERM_CODE] = WEFT_TERM_TAGGED_WRAP,
	};
	struct weng_access access = ddp_tagged_access(qp, seg, addr, rights);
	u16 fault;

	/* RFC 5041 section 5.2: an empty segment's STag and TO are not checked. */
	if (!access.length)
		return true;

	fault = ddp_place(qp, &access, seg);
	if (unlikely(fault))
		weng_terminate_segment(qp, codes[fault & WEFT_TERM_CODE], seg);
	return !fault;
}

static u64 ddp_following_to(const struct weng_segment *seg)
{
	return ddp_to(seg) + seg->payload_len;
}

/* For just after weng_ddp_receive(), if weng_ddp_may_predict(). */
bool weng_ddp_predict(struct weng_qp *qp, struct weng_sequel *next)
{
	const struct weng_segment *seg = &qp->rx.segment;
	struct weng_access rest;

	lockdep_assert_held(&qp->lock);
	if (!seg->payload_len || qp->state == WENG_QP_STOPPED)
		return false;

	next->before_to = ddp_before_to(&seg->headers.ddp);
	next->to = ddp_following_to(seg);
	rest = weng_rdmap_rest(qp, seg, next->to);
	if (!rest.length || weng_mem_check(qp, &rest))
		return false;
	next->sink = weng_mem_map(qp, rest.addr, &rest.length);
	if (!next->sink)
		return false;
	next->sink_end = next->sink + rest.length;
	return true;
}

void weng_ddp_end_prediction(struct weng_qp *qp, u64 next_to)
{
	const struct weng_segment *seg = &qp->rx.segment;

	weng_rdmap_continued(qp, seg, next_to - ddp_following_to(seg));
}

/* Places a segment in the receive that is taken. Returns false if that terminated the stream. */
bool weng_ddp_place_untagged(struct weng_qp *qp, struct weng_segment *seg)
{
	struct weng_receive *receive = &qp->rx.receive;
	u64 room = min_t(u64, receive->length, U32_MAX);
	u64 mo = be32_to_cpu(seg->headers.ddp.untagged.mo);
	u16 code;

	if (unlikely(mo + seg->payload_len > room)) {
		receive->fault_status = WEFT_WC_LOCAL_LENGTH;
		code = mo && mo >= room ? WEFT_TERM_OFFSET : WEFT_TERM_TOO_LONG;
	} else if (unlikely(!ddp_scatter(qp, seg, receive, mo))) {
		receive->fault_status = WEFT_WC_LOCAL_PROTECTION;
		code = WEFT_TERM_DDP_LOCAL;
	} else {
		return true;
	}
	weng_terminate_segment(qp, code, seg);
	return false;
}
