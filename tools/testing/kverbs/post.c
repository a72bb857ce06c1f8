// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting requests, and taking their completions. */
#include "kverbs.h"

struct ib_sge local(const struct end *end, u32 offset, u32 length)
{
	return (struct ib_sge) { end->dma + offset, length, end->rig->pd->local_dma_lkey };
}

struct ib_sge whole(const struct ib_mr *mr)
{
	return (struct ib_sge) { mr->iova, mr->length, mr->lkey };
}

int post(struct end *end, struct ib_send_wr *wr)
{
	wr->wr_cqe = &end->cqe;
	return ib_post_send(end->qp, wr, NULL);
}

int post_recv(struct end *end, struct ib_sge sge)
{
	struct ib_recv_wr wr = { .wr_cqe = &end->cqe, .sg_list = &sge, .num_sge = 1 };

	if (end->qp->srq)
		return ib_post_srq_recv(end->qp->srq, &wr, NULL);
	return ib_post_recv(end->qp, &wr, NULL);
}

int post_send(struct end *end, struct ib_sge sge, int flags)
{
	return post(end, &(struct ib_send_wr) {
		.opcode = IB_WR_SEND, .send_flags = flags, .sg_list = &sge, .num_sge = 1,
	});
}

/* A signalled Read or Write, at the start of the peer's region. */
int post_rdma(struct end *end, enum ib_wr_opcode opcode, struct ib_sge sge, const struct ib_mr *mr,
	      int flags)
{
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = mr->iova,
		.rkey = mr->rkey,
	};

	wr.wr.send_flags = flags | IB_SEND_SIGNALED;
	return post(end, &wr.wr);
}

/* Registers what is mapped, under a new key. */
int post_register(struct end *end, struct ib_mr *mr, int flags)
{
	struct ib_reg_wr wr = {
		.wr = { .opcode = IB_WR_REG_MR, .send_flags = flags },
		.mr = mr,
		.access = ALL_ACCESS,
	};

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	wr.key = mr->rkey;
	return post(end, &wr.wr);
}

/* Maps the start of the end's buffer. */
bool map_start(struct end *end, struct ib_mr *mr, u32 length)
{
	struct scatterlist sg;

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = end->dma;
	sg_dma_len(&sg) = length;
	return holds(ib_map_mr_sg(mr, &sg, 1, NULL, PAGE_SIZE) == 1);
}

/* Returns a valid region over the start of the end's buffer, or NULL. */
struct ib_mr *expose(struct end *end, u32 length)
{
	struct ib_mr *mr = rig_region(end->rig, IB_MR_TYPE_MEM_REG, BUFFER_SIZE / PAGE_SIZE);

	return holds(mr) && map_start(end, mr, length) &&
	       holds(!post_register(end, mr, IB_SEND_SIGNALED)) &&
	       succeeds(end, IB_WC_REG_MR) ? mr : NULL;
}

/* Takes the next completion. */
bool ends_with(struct end *end, enum ib_wc_status status)
{
	if (!holds(wait_event_timeout(end->rig->changed, /* pairs with on_completion() */
				      smp_load_acquire(&end->logged) != end->taken, PATIENCE)))
		return false;
	end->wc = end->log[end->taken++ % ARRAY_SIZE(end->log)];
	if (end->wc.status != status)
		pr_info("weft_kverbs: completion %u: %s, cause %#x\n", end->taken,
			ib_wc_status_msg(end->wc.status), end->wc.vendor_err);
	return holds(end->wc.status == status) && holds(end->wc.qp == end->qp);
}

bool succeeds(struct end *end, enum ib_wc_opcode opcode)
{
	return ends_with(end, IB_WC_SUCCESS) && holds(end->wc.opcode == opcode);
}

/* Whether a Send from a reaches b. */
bool delivers(struct rig *rig, u32 length)
{
	struct end *a = &rig->a, *b = &rig->b;

	memset(b->buffer, 0, length);
	return holds(!post_recv(b, local(b, 0, length))) &&
	       holds(!post_send(a, local(a, 0, length), IB_SEND_SIGNALED)) &&
	       succeeds(a, IB_WC_SEND) && succeeds(b, IB_WC_RECV) &&
	       holds(b->wc.byte_len == length && !memcmp(a->buffer, b->buffer, length));
}
