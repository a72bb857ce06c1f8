// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The timed RDMA traffic: streams and round trips.
 *
 * A Write or Send completes once TCP has it, long before it arrives. So the
 * server's part of a round lasts until the last Send has come, or the note that
 * follows the last Write.
 */
#include <stdlib.h>

#include "verbs.h"

struct findings findings;

/* It runs on from round to round, as receives are posted in advance. */
static long next_slot(void)
{
	static long number;

	return number++ % payload.slots;
}

static void build_request(struct ibv_send_wr *wr, struct connection *conn, bool signalled)
{
	enum ibv_wr_opcode opcode = opt.test->opcode;
	long slot = next_slot(), number = conn->posted++;
	bool fetches = opcode == IBV_WR_RDMA_READ || opt.test->flow == FLOW_COUNTER;

	wr->wr_id = request_id(conn, conn->posted);
	wr->next = NULL;
	wr->opcode = opcode;
	wr->send_flags = signalled || opt.signal_each ? IBV_SEND_SIGNALED : 0;
	wr->sg_list = (fetches ? verbs.sink : verbs.source) + slot * payload.pieces;
	wr->num_sge = payload.pieces;
	wr->imm_data = 0;

	if (opt.test->flow == FLOW_COUNTER) {
		wr->wr.atomic.remote_addr = rendezvous.sink;
		wr->wr.atomic.rkey = rendezvous.rkey;
		wr->wr.atomic.compare_add = opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? number : 1;
		wr->wr.atomic.swap = number + 1;
	} else {
		wr->wr.rdma.remote_addr = (fetches ? rendezvous.source : rendezvous.sink) +
					  slot * payload.slot_bytes;
		wr->wr.rdma.rkey = rendezvous.rkey;
	}
}

static void post_note(struct connection *conn, unsigned int flags)
{
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_SEND,
		.send_flags = flags,
		.sg_list = &verbs.note,
		.num_sge = 1,
	};

	post_send(conn, &wr);
}

/* Posts as many whole chains as there is room for, here and at the server. */
static void post_chains(struct connection *conn, long total)
{
	long limit = conn->completed + opt.depth;
	struct ibv_send_wr wr[MAX_CHAIN];
	long count;

	if (two_sided())
		limit = min_long(limit, RECEIVES + conn->received * CREDIT);

	while ((count = min_long(opt.chain, total - conn->posted)) &&
	       conn->posted + count <= limit) {
		for (long i = 0; i < count; i++) {
			build_request(&wr[i], conn, i == count - 1);
			if (i)
				wr[i - 1].next = &wr[i];
		}
		post_send(conn, wr);
		if (conn->posted == total && opt.test->opcode == IBV_WR_RDMA_WRITE)
			post_note(conn, 0);
	}
}

static void reset_counts(void)
{
	for (long i = 0; i < opt.connections; i++)
		verbs.connections[i] = (struct connection) { .id = verbs.connections[i].id };
}

/* Returns whether it is a receive, which has then been replaced. */
static bool take_completion(const struct ibv_wc *wc)
{
	struct connection *conn = request_connection(wc);

	if (!(wc->opcode & IBV_WC_RECV)) {
		conn->completed = request_number(wc);
		return false;
	}
	conn->received++;
	post_receive(conn);
	return true;
}

static void note_lead(void)
{
	long last = max_long(verbs.connections[opt.connections - 1].completed, 1);

	if (!findings.lead)
		findings.lead = (double)verbs.connections[0].completed / last;
}

void stream_run(long ops)
{
	long each = ops / opt.connections;
	long awaited = opt.connections * (1 + (two_sided() ? each / CREDIT : 0));
	struct ibv_wc wc[POLL_BATCH];

	reset_counts();
	findings.lead = 0;
	for (long i = 0; i < opt.connections; i++)
		post_chains(&verbs.connections[i], each);

	/* Each connection's last completion, and all of the server's notes. */
	while (awaited) {
		for (int i = 0, count = await_completions(wc); i < count; i++) {
			struct connection *conn = request_connection(&wc[i]);

			if (take_completion(&wc[i]) || conn->completed == each) {
				awaited--;
				note_lead();
			}
			post_chains(conn, each);
		}
	}
}

void stream_serve(long ops)
{
	long awaited = opt.test->opcode == IBV_WR_RDMA_WRITE ? opt.connections : 0;
	struct ibv_wc wc[POLL_BATCH];

	if (two_sided())
		awaited = ops;
	reset_counts();
	while (awaited) {
		for (int i = 0, count = await_completions(wc); i < count; i++) {
			struct connection *conn = request_connection(&wc[i]);

			if (!take_completion(&wc[i]))
				continue;
			awaited--;
			if (conn->received % CREDIT == 0)
				post_note(conn, IBV_SEND_SIGNALED);
		}
	}
}

static void send_message(struct connection *conn)
{
	struct ibv_send_wr wr;

	build_request(&wr, conn, true);
	post_send(conn, &wr);
}

static void await_messages(struct connection *conn, long total)
{
	struct ibv_wc wc[POLL_BATCH];

	while (conn->received < total)
		for (int i = 0, count = await_completions(wc); i < count; i++)
			take_completion(&wc[i]);
}

static int compare_longs(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* Reading the clock would show in the cost of a round trip, so it is done only if asked for. */
void echo_run(long ops)
{
	long *times_ns = need(calloc(ops, sizeof(*times_ns)), "calloc");

	reset_counts();
	for (long i = 0; i < ops; i++) {
		long start_ns = opt.percentile ? clock_ns() : 0;

		send_message(verbs.connections);
		await_messages(verbs.connections, i + 1);
		if (opt.percentile)
			times_ns[i] = clock_ns() - start_ns;
	}
	if (opt.percentile) {
		qsort(times_ns, ops, sizeof(*times_ns), compare_longs);
		findings.round_trip_p99_ns = times_ns[ops * 99 / 100];
	}
	free(times_ns);
}

void echo_serve(long ops)
{
	reset_counts();
	for (long i = 1; i <= ops; i++) {
		await_messages(verbs.connections, i);
		send_message(verbs.connections);
	}
}
