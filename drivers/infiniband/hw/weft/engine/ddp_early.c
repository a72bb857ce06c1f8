// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Which segments may be placed ahead of their turn, and what that means for those
 * that they overtook. Whatever is in doubt waits, and so no fault is found early.
 *
 * RFC 5040 section 5.5 lets overlapping messages land in any order. Programs count on
 * the last one all the same, so among those that use one STag the last one wins.
 */
#include "ddp_early.h"
#include "ddp_rx.h"

static bool overlap(u64 to, u64 end, u64 other_to, u64 other_end)
{
	return to < other_end && other_to < end;
}

/* Returns the run that a Write carries on, a free one, or NULL if it has to wait. */
static struct weng_run *run_for(struct weng_early *early, const struct weng_access *write,
				u16 number)
{
	struct weng_run *spare = early->runs + early->nr_runs;
	struct weng_run *found = early->nr_runs < WENG_EARLY_RUNS ? spare : NULL;

	for (struct weng_run *run = early->runs; run < spare; run++) {
		if (run->stag != write->stag)
			continue;
		if (overlap(write->addr, write->addr + write->length, run->to, run->end))
			return NULL;
		if (run->end == write->addr && (u16)(run->last + 1) == number)
			found = run;
	}
	return found;
}

static bool place_write(struct weng_qp *qp, struct weng_early *early, struct weng_segment *seg,
			u16 number)
{
	struct weng_access write = ddp_tagged_access(qp, seg, ddp_to(seg),
						     WEFT_ACCESS_REMOTE_WRITE);
	struct weng_run *run = run_for(early, &write, number);

	if (!run || weng_mem_place(qp, &write, &seg->payload))
		return false;
	if (run == early->runs + early->nr_runs) {
		*run = (struct weng_run) { .to = write.addr, .stag = write.stag };
		early->nr_runs++;
	}
	run->end = write.addr + write.length;
	run->last = number;
	return true;
}

/* Sinks under the DMA key all begin at TO 0, so those cannot be told apart. */
static bool sink_is_touched(const struct weng_awaited *sink, const struct weng_segment *seg)
{
	if (sink->stag != be32_to_cpu(seg->headers.ddp.tagged.stag))
		return false;
	return sink->stag == WEFT_DMA_STAG ||
	       overlap(ddp_to(seg), ddp_to(seg) + seg->payload_len, sink->addr,
		       sink->addr + sink->length);
}

/* A Response does not name its Read, so it must fit one and touch no other. */
static bool place_response(struct weng_qp *qp, struct weng_segment *seg, u32 *which)
{
	struct weng_awaited read = {};
	struct weng_access access;
	u32 touched = 0;
	u64 offset;

	for (u32 age = 0; age < weng_nr_awaited(qp); age++) {
		struct weng_awaited sink = age ? weng_sq_sink(qp, weng_awaited_sq_index(qp, age)) :
						 qp->requester.oldest;

		if (sink_is_touched(&sink, seg)) {
			read = sink;
			*which = qp->requester.tail + age;
			touched++;
		}
	}

	offset = ddp_to(seg) - weng_sink_to(&read);
	if (touched != 1 || weng_op_is_atomic(read.opcode) || offset > read.length ||
	    seg->payload_len > read.length - offset)
		return false;
	access = ddp_tagged_access(qp, seg, read.addr + offset, WEFT_ACCESS_LOCAL_WRITE);
	return !weng_mem_place(qp, &access, &seg->payload);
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
			  u16 number, u32 *read)
{
	const struct ddp_header *header = &seg->headers.ddp;
	enum rdmap_opcode opcode = rdmap_opcode(header);

	if ((header->ddp_control & DDP_VERSION_MASK) != DDP_VERSION ||
	    (header->rdmap_control & RDMAP_VERSION_MASK) != RDMAP_VERSION)
		return false;
	if (!(header->ddp_control & DDP_TAGGED))
		return opcode >= RDMAP_SEND && opcode <= RDMAP_SEND_SE_INVALIDATE &&
		       place_send(qp, seg);
	if (opcode == RDMAP_WRITE)
		return place_write(qp, early, seg, number);
	return opcode == RDMAP_READ_RESPONSE && place_response(qp, seg, read);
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
	if (!place_payload(qp, early, &seg, number, &placed->read))
		return false;

	placed->header = seg.headers.ddp;
	placed->length = length;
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

/* Shortens @part to what lies either within one run or outside all, and says which. */
static bool is_overwritten(const struct weng_early *early, struct weng_access *part)
{
	for (const struct weng_run *run = early->runs; run < early->runs + early->nr_runs; run++) {
		if (run->stag != part->stag || run->end <= part->addr)
			continue;
		if (run->to <= part->addr) {
			part->length = min_t(u64, part->length, run->end - part->addr);
			return true;
		}
		part->length = min_t(u64, part->length, run->to - part->addr);
	}
	return false;
}

/* Every run is later than the segment whose turn it is. */
static u16 place_around_runs(struct weng_qp *qp, struct weng_access part, struct weng_span *from)
{
	const u64 end = part.addr + part.length;
	u16 fault = 0;

	for (; part.addr != end && !fault; part.addr += part.length) {
		part.length = end - part.addr;
		if (is_overwritten(qp->rx.early, &part))
			from->at += part.length;
		else
			fault = weng_mem_place(qp, &part, from);
	}
	return fault;
}

/* Stands in for weng_mem_place() while segments wait. */
u16 weng_early_settle(struct weng_qp *qp, const struct weng_access *access,
		      struct weng_segment *seg)
{
	const struct weng_placed *placed = qp->rx.early->turn;
	enum rdmap_opcode opcode = rdmap_opcode(&seg->headers.ddp);
	u16 fault = weng_mem_check(qp, access);

	if (fault)
		return fault;
	/* Or a peer could leave the sink of a later Read as it was, and have it pass for data. */
	if (placed && opcode == RDMAP_READ_RESPONSE && placed->read != qp->requester.tail)
		return WEFT_TERM_INVALID_STAG;
	if (placed)
		return 0;
	return opcode == RDMAP_WRITE ? place_around_runs(qp, *access, &seg->payload) :
				       weng_mem_place(qp, access, &seg->payload);
}
