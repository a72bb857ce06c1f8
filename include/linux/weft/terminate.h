/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Terminate codes (RFC 5040 section 4.8), as layer << 12 | type << 8 | code. */
#ifndef _LINUX_WEFT_TERMINATE_H
#define _LINUX_WEFT_TERMINATE_H

#include <linux/types.h>
#include <rdma/weft-rings.h>

#define WEFT_TERM_CLASS		0xff00
#define WEFT_TERM_CODE		0x00ff

enum weft_terminate {
	WEFT_TERM_RDMAP_LOCAL = 0x0000,

	WEFT_TERM_PROTECTION = 0x0100,
	WEFT_TERM_INVALID_STAG = WEFT_TERM_PROTECTION,
	WEFT_TERM_BOUNDS,
	WEFT_TERM_RIGHTS,
	WEFT_TERM_FOREIGN_STAG,
	WEFT_TERM_WRAP,
	WEFT_TERM_FOREIGN_INVALIDATE = 0x0109,

	WEFT_TERM_OPERATION = 0x0200,
	WEFT_TERM_RDMAP_VERSION = 0x0205,
	WEFT_TERM_OPCODE,
	WEFT_TERM_STREAM_FAULT,
	WEFT_TERM_GLOBAL_FAULT,
	WEFT_TERM_CANNOT_INVALIDATE,
	WEFT_TERM_UNSPECIFIED = 0x02ff,

	WEFT_TERM_DDP_LOCAL = 0x1000,

	WEFT_TERM_TAGGED = 0x1100,
	WEFT_TERM_TAGGED_STAG = WEFT_TERM_TAGGED,
	WEFT_TERM_TAGGED_BOUNDS,
	WEFT_TERM_TAGGED_FOREIGN,
	WEFT_TERM_TAGGED_WRAP,
	WEFT_TERM_TAGGED_VERSION,

	WEFT_TERM_UNTAGGED = 0x1200,
	WEFT_TERM_QUEUE,
	WEFT_TERM_NO_BUFFER,
	WEFT_TERM_MSN,
	WEFT_TERM_OFFSET,
	WEFT_TERM_TOO_LONG,
	WEFT_TERM_UNTAGGED_VERSION,

	WEFT_TERM_MPA = 0x2000,
	WEFT_TERM_CONNECTION_LOST,
	WEFT_TERM_CRC,
	WEFT_TERM_MARKER,
	WEFT_TERM_STARTUP_FRAME,
	WEFT_TERM_STARTUP_LOCAL,
	WEFT_TERM_INSUFFICIENT_IRD,
	WEFT_TERM_NO_MATCHING_RTR,
};

/* The three parts of a code or of a cause, as people are shown them. */
#define WEFT_TERMINATE_FORMAT	"%u/%u/%02x"

static inline u8 weft_terminate_layer(u32 cause)
{
	return cause >> 12 & 0xf;
}

static inline u8 weft_terminate_type(u32 cause)
{
	return cause >> 8 & 0xf;
}

static inline u8 weft_terminate_code(u32 cause)
{
	return cause & WEFT_TERM_CODE;
}

/* What a Terminate means for the request that drew it. */
static inline enum weft_wc_status weft_terminate_status(u16 code)
{
	if (code == WEFT_TERM_RDMAP_VERSION || code == WEFT_TERM_OPCODE)
		return WEFT_WC_REMOTE_REQUEST;

	switch (code & WEFT_TERM_CLASS) {
	case WEFT_TERM_PROTECTION:
	case WEFT_TERM_TAGGED:
		return WEFT_WC_REMOTE_ACCESS;
	case WEFT_TERM_UNTAGGED:
		return WEFT_WC_REMOTE_REQUEST;
	case WEFT_TERM_OPERATION:
	case WEFT_TERM_RDMAP_LOCAL:
	case WEFT_TERM_DDP_LOCAL:
		return WEFT_WC_REMOTE_OPERATION;
	default:
		return WEFT_WC_REMOTE_ABORT;
	}
}

#endif
