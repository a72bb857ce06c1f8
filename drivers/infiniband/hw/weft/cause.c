// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Says why a queue pair stopped: in the counters, the log, and an event for the consumer. */
#include <linux/weft/terminate.h>

#include "cm.h"

static_assert(WEFT_CAUSE_RNIC_LOST == (WEFT_CAUSE_LOST | WEFT_TERM_GLOBAL_FAULT));

static const struct {
	u16 code;
	const char *text;
} terminate_texts[] = {
	{ WEFT_TERM_RDMAP_LOCAL, "a request or a queue failed at the Terminate's sender" },
	{ WEFT_TERM_INVALID_STAG, "invalid STag" },
	{ WEFT_TERM_BOUNDS, "access outside the region" },
	{ WEFT_TERM_RIGHTS, "the region does not allow that access" },
	{ WEFT_TERM_FOREIGN_STAG, "the STag does not belong to this connection" },
	{ WEFT_TERM_WRAP, "the address wraps around" },
	{ WEFT_TERM_FOREIGN_INVALIDATE, "the STag to invalidate is another connection's" },
	{ WEFT_TERM_RDMAP_VERSION, "wrong RDMAP version" },
	{ WEFT_TERM_OPCODE, "unexpected opcode" },
	{ WEFT_TERM_STREAM_FAULT, "misaligned atomic, stray response or other fatal fault" },
	{ WEFT_TERM_GLOBAL_FAULT, "the RNIC failed" },
	{ WEFT_TERM_CANNOT_INVALIDATE, "the STag cannot be invalidated" },
	{ WEFT_TERM_UNSPECIFIED, "malformed message or unspecified error" },
	{ WEFT_TERM_DDP_LOCAL, "the receive buffer is not usable" },
	{ WEFT_TERM_TAGGED_STAG, "invalid STag, or no right to write" },
	{ WEFT_TERM_TAGGED_BOUNDS, "write outside the region" },
	{ WEFT_TERM_TAGGED_FOREIGN, "the STag does not belong to this connection" },
	{ WEFT_TERM_TAGGED_WRAP, "the address wraps around" },
	{ WEFT_TERM_TAGGED_VERSION, "wrong DDP version" },
	{ WEFT_TERM_QUEUE, "invalid queue number" },
	{ WEFT_TERM_NO_BUFFER, "no receive was posted, or too many Reads are outstanding" },
	{ WEFT_TERM_MSN, "message out of sequence" },
	{ WEFT_TERM_OFFSET, "message offset outside the receive buffer, or a gap in it" },
	{ WEFT_TERM_TOO_LONG, "message too long for the receive buffer" },
	{ WEFT_TERM_UNTAGGED_VERSION, "wrong DDP version" },
	{ WEFT_TERM_CONNECTION_LOST, "TCP connection lost" },
	{ WEFT_TERM_CRC, "CRC error: the stream was corrupted on its way" },
	{ WEFT_TERM_MARKER, "a marker disagrees with the frame lengths" },
	{ WEFT_TERM_STARTUP_FRAME, "invalid MPA start-up frame" },
	{ WEFT_TERM_STARTUP_LOCAL, "connection set-up could not be completed" },
	{ WEFT_TERM_INSUFFICIENT_IRD, "more Reads at once were asked for than can be served" },
	{ WEFT_TERM_NO_MATCHING_RTR, "no ready-to-receive message in common" },
};

static const char *terminate_text(u16 code)
{
	for (size_t i = 0; i < ARRAY_SIZE(terminate_texts); i++)
		if (terminate_texts[i].code == code)
			return terminate_texts[i].text;
	return "unknown error";
}

/* The RNIC counts all Terminates, and the faults that MPA finds. */
static void count_own_terminate(struct weft_device *dev, u16 code)
{
	if (weft_terminate_status(code) == WEFT_WC_REMOTE_ACCESS &&
	    code != WEFT_TERM_TAGGED_VERSION)
		weft_count(dev, WEFT_COUNT_ACCESS_ERRORS);
	else if (code == WEFT_TERM_NO_BUFFER || code == WEFT_TERM_TOO_LONG)
		weft_count(dev, WEFT_COUNT_RECEIVE_ERRORS);
	else if (code == WEFT_TERM_RDMAP_LOCAL || code == WEFT_TERM_DDP_LOCAL)
		weft_count(dev, WEFT_COUNT_LOCAL_ERRORS);
	else if ((code & WEFT_TERM_CLASS) != WEFT_TERM_MPA)
		weft_count(dev, WEFT_COUNT_PROTOCOL_ERRORS);
}

/* A lost connection is not logged: it is how many processes end theirs. */
void weft_cause_record(struct weft_qp *qp, u32 cause)
{
	struct weft_device *dev = to_weft(qp->ibqp.device);
	u32 origin = cause & WEFT_CAUSE_ORIGIN;
	u16 code = cause & WEFT_CAUSE_TERMINATE;
	struct sockaddr_storage peer;

	WRITE_ONCE(qp->cause, cause);
	if (origin == WEFT_CAUSE_LOST)
		return;
	trace_weft_terminate(dev->ibdev.name, qp->ibqp.qp_num, cause);
	if (origin != WEFT_CAUSE_PEER)
		count_own_terminate(dev, code);
	else if (weft_terminate_status(code) == WEFT_WC_REMOTE_ACCESS)
		weft_count(dev, WEFT_COUNT_REMOTE_ACCESS_ERRORS);

	/* The connect that failed has said why. */
	if (origin != WEFT_CAUSE_PEER && code >= WEFT_TERM_STARTUP_LOCAL)
		return;
	weft_address_to_sockaddr(dev, &qp->peer, &peer);
	weft_log(dev, &dev->qp_log, "QP %u to %pISpc: %s: %s (Terminate " WEFT_TERMINATE_FORMAT ")",
		 qp->ibqp.qp_num, &peer,
		 origin == WEFT_CAUSE_PEER ? "terminated by the peer" : "terminated by this end",
		 terminate_text(code), weft_terminate_layer(code), weft_terminate_type(code),
		 weft_terminate_code(code));
}

enum ib_event_type weft_cause_event(u32 cause)
{
	switch (weft_terminate_status(cause & WEFT_CAUSE_TERMINATE)) {
	case WEFT_WC_REMOTE_ACCESS:
		return IB_EVENT_QP_ACCESS_ERR;
	case WEFT_WC_REMOTE_REQUEST:
		return IB_EVENT_QP_REQ_ERR;
	default:
		return IB_EVENT_QP_FATAL;
	}
}
