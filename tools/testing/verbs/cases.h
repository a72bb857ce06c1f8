/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The verbs tests that Python is too slow for, or that need a process of their
 * own. Both ends are in that process, and its exit frees what a case leaves.
 */
#ifndef VERBS_CASES_H
#define VERBS_CASES_H

#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rdma/rdma_cma.h>

#define KIB		1024UL
#define MIB		(1024 * KIB)
#define HUGE_PAGE	(2 * MIB)
#define BUFFER_SIZE	(256 * KIB)
#define ALL_ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | \
			 IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)

#define expect(condition) \
	((condition) ? (void)0 : err(1, "%s:%d: not %s; errno", __FILE__, __LINE__, #condition))

struct end {
	struct ibv_qp *qp;
	struct ibv_cq *cq;		/* for both of its queues */
	struct rdma_cm_id *id;
	struct ibv_mr *mr;		/* BUFFER_SIZE random octets */
};

struct pair {
	struct end a, b;
};

/* What is left 0 gets a modest default. */
struct shape {
	uint32_t depth;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	uint64_t send_ops;
};

extern struct ibv_context *context;
extern struct ibv_device_attr device;
extern struct ibv_pd *pd;
extern int rounds;			/* for a case that repeats itself */

/* ends.c */
void service_open(void);
void device_open(const char *address);
struct ibv_qp *qp_create(struct shape shape);
struct end end_create(struct shape shape);
struct rdma_cm_id *id_resolve(void);
struct rdma_cm_id *request_await(void);
void ends_connect(struct end *a, struct end *b);
struct pair pair_create(struct shape shape);
void end_destroy(struct end *end);

/* traffic.c */
void fill_random(void *memory, size_t length);
struct ibv_mr *region_over(void *memory, size_t length);
struct ibv_sge part_of(const struct ibv_mr *mr, size_t offset, uint32_t length);
int post_recv(struct ibv_qp *qp, uint64_t wr_id, struct ibv_sge sge);
int post(struct ibv_qp *qp, uint64_t wr_id, enum ibv_wr_opcode opcode, struct ibv_sge local,
	 struct ibv_sge remote);
struct ibv_wc next_completion(struct ibv_cq *cq);
struct ibv_wc succeeds(struct ibv_cq *cq, uint64_t wr_id);
void transfer(const struct pair *pair, enum ibv_wr_opcode opcode, struct ibv_sge local,
	      struct ibv_sge remote);
void expect_traffic(const struct pair *pair);

/* extended.c */
void case_extended_requests(void);
void case_extended_batches(void);

/* limits.c */
void case_queue_depth(void);
void case_srq_depth(void);
void case_cq_depth(void);
void case_largest_send(void);
void case_largest_write(void);
void case_largest_read(void);
void case_region_size(void);
void case_qp_count(void);
void case_window_count(void);

/* process.c */
void expect_clean_exit(pid_t child);
void case_fork(void);
void case_huge_pages(void);
void case_no_system_call(void);
void case_exit_with_windows(void);

/* races.c */
void case_resize_under_traffic(void);
void case_atomics_from_threads(void);
void case_abort_against_destroy(void);
void case_scribble(void);

/* strangers.c */
void case_stranger(void);
void case_thief(void);

#endif
