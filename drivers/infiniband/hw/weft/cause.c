// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Says why a queue pair stopped: in words for the log, and as an event for the consumer. */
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

/* A lost connection is only counted: it is how many processes end theirs. */
void weft_cause_log(struct weft_qp *qp, u32 cause)
{
	struct weft_device *dev = to_weft(qp->ibqp.device);
	u32 origin = cause & WEFT_CAUSE_ORIGIN;
	u16 code = cause & WEFT_CAUSE_TERMINATE;
	struct sockaddr_storage peer;

	if (origin == WEFT_CAUSE_LOST)
		return;
	weft_address_to_sockaddr(dev, &qp->peer, &peer);
	weft_log(dev, &dev->qp_log, "QP %u to %pISpc: %s: %s (Terminate %u/%u/%02x)",
		 qp->ibqp.qp_num, &peer,
		 origin == WEFT_CAUSE_PEER ? "terminated by the peer" : "terminated by this end",
		 terminate_text(code), code >> 12, code >> 8 & 0xf, code & WEFT_TERM_CODE);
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
