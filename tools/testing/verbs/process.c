// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Verbs and the process around them: its children, pages, system calls and exit. */
#include "cases.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

void expect_clean_exit(pid_t child)
{
	int status;

	expect(child > 0 && waitpid(child, &status, 0) == child && !status);
}

/* While a child lives, a write by the parent must not part it from its registered pages. */
void case_fork(void)
{
	struct pair pair = pair_create((struct shape) {});
	uint64_t *target = pair.b.mr->addr, before = *target;
	int gate[2];
	pid_t child;

	expect(ibv_is_fork_initialized() == IBV_FORK_UNNEEDED && !pipe(gate));
	child = fork();
	if (!child) {
		close(gate[1]);
		_exit(read(gate[0], gate, 1) || *target != before);
	}

	memset(target, 0, BUFFER_SIZE);
	expect_traffic(&pair);
	close(gate[1]);
	expect_clean_exit(child);
	expect_traffic(&pair);
}

/* The region starts inside one huge page, and the traffic crosses into the next. */
static void check_huge_region(const struct pair *pair, char *memory)
{
	struct ibv_mr *mr = region_over(memory + 4099, 2 * HUGE_PAGE - 5000);
	const size_t half = BUFFER_SIZE / 2, offset = HUGE_PAGE - half / 2;
	char *local = pair->a.mr->addr;

	fill_random(local, half);
	transfer(pair, IBV_WR_SEND, part_of(pair->a.mr, 0, half), part_of(mr, offset, half));
	expect(!memcmp(mr->addr + offset, local, half));
	transfer(pair, IBV_WR_RDMA_READ, part_of(pair->a.mr, half, half),
		 part_of(mr, offset, half));
	expect(!memcmp(local + half, local, half));
	expect(!ibv_dereg_mr(mr));
}

void case_huge_pages(void)
{
	const int private = MAP_PRIVATE | MAP_ANONYMOUS, writable = PROT_READ | PROT_WRITE;
	char *reserved = mmap(NULL, 2 * HUGE_PAGE, writable, private | MAP_HUGETLB, -1, 0);
	char *transparent = aligned_alloc(HUGE_PAGE, 2 * HUGE_PAGE);
	struct pair pair = pair_create((struct shape) {});

	expect(reserved != MAP_FAILED && transparent);
	expect(!madvise(transparent, 2 * HUGE_PAGE, MADV_HUGEPAGE));
	check_huge_region(&pair, reserved);
	check_huge_region(&pair, transparent);
}

/* From here on, any system call but the exit kills the process. */
static void forbid_system_calls(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { sizeof(rules) / sizeof(struct sock_filter), rules };

	expect(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

/* Leaves a receive completion at b. The Read shows that it has arrived. */
static void deliver_one(const struct pair *pair)
{
	struct ibv_sge from = part_of(pair->a.mr, 0, 8), to = part_of(pair->b.mr, 0, 8);

	expect(!post_recv(pair->b.qp, 5, to) && !post(pair->a.qp, 0, IBV_WR_SEND, from, to));
	succeeds(pair->a.cq, 0);
	transfer(pair, IBV_WR_RDMA_READ, from, to);
}

void case_no_system_call(void)
{
	struct ibv_srq *srq = ibv_create_srq(pd, &(struct ibv_srq_init_attr) { .attr.max_wr = 4 });
	struct pair pairs[] = {
		pair_create((struct shape) {}), pair_create((struct shape) { .srq = srq }),
	};
	struct ibv_wc wc[2];

	expect(srq);
	deliver_one(&pairs[0]);
	deliver_one(&pairs[1]);
	forbid_system_calls();
	for (int i = 0; i < 2; i++) {
		const struct end *end = &pairs[i].b;

		expect(ibv_poll_cq(end->cq, 2, wc) == 1 && wc[0].wr_id == 5);
		expect(!ibv_poll_cq(end->cq, 2, wc));
		expect(!post_recv(end->qp, 6, part_of(end->mr, 0, 8)));
		expect(!ibv_req_notify_cq(end->cq, 0));
	}
	_exit(0);
}

/* The kernel frees the newest object first, so it meets the region before its windows. */
void case_exit_with_windows(void)
{
	struct ibv_mw *mws[] = { ibv_alloc_mw(pd, IBV_MW_TYPE_1), ibv_alloc_mw(pd, IBV_MW_TYPE_2) };
	struct pair pair = pair_create((struct shape) {});
	struct ibv_mr *mr = pair.a.mr;
	struct ibv_mw_bind bind = {
		.bind_info = { mr, (uintptr_t)mr->addr, mr->length, IBV_ACCESS_REMOTE_WRITE },
	};
	struct ibv_send_wr *bad, wr = { .opcode = IBV_WR_BIND_MW, .send_flags = IBV_SEND_SIGNALED };

	expect(mws[0] && mws[1]);
	wr.bind_mw.mw = mws[1];
	wr.bind_mw.rkey = ibv_inc_rkey(mws[1]->rkey);
	wr.bind_mw.bind_info = bind.bind_info;
	expect(!ibv_bind_mw(pair.a.qp, mws[0], &bind) && !ibv_post_send(pair.a.qp, &wr, &bad));
	succeeds(pair.a.cq, 0);

	for (int i = 0; i < 32; i++) {
		struct ibv_sge through = { (uintptr_t)mr->addr, 0, wr.bind_mw.rkey };

		expect(!post(pair.b.qp, i, IBV_WR_RDMA_WRITE, part_of(pair.b.mr, 0, BUFFER_SIZE),
			     through));
	}
	_exit(0);
}
