/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * DDP, outbound: cuts RDMAP's messages into the segments that a lower layer asks
 * for. What runs for each segment is inline here, and the rest is in ddp_tx.c.
 */
#ifndef WENG_DDP_TX_H
#define WENG_DDP_TX_H

#include "internal.h"

/* Bounds the time that a burst spends on requests that take no room in it. */
#define LOCAL_REQUESTS_PER_BURST 256

/* Checks what is left of the next SGE with payload, and makes its first piece the run. */
static __always_inline u16 ddp_map_source(struct weng_qp *qp)
{
	struct weng_message *message = &qp->tx.message;
	struct weng_access access = { .pd = qp->pd, .rights = message->access };
	u16 fault;

	while (message->sge_mapped == le32_to_cpu(message->sge->length)) {
		message->sge++;
		message->sge_mapped = 0;
	}
	access.addr = le64_to_cpu(message->sge->addr) + message->sge_mapped;
	access.length = le32_to_cpu(message->sge->length) - message->sge_mapped;
	access.stag = le32_to_cpu(message->sge->stag);

	fault = weng_mem_check(qp, &access);
	if (unlikely(fault))
		return fault;
	message->run = weng_mem_map(qp, access.addr, &access.length);
	if (unlikely(!message->run))
		return WEFT_TERM_BOUNDS;
	message->run_len = access.length;
	message->sge_mapped += access.length;
	return 0;
}

/* Writes the DDP header for the next payload, and returns its end. */
static __always_inline u8 *ddp_put_header(const struct weng_message *message, u8 *at)
{
	const struct ddp_header *model = &message->headers.ddp;
	struct ddp_header *header = (void *)at;

	if (model->ddp_control & DDP_TAGGED) {
		memcpy(at, model, sizeof(u64));
		header->tagged.to = cpu_to_be64(message->to + message->sent);
		return at + DDP_TAGGED_LEN;
	}
	memcpy(at, model, 2 * sizeof(u64));
	header->untagged.mo = cpu_to_be32(message->sent);
	return at + DDP_UNTAGGED_LEN;
}

static __always_inline void ddp_write_headers(struct weng_message *message, struct weng_span *span)
{
	u8 header[DDP_UNTAGGED_LEN];

	if (likely(span->run > DDP_UNTAGGED_LEN)) {
		u32 len = ddp_put_header(message, span->at) - span->at;

		span->at += len;
		span->run -= len;
	} else {
		weng_span_write(span, header, ddp_put_header(message, header) - header);
	}
	if (unlikely(message->headers_len > DDP_UNTAGGED_LEN))
		weng_span_write(span, &message->headers.body,
				message->headers_len - DDP_UNTAGGED_LEN);
}

static __always_inline u16 ddp_write_payload(struct weng_qp *qp, struct weng_span *span, u32 len)
{
	struct weng_message *message = &qp->tx.message;

	while (len) {
		u32 step;

		if (!message->run_len) {
			u16 fault = ddp_map_source(qp);

			if (unlikely(fault))
				return fault;
		}
		step = min(len, message->run_len);
		len -= step;
		message->run_len -= step;
		message->run += step;
		weng_span_write(span, message->run - step, step);
	}
	return 0;
}

/*
 * Writes the next segment, of at most @room octets, and returns its length.
 * Returns 0 if there is nothing to send, and -ENOSPC to be called again later.
 */
static __always_inline int weng_ddp_emit(struct weng_qp *qp, struct weng_span span, u32 room)
{
	struct weng_message *message = &qp->tx.message;
	u32 payload, len;
	u16 fault;

	if (unlikely(!message->origin)) {
		int err = weng_rdmap_start(qp);

		if (!message->origin)
			return err;
	}

	payload = message->length - message->sent;
	if (unlikely(room < message->headers_len + !!payload))
		return -ENOSPC;
	if (payload > room - message->headers_len)
		payload = room - message->headers_len;
	else
		message->headers.ddp.ddp_control |= DDP_LAST;
	len = message->headers_len + payload;

	ddp_write_headers(message, &span);
	fault = ddp_write_payload(qp, &span, payload);
	if (unlikely(fault)) {
		/* The next call finds a Terminate in this segment's place. */
		weng_rdmap_source_fault(qp, fault);
		return -ENOSPC;
	}
	message->sent += payload;
	if (message->headers.ddp.ddp_control & DDP_LAST)
		weng_rdmap_sent(qp);
	return len;
}

/* Accounts for a burst of weng_ddp_emit() calls. The source's translation lapses with it. */
static inline void weng_ddp_end_burst(struct weng_qp *qp, u32 segments, u32 octets)
{
	struct weng_message *message = &qp->tx.message;

	if (message->sge) {
		message->sge_mapped -= message->run_len;
		message->run_len = 0;
	}
	if (!segments)
		return;
	qp->tx.position += octets;
	weng_env_count(qp->eng, WEFT_COUNT_TX_BURSTS, 1);
	weng_env_count(qp->eng, WEFT_COUNT_TX_FPDUS, segments);
	weng_env_count(qp->eng, WEFT_COUNT_TX_BYTES, octets);
}

/* Returns whether the lower layer may fill the burst. weng_burst_end() follows either way. */
static inline bool weng_burst_begin(struct weng_qp *qp, struct weng_burst *burst)
{
	lockdep_assert_held(&qp->lock);
	burst->length = 0;
	burst->more = false;
	qp->tx.local_budget = LOCAL_REQUESTS_PER_BURST;
	return qp->tx.allowed && !qp->tx.finished;
}

static inline void weng_burst_end(struct weng_qp *qp, struct weng_burst *burst)
{
	if (unlikely(qp->state == WENG_QP_CLOSING) && qp->sq.done == qp->sq.end &&
	    !qp->tx.message.origin && !qp->responder.count)
		qp->tx.finished = true;
	burst->finished = qp->tx.finished;
}

#endif
