/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Makes and ends connections, one at a time and in every way, until it is killed.
 * Any connection may be lost at any time. Status 1 means that a call failed, as
 * calls do once the device is gone, and STATUS_WRONG what no fault can excuse.
 */
#ifndef CHURN_H
#define CHURN_H

#define _GNU_SOURCE
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rdma/rdma_cma.h>

#define STATUS_WRONG	2
#define PART_SIZE	2048
/* Twice the longest of the driver's own time limits. */
#define PATIENCE_MS	120000

#define need(condition) \
	((condition) ? (void)0 : err(1, "%s:%d: not %s; errno", __FILE__, __LINE__, #condition))

/* The parts of each process's one region. */
enum part { PART_SOURCE, PART_SINK, PART_PEERS, PART_SCRAP, PARTS };

/* The private data, in both directions. */
struct offer {
	uint64_t addr;
	uint32_t rkey;
};

struct end {
	struct rdma_cm_id *id;
	struct ibv_qp *qp;
	struct offer peer;
	uint32_t posted[2];		/* to the send queue and the receive queue */
	uint32_t completed[2];
	bool failed;			/* a request has */
};

extern struct rdma_event_channel *channel;

/* end.c */
void memory_open(struct ibv_context *context);
void *part_address(enum part part);
void end_create_qp(struct end *end);
struct rdma_conn_param end_describe(const struct end *end);
void end_learn_peer(struct end *end, const struct rdma_cm_event *event);
void end_post(struct end *end, enum ibv_wr_opcode opcode, enum part here, enum part there,
	      uint32_t length);
void end_await(struct end *end, bool receives_too);
void end_start_traffic(struct end *end);
void end_destroy(struct end *end);
void end_finish(struct end *end);
bool readable(int fd, int timeout_ms);
void dawdle(void);

/* caller.c and server.c */
void call_forever(struct sockaddr *local, struct sockaddr *service);
void serve_forever(struct sockaddr *service);

#endif
