// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a network does to a stream: it takes bursts of any size, pushes back, delays and cuts. */
#include "model.h"

#define MAX_ROOM	0x10000

static u32 any_mss(void)
{
	static const u32 usual[] = { 536, 1448, 1460, 8948, 65483 };

	return one_in(2) ? usual[below(ARRAY_SIZE(usual))] : 88 + any_size(3000);
}

/* Each FPDU must be sound, and lie within one TCP segment if a segment can hold one. */
static void check_burst(struct pipe *pipe, const struct weng_burst *burst)
{
	static u8 ulpdu[0x10000];

	for (u32 at = 0, size, ulpdu_len; at < burst->length; at += size) {
		size = codec_unframe(&pipe->codec, burst->buffer + at, burst->length - at, ulpdu,
				     &ulpdu_len);
		must(burst->mss < 140 || at % burst->mss + size <= burst->mss);
	}
}

static bool pipe_make_room(struct pipe *pipe)
{
	if (pipe->len - pipe->at > PIPE_LEN - MAX_ROOM)
		return false;
	if (pipe->len > PIPE_LEN - MAX_ROOM) {
		memmove(pipe->data, pipe->data + pipe->at, pipe->len - pipe->at);
		pipe->len -= pipe->at;
		pipe->at = 0;
	}
	return true;
}

static void send_burst(struct end *end)
{
	bool stopped = weng_qp_stopped(&end->qp->core);
	struct pipe *pipe = &end->out;
	u16 first_ssn = end->link->sctp ? end->qp->session->next_out : 0;
	struct weng_burst burst = {};

	if (!end->mss || one_in(200))
		end->mss = any_mss();
	burst.mss = end->mss;
	burst.room = WENG_LAST_FPDU_MAX + any_size(MAX_ROOM - 2 * WENG_LAST_FPDU_MAX);
	burst.buffer = malloc(burst.room);
	must(burst.buffer);
	host_transmit(end->qp, &burst);
	if (end->link->sctp)
		check_chunks(end, &burst, first_ssn);
	else
		check_burst(pipe, &burst);
	memcpy(pipe->data + pipe->len, burst.buffer, burst.length);
	free(burst.buffer);

	pipe->len += burst.length;
	pipe->blocked = burst.more;
	pipe->closed = stopped || burst.finished;
	if (pipe->closed && end->link->sctp)
		close_session(end);
	pipe->reset |= stopped && end->qp->core.abortive;
}

/* Both of these return whether anything happened. */
bool end_take_turn(struct end *end)
{
	struct pipe *pipe = &end->out;
	bool woken;

	failing_allocations = one_in(2);
	woken = host_service(end->qp);
	failing_allocations = 0;

	pipe->blocked |= woken;
	if (pipe->closed || !pipe->blocked || !pipe_make_room(pipe))
		return woken;
	send_burst(end);
	return true;
}

static void offer_piece(struct end *end, struct pipe *pipe)
{
	u32 waiting = pipe->len - pipe->at;
	u32 len = one_in(4) ? waiting : 1 + any_size(waiting - 1);
	u8 *piece = malloc(len);

	must(piece);
	memcpy(piece, pipe->data + pipe->at, len);
	failing_allocations = one_in(20) ? get_random_u32() : 0;
	pipe->at += host_feed(end->qp, piece, len);
	failing_allocations = 0;
	free(piece);
}

bool end_take_input(struct end *end)
{
	struct weng_session *session = end->qp->session;
	struct pipe *pipe = &end->peer->out;

	if (pipe->ended || (!session && weng_qp_held(&end->qp->core) && !pipe->reset))
		return false;
	if (pipe->at < pipe->len && !pipe->reset) {
		if (session)
			offer_any_chunk(end, pipe);
		else
			offer_piece(end, pipe);
		return true;
	}
	if (!pipe->closed)
		return false;
	pipe->ended = true;
	if (session)
		weng_session_lose(session);
	else
		weng_qp_stream_ended(&end->qp->core, !pipe->reset);
	weng_qp_notify(&end->qp->core);
	return true;
}
