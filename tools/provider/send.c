// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Posting to a send queue. ibv_post_send() and the ibv_wr_*() calls build their
 * entries with the same steps; an error sticks until the batch ends.
 */
#include <errno.h>
#include <string.h>

#include "weft.h"

static void batch_begin(struct weft_sq *sq)
{
	pthread_spin_lock(&sq->lock);
	sq->entry = &sq->scratch;
	sq->error = weft_ring_load(&sq->ring.header->flags) & WEFT_RING_OPEN ? 0 : EINVAL;
}

/* Posts the entries before @end, and drops the rest. */
static int batch_end(struct weft_qp *qp, uint32_t end)
{
	struct weft_sq *sq = &qp->sq;
	bool posts = end != sq->posted;
	int err = sq->error;

	sq->producer = end;
	sq->posted = end;
	if (posts)
		weft_ring_announce(&sq->ring.header->producer, end);
	pthread_spin_unlock(&sq->lock);

	if (posts && weft_ring_wants_doorbell(&sq->ring))
		weft_qp_doorbell(&qp->ibv.qp);
	return err;
}

static void refuse(struct weft_sq *sq, int err)
{
	sq->error = sq->error ?: err;
	sq->entry = &sq->scratch;
}

static inline void entry_begin(struct weft_sq *sq, uint64_t wr_id, unsigned int flags)
{
	if (sq->producer - __atomic_load_n(&sq->polled, __ATOMIC_ACQUIRE) >= sq->ring.depth)
		refuse(sq, ENOMEM);
	if (sq->error)
		return;

	sq->wr_ids[sq->producer & (sq->ring.depth - 1)] = wr_id;
	sq->entry = weft_ring_entry(&sq->ring, sq->producer++);
	*sq->entry = (struct weft_send_entry) {
		.flags = sq->flags | (flags & IBV_SEND_SIGNALED ? WEFT_SEND_SIGNALED : 0) |
			 (flags & IBV_SEND_SOLICITED ? WEFT_SEND_SOLICITED : 0) |
			 (flags & IBV_SEND_FENCE ? WEFT_SEND_FENCE : 0),
	};
}

static void set_target(struct weft_sq *sq, enum weft_opcode opcode, uint32_t stag, uint64_t addr)
{
	sq->entry->opcode = opcode;
	sq->entry->stag = htole32(stag);
	sq->entry->addr = htole64(addr);
}

static void set_operands(struct weft_sq *sq, uint64_t operand, uint64_t compare)
{
	sq->entry->atomic.operand = htole64(operand);
	sq->entry->atomic.compare = htole64(compare);
}

/* The consumer chooses the key; the index stays the window's. */
static void set_bind(struct weft_sq *sq, const struct ibv_mw *mw, uint32_t rkey,
		     const struct ibv_mw_bind_info *info)
{
	const uint32_t key_mask = (1 << WEFT_STAG_KEY_BITS) - 1;
	unsigned int access = info->mw_access_flags;

	if (info->length && !info->mr)
		refuse(sq, EINVAL);
	set_target(sq, WEFT_OP_BIND, (mw->rkey & ~key_mask) | (rkey & key_mask), info->addr);
	sq->entry->window.length = htole64(info->length);
	sq->entry->window.region_stag = htole32(info->mr ? info->mr->lkey : 0);
	sq->entry->access = (access & IBV_ACCESS_REMOTE_READ ? WEFT_ACCESS_REMOTE_READ : 0) |
			    (access & IBV_ACCESS_REMOTE_WRITE ? WEFT_ACCESS_REMOTE_WRITE : 0) |
			    (access & IBV_ACCESS_REMOTE_ATOMIC ? WEFT_ACCESS_REMOTE_ATOMIC : 0) |
			    (access & IBV_ACCESS_ZERO_BASED ? WEFT_ACCESS_ZERO_BASED : 0);
}

static uint32_t entry_room(const struct weft_sq *sq)
{
	return sq->ring.stride - sizeof(struct weft_send_entry);
}

/* Reads and atomics have one buffer, to write into. */
static bool entry_has_sink(const struct weft_sq *sq)
{
	return sq->entry->opcode >= WEFT_OP_READ;
}

static inline void set_sges(struct weft_sq *sq, const struct ibv_sge *sges, size_t count)
{
	uint64_t length = 0;

	if (sq->entry == &sq->scratch ||
	    count > (entry_has_sink(sq) ? 1 : entry_room(sq) / sizeof(struct weft_sge))) {
		refuse(sq, EINVAL);
		return;
	}
	for (size_t i = 0; i < count; i++)
		length += sges[i].length;
	weft_sges_fill((struct weft_sge *)(sq->entry + 1), sges, count);
	sq->entry->num_sge = count;
	sq->entry->length = htole32(length);
	if (length > UINT32_MAX)
		refuse(sq, EINVAL);
}

static void add_inline(struct weft_sq *sq, const void *data, size_t length)
{
	uint32_t used = le32toh(sq->entry->length);

	if (sq->entry == &sq->scratch || entry_has_sink(sq) || length > entry_room(sq) - used) {
		refuse(sq, EINVAL);
		return;
	}
	if (length)
		memcpy((char *)(sq->entry + 1) + used, data, length);
	sq->entry->flags |= WEFT_SEND_INLINE;
	sq->entry->length = htole32(used + length);
}

static void set_payload(struct weft_sq *sq, const struct ibv_send_wr *wr)
{
	if (!(wr->send_flags & IBV_SEND_INLINE) || entry_has_sink(sq)) {
		set_sges(sq, wr->sg_list, wr->num_sge);
		return;
	}
	for (int i = 0; i < wr->num_sge; i++)
		add_inline(sq, (void *)(uintptr_t)wr->sg_list[i].addr, wr->sg_list[i].length);
}

/* A Send with immediate data is refused: iWARP has no encoding for it. */
static void build_request(struct weft_sq *sq, const struct ibv_send_wr *wr)
{
	entry_begin(sq, wr->wr_id, wr->send_flags);
	switch (wr->opcode) {
	case IBV_WR_SEND:
		sq->entry->opcode = WEFT_OP_SEND;
		break;
	case IBV_WR_SEND_WITH_INV:
		set_target(sq, WEFT_OP_SEND_INVALIDATE, wr->invalidate_rkey, 0);
		break;
	case IBV_WR_RDMA_WRITE:
		set_target(sq, WEFT_OP_WRITE, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		set_target(sq, WEFT_OP_WRITE_IMMEDIATE, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		sq->entry->immediate = wr->imm_data;
		break;
	case IBV_WR_RDMA_READ:
		set_target(sq, WEFT_OP_READ, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		set_target(sq, WEFT_OP_FETCH_ADD, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr);
		set_operands(sq, wr->wr.atomic.compare_add, 0);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		set_target(sq, WEFT_OP_COMPARE_SWAP, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr);
		set_operands(sq, wr->wr.atomic.swap, wr->wr.atomic.compare_add);
		break;
	case IBV_WR_LOCAL_INV:
		set_target(sq, WEFT_OP_INVALIDATE, wr->invalidate_rkey, 0);
		return;
	case IBV_WR_BIND_MW:
		if (wr->bind_mw.mw->type != IBV_MW_TYPE_2)
			refuse(sq, EINVAL);
		set_bind(sq, wr->bind_mw.mw, wr->bind_mw.rkey, &wr->bind_mw.bind_info);
		return;
	default:
		refuse(sq, EINVAL);
		return;
	}
	set_payload(sq, wr);
}

static int weft_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct weft_qp *qp = to_qp(ibqp);
	struct weft_sq *sq = &qp->sq;
	uint32_t end;

	batch_begin(sq);
	for (end = sq->producer; wr; wr = wr->next, end++) {
		build_request(sq, wr);
		if (sq->error) {
			*bad_wr = wr;
			break;
		}
	}
	return batch_end(qp, end);
}

/* A batch of extended calls is posted whole or not at all. */
static int batch_complete(struct weft_qp *qp)
{
	return batch_end(qp, qp->sq.error ? qp->sq.posted : qp->sq.producer);
}

static int weft_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	uint32_t rkey = ibv_inc_rkey(mw->rkey);
	struct weft_qp *qp = to_qp(ibqp);
	int err;

	batch_begin(&qp->sq);
	entry_begin(&qp->sq, bind->wr_id, bind->send_flags);
	if (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED)
		refuse(&qp->sq, EINVAL);
	set_bind(&qp->sq, mw, rkey, &bind->bind_info);
	err = batch_complete(qp);
	if (!err)
		mw->rkey = rkey;
	return err;
}

static struct weft_sq *ex_sq(struct ibv_qp_ex *ex)
{
	return &to_qp(&ex->qp_base)->sq;
}

static struct weft_sq *ex_begin(struct ibv_qp_ex *ex, enum weft_opcode opcode, uint32_t stag,
				uint64_t addr)
{
	struct weft_sq *sq = ex_sq(ex);

	entry_begin(sq, ex->wr_id, ex->wr_flags);
	set_target(sq, opcode, stag, addr);
	return sq;
}

static void ex_start(struct ibv_qp_ex *ex)
{
	batch_begin(ex_sq(ex));
}

static int ex_complete(struct ibv_qp_ex *ex)
{
	return batch_complete(to_qp(&ex->qp_base));
}

static void ex_abort(struct ibv_qp_ex *ex)
{
	batch_end(to_qp(&ex->qp_base), ex_sq(ex)->posted);
}

static void ex_send(struct ibv_qp_ex *ex)
{
	ex_begin(ex, WEFT_OP_SEND, 0, 0);
}

static void ex_send_imm(struct ibv_qp_ex *ex, __be32 immediate)
{
	refuse(ex_sq(ex), EINVAL);
}

static void ex_send_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	ex_begin(ex, WEFT_OP_SEND_INVALIDATE, rkey, 0);
}

static void ex_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	ex_begin(ex, WEFT_OP_WRITE, rkey, addr);
}

static void ex_write_imm(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, __be32 immediate)
{
	ex_begin(ex, WEFT_OP_WRITE_IMMEDIATE, rkey, addr)->entry->immediate = immediate;
}

static void ex_read(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	ex_begin(ex, WEFT_OP_READ, rkey, addr);
}

static void ex_fetch_add(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, uint64_t add)
{
	set_operands(ex_begin(ex, WEFT_OP_FETCH_ADD, rkey, addr), add, 0);
}

static void ex_compare_swap(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, uint64_t compare,
			    uint64_t swap)
{
	set_operands(ex_begin(ex, WEFT_OP_COMPARE_SWAP, rkey, addr), swap, compare);
}

static void ex_local_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	ex_begin(ex, WEFT_OP_INVALIDATE, rkey, 0);
}

static void ex_bind_mw(struct ibv_qp_ex *ex, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	set_bind(ex_begin(ex, WEFT_OP_BIND, 0, 0), mw, rkey, info);
}

static void ex_set_sge_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *sges)
{
	set_sges(ex_sq(ex), sges, count);
}

static void ex_set_sge(struct ibv_qp_ex *ex, uint32_t lkey, uint64_t addr, uint32_t length)
{
	set_sges(ex_sq(ex), &(struct ibv_sge) { addr, length, lkey }, 1);
}

static void ex_set_inline(struct ibv_qp_ex *ex, void *addr, size_t length)
{
	add_inline(ex_sq(ex), addr, length);
}

static void ex_set_inline_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *bufs)
{
	for (size_t i = 0; i < count; i++)
		add_inline(ex_sq(ex), bufs[i].addr, bufs[i].length);
}

void weft_send_init_ex(struct ibv_qp_ex *ex)
{
	ex->wr_start = ex_start;
	ex->wr_complete = ex_complete;
	ex->wr_abort = ex_abort;
	ex->wr_send = ex_send;
	ex->wr_send_imm = ex_send_imm;
	ex->wr_send_inv = ex_send_inv;
	ex->wr_rdma_write = ex_write;
	ex->wr_rdma_write_imm = ex_write_imm;
	ex->wr_rdma_read = ex_read;
	ex->wr_atomic_fetch_add = ex_fetch_add;
	ex->wr_atomic_cmp_swp = ex_compare_swap;
	ex->wr_local_inv = ex_local_inv;
	ex->wr_bind_mw = ex_bind_mw;
	ex->wr_set_sge = ex_set_sge;
	ex->wr_set_sge_list = ex_set_sge_list;
	ex->wr_set_inline_data = ex_set_inline;
	ex->wr_set_inline_data_list = ex_set_inline_list;
}

const struct verbs_context_ops weft_send_ops = {
	.bind_mw = weft_bind_mw,
	.post_send = weft_post_send,
};
