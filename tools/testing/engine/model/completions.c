// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Holds completions against the model. A CQ is polled only after its event. */
#include "model.h"

#define MAX_RESIZES	8

static bool awaits_response(u8 opcode)
{
	return opcode >= WEFT_OP_READ && opcode <= WEFT_OP_COMPARE_SWAP;
}

static void request_succeeded(struct end *end)
{
	const struct pending *pending = &end->pending[end->completed++ % DEPTH];

	must(!end->flushing);
	/* A Write or a Send may be out of the door before the peer objects to it. */
	must(!pending->fault ||
	     (pending->fault >= WEFT_WC_REMOTE_ACCESS && !awaits_response(pending->opcode)));
	if (awaits_response(pending->opcode))
		end->arrived = end->completed;
	if (pending->key)
		pending->key->state = pending->key == &end->sink_key ? KEY_FREE : KEY_USABLE;
}

static void check_request(struct end *end, const struct host_completion *completion)
{
	const struct pending *pending = &end->pending[completion->tag % DEPTH];

	must(completion->tag - end->completed < end->posted - end->completed);
	while (end->completed != completion->tag) {
		must(!end->pending[end->completed % DEPTH].signalled);
		request_succeeded(end);
	}
	must_equal(completion->opcode, pending->opcode);

	if (completion->status == WEFT_WC_SUCCESS) {
		must(pending->signalled);
		must_equal(completion->length, pending->length);
		request_succeeded(end);
		return;
	}
	must(end->link->doomed && (s32)(completion->tag - end->safe_until) >= 0);
	must_equal(completion->status, pending->fault ?: WEFT_WC_FLUSHED);
	end->flushing = true;
	end->completed++;
}

/* The message must lie in the receive's SGEs, and nothing anywhere else. */
static void check_buffer(const struct receives *receives, u32 index, const struct message *message)
{
	u32 left = message->opcode == WEFT_OP_RECEIVE_IMMEDIATE ? 0 : message->length;
	const struct host_sge *sge = receives->slots[index].sges;
	u8 wanted[RECEIVE_SLOT] = {};

	for (const u8 *from = message->data; left; sge++) {
		u32 step = min(left, sge->length);

		memcpy(wanted + sge->addr % RECEIVE_SLOT, from, step);
		from += step;
		left -= step;
	}
	must(!memcmp(receives->buffers + index * RECEIVE_SLOT, wanted, RECEIVE_SLOT));
}

static void check_message(struct end *end, const struct host_completion *completion)
{
	struct message *message = end->inbox;

	must(message);
	must_equal(completion->opcode, message->opcode);
	must_equal(completion->length, message->length);
	check_buffer(end->receives, completion->tag % DEPTH, message);
	if (message->opcode == WEFT_OP_RECEIVE_IMMEDIATE)
		must_equal(completion->immediate, message->immediate);
	if (message->invalidates) {
		must_equal(completion->invalidated, message->invalidates->stag);
		message->invalidates->state = KEY_FREE;
	}
	end->inbox = message->next;
	free(message);
}

static void check_receive(struct end *end, const struct host_completion *completion)
{
	struct receives *receives = end->receives;
	struct receive *slot = &receives->slots[completion->tag % DEPTH];

	must(slot->posted && slot->tag == completion->tag);
	must(end->qp->config.srq || completion->tag / DEPTH == receives->completed);
	slot->posted = false;
	receives->completed++;
	if (completion->status == WEFT_WC_SUCCESS)
		check_message(end, completion);
	else
		must(end->link->doomed);
}

static struct end *find_end(const struct side *side, u32 qp_id)
{
	for (u32 i = 0;; i++) {
		must(i < LINKS);
		if (side->ends[i]->qp->id == qp_id)
			return side->ends[i];
	}
}

static void drain_cq(struct side *side, struct host_queue *cq)
{
	struct host_completion completion;

	if (side->resizes < MAX_RESIZES && one_in(50)) {
		must_equal(host_resize_cq(cq, 2 * LINKS * DEPTH << below(3)), 0);
		side->resizes++;
	}
	host_arm(cq, false);
	while (host_poll(cq, &completion)) {
		struct end *end = find_end(side, completion.qp);

		if (completion.opcode >= WEFT_OP_RECEIVE)
			check_receive(end, &completion);
		else
			check_request(end, &completion);
	}
}

static void take_event(struct side *side, const struct host_event *event)
{
	struct end *end;

	if (event->type == WEFT_EVENT_CQ_COMPLETION) {
		drain_cq(side, side->cqs[event->id != side->cqs[0]->id]);
		return;
	}
	end = find_end(side, event->id);
	must(!end->stopped);
	if (event->type == WEFT_EVENT_QP_FIRST_FPDU)
		return;
	must(event->type == WEFT_EVENT_QP_STOPPED && end->link->doomed);
	end->stopped = true;
	end->cause = event->cause;
}

/* Serves the vectors that have been raised. Returns whether there were any. */
bool side_take_events(struct side *side)
{
	struct host_event event;
	bool raised = false;

	for (u32 vector = 0; vector < HOST_VECTORS; vector++) {
		if (side->interrupts[vector] == side->host->raised[vector])
			continue;
		side->interrupts[vector] = side->host->raised[vector];
		while (host_next_event(side->host, vector, &event))
			take_event(side, &event);
		raised = true;
	}
	return raised;
}

/* Nothing moves any more, so all that was owed must have come. */
void end_check_idle(const struct end *end)
{
	for (u32 i = end->completed; i != end->posted; i++)
		must(!end->pending[i % DEPTH].signalled && !end->flushing);
	must_equal(end->stopped, end->link->doomed);
	must(!end->stopped || end->own.posted == end->own.completed);
	if (end->link->vague)
		return;
	must(!end->inbox);
	area_compare(&end->local);
	area_compare(&end->exposed);
}
