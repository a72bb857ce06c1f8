// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Passes each command to the part that runs it. The engine leaves the limits on ids to us. */
#include "bus.h"
#include "function.h"
#include "net.h"

static int read_counters(struct weft_response *resp)
{
	for (u32 i = 0; i < WEFT_RNIC_COUNTERS; i++)
		resp->counters[i] = cpu_to_le64(function.counters[i]);
	return 0;
}

static int create(const struct weft_command *cmd, u32 max_id, struct weft_response *resp)
{
	u32 id = le32_to_cpu(cmd->id);

	return id && id <= max_id ? weng_command(&function.eng, cmd, resp) : -EINVAL;
}

static int create_with_doorbell(const struct weft_command *cmd, u32 max_id,
				enum weft_doorbell kind, __le16 page, struct weft_response *resp)
{
	int err = le16_to_cpu(page) < NR_DOORBELL_PAGES ? create(cmd, max_id, resp) : -EINVAL;

	if (!err)
		doorbell_grant(kind, le32_to_cpu(cmd->id), le16_to_cpu(page));
	return err;
}

static int dispatch(const struct weft_command *cmd, struct weft_response *resp)
{
	u32 id = le32_to_cpu(cmd->id);

	switch (le32_to_cpu(cmd->opcode)) {
	case WEFT_CMD_QUERY:
		resp->query.max_priority = cpu_to_le32(MAX_PRIORITY);
		return weng_command(&function.eng, cmd, resp);
	case WEFT_CMD_READ_COUNTERS:
		return read_counters(resp);
	case WEFT_CMD_CREATE_CQ:
		return create(cmd, WEFT_MAX_CQ, resp);
	case WEFT_CMD_CREATE_SRQ:
		return create_with_doorbell(cmd, WEFT_MAX_SRQ, WEFT_DOORBELL_SRQ,
					    cmd->queue.doorbell_page, resp);
	case WEFT_CMD_CREATE_QP:
		return create_with_doorbell(cmd, WEFT_MAX_QP, WEFT_DOORBELL_QP,
					    cmd->qp.doorbell_page, resp);
	case WEFT_CMD_RESET_QP:
		return runner_reset(id);
	case WEFT_CMD_MARK_QP:
		return runner_mark(id, &cmd->marking);
	case WEFT_CMD_MARK_LISTENER:
		return listener_mark(id, &cmd->marking);
	case WEFT_CMD_LISTEN:
		return listener_create(id, &cmd->open);
	case WEFT_CMD_UNLISTEN:
		return listener_destroy(id);
	case WEFT_CMD_ACCEPT:
		return listener_accept(le32_to_cpu(cmd->listener), id, resp);
	case WEFT_CMD_CONNECT:
		return stream_connect(id, &cmd->open);
	case WEFT_CMD_QUERY_STREAM ... WEFT_CMD_ATTACH:
		return stream_command(id, cmd, resp);
	case WEFT_CMD_CREATE_APERTURE:
		return aperture_create(id, le32_to_cpu(cmd->aperture.length));
	case WEFT_CMD_FILL_APERTURE:
		return aperture_fill(id, &cmd->aperture);
	case WEFT_CMD_DESTROY_APERTURE:
		return aperture_destroy(id);
	default:
		return weng_command(&function.eng, cmd, resp);
	}
}

void command_run(const struct weft_command *cmd, struct weft_response *resp)
{
	resp->status = weft_errno_to_status(dispatch(cmd, resp));
}
