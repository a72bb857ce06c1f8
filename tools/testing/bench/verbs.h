/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One end's RDMA objects. All of its queue pairs share one completion queue. */
#ifndef BENCH_VERBS_H
#define BENCH_VERBS_H

#include <rdma/rdma_cma.h>

#include "bench.h"

/*
 * iWARP cannot retry a Send that finds no receive. So the server keeps RECEIVES
 * posted, and tells the client with a note whenever it has replaced CREDIT.
 */
#define RECEIVES	512
#define CREDIT		128

#define POLL_BATCH	64

#define FULL_ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
			 IBV_ACCESS_REMOTE_READ)

struct connection {
	struct rdma_cm_id *id;
	/* Counts for the current round. */
	long posted;
	long completed;
	long received;
};

struct verbs {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct connection *connections;
	/* The scatter lists of the payload's slots, made in advance. */
	struct ibv_sge *source;
	struct ibv_sge *sink;
	struct ibv_sge note;
};

extern struct verbs verbs;

/* A work request's ID holds its connection and its number there. */
static inline uint64_t request_id(const struct connection *conn, long number)
{
	return (uint64_t)(conn - verbs.connections) << 32 | number;
}

static inline struct connection *request_connection(const struct ibv_wc *wc)
{
	return &verbs.connections[wc->wr_id >> 32];
}

static inline long request_number(const struct ibv_wc *wc)
{
	return (uint32_t)wc->wr_id;
}

/* Whether each operation uses up one of the server's receives. */
static inline bool two_sided(void)
{
	return opt.test->opcode == IBV_WR_SEND ||
	       opt.test->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/* queues.c */
void queues_create(struct ibv_context *context);
void queues_attach(struct connection *conn, struct rdma_cm_id *id);
void queues_detach(struct connection *conn);
void post_receive(struct connection *conn);
void post_send(struct connection *conn, struct ibv_send_wr *wr);
int await_completions(struct ibv_wc wc[POLL_BATCH]);

#endif
