// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creating, changing and destroying queue pairs. */
#include <errno.h>
#include <stdlib.h>

#include "weft.h"

DECLARE_DRV_CMD(weft_create_qp, IB_USER_VERBS_CMD_CREATE_QP, empty, weft_uresp_qp);

#define SUPPORTED_SEND_OPS \
	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_INV | IBV_QP_EX_WITH_RDMA_WRITE | \
	 IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ | \
	 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | \
	 IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW)

/* libibverbs' command refuses the creation flags, even if there are none. */
static int qp_create(struct ibv_context *context, struct weft_qp *qp,
		     struct ibv_qp_init_attr_ex *attr, struct weft_create_qp_resp *resp)
{
	struct ibv_qp_init_attr_ex plain = *attr;
	struct weft_create_qp cmd = {};
	int err;

	plain.comp_mask &= ~IBV_QP_INIT_ATTR_CREATE_FLAGS;
	err = ibv_cmd_create_qp_ex(context, &qp->ibv, &plain, &cmd.ibv_cmd, sizeof(cmd),
				   &resp->ibv_resp, sizeof(*resp));
	attr->cap = plain.cap;
	return err;
}

static int qp_check_attr(const struct ibv_qp_init_attr_ex *attr)
{
	const uint32_t known = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS |
			       IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;

	if (attr->qp_type != IBV_QPT_RC || attr->comp_mask & ~known ||
	    (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags) ||
	    (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
	     attr->send_ops_flags & ~SUPPORTED_SEND_OPS))
		return EOPNOTSUPP;
	return 0;
}

static int qp_init_queues(struct weft_qp *qp, const struct weft_uresp_qp *where, bool signal_all)
{
	struct weft_sq *sq = &qp->sq;
	int err = weft_map(qp->ibv.qp.context, &where->map, &qp->map);

	if (err)
		return err;
	sq->ring = weft_ring_in(&qp->map, &where->sq);
	sq->flags = signal_all ? WEFT_SEND_SIGNALED : 0;
	pthread_spin_init(&sq->lock, PTHREAD_PROCESS_PRIVATE);
	sq->wr_ids = calloc(sq->ring.depth, sizeof(*sq->wr_ids));
	if (!sq->wr_ids)
		return ENOMEM;
	return where->rq.depth ? weft_rq_init(&qp->rq, &qp->map, &where->rq) : 0;
}

static void qp_purge_cqs(struct weft_qp *qp)
{
	const struct ibv_qp *ibqp = &qp->ibv.qp;

	weft_cq_purge(to_cq(ibqp->send_cq), qp);
	if (ibqp->recv_cq != ibqp->send_cq)
		weft_cq_purge(to_cq(ibqp->recv_cq), qp);
}

static int weft_destroy_qp(struct ibv_qp *ibqp)
{
	struct weft_context *context = to_context(ibqp->context);
	struct weft_qp *qp = to_qp(ibqp);
	int err;

	pthread_rwlock_rdlock(&context->numbers);
	err = ibv_cmd_destroy_qp(ibqp);
	if (!err) {
		weft_cq_leave(to_cq(ibqp->send_cq), &qp->sender);
		weft_cq_leave(to_cq(ibqp->recv_cq), &qp->receiver);
		qp_purge_cqs(qp);
		__atomic_store_n(&context->qps[ibqp->qp_num], NULL, __ATOMIC_RELEASE);
	}
	pthread_rwlock_unlock(&context->numbers);
	if (err)
		return err;

	weft_unmap(&qp->map);
	free(qp->rq.tags);
	free(qp->sq.wr_ids);
	free(qp);
	return 0;
}

static struct ibv_qp *weft_create_qp_ex(struct ibv_context *ibcontext,
					struct ibv_qp_init_attr_ex *attr)
{
	struct weft_context *context = to_context(ibcontext);
	struct weft_qp *qp = calloc(1, sizeof(*qp));
	struct weft_create_qp_resp resp = {};
	int err;

	if (!qp)
		return NULL;
	err = qp_check_attr(attr) ?: qp_create(ibcontext, qp, attr, &resp);
	if (err)
		return weft_fail(err, qp);

	/* Its number's last owner may not have left the table yet. */
	if (__atomic_load_n(&context->qps[qp->ibv.qp.qp_num], __ATOMIC_ACQUIRE)) {
		pthread_rwlock_wrlock(&context->numbers);
		pthread_rwlock_unlock(&context->numbers);
	}

	list_node_init(&qp->sender);
	list_node_init(&qp->receiver);
	err = qp_init_queues(qp, &resp.drv_payload, attr->sq_sig_all);
	if (err) {
		weft_destroy_qp(&qp->ibv.qp);
		return weft_fail(err, NULL);
	}
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) {
		weft_send_init_ex(&qp->ibv.qp_ex);
		qp->ibv.comp_mask |= VERBS_QP_EX;
	}
	context->qps[qp->ibv.qp.qp_num] = qp;
	weft_cq_join(to_cq(attr->send_cq), &to_cq(attr->send_cq)->senders, &qp->sender);
	weft_cq_join(to_cq(attr->recv_cq), &to_cq(attr->recv_cq)->receivers, &qp->receiver);
	return &qp->ibv.qp;
}

static struct ibv_qp *weft_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex ex = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp = weft_create_qp_ex(pd->context, &ex);

	if (qp)
		attr->cap = ex.cap;
	return qp;
}

/* The RNIC has skipped all that was posted. */
static void qp_forget_requests(struct weft_qp *qp)
{
	qp_purge_cqs(qp);
	__atomic_store_n(&qp->sq.polled, qp->sq.posted, __ATOMIC_RELEASE);
	if (!qp->ibv.qp.srq)
		weft_rq_forget(&qp->rq);
}

static int weft_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	struct ibv_modify_qp cmd = {};
	int err = ibv_cmd_modify_qp(qp, attr, mask, &cmd, sizeof(cmd));

	if (!err && mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET)
		qp_forget_requests(to_qp(qp));
	return err;
}

static int weft_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			 struct ibv_qp_init_attr *init)
{
	struct ibv_query_qp cmd;

	return ibv_cmd_query_qp(qp, attr, mask, init, &cmd, sizeof(cmd));
}

const struct verbs_context_ops weft_qp_ops = {
	.create_qp = weft_create_qp,
	.create_qp_ex = weft_create_qp_ex,
	.destroy_qp = weft_destroy_qp,
	.modify_qp = weft_modify_qp,
	.query_qp = weft_query_qp,
};
