// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The engine's life cycle, and the commands that make and destroy its objects. */
#include "internal.h"

void weng_init(struct weng *eng, u32 nr_vectors)
{
	xa_init(&eng->eqs);
	xa_init(&eng->cqs);
	xa_init(&eng->srqs);
	xa_init(&eng->qps);
	xa_init(&eng->regions);
	atomic_set(&eng->nr_regions, 0);
	atomic64_set(&eng->regions_gone, 0);
	atomic64_set(&eng->qp_serial, 0);
	eng->nr_vectors = nr_vectors;
	weng_arbiter_init(&eng->arbiter);
	for (u32 i = 0; i < 2; i++)
		eng->secret.key[i] = (u64)get_random_u32() << 32 | get_random_u32();
}

/* Frees whatever the driver left, users before what they use. */
void weng_destroy(struct weng *eng)
{
	struct weng_region *region;
	unsigned long id;
	void *object;

	xa_for_each(&eng->qps, id, object)
		weng_qp_destroy(eng, id);
	xa_for_each(&eng->srqs, id, object)
		weng_srq_destroy(eng, id);
	xa_for_each(&eng->cqs, id, object)
		weng_cq_destroy(eng, id);
	xa_for_each(&eng->regions, id, region)
		if (region->parent)
			weng_region_destroy(eng, region->stag);
	xa_for_each(&eng->regions, id, region)
		weng_region_destroy(eng, region->stag);
	xa_for_each(&eng->eqs, id, object)
		kfree(object);

	xa_destroy(&eng->regions);
	xa_destroy(&eng->qps);
	xa_destroy(&eng->srqs);
	xa_destroy(&eng->cqs);
	xa_destroy(&eng->eqs);
}

int weng_ring_map(struct weng *eng, struct weft_ring *ring, const struct weft_ring_desc *desc,
		  u32 max_depth, u32 min_stride, u32 max_stride)
{
	u64 addr = le64_to_cpu(desc->addr);

	ring->depth = le32_to_cpu(desc->depth);
	ring->stride = le32_to_cpu(desc->stride);
	if (!is_power_of_2(ring->depth) || ring->depth > max_depth || addr % 8 ||
	    ring->stride < min_stride || ring->stride > max_stride || ring->stride % 16)
		return -EINVAL;

	ring->header = weng_env_map(eng, addr, weft_ring_size(ring->depth, ring->stride));
	return ring->header ? 0 : -EINVAL;
}

/*
 * Runs a private copy of a command and returns an errno. Counters and streams
 * are the host's, so their commands are unknown here.
 */
int weng_command(struct weng *eng, const struct weft_command *cmd, struct weft_response *resp)
{
	u32 id = le32_to_cpu(cmd->id);

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_QUERY:
		resp->query.version = cpu_to_le32(WEFT_RNIC_VERSION);
		resp->query.nr_vectors = cpu_to_le32(eng->nr_vectors);
		return 0;
	case WEFT_CMD_CREATE_EQ:
		return weng_eq_create(eng, id, &cmd->queue);
	case WEFT_CMD_CREATE_CQ:
		return weng_cq_create(eng, id, &cmd->queue);
	case WEFT_CMD_RESIZE_CQ:
		return weng_cq_resize(eng, id, &cmd->queue);
	case WEFT_CMD_DESTROY_CQ:
		return weng_cq_destroy(eng, id);
	case WEFT_CMD_CREATE_SRQ:
		return weng_srq_create(eng, id, &cmd->queue);
	case WEFT_CMD_ARM_SRQ:
		return weng_srq_arm(eng, id, le32_to_cpu(cmd->queue.limit));
	case WEFT_CMD_DESTROY_SRQ:
		return weng_srq_destroy(eng, id);
	case WEFT_CMD_CREATE_QP:
		return weng_qp_create(eng, id, &cmd->qp);
	case WEFT_CMD_CLOSE_QP:
		return weng_qp_close(eng, id, false);
	case WEFT_CMD_ABORT_QP:
		return weng_qp_close(eng, id, true);
	case WEFT_CMD_DESTROY_QP:
		return weng_qp_destroy(eng, id);
	case WEFT_CMD_CREATE_REGION:
		return weng_region_create(eng, &cmd->region, &resp->stag);
	case WEFT_CMD_CHANGE_REGION:
		return weng_region_change(eng, id, &cmd->region);
	case WEFT_CMD_DESTROY_REGION:
		return weng_region_destroy(eng, id);
	case WEFT_CMD_SET_WEIGHTS:
		return weng_arbiter_set_weights(&eng->arbiter, cmd->weights);
	default:
		return -EOPNOTSUPP;
	}
}
