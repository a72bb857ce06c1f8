// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One end of a connection: its requests, and the ways in which it goes. */
#include "churn.h"

#include <poll.h>

#define DEPTH		8
#define MAX_DELAY_US	4000

enum { SENDS, RECEIVES };

static struct ibv_mr *mr;
static struct ibv_cq *cq;
static struct offer offer;

bool readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd) { fd, POLLIN, 0 }, 1, timeout_ms) == 1;
}

/* Varies who wins a race. */
void dawdle(void)
{
	if (random() % 2)
		usleep(random() % MAX_DELAY_US);
}

void memory_open(struct ibv_context *context)
{
	struct ibv_comp_channel *events = ibv_create_comp_channel(context);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	void *memory = calloc(PARTS, PART_SIZE);

	need(events && pd && memory);
	cq = ibv_create_cq(context, 2 * DEPTH, NULL, events, 0);
	mr = ibv_reg_mr(pd, memory, PARTS * PART_SIZE,
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE);
	need(cq && mr);
	offer = (struct offer) { (uintptr_t)memory, mr->rkey };
}

void *part_address(enum part part)
{
	return mr->addr + part * PART_SIZE;
}

static uint64_t next_wr_id(struct end *end, int queue)
{
	return end->posted[queue]++ << 1 | queue;
}

/* One receive is for the peer's Send, and one is always left to be flushed. */
void end_create_qp(struct end *end)
{
	struct ibv_sge sge = { (uintptr_t)part_address(PART_SCRAP), PART_SIZE, mr->lkey };
	struct ibv_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { DEPTH, DEPTH, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
	};

	end->qp = ibv_create_qp(mr->pd, &attr);
	need(end->qp);
	for (int i = 0; i < 2; i++) {
		struct ibv_recv_wr *bad, wr = { next_wr_id(end, RECEIVES), NULL, &sge, 1 };

		need(!ibv_post_recv(end->qp, &wr, &bad));
	}
}

struct rdma_conn_param end_describe(const struct end *end)
{
	return (struct rdma_conn_param) {
		.private_data = &offer,
		.private_data_len = sizeof(offer),
		.responder_resources = DEPTH,
		.initiator_depth = DEPTH,
		.qp_num = end->qp->qp_num,
	};
}

void end_learn_peer(struct end *end, const struct rdma_cm_event *event)
{
	if (event->param.conn.private_data_len != sizeof(end->peer))
		errx(STATUS_WRONG, "%u octets of private data", event->param.conn.private_data_len);
	memcpy(&end->peer, event->param.conn.private_data, sizeof(end->peer));
}

void end_post(struct end *end, enum ibv_wr_opcode opcode, enum part here, enum part there,
	      uint32_t length)
{
	struct ibv_sge sge = { (uintptr_t)part_address(here), length, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = next_wr_id(end, SENDS),
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = opcode,
		.wr.rdma = { end->peer.addr + there * PART_SIZE, end->peer.rkey },
	};

	need(!ibv_post_send(end->qp, &wr, &bad));
}

void end_start_traffic(struct end *end)
{
	end_post(end, IBV_WR_RDMA_READ, PART_SCRAP, PART_SCRAP, random() % PART_SIZE);
	end_post(end, IBV_WR_SEND, PART_SCRAP, 0, random() % PART_SIZE);
}

static struct ibv_wc next_completion(void)
{
	struct ibv_cq *notified;
	struct ibv_wc wc;
	void *unused;

	while (ibv_poll_cq(cq, 1, &wc) != 1) {
		need(!ibv_req_notify_cq(cq, 0));
		if (ibv_poll_cq(cq, 1, &wc) == 1)
			break;
		if (!readable(cq->channel->fd, PATIENCE_MS))
			errx(STATUS_WRONG, "a request never completed");
		need(!ibv_get_cq_event(cq->channel, &notified, &unused));
		ibv_ack_cq_events(cq, 1);
	}
	return wc;
}

/* Each request completes once and in its turn, and no request is at fault. */
void end_await(struct end *end, bool receives_too)
{
	while (end->completed[SENDS] != end->posted[SENDS] ||
	       (receives_too && end->completed[RECEIVES] != end->posted[RECEIVES])) {
		struct ibv_wc wc = next_completion();

		if (wc.qp_num != end->qp->qp_num || wc.wr_id >> 1 != end->completed[wc.wr_id & 1]++)
			errx(STATUS_WRONG, "request %#lx completed out of turn", wc.wr_id);
		if (wc.status && wc.status != IBV_WC_WR_FLUSH_ERR)
			errx(STATUS_WRONG, "%s, cause %#x", ibv_wc_status_str(wc.status),
			     wc.vendor_err);
		end->failed |= wc.status;
	}
}

static void end_destroy_id(struct end *end)
{
	need(!end->id || !rdma_destroy_id(end->id));
	end->id = NULL;
}

void end_destroy(struct end *end)
{
	need(!end->qp || !ibv_destroy_qp(end->qp));
	end_destroy_id(end);
	if (ibv_poll_cq(cq, 1, &(struct ibv_wc) {}))
		errx(STATUS_WRONG, "a completion outlived its queue pair");
	*end = (struct end) {};
}

/* Ends a connection that was made, whatever has become of it since. */
void end_finish(struct end *end)
{
	struct ibv_qp_attr error = { .qp_state = IBV_QPS_ERR };

	dawdle();
	switch (random() % 5) {
	case 0:
		/* This fails if the peer was first. */
		rdma_disconnect(end->id);
		end_await(end, true);
		break;
	case 1:
		rdma_disconnect(end->id);
		break;
	case 2:
		need(!ibv_modify_qp(end->qp, &error, IBV_QP_STATE));
		end_await(end, true);
		break;
	case 3:
		end_destroy_id(end);
		break;
	}
	end_destroy(end);
}
