// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating one end's queues, posting to them and sleeping on them. */
#include <stdlib.h>

#include "verbs.h"

struct verbs verbs;

/* Besides the requests: a note of this round, and one left from the last. */
static long send_depth(void)
{
	return opt.depth + 2;
}

static long receive_depth(void)
{
	return two_sided() ? RECEIVES : 1;
}

/*
 * siw's provider takes a ring at the mapping offset 0x90000 for an error. With
 * many queue pairs one would lie there, unless this ring reaches past it.
 */
static long completion_depth(void)
{
	long entries = opt.connections * (send_depth() + receive_depth());

	return opt.connections > 1 ? max_long(entries, 20000) : entries;
}

static int region_access(void)
{
	if (opt.test->flow == FLOW_COUNTER)
		return FULL_ACCESS | IBV_ACCESS_REMOTE_ATOMIC;
	if (opt.test->opcode == IBV_WR_BIND_MW)
		return FULL_ACCESS | IBV_ACCESS_MW_BIND;
	return FULL_ACCESS;
}

static struct ibv_sge *scatter_lists(char *ring)
{
	long count = payload.slots * payload.pieces;
	struct ibv_sge *list = need(calloc(count, sizeof(*list)), "allocate scatter lists");

	for (long i = 0; i < count; i++) {
		list[i] = payload_piece(ring, i / payload.pieces, i % payload.pieces);
		list[i].lkey = verbs.mr->lkey;
	}
	return list;
}

static void register_payload(void)
{
	verbs.mr = need(ibv_reg_mr(verbs.pd, payload.memory, payload.len_bytes, region_access()),
			"ibv_reg_mr");
	verbs.source = scatter_lists(payload.source);
	verbs.sink = scatter_lists(payload.sink);
	verbs.note = (struct ibv_sge) { (uintptr_t)payload.note, 4, verbs.mr->lkey };
	if (is_server) {
		rendezvous.source = (uintptr_t)payload.source;
		rendezvous.sink = (uintptr_t)payload.sink;
		rendezvous.rkey = verbs.mr->rkey;
	}
}

void queues_create(struct ibv_context *context)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = RECEIVES, .max_sge = 1 } };
	struct ibv_comp_channel *channel;

	verbs.context = context;
	verbs.pd = need(ibv_alloc_pd(context), "ibv_alloc_pd");
	channel = need(ibv_create_comp_channel(context), "ibv_create_comp_channel");
	verbs.cq = need(ibv_create_cq(context, completion_depth(), NULL, channel, 0),
			"ibv_create_cq");
	if (opt.srq && is_server)
		verbs.srq = need(ibv_create_srq(verbs.pd, &srq), "ibv_create_srq");
	verbs.connections = need(calloc(opt.connections, sizeof(*verbs.connections)),
				 "allocate connections");
	register_payload();
}

void queues_attach(struct connection *conn, struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = verbs.cq,
		.recv_cq = verbs.cq,
		.srq = verbs.srq,
		.cap.max_send_wr = send_depth(),
		.cap.max_recv_wr = receive_depth(),
		.cap.max_send_sge = payload.pieces,
		.cap.max_recv_sge = payload.pieces,
	};

	conn->id = id;
	id->context = conn;
	check(rdma_create_qp(id, verbs.pd, &attr), "rdma_create_qp");
	for (long i = 0; i < receive_depth(); i++)
		post_receive(conn);
}

void queues_detach(struct connection *conn)
{
	struct ibv_wc flushed[POLL_BATCH];

	while (ibv_poll_cq(verbs.cq, POLL_BATCH, flushed) > 0)
		;
	rdma_destroy_qp(conn->id);
}

void post_receive(struct connection *conn)
{
	struct ibv_recv_wr *bad, wr = {
		.wr_id = request_id(conn, 0),
		.sg_list = &verbs.note,
		.num_sge = 1,
	};
	static long number;

	if (opt.test->opcode == IBV_WR_SEND && payload_arrives()) {
		wr.sg_list = verbs.sink + number++ % payload.slots * payload.pieces;
		wr.num_sge = payload.pieces;
	}
	if (verbs.srq)
		check(ibv_post_srq_recv(verbs.srq, &wr, &bad), "ibv_post_srq_recv");
	else
		check(ibv_post_recv(conn->id->qp, &wr, &bad), "ibv_post_recv");
}

void post_send(struct connection *conn, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	check(ibv_post_send(conn->id->qp, wr, &bad), "ibv_post_send");
}

/* Returns at least one completion, all of them successful. */
int await_completions(struct ibv_wc wc[POLL_BATCH])
{
	static bool armed;
	struct ibv_cq *cq;
	void *context;
	int count;

	while (!(count = ibv_poll_cq(verbs.cq, POLL_BATCH, wc))) {
		if (armed) {
			check(ibv_get_cq_event(verbs.cq->channel, &cq, &context),
			      "ibv_get_cq_event");
			ibv_ack_cq_events(cq, 1);
		} else {
			check(ibv_req_notify_cq(verbs.cq, 0), "ibv_req_notify_cq");
		}
		armed = !armed;
	}
	check(min_long(count, 0), "ibv_poll_cq");
	for (int i = 0; i < count; i++)
		if (wc[i].status)
			errx(1, "%s: completion with \"%s\", vendor error %#x", end_name(),
			     ibv_wc_status_str(wc[i].status), wc[i].vendor_err);
	return count;
}
