// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* RDMAP, inbound: gives each segment its meaning, and delivers whole messages. */
#include "coverage.h"
#include "ddp_rx.h"

/* How long a Send may hold the stream while it waits for a receive. */
#define RECEIVE_WAIT_MS		5000

#define ON_TAGGED		BIT(DDP_QUEUES)

/* Where each opcode may arrive, and the size of the messages that RDMAP consumes. */
static const struct {
	u8 arrives_on;
	u8 body_len;
} rdmap_kinds[RDMAP_OPCODE_MASK + 1] = {
	[RDMAP_WRITE] = { ON_TAGGED },
	[RDMAP_READ_RESPONSE] = { ON_TAGGED },
	[RDMAP_SEND ... RDMAP_SEND_SE_INVALIDATE] = { BIT(DDP_QUEUE_SEND) },
	[RDMAP_IMMEDIATE ... RDMAP_IMMEDIATE_SE] = { BIT(DDP_QUEUE_SEND), sizeof(u64) },
	[RDMAP_READ_REQUEST] = { BIT(DDP_QUEUE_REQUEST), sizeof(struct rdmap_read_request) },
	[RDMAP_ATOMIC_REQUEST] = { BIT(DDP_QUEUE_REQUEST), sizeof(struct rdmap_atomic_request) },
	[RDMAP_ATOMIC_RESPONSE] = { BIT(DDP_QUEUE_ATOMIC_RESPONSE),
				    sizeof(struct rdmap_atomic_response) },
};

static void receive_write(struct weng_qp *qp, struct weng_segment *seg)
{
	struct weng_rx *rx = &qp->rx;

	if (!rx->in_write)
		rx->write_len = 0;
	rx->write_len += seg->payload_len;
	rx->in_write = !weng_segment_is_last(seg);
	weng_ddp_place_tagged(qp, seg, ddp_to(seg), WEFT_ACCESS_REMOTE_WRITE);
}

static void blame_awaited(struct weng_qp *qp, const struct weng_awaited *request,
			  enum weft_wc_status status)
{
	if (request && !request->is_rtr)
		weng_sq_blame(qp, request->sq_index, status);
}

static void refuse_response(struct weng_qp *qp, const struct weng_segment *seg, u16 code)
{
	blame_awaited(qp, weng_oldest_awaited(qp), WEFT_WC_BAD_RESPONSE);
	weng_terminate_segment(qp, code, seg);
}

/* The oldest Read or atomic is done, and what waited behind it can go on. */
static void response_complete(struct weng_qp *qp)
{
	qp->rx.response_len = 0;
	qp->requester.tail++;
	if (weng_nr_awaited(qp))
		qp->requester.oldest = weng_sq_sink(qp, weng_awaited_sq_index(qp, 0));
	weng_sq_retire(qp);
	if (qp->sq.fetched || qp->state == WENG_QP_CLOSING)
		weng_env_wake(qp);
}

/* A Response must fill the range that was asked for, and nothing else. */
static u16 account_read_response(struct weng_qp *qp, const struct weng_awaited *read,
				 const struct weng_segment *seg, u64 offset)
{
	struct weng_rx *rx = &qp->rx;

	if (seg->payload_len) {
		if (be32_to_cpu(seg->headers.ddp.tagged.stag) != read->stag)
			return WEFT_TERM_TAGGED_STAG;
		if (offset > read->length ||
		    seg->payload_len > read->length - max_t(u32, offset, rx->response_len))
			return WEFT_TERM_TAGGED_BOUNDS;
	}
	rx->response_len += seg->payload_len;
	weng_coverage_add(qp->eng, &rx->response, offset, seg->payload_len);
	if (weng_segment_is_last(seg) && !weng_coverage_end(qp->eng, &rx->response, read->length))
		return WEFT_TERM_TAGGED_BOUNDS;
	return 0;
}

static noinline void receive_read_response(struct weng_qp *qp, struct weng_segment *seg)
{
	const struct weng_awaited *read = weng_oldest_awaited(qp);
	u64 offset;
	u16 fault;

	if (unlikely(!read || weng_op_is_atomic(read->opcode))) {
		refuse_response(qp, seg, WEFT_TERM_OPCODE);
		return;
	}
	offset = ddp_to(seg) - weng_sink_to(read);
	fault = account_read_response(qp, read, seg, offset);
	if (unlikely(fault)) {
		refuse_response(qp, seg, fault);
		return;
	}

	/* If placement fails now, the consumer has taken the sink away. */
	blame_awaited(qp, read, WEFT_WC_LOCAL_PROTECTION);
	if (!weng_ddp_place_tagged(qp, seg, read->addr + offset, WEFT_ACCESS_LOCAL_WRITE))
		return;
	qp->sq.fault_status = 0;
	if (!weng_segment_is_last(seg))
		return;

	if (read->opcode == WEFT_OP_READ_INVALIDATE &&
	    weng_region_invalidate(qp, read->stag, false))
		weng_sq_fail(qp, read->sq_index, WEFT_WC_BIND);
	else
		response_complete(qp);
}

/* How far the tagged message of @seg, which has just been placed, may go on from @to. */
struct weng_access weng_rdmap_rest(const struct weng_qp *qp, const struct weng_segment *seg,
				   u64 to)
{
	const struct weng_awaited *read = &qp->requester.oldest;
	const struct weng_region *region = qp->cursor.region;
	struct weng_access rest;

	if (rdmap_opcode(&seg->headers.ddp) == RDMAP_WRITE)
		return (struct weng_access) {
			.addr = to,
			.length = min_t(u64, region->addr + region->length - to, U32_MAX),
			.stag = region->stag,
			.pd = qp->pd,
			.rights = WEFT_ACCESS_REMOTE_WRITE,
		};

	rest = weng_sink_access(qp, read);
	rest.addr += qp->rx.response.next;
	rest.length -= max(qp->rx.response.next, qp->rx.response_len);
	return rest;
}

/* DDP has placed @length octets of that rest. */
void weng_rdmap_continued(struct weng_qp *qp, const struct weng_segment *seg, u32 length)
{
	struct weng_rx *rx = &qp->rx;

	if (rdmap_opcode(&seg->headers.ddp) == RDMAP_WRITE) {
		rx->write_len += length;
	} else {
		rx->response_len += length;
		weng_coverage_add(qp->eng, &rx->response, rx->response.next, length);
	}
}

static void receive_atomic_response(struct weng_qp *qp, struct weng_segment *seg)
{
	const struct rdmap_atomic_response *response = &seg->headers.body.atomic_response;
	const struct weng_awaited *atomic = weng_oldest_awaited(qp);
	u64 original = be64_to_cpu(response->original);
	struct weng_access access;

	if (!atomic || !weng_op_is_atomic(atomic->opcode) ||
	    be32_to_cpu(response->id) != weng_oldest_awaited_msn(qp)) {
		refuse_response(qp, seg, WEFT_TERM_STREAM_FAULT);
		return;
	}

	access = weng_sink_access(qp, atomic);
	access.length = sizeof(original);
	seg->payload = (struct weng_span) { (u8 *)&original, WENG_NO_HOLE };
	if (ddp_place(qp, &access, seg))
		weng_sq_fail(qp, atomic->sq_index, WEFT_WC_LOCAL_PROTECTION);
	else
		response_complete(qp);
}

/* iWARP has no receiver-not-ready retry, so a message without a receive waits a while. */
static bool hold_has_expired(struct weng_qp *qp)
{
	u64 now = weng_env_now_ms();

	if (!qp->rx.hold_ends_ms) {
		qp->rx.hold_ends_ms = now + RECEIVE_WAIT_MS;
		weng_env_count(qp->eng, WEFT_COUNT_RX_HOLDS, 1);
	}
	if (now >= qp->rx.hold_ends_ms)
		return true;
	weng_env_wake_after(qp, qp->rx.hold_ends_ms - now);
	return false;
}

static void deliver_immediate(struct weng_qp *qp, const struct weng_segment *seg)
{
	const union rdmap_body *body = &seg->headers.body;
	struct weft_cq_entry cqe = {
		.opcode = WEFT_OP_RECEIVE_IMMEDIATE,
		.length = cpu_to_le32(qp->rx.write_len),
		.immediate = body->immediate[0] ?: body->immediate[1],
	};

	qp->rx.write_len = 0;
	weng_rq_complete(qp, &cqe, rdmap_opcode(&seg->headers.ddp) == RDMAP_IMMEDIATE_SE);
}

static noinline void deliver_send(struct weng_qp *qp, const struct weng_segment *seg)
{
	const struct ddp_untagged *header = &seg->headers.ddp.untagged;
	enum rdmap_opcode opcode = rdmap_opcode(&seg->headers.ddp);
	struct weft_cq_entry cqe = {
		.opcode = WEFT_OP_RECEIVE,
		.length = cpu_to_le32(be32_to_cpu(header->mo) + seg->payload_len),
	};

	if (unlikely(!weng_coverage_end(qp->eng, &qp->rx.send, le32_to_cpu(cqe.length)))) {
		qp->rx.receive.fault_status = WEFT_WC_LOCAL_LENGTH;
		weng_terminate_segment(qp, WEFT_TERM_OFFSET, seg);
		return;
	}
	if (opcode == RDMAP_SEND_INVALIDATE || opcode == RDMAP_SEND_SE_INVALIDATE) {
		u32 stag = be32_to_cpu(header->invalidate);
		u16 fault = weng_region_invalidate(qp, stag, true);

		if (fault) {
			qp->rx.receive.fault_status = WEFT_WC_LOCAL_ACCESS;
			weng_terminate_segment(qp, fault, seg);
			return;
		}
		cqe.opcode = WEFT_OP_RECEIVE_INVALIDATE;
		cqe.invalidated = cpu_to_le32(stag);
	}
	qp->rx.write_len = 0;
	qp->rx.msn[DDP_QUEUE_SEND]++;
	weng_rq_complete(qp, &cqe, opcode == RDMAP_SEND_SE || opcode == RDMAP_SEND_SE_INVALIDATE);
}

static bool is_send_rtr(const struct weng_segment *seg)
{
	return rdmap_opcode(&seg->headers.ddp) == RDMAP_SEND && weng_segment_is_last(seg) &&
	       !seg->payload_len && !seg->headers.ddp.untagged.mo;
}

/* Takes a receive for a message's first segment. If there is none, it may have stopped. */
static noinline bool take_receive(struct weng_qp *qp, const struct weng_segment *seg)
{
	if (weng_rq_take(qp)) {
		qp->rx.hold_ends_ms = 0;
		return true;
	}
	/* A consumer that has said goodbye will post no more, and waits for the close. */
	if (qp->tx.finished)
		weng_qp_stop(qp, 0);
	else if (hold_has_expired(qp))
		weng_terminate_segment(qp, WEFT_TERM_NO_BUFFER, seg);
	return false;
}

/* Returns false to hold the stream. */
static noinline bool receive_send(struct weng_qp *qp, struct weng_segment *seg)
{
	struct weng_rx *rx = &qp->rx;

	if (!rx->receive.taken) {
		if (unlikely(rx->expect_send_rtr) && !rx->position && is_send_rtr(seg)) {
			rx->msn[DDP_QUEUE_SEND]++;
			return true;
		}
		if (!take_receive(qp, seg))
			return qp->state == WENG_QP_STOPPED;
	}
	if (!weng_ddp_place_untagged(qp, seg))
		return true;
	weng_coverage_add(qp->eng, &rx->send, be32_to_cpu(seg->headers.ddp.untagged.mo),
			  seg->payload_len);
	if (weng_segment_is_last(seg))
		deliver_send(qp, seg);
	return true;
}

static u16 read_body(struct weng_segment *seg)
{
	u32 body_len = rdmap_kinds[rdmap_opcode(&seg->headers.ddp)].body_len;

	if (seg->payload_len != body_len || !weng_segment_is_last(seg))
		return WEFT_TERM_UNSPECIFIED;
	if (seg->headers.ddp.untagged.mo)
		return WEFT_TERM_OFFSET;
	weng_span_read(&seg->payload, &seg->headers.body, body_len);
	barrier();
	return 0;
}

/* For the messages that RDMAP consumes. Returns false to hold the stream. */
static noinline bool receive_body(struct weng_qp *qp, struct weng_segment *seg)
{
	u32 queue = be32_to_cpu(seg->headers.ddp.untagged.queue);
	u16 fault = read_body(seg);

	if (fault) {
		weng_terminate_segment(qp, fault, seg);
	} else if (queue == DDP_QUEUE_REQUEST) {
		if (!weng_responder_accept(qp, seg))
			return false;
	} else if (queue == DDP_QUEUE_ATOMIC_RESPONSE) {
		receive_atomic_response(qp, seg);
	} else {
		if (!qp->rx.receive.taken && !take_receive(qp, seg))
			return qp->state == WENG_QP_STOPPED;
		deliver_immediate(qp, seg);
	}
	qp->rx.msn[queue]++;
	return true;
}

static u16 check_control(const struct ddp_header *header)
{
	u32 arrived_on = header->ddp_control & DDP_TAGGED ?
			 ON_TAGGED : BIT(be32_to_cpu(header->untagged.queue));

	if (unlikely((header->rdmap_control & RDMAP_VERSION_MASK) != RDMAP_VERSION))
		return WEFT_TERM_RDMAP_VERSION;
	if (unlikely(rdmap_kinds[rdmap_opcode(header)].arrives_on != arrived_on))
		return WEFT_TERM_OPCODE;
	return 0;
}

/* Takes a segment that DDP has checked. Returns false if it must wait for a receive. */
bool weng_rdmap_receive(struct weng_qp *qp, struct weng_segment *seg)
{
	enum rdmap_opcode opcode = rdmap_opcode(&seg->headers.ddp);
	u16 fault = check_control(&seg->headers.ddp);

	if (unlikely(fault))
		weng_terminate_segment(qp, fault, seg);
	else if (opcode == RDMAP_WRITE)
		receive_write(qp, seg);
	else if (opcode == RDMAP_READ_RESPONSE)
		receive_read_response(qp, seg);
	else
		return rdmap_kinds[opcode].body_len ? receive_body(qp, seg) : receive_send(qp, seg);
	return true;
}
