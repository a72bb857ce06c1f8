// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting with ibv_wr_*() and polling with ibv_cq_ex. */
#include "cases.h"

#define ALL_OPS \
	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_INV | IBV_QP_EX_WITH_RDMA_WRITE | \
	 IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ | \
	 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | \
	 IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW)
#define DEPTH	8

static struct pair pair;
static struct ibv_qp_ex *qp;		/* that of pair.a */
static uint8_t *here, *there;

static struct end extended_end(void)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 2 * DEPTH, .wc_flags = IBV_WC_STANDARD_FLAGS };
	struct ibv_cq_ex *cq = ibv_create_cq_ex(context, &attr);

	expect(cq);
	return end_create((struct shape) { DEPTH, ibv_cq_ex_to_cq(cq), NULL, ALL_OPS });
}

static void set_up(void)
{
	pair = (struct pair) { extended_end(), extended_end() };
	ends_connect(&pair.a, &pair.b);
	qp = ibv_qp_to_qp_ex(pair.a.qp);
	expect(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	here = pair.a.mr->addr;
	there = pair.b.mr->addr;
}

static struct ibv_wc read_current(struct ibv_cq_ex *cq)
{
	return (struct ibv_wc) {
		.wr_id = cq->wr_id,
		.status = cq->status,
		.opcode = ibv_wc_read_opcode(cq),
		.vendor_err = ibv_wc_read_vendor_err(cq),
		.byte_len = ibv_wc_read_byte_len(cq),
		.imm_data = ibv_wc_read_imm_data(cq),
		.qp_num = ibv_wc_read_qp_num(cq),
		.wc_flags = ibv_wc_read_wc_flags(cq),
	};
}

static struct ibv_cq_ex *start_poll(const struct end *end)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)end->cq;
	int status;

	while ((status = ibv_start_poll(cq, &(struct ibv_poll_cq_attr) {})) == ENOENT)
		usleep(200);
	expect(!status);
	return cq;
}

static struct ibv_wc completes(const struct end *end, enum ibv_wc_opcode opcode)
{
	struct ibv_cq_ex *cq = start_poll(end);
	struct ibv_wc wc = read_current(cq);

	ibv_end_poll(cq);
	expect(!wc.status && wc.opcode == opcode && wc.qp_num == end->qp->qp_num);
	return wc;
}

static void begin(void)
{
	ibv_wr_start(qp);
	qp->wr_id++;
}

static void finish(enum ibv_wc_opcode opcode)
{
	expect(!ibv_wr_complete(qp));
	expect(completes(&pair.a, opcode).wr_id == qp->wr_id);
}

static void set_local(size_t offset, uint32_t length)
{
	ibv_wr_set_sge(qp, pair.a.mr->lkey, (uintptr_t)here + offset, length);
}

static void check_sends(void)
{
	struct ibv_sge sges[] = { part_of(pair.a.mr, 0, 5), part_of(pair.a.mr, 100, 3000) };
	struct ibv_data_buf words[] = { { "in", 2 }, { "line", 4 } };

	expect(!post_recv(pair.b.qp, 1, part_of(pair.b.mr, 0, 4000)));
	begin();
	ibv_wr_send(qp);
	ibv_wr_set_sge_list(qp, 2, sges);
	finish(IBV_WC_SEND);
	expect(completes(&pair.b, IBV_WC_RECV).byte_len == 3005);
	expect(!memcmp(there, here, 5) && !memcmp(there + 5, here + 100, 3000));

	expect(!post_recv(pair.b.qp, 2, part_of(pair.b.mr, 0, 4000)));
	begin();
	ibv_wr_send(qp);
	ibv_wr_set_inline_data_list(qp, 2, words);
	finish(IBV_WC_SEND);
	expect(completes(&pair.b, IBV_WC_RECV).byte_len == 6 && !memcmp(there, "inline", 6));
}

static void check_writes_and_read(void)
{
	struct ibv_wc wc;

	begin();
	ibv_wr_rdma_write(qp, pair.b.mr->rkey, (uintptr_t)there);
	ibv_wr_set_inline_data(qp, "word", 4);
	finish(IBV_WC_RDMA_WRITE);

	expect(!post_recv(pair.b.qp, 3, part_of(pair.b.mr, 0, 0)));
	begin();
	ibv_wr_rdma_write_imm(qp, pair.b.mr->rkey, (uintptr_t)there + 4, htobe32(77));
	set_local(0, 5000);
	finish(IBV_WC_RDMA_WRITE);
	wc = completes(&pair.b, IBV_WC_RECV_RDMA_WITH_IMM);
	expect(wc.wc_flags == IBV_WC_WITH_IMM && wc.imm_data == htobe32(77) && wc.byte_len == 5000);

	begin();
	ibv_wr_rdma_read(qp, pair.b.mr->rkey, (uintptr_t)there);
	set_local(8000, 5004);
	finish(IBV_WC_RDMA_READ);
	expect(!memcmp(here + 8000, "word", 4) && !memcmp(here + 8004, here, 5000));
}

static void check_atomics(void)
{
	uint64_t *target = pair.b.mr->addr, *result = pair.a.mr->addr;

	*target = 40;
	begin();
	ibv_wr_atomic_fetch_add(qp, pair.b.mr->rkey, (uintptr_t)target, 2);
	set_local(0, 8);
	finish(IBV_WC_FETCH_ADD);
	expect(*result == 40 && *target == 42);

	begin();
	ibv_wr_atomic_cmp_swp(qp, pair.b.mr->rkey, (uintptr_t)target, 42, 7);
	set_local(0, 8);
	finish(IBV_WC_COMP_SWAP);
	expect(*result == 42 && *target == 7);
}

static void bind_window(struct ibv_mw *mw)
{
	struct ibv_mw_bind_info info = { pair.a.mr, (uintptr_t)here, 64, IBV_ACCESS_REMOTE_READ };

	mw->rkey = ibv_inc_rkey(mw->rkey);
	begin();
	ibv_wr_bind_mw(qp, mw, mw->rkey, &info);
	finish(IBV_WC_BIND_MW);
}

/* A window of type 2 can be bound again only once it is invalid. */
static void check_windows(void)
{
	struct ibv_mw *mw = ibv_alloc_mw(pd, IBV_MW_TYPE_2);
	struct ibv_qp_ex *other = ibv_qp_to_qp_ex(pair.b.qp);
	struct ibv_wc wc;

	expect(mw);
	bind_window(mw);
	begin();
	ibv_wr_local_inv(qp, mw->rkey);
	finish(IBV_WC_LOCAL_INV);
	bind_window(mw);

	expect(!post_recv(pair.a.qp, 4, part_of(pair.a.mr, 0, 0)));
	ibv_wr_start(other);
	other->wr_flags = 0;
	ibv_wr_send_inv(other, mw->rkey);
	ibv_wr_set_sge_list(other, 0, NULL);
	expect(!ibv_wr_complete(other));
	wc = completes(&pair.a, IBV_WC_RECV);
	expect(wc.wc_flags == IBV_WC_WITH_INV && wc.invalidated_rkey == mw->rkey);
	bind_window(mw);
}

static void check_failure(void)
{
	struct ibv_cq_ex *cq;

	begin();
	ibv_wr_rdma_read(qp, pair.b.mr->rkey, (uintptr_t)there + BUFFER_SIZE);
	set_local(0, 1);
	expect(!ibv_wr_complete(qp));
	cq = start_poll(&pair.a);
	expect(cq->status == IBV_WC_REM_ACCESS_ERR && ibv_wc_read_vendor_err(cq) == 0x10101);
	ibv_end_poll(cq);
}

void case_extended_requests(void)
{
	set_up();
	check_sends();
	check_writes_and_read();
	check_atomics();
	check_windows();
	check_failure();
}

/* The Write numbered n, from 1, sets octet n of the target to 1. */
static void begin_writes(int count)
{
	ibv_wr_start(qp);
	for (int n = 1; n <= count; n++) {
		qp->wr_id = n;
		ibv_wr_rdma_write(qp, pair.b.mr->rkey, (uintptr_t)there + n);
		ibv_wr_set_inline_data(qp, "\1", 1);
	}
}

static void check_dropped_batches(void)
{
	begin_writes(2);
	ibv_wr_abort(qp);

	begin_writes(DEPTH + 1);
	expect(ibv_wr_complete(qp) == ENOMEM);

	begin_writes(2);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, here, 257);
	expect(ibv_wr_complete(qp) == EINVAL);

	begin_writes(2);
	ibv_wr_send_imm(qp, 0);
	expect(ibv_wr_complete(qp) == EINVAL);
}

/* A batch is posted whole or not at all. */
void case_extended_batches(void)
{
	struct ibv_cq_init_attr_ex stamped = { 1, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP };
	struct ibv_cq_ex *cq;

	set_up();
	expect(!ibv_create_cq_ex(context, &stamped) && errno == EOPNOTSUPP);
	expect(!qp_create((struct shape) { 1, pair.a.cq, NULL, IBV_QP_EX_WITH_SEND_WITH_IMM }));
	expect(errno == EOPNOTSUPP);

	memset(there, 0, DEPTH + 2);
	check_dropped_batches();
	transfer(&pair, IBV_WR_SEND, part_of(pair.a.mr, 0, 0), part_of(pair.b.mr, 0, 0));
	expect(!memchr(there, 1, DEPTH + 2));

	begin_writes(DEPTH);
	expect(!ibv_wr_complete(qp));
	while (!__atomic_load_n(&there[DEPTH], __ATOMIC_ACQUIRE))
		usleep(200);
	cq = start_poll(&pair.a);
	for (uint64_t n = 1; n <= DEPTH; n++) {
		expect(cq->wr_id == n && !cq->status && there[n] == 1);
		expect(ibv_next_poll(cq) == (n < DEPTH ? 0 : ENOENT));
	}
	ibv_end_poll(cq);
}
