// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reads an association's chunks, and gives each to the session of its stream. */
#include "sctp.h"

/* One turn of an association, after which its senders and the others get theirs. */
#define READS_PER_TURN		256
#define OCTETS_PER_TURN		SZ_1M
/* The buffer grows as a chunk needs, and is given back when the chunks have stopped. */
#define INPUT_MIN		SZ_2K
#define INPUT_MAX		SZ_64K
#define INPUT_GROWTH		8
#define INPUT_KEPT		HZ
/* Per association (RFC 5043 section 6.4). */
#define MAX_UNDECIDED		128

static void session_announce(struct weft_session *session)
{
	struct weft_association *assoc = session->assoc;

	session->announced = true;
	if (assoc->nr_undecided == MAX_UNDECIDED) {
		weft_association_complain(assoc, WEFT_COUNT_STARTUP_OVERFLOWS,
					  "over " __stringify(MAX_UNDECIDED)
					  " of its Initiates are unanswered; have it send fewer at once");
	} else if (weft_sctp_announce(session)) {
		weft_session_own(session);
		session->undecided = true;
		assoc->nr_undecided++;
		return;
	}
	weft_session_disown(session, true);
}

/* Acts on whatever the engine has made of a session. It may be gone afterwards. */
void weft_session_follow_up(struct weft_session *session)
{
	struct weft_association *assoc = session->assoc;
	struct weng_session *core = &session->core;
	bool faulty = core->fault;

	lockdep_assert_held(&assoc->mutex);
	if (weng_session_is_full(core)) {
		assoc->full = session;
	} else if (assoc->full == session) {
		assoc->full = NULL;
		weft_association_kick(assoc);
	}
	if (unlikely(faulty)) {
		weft_association_complain(assoc, WEFT_COUNT_PROTOCOL_ERRORS, core->fault);
		core->fault = NULL;
		session->faulty = true;
	}

	if (likely(core->qp)) {
		weng_qp_notify(core->qp);
		return;
	}
	if (core->opening || core->ended)
		weft_session_tell_driver(session);
	if (core->ended)
		weft_session_finish(session, faulty);
	else if (core->responder && core->opening && !session->announced)
		session_announce(session);
}

/* The peer need not answer our Terminate before it uses the stream again. */
static bool session_is_over(const struct weft_session *session)
{
	return session->core.ended || session->core.terminate_waits ||
	       (session->finished && !session->terminate_due);
}

static void session_supersede(struct weft_session *session)
{
	xa_erase(&session->assoc->sessions, session->stream);
	session->finished = true;
	weft_session_drop_output(session);
	weng_session_lose(&session->core);
	weft_session_follow_up(session);
}

/* NULL for a chunk that is left over from a session that has ended. */
static struct weft_session *session_for(struct weft_association *assoc, u16 stream,
					const struct weng_chunk *chunk)
{
	struct weft_session *session = xa_load(&assoc->sessions, stream);
	bool initiates = assoc->listener && weng_chunk_initiates(chunk);

	if (likely(session) && !(initiates && session_is_over(session)))
		return session;
	if (session)
		session_supersede(session);
	if ((!initiates && test_bit(stream, assoc->spent)) || assoc->closing ||
	    weft_association_is_mute(assoc))
		return NULL;
	return weft_session_create(assoc, stream) ?: ERR_PTR(-ENOMEM);
}

static int input_offer(struct weft_association *assoc)
{
	struct weft_session *session;
	int err;

	if (assoc->input_stream >= assoc->survey.nr_streams) {
		weft_association_complain(assoc, WEFT_COUNT_PROTOCOL_ERRORS,
					  "it has more streams outbound than inbound");
		return -EPROTO;
	}
	if (assoc->input_too_long)
		assoc->input->ppid = 0;
	session = session_for(assoc, assoc->input_stream, assoc->input);
	if (IS_ERR_OR_NULL(session))
		return PTR_ERR_OR_ZERO(session);

	err = weng_session_receive(&session->core, assoc->input);
	weft_session_follow_up(session);
	return err;
}

static u32 input_room(const struct weft_association *assoc)
{
	return assoc->input ? assoc->input_size - sizeof(*assoc->input) - assoc->input->length : 0;
}

/* What is longer than any chunk that SCTP sends whole is read on, but not kept. */
static int input_make_room(struct weft_association *assoc)
{
	struct weng_chunk *old = assoc->input;
	u32 size = old ? min(assoc->input_size * INPUT_GROWTH, INPUT_MAX) : INPUT_MIN;
	struct weng_chunk *larger;

	if (old && assoc->input_size == INPUT_MAX) {
		assoc->input_too_long = true;
		old->length = 0;
		return 0;
	}
	larger = kvmalloc(size, GFP_KERNEL);
	if (!larger)
		return -ENOMEM;
	larger->length = 0;
	if (old)
		memcpy(larger, old, assoc->input_size);
	kvfree(old);
	assoc->input = larger;
	assoc->input_size = size;
	return 0;
}

/* Reads on in the chunk under way, and returns how much. */
static int input_read(struct weft_association *assoc)
{
	int len = input_room(assoc) ? 0 : input_make_room(assoc);
	struct weng_chunk *chunk = assoc->input;

	if (!len)
		len = weft_sctp_receive(assoc->sock, chunk->data + chunk->length, input_room(assoc),
					&assoc->input_stream, &chunk->ppid, &assoc->input_whole);
	if (len > 0)
		chunk->length += len;
	return len;
}

static int input_finish_chunk(struct weft_association *assoc)
{
	int err = input_offer(assoc);

	if (err)
		return err;
	assoc->input->length = 0;
	assoc->input_whole = false;
	assoc->input_too_long = false;
	assoc->input_kept_until = jiffies + INPUT_KEPT;
	return 0;
}

/* Returns 0 if the turn is over with more to read. That can be in mid-chunk. */
static int input_take_turn(struct weft_association *assoc)
{
	for (u32 reads = 0, octets = 0; reads < READS_PER_TURN && octets < OCTETS_PER_TURN;
	     reads++) {
		int len, err;

		if (assoc->full)
			return -EBUSY;
		len = assoc->input_whole ? 0 : input_read(assoc);
		if (len < 0)
			return len;
		err = assoc->input_whole ? input_finish_chunk(assoc) : 0;
		if (err)
			return err;
		octets += len;
	}
	return 0;
}

static void input_give_back(struct weft_association *assoc)
{
	if (!assoc->input || assoc->input->length)
		return;
	if (time_before(jiffies, assoc->input_kept_until)) {
		weft_association_kick_at(assoc, assoc->input_kept_until);
		return;
	}
	kvfree(assoc->input);
	assoc->input = NULL;
}

/* Returns true if it has taken all that there is, or ever will be. */
bool weft_association_read(struct weft_association *assoc)
{
	int err;

	lockdep_assert_held(&assoc->mutex);
	err = input_take_turn(assoc);
	input_give_back(assoc);

	switch (err) {
	case 0:
		weft_association_kick(assoc);
		return false;
	case -ENOMEM:
		weft_association_retry(assoc);
		return false;
	case -EBUSY:
		return false;
	case -EAGAIN:
		return true;
	default:
		weft_association_fail(assoc, err);
		return true;
	}
}
