// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs one input, and has the actions that are the host's own. */
#include "fuzz.h"

static void attach(struct fuzz *fuzz)
{
	struct end *end = fuzz->end;
	u8 choice = take_u8(&fuzz->input), reads = take_u8(&fuzz->input);
	struct weft_mpa_terms terms = {
		.flags = choice & 0xf,
		.rtr = 1 << (choice >> 4 & 3) >> 1,
		.ird = (reads + 2) & 7,
		.ord = ((reads >> 3) + 2) & 7,
		.error = reads == 0xff ? 5 : 0,
	};
	/* A stream may begin just short of a marker, and of the wraps. */
	u32 position = choice & 0x40 ? -4 * take_u8(&fuzz->input) : 0;
	u32 msn = choice & 0x80 ? -2 : 0;
	bool crc;

	/* One stream in four takes its terms from the peer's start-up frame. */
	if (reads >> 6 == 2)
		shake_hands(&fuzz->input, fuzz->sctp, &terms);
	crc = terms.flags & WEFT_MPA_CRC;
	end->to_engine = (struct codec) { position, terms.flags & WEFT_MPA_RX_MARKERS, crc };
	end->from_engine = (struct codec) { position, terms.flags & WEFT_MPA_TX_MARKERS, crc };
	for (u32 queue = 0; queue < DDP_QUEUES; queue++)
		end->msn[queue] = queue == DDP_QUEUE_TERMINATE ? 0 : msn;
	host_warp_stream(end->qp, position, msn);
	end->attached = true;
	end->qp->woken = true;
	must(!weng_qp_attach(&end->qp->core, &terms) || weng_qp_stopped(&end->qp->core));
	end->ssn = msn + 1;
	if (fuzz->sctp)
		host_open_session(end->qp, &terms, end->ssn);
}

/* The first keys are bound on a stream of their own, which is then dropped. */
static void bind_initial_keys(struct fuzz *fuzz)
{
	struct weng_qp *core = &fuzz->end->qp->core;
	struct weng_burst burst = { .buffer = fuzz->scratch, .room = 128, .mss = 536 };

	guard_bind_initial_keys(fuzz);
	must_equal(weng_qp_attach(core, &(struct weft_mpa_terms) {}), 0);
	host_transmit(fuzz->end->qp, &burst);
	must(!burst.length && !weng_qp_stopped(core));
	host_warp_to_idle(fuzz->end->qp);
}

static void create_ends(struct fuzz *fuzz)
{
	static struct ulpdu echoes[ROLES][ECHOES];
	static u8 streams[ROLES][STREAM_MAX];

	for (enum role role = 0; role < ROLES; role++) {
		struct end *end = &fuzz->ends[role];

		end->qp = host_create_qp(fuzz->host, &(struct host_qp_config) {
			.send_cq = fuzz->cq, .recv_cq = fuzz->cq, .pd = HOST_PD,
			.srq = role == SHARING ? host_create_srq(fuzz->host, DEPTH, HOST_PD) : NULL,
			.depth = DEPTH, .max_sge = MAX_SGE, .privileged = role == PRIVILEGED,
		});
		weng_qp_set_class(&end->qp->core, role);
		end->id = end->qp->id;
		end->stream = streams[role];
		end->echoes = echoes[role];
	}
	fuzz->end = &fuzz->ends[PRIVILEGED];
}

static void fuzz_init(struct fuzz *fuzz)
{
	struct host *host = host_create(2);

	random_state = 0;
	host_now_ms = 1;
	fuzz->host = host;
	fuzz->arena = host_alloc(host, ARENA_LEN);
	fuzz->dma = host_alloc(host, BLOCK_LEN);
	fuzz->open = host_alloc(host, BLOCK_LEN);
	fuzz->scratch = host_alloc(host, 2 * BLOCK_LEN);
	fuzz->list = host_alloc(host, LIST_EXTENTS * sizeof(*fuzz->list));
	codec_pattern(fuzz->arena, ARENA_LEN);
	fuzz->cq = host_create_cq(host, 2 * DEPTH, 1);
	guard_create_regions(fuzz);
	create_ends(fuzz);
	bind_initial_keys(fuzz);
	memset(fuzz->list, 0, LIST_EXTENTS * sizeof(*fuzz->list));
}

static void fuzz_finish(struct fuzz *fuzz)
{
	guard_close(fuzz);
	for (struct end *end = fuzz->ends; end < fuzz->ends + ROLES; end++) {
		if (!end->qp)
			continue;
		must_equal(host_command(fuzz->host, WEFT_CMD_ABORT_QP, end->id, NULL), 0);
		take_completions(fuzz);
		check_all_completed(fuzz, end);
	}
	guard_remove(fuzz);
	host_destroy(fuzz->host);
}

int fuzz_run(const u8 *data, size_t size, const action_fn actions[], u32 nr_actions, bool sctp)
{
	struct fuzz fuzz = { .input = { data, size }, .sctp = sctp };

	fuzz_init(&fuzz);
	while (fuzz.input.left) {
		if (!fuzz.end->qp)
			switch_queue_pair(&fuzz);
		else if (!fuzz.end->attached)
			attach(&fuzz);
		else
			actions[take_u8(&fuzz.input) % nr_actions](&fuzz);
		take_completions(&fuzz);
	}
	fuzz_finish(&fuzz);
	return 0;
}

void switch_queue_pair(struct fuzz *fuzz)
{
	fuzz->end = &fuzz->ends[take_u8(&fuzz->input) % ROLES];
}

/* Offers all that the peer has sent, or a piece of it, perhaps with memory short. */
void offer_input(struct fuzz *fuzz)
{
	struct end *end = fuzz->end;
	u64 choice = take_number(&fuzz->input);
	u32 len = (u16)choice ? min_t(u32, (u16)choice, end->stream_len) : end->stream_len, used;
	u8 *piece;

	if (!len || weng_qp_held(&end->qp->core))
		return;
	piece = malloc(len);
	memcpy(piece, end->stream, len);
	guard_open_for_input(fuzz);
	failing_allocations = choice >> 16 & 3;
	used = host_feed(end->qp, piece, len);
	failing_allocations = 0;
	free(piece);
	end->stream_len -= used;
	memmove(end->stream, end->stream + used, end->stream_len);
}

void take_turn(struct fuzz *fuzz)
{
	static const u32 sizes[] = { 1448, 0, 88, 141, 536, 512, 2047, 4000 };
	u8 choice = take_u8(&fuzz->input);
	struct weng_burst burst = { .mss = sizes[choice & 7], .room = sizes[choice >> 3 & 7] };

	guard_open_for_input(fuzz);
	failing_allocations = choice >> 7;
	host_service(fuzz->end->qp);
	failing_allocations = 0;
	take_completions(fuzz);

	burst.room = burst.room ?: 1 + take_u8(&fuzz->input);
	if (!weng_turn_begin(&fuzz->end->qp->core, host_now_ms * 1000000))
		return;
	burst.buffer = malloc(burst.room);
	guard_transmit(fuzz, &burst);
	weng_turn_end(&fuzz->end->qp->core, &burst, host_now_ms * 1000000 + burst.length);
	peer_take_burst(fuzz->end, &burst);
	free(burst.buffer);
}

void let_time_pass(struct fuzz *fuzz)
{
	host_now_ms += 32 * take_u8(&fuzz->input);
}

void end_stream(struct fuzz *fuzz)
{
	guard_close(fuzz);
	if (fuzz->sctp) {
		guard_open_for_input(fuzz);
		weng_session_lose(fuzz->end->qp->session);
	} else {
		weng_qp_stream_ended(&fuzz->end->qp->core, take_u8(&fuzz->input) & 1);
	}
	weng_qp_notify(&fuzz->end->qp->core);
}

/* What was posted is forgotten, but for the SRQ's receives. */
void reset_queue_pair(struct fuzz *fuzz)
{
	struct end *end = fuzz->end;

	guard_close(fuzz);
	weng_qp_discard(&end->qp->core);
	host_close_session(end->qp);
	weng_qp_reset(&end->qp->core);
	take_completions(fuzz);
	end->send_done = weft_ring_load(&end->qp->sq.header->producer);
	end->sent = end->send_done;
	if (!end->qp->config.srq)
		end->received = end->posted;
	end->attached = false;
	end->flushing = false;
	end->terminated = false;
	end->stream_len = 0;
}
