// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A hostile peer over SCTP: its chunks arrive in any order, under any numbers. */
#include "fuzz.h"

static struct weng_chunk *chunk_at(const u8 *at)
{
	return (struct weng_chunk *)at;
}

void queue_chunk(struct end *end, u16 ppid, const u8 *body, u32 len)
{
	struct weng_chunk *chunk = chunk_at(end->stream + end->stream_len);
	u32 size = weng_chunk_size(WENG_SSN_LEN + len);

	if (end->stream_len + size > STREAM_MAX)
		return;
	chunk->length = WENG_SSN_LEN + len;
	chunk->ppid = ppid;
	put_unaligned_be16(end->ssn++, chunk->data);
	memcpy(chunk->data + WENG_SSN_LEN, body, len);
	end->stream_len += size;
}

/* Returns the chunk's size. */
u32 unwrap_chunk(const u8 *at, struct ulpdu *ulpdu)
{
	const struct weng_chunk *chunk = chunk_at(at);

	must_equal(chunk->ppid, WENG_PPID_SEGMENT);
	ulpdu->len = chunk->length - WENG_SSN_LEN;
	memcpy(ulpdu->data, chunk->data + WENG_SSN_LEN, ulpdu->len);
	return weng_chunk_size(chunk->length);
}

/* Offers the chunk that lies behind some others, perhaps with memory short. */
void offer_chunk(struct fuzz *fuzz)
{
	u8 choice = take_u8(&fuzz->input);
	struct end *end = fuzz->end;
	struct weng_chunk *chunk;
	u32 at = 0, size;
	int err;

	if (!end->stream_len)
		return;
	for (u32 skip = choice & 7;; at += size) {
		chunk = chunk_at(end->stream + at);
		size = weng_chunk_size(chunk->length);
		if (!skip-- || at + size == end->stream_len)
			break;
	}

	guard_open_for_input(fuzz);
	failing_allocations = choice & 0x80 ? choice >> 3 << 1 & 0x1e : 0;
	err = host_offer_chunk(end->qp, chunk->ppid, chunk->data, chunk->length);
	failing_allocations = 0;
	if (err)
		return;
	end->stream_len -= size;
	memmove(chunk, end->stream + at + size, end->stream_len - at);
}

void offer_all_chunks(struct fuzz *fuzz)
{
	while (fuzz->end->stream_len) {
		offer_chunk(fuzz);
		take_completions(fuzz);
	}
}

/* Returns the length of a control chunk's body, or of one that is nearly that. */
static u32 take_control(struct input *input, u8 *body)
{
	u8 choice = take_u8(input);

	put_unaligned_be16(choice & 7, body);
	return choice & 8 ? (2 + take_number(input)) % 520 : 2;
}

void send_control(struct fuzz *fuzz)
{
	static u8 body[520];
	u32 len = take_control(&fuzz->input, body);

	queue_chunk(fuzz->end, take_u8(&fuzz->input) == 0xff ? 0 : WENG_PPID_CONTROL, body, len);
}

/* Leaves a gap, or goes back. */
void skip_ssns(struct fuzz *fuzz)
{
	fuzz->end->ssn += take_number(&fuzz->input);
}

/* A few chunks for a session that has no queue pair yet. */
void open_stray_session(struct fuzz *fuzz)
{
	static union {
		struct weng_chunk chunk;
		u8 room[528];
	} stray;
	struct weng_chunk *chunk = &stray.chunk;
	u8 choice = take_u8(&fuzz->input);
	struct weng_session session;

	weng_session_init(&session, choice & 1);
	for (u32 count = choice >> 4; count--;) {
		u8 kind = take_u8(&fuzz->input);

		put_unaligned_be16(kind & 0xf, chunk->data);
		chunk->ppid = kind & 0x10 ? WENG_PPID_SEGMENT : WENG_PPID_CONTROL;
		chunk->length = take_control(&fuzz->input, chunk->data + WENG_SSN_LEN) +
				(kind & 0x20 ? 0 : WENG_SSN_LEN);
		if (weng_chunk_initiates(chunk))
			must(chunk->length >= WEFT_SESSION_HEADER_LEN);
		must_equal(weng_session_receive(&session, chunk), 0);
	}
	must(session.opening_len <= WEFT_SESSION_HEADER_LEN + WEFT_SESSION_PRIVATE_MAX);
	weng_session_destroy(&session);
	must(!session.cost);
}
