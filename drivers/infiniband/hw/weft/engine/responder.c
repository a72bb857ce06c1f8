// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The peer's Reads and atomics: checked on arrival, and answered in order. */
#include "internal.h"

static struct weng_owed *oldest_owed(const struct weng_qp *qp)
{
	return list_first_entry(&qp->responder.owed, struct weng_owed, node);
}

static bool is_read(const struct rdmap_headers *request)
{
	return rdmap_opcode(&request->ddp) == RDMAP_READ_REQUEST;
}

/*
 * Adapters open with an empty Read even where IRD is 0, and siw rounds its ORD
 * up to a power of two, so there is room for both.
 */
static bool has_room(const struct weng_responder *responder, const struct rdmap_headers *request)
{
	if (!responder->ird)
		return !responder->count && is_read(request) && !request->body.read.length;
	return responder->count < responder->ird ||
	       responder->count < roundup_pow_of_two(responder->ird);
}

static bool read_check(struct weng_qp *qp, const struct rdmap_headers *request)
{
	const struct rdmap_read_request *read = &request->body.read;
	struct weng_access access = {
		.addr = be64_to_cpu(read->source.to),
		.length = be32_to_cpu(read->length),
		.stag = be32_to_cpu(read->source.stag),
		.pd = qp->pd,
		.rights = WEFT_ACCESS_REMOTE_READ,
	};
	u16 fault = access.length ? weng_mem_check(qp, &access) : 0;

	if (fault)
		weng_terminate_request(qp, fault, request);
	return !fault;
}

/* Returns false to hold the stream, if memory is short. */
bool weng_responder_accept(struct weng_qp *qp, const struct weng_segment *seg)
{
	struct weng_responder *responder = &qp->responder;
	const struct rdmap_headers *request = &seg->headers;
	struct weng_owed *owed;

	lockdep_assert_held(&qp->lock);
	if (!has_room(responder, request)) {
		weng_terminate_segment(qp, WEFT_TERM_NO_BUFFER, seg);
		return true;
	}
	if (!(is_read(request) ? read_check(qp, request) : weng_atomic_check(qp, request)))
		return true;

	owed = kmalloc(sizeof(*owed), GFP_ATOMIC | __GFP_NOWARN);
	if (!owed) {
		weng_env_wake_after(qp, WENG_RETRY_MS);
		return false;
	}
	owed->request = *request;
	list_add_tail(&owed->node, &responder->owed);
	/* With others ahead of it, the sender is awake or waits for the socket. */
	if (!responder->count++)
		weng_env_wake(qp);
	return true;
}

void weng_responder_drop_oldest(struct weng_qp *qp)
{
	struct weng_owed *owed = oldest_owed(qp);

	list_del_init(&owed->node);
	kfree(owed);
	qp->responder.count--;
}

static void respond_to_read(struct weng_qp *qp, const struct rdmap_read_request *read)
{
	struct weng_message *message = &qp->tx.message;

	weng_ddp_begin_tagged(qp, WENG_FROM_RESPONDER, RDMAP_READ_RESPONSE,
			      be32_to_cpu(read->sink.stag), be64_to_cpu(read->sink.to));
	message->length = be32_to_cpu(read->length);
	message->source = (struct weft_sge) {
		.addr = cpu_to_le64(be64_to_cpu(read->source.to)),
		.length = cpu_to_le32(message->length),
		.stag = cpu_to_le32(be32_to_cpu(read->source.stag)),
	};
	message->sge = &message->source;
	message->access = WEFT_ACCESS_REMOTE_READ;
}

/* It runs only now, so that no earlier Read sees its result. */
static void respond_to_atomic(struct weng_qp *qp, const struct rdmap_headers *request)
{
	union rdmap_body *body;
	u64 original;

	if (!weng_atomic_execute(qp, request, &original))
		return;
	body = weng_ddp_begin_untagged(qp, WENG_FROM_RESPONDER, RDMAP_ATOMIC_RESPONSE,
				       DDP_QUEUE_ATOMIC_RESPONSE, sizeof(body->atomic_response));
	body->atomic_response.id = request->body.atomic.id;
	body->atomic_response.original = cpu_to_be64(original);
}

/* Sets up the response to the oldest request. */
void weng_responder_start(struct weng_qp *qp)
{
	const struct rdmap_headers *request = &oldest_owed(qp)->request;

	if (is_read(request))
		respond_to_read(qp, &request->body.read);
	else
		respond_to_atomic(qp, request);
}

/* A Read's source went away. The echo names the part that is left (RFC 5040 section 4.8). */
void weng_responder_fault(struct weng_qp *qp, u16 fault)
{
	struct rdmap_headers *request = &oldest_owed(qp)->request;
	struct rdmap_read_request *read = &request->body.read;
	u32 sent = qp->tx.message.sent;

	read->sink.to = cpu_to_be64(be64_to_cpu(read->sink.to) + sent);
	read->source.to = cpu_to_be64(be64_to_cpu(read->source.to) + sent);
	read->length = cpu_to_be32(be32_to_cpu(read->length) - sent);
	weng_terminate_request(qp, fault, request);
}
