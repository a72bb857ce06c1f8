// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Makes up valid requests, and applies each to the model as it is posted. */
#include "model.h"

/* A request under construction. */
struct draft {
	struct end *end;
	struct host_request request;
	struct pending pending;
	struct host_sge sges[WEFT_MAX_SGE];
	u8 payload[AREA_LEN];
};

void post(struct end *end, struct host_request *request, struct pending pending)
{
	must(end->posted - end->completed < DEPTH);
	/* Only a completion shows that a slot is free again. */
	if (pending.key || end->unsignalled == DEPTH / 2)
		request->flags |= WEFT_SEND_SIGNALED;
	pending.opcode = request->opcode;
	pending.signalled = request->flags & WEFT_SEND_SIGNALED;
	end->unsignalled = pending.signalled ? 0 : end->unsignalled + 1;
	end->pending[end->posted % DEPTH] = pending;
	must_equal(host_post_send(end->qp, request), end->posted++);
}

void post_empty_write(struct end *end, u8 flags)
{
	post(end, &(struct host_request) { WEFT_OP_WRITE, flags }, (struct pending) {});
}

static bool overlap(struct range a, struct range b)
{
	return a.offset < b.offset + b.length && b.offset < a.offset + a.length;
}

/* Fences the request if it might read @local, or change @remote, ahead of an earlier Read. */
static void fence_if_needed(struct draft *draft, struct range local, struct range remote)
{
	const struct end *end = draft->end;

	for (u32 i = end->completed; i != end->posted; i++)
		if (overlap(end->pending[i % DEPTH].sink, local) ||
		    overlap(end->pending[i % DEPTH].remote, remote))
			draft->request.flags |= WEFT_SEND_FENCE;
}

static struct range any_range(u32 length, struct range within)
{
	u32 slack = within.length - length;

	return (struct range) { within.offset + (one_in(8) ? slack * below(2) : below(slack + 1)),
				length };
}

static const struct range whole_area = { 0, AREA_LEN };

/* Adds an SGE for @length octets of the local area, and returns where they are. */
static struct range add_sge(struct draft *draft, u32 length)
{
	struct range range = any_range(length, whole_area);
	const struct end *end = draft->end;
	struct host_sge *sge = &draft->sges[draft->request.num_sge++];

	*sge = (struct host_sge) { end->local.base + range.offset, length, end->local.stag };
	if (end->qp->config.privileged && length && range.offset % PAGE_LEN + length <= PAGE_LEN &&
	    one_in(2)) {
		sge->addr = host_bus(end->side->host, area_at(&end->local, range.offset));
		sge->stag = WEFT_DMA_STAG;
	}
	draft->pending.length += length;
	return range;
}

static void add_payload(struct draft *draft, u32 length)
{
	u32 max_sge = draft->end->qp->config.max_sge;

	if (length <= max_sge * sizeof(struct weft_sge) && one_in(2)) {
		fill_randomly(draft->payload, length);
		draft->request.inline_data = draft->payload;
		draft->request.length = length;
		draft->pending.length = length;
		return;
	}
	for (u32 left = length ? 1 + below(max_sge) : below(2); left--;) {
		u32 at = draft->pending.length;
		struct range from = add_sge(draft, left ? any_size(length - at) : length - at);

		memcpy(draft->payload + at, draft->end->local.model + from.offset, from.length);
		fence_if_needed(draft, from, (struct range) {});
	}
}

static struct key *any_usable_key(struct end *owner)
{
	struct key *key = &owner->keys[below(KEYS)];

	return key->state == KEY_USABLE ? key : NULL;
}

/* Aims the request at the peer's memory, by any key that it has been given. */
static struct range add_target(struct draft *draft, bool word)
{
	struct end *peer = draft->end->peer;
	struct key fixed = { .stag = peer->exposed.stag, .addr = peer->exposed.base, whole_area };
	struct key *key = any_usable_key(peer) ?: &fixed;
	struct range range = any_range(word ? 8 : any_size(key->range.length), key->range);

	if (word)
		range.offset &= ~7;
	draft->request.stag = key->stag;
	draft->request.addr = key->addr + range.offset - key->range.offset;
	key->used_until = draft->end->posted + 1;
	return range;
}

static struct message *owe_message(struct draft *draft, u8 opcode)
{
	struct message *message = malloc(sizeof(*message) + draft->pending.length);
	struct message **last = &draft->end->peer->inbox;

	must(message);
	*message = (struct message) { .opcode = opcode, .length = draft->pending.length };
	memcpy(message->data, draft->payload, message->length);
	while (*last)
		last = &(*last)->next;
	*last = message;
	return message;
}

static bool draft_send(struct draft *draft)
{
	struct key *key = one_in(3) ? any_usable_key(draft->end->peer) : NULL;

	draft->request.opcode = key ? WEFT_OP_SEND_INVALIDATE : WEFT_OP_SEND;
	add_payload(draft, any_size(SEND_MAX));
	owe_message(draft, key ? WEFT_OP_RECEIVE_INVALIDATE : WEFT_OP_RECEIVE)->invalidates = key;
	if (key) {
		draft->request.stag = key->stag;
		key->state = KEY_CHANGING;
		fence_if_needed(draft, (struct range) {}, key->range);
	}
	return true;
}

/* Returns false if the Write could land beside an earlier one under another key. */
static bool note_writer(struct draft *draft, struct range to)
{
	struct end *end = draft->end;
	struct writer *first = end->writers + to.offset, *beyond = first + to.length;

	for (const struct writer *writer = first; writer < beyond; writer++)
		if (writer->stag && writer->stag != draft->request.stag &&
		    (s32)(end->arrived - writer->until) < 0)
			return false;
	for (struct writer *writer = first; writer < beyond; writer++)
		*writer = (struct writer) { draft->request.stag, end->posted + 1 };
	return true;
}

static bool draft_write(struct draft *draft)
{
	struct range to = add_target(draft, false);

	if (draft->end->link->sctp && !note_writer(draft, to))
		return false;
	draft->request.opcode = one_in(4) ? WEFT_OP_WRITE_IMMEDIATE : WEFT_OP_WRITE;
	draft->request.immediate = one_in(8) ? 0 : get_random_u32();
	add_payload(draft, to.length);
	fence_if_needed(draft, (struct range) {}, to);
	memcpy(draft->end->peer->exposed.model + to.offset, draft->payload, to.length);
	if (draft->request.opcode == WEFT_OP_WRITE_IMMEDIATE)
		owe_message(draft, WEFT_OP_RECEIVE_IMMEDIATE)->immediate = draft->request.immediate;
	return true;
}

/* Copies the target to the sink, as a Read does and an atomic does first. Returns the target. */
static u8 *fetch(struct draft *draft, bool word)
{
	struct pending *pending = &draft->pending;
	u8 *target;

	pending->remote = add_target(draft, word);
	pending->sink = add_sge(draft, pending->remote.length);
	target = draft->end->peer->exposed.model + pending->remote.offset;
	memcpy(draft->end->local.model + pending->sink.offset, target, pending->sink.length);
	return target;
}

static bool draft_atomic(struct draft *draft)
{
	struct host_request *request = &draft->request;
	u8 *target = fetch(draft, true);
	u64 word;

	memcpy(&word, target, sizeof(word));
	request->opcode = one_in(2) ? WEFT_OP_FETCH_ADD : WEFT_OP_COMPARE_SWAP;
	request->operand = any_u64();
	request->compare = one_in(2) ? word : word ^ 1ULL << below(64);
	if (request->opcode == WEFT_OP_FETCH_ADD)
		word += request->operand;
	else if (word == request->compare)
		word = request->operand;
	memcpy(target, &word, sizeof(word));
	return true;
}

/* A request that gives @key a new key octet and @range of @area. */
static struct host_request grant(struct key *key, const struct area *area, struct range range,
				 u8 access)
{
	bool fast = key->kind == WEFT_REGION_FAST;
	struct host_request request = {
		.opcode = fast ? WEFT_OP_REGISTER : WEFT_OP_BIND,
		.access = access,
		.stag = key->stag ^ (1 + below(255)),
		.addr = fast ? any_u64() >> 4 << 3 : area->base + range.offset,
		.length = range.length,
		.extents = area->extents + range.offset / PAGE_LEN,
		.nr_extents = (range.length + PAGE_LEN - 1) / PAGE_LEN,
		.region_stag = area->stag,
	};

	if (key->kind == WEFT_REGION_WINDOW_2 && one_in(2))
		request.access |= WEFT_ACCESS_ZERO_BASED;
	key->stag = request.stag;
	key->addr = request.access & WEFT_ACCESS_ZERO_BASED ? 0 : request.addr;
	key->range = range;
	key->state = KEY_CHANGING;
	return request;
}

/* As NFS's server does: registers the sink just for this Read. */
static void use_sink_key(struct draft *draft)
{
	struct end *end = draft->end;
	struct range sink = draft->pending.sink;
	u32 lead = sink.offset % PAGE_LEN;
	struct range pages = { sink.offset - lead, lead + sink.length };
	struct host_request request = grant(&end->sink_key, &end->local, pages, HOST_LOCAL);

	post(end, &request, (struct pending) {});
	draft->sges[0].addr = end->sink_key.addr + lead;
	draft->sges[0].stag = end->sink_key.stag;
	draft->request.opcode = WEFT_OP_READ_INVALIDATE;
	draft->pending.key = &end->sink_key;
	for (u32 i = 0; i < KEYS; i++)
		if (end->peer->keys[i].used_until == end->posted)
			end->peer->keys[i].used_until++;
}

static bool draft_read(struct draft *draft)
{
	const struct end *end = draft->end;

	draft->request.opcode = WEFT_OP_READ;
	fetch(draft, false);
	if (end->qp->config.privileged && end->sink_key.state == KEY_FREE &&
	    draft->pending.length && one_in(3))
		use_sink_key(draft);
	return true;
}

static bool draft_key_change(struct draft *draft)
{
	struct end *end = draft->end;
	struct key *key = &end->keys[below(KEYS)];
	struct range range = any_range(8 + any_size(AREA_LEN - 8), whole_area);
	u8 flags = draft->request.flags;

	if (key->state == KEY_CHANGING ||
	    (key->state == KEY_USABLE && (s32)(end->peer->arrived - key->used_until) < 0) ||
	    (key->kind == WEFT_REGION_FAST && !end->qp->config.privileged))
		return false;

	if (key->state == KEY_USABLE && key->kind != WEFT_REGION_WINDOW_1) {
		draft->request.opcode = WEFT_OP_INVALIDATE;
		draft->request.stag = key->stag;
		key->state = KEY_FREE;
		return true;
	}
	range.offset -= range.offset % (key->kind == WEFT_REGION_FAST ? PAGE_LEN : 8);
	draft->request = grant(key, &end->exposed, range, HOST_REMOTE);
	draft->request.flags = flags;
	draft->pending.key = key;
	key->used_until = end->peer->arrived;
	return true;
}

/* The same for sinks, where a fence is all that it takes. */
static void fence_other_keys(struct draft *draft)
{
	const struct end *end = draft->end;
	struct pending *pending = &draft->pending;

	pending->sink_stag = draft->sges[0].stag;
	for (u32 i = end->completed; i != end->posted; i++)
		if (overlap(end->pending[i % DEPTH].sink, pending->sink) &&
		    end->pending[i % DEPTH].sink_stag != pending->sink_stag)
			draft->request.flags |= WEFT_SEND_FENCE;
}

void post_any_request(struct end *end)
{
	static bool (*const drafters[])(struct draft *draft) = {
		draft_send, draft_write, draft_read, draft_atomic, draft_key_change,
	};
	bool (*drafter)(struct draft *draft);
	static struct draft draft;

	/* A Read may need two slots. */
	if (end->link->frozen || end->posted - end->completed > DEPTH - 2)
		return;
	draft.end = end;
	draft.pending = (struct pending) {};
	draft.request = (struct host_request) { .sges = draft.sges };
	draft.request.flags |= below(2) * WEFT_SEND_SIGNALED;
	draft.request.flags |= below(2) * WEFT_SEND_SOLICITED;
	draft.request.flags |= one_in(16) * WEFT_SEND_FENCE;
	drafter = drafters[below(ARRAY_SIZE(drafters))];
	if (!drafter(&draft))
		return;
	if (end->link->sctp)
		fence_other_keys(&draft);
	post(end, &draft.request, draft.pending);
}

/* Each receive has room for any Send, in pieces with gaps between them. */
bool post_receive(struct end *end)
{
	u32 max_sge = end->qp->config.srq ? WEFT_MAX_SGE : end->qp->config.max_sge;
	struct receives *receives = end->receives;
	u32 index = 0, left = SEND_MAX, at;
	struct receive *slot;

	if (end->stopped || receives->posted - receives->completed == DEPTH)
		return false;
	while (receives->slots[index].posted)
		index++;
	slot = &receives->slots[index];
	slot->posted = true;
	slot->tag = receives->posted++ * DEPTH + index;
	slot->num_sge = 1 + below(max_sge);

	at = index * RECEIVE_SLOT;
	for (u32 i = 0; i < slot->num_sge; i++) {
		u32 length = i + 1 < slot->num_sge ? any_size(left) : left;

		at += below(64);
		slot->sges[i] = (struct host_sge) { at, length, receives->stag };
		at += length;
		left -= length;
	}
	memset(receives->buffers + index * RECEIVE_SLOT, 0, RECEIVE_SLOT);
	host_post_recv(end->qp, slot->tag, slot->sges, slot->num_sge);
	return true;
}
