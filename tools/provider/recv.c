// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Receive queues, a queue pair's own and shared ones. Those of an SRQ complete
 * in any order, so each receive carries a tag from a free list.
 */
#include <errno.h>
#include <stdlib.h>

#include "weft.h"

DECLARE_DRV_CMD(weft_create_srq, IB_USER_VERBS_CMD_CREATE_SRQ, empty, weft_uresp_queue);

#define TAG_POSTED	UINT32_MAX
#define TAG_NONE	(UINT32_MAX - 1)

int weft_rq_init(struct weft_rq *rq, const struct weft_map *map, const struct weft_uring *where)
{
	rq->ring = weft_ring_in(map, where);
	rq->first_free = TAG_NONE;
	pthread_spin_init(&rq->lock, PTHREAD_PROCESS_PRIVATE);
	rq->tags = calloc(where->depth, sizeof(*rq->tags));
	return rq->tags ? 0 : ENOMEM;
}

/* Frees every tag. */
void weft_rq_forget(struct weft_rq *rq)
{
	pthread_spin_lock(&rq->lock);
	rq->first_free = TAG_NONE;
	rq->first_unused = 0;
	rq->completed = rq->producer;
	pthread_spin_unlock(&rq->lock);
}

static uint32_t rq_take_tag(struct weft_rq *rq)
{
	uint32_t tag = rq->first_free;

	if (tag != TAG_NONE)
		rq->first_free = rq->tags[tag].next_free;
	else if (rq->first_unused < rq->ring.depth)
		tag = rq->first_unused++;
	return tag;
}

/* A free tag implies a free entry: the RNIC takes entries before it completes them. */
static int rq_post_one(struct weft_rq *rq, const struct ibv_recv_wr *wr)
{
	struct weft_recv_entry *entry = weft_ring_entry(&rq->ring, rq->producer);
	uint32_t tag;

	if ((uint32_t)wr->num_sge > (rq->ring.stride - sizeof(*entry)) / sizeof(struct weft_sge))
		return EINVAL;
	tag = rq_take_tag(rq);
	if (tag == TAG_NONE)
		return ENOMEM;

	rq->tags[tag] = (struct weft_tag) { .wr_id = wr->wr_id, .next_free = TAG_POSTED };
	entry->tag = htole32(tag);
	entry->num_sge = htole32(wr->num_sge);
	weft_sges_fill((struct weft_sge *)(entry + 1), wr->sg_list, wr->num_sge);
	rq->producer++;
	return 0;
}

static int rq_post(struct weft_rq *rq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	int err = 0;

	pthread_spin_lock(&rq->lock);
	while (wr && !(err = rq_post_one(rq, wr)))
		wr = wr->next;
	weft_ring_announce(&rq->ring.header->producer, rq->producer);
	pthread_spin_unlock(&rq->lock);

	if (err)
		*bad_wr = wr;
	return err;
}

/* For a queue pair's own queue. Returns false if nothing is posted. */
bool weft_rq_oldest(struct weft_rq *rq, __le32 *tag)
{
	const struct weft_recv_entry *entry;
	bool any;

	pthread_spin_lock(&rq->lock);
	entry = weft_ring_entry(&rq->ring, rq->completed);
	any = rq->completed != rq->producer;
	*tag = entry->tag;
	pthread_spin_unlock(&rq->lock);
	return any;
}

/* Returns false unless @tag is that of a posted receive. */
bool weft_rq_release_tag(struct weft_qp *qp, uint32_t tag, uint64_t *wr_id)
{
	struct weft_rq *rq = qp->ibv.qp.srq ? &to_srq(qp->ibv.qp.srq)->rq : &qp->rq;
	bool posted;

	pthread_spin_lock(&rq->lock);
	posted = tag < rq->first_unused && rq->tags[tag].next_free == TAG_POSTED;
	if (posted) {
		*wr_id = rq->tags[tag].wr_id;
		rq->tags[tag].next_free = rq->first_free;
		rq->first_free = tag;
		rq->completed++;
	}
	pthread_spin_unlock(&rq->lock);
	return posted;
}

static int weft_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct weft_rq *rq = &to_qp(ibqp)->rq;
	int err;

	if (ibqp->srq) {
		*bad_wr = wr;
		return EINVAL;
	}
	err = rq_post(rq, wr, bad_wr);
	if (weft_ring_wants_doorbell(&rq->ring))
		weft_qp_doorbell(ibqp);
	return err;
}

static int weft_post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			      struct ibv_recv_wr **bad_wr)
{
	struct weft_rq *rq = &to_srq(ibsrq)->rq;
	int err = rq_post(rq, wr, bad_wr);

	if (weft_ring_wants_doorbell(&rq->ring))
		weft_srq_doorbell(ibsrq);
	return err;
}

static int weft_destroy_srq(struct ibv_srq *ibsrq)
{
	struct weft_srq *srq = to_srq(ibsrq);
	int err = ibv_cmd_destroy_srq(ibsrq);

	if (err)
		return err;
	weft_unmap(&srq->map);
	free(srq->rq.tags);
	free(srq);
	return 0;
}

static struct ibv_srq *weft_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct weft_srq *srq = calloc(1, sizeof(*srq));
	struct weft_create_srq_resp resp = {};
	struct weft_create_srq cmd = {};
	int err;

	if (!srq)
		return NULL;
	err = ibv_cmd_create_srq(pd, &srq->ibv, attr, &cmd.ibv_cmd, sizeof(cmd), &resp.ibv_resp,
				 sizeof(resp));
	if (err)
		return weft_fail(err, srq);

	srq->id = resp.drv_payload.id;
	err = weft_map(pd->context, &resp.drv_payload.map, &srq->map) ?:
	      weft_rq_init(&srq->rq, &srq->map, &resp.drv_payload.ring);
	if (err) {
		weft_destroy_srq(&srq->ibv);
		return weft_fail(err, NULL);
	}
	return &srq->ibv;
}

static int weft_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	struct ibv_modify_srq cmd;

	return ibv_cmd_modify_srq(srq, attr, mask, &cmd, sizeof(cmd));
}

static int weft_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	struct ibv_query_srq cmd;

	return ibv_cmd_query_srq(srq, attr, &cmd, sizeof(cmd));
}

const struct verbs_context_ops weft_recv_ops = {
	.create_srq = weft_create_srq,
	.destroy_srq = weft_destroy_srq,
	.modify_srq = weft_modify_srq,
	.post_recv = weft_post_recv,
	.post_srq_recv = weft_post_srq_recv,
	.query_srq = weft_query_srq,
};
