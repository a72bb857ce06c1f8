/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A kernel consumer for test guests, with both ends of a connection. A case
 * returns at the first thing that is wrong, and its rig frees what it made.
 */
#ifndef KVERBS_H
#define KVERBS_H

#include <linux/sizes.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#define BUFFER_SIZE	SZ_256K
#define DEPTH		64
#define MAX_REGIONS	16
#define PATIENCE	(patience_s * HZ)
#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
			 IB_ACCESS_REMOTE_ATOMIC)

/* Logs a condition that is false. Cases join these with &&. */
#define holds(condition)	check(condition, #condition, __func__, __LINE__)

struct end {
	struct rig *rig;
	struct rdma_cm_id *id;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u8 *buffer;			/* random octets, in slab memory */
	u64 dma;
	unsigned long cm_events;	/* a bit for each type that has come */
	unsigned long qp_events;
	/* Completions wait here, from the CQ's handler until they are taken. */
	struct ib_cqe cqe;
	struct ib_wc log[2 * DEPTH];
	u32 logged;
	u32 taken;
	struct ib_wc wc;		/* the last one taken */
	void (*on_completion)(struct end *end, const struct ib_wc *wc);
};

struct rig {
	struct sockaddr_in address;
	u32 size;			/* for the timings */
	u32 ops;
	wait_queue_head_t changed;
	struct rdma_cm_id *listener;
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_srq *srq;		/* b's, if a case has asked for one */
	u32 srq_events;
	struct kmem_cache *buffers;
	struct ib_mr *regions[MAX_REGIONS];
	u32 nr_regions;
	struct end a, b;
};

/* main.c */
extern unsigned int patience_s;

bool check(bool condition, const char *text, const char *function, int line);

/* rig.c */
bool rig_open(struct rig *rig);
bool rig_add_srq(struct rig *rig);
bool rig_prepare(struct rig *rig);
bool rig_connect(struct rig *rig);
void rig_close(struct rig *rig);
struct ib_mr *rig_region(struct rig *rig, enum ib_mr_type type, u32 pieces);

/* post.c */
struct ib_sge local(const struct end *end, u32 offset, u32 length);
struct ib_sge whole(const struct ib_mr *mr);
int post(struct end *end, struct ib_send_wr *wr);
int post_recv(struct end *end, struct ib_sge sge);
int post_send(struct end *end, struct ib_sge sge, int flags);
int post_rdma(struct end *end, enum ib_wr_opcode opcode, struct ib_sge sge, const struct ib_mr *mr,
	      int flags);
int post_register(struct end *end, struct ib_mr *mr, int flags);
bool map_start(struct end *end, struct ib_mr *mr, u32 length);
struct ib_mr *expose(struct end *end, u32 length);
bool ends_with(struct end *end, enum ib_wc_status status);
bool succeeds(struct end *end, enum ib_wc_opcode opcode);
bool delivers(struct rig *rig, u32 length);

/* requests.c */
bool case_inline(struct rig *rig);
bool case_write_immediate(struct rig *rig);
bool case_atomics(struct rig *rig);
bool case_send_invalidate(struct rig *rig);
bool case_read_invalidate(struct rig *rig);
bool case_local_invalidate(struct rig *rig);
bool case_gaps(struct rig *rig);
bool case_dma_region(struct rig *rig);
bool case_slab(struct rig *rig);

/* queues.c */
bool case_refusals(struct rig *rig);
bool case_srq(struct rig *rig);
bool case_drain_connected(struct rig *rig);
bool case_drain_unconnected(struct rig *rig);
bool case_reset(struct rig *rig);
bool case_atomic_context(struct rig *rig);

/* counts.c */
bool case_count_pds(struct rig *rig);
bool case_count_cqs(struct rig *rig);
bool case_count_srqs(struct rig *rig);
bool case_count_regions(struct rig *rig);

/* removal.c */
bool case_late_gid(struct rig *rig);

/* timing.c */
bool case_time_read(struct rig *rig);
bool case_time_write(struct rig *rig);
bool case_time_send(struct rig *rig);

#endif
