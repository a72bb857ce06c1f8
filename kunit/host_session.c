// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The test host's part in DDP over SCTP: a session for a queue pair, and its chunks. */
#include "host.h"

/* For just after weng_qp_attach(). Both directions go on from @ssn. */
void host_open_session(struct host_qp *qp, const struct weft_mpa_terms *terms, u16 ssn)
{
	bool responder = terms->flags & WEFT_MPA_RESPONDER;
	u8 opening[] = { 0, 0, 0, responder ? WEFT_SESSION_INITIATE : WEFT_SESSION_ACCEPT };
	struct weng_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	must(session);
	qp->session = session;
	weng_session_init(session, responder);
	must_equal(host_offer_chunk(qp, WENG_PPID_CONTROL, opening, sizeof(opening)), 0);
	session->next_in = ssn;
	session->next_out = ssn;
	weng_session_attach(session, &qp->core, terms);
}

void host_close_session(struct host_qp *qp)
{
	if (!qp->session)
		return;
	weng_session_destroy(qp->session);
	must(!qp->session->cost && !qp->session->nr_waiting && !qp->session->early);
	kfree(qp->session);
	qp->session = NULL;
}

/* Offers it from a buffer that a sanitizer can guard. Returns an errno. */
int host_offer_chunk(struct host_qp *qp, u16 ppid, const u8 *data, u32 len)
{
	struct weng_chunk *chunk = kvmalloc(sizeof(*chunk) + len, GFP_KERNEL);
	int err;

	if (!chunk)
		return -ENOMEM;
	chunk->length = len;
	chunk->ppid = ppid;
	memcpy(chunk->data, data, len);
	err = weng_session_receive(qp->session, chunk);
	kvfree(chunk);
	weng_qp_notify(&qp->core);
	return err;
}
