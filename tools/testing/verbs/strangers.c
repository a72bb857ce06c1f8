// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Another user, who knows the numbers of a process's queue pairs and its keys. */
#include "cases.h"

#include <sys/mman.h>

#define NOBODY		65534
/* Well past the offsets at which the other process has its rings. */
#define RING_OFFSETS	(256 * KIB)

/* Returns 0 in a child that has a user, a context and a listener of its own. */
static pid_t fork_stranger(void)
{
	pid_t child = fork();

	if (!child) {
		expect(!setuid(NOBODY));
		service_open();
		context = ibv_open_device(context->device);
		expect(context);
		pd = ibv_alloc_pd(context);
		expect(pd);
	}
	return child;
}

/* rdma_cm takes any queue pair's number from anyone. */
void case_stranger(void)
{
	struct pair pair = { end_create((struct shape) {}), end_create((struct shape) {}) };
	struct rdma_conn_param theirs = { .qp_num = pair.a.qp->qp_num }, own = {};
	pid_t child = fork_stranger();

	if (!child) {
		expect(rdma_connect(id_resolve(), &theirs) && errno == EPERM);
		own.qp_num = end_create((struct shape) {}).qp->qp_num;
		expect(!rdma_connect(id_resolve(), &own));
		expect(rdma_accept(request_await(), &theirs) && errno == EPERM);
		_exit(0);
	}
	expect_clean_exit(child);
	ends_connect(&pair.a, &pair.b);
	expect_traffic(&pair);
}

/* The request, or the Read that follows it, must fail. Nothing may have come with it. */
static void try_key(enum ibv_wr_opcode opcode, struct ibv_sge stolen, bool as_local)
{
	struct pair pair = pair_create((struct shape) {});
	struct ibv_sge a = part_of(pair.a.mr, 0, stolen.length);
	struct ibv_sge b = part_of(pair.b.mr, 0, stolen.length);
	enum ibv_wc_status first, second;

	memset(pair.a.mr->addr, 0, stolen.length);
	memset(pair.b.mr->addr, 0, stolen.length);
	expect(!post(pair.a.qp, 0, opcode, as_local ? stolen : a, as_local ? b : stolen));
	expect(!post(pair.a.qp, 1, IBV_WR_RDMA_READ, a, b));
	first = next_completion(pair.a.cq).status;
	second = next_completion(pair.a.cq).status;
	expect(first || opcode == IBV_WR_RDMA_WRITE);
	expect(second);
	expect(!*(uint64_t *)pair.a.mr->addr && !*(uint64_t *)pair.b.mr->addr);
}

static void steal(struct ibv_sge stolen)
{
	const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};

	/* At offset 0 is its own doorbell, if the RNIC has any. */
	for (size_t at = 4 * KIB; at < RING_OFFSETS; at += 4 * KIB)
		for (size_t size = 4 * KIB; size <= 16 * KIB; size += 4 * KIB)
			expect(mmap(NULL, size, PROT_READ, MAP_SHARED, context->cmd_fd, at) ==
			       MAP_FAILED);
	for (int i = 0; i < 3; i++) {
		try_key(opcodes[i], stolen, true);
		try_key(opcodes[i], stolen, false);
	}
}

void case_thief(void)
{
	struct pair pair = pair_create((struct shape) {});
	uint64_t *secret = pair.b.mr->addr, before = *secret;
	pid_t child = fork_stranger();

	if (!child) {
		steal(part_of(pair.b.mr, 0, sizeof(*secret)));
		_exit(0);
	}
	expect_clean_exit(child);
	expect(before && *secret == before);
	expect_traffic(&pair);
}
