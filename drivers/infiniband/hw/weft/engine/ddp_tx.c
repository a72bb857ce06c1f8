// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* DDP, outbound: cuts RDMAP's messages into the segments that a lower layer asks for. */
#include "internal.h"

static struct ddp_header *ddp_begin(struct weng_qp *qp, enum weng_origin origin,
				    enum rdmap_opcode opcode, u32 headers_len)
{
	struct weng_message *message = &qp->tx.message;

	lockdep_assert_held(&qp->lock);
	message->origin = origin;
	message->headers_len = headers_len;
	message->length = 0;
	message->sent = 0;
	message->sge_sent = 0;
	message->headers.ddp.rdmap_control = RDMAP_VERSION | opcode;
	return &message->headers.ddp;
}

/* A message is empty until its length and its source are set. */
void weng_ddp_begin_tagged(struct weng_qp *qp, enum weng_origin origin, enum rdmap_opcode opcode,
			   u32 stag, u64 to)
{
	struct ddp_header *header = ddp_begin(qp, origin, opcode, DDP_TAGGED_LEN);

	header->ddp_control = DDP_TAGGED | DDP_VERSION;
	header->tagged.stag = cpu_to_be32(stag);
	qp->tx.message.to = to;
}

/* Returns RDMAP's own header, of @body_len octets, for the caller to fill in. */
union rdmap_body *weng_ddp_begin_untagged(struct weng_qp *qp, enum weng_origin origin,
					  enum rdmap_opcode opcode, enum ddp_queue queue,
					  u32 body_len)
{
	struct ddp_header *header = ddp_begin(qp, origin, opcode, DDP_UNTAGGED_LEN + body_len);

	header->ddp_control = DDP_VERSION;
	header->untagged.invalidate = 0;
	header->untagged.queue = cpu_to_be32(queue);
	header->untagged.msn = cpu_to_be32(++qp->tx.msn[queue]);
	return &qp->tx.message.headers.body;
}

static void ddp_write_headers(struct weng_message *message, struct weng_span *span, bool last)
{
	struct ddp_header *header = &message->headers.ddp;

	if (last)
		header->ddp_control |= DDP_LAST;
	if (header->ddp_control & DDP_TAGGED) {
		header->tagged.to = cpu_to_be64(message->to + message->sent);
		weng_span_write(span, header, DDP_TAGGED_LEN);
	} else {
		header->untagged.mo = cpu_to_be32(message->sent);
		weng_span_write(span, header, DDP_UNTAGGED_LEN);
		if (message->headers_len > DDP_UNTAGGED_LEN)
			weng_span_write(span, &message->headers.body,
					message->headers_len - DDP_UNTAGGED_LEN);
	}
}

static u16 ddp_write_payload(struct weng_qp *qp, struct weng_span *span, u32 len)
{
	struct weng_message *message = &qp->tx.message;

	if (len && message->payload) {
		weng_span_write(span, message->payload + message->sent, len);
		return 0;
	}

	while (len) {
		const struct weft_sge *sge = message->sge;
		u32 left = le32_to_cpu(sge->length) - message->sge_sent;
		struct weng_access access = {
			.addr = le64_to_cpu(sge->addr) + message->sge_sent,
			.length = min(len, left),
			.stag = le32_to_cpu(sge->stag),
			.pd = qp->pd,
			.rights = message->access,
		};
		u16 fault;

		if (!left) {
			message->sge++;
			message->sge_sent = 0;
			continue;
		}
		fault = weng_mem_gather(qp, &access, span);
		if (unlikely(fault))
			return fault;
		message->sge_sent += access.length;
		len -= access.length;
	}
	return 0;
}

/*
 * Writes the next segment, of at most @room octets, and returns its length.
 * Returns 0 if there is nothing to send, and -ENOSPC to be called again later.
 */
int weng_ddp_emit(struct weng_qp *qp, const struct weng_span *span, u32 room)
{
	struct weng_message *message = &qp->tx.message;

	for (;;) {
		struct weng_span at = *span;
		u32 left, payload, len;
		u16 fault;

		if (!message->origin) {
			int err = weng_rdmap_start(qp);

			if (!message->origin)
				return err;
		}

		left = message->length - message->sent;
		if (room < message->headers_len + !!left)
			return -ENOSPC;
		payload = min(left, room - message->headers_len);
		len = message->headers_len + payload;

		ddp_write_headers(message, &at, payload == left);
		fault = ddp_write_payload(qp, &at, payload);
		if (likely(!fault)) {
			message->sent += payload;
			if (payload == left)
				weng_rdmap_sent(qp);
			return len;
		}
		/* A Terminate takes the segment's place. */
		weng_rdmap_source_fault(qp, fault);
	}
}
