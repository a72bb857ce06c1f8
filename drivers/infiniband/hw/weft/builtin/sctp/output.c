// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends the chunks of an association's sessions, which take turns at its send buffer. */
#include "sctp.h"

/* Sends the chunks at @data, moving @len down as they go. */
static int send_chunks(struct weft_session *session, const u8 *data, u32 *len)
{
	struct weft_association *assoc = session->assoc;

	for (const u8 *end = data + *len; *len;) {
		const struct weng_chunk *chunk = (const void *)(end - *len);
		int err = weft_sctp_send(assoc->sock, session->stream, chunk);

		if (err)
			return err;
		assoc->sent += chunk->length;
		if (chunk->ppid == WENG_PPID_CONTROL)
			session->control_end = assoc->sent;
		*len -= weng_chunk_size(chunk->length);
	}
	return 0;
}

static int send_unsent(struct weft_session *session)
{
	struct bio_vec *unsent = &session->unsent;
	u32 len = unsent->bv_len;
	int err;

	if (!len)
		return 0;
	err = send_chunks(session, bvec_virt(unsent), &unsent->bv_len);
	unsent->bv_offset += len - unsent->bv_len;
	if (!err)
		put_page(unsent->bv_page);
	return err;
}

static int send_own(struct weft_session *session)
{
	u32 len = session->own_len;
	int err = send_chunks(session, session->own, &session->own_len);

	memmove(session->own, session->own + len - session->own_len, session->own_len);
	return err;
}

static struct weng_chunk *own_end(struct weft_session *session)
{
	return (void *)(session->own + session->own_len);
}

/* -EBUSY while the Terminate could overtake the control chunk before it (RFC 5043 section 6.6). */
static int session_send(struct weft_session *session)
{
	struct weft_association *assoc = session->assoc;
	int err = send_unsent(session) ?: send_own(session);

	if (err || likely(!session->terminate_due))
		return err;
	if (session->control_end &&
	    weft_sctp_may_hold(assoc->sock, assoc->sent - session->control_end))
		return -EBUSY;
	session->terminate_due = false;
	session->own_len = weng_session_terminate(&session->core, own_end(session));
	return send_own(session);
}

void weft_session_drop_output(struct weft_session *session)
{
	if (session->unsent.bv_len)
		put_page(session->unsent.bv_page);
	session->unsent.bv_len = 0;
	session->own_len = 0;
	session->terminate_due = false;
	list_del_init(&session->sender_node);
}

/* The socket's callback says when there is room again. For all else there is a timer. */
static void association_await(struct weft_association *assoc, int err)
{
	WRITE_ONCE(assoc->wants_room, err == -EAGAIN);
	smp_mb(); /* so that either this or association_woken() sees the room */
	if (err != -EAGAIN || weft_sctp_has_room(assoc->sock))
		weft_association_retry(assoc);
}

/* Sends what it can, and wakes the runners that may go on, other than that of @caller. */
void weft_association_send(struct weft_association *assoc, const struct weft_session *caller)
{
	struct weft_session *session, *next;

	lockdep_assert_held(&assoc->mutex);
	WRITE_ONCE(assoc->wants_room, false);
	list_for_each_entry_safe(session, next, &assoc->senders, sender_node) {
		int err = weft_association_is_mute(assoc) ? 0 : session_send(session);

		if (err == -EAGAIN || err == -ENOMEM || err == -EBUSY) {
			association_await(assoc, err);
			if (err == -EBUSY)
				continue;
			return;
		}
		if (err && !weft_association_is_mute(assoc)) {
			weft_association_fail(assoc, err);
			weft_association_kick(assoc);
		}

		weft_session_drop_output(session);
		if (session == caller)
			continue;
		if (session->base.runner)
			weng_env_wake(&session->base.runner->qp);
		weft_session_reap(session);
	}
}

/* Returns whether all of its output has gone. */
static bool session_flush(struct weft_session *session)
{
	struct weft_association *assoc = session->assoc;

	if (list_empty(&session->sender_node))
		list_add_tail(&session->sender_node, &assoc->senders);
	if (!assoc->wants_room)
		weft_association_send(assoc, session);
	return list_empty(&session->sender_node);
}

/* A session has one start-up frame at most. */
void weft_session_send_opening(struct weft_session *session, const struct weft_cmd_stream *cmd)
{
	u32 len = min_t(u32, le32_to_cpu(cmd->length), sizeof(cmd->data));

	if (!len || session->finished || session->core.next_out)
		return;
	session->own_len = weng_session_open(&session->core, own_end(session), cmd->data, len);
	session_flush(session);
}

/* Frames one burst and sends it. burst->more says whether to go on at once. */
void weft_session_send_burst(struct weft_stream *base, struct weng_burst *burst)
{
	struct weft_session *session = to_session(base);
	struct weft_sctp_survey path = {};
	struct weft_stage stage;

	if (session->finished || !list_empty(&session->sender_node) ||
	    weft_association_is_mute(session->assoc))
		return;
	weft_sctp_survey(session->assoc->sock, &path);
	/* SCTP copies each chunk, so the whole page is mostly free again. */
	if (!weft_stage_begin(&stage, base->runner, burst, SZ_64K))
		return;
	burst->mss = path.mss;
	weng_session_transmit(&session->core, burst);
	weft_stage_end(&stage, &session->unsent);

	if (burst->length && !session_flush(session))
		burst->more = false;
}

/* Its queue pair has stopped, perhaps with a Terminate to send. */
void weft_session_take_last_words(struct weft_session *session)
{
	struct weng_burst burst = {
		.buffer = (u8 *)own_end(session),
		.room = WENG_LAST_FPDU_MAX,
	};

	if (session->finished)
		return;
	weng_session_transmit(&session->core, &burst);
	session->own_len += burst.length;
}

/* Ends its output. It may be gone afterwards. */
void weft_session_finish(struct weft_session *session, bool terminate)
{
	if (!session->finished) {
		session->finished = true;
		session->terminate_due = terminate;
		session_flush(session);
	}
	weft_session_reap(session);
}
