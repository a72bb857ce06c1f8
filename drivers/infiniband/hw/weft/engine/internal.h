/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the engine's files call in each other. Queue pairs are passed locked. */
#ifndef WENG_INTERNAL_H
#define WENG_INTERNAL_H

#include "access.h"

/* Adapters refuse STag 0 in an empty message, though nothing is accessed. */
#define WENG_EMPTY_STAG		1

#define WENG_ACCESS_REMOTE \
	(WEFT_ACCESS_REMOTE_READ | WEFT_ACCESS_REMOTE_WRITE | WEFT_ACCESS_REMOTE_ATOMIC)

/* Segments of one length, without holes, at equal distances in a lower layer's buffer. */
struct weng_train {
	u8 *first;
	u32 length;
	u32 stride;
	u32 count;
};

static inline u32 weng_nr_awaited(const struct weng_qp *qp)
{
	return qp->requester.head - qp->requester.tail;
}

static inline const struct weng_awaited *weng_oldest_awaited(const struct weng_qp *qp)
{
	return weng_nr_awaited(qp) ? &qp->requester.oldest : NULL;
}

/* Of the request that has @age older ones ahead of it. */
static inline u32 weng_awaited_sq_index(const struct weng_qp *qp, u32 age)
{
	return qp->requester.sq_indices[(qp->requester.tail + age) % WEFT_MAX_READS];
}

/* Requests take consecutive MSNs. */
static inline u32 weng_oldest_awaited_msn(const struct weng_qp *qp)
{
	return qp->tx.msn[DDP_QUEUE_REQUEST] + 1 - weng_nr_awaited(qp);
}

static inline struct weng_access weng_sink_access(const struct weng_qp *qp,
						  const struct weng_awaited *request)
{
	return (struct weng_access) {
		.addr = request->addr,
		.length = request->length,
		.stag = request->stag,
		.pd = qp->pd,
		.rights = WEFT_ACCESS_LOCAL_WRITE,
	};
}

static inline bool weng_op_is_atomic(u8 opcode)
{
	return opcode == WEFT_OP_FETCH_ADD || opcode == WEFT_OP_COMPARE_SWAP;
}

/* The TO of a Read's sink. A bus address is no business of the peer's. */
static inline u64 weng_sink_to(const struct weng_awaited *read)
{
	return read->stag == WEFT_DMA_STAG ? 0 : read->addr;
}

static inline bool weng_segment_is_last(const struct weng_segment *seg)
{
	return seg->headers.ddp.ddp_control & DDP_LAST;
}

/* command.c */
int weng_ring_map(struct weng *eng, struct weft_ring *ring, const struct weft_ring_desc *desc,
		  u32 max_depth, u32 min_stride, u32 max_stride);

/* arbiter.c */
void weng_arbiter_init(struct weng_arbiter *arbiter);
int weng_arbiter_set_weights(struct weng_arbiter *arbiter, const u8 *weights);
void weng_arbiter_forget(struct weng_qp *qp);

/* eq.c */
int weng_eq_create(struct weng *eng, u32 vector, const struct weft_cmd_queue *cmd);

/* cq.c */
int weng_cq_create(struct weng *eng, u32 id, const struct weft_cmd_queue *cmd);
int weng_cq_resize(struct weng *eng, u32 id, const struct weft_cmd_queue *cmd);
int weng_cq_destroy(struct weng *eng, u32 id);
void weng_cq_push(struct weng_qp *qp, struct weng_cq *cq, struct weft_cq_entry *cqe,
		  bool solicited);

/* rq.c */
int weng_rq_init(struct weng *eng, struct weng_rq *rq, const struct weft_ring_desc *desc, u64 pd);
int weng_srq_create(struct weng *eng, u32 id, const struct weft_cmd_queue *cmd);
int weng_srq_arm(struct weng *eng, u32 id, u32 limit);
int weng_srq_destroy(struct weng *eng, u32 id);
void weng_srq_leave(struct weng_qp *qp);
bool weng_rq_take(struct weng_qp *qp);
bool weng_rq_peek(struct weng_qp *qp, u32 ahead, struct weng_receive *receive);
void weng_rq_complete(struct weng_qp *qp, struct weft_cq_entry *cqe, bool solicited);
void weng_rq_flush(struct weng_qp *qp);

/* sq.c */
void weng_sq_open(struct weng_qp *qp);
void weng_sq_refresh(struct weng_qp *qp);
bool weng_sq_fetch(struct weng_qp *qp);
struct weng_awaited weng_sq_sink(const struct weng_qp *qp, u32 index);
void weng_sq_issued(struct weng_qp *qp);
void weng_sq_retire(struct weng_qp *qp);
void weng_sq_blame(struct weng_qp *qp, u32 index, enum weft_wc_status status);
void weng_sq_fail(struct weng_qp *qp, u32 index, enum weft_wc_status status);
void weng_sq_flush(struct weng_qp *qp);

/* qp.c */
int weng_qp_create(struct weng *eng, u32 id, const struct weft_cmd_create_qp *cmd);
int weng_qp_close(struct weng *eng, u32 id, bool abortive);
int weng_qp_destroy(struct weng *eng, u32 id);
void weng_qp_stop(struct weng_qp *qp, u32 cause);
void weng_qp_first_fpdu(struct weng_qp *qp);

/* region.c */
int weng_region_create(struct weng *eng, const struct weft_cmd_create_region *cmd, __le32 *stag);
int weng_region_change(struct weng *eng, u32 stag, const struct weft_cmd_create_region *cmd);
int weng_region_destroy(struct weng *eng, u32 stag);
bool weng_region_register(struct weng_qp *qp, const struct weft_send_entry *entry);
bool weng_region_bind(struct weng_qp *qp, const struct weft_send_entry *entry);
u16 weng_region_invalidate(struct weng_qp *qp, u32 stag, bool by_peer);

/* atomic.c */
bool weng_atomic_check(struct weng_qp *qp, const struct rdmap_headers *request);
bool weng_atomic_execute(struct weng_qp *qp, const struct rdmap_headers *request, u64 *original);

/* mpa_rx.c */
void weng_mpa_provide_stage(struct weng_qp *qp);
void weng_mpa_drop_stage(struct weng_qp *qp);

/* ddp_tx.c, ddp_rx.c */
void weng_ddp_begin_tagged(struct weng_qp *qp, enum weng_origin origin, enum rdmap_opcode opcode,
			   u32 stag, u64 to);
union rdmap_body *weng_ddp_begin_untagged(struct weng_qp *qp, enum weng_origin origin,
					  enum rdmap_opcode opcode, enum ddp_queue queue,
					  u32 body_len);
void weng_ddp_emit_train(struct weng_qp *qp, struct weng_train *train);
bool weng_ddp_receive(struct weng_qp *qp, struct weng_segment *seg);
bool weng_ddp_place_tagged(struct weng_qp *qp, struct weng_segment *seg, u64 addr, u32 rights);
bool weng_ddp_place_untagged(struct weng_qp *qp, struct weng_segment *seg);

/* ddp_early.c */
u16 weng_early_settle(struct weng_qp *qp, struct weng_access access, struct weng_segment *seg);

/* rdmap_tx.c, rdmap_rx.c, responder.c */
void weng_rdmap_send_rtr(struct weng_qp *qp, enum weft_rtr kind);
int weng_rdmap_start(struct weng_qp *qp);
void weng_rdmap_sent(struct weng_qp *qp);
void weng_rdmap_source_fault(struct weng_qp *qp, u16 fault);
bool weng_rdmap_receive(struct weng_qp *qp, struct weng_segment *seg);
struct weng_access weng_rdmap_rest(const struct weng_qp *qp, const struct weng_segment *seg,
				   u64 to);
void weng_rdmap_continued(struct weng_qp *qp, const struct weng_segment *seg, u32 length);
bool weng_responder_accept(struct weng_qp *qp, const struct weng_segment *seg);
void weng_responder_start(struct weng_qp *qp);
void weng_responder_drop_oldest(struct weng_qp *qp);
void weng_responder_fault(struct weng_qp *qp, u16 fault);

/* terminate.c */
void weng_terminate(struct weng_qp *qp, u16 code);
void weng_terminate_segment(struct weng_qp *qp, u16 code, const struct weng_segment *seg);
void weng_terminate_request(struct weng_qp *qp, u16 code, const struct rdmap_headers *request);
void weng_terminate_received(struct weng_qp *qp, struct weng_segment *seg);

#endif
