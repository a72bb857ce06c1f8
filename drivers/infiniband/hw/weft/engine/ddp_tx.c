// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* DDP, outbound: beginning a message, and its trains of segments. */
#include "ddp_tx.h"

static struct ddp_header *ddp_begin(struct weng_qp *qp, enum weng_origin origin,
				    enum rdmap_opcode opcode, u32 headers_len)
{
	struct weng_message *message = &qp->tx.message;

	lockdep_assert_held(&qp->lock);
	message->origin = origin;
	message->headers_len = headers_len;
	message->length = 0;
	message->sent = 0;
	message->sge_mapped = 0;
	message->run_len = 0;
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

/*
 * Writes segments from the middle of the message under way, for as long as its run
 * lasts, and shortens the train to them. A run never reaches beyond its message.
 */
void weng_ddp_emit_train(struct weng_qp *qp, struct weng_train *train)
{
	struct weng_message *message = &qp->tx.message;
	const size_t payload_len = train->length - message->headers_len, stride = train->stride;
	const u8 *source = message->run;
	u8 *ulpdu = train->first;

	lockdep_assert_held(&qp->lock);
	train->count = min_t(u32, train->count, (message->run_len - 1) / payload_len);
	message->run += train->count * payload_len;
	message->run_len -= train->count * payload_len;

	for (; source != message->run; source += payload_len, ulpdu += stride) {
		u8 *payload = ddp_put_header(message, ulpdu);

		message->sent += payload_len;
		memcpy(payload, source, payload_len);
	}
}
