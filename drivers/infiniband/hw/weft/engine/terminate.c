// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Terminate messages: sending ours, and tracing the peer's to the request that drew it. */
#include "internal.h"

#define TERMINATE_BARE_LEN	offsetof(struct rdmap_terminate, segment_length)
#define TERMINATE_ECHO_AT	offsetof(struct rdmap_terminate, segment)
/* siw's bit fields put M, D and R here on little-endian hosts. */
#define SIW_ECHO_BITS		0x07
#define SIW_ECHO_DDP		0x02

/* Stops the queue pair, and returns the Terminate to fill in if one is to be sent. */
static struct rdmap_terminate *terminate_begin(struct weng_qp *qp, u16 code)
{
	union rdmap_body *body;

	lockdep_assert_held(&qp->lock);
	if (qp->state == WENG_QP_STOPPED)
		return NULL;
	weng_qp_stop(qp, WEFT_CAUSE_LOCAL | code);
	if (!qp->tx.allowed || qp->tx.finished)
		return NULL;

	weng_env_count(qp->eng, WEFT_COUNT_TERMINATES_SENT, 1);
	body = weng_ddp_begin_untagged(qp, WENG_FROM_ENGINE, RDMAP_TERMINATE, DDP_QUEUE_TERMINATE,
				       TERMINATE_BARE_LEN);
	body->terminate = (struct rdmap_terminate) { .code = cpu_to_be16(code) };
	return &body->terminate;
}

static void terminate_echo(struct weng_qp *qp, u16 code, const struct ddp_header *header,
			   u32 length, const struct rdmap_read_request *read)
{
	struct rdmap_terminate *terminate = terminate_begin(qp, code);
	u32 echoed = ddp_header_len(header);

	if (!terminate)
		return;
	terminate->echo = RDMAP_ECHO_LENGTH | RDMAP_ECHO_DDP;
	terminate->segment_length = cpu_to_be16(length);
	terminate->segment = *header;
	if (read) {
		terminate->echo |= RDMAP_ECHO_READ;
		terminate->read = *read;
		echoed += sizeof(*read);
	}
	qp->tx.message.headers_len = DDP_UNTAGGED_LEN + TERMINATE_ECHO_AT + echoed;
}

/* For a fault that no segment can be trusted to show. Only the first fault counts. */
void weng_terminate(struct weng_qp *qp, u16 code)
{
	terminate_begin(qp, code);
}

void weng_terminate_segment(struct weng_qp *qp, u16 code, const struct weng_segment *seg)
{
	terminate_echo(qp, code, &seg->headers.ddp, seg->length, NULL);
}

/* For a well-formed Read or atomic that cannot be served. Only a Read's header is echoed. */
void weng_terminate_request(struct weng_qp *qp, u16 code, const struct rdmap_headers *request)
{
	const union rdmap_body *body = &request->body;

	if (rdmap_opcode(&request->ddp) == RDMAP_READ_REQUEST)
		terminate_echo(qp, code, &request->ddp, DDP_UNTAGGED_LEN + sizeof(body->read),
			       &body->read);
	else
		terminate_echo(qp, code, &request->ddp, DDP_UNTAGGED_LEN + sizeof(body->atomic),
			       NULL);
}

/* The end of the entries of which something may have reached the peer. */
static u32 sq_started_end(const struct weng_qp *qp)
{
	return qp->sq.next + (qp->tx.message.origin == WENG_FROM_SQ);
}

/* Entries are read from the ring again: a consumer that changes them misleads only itself. */
static const struct weft_send_entry *sq_entry(const struct weng_qp *qp, u32 index)
{
	return weft_ring_entry(&qp->sq.ring, index);
}

/* Whether the entry at @index is a Write whose last segment has yet to go. */
static bool is_partial_write(const struct weng_qp *qp, u32 index)
{
	return index == qp->sq.next && rdmap_opcode(&qp->tx.message.headers.ddp) == RDMAP_WRITE;
}

static bool find_write(const struct weng_qp *qp, const struct ddp_tagged *echo, u32 *index)
{
	for (*index = qp->sq.done; *index != sq_started_end(qp); ++*index) {
		const struct weft_send_entry *entry = sq_entry(qp, *index);
		u64 offset = be64_to_cpu(echo->to) - le64_to_cpu(entry->addr);
		u32 sent = is_partial_write(qp, *index) ? qp->tx.message.sent :
							  le32_to_cpu(entry->length) ?: 1;

		if ((entry->opcode == WEFT_OP_WRITE || entry->opcode == WEFT_OP_WRITE_IMMEDIATE) &&
		    le32_to_cpu(entry->stag) == be32_to_cpu(echo->stag) && offset < sent)
			return true;
	}
	return false;
}

/* Counts back from the last MSN that was used. */
static bool find_send(const struct weng_qp *qp, u32 wanted, u32 *index)
{
	u32 msn = qp->tx.msn[DDP_QUEUE_SEND];

	for (*index = sq_started_end(qp); (*index)-- != qp->sq.done;) {
		u8 opcode = sq_entry(qp, *index)->opcode;

		if (opcode != WEFT_OP_SEND && opcode != WEFT_OP_SEND_INVALIDATE &&
		    (opcode != WEFT_OP_WRITE_IMMEDIATE || is_partial_write(qp, *index)))
			continue;
		if (msn-- == wanted)
			return true;
	}
	return false;
}

static bool find_request(const struct weng_qp *qp, u32 wanted, u32 *index)
{
	u32 age = wanted - weng_oldest_awaited_msn(qp);

	if (age >= weng_nr_awaited(qp))
		return false;
	*index = weng_awaited_sq_index(qp, age);
	return age || !qp->requester.oldest.is_rtr;
}

/* Finds the uncompleted entry that an echoed header came from. */
static bool find_refused(const struct weng_qp *qp, const struct ddp_header *echo, u32 *index)
{
	u32 msn = be32_to_cpu(echo->untagged.msn);

	if (echo->ddp_control & DDP_TAGGED)
		return rdmap_opcode(echo) == RDMAP_WRITE && find_write(qp, &echo->tagged, index);

	switch (be32_to_cpu(echo->untagged.queue)) {
	case DDP_QUEUE_SEND:
		return find_send(qp, msn, index);
	case DDP_QUEUE_REQUEST:
		return find_request(qp, msn, index);
	default:
		return false;
	}
}

/*
 * siw swaps the layer and the type on little-endian hosts. Its echo bits give it
 * away. Without an echo, a code does that is an MPA error and no RDMAP one.
 */
static void undo_siw_layout(struct rdmap_terminate *terminate)
{
	u16 code = be16_to_cpu(terminate->code);
	bool siw = terminate->echo ? !(terminate->echo & ~SIW_ECHO_BITS) :
		   code > WEFT_TERM_OPERATION && code < WEFT_TERM_RDMAP_VERSION;

	if (!siw)
		return;
	terminate->code = cpu_to_be16((code & 0x0f00) << 4 | (code & 0xf000) >> 4 | (code & 0xff));
	terminate->echo = terminate->echo & SIW_ECHO_DDP ? RDMAP_ECHO_DDP : 0;
}

static void blame_refused(struct weng_qp *qp, const struct rdmap_terminate *terminate)
{
	u16 code = be16_to_cpu(terminate->code);
	enum weft_wc_status status = weft_terminate_status(code);
	u32 index;

	if (!find_refused(qp, &terminate->segment, &index))
		return;
	/* RFC 7306 has no better code for a misaligned target. */
	if (code == WEFT_TERM_STREAM_FAULT && weng_op_is_atomic(sq_entry(qp, index)->opcode))
		status = WEFT_WC_REMOTE_REQUEST;
	weng_sq_blame(qp, index, status);
}

void weng_terminate_received(struct weng_qp *qp, struct weng_segment *seg)
{
	struct rdmap_terminate terminate = {};
	u32 len = min_t(u32, seg->payload_len, sizeof(terminate));

	weng_span_read(&seg->payload, &terminate, len);
	barrier();
	if (len < TERMINATE_BARE_LEN)
		terminate = (struct rdmap_terminate) { .code = cpu_to_be16(WEFT_TERM_UNSPECIFIED) };
	undo_siw_layout(&terminate);

	if (terminate.echo & RDMAP_ECHO_DDP &&
	    len >= TERMINATE_ECHO_AT + ddp_header_len(&terminate.segment))
		blame_refused(qp, &terminate);
	weng_env_count(qp->eng, WEFT_COUNT_TERMINATES_RECEIVED, 1);
	weng_qp_stop(qp, WEFT_CAUSE_PEER | be16_to_cpu(terminate.code));
}
