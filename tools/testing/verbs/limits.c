// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The large limits, as the device reports them: each is used to the full, and one more refused. */
#include "cases.h"

#include <sys/mman.h>

#define TILE_SIZE	(32 * HUGE_PAGE)

/* Fills both queues before any of it can complete, since only polling frees an entry. */
static void fill_queues(const struct pair *pair, uint32_t depth)
{
	const struct ibv_mr *from = pair->a.mr, *to = pair->b.mr;
	const struct ibv_sge none = {};

	expect(depth * 8 <= BUFFER_SIZE);
	for (uint32_t i = 0; i <= depth; i++)
		expect(post_recv(pair->b.qp, i, part_of(to, 8 * i, 8)) == (i < depth ? 0 : ENOMEM));
	for (uint32_t i = 0; i <= depth; i++)
		expect(post(pair->a.qp, i, IBV_WR_SEND, part_of(from, 8 * i, 8), none) ==
		       (i < depth ? 0 : ENOMEM));

	for (uint32_t i = 0; i < depth; i++) {
		succeeds(pair->a.cq, i);
		succeeds(pair->b.cq, i);
	}
	expect(!memcmp(from->addr, to->addr, 8 * depth));
}

void case_queue_depth(void)
{
	struct pair pair = pair_create((struct shape) { .depth = device.max_qp_wr });

	fill_queues(&pair, device.max_qp_wr);
	expect(!qp_create((struct shape) { .depth = device.max_qp_wr + 1, .cq = pair.a.cq }));
	expect(errno == EINVAL);
}

void case_srq_depth(void)
{
	struct ibv_srq_init_attr attr = { .attr = { device.max_srq_wr + 1, 1, 0 } };
	struct shape shape = { .depth = device.max_srq_wr };
	struct pair pair;

	expect(!ibv_create_srq(pd, &attr) && errno == EINVAL);
	attr.attr.max_wr--;
	shape.srq = ibv_create_srq(pd, &attr);
	expect(shape.srq);
	pair = pair_create(shape);
	fill_queues(&pair, device.max_srq_wr);
}

/* A flush is the quickest way to millions of completions. */
static void add_flushed_receives(struct ibv_cq *cq, uint64_t first, uint32_t count)
{
	struct ibv_qp *qp = qp_create((struct shape) { .depth = count, .cq = cq });
	struct ibv_qp_attr error = { .qp_state = IBV_QPS_ERR };
	struct ibv_recv_wr *bad, *list = calloc(count, sizeof(*list));

	expect(qp && list);
	for (uint32_t i = 0; i < count; i++) {
		list[i].wr_id = first + i;
		list[i].next = i + 1 < count ? &list[i + 1] : NULL;
	}
	expect(!ibv_post_recv(qp, list, &bad));
	expect(!ibv_modify_qp(qp, &error, IBV_QP_STATE));
	free(list);
}

void case_cq_depth(void)
{
	struct ibv_cq *cq = ibv_create_cq(context, device.max_cqe, NULL, NULL, 0);
	const uint32_t last = device.max_cqe - 1, most = device.max_qp_wr;
	struct pair pair;

	expect(cq);
	expect(!ibv_create_cq(context, device.max_cqe + 1, NULL, NULL, 0) && errno == EINVAL);
	expect(ibv_resize_cq(cq, device.max_cqe + 1) == EINVAL);
	for (uint32_t done = 0; done < last; done += most)
		add_flushed_receives(cq, done, last - done < most ? last - done : most);

	/* The last entry is a message's. The Read shows that it is there before any is polled. */
	pair.a = end_create((struct shape) {});
	pair.b = end_create((struct shape) { .cq = cq });
	ends_connect(&pair.a, &pair.b);
	expect(!post_recv(pair.b.qp, last, part_of(pair.b.mr, 0, 8)));
	expect(!post(pair.a.qp, 0, IBV_WR_SEND, part_of(pair.a.mr, 0, 8), (struct ibv_sge) {}));
	succeeds(pair.a.cq, 0);
	transfer(&pair, IBV_WR_RDMA_READ, part_of(pair.a.mr, 8, 8), part_of(pair.b.mr, 0, 8));

	for (uint32_t i = 0; i < last; i++)
		expect(next_completion(cq).wr_id == i);
	succeeds(cq, last);
}

/*
 * Returns more memory than the guest has: a few huge pages, over and over. The
 * last tile has pages of its own, so that an offset that wraps is noticed.
 */
static void *map_tiles(size_t size)
{
	int fd = memfd_create("tiles", MFD_HUGETLB);
	char *area;

	area = mmap(NULL, size + 2 * TILE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	expect(fd >= 0 && !ftruncate(fd, 2 * TILE_SIZE) && area != MAP_FAILED);
	area += -(uintptr_t)area % TILE_SIZE;
	for (size_t at = 0; at < size; at += TILE_SIZE)
		expect(mmap(area + at, TILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
			    fd, at + TILE_SIZE < size ? 0 : TILE_SIZE) != MAP_FAILED);
	close(fd);
	return area;
}

static void expect_too_long(const struct pair *pair, struct ibv_sge largest)
{
	struct ibv_sge sges[] = { largest, part_of(pair->a.mr, 0, 1) };
	struct ibv_send_wr *bad, wr = { .sg_list = sges, .num_sge = 2, .opcode = IBV_WR_SEND };

	expect(ibv_post_send(pair->a.qp, &wr, &bad) == EINVAL);
}

static void check_largest(enum ibv_wr_opcode opcode)
{
	struct pair pair = pair_create((struct shape) {});
	struct ibv_port_attr port;
	struct ibv_mr *a, *b;
	size_t size;

	expect(!ibv_query_port(context, 1, &port));
	size = port.max_msg_sz;
	a = region_over(map_tiles(size), size);
	b = region_over(map_tiles(size), size);
	fill_random(a->addr, MIB);
	fill_random(b->addr + size - MIB, MIB);

	transfer(&pair, opcode, part_of(a, 0, size), part_of(b, 0, size));
	expect(!memcmp(a->addr, b->addr, MIB));
	expect(!memcmp(a->addr + size - MIB, b->addr + size - MIB, MIB));
	expect_too_long(&pair, part_of(a, 0, size));
}

void case_largest_send(void)
{
	check_largest(IBV_WR_SEND);
}

void case_largest_write(void)
{
	check_largest(IBV_WR_RDMA_WRITE_WITH_IMM);
}

void case_largest_read(void)
{
	check_largest(IBV_WR_RDMA_READ);
}

void case_region_size(void)
{
	const size_t size = device.max_mr_size, length = BUFFER_SIZE;
	struct pair pair = pair_create((struct shape) {});
	char *memory = map_tiles(size);
	struct ibv_mr *mr;

	expect(!ibv_reg_mr(pd, memory, size + 1, ALL_ACCESS) && errno == EINVAL);
	mr = region_over(memory, size);
	transfer(&pair, IBV_WR_RDMA_WRITE_WITH_IMM, part_of(pair.a.mr, 0, length),
		 part_of(mr, size - length, length));
	expect(!memcmp(memory + size - length, pair.a.mr->addr, length));
}

void case_qp_count(void)
{
	struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	const struct shape least = { .depth = 1, .cq = cq };
	struct pair pair;

	expect(cq);
	for (int i = 0; i < device.max_qp - 2; i++)
		expect(qp_create(least));
	pair = pair_create((struct shape) {});
	expect(!qp_create(least) && errno == ENOMEM);
	expect_traffic(&pair);
	end_destroy(&pair.a);
	expect(qp_create(least));
}

void case_window_count(void)
{
	struct pair pair = pair_create((struct shape) {});
	struct ibv_sge through = part_of(pair.b.mr, 0, 64);
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { pair.b.mr, through.addr, through.length, IBV_ACCESS_REMOTE_READ },
	};
	struct ibv_mw *mw = NULL;

	for (int i = 0; i < device.max_mw; i++) {
		mw = ibv_alloc_mw(pd, IBV_MW_TYPE_1);
		expect(mw);
	}
	expect(!ibv_alloc_mw(pd, IBV_MW_TYPE_1) && errno == ENOMEM);

	expect(!ibv_bind_mw(pair.b.qp, mw, &bind));
	succeeds(pair.b.cq, 0);
	through.lkey = mw->rkey;
	transfer(&pair, IBV_WR_RDMA_READ, part_of(pair.a.mr, 0, 64), through);
	expect(!memcmp(pair.a.mr->addr, pair.b.mr->addr, 64));
	expect(!ibv_dealloc_mw(mw) && ibv_alloc_mw(pd, IBV_MW_TYPE_2));
}
