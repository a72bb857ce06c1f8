// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Commands with any arguments, on the script's own objects and on others. */
#include "fuzz.h"

#define SPARE_STAG	(KEY_SPARE << WEFT_STAG_KEY_BITS)

static __le32 take_le32(struct fuzz *fuzz)
{
	return cpu_to_le32(take_number(&fuzz->input));
}

static void take_ring(struct fuzz *fuzz, struct weft_ring_desc *ring)
{
	u16 offset = take_number(&fuzz->input);

	ring->addr = cpu_to_le64(host_bus(fuzz->host, fuzz->scratch) + offset);
	ring->depth = take_le32(fuzz);
	ring->stride = take_le32(fuzz);
}

static void take_queue(struct fuzz *fuzz, struct weft_cmd_queue *queue)
{
	take_ring(fuzz, &queue->ring);
	queue->vector = take_le32(fuzz);
	queue->pd = take_le32(fuzz);
}

static void take_qp(struct fuzz *fuzz, struct weft_cmd_create_qp *qp)
{
	take_ring(fuzz, &qp->sq);
	take_ring(fuzz, &qp->rq);
	qp->send_cq = take_le32(fuzz);
	qp->recv_cq = take_le32(fuzz);
	qp->srq = take_le32(fuzz);
}

static void take_region(struct fuzz *fuzz, struct weft_cmd_create_region *region)
{
	u32 nr_extents;

	region->kind = take_u8(&fuzz->input) % 5;
	region->access = ~take_u8(&fuzz->input);
	region->pd = cpu_to_le32(HOST_PD + take_u8(&fuzz->input) % 2);
	region->addr = cpu_to_le64(REGION_TO + take_number(&fuzz->input));
	region->length = cpu_to_le64(take_number(&fuzz->input));
	region->extents = cpu_to_le64(take_extents(fuzz));
	/* A large count that is allowed would only test the allocator. */
	nr_extents = take_number(&fuzz->input);
	region->nr_extents = cpu_to_le32(nr_extents > WEFT_MAX_EXTENTS ? nr_extents :
								       nr_extents % 4096);
}

/* Returns the id. */
static u32 take_arguments(struct fuzz *fuzz, u32 opcode, struct weft_command *cmd)
{
	switch (opcode) {
	case WEFT_CMD_CREATE_EQ ... WEFT_CMD_RESIZE_CQ:
	case WEFT_CMD_CREATE_SRQ:
		take_queue(fuzz, &cmd->queue);
		break;
	case WEFT_CMD_ARM_SRQ:
		cmd->queue.limit = take_le32(fuzz);
		break;
	case WEFT_CMD_SET_WEIGHTS:
		for (u32 i = 0; i < WEFT_CLASSES; i++)
			cmd->weights[i] = take_u8(&fuzz->input) + 1;
		break;
	case WEFT_CMD_CREATE_QP:
		take_qp(fuzz, &cmd->qp);
		/* Completions from a queue pair that the script does not know would confuse it. */
		fuzz->cq_spoilt = true;
		break;
	case WEFT_CMD_CREATE_REGION:
	case WEFT_CMD_CHANGE_REGION:
		take_region(fuzz, &cmd->region);
		fallthrough;
	case WEFT_CMD_DESTROY_REGION:
		return take_stag(fuzz);
	}
	return take_u8(&fuzz->input) % 8;
}

/* A new region gets an STag that the script can name, in place of the last one's. */
static void adopt_region(struct fuzz *fuzz, u32 stag)
{
	if (host_command(fuzz->host, WEFT_CMD_DESTROY_REGION, SPARE_STAG, NULL) != -EBUSY)
		host_warp_stag(fuzz->host, stag, SPARE_STAG);
}

static void note_success(struct fuzz *fuzz, u32 opcode, u32 id, const struct weft_response *resp)
{
	if (opcode == WEFT_CMD_CREATE_REGION)
		adopt_region(fuzz, le32_to_cpu(resp->stag));
	if (opcode == WEFT_CMD_DESTROY_REGION || opcode == WEFT_CMD_CHANGE_REGION)
		guard_revoke(fuzz, id, true);
	if (opcode == WEFT_CMD_RESIZE_CQ && id == fuzz->cq->id)
		fuzz->cq_spoilt = true;
	for (struct end *end = fuzz->ends; end < fuzz->ends + ROLES; end++)
		if (opcode == WEFT_CMD_DESTROY_QP && id == end->id)
			end->qp = NULL;
}

/* No command may touch a region's memory. */
void run_command(struct fuzz *fuzz)
{
	u8 choice = take_u8(&fuzz->input);
	u32 opcode = choice % 32, id;
	struct weft_command cmd = { .opcode = cpu_to_le32(opcode) };
	struct weft_response resp = {};
	int err;

	id = take_arguments(fuzz, opcode, &cmd);
	cmd.id = cpu_to_le32(id);
	guard_close(fuzz);
	failing_allocations = choice >> 5;
	err = weng_command(&fuzz->host->eng, &cmd, &resp);
	failing_allocations = 0;
	must(!err || le32_to_cpu(weft_errno_to_status(err)) != WEFT_STATUS_FAILED);
	if (!err)
		note_success(fuzz, opcode, id, &resp);
}

void resize_cq(struct fuzz *fuzz)
{
	u32 depth = 1 << take_u8(&fuzz->input) % 6;

	if (fuzz->host->nr_blocks < HOST_BLOCKS)
		must(!host_resize_cq(fuzz->cq, depth) || fuzz->cq_spoilt);
}
