// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* DDP over SCTP, inbound: puts chunks in order, and holds them to RFC 5043 section 6. */
#include "ddp_early.h"
#include "sctp.h"

/*
 * The memory for chunks that wait. A sender keeps all that follows a lost chunk
 * until that is acknowledged, so an honest one stays within its send buffer.
 */
#define MAX_COST		(4 * 1024 * 1024)
/* No consumer has agreed to the session yet. */
#define MAX_COST_UNACCEPTED	(16 * 1024)
/* From here on, a session that waits for its consumer has the host stop reading. */
#define FULL_COST		(1024 * 1024)
/* A record, and its share of the index. */
#define RECORD_COST		128
/* Twice the gap that Linux's SCTP takes chunks beyond. */
#define MAX_MISSING		8192
/* So that a stranger cannot have a node of the index for each chunk. */
#define MAX_MISSING_UNACCEPTED	64

#define OUT_OF_SEQUENCE		"it sent a chunk that may not come at that point"

/* A chunk that is ahead of its turn, or that the consumer is not ready for. */
struct record {
	struct weng_chunk *whole;	/* NULL if its payload is in place */
	struct weng_placed placed;
};

void weng_session_init(struct weng_session *session, bool responder)
{
	*session = (struct weng_session) { .responder = responder };
	xa_init(&session->waiting);
}

static u32 record_cost(const struct record *record)
{
	const struct weng_chunk *whole = record->whole;

	return RECORD_COST + (whole ? roundup_pow_of_two(weng_chunk_size(whole->length)) : 0);
}

static void record_free(struct weng_session *session, struct record *record)
{
	session->cost -= record_cost(record);
	kvfree(record->whole);
	kfree(record);
	if (--session->nr_waiting)
		return;
	kfree(session->early);
	session->early = NULL;
}

static void session_end(struct weng_session *session)
{
	struct record *record;
	unsigned long ssn;

	session->ended = true;
	session->stalled = false;
	xa_for_each(&session->waiting, ssn, record)
		record_free(session, xa_erase(&session->waiting, ssn));
	if (session->qp)
		weng_qp_stream_ended(session->qp, session->in_order);
}

/* Returns 0, for a chunk that has been dealt with. */
static int session_fail(struct weng_session *session, const char *fault)
{
	session->fault = fault;
	session_end(session);
	return 0;
}

void weng_session_detach(struct weng_session *session)
{
	session->qp = NULL;
	session_end(session);
}

void weng_session_destroy(struct weng_session *session)
{
	weng_session_detach(session);
	xa_destroy(&session->waiting);
	kfree(session->opening);
}

/* 0, which is no code, for anything but a control chunk of a legal length. */
static u16 control_code(const struct weng_chunk *chunk)
{
	u16 code;

	if (chunk->ppid != WENG_PPID_CONTROL || chunk->length < WEFT_SESSION_HEADER_LEN ||
	    chunk->length > WEFT_SESSION_HEADER_LEN + WEFT_SESSION_PRIVATE_MAX)
		return 0;
	code = get_unaligned_be16(chunk->data + WENG_SSN_LEN);
	return code == WEFT_SESSION_TERMINATE && chunk->length > WEFT_SESSION_HEADER_LEN ? 0 : code;
}

bool weng_chunk_initiates(const struct weng_chunk *chunk)
{
	return weft_session_code_is_request(control_code(chunk)) &&
	       !get_unaligned_be16(chunk->data);
}

static int take_opening(struct weng_session *session, const struct weng_chunk *chunk)
{
	u16 code = control_code(chunk);

	if (!(session->responder ? weft_session_code_is_request(code) :
				   weft_session_code_is_reply(code)))
		return session_fail(session, OUT_OF_SEQUENCE);

	session->opening = kmalloc(chunk->length, GFP_KERNEL);
	if (!session->opening)
		return -ENOMEM;
	memcpy(session->opening, chunk->data, chunk->length);
	put_unaligned_be16(chunk->length - WEFT_SESSION_HEADER_LEN, session->opening);
	session->opening_len = chunk->length;
	return 0;
}

/* Returns false if the segment has to be offered again. */
static bool pass_up(struct weng_qp *qp, const u8 *segment, u32 length)
{
	struct weng_segment *seg = &qp->rx.segment;

	lockdep_assert_held(&qp->lock);
	if (qp->state == WENG_QP_STOPPED)
		return true;
	if (qp->rx.held)
		return false;
	if (unlikely(!qp->tx.allowed))
		weng_qp_first_fpdu(qp);

	seg->length = length;
	seg->payload = (struct weng_span) { (u8 *)segment, WENG_NO_HOLE };
	if (!weng_ddp_receive(qp, seg)) {
		WRITE_ONCE(qp->rx.held, true);
		return false;
	}
	qp->rx.position += WENG_SSN_LEN + length;
	weng_env_count(qp->eng, WEFT_COUNT_RX_FPDUS, 1);
	weng_env_count(qp->eng, WEFT_COUNT_RX_BYTES, WENG_SSN_LEN + length);
	return true;
}

/* With @placed, @segment is only the header. */
static int take_segment(struct weng_session *session, const u8 *segment, u32 length,
			const struct weng_placed *placed)
{
	struct weng_qp *qp = session->qp;
	bool taken;

	if (!qp)
		return -EAGAIN;
	weng_qp_lock(qp);
	weng_early_begin_turn(qp, session->early, placed);
	taken = pass_up(qp, segment, length);
	weng_early_end_turn(qp, session->next_in, taken);
	weng_qp_unlock(qp);
	return taken ? 0 : -EAGAIN;
}

/* For the chunk whose turn it is. -EAGAIN if it must wait all the same. */
static int take_chunk(struct weng_session *session, const struct weng_chunk *chunk)
{
	if (control_code(chunk) == WEFT_SESSION_TERMINATE) {
		session->in_order = true;
		session_end(session);
		return 0;
	}
	if (!session->opening)
		return take_opening(session, chunk);
	if (chunk->ppid != WENG_PPID_SEGMENT)
		return session_fail(session, OUT_OF_SEQUENCE);
	return take_segment(session, chunk->data + WENG_SSN_LEN, chunk->length - WENG_SSN_LEN,
			    NULL);
}

static int take_record(struct weng_session *session, const struct record *record)
{
	const struct weng_placed *placed = &record->placed;

	if (record->whole)
		return take_chunk(session, record->whole);
	return take_segment(session, (const u8 *)&placed->header, placed->length, placed);
}

/* Delivers what has waited. While the session is stalled, the host calls this on each wake. */
void weng_session_resume(struct weng_session *session)
{
	struct record *record;

	session->stalled = false;
	while (session->nr_waiting && (record = xa_load(&session->waiting, session->next_in))) {
		session->stalled = take_record(session, record);
		if (session->stalled || session->ended)
			return;
		record_free(session, xa_erase(&session->waiting, session->next_in++));
	}
	if (session->lost && !session->ended)
		session_end(session);
}

/* Nothing passes a chunk that waits for its consumer: that holds the stream, as over TCP. */
static bool place_early(struct weng_session *session, const struct weng_chunk *chunk, u16 ssn,
			struct weng_placed *placed)
{
	bool done;

	if (!session->qp || session->stalled || chunk->ppid != WENG_PPID_SEGMENT)
		return false;
	session->early = session->early ?: kzalloc(sizeof(*session->early), GFP_KERNEL);
	if (!session->early)
		return false;

	weng_qp_lock(session->qp);
	done = weng_early_place(session->qp, session->early, chunk->data + WENG_SSN_LEN,
				chunk->length - WENG_SSN_LEN, ssn, placed);
	weng_qp_unlock(session->qp);
	return done;
}

static int record_keep_whole(struct weng_session *session, struct record *record,
			     const struct weng_chunk *chunk)
{
	size_t size = sizeof(*chunk) + chunk->length;

	record->whole = kvmalloc(size, GFP_KERNEL);
	if (!record->whole)
		return -ENOMEM;
	memcpy(record->whole, chunk, size);
	session->cost += record_cost(record) - RECORD_COST;
	return 0;
}

static bool is_unaccepted(const struct weng_session *session)
{
	return session->responder && !session->qp;
}

/* The record comes first, so that nothing is placed that could not be remembered. */
static int session_keep(struct weng_session *session, const struct weng_chunk *chunk, u16 ssn)
{
	struct record *record = kzalloc(sizeof(*record), GFP_KERNEL);

	if (!record || xa_insert(&session->waiting, ssn, record, GFP_KERNEL)) {
		kfree(record);
		return -ENOMEM;
	}
	session->nr_waiting++;
	session->cost += RECORD_COST;
	if ((ssn == session->next_in || !place_early(session, chunk, ssn, &record->placed)) &&
	    record_keep_whole(session, record, chunk)) {
		record_free(session, xa_erase(&session->waiting, ssn));
		return -ENOMEM;
	}

	session->stalled |= ssn == session->next_in;
	session->terminate_waits |= control_code(chunk) == WEFT_SESSION_TERMINATE;
	if (session->cost > (is_unaccepted(session) ? MAX_COST_UNACCEPTED : MAX_COST))
		return session_fail(session, "too much of what it sent had to wait for its turn");
	return 0;
}

/* Nothing may overtake an Initiate. */
static bool ssn_is_plausible(struct weng_session *session, u16 ssn)
{
	u32 missing = is_unaccepted(session) ? MAX_MISSING_UNACCEPTED : MAX_MISSING;
	u16 ahead = ssn - session->next_in;

	if (session->responder && !session->opening)
		return !ahead;
	return ahead <= min_t(u32, session->nr_waiting + missing, WENG_MAX_IN_FLIGHT) &&
	       !(session->nr_waiting && xa_load(&session->waiting, ssn));
}

/* Takes a chunk as it arrives. If this returns -ENOMEM, the host offers it again. */
int weng_session_receive(struct weng_session *session, const struct weng_chunk *chunk)
{
	int err = -EAGAIN;
	u16 ssn;

	if (session->ended)
		return 0;
	if (!chunk->ppid || chunk->length < WENG_SSN_LEN)
		return session_fail(session, "it sent a chunk that is not one of DDP's");
	ssn = get_unaligned_be16(chunk->data);
	if (!ssn_is_plausible(session, ssn))
		return session_fail(session, "it sent a DDP-SSN twice, or one that is far off");

	if (ssn == session->next_in)
		err = take_chunk(session, chunk);
	if (err)
		return err == -EAGAIN ? session_keep(session, chunk, ssn) : err;
	session->next_in++;
	weng_session_resume(session);
	return 0;
}

/* If so, the host should offer nothing until weng_session_resume() has changed that. */
bool weng_session_is_full(const struct weng_session *session)
{
	return session->stalled && session->cost >= FULL_COST;
}

/* The association is gone. What has come in order is still delivered. */
void weng_session_lose(struct weng_session *session)
{
	session->lost = true;
	weng_session_resume(session);
}

/* For just after weng_qp_attach(). RFC 6581 section 7: either side may send first. */
void weng_session_attach(struct weng_session *session, struct weng_qp *qp,
			 const struct weft_mpa_terms *terms)
{
	weng_qp_lock(qp);
	qp->tx.allowed |= !terms->rtr;
	qp->tx.nudge_at_ms = 0;
	weng_qp_unlock(qp);

	session->qp = qp;
	if (session->ended)
		weng_qp_stream_ended(qp, session->in_order);
}
