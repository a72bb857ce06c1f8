// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A queue pair's life: idle, attached to a stream, perhaps closing, and stopped. */
#include "internal.h"

/*
 * siw as responder misses all that closely follows its Reply, until more octets
 * come. So a Write RTR is repeated while the peer is silent: soon, and once more
 * in case its host was busy for that long.
 */
static const u16 nudge_delays_ms[] = { 100, 2900 };

static int qp_find_queues(struct weng_qp *qp, const struct weft_cmd_create_qp *cmd)
{
	const u32 fixed = sizeof(struct weft_send_entry);
	struct weng *eng = qp->eng;

	qp->send_cq = xa_load(&eng->cqs, le32_to_cpu(cmd->send_cq));
	qp->recv_cq = xa_load(&eng->cqs, le32_to_cpu(cmd->recv_cq));
	if (!qp->send_cq || !qp->recv_cq ||
	    weng_ring_map(eng, &qp->sq.ring, &cmd->sq, WEFT_MAX_WR, fixed,
			  fixed + sizeof(qp->sq.sges)))
		return -EINVAL;

	if (!cmd->srq)
		return weng_rq_init(eng, &qp->rq, &cmd->rq, qp->pd);
	qp->srq = xa_load(&eng->srqs, le32_to_cpu(cmd->srq));
	return qp->srq ? 0 : -EINVAL;
}

static void qp_count_uses(struct weng_qp *qp, int change)
{
	atomic_add(change, &qp->send_cq->users);
	atomic_add(change, &qp->recv_cq->users);
	if (qp->srq)
		atomic_add(change, &qp->srq->users);
}

int weng_qp_create(struct weng *eng, u32 id, const struct weft_cmd_create_qp *cmd)
{
	struct weng_qp *qp = weng_env_alloc_qp(eng);
	int err;

	if (!qp)
		return -ENOMEM;
	qp->eng = eng;
	qp->pd = le64_to_cpu(cmd->pd);
	qp->privileged = cmd->privileged;
	qp->serial = atomic64_inc_return(&eng->qp_serial);
	spin_lock_init(&qp->lock);
	INIT_LIST_HEAD(&qp->srq_node);
	INIT_LIST_HEAD(&qp->turn.node);
	INIT_LIST_HEAD(&qp->responder.owed);

	err = qp_find_queues(qp, cmd);
	if (!err)
		err = weng_source_init(eng, &qp->events, WEFT_ASYNC_VECTOR, id);
	if (!err)
		err = xa_insert(&eng->qps, id, qp, GFP_KERNEL);
	if (err) {
		weng_env_free_qp(qp);
		return err;
	}
	qp_count_uses(qp, 1);
	return 0;
}

int weng_qp_destroy(struct weng *eng, u32 id)
{
	struct weng_qp *qp = xa_load(&eng->qps, id);

	if (!qp)
		return -EINVAL;

	weng_qp_discard(qp);
	xa_erase(&eng->qps, id);
	weng_env_retire_qp(qp);
	weng_source_cancel(&qp->events);
	qp_count_uses(qp, -1);
	kvfree(qp->rx.stage);
	weng_env_free_qp(qp);
	return 0;
}

void weng_qp_lock(struct weng_qp *qp) __acquires(&qp->lock)
{
	spin_lock_bh(&qp->lock);
}

/* Ends a batch: nothing that it borrowed is kept. */
void weng_qp_unlock(struct weng_qp *qp) __releases(&qp->lock)
{
	if (unlikely(qp->broken))
		weng_terminate(qp, WEFT_TERM_RDMAP_LOCAL);
	if (unlikely(qp->rx.stage))
		weng_mpa_drop_stage(qp);
	weng_cursor_close(qp);
	spin_unlock_bh(&qp->lock);
}

void weng_qp_notify(struct weng_qp *qp)
{
	weng_eq_flush(qp->recv_cq->events.eq);
	weng_eq_flush(qp->send_cq->events.eq);
	weng_eq_flush(qp->events.eq);
}

/* A receive that was taken from an SRQ always completes, so that its tag comes back. */
static void qp_flush(struct weng_qp *qp)
{
	if (!qp->discarded)
		weng_sq_flush(qp);
	if (!qp->discarded || qp->srq)
		weng_rq_flush(qp);
}

/* Enters the last state. The caller has made sure that it is not there yet. */
void weng_qp_stop(struct weng_qp *qp, u32 cause)
{
	lockdep_assert_held(&qp->lock);
	/* The host has a stream to let go of. */
	if (qp->state != WENG_QP_IDLE)
		weng_env_wake(qp);
	WRITE_ONCE(qp->state, WENG_QP_STOPPED);
	WRITE_ONCE(qp->rx.held, false);
	qp->cause = cause;
	qp->tx.message.origin = WENG_FROM_NONE;
	if (qp->srq)
		weng_srq_leave(qp);
	weng_arbiter_forget(qp);
	qp_flush(qp);

	WRITE_ONCE(qp->events.cause, cause);
	weng_source_post(&qp->events, WEFT_EVENT_QP_STOPPED);
}

/* Consumers drain straight after a disconnect, and that is no abort. */
static void qp_stop_now(struct weng_qp *qp)
{
	qp->abortive = qp->state != WENG_QP_CLOSING;
	weng_qp_stop(qp, 0);
}

/* Stops it without the flush, for which a CQ need not have room. */
void weng_qp_discard(struct weng_qp *qp)
{
	weng_qp_lock(qp);
	qp->discarded = true;
	if (qp->state != WENG_QP_STOPPED)
		qp_stop_now(qp);
	while (qp->responder.count)
		weng_responder_drop_oldest(qp);
	weng_qp_unlock(qp);
	weng_source_cancel(&qp->events);
	weng_qp_notify(qp);
}

/* The indices run on, past whatever has been posted. */
static void qp_skip_posted(struct weng_qp *qp)
{
	struct weft_ring sq = qp->sq.ring;
	u32 end = weft_ring_load(&sq.header->producer);

	qp->sq = (struct weng_sq) { .ring = sq, .done = end, .next = end, .end = end };
	weft_ring_store(&sq.header->flags, 0);
	if (qp->srq)
		return;
	qp->rq.consumer = weft_ring_load(&qp->rq.ring.header->producer);
	weft_ring_store(&qp->rq.ring.header->flags, 0);
}

/* Makes a discarded queue pair idle again. */
void weng_qp_reset(struct weng_qp *qp)
{
	weng_qp_lock(qp);
	qp_skip_posted(qp);
	memset(&qp->tx, 0, sizeof(qp->tx));
	memset(&qp->rx, 0, sizeof(qp->rx));
	qp->requester.tail = qp->requester.head;
	qp->serial = atomic64_inc_return(&qp->eng->qp_serial);
	qp->cause = 0;
	qp->abortive = false;
	qp->broken = false;
	qp->discarded = false;
	WRITE_ONCE(qp->state, WENG_QP_IDLE);
	weng_qp_unlock(qp);
}

int weng_qp_close(struct weng *eng, u32 id, bool abortive)
{
	struct weng_qp *qp = xa_load(&eng->qps, id);

	if (!qp)
		return -EINVAL;

	weng_qp_lock(qp);
	if (qp->state == WENG_QP_STOPPED) {
		qp_flush(qp);
	} else if (abortive || qp->state == WENG_QP_IDLE) {
		qp_stop_now(qp);
	} else if (qp->state == WENG_QP_RUNNING) {
		weng_sq_refresh(qp);
		WRITE_ONCE(qp->state, WENG_QP_CLOSING);
		weng_env_wake(qp);
	}
	weng_qp_unlock(qp);
	weng_qp_notify(qp);
	return 0;
}

static bool rx_is_between_messages(const struct weng_rx *rx)
{
	return !rx->staged && !rx->receive.taken && !rx->in_write && !rx->response_len;
}

/* The host has passed on all that will ever come. */
void weng_qp_stream_ended(struct weng_qp *qp, bool in_order)
{
	weng_qp_lock(qp);
	if (qp->state != WENG_QP_STOPPED) {
		bool lost = !qp->tx.finished && !(in_order && rx_is_between_messages(&qp->rx));

		qp->abortive = lost;
		weng_env_count(qp->eng, WEFT_COUNT_CONNECTIONS_LOST, lost);
		weng_qp_stop(qp, lost ? WEFT_CAUSE_LOST | WEFT_TERM_CONNECTION_LOST : 0);
	}
	weng_qp_unlock(qp);
}

static void qp_plan_nudge(struct weng_qp *qp)
{
	struct weng_tx *tx = &qp->tx;
	u32 delay_ms;

	tx->nudge_at_ms = 0;
	if (tx->nudges == ARRAY_SIZE(nudge_delays_ms))
		return;
	delay_ms = nudge_delays_ms[tx->nudges++];
	tx->nudge_at_ms = weng_env_now_ms() + delay_ms;
	weng_env_wake_after(qp, delay_ms);
}

static void qp_start(struct weng_qp *qp, const struct weft_mpa_terms *terms)
{
	bool responder = terms->flags & WEFT_MPA_RESPONDER;

	WRITE_ONCE(qp->state, WENG_QP_RUNNING);
	qp->crc = terms->flags & WEFT_MPA_CRC;
	qp->tx.markers = terms->flags & WEFT_MPA_TX_MARKERS;
	qp->rx.markers = terms->flags & WEFT_MPA_RX_MARKERS;
	qp->tx.allowed = !responder;
	qp->responder.ird = terms->ird;
	qp->requester.ord = terms->ord;
	weng_sq_open(qp);

	if (terms->error) {
		weng_terminate(qp, WEFT_TERM_MPA | terms->error);
	} else if (responder) {
		qp->rx.expect_send_rtr = terms->rtr == WEFT_RTR_SEND;
	} else if (terms->rtr) {
		weng_rdmap_send_rtr(qp, terms->rtr);
		if (terms->rtr == WEFT_RTR_WRITE)
			qp_plan_nudge(qp);
	}
}

/* Puts the queue pair on a stream. */
int weng_qp_attach(struct weng_qp *qp, const struct weft_mpa_terms *terms)
{
	bool idle;

	if (terms->ird > WEFT_MAX_READS || terms->ord > WEFT_MAX_READS)
		return -EINVAL;

	weng_qp_lock(qp);
	idle = qp->state == WENG_QP_IDLE;
	if (idle)
		qp_start(qp, terms);
	weng_qp_unlock(qp);
	return idle ? 0 : -EINVAL;
}

/* RFC 5044 section 7.1.2: a responder sends nothing until it has validated an FPDU. */
void weng_qp_first_fpdu(struct weng_qp *qp)
{
	qp->tx.allowed = true;
	weng_source_post(&qp->events, WEFT_EVENT_QP_FIRST_FPDU);
	weng_sq_refresh(qp);
	if (qp->sq.next != qp->sq.end)
		weng_env_wake(qp);
}

static void qp_nudge_if_due(struct weng_qp *qp)
{
	u64 now = weng_env_now_ms();

	if (now < qp->tx.nudge_at_ms) {
		weng_env_wake_after(qp, qp->tx.nudge_at_ms - now);
		return;
	}
	qp_plan_nudge(qp);
	if (qp->state == WENG_QP_RUNNING && !qp->tx.message.origin)
		weng_rdmap_send_rtr(qp, WEFT_RTR_WRITE);
}

/* Answers a doorbell or a wake-up. The host then offers its input again, and transmits. */
void weng_qp_service(struct weng_qp *qp)
{
	if (unlikely(READ_ONCE(qp->rx.needs_stage)))
		weng_mpa_provide_stage(qp);

	weng_qp_lock(qp);
	if (unlikely(qp->state == WENG_QP_STOPPED)) {
		qp_flush(qp);
	} else {
		if (unlikely(qp->rx.held)) {
			WRITE_ONCE(qp->rx.held, false);
			weng_mpa_receive(qp, NULL, 0);
		}
		if (unlikely(qp->tx.nudge_at_ms))
			qp_nudge_if_due(qp);
	}
	weng_qp_unlock(qp);
}
