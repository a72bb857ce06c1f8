// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Polling a completion queue, for kernel consumers. A process polls its own ring.
 * An entry counts only if it agrees with our own record of the request.
 */
#include "weft.h"

static const u8 wc_opcodes[WEFT_OP_COUNT] = {
	[WEFT_OP_SEND] = IB_WC_SEND,
	[WEFT_OP_SEND_INVALIDATE] = IB_WC_SEND,
	[WEFT_OP_WRITE] = IB_WC_RDMA_WRITE,
	[WEFT_OP_WRITE_IMMEDIATE] = IB_WC_RDMA_WRITE,
	[WEFT_OP_READ] = IB_WC_RDMA_READ,
	[WEFT_OP_READ_INVALIDATE] = IB_WC_RDMA_READ,
	[WEFT_OP_FETCH_ADD] = IB_WC_FETCH_ADD,
	[WEFT_OP_COMPARE_SWAP] = IB_WC_COMP_SWAP,
	[WEFT_OP_REGISTER] = IB_WC_REG_MR,
	[WEFT_OP_INVALIDATE] = IB_WC_LOCAL_INV,
	[WEFT_OP_BIND] = IB_WC_BIND_MW,
	[WEFT_OP_RECEIVE] = IB_WC_RECV,
	[WEFT_OP_RECEIVE_INVALIDATE] = IB_WC_RECV,
	[WEFT_OP_RECEIVE_IMMEDIATE] = IB_WC_RECV_RDMA_WITH_IMM,
};

const u8 weft_wc_statuses[WEFT_WC_STATUS_COUNT] = {
	[WEFT_WC_SUCCESS] = IB_WC_SUCCESS,
	[WEFT_WC_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[WEFT_WC_LOCAL_LENGTH] = IB_WC_LOC_LEN_ERR,
	[WEFT_WC_LOCAL_OPERATION] = IB_WC_LOC_QP_OP_ERR,
	[WEFT_WC_LOCAL_PROTECTION] = IB_WC_LOC_PROT_ERR,
	[WEFT_WC_LOCAL_ACCESS] = IB_WC_LOC_ACCESS_ERR,
	[WEFT_WC_BIND] = IB_WC_MW_BIND_ERR,
	[WEFT_WC_BAD_RESPONSE] = IB_WC_BAD_RESP_ERR,
	[WEFT_WC_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[WEFT_WC_REMOTE_REQUEST] = IB_WC_REM_INV_REQ_ERR,
	[WEFT_WC_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[WEFT_WC_REMOTE_ABORT] = IB_WC_REM_ABORT_ERR,
};

static u32 cq_waiting(const struct weft_cq *cq)
{
	struct weft_device *dev = to_weft(cq->ibcq.device);
	u32 waiting = weft_ring_load(&cq->ring.header->producer) - cq->consumer;

	lockdep_assert_held(&cq->lock);
	if (likely(waiting <= cq->ring.depth))
		return waiting;
	dev->binding->distrust(dev, "it overran a completion ring");
	return 0;
}

/* A completion frees its entry and the unsignalled ones before it. */
static bool sq_release(struct weft_sq *sq, struct weft_cq_entry *cqe, u64 *wr_id)
{
	u32 index = le32_to_cpu(cqe->tag);
	const struct weft_request *request = &sq->requests[index & (sq->ring.depth - 1)];

	if (index - sq->polled >= weft_sq_producer(sq) - sq->polled ||
	    request->signals_before != sq->signals_polled || !(request->signalled || cqe->status))
		return false;
	*wr_id = request->wr_id;
	cqe->opcode = request->opcode;
	sq->signals_polled += request->signalled;
	smp_store_release(&sq->polled, index + 1); /* pairs with sq_has_room() */
	return true;
}

static bool cq_find_request(struct weft_cq *cq, struct weft_qp *qp, struct weft_cq_entry *cqe,
			    u64 *wr_id)
{
	if (!qp || cqe->opcode >= WEFT_OP_COUNT || cqe->status >= WEFT_WC_STATUS_COUNT)
		return false;
	if (cqe->opcode < WEFT_OP_RECEIVE)
		return qp->ibqp.send_cq == &cq->ibcq && sq_release(&qp->sq, cqe, wr_id);
	return qp->ibqp.recv_cq == &cq->ibcq && weft_rq_release(qp, cqe, wr_id);
}

static void wc_fill(struct ib_wc *wc, struct weft_qp *qp, const struct weft_cq_entry *cqe,
		    u64 wr_id)
{
	trace_weft_poll(qp->ibqp.device->name, cqe);
	*wc = (struct ib_wc) {
		.wr_id = wr_id,
		.status = weft_wc_statuses[cqe->status],
		.opcode = wc_opcodes[cqe->opcode],
		.vendor_err = le32_to_cpu(cqe->cause),
		.byte_len = le32_to_cpu(cqe->length),
		.qp = &qp->ibqp,
		.port_num = 1,
	};
	if (cqe->opcode == WEFT_OP_RECEIVE_INVALIDATE) {
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = le32_to_cpu(cqe->invalidated);
	} else if (cqe->opcode == WEFT_OP_RECEIVE_IMMEDIATE) {
		wc->wc_flags = IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->immediate;
	}
}

/* Makes up the entry that a lost RNIC owes next, and returns its queue pair. */
static struct weft_qp *cq_next_flush(struct weft_cq *cq, struct weft_cq_entry *cqe)
{
	struct weft_qp *qp;
	unsigned long id;

	lockdep_assert_held(&cq->lock);
	*cqe = (struct weft_cq_entry) {
		.cause = cpu_to_le32(WEFT_CAUSE_RNIC_LOST),
		.status = WEFT_WC_FLUSHED,
	};
	xa_for_each(&cq->qps, id, qp) {
		if (qp->ibqp.send_cq == &cq->ibcq && qp->sq.polled != weft_sq_producer(&qp->sq)) {
			cqe->tag = cpu_to_le32(qp->sq.polled);
			return qp;
		}
		if (qp->ibqp.recv_cq == &cq->ibcq && !qp->ibqp.srq &&
		    weft_rq_oldest(&qp->rq, &cqe->tag)) {
			cqe->opcode = WEFT_OP_RECEIVE;
			return qp;
		}
	}
	return NULL;
}

static noinline int cq_flush(struct weft_cq *cq, int wanted, struct ib_wc *wc)
{
	struct weft_cq_entry cqe;
	struct weft_qp *qp;
	int polled = 0;
	u64 wr_id;

	while (polled < wanted && (qp = cq_next_flush(cq, &cqe)) &&
	       cq_find_request(cq, qp, &cqe, &wr_id))
		wc_fill(&wc[polled++], qp, &cqe, wr_id);
	return polled;
}

int weft_poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct weft_device *dev = to_weft(ibcq->device);
	struct weft_cq *cq = to_weft_cq(ibcq);
	bool lost = weft_is_lost(dev);
	struct weft_qp *qp = NULL;
	unsigned long flags;
	int polled = 0;

	spin_lock_irqsave(&cq->lock, flags);
	for (u32 left = cq_waiting(cq); left && polled < wanted; left--) {
		struct weft_cq_entry cqe;
		u64 wr_id;

		/* The entry is freed before its request's slot, whose next user may need it. */
		memcpy(&cqe, weft_ring_entry(&cq->ring, cq->consumer), sizeof(cqe));
		weft_ring_store(&cq->ring.header->consumer, ++cq->consumer);
		if (!qp || qp->ibqp.qp_num != le32_to_cpu(cqe.qp))
			qp = xa_load(&cq->qps, le32_to_cpu(cqe.qp));
		if (likely(cq_find_request(cq, qp, &cqe, &wr_id)))
			wc_fill(&wc[polled++], qp, &cqe, wr_id);
		else
			dev->binding->distrust(dev, "a completion matches no request");
	}
	if (unlikely(lost))
		polled += cq_flush(cq, wanted - polled, wc + polled);
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

int weft_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct weft_cq *cq = to_weft_cq(ibcq);
	struct weft_ring_header *header = cq->ring.header;
	bool solicited = (how & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct weft_cq_entry cqe __uninitialized;
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	WRITE_ONCE(cq->ever_armed, true);
	weft_ring_store(solicited ? &header->arm_solicited : &header->arm_any, ++cq->arms);
	weft_ring_handshake();
	missed = cq_waiting(cq) || (weft_is_lost(to_weft(ibcq->device)) && cq_next_flush(cq, &cqe));
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed && how & IB_CQ_REPORT_MISSED_EVENTS;
}

/* Removes a kernel queue pair's entries, by moving older ones up. */
void weft_cq_purge(struct weft_cq *cq, struct weft_qp *qp)
{
	u32 freed = 0;

	spin_lock_irq(&cq->lock);
	for (u32 i = cq->consumer + cq_waiting(cq); i-- != cq->consumer;) {
		struct weft_cq_entry cqe;
		u64 wr_id;

		memcpy(&cqe, weft_ring_entry(&cq->ring, i), sizeof(cqe));
		barrier();
		if (le32_to_cpu(cqe.qp) != qp->ibqp.qp_num) {
			memcpy(weft_ring_entry(&cq->ring, i + freed), &cqe, sizeof(cqe));
			continue;
		}
		if (cqe.opcode >= WEFT_OP_RECEIVE && qp->ibqp.srq)
			weft_rq_release(qp, &cqe, &wr_id);
		freed++;
	}
	cq->consumer += freed;
	weft_ring_store(&cq->ring.header->consumer, cq->consumer);
	if (qp->ibqp.send_cq == &cq->ibcq)
		weft_sq_forget(&qp->sq);
	spin_unlock_irq(&cq->lock);
}

/* Lets pollers find a kernel queue pair. */
int weft_cq_join(struct weft_cq *cq, struct weft_qp *qp)
{
	return xa_err(xa_store(&cq->qps, qp->ibqp.qp_num, qp, GFP_KERNEL));
}

/* Afterwards no poller has it. */
void weft_cq_leave(struct weft_cq *cq, struct weft_qp *qp)
{
	if (xa_erase(&cq->qps, qp->ibqp.qp_num)) {
		spin_lock_irq(&cq->lock);
		spin_unlock_irq(&cq->lock);
	}
}
