// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What SCTP does to a stream: it delivers whole chunks, in any order. */
#include "model.h"

static struct weng_chunk *chunk_at(const u8 *at)
{
	return (struct weng_chunk *)at;
}

/* Each must be the next in number, and fit a packet if that can hold the shortest limit. */
void check_chunks(const struct end *end, const struct weng_burst *burst, u16 first_ssn)
{
	for (u32 at = 0; at < burst->length;) {
		const struct weng_chunk *chunk = chunk_at(burst->buffer + at);

		must_equal(chunk->ppid, 16);
		must_equal(get_unaligned_be16(chunk->data), first_ssn++);
		must(chunk->length <= max(burst->mss, 518U));
		at += weng_chunk_size(chunk->length);
	}
}

void close_session(struct end *end)
{
	struct pipe *pipe = &end->out;

	pipe->len += weng_session_terminate(end->qp->session, chunk_at(pipe->data + pipe->len));
}

/* Mostly one of the first few, as after a loss, but now and then any at all. */
static u32 pick_chunk(const struct pipe *pipe)
{
	u32 at = pipe->at;

	for (u32 skip = one_in(20) ? below(200) : below(2) * below(8); skip--;) {
		u32 next = at + weng_chunk_size(chunk_at(pipe->data + at)->length);

		at = next < pipe->len ? next : at;
	}
	return at;
}

void offer_any_chunk(struct end *end, struct pipe *pipe)
{
	for (u32 count = 1 + any_size(20); count-- && pipe->at < pipe->len;) {
		u32 at = pick_chunk(pipe);
		const struct weng_chunk *chunk = chunk_at(pipe->data + at);
		u32 size = weng_chunk_size(chunk->length);
		int err;

		failing_allocations = one_in(20) ? get_random_u32() : 0;
		err = host_offer_chunk(end->qp, chunk->ppid, chunk->data, chunk->length);
		failing_allocations = 0;
		must(!end->qp->session->fault);
		if (err)
			continue;
		memmove(pipe->data + pipe->at + size, pipe->data + pipe->at, at - pipe->at);
		pipe->at += size;
	}
}
