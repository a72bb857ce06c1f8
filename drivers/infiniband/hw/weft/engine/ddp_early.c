// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Which segments may be placed ahead of their turn, and what that means for those
 * that they overtook. Whatever is in doubt waits, and so no fault is found early.
 *
 * RFC 5040 section 5.5 lets overlapping messages land in any order. Programs count on
 * the last one all the same, so among Writes and responses under one STag the last one wins.
 */
#include "ddp_early.h"
#include "ddp_rx.h"

/* Returns the run that a segment carries on, a free one, or NULL if it has to wait. */
static struct weng_run *run_for(struct weng_early *early, const struct weng_access *access,
				u16 number)
{
	struct weng_run *spare = early->runs + early->nr_runs;
	struct weng_run *found = early->nr_runs < WENG_EARLY_RUNS ? spare : NULL;

	for (struct weng_run *run = early->runs; run < spare; run++) {
		if (run->stag != access->stag)
			continue;
		if (access->addr < run->end && run->addr < access->addr + access->length)
			return NULL;
		if (run->end == access->addr && (u16)(run->last + 1) == number)
			found = run;
	}
	return found;
}

static bool place_tagged(struct weng_qp *qp, struct weng_early *early, struct weng_segment *seg,
			 u16 number, u64 addr, u32 rights)
{
	struct weng_access access = ddp_tagged_access(qp, seg, addr, rights);
	struct weng_run *run = run_for(early, &access, number);

	if (!run || weng_mem_place(qp, &access, &seg->payload))
		return false;
	if (run == early->runs + early->nr_runs) {
		*run = (struct weng_run) { addr, addr, access.stag, qp->requester.head };
		early->nr_runs++;
	}
	run->end += access.length;
	run->last = number;
	return true;
}

/*
 * A Response does not name its Read, but all that it fits agree on the address.
 * Only the sinks under the DMA key do not, since each of those begins at TO 0.
 */
static bool find_sink(const struct weng_qp *qp, const struct weng_segment *seg, u64 *addr)
{
	u32 stag = be32_to_cpu(seg->headers.ddp.tagged.stag), fitting = 0;

	for (u32 age = 0; age < weng_nr_awaited(qp); age++) {
		struct weng_awaited sink = age ? weng_sq_sink(qp, weng_awaited_sq_index(qp, age)) :
						 qp->requester.oldest;
		u64 offset = ddp_to(seg) - weng_sink_to(&sink);

		if (sink.stag != stag || weng_op_is_atomic(sink.opcode) || offset > sink.length ||
		    seg->payload_len > sink.length - offset)
			continue;
		*addr = sink.addr + offset;
		if (stag != WEFT_DMA_STAG)
			return true;
		fitting++;
	}
	return fitting == 1;
}

/* Each MSN uses up one receive, once it is clear whether the first was an RTR. */
static bool place_send(struct weng_qp *qp, struct weng_segment *seg)
{
	const struct ddp_untagged *header = &seg->headers.ddp.untagged;
	u32 ahead = be32_to_cpu(header->msn) - qp->rx.msn[DDP_QUEUE_SEND] - 1;
	u64 mo = be32_to_cpu(header->mo);
	struct weng_receive receive;

	if (be32_to_cpu(header->queue) != DDP_QUEUE_SEND ||
	    (qp->rx.expect_send_rtr && !qp->rx.position) || !weng_rq_peek(qp, ahead, &receive))
		return false;
	return mo + seg->payload_len <= receive.length && ddp_scatter(qp, seg, &receive, mo);
}

static bool place_payload(struct weng_qp *qp, struct weng_early *early, struct weng_segment *seg,
			  u16 number)
{
	const struct ddp_header *header = &seg->headers.ddp;
	enum rdmap_opcode opcode = rdmap_opcode(header);
	u64 addr;

	if ((header->ddp_control & DDP_VERSION_MASK) != DDP_VERSION ||
	    (header->rdmap_control & RDMAP_VERSION_MASK) != RDMAP_VERSION)
		return false;
	if (!(header->ddp_control & DDP_TAGGED))
		return rdmap_is_send(opcode) && place_send(qp, seg);
	if (opcode == RDMAP_WRITE)
		return place_tagged(qp, early, seg, number, ddp_to(seg), WEFT_ACCESS_REMOTE_WRITE);
	return opcode == RDMAP_READ_RESPONSE && find_sink(qp, seg, &addr) &&
	       place_tagged(qp, early, seg, number, addr, WEFT_ACCESS_LOCAL_WRITE);
}

/* @segment is a private copy. Returns false if it has to wait with its payload. */
bool weng_early_place(struct weng_qp *qp, struct weng_early *early, const u8 *segment, u32 length,
		      u16 number, struct weng_placed *placed)
{
	struct weng_segment seg = { .length = length };
	u32 header_len;

	lockdep_assert_held(&qp->lock);
	memcpy(&seg.headers.ddp, segment, min_t(u32, length, DDP_UNTAGGED_LEN));
	header_len = ddp_header_len(&seg.headers.ddp);
	if (length <= header_len || qp->state == WENG_QP_STOPPED)
		return false;
	seg.payload_len = length - header_len;
	seg.payload = (struct weng_span) { (u8 *)segment + header_len, WENG_NO_HOLE };
	if (!place_payload(qp, early, &seg, number))
		return false;

	placed->header = seg.headers.ddp;
	placed->length = length;
	placed->requests = qp->requester.head;
	weng_env_count(qp->eng, WEFT_COUNT_RX_OUT_OF_ORDER, 1);
	return true;
}

/* These two go around weng_ddp_receive(). @early and @placed may be NULL. */
void weng_early_begin_turn(struct weng_qp *qp, struct weng_early *early,
			   const struct weng_placed *placed)
{
	qp->rx.early = early;
	if (early)
		early->turn = placed;
}

void weng_early_end_turn(struct weng_qp *qp, u16 number, bool delivered)
{
	struct weng_early *early = qp->rx.early;

	qp->rx.early = NULL;
	if (!early || !early->turn || !delivered)
		return;
	for (u32 i = 0; i < early->nr_runs; i++)
		if (early->runs[i].last == number)
			early->runs[i] = early->runs[--early->nr_runs];
}

/*
 * What was placed before a request was made is no part of its response. If it counted,
 * a peer could leave the sink as it was, and have that pass for its data.
 */
static bool counts_for(const struct weng_qp *qp, const struct weng_segment *seg, u32 requests)
{
	enum rdmap_opcode opcode = rdmap_opcode(&seg->headers.ddp);

	return (opcode != RDMAP_READ_RESPONSE && opcode != RDMAP_ATOMIC_RESPONSE) ||
	       (s32)(requests - qp->requester.tail) > 0;
}

/* Shortens @part to what lies either within one run or outside all, and says which. */
static bool is_overwritten(const struct weng_qp *qp, const struct weng_segment *seg,
			   struct weng_access *part)
{
	const struct weng_early *early = qp->rx.early;

	for (const struct weng_run *run = early->runs; run < early->runs + early->nr_runs; run++) {
		if (run->stag != part->stag || run->end <= part->addr ||
		    !counts_for(qp, seg, run->requests))
			continue;
		if (run->addr <= part->addr) {
			part->length = min_t(u64, part->length, run->end - part->addr);
			return true;
		}
		part->length = min_t(u64, part->length, run->addr - part->addr);
	}
	return false;
}

/* Every run is later than the segment whose turn it is. */
static u16 place_around_runs(struct weng_qp *qp, struct weng_segment *seg, struct weng_access part)
{
	const u64 end = part.addr + part.length;
	u16 fault = 0;

	for (; part.addr != end && !fault; part.addr += part.length) {
		part.length = end - part.addr;
		if (is_overwritten(qp, seg, &part))
			seg->payload.at += part.length;
		else
			fault = weng_mem_place(qp, &part, &seg->payload);
	}
	return fault;
}

/* Stands in for weng_mem_place() while segments wait. By value, to spare its callers a frame. */
u16 weng_early_settle(struct weng_qp *qp, struct weng_access access, struct weng_segment *seg)
{
	const struct weng_placed *placed = qp->rx.early->turn;
	u16 fault;

	if (!placed && rdmap_is_send(rdmap_opcode(&seg->headers.ddp)))
		return weng_mem_place(qp, &access, &seg->payload);
	fault = weng_mem_check(qp, &access);
	if (fault)
		return fault;
	if (placed)
		return counts_for(qp, seg, placed->requests) ? 0 : WEFT_TERM_INVALID_STAG;
	return place_around_runs(qp, seg, access);
}
