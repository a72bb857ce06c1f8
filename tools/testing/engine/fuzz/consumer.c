// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A consumer, perhaps a hostile one, and the check that each of its requests completes once. */
#include "fuzz.h"

/* Rewrites part of the extent list. Returns its bus address, which may be a little off. */
u64 take_extents(struct fuzz *fuzz)
{
	u8 choice = take_u8(&fuzz->input);

	for (u32 i = 0; i < choice % LIST_EXTENTS + 1; i++) {
		u16 offset = take_number(&fuzz->input);
		s64 length = (int16_t)take_number(&fuzz->input);

		fuzz->list[i].addr = cpu_to_le64(host_bus(fuzz->host, fuzz->open) + offset);
		fuzz->list[i].length = cpu_to_le64(length);
	}
	return host_bus(fuzz->host, fuzz->list) + (choice >= 0xe0 ? choice & 0x1c : 0);
}

static void take_sges(struct fuzz *fuzz, struct host_sge *sges, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		sges[i].stag = take_stag(fuzz);
		sges[i].addr = take_address(fuzz, sges[i].stag);
		sges[i].length = take_length(fuzz, sges[i].stag, sges[i].addr);
	}
}

static bool may_send(const struct end *end)
{
	return end->spoilt || end->sent - end->send_done < DEPTH;
}

static void publish(struct fuzz *fuzz, const struct weft_send_entry *entry)
{
	struct end *end = fuzz->end;

	guard_note_send(fuzz, entry);
	end->requests[end->sent++ % DEPTH] = *entry;
	host_publish_send(end->qp);
}

/* Valid at this end, and at the other if it is echoed. */
void post_good_request(struct fuzz *fuzz)
{
	u8 choice = take_u8(&fuzz->input), opcode = choice % WEFT_OP_REGISTER;
	struct host_sge sge = { REGION_TO, 8, KEY_ANY << WEFT_STAG_KEY_BITS };
	struct host_request request = {
		.opcode = opcode,
		.flags = (choice >> 3 ^ WEFT_SEND_SIGNALED) & (WEFT_SEND_INLINE - 1),
		.stag = sge.stag,
		.addr = REGION_TO,
		.operand = 1,
		.sges = &sge,
		.num_sge = 1,
	};

	if (opcode < WEFT_OP_FETCH_ADD)
		sge.length = take_number(&fuzz->input) % 3000;
	if (opcode == WEFT_OP_SEND_INVALIDATE || opcode == WEFT_OP_READ_INVALIDATE) {
		sge.length %= 150;
		sge.stag = KEY_FAST << WEFT_STAG_KEY_BITS;
		request.stag = sge.stag;
	}
	if (may_send(fuzz->end))
		publish(fuzz, host_write_send(fuzz->end->qp, &request));
}

static void take_operands(struct fuzz *fuzz, struct weft_send_entry *entry)
{
	entry->access = take_u8(&fuzz->input);
	if (entry->opcode == WEFT_OP_REGISTER) {
		entry->region.length = cpu_to_le64(take_number(&fuzz->input));
		entry->region.extents = cpu_to_le64(take_extents(fuzz));
		entry->region.nr_extents = cpu_to_le32(take_number(&fuzz->input));
	} else {
		u32 parent = take_stag(fuzz);

		entry->window.region_stag = cpu_to_le32(parent);
		entry->window.length = cpu_to_le64(take_length(fuzz, parent,
							       le64_to_cpu(entry->addr)));
	}
}

void post_any_request(struct fuzz *fuzz)
{
	u8 first = take_u8(&fuzz->input), second = take_u8(&fuzz->input);
	struct host_sge sges[MAX_SGE];
	struct host_request request = {
		.flags = first >> 4 ^ WEFT_SEND_SIGNALED,
		.sges = sges,
		.num_sge = second % (MAX_SGE + 1),
	};
	struct weft_send_entry *entry;

	if (!may_send(fuzz->end))
		return;
	request.stag = take_stag(fuzz);
	request.addr = take_address(fuzz, request.stag);
	take_sges(fuzz, sges, request.num_sge);

	entry = host_next_entry(&fuzz->end->qp->sq);
	memset(entry, 0, fuzz->end->qp->sq.stride);
	host_write_send(fuzz->end->qp, &request);
	entry->opcode = first & 0xf;
	if (entry->opcode >= WEFT_OP_FETCH_ADD)
		take_operands(fuzz, entry);
	if (second >= 0xe0)
		entry->length = cpu_to_le32(take_number(&fuzz->input));
	if (second >= 0xf0)
		entry->num_sge = take_u8(&fuzz->input);
	publish(fuzz, entry);
}

static void post_receive(struct fuzz *fuzz, const struct host_sge *sges, u32 num_sge)
{
	struct end *end = fuzz->end;
	const struct weft_recv_entry *entry = host_next_entry(&end->qp->rq);

	if (!end->spoilt && end->posted - end->received == DEPTH)
		return;
	host_post_recv(end->qp, end->posted++, sges, num_sge);
	guard_note_sges(fuzz, entry + 1, num_sge);
}

void post_good_receive(struct fuzz *fuzz)
{
	struct host_sge sges[] = {
		{ REGION_TO, 201, KEY_LOCAL << WEFT_STAG_KEY_BITS },
		{ REGION_TO, 3001, KEY_ANY << WEFT_STAG_KEY_BITS },
	};

	post_receive(fuzz, sges, 1 + take_u8(&fuzz->input) % 2);
}

void post_any_receive(struct fuzz *fuzz)
{
	u32 num_sge = take_u8(&fuzz->input) % (MAX_SGE + 1);
	struct host_sge sges[MAX_SGE];

	take_sges(fuzz, sges, num_sge);
	post_receive(fuzz, sges, num_sge);
}

/* Returns the entry that was hit, or NULL for the header. */
static void *scribble_on(struct fuzz *fuzz, const struct weft_ring *ring)
{
	u8 place = take_u8(&fuzz->input), at = take_u8(&fuzz->input);
	u8 *entry = weft_ring_entry(ring, place);

	if (place & 0x80) {
		((u8 *)ring->header)[at & 0x4f] = take_u8(&fuzz->input);
		return NULL;
	}
	entry[at % ring->stride] = take_u8(&fuzz->input);
	return entry;
}

/* A process can write anywhere in its rings, at any time. The kernel's consumers do not. */
void scribble(struct fuzz *fuzz)
{
	u8 which = take_u8(&fuzz->input) % 3;
	struct end *end = fuzz->end;
	struct host_qp *qp = end->qp;
	struct weft_recv_entry *receive;
	struct weft_send_entry *send;

	if (qp->config.privileged)
		return;
	end->spoilt = true;
	qp->woken = true;
	if (which == 0) {
		send = scribble_on(fuzz, &qp->sq);
		if (send)
			guard_note_send(fuzz, send);
	} else if (which == 1) {
		receive = scribble_on(fuzz, &qp->rq);
		if (receive)
			guard_note_sges(fuzz, receive + 1, qp->config.srq ? WEFT_MAX_SGE : MAX_SGE);
	} else {
		scribble_on(fuzz, &fuzz->cq->ring);
		fuzz->cq_spoilt = true;
	}
}

void arm_cq(struct fuzz *fuzz)
{
	host_arm(fuzz->cq, take_u8(&fuzz->input) & 1);
}

void take_events(struct fuzz *fuzz)
{
	struct host_event event;

	for (u32 vector = 0; vector < HOST_VECTORS; vector++)
		while (host_next_event(fuzz->host, vector, &event))
			must(event.type <= WEFT_EVENT_QP_STOPPED);
}

static bool is_signalled(const struct end *end, u32 index)
{
	return end->requests[index % DEPTH].flags & WEFT_SEND_SIGNALED;
}

/* Only a request that is unsignalled and succeeds may go without a completion of its own. */
static void account_for_request(struct fuzz *fuzz, struct end *end,
				const struct host_completion *completion)
{
	const struct weft_send_entry *entry = &end->requests[completion->tag % DEPTH];

	must((s32)(completion->tag - end->send_done) >= 0);
	if (!end->spoilt) {
		must(completion->tag - end->send_done < end->sent - end->send_done);
		for (; end->send_done != completion->tag; end->send_done++)
			must(!is_signalled(end, end->send_done) && !end->flushing);
		must(completion->status || (is_signalled(end, completion->tag) && !end->flushing));
		if (!completion->status && entry->opcode == WEFT_OP_INVALIDATE)
			guard_revoke(fuzz, le32_to_cpu(entry->stag), false);
	}
	end->send_done = completion->tag + 1;
	end->flushing |= completion->status;
}

static void account_for_receive(struct fuzz *fuzz, struct end *end,
				const struct host_completion *completion)
{
	must(end->spoilt || (end->received != end->posted && completion->tag == end->received));
	end->received++;
	if (completion->opcode == WEFT_OP_RECEIVE_INVALIDATE)
		guard_revoke(fuzz, completion->invalidated, false);
}

void take_completions(struct fuzz *fuzz)
{
	struct host_completion completion;

	while (!fuzz->cq_spoilt && host_poll(fuzz->cq, &completion)) {
		struct end *end = fuzz->ends;

		while (end->id != completion.qp)
			must(++end < fuzz->ends + ROLES);
		must(completion.opcode < WEFT_OP_COUNT && completion.status < WEFT_WC_STATUS_COUNT);
		if (completion.opcode < WEFT_OP_RECEIVE)
			account_for_request(fuzz, end, &completion);
		else
			account_for_receive(fuzz, end, &completion);
	}
}

/* The queue pair has been aborted. */
void check_all_completed(const struct fuzz *fuzz, const struct end *end)
{
	if (end->spoilt || fuzz->cq_spoilt || fuzz->host->counters[WEFT_COUNT_CQ_OVERFLOWS])
		return;
	for (u32 index = end->send_done; index != end->sent; index++)
		must(!is_signalled(end, index) && !end->flushing);
	must(end->qp->config.srq || end->received == end->posted);
}
