// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* RDMAP, outbound: chooses the next message, and turns requests into messages. */
#include "internal.h"

static void request_read(struct weng_qp *qp, enum weng_origin origin,
			 const struct weng_awaited *sink, u32 stag, u64 to)
{
	union rdmap_body *body = weng_ddp_begin_untagged(qp, origin, RDMAP_READ_REQUEST,
							 DDP_QUEUE_REQUEST, sizeof(body->read));

	body->read = (struct rdmap_read_request) {
		.sink = { cpu_to_be32(sink->stag), cpu_to_be64(weng_sink_to(sink)) },
		.length = cpu_to_be32(sink->length),
		.source = { cpu_to_be32(stag), cpu_to_be64(to) },
	};
}

static void request_atomic(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	union rdmap_body *body = weng_ddp_begin_untagged(qp, WENG_FROM_SQ, RDMAP_ATOMIC_REQUEST,
							 DDP_QUEUE_REQUEST, sizeof(body->atomic));
	bool swap = entry->opcode == WEFT_OP_COMPARE_SWAP;

	body->atomic = (struct rdmap_atomic_request) {
		.operation = cpu_to_be32(swap ? RDMAP_COMPARE_SWAP : RDMAP_FETCH_ADD),
		.id = cpu_to_be32(qp->tx.msn[DDP_QUEUE_REQUEST]),
		.target.stag = cpu_to_be32(le32_to_cpu(entry->stag)),
		.target.to = cpu_to_be64(le64_to_cpu(entry->addr)),
		.operand = cpu_to_be64(le64_to_cpu(entry->atomic.operand)),
		.operand_mask = cpu_to_be64(swap ? ~0ULL : 0),
		.compare = cpu_to_be64(swap ? le64_to_cpu(entry->atomic.compare) : 0),
		.compare_mask = cpu_to_be64(~0ULL),
	};
}

static void await(struct weng_qp *qp, const struct weng_awaited *request)
{
	struct weng_requester *requester = &qp->requester;

	if (!weng_nr_awaited(qp))
		requester->oldest = *request;
	requester->sq_indices[requester->head++ % WEFT_MAX_READS] = request->sq_index;
}

void weng_rdmap_send_rtr(struct weng_qp *qp, enum weft_rtr kind)
{
	struct weng_awaited read = {
		.stag = WENG_EMPTY_STAG,
		.sq_index = qp->sq.next,
		.opcode = WEFT_OP_READ,
		.is_rtr = true,
	};

	if (kind == WEFT_RTR_WRITE) {
		weng_ddp_begin_tagged(qp, WENG_FROM_ENGINE, RDMAP_WRITE, WENG_EMPTY_STAG, 0);
	} else if (kind == WEFT_RTR_READ) {
		request_read(qp, WENG_FROM_ENGINE, &read, WENG_EMPTY_STAG, 0);
		await(qp, &read);
	} else {
		weng_ddp_begin_untagged(qp, WENG_FROM_ENGINE, RDMAP_SEND, DDP_QUEUE_SEND, 0);
	}
}

static void take_payload(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	struct weng_message *message = &qp->tx.message;

	message->length = le32_to_cpu(entry->length);
	if (entry->flags & WEFT_SEND_INLINE) {
		message->sge = NULL;
		message->run = qp->sq.payload;
		message->run_len = message->length;
	} else {
		message->sge = qp->sq.sges;
		message->access = WEFT_ACCESS_LOCAL_READ;
	}
}

static void start_send(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	bool invalidate = entry->opcode == WEFT_OP_SEND_INVALIDATE;
	enum rdmap_opcode opcode;

	if (entry->flags & WEFT_SEND_SOLICITED)
		opcode = invalidate ? RDMAP_SEND_SE_INVALIDATE : RDMAP_SEND_SE;
	else
		opcode = invalidate ? RDMAP_SEND_INVALIDATE : RDMAP_SEND;

	weng_ddp_begin_untagged(qp, WENG_FROM_SQ, opcode, DDP_QUEUE_SEND, 0);
	if (invalidate)
		qp->tx.message.headers.ddp.untagged.invalidate =
			cpu_to_be32(le32_to_cpu(entry->stag));
	take_payload(qp, entry);
}

/* The verbs have four octets and the wire eight. Adapters differ on which half, so use both. */
static void start_immediate(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	bool solicited = entry->flags & WEFT_SEND_SOLICITED;
	union rdmap_body *body;

	body = weng_ddp_begin_untagged(qp, WENG_FROM_SQ,
				       solicited ? RDMAP_IMMEDIATE_SE : RDMAP_IMMEDIATE,
				       DDP_QUEUE_SEND, sizeof(body->immediate));
	body->immediate[0] = entry->immediate;
	body->immediate[1] = entry->immediate;
}

/* Starts a Read or an atomic. Its sink is checked first, so that the peer acts on no bad one. */
static enum weft_wc_status start_request(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	struct weng_awaited sink = weng_sq_sink(qp, qp->sq.next);
	struct weng_access access = weng_sink_access(qp, &sink);

	if (!qp->requester.ord || entry->num_sge > 1 || entry->flags & WEFT_SEND_INLINE)
		return WEFT_WC_LOCAL_OPERATION;
	if (weng_op_is_atomic(entry->opcode) && sink.length != sizeof(u64))
		return WEFT_WC_LOCAL_LENGTH;
	if (sink.length && weng_mem_check(qp, &access))
		return WEFT_WC_LOCAL_PROTECTION;

	if (weng_op_is_atomic(entry->opcode))
		request_atomic(qp, entry);
	else
		request_read(qp, WENG_FROM_SQ, &sink, le32_to_cpu(entry->stag),
			     le64_to_cpu(entry->addr));
	await(qp, &sink);
	return WEFT_WC_SUCCESS;
}

/* Starts the entry's message, or carries it out if it has none. */
static enum weft_wc_status start_entry(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	u32 stag = le32_to_cpu(entry->stag);

	switch (entry->opcode) {
	case WEFT_OP_SEND:
	case WEFT_OP_SEND_INVALIDATE:
		start_send(qp, entry);
		return WEFT_WC_SUCCESS;
	case WEFT_OP_WRITE:
	case WEFT_OP_WRITE_IMMEDIATE:
		weng_ddp_begin_tagged(qp, WENG_FROM_SQ, RDMAP_WRITE, stag,
				      le64_to_cpu(entry->addr));
		take_payload(qp, entry);
		return WEFT_WC_SUCCESS;
	case WEFT_OP_READ ... WEFT_OP_COMPARE_SWAP:
		return start_request(qp, entry);
	case WEFT_OP_REGISTER:
		return weng_region_register(qp, entry) ? WEFT_WC_SUCCESS : WEFT_WC_BIND;
	case WEFT_OP_BIND:
		return weng_region_bind(qp, entry) ? WEFT_WC_SUCCESS : WEFT_WC_BIND;
	case WEFT_OP_INVALIDATE:
		return weng_region_invalidate(qp, stag, false) ? WEFT_WC_BIND : WEFT_WC_SUCCESS;
	default:
		return WEFT_WC_LOCAL_OPERATION;
	}
}

/* The response that ends the wait wakes the queue pair. */
static bool must_wait(const struct weng_qp *qp, const struct weft_send_entry *entry)
{
	u32 outstanding = weng_nr_awaited(qp);

	if (!outstanding)
		return false;
	if (entry->flags & WEFT_SEND_FENCE)
		return true;
	return entry->opcode >= WEFT_OP_READ && entry->opcode <= WEFT_OP_COMPARE_SWAP &&
	       outstanding >= qp->requester.ord;
}

static int start_from_sq(struct weng_qp *qp)
{
	const struct weft_send_entry *entry = &qp->sq.entry;

	while (weng_sq_fetch(qp) && !must_wait(qp, entry)) {
		enum weft_wc_status status = start_entry(qp, entry);

		if (unlikely(status)) {
			weng_sq_fail(qp, qp->sq.next, status);
			break;
		}
		if (qp->tx.message.origin)
			break;
		weng_sq_issued(qp);
		if (!--qp->tx.local_budget)
			return -ENOSPC;
	}
	return 0;
}

/*
 * Sets up the next message, if there is one; -ENOSPC asks for another call.
 * Responses and requests take turns, a whole message at a time.
 */
int weng_rdmap_start(struct weng_qp *qp)
{
	struct weng_tx *tx = &qp->tx;
	bool owed = qp->responder.count;

	lockdep_assert_held(&qp->lock);
	if (unlikely(qp->state == WENG_QP_STOPPED))
		return 0;

	if (!owed || tx->responded_last) {
		int err = start_from_sq(qp);

		tx->responded_last = false;
		if (err || !owed || tx->message.origin)
			return err;
	}
	tx->responded_last = true;
	weng_responder_start(qp);
	return 0;
}

/* The last segment is with the lower layer, and no longer needs the consumer's memory. */
void weng_rdmap_sent(struct weng_qp *qp)
{
	struct weng_message *message = &qp->tx.message;
	enum weng_origin origin = message->origin;

	message->origin = WENG_FROM_NONE;
	if (origin == WENG_FROM_RESPONDER) {
		weng_responder_drop_oldest(qp);
	} else if (origin == WENG_FROM_SQ) {
		if (qp->sq.entry.opcode == WEFT_OP_WRITE_IMMEDIATE &&
		    rdmap_opcode(&message->headers.ddp) == RDMAP_WRITE)
			start_immediate(qp, &qp->sq.entry);
		else
			weng_sq_issued(qp);
	}
}

void weng_rdmap_source_fault(struct weng_qp *qp, u16 fault)
{
	if (qp->tx.message.origin == WENG_FROM_RESPONDER)
		weng_responder_fault(qp, fault);
	else
		weng_sq_fail(qp, qp->sq.next, WEFT_WC_LOCAL_PROTECTION);
}
