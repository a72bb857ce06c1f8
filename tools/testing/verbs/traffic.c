// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting and polling. The waits have no end: the caller of the program sets the limit. */
#include "cases.h"

/* The sequence is the same in every run, so that a failure can be repeated. */
void fill_random(void *memory, size_t length)
{
	static uint64_t state = 1;
	uint64_t *word = memory;

	for (size_t i = 0; i < length / sizeof(*word); i++) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		word[i] = state;
	}
}

struct ibv_mr *region_over(void *memory, size_t length)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, memory, length, ALL_ACCESS);

	expect(mr && mr->lkey == mr->rkey);
	return mr;
}

/* It serves for a remote buffer too, as weft's two keys are equal. */
struct ibv_sge part_of(const struct ibv_mr *mr, size_t offset, uint32_t length)
{
	return (struct ibv_sge) { (uintptr_t)mr->addr + offset, length, mr->lkey };
}

int post_recv(struct ibv_qp *qp, uint64_t wr_id, struct ibv_sge sge)
{
	struct ibv_recv_wr wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 }, *bad;

	return qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad);
}

/* Posts a signalled request. A fetch-and-add adds 1. */
int post(struct ibv_qp *qp, uint64_t wr_id, enum ibv_wr_opcode opcode, struct ibv_sge local,
	 struct ibv_sge remote)
{
	struct ibv_send_wr *bad, wr = {
		.wr_id = wr_id,
		.sg_list = &local,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { remote.addr, remote.lkey },
	};

	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.compare_add = 1;
		wr.wr.atomic.rkey = remote.lkey;
	}
	return ibv_post_send(qp, &wr, &bad);
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)))
		usleep(200);
	expect(count == 1);
	return wc;
}

struct ibv_wc succeeds(struct ibv_cq *cq, uint64_t wr_id)
{
	struct ibv_wc wc = next_completion(cq);

	if (wc.status || wc.wr_id != wr_id)
		errx(1, "request %lu is due, but %lu came: %s, cause %#x", wr_id, wc.wr_id,
		     ibv_wc_status_str(wc.status), wc.vendor_err);
	return wc;
}

/* Runs one request from a to b, and waits until it has had its whole effect. */
void transfer(const struct pair *pair, enum ibv_wr_opcode opcode, struct ibv_sge local,
	      struct ibv_sge remote)
{
	bool two_sided = opcode == IBV_WR_SEND || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;

	expect(!two_sided || !post_recv(pair->b.qp, 2, remote));
	expect(!post(pair->a.qp, 1, opcode, local, remote));
	expect(succeeds(pair->a.cq, 1).byte_len == local.length);
	expect(!two_sided || succeeds(pair->b.cq, 2).byte_len == local.length);
}

void expect_traffic(const struct pair *pair)
{
	const struct ibv_mr *from = pair->a.mr, *to = pair->b.mr;

	fill_random(from->addr, 8 * KIB);
	transfer(pair, IBV_WR_SEND, part_of(from, 0, 8 * KIB), part_of(to, 0, 8 * KIB));
	expect(!memcmp(from->addr, to->addr, 8 * KIB));
}
