// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* SCTP as a transport: a session in the hands of a port, the driver, and then a runner. */
#include "sctp.h"

struct weft_session *weft_session_create(struct weft_association *assoc, u16 stream)
{
	struct weft_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	lockdep_assert_held(&assoc->mutex);
	if (!session || xa_insert(&assoc->sessions, stream, session, GFP_KERNEL)) {
		kfree(session);
		return NULL;
	}
	__set_bit(stream, assoc->spent);
	session->assoc = assoc;
	session->stream = stream;
	INIT_LIST_HEAD(&session->sender_node);
	weng_session_init(&session->core, assoc->listener);
	return session;
}

/* Frees a session that has neither an owner nor output. */
void weft_session_reap(struct weft_session *session)
{
	struct weft_association *assoc = session->assoc;

	lockdep_assert_held(&assoc->mutex);
	if (session->owned || !list_empty(&session->sender_node))
		return;
	/* Another may have its stream by now. */
	xa_cmpxchg(&assoc->sessions, session->stream, session, NULL, 0);
	weng_session_destroy(&session->core);
	kfree(session);
}

void weft_session_own(struct weft_session *session)
{
	session->owned = true;
	session->assoc->nr_owned++;
}

void weft_session_tell_driver(struct weft_session *session)
{
	if (session->known_to_driver)
		weng_source_raise(&session->base.events, WEFT_EVENT_STREAM);
}

static void session_leave_driver(struct weft_session *session)
{
	if (session->known_to_driver)
		weng_source_cancel(&session->base.events);
	session->known_to_driver = false;
	session->assoc->nr_undecided -= session->undecided;
	session->undecided = false;
}

/* From here on it frees itself, perhaps at once. */
void weft_session_disown(struct weft_session *session, bool terminate)
{
	struct weft_association *assoc = session->assoc;

	lockdep_assert_held(&assoc->mutex);
	session_leave_driver(session);
	session->base.runner = NULL;
	weng_session_detach(&session->core);
	if (assoc->full == session)
		assoc->full = NULL;
	assoc->nr_owned -= session->owned;
	session->owned = false;
	weft_association_kick(assoc);
	weft_session_finish(session, terminate);
}

/* For an owned session, which is disowned if this fails. */
int weft_session_hand_to_driver(struct weft_session *session, u32 id)
{
	int err = weft_stream_register(&session->base, session->assoc->link, id);

	if (err)
		weft_session_disown(session, session->core.responder);
	else
		session->known_to_driver = true;
	return err;
}

static int stream_connect(struct weft_link *link, u32 id, const struct weft_cmd_open *open)
{
	struct socket *sock = weft_sctp_bind(link, open, false);
	struct weft_association *assoc;
	struct weft_session *session;
	int err = -ENOMEM;

	if (IS_ERR(sock))
		return PTR_ERR(sock);
	assoc = weft_association_create(link, sock, 0);
	if (!assoc)
		return -ENOMEM;

	session = weft_session_create(assoc, 0);
	if (session) {
		weft_session_own(session);
		err = weft_session_hand_to_driver(session, id);
	}
	if (!err)
		assoc->error = weft_socket_connect(link, sock, &open->remote);
	weft_association_unlock(assoc);
	return err;
}

/* A host that has not loaded SCTP answers with ICMP's "protocol unreachable". */
static int association_error(const struct weft_association *assoc)
{
	return assoc->error == -ENOPROTOOPT ? -ECONNREFUSED : assoc->error ?: -ECONNRESET;
}

static int stream_query(struct weft_stream *base, struct weft_response *resp)
{
	struct weft_association *assoc = to_session(base)->assoc;
	int err = 0;

	weft_association_lock(assoc);
	if (!assoc->ready)
		err = assoc->lost ? association_error(assoc) : -EAGAIN;
	resp->ends.local = assoc->local;
	resp->ends.remote = assoc->remote;
	weft_association_unlock(assoc);
	return err;
}

/* If that fails, the next RECEIVE says so. */
static int stream_send(struct weft_stream *base, const struct weft_cmd_stream *cmd)
{
	struct weft_association *assoc = to_session(base)->assoc;

	weft_association_lock(assoc);
	weft_session_send_opening(to_session(base), cmd);
	weft_association_unlock(assoc);
	return 0;
}

static int session_read_opening(struct weft_session *session, u8 *data, u32 wanted)
{
	const struct weng_session *core = &session->core;
	u32 len = min(wanted, core->opening_len - session->opening_read);

	if (len) {
		memcpy(data, core->opening + session->opening_read, len);
		session->opening_read += len;
		return len;
	}
	if (!core->ended)
		return -EAGAIN;
	if (session->faulty)
		return -EPROTO;
	return core->in_order ? 0 : association_error(session->assoc);
}

static int stream_receive(struct weft_stream *base, u8 *data, u32 wanted)
{
	struct weft_association *assoc = to_session(base)->assoc;
	int len;

	weft_association_lock(assoc);
	len = session_read_opening(to_session(base), data, wanted);
	weft_association_unlock(assoc);
	return len;
}

/* The graceful end is that after a Reject, which is a session's last chunk. */
static void stream_end(struct weft_stream *base, bool gracefully)
{
	struct weft_association *assoc = to_session(base)->assoc;

	weft_association_lock(assoc);
	weft_session_disown(to_session(base),
			    !gracefully && (assoc->listener || to_session(base)->core.next_out));
	weft_association_unlock(assoc);
}

static void stream_attach(struct weft_stream *base, struct weft_runner *runner,
			  const struct weft_cmd_stream *cmd)
{
	struct weft_session *session = to_session(base);

	weft_association_lock(session->assoc);
	weft_association_prove(session->assoc);
	session_leave_driver(session);
	weft_session_send_opening(session, cmd);
	base->runner = runner;
	weng_session_attach(&session->core, &runner->qp, &cmd->terms);
	weft_association_unlock(session->assoc);
}

/* The sessions of an association share its packets, so the last one to be marked decides. */
static void stream_mark(struct weft_stream *base, const struct weft_marking *marking)
{
	weft_socket_mark(to_session(base)->assoc->sock, marking);
}

static void stream_exchange(struct weft_stream *base, struct weng_burst *burst)
{
	struct weft_session *session = to_session(base);

	weft_association_lock(session->assoc);
	if (unlikely(session->core.stalled)) {
		weng_session_resume(&session->core);
		weft_session_follow_up(session);
	}
	weft_take_turn(base, burst, weft_session_send_burst);
	weft_association_unlock(session->assoc);
}

static void stream_finish(struct weft_stream *base)
{
	struct weft_association *assoc = to_session(base)->assoc;

	weft_association_lock(assoc);
	weft_session_finish(to_session(base), true);
	weft_association_unlock(assoc);
}

static void stream_detach(struct weft_stream *base)
{
	struct weft_association *assoc = to_session(base)->assoc;

	weft_association_lock(assoc);
	weft_association_start_idling(assoc);
	weft_session_take_last_words(to_session(base));
	weft_session_disown(to_session(base), true);
	weft_association_unlock(assoc);
}

static const struct weft_transport weft_sctp = {
	.listen = weft_sctp_listen,
	.mark_listener = weft_sctp_mark_listener,
	.unlisten = weft_sctp_unlisten,
	.accept = weft_sctp_accept,
	.connect = stream_connect,
	.query = stream_query,
	.send = stream_send,
	.receive = stream_receive,
	.end = stream_end,
	.attach = stream_attach,
	.mark = stream_mark,
	.exchange = stream_exchange,
	.finish = stream_finish,
	.detach = stream_detach,
};

int weft_sctp_choose(struct weft_link *link)
{
	int err = weft_sctp_probe(link);

	if (!err)
		link->transport = &weft_sctp;
	return err;
}
