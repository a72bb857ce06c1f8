// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The ways in which a connection is made to end. */
#include "model.h"

/* A request for the first eight octets of each area, spoilt in one respect. */
struct refusal {
	u8 opcode;
	u8 status;
	u16 code;			/* of the Terminate */
	u32 offset;
	u32 length;
	u32 stag_flip;
	u32 local_flip;
	bool local_only_key;
};

static const struct refusal refusals[] = {
	{ WEFT_OP_WRITE, WEFT_WC_REMOTE_ACCESS, 0x1100, .stag_flip = 1 },
	{ WEFT_OP_WRITE, WEFT_WC_REMOTE_ACCESS, 0x1100, .local_only_key = true },
	{ WEFT_OP_WRITE, WEFT_WC_REMOTE_ACCESS, 0x1101, .offset = AREA_LEN, .length = 1 },
	{ WEFT_OP_READ, WEFT_WC_REMOTE_ACCESS, 0x0100, .stag_flip = 0x80 },
	{ WEFT_OP_READ, WEFT_WC_REMOTE_ACCESS, 0x0101, .offset = 1, .length = AREA_LEN },
	{ WEFT_OP_READ, WEFT_WC_REMOTE_ACCESS, 0x0102, .local_only_key = true },
	{ WEFT_OP_FETCH_ADD, WEFT_WC_REMOTE_ACCESS, 0x0102, .local_only_key = true },
	{ WEFT_OP_FETCH_ADD, WEFT_WC_REMOTE_REQUEST, 0x0207, .offset = 4 },
	{ WEFT_OP_SEND, WEFT_WC_REMOTE_REQUEST, 0x1205, .length = SEND_MAX + 1 },
	{ WEFT_OP_SEND_INVALIDATE, WEFT_WC_REMOTE_OPERATION, 0x0209 },
	{ WEFT_OP_WRITE, WEFT_WC_LOCAL_PROTECTION, .local_flip = 1 },
	{ WEFT_OP_READ, WEFT_WC_LOCAL_PROTECTION, .local_flip = 1 },
	{ WEFT_OP_INVALIDATE, WEFT_WC_BIND },
};

static void doom(struct link *link)
{
	link->doomed = true;
	for (u32 i = 0; i < 2; i++)
		link->ends[i].safe_until = link->ends[i].completed;
}

static void post_spoilt(struct end *end, const struct refusal *how)
{
	const struct area *target = how->local_only_key ? &end->peer->local : &end->peer->exposed;
	struct host_sge sge = { end->local.base, how->length ?: 8, end->local.stag };
	struct host_request request = {
		.opcode = how->opcode,
		.flags = below(2) * WEFT_SEND_SIGNALED,
		.stag = target->stag ^ how->stag_flip,
		.addr = target->base + how->offset,
		.operand = 1,
		.sges = &sge,
		.num_sge = 1,
	};

	sge.stag ^= how->local_flip;
	post(end, &request, (struct pending) { .length = sge.length, .fault = how->status });
}

/*
 * The link is idle. Neither the bad request nor the good Writes behind it may change
 * memory. Over SCTP those could arrive first, so there are none.
 */
const struct refusal *start_refusal(struct end *end)
{
	const struct refusal *refusal = &refusals[below(ARRAY_SIZE(refusals))];
	const struct refusal good_write = { WEFT_OP_WRITE, .offset = 64 };

	doom(end->link);
	end->link->frozen = true;
	end->safe_until = end->posted;
	post_spoilt(end, refusal);
	for (u32 followers = end->link->sctp ? 0 : below(4); followers--;)
		post_spoilt(end, &good_write);
	return refusal;
}

void check_refusal(const struct end *end, const struct refusal *refusal)
{
	const struct end *finder = refusal->code ? end->peer : end;
	u16 code = finder->cause;

	/* A long Send's last segment may happen to start just where the receive ends. */
	must(code == refusal->code || (code == 0x1204 && refusal->code == 0x1205));
	must_equal(finder->cause, WEFT_CAUSE_LOCAL | code);
	must_equal(finder->peer->cause, WEFT_CAUSE_PEER | code);
}

void reset_link(struct link *link)
{
	for (u32 i = 0; i < 2; i++) {
		link->ends[i].out.closed = true;
		link->ends[i].out.reset = true;
	}
}

/* The link is busy. Whatever still succeeds on it must be right. */
void start_sudden_end(struct end *end)
{
	struct pipe *pipe = &end->out;
	u32 how = below(4), at = pipe->at + below(pipe->len - pipe->at);

	doom(end->link);
	end->link->vague = true;
	if (how == 0 && end->link->crc && at < pipe->len) {
		pipe->data[at] ^= 1 << below(8);
	} else if (how == 1) {
		must_equal(host_command(end->side->host, WEFT_CMD_ABORT_QP, end->qp->id, NULL), 0);
	} else if (how == 2) {
		must_equal(host_command(end->side->host, WEFT_CMD_CLOSE_QP, end->qp->id, NULL), 0);
		end->safe_until = end->posted;
	} else {
		reset_link(end->link);
	}
}
