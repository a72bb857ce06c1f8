// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting to a send queue, for kernel consumers. It is called in any context. */
#include "weft.h"

static void set_remote(struct weft_send_entry *entry, u8 opcode, u32 stag, u64 addr)
{
	entry->opcode = opcode;
	entry->stag = cpu_to_le32(stag);
	entry->addr = cpu_to_le64(addr);
}

static void set_rdma(struct weft_send_entry *entry, u8 opcode, const struct ib_send_wr *wr)
{
	set_remote(entry, opcode, rdma_wr(wr)->rkey, rdma_wr(wr)->remote_addr);
}

static void set_atomic(struct weft_send_entry *entry, const struct ib_atomic_wr *wr)
{
	bool swap = wr->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;

	set_remote(entry, swap ? WEFT_OP_COMPARE_SWAP : WEFT_OP_FETCH_ADD, wr->rkey,
		   wr->remote_addr);
	entry->atomic.operand = cpu_to_le64(swap ? wr->swap : wr->compare_add);
	entry->atomic.compare = cpu_to_le64(wr->compare_add);
}

/* Consumers change a region's key and address after mapping it, so they are taken now. */
static int set_register(struct weft_send_entry *entry, const struct ib_reg_wr *wr)
{
	const struct weft_mr *mr = to_weft_mr(wr->mr);

	if (!mr->extents || (wr->key ^ mr->ibmr.rkey) >> WEFT_STAG_KEY_BITS)
		return -EINVAL;
	set_remote(entry, WEFT_OP_REGISTER, wr->key, mr->ibmr.iova);
	entry->access = weft_access_from_ib(wr->access);
	entry->region.length = cpu_to_le64(mr->ibmr.length);
	entry->region.extents = cpu_to_le64(mr->extents->bus);
	entry->region.nr_extents = cpu_to_le32(mr->nr_extents);
	return 0;
}

/* Inline SGEs hold kernel virtual addresses, and their keys mean nothing. */
static void copy_inline(u8 *to, const struct ib_send_wr *wr)
{
	for (int i = 0; i < wr->num_sge; i++) {
		memcpy(to, (void *)(uintptr_t)wr->sg_list[i].addr, wr->sg_list[i].length);
		to += wr->sg_list[i].length;
	}
}

static int set_payload(const struct weft_sq *sq, struct weft_send_entry *entry,
		       const struct ib_send_wr *wr)
{
	bool is_sink = entry->opcode >= WEFT_OP_READ;
	u64 length = 0;

	if ((u32)wr->num_sge > (is_sink ? 1 : weft_sq_room(sq) / sizeof(struct weft_sge)))
		return -EINVAL;
	for (int i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	if (length > U32_MAX)
		return -EINVAL;
	entry->length = cpu_to_le32(length);

	if (wr->send_flags & IB_SEND_INLINE && !is_sink) {
		if (length > weft_sq_room(sq))
			return -EINVAL;
		entry->flags |= WEFT_SEND_INLINE;
		copy_inline((u8 *)(entry + 1), wr);
	} else {
		entry->num_sge = wr->num_sge;
		weft_sges_fill((struct weft_sge *)(entry + 1), wr->sg_list, wr->num_sge);
	}
	return 0;
}

static int entry_fill(const struct weft_sq *sq, struct weft_send_entry *entry,
		      const struct ib_send_wr *wr)
{
	*entry = (struct weft_send_entry) {
		.flags = sq->flags |
			 (wr->send_flags & IB_SEND_SIGNALED ? WEFT_SEND_SIGNALED : 0) |
			 (wr->send_flags & IB_SEND_SOLICITED ? WEFT_SEND_SOLICITED : 0) |
			 (wr->send_flags & IB_SEND_FENCE ? WEFT_SEND_FENCE : 0),
	};

	switch (wr->opcode) {
	case IB_WR_SEND:
		entry->opcode = WEFT_OP_SEND;
		break;
	case IB_WR_SEND_WITH_INV:
		set_remote(entry, WEFT_OP_SEND_INVALIDATE, wr->ex.invalidate_rkey, 0);
		break;
	case IB_WR_RDMA_WRITE:
		set_rdma(entry, WEFT_OP_WRITE, wr);
		break;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		set_rdma(entry, WEFT_OP_WRITE_IMMEDIATE, wr);
		entry->immediate = wr->ex.imm_data;
		break;
	case IB_WR_RDMA_READ:
		set_rdma(entry, WEFT_OP_READ, wr);
		break;
	case IB_WR_RDMA_READ_WITH_INV:
		set_rdma(entry, WEFT_OP_READ_INVALIDATE, wr);
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		set_atomic(entry, atomic_wr(wr));
		break;
	case IB_WR_LOCAL_INV:
		set_remote(entry, WEFT_OP_INVALIDATE, wr->ex.invalidate_rkey, 0);
		return 0;
	case IB_WR_REG_MR:
		return set_register(entry, reg_wr(wr));
	default:
		return -EINVAL;
	}
	return set_payload(sq, entry, wr);
}

static bool sq_has_room(const struct weft_sq *sq)
{
	return sq->producer - smp_load_acquire(&sq->polled) < sq->ring.depth; /* sq_release() */
}

static int sq_post_one(struct weft_qp *qp, const struct ib_send_wr *wr)
{
	struct weft_sq *sq = &qp->sq;
	struct weft_request *request = &sq->requests[sq->producer & (sq->ring.depth - 1)];
	struct weft_send_entry *entry = weft_ring_entry(&sq->ring, sq->producer);
	int err;

	lockdep_assert_held(&sq->lock);
	if (unlikely(!sq_has_room(sq)))
		return -ENOMEM;
	err = entry_fill(sq, entry, wr);
	if (unlikely(err))
		return err;

	trace_weft_post(qp->ibqp.device->name, qp->ibqp.qp_num, sq->producer, entry);
	request->wr_id = wr->wr_id;
	request->opcode = min_t(u8, READ_ONCE(entry->opcode), WEFT_OP_BIND);
	request->signalled = sq->flags || wr->send_flags & IB_SEND_SIGNALED;
	request->signals_before = sq->signals;
	sq->signals += request->signalled;
	smp_store_release(&sq->producer, sq->producer + 1); /* pairs with weft_sq_producer() */
	return 0;
}

/* Frees every entry. Called under the CQ's lock. */
void weft_sq_forget(struct weft_sq *sq)
{
	spin_lock(&sq->lock);
	sq->polled = sq->producer;
	sq->signals_polled = sq->signals;
	spin_unlock(&sq->lock);
}

int weft_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr)
{
	struct weft_device *dev = to_weft(ibqp->device);
	struct weft_sq *sq = &to_weft_qp(ibqp)->sq;
	unsigned long flags;
	int err = 0;

	/* An RNIC that has just died leaves the ring closed, and a drain must still work. */
	if (unlikely(!(weft_ring_load(&sq->ring.header->flags) & WEFT_RING_OPEN)) &&
	    READ_ONCE(to_weft_qp(ibqp)->state) != IB_QPS_ERR) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&sq->lock, flags);
	for (; wr; wr = wr->next) {
		err = sq_post_one(to_weft_qp(ibqp), wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	weft_ring_store(&sq->ring.header->producer, sq->producer);
	spin_unlock_irqrestore(&sq->lock, flags);

	weft_ring_handshake();
	if (weft_ring_load(&sq->ring.header->flags) & WEFT_RING_WAKE)
		dev->binding->doorbell(dev, WEFT_DOORBELL_QP, ibqp->qp_num);
	return err;
}
