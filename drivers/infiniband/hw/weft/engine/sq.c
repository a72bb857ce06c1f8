// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Send rings: fetching entries, and completing them in order. Their contents are hostile. */
#include "internal.h"

static void sq_set_asleep(struct weng_sq *sq, bool asleep)
{
	sq->asleep = asleep;
	weft_ring_store(&sq->ring.header->flags, WEFT_RING_OPEN | (asleep ? WEFT_RING_WAKE : 0));
}

/* Lets the consumer post, and asks for a doorbell when it does. */
void weng_sq_open(struct weng_qp *qp)
{
	sq_set_asleep(&qp->sq, true);
	weft_ring_handshake();
}

/* Learns how far the consumer has posted. */
void weng_sq_refresh(struct weng_qp *qp)
{
	struct weng_sq *sq = &qp->sq;
	u32 producer = weft_ring_load(&sq->ring.header->producer);
	u32 posted = producer - sq->done;

	lockdep_assert_held(&qp->lock);
	if (likely(posted <= sq->ring.depth && posted >= sq->end - sq->done))
		sq->end = producer;
	else
		qp->broken = true;
}

static bool sq_has_work(struct weng_qp *qp)
{
	struct weng_sq *sq = &qp->sq;

	if (sq->next != sq->end)
		return true;
	/* What is posted during a close waits to be flushed. */
	if (qp->state != WENG_QP_RUNNING)
		return false;

	weng_sq_refresh(qp);
	if (sq->next == sq->end && !sq->asleep) {
		weng_sq_open(qp);
		weng_sq_refresh(qp);
	}
	if (sq->next == sq->end)
		return false;
	if (sq->asleep)
		sq_set_asleep(sq, false);
	return true;
}

/* Returns the length of the copies. There is mostly one, for which memcpy() is slow. */
static u64 sq_copy_sges(struct weft_sge *to, const struct weft_sge *shared, u32 count)
{
	u64 total = 0;

	for (const struct weft_sge *end = to + count; to != end; to++) {
		*to = *shared++;
		barrier();
		total += le32_to_cpu(to->length);
	}
	return total;
}

/* Copies the next entry once, and checks that the copy agrees with itself. */
static bool sq_copy_entry(struct weng_sq *sq)
{
	const struct weft_send_entry *shared = weft_ring_entry(&sq->ring, sq->next);
	u32 room = sq->ring.stride - sizeof(*shared);
	u32 length;

	sq->entry = *shared;
	barrier();
	length = le32_to_cpu(sq->entry.length);

	if (sq->entry.flags & WEFT_SEND_INLINE) {
		if (length > room)
			return false;
		memcpy(sq->payload, shared + 1, length);
		return true;
	}

	if (sq->entry.num_sge * sizeof(struct weft_sge) > room)
		return false;
	return sq_copy_sges(sq->sges, (const void *)(shared + 1), sq->entry.num_sge) == length;
}

/* Makes sq.entry the next request to issue, if there is one. */
bool weng_sq_fetch(struct weng_qp *qp)
{
	struct weng_sq *sq = &qp->sq;

	lockdep_assert_held(&qp->lock);
	if (sq->fetched)
		return true;
	if (!sq_has_work(qp))
		return false;

	sq->fetched = sq_copy_entry(sq);
	if (unlikely(!sq->fetched))
		weng_sq_fail(qp, sq->next, WEFT_WC_LOCAL_OPERATION);
	else if (trace_weft_request_enabled())
		trace_weft_request(weng_env_name(qp->eng), qp->events.id, sq->next, &sq->entry);
	return sq->fetched;
}

/*
 * Where the response to a Read or an atomic goes. For an issued one this reads
 * the ring again, which is safe: placement checks the key and the bounds anew.
 */
struct weng_awaited weng_sq_sink(const struct weng_qp *qp, u32 index)
{
	const struct weng_sq *sq = &qp->sq;
	const struct weft_send_entry *entry = &sq->entry;
	const struct weft_sge *sge = sq->sges;
	struct weng_awaited sink = { .stag = WENG_EMPTY_STAG, .sq_index = index };

	if (index != sq->next) {
		entry = weft_ring_entry(&sq->ring, index);
		sge = (const void *)(entry + 1);
	}
	sink.opcode = READ_ONCE(entry->opcode);
	if (READ_ONCE(entry->num_sge) && sq->ring.stride > sizeof(*entry)) {
		sink.addr = le64_to_cpu(READ_ONCE(sge->addr));
		sink.stag = le32_to_cpu(READ_ONCE(sge->stag));
		sink.length = le32_to_cpu(READ_ONCE(sge->length));
	}
	return sink;
}

/* The entry is read again only for what goes back to the consumer that wrote it. */
static void sq_complete(struct weng_qp *qp, enum weft_wc_status status)
{
	u32 index = qp->sq.done++;
	const struct weft_send_entry *shared = weft_ring_entry(&qp->sq.ring, index);

	if (status || READ_ONCE(shared->flags) & WEFT_SEND_SIGNALED) {
		struct weft_cq_entry cqe = {
			.tag = cpu_to_le32(index),
			.length = READ_ONCE(shared->length),
			.opcode = min_t(u8, READ_ONCE(shared->opcode), WEFT_OP_BIND),
			.status = status,
		};

		weng_cq_push(qp, qp->send_cq, &cqe, false);
	}
}

/* Completes what has been issued, up to the first request that awaits a response. */
void weng_sq_retire(struct weng_qp *qp)
{
	const struct weng_awaited *oldest = weng_oldest_awaited(qp);
	u32 end = oldest ? oldest->sq_index : qp->sq.next;

	lockdep_assert_held(&qp->lock);
	while (qp->sq.done != end)
		sq_complete(qp, WEFT_WC_SUCCESS);
}

void weng_sq_issued(struct weng_qp *qp)
{
	qp->sq.fetched = false;
	qp->sq.next++;
	weng_sq_retire(qp);
}

/* Names the entry that the coming flush completes with a status of its own. */
void weng_sq_blame(struct weng_qp *qp, u32 index, enum weft_wc_status status)
{
	qp->sq.fault_index = index;
	qp->sq.fault_status = status;
}

/* Stops the queue pair for a fault in one of its own requests. */
void weng_sq_fail(struct weng_qp *qp, u32 index, enum weft_wc_status status)
{
	weng_sq_blame(qp, index, status);
	weng_terminate(qp, WEFT_TERM_RDMAP_LOCAL);
}

void weng_sq_flush(struct weng_qp *qp)
{
	struct weng_sq *sq = &qp->sq;

	weng_sq_open(qp);
	weng_sq_refresh(qp);
	while (sq->done != sq->end) {
		bool blamed = sq->fault_status && sq->done == sq->fault_index;

		sq_complete(qp, blamed ? sq->fault_status : WEFT_WC_FLUSHED);
	}
	sq->next = sq->end;
	sq->fetched = false;
	sq->fault_status = 0;
}
