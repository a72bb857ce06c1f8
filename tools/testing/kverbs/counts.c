// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* As many objects as the device reports. A process would take far longer to make them. */
#include "kverbs.h"

/* The most of one kind that a connection uses. */
#define NEEDED	2

struct kind {
	void *(*create)(struct ib_pd *pd, struct ib_cq *cq);
	int (*destroy)(void *object);
};

/* Regions are proved by a Read, and the rest by a Send into an SRQ. */
static bool carries_traffic(struct rig *rig)
{
	struct end *a = &rig->a;
	struct ib_mr *mr;

	if (!rig_add_srq(rig) || !rig_connect(rig) || !delivers(rig, 5000))
		return false;
	mr = expose(&rig->b, 5000);
	return mr && holds(!post_rdma(a, IB_WR_RDMA_READ, local(a, 5000, 5000), mr, 0)) &&
	       succeeds(a, IB_WC_RDMA_READ) && holds(!memcmp(a->buffer, a->buffer + 5000, 5000));
}

/* Makes objects until one is refused. The last few then make way for those of a connection. */
static bool fills(struct rig *rig, const struct kind *kind, u32 room, struct ib_pd *pd,
		  struct ib_cq *cq)
{
	void **objects = kvmalloc_array(room + 1, sizeof(*objects), GFP_KERNEL);
	bool passed;
	u32 count;

	if (!holds(objects))
		return false;
	for (count = 0; count <= room; count++) {
		objects[count] = kind->create(pd, cq);
		if (IS_ERR(objects[count]))
			break;
		cond_resched();
	}

	passed = holds(count == room && PTR_ERR(objects[count]) == -ENOMEM);
	for (; count; cond_resched()) {
		kind->destroy(objects[--count]);
		if (passed && count == room - NEEDED)
			passed = carries_traffic(rig);
	}
	kvfree(objects);
	return passed;
}

static void *cq_create(struct ib_pd *pd, struct ib_cq *unused)
{
	return ib_create_cq(pd->device, NULL, NULL, NULL, &(struct ib_cq_init_attr) { .cqe = 1 });
}

/* The objects are made from one more PD and one more CQ. */
static bool has_room_for(struct rig *rig, const struct kind *kind, u32 room)
{
	struct ib_pd *pd = ib_alloc_pd(rig->device, 0);
	struct ib_cq *cq;
	bool passed;

	if (!holds(!IS_ERR(pd)))
		return false;
	cq = cq_create(pd, NULL);
	passed = holds(!IS_ERR(cq)) && fills(rig, kind, room, pd, cq);
	if (!IS_ERR(cq))
		ib_destroy_cq(cq);
	ib_dealloc_pd(pd);
	return passed;
}

static void *pd_create(struct ib_pd *pd, struct ib_cq *cq)
{
	return ib_alloc_pd(pd->device, 0);
}

static int pd_destroy(void *pd)
{
	return ib_dealloc_pd_user(pd, NULL);
}

bool case_count_pds(struct rig *rig)
{
	return has_room_for(rig, &(struct kind) { pd_create, pd_destroy },
			    rig->device->attrs.max_pd - 1);
}

static int cq_destroy(void *cq)
{
	return ib_destroy_cq_user(cq, NULL);
}

bool case_count_cqs(struct rig *rig)
{
	return has_room_for(rig, &(struct kind) { cq_create, cq_destroy },
			    rig->device->attrs.max_cq - 1);
}

static void *srq_create(struct ib_pd *pd, struct ib_cq *cq)
{
	return ib_create_srq(pd, &(struct ib_srq_init_attr) { .attr.max_wr = 1 });
}

static int srq_destroy(void *srq)
{
	return ib_destroy_srq_user(srq, NULL);
}

bool case_count_srqs(struct rig *rig)
{
	return has_room_for(rig, &(struct kind) { srq_create, srq_destroy },
			    rig->device->attrs.max_srq);
}

static void *region_create(struct ib_pd *pd, struct ib_cq *cq)
{
	return ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 1);
}

static int region_destroy(void *mr)
{
	return ib_dereg_mr(mr);
}

bool case_count_regions(struct rig *rig)
{
	return has_room_for(rig, &(struct kind) { region_create, region_destroy },
			    rig->device->attrs.max_mr);
}
