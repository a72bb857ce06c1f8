// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Queues: what they refuse, sharing, draining and resetting them, and who may post. */
#include <linux/irq_work.h>

#include "kverbs.h"

#define RECEIVES	16
#define RALLIES		200

static bool post_receives(struct end *end, u32 count)
{
	while (count--)
		if (!holds(!post_recv(end, local(end, 0, 8))))
			return false;
	return true;
}

static bool post_sends(struct end *end, u32 count)
{
	while (count--)
		if (!holds(!post_send(end, local(end, 0, 8), 0)))
			return false;
	return true;
}

/* An atomic's is the largest kind of request, so it can stand for any. */
static int post_empty(struct end *end, enum ib_wr_opcode opcode)
{
	struct ib_atomic_wr wr = { .wr.opcode = opcode };

	return post(end, &wr.wr);
}

static bool all_end_with(struct end *end, u32 count, enum ib_wc_status status)
{
	while (count--)
		if (!ends_with(end, status))
			return false;
	return true;
}

/* Nothing is signalled, so no entry of the send queue is ever freed. */
bool case_refusals(struct rig *rig)
{
	struct end *a = &rig->a, *b = &rig->b;
	struct ib_sge sges[3] = {};
	struct ib_send_wr too_many = { .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = 3 };

	return rig_prepare(rig) && holds(post_send(a, sges[0], 0) == -EINVAL) &&
	       post_receives(b, DEPTH) && holds(post_recv(b, sges[0]) == -ENOMEM) &&
	       rig_connect(rig) && holds(post(a, &too_many) == -EINVAL) &&
	       holds(post_empty(a, IB_WR_SEND_WITH_IMM) == -EINVAL) &&
	       holds(post_send(a, local(a, 0, 33), IB_SEND_INLINE) == -EINVAL) &&
	       post_sends(a, DEPTH) && holds(post_send(a, sges[0], 0) == -ENOMEM) &&
	       all_end_with(b, DEPTH, IB_WC_SUCCESS);
}

/* Without the last-WQE event, the drain would wait a minute. */
bool case_srq(struct rig *rig)
{
	struct ib_srq_attr attr = { .srq_limit = 2 };
	struct end *a = &rig->a, *b = &rig->b;

	if (!rig_add_srq(rig) || !rig_connect(rig) || !delivers(rig, 5000) ||
	    !post_receives(b, 3) || !holds(!ib_modify_srq(rig->srq, &attr, IB_SRQ_LIMIT)) ||
	    !post_sends(a, 2) || !all_end_with(b, 2, IB_WC_SUCCESS) ||
	    !holds(wait_event_timeout(rig->changed, READ_ONCE(rig->srq_events), PATIENCE)))
		return false;
	ib_drain_qp(b->qp);
	return holds(wait_event_timeout(rig->changed,
					test_bit(IB_EVENT_QP_LAST_WQE_REACHED, &b->qp_events),
					PATIENCE)) &&
	       holds(rig->srq_events == 1 && b->logged == b->taken);
}

/* The queue pair is in error. The opcodes of the completions show their order. */
static bool flushes_one_of_each(struct end *end)
{
	static const u8 opcodes[][2] = {
		{ IB_WR_SEND, IB_WC_SEND },
		{ IB_WR_RDMA_WRITE, IB_WC_RDMA_WRITE },
		{ IB_WR_RDMA_READ, IB_WC_RDMA_READ },
		{ IB_WR_SEND_WITH_INV, IB_WC_SEND },
		{ IB_WR_RDMA_WRITE_WITH_IMM, IB_WC_RDMA_WRITE },
		{ IB_WR_RDMA_READ_WITH_INV, IB_WC_RDMA_READ },
		{ IB_WR_ATOMIC_CMP_AND_SWP, IB_WC_COMP_SWAP },
		{ IB_WR_ATOMIC_FETCH_AND_ADD, IB_WC_FETCH_ADD },
		{ IB_WR_LOCAL_INV, IB_WC_LOCAL_INV },
	};
	struct ib_mr *mr = rig_region(end->rig, IB_MR_TYPE_MEM_REG, 1);

	if (!holds(mr) || !map_start(end, mr, 8) || !holds(!post_register(end, mr, 0)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		if (!holds(!post_empty(end, opcodes[i][0])))
			return false;

	ib_drain_sq(end->qp);
	if (!holds(end->logged - end->taken == 1 + ARRAY_SIZE(opcodes)) ||
	    !ends_with(end, IB_WC_WR_FLUSH_ERR) || !holds(end->wc.opcode == IB_WC_REG_MR))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		if (!ends_with(end, IB_WC_WR_FLUSH_ERR) || !holds(end->wc.opcode == opcodes[i][1]))
			return false;
	return true;
}

/* The drain returns only once every request has been through its handler. */
static bool drains(struct end *end, u32 outstanding)
{
	ib_drain_qp(end->qp);
	return holds(end->logged - end->taken == outstanding) &&
	       all_end_with(end, outstanding, IB_WC_WR_FLUSH_ERR) && flushes_one_of_each(end);
}

/* b has no receive for the Send, so it never answers the Read behind it. */
static bool stall(struct end *a)
{
	return holds(!post_send(a, local(a, 0, 8), IB_SEND_SIGNALED)) && succeeds(a, IB_WC_SEND) &&
	       holds(!post_empty(a, IB_WR_RDMA_READ));
}

bool case_drain_connected(struct rig *rig)
{
	struct end *a = &rig->a;

	return rig_connect(rig) && post_receives(a, RECEIVES) && stall(a) && post_sends(a, 2) &&
	       holds(!rdma_disconnect(a->id)) && drains(a, RECEIVES + 3) && drains(&rig->b, 0);
}

bool case_drain_unconnected(struct rig *rig)
{
	return rig_prepare(rig) && post_receives(&rig->a, RECEIVES) && drains(&rig->a, RECEIVES);
}

static bool resets(struct end *end)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };

	return holds(!ib_modify_qp(end->qp, &attr, IB_QP_STATE));
}

/* Both queues are full at the reset, and have all their room again afterwards. */
bool case_reset(struct rig *rig)
{
	struct end *a = &rig->a, *b = &rig->b;

	return rig_connect(rig) && post_receives(a, DEPTH) && stall(a) &&
	       post_sends(a, DEPTH - 1) && resets(a) && resets(b) && rig_connect(rig) &&
	       holds(a->logged == a->taken) && post_receives(a, DEPTH) && delivers(rig, 5000);
}

struct server {
	struct irq_work work;
	struct end *end;
};

/* Every completion of a receive sends the message back, from the CQ's softirq. */
static void return_message(struct end *end, const struct ib_wc *wc)
{
	if (wc->opcode == IB_WC_RECV && !wc->status && end->logged < 2 * RALLIES &&
	    post_receives(end, 1))
		holds(!post_send(end, local(end, 0, 8), IB_SEND_SIGNALED));
}

static void serve_from_interrupt(struct irq_work *work)
{
	struct end *end = container_of(work, struct server, work)->end;

	if (holds(in_hardirq()) && post_receives(end, 1))
		holds(!post_send(end, local(end, 0, 8), IB_SEND_SIGNALED));
}

bool case_atomic_context(struct rig *rig)
{
	struct server server = { IRQ_WORK_INIT_HARD(serve_from_interrupt), &rig->a };
	struct end *a = &rig->a, *b = &rig->b;
	bool posted;

	if (!rig_add_srq(rig) || !rig_connect(rig))
		return false;
	a->on_completion = return_message;
	b->on_completion = return_message;
	irq_work_queue(&server.work);
	irq_work_sync(&server.work);

	/* Most likely the Send waits for this by now, so that it rings the SRQ's doorbell. */
	if (!succeeds(a, IB_WC_SEND))
		return false;
	local_irq_disable();
	posted = post_receives(b, 1);
	local_irq_enable();
	return posted && holds(wait_event_timeout(rig->changed, READ_ONCE(a->logged) >= 2 * RALLIES,
						  PATIENCE)) &&
	       holds(!a->qp_events && !b->qp_events && !memcmp(a->buffer, b->buffer, 8));
}
