// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The tracepoints, and the words that they print. */
#include "cm.h"

static const char *const state_names[] = {
	[WEFT_CONN_CONNECTING] = "connecting",
	[WEFT_CONN_AWAIT_REPLY] = "await_reply",
	[WEFT_CONN_AWAIT_REQUEST] = "await_request",
	[WEFT_CONN_ANNOUNCING] = "announcing",
	[WEFT_CONN_UNDECIDED] = "undecided",
	[WEFT_CONN_AWAIT_RTR] = "await_rtr",
	[WEFT_CONN_ESTABLISHED] = "established",
	[WEFT_CONN_CLOSING] = "closing",
	[WEFT_CONN_DONE] = "done",
};

/* An entry may come from a process or a device, and hold anything. */
static const char *opcode_name(u8 opcode)
{
	static const char *const names[WEFT_OP_COUNT] = {
		[WEFT_OP_SEND] = "send",
		[WEFT_OP_SEND_INVALIDATE] = "send_invalidate",
		[WEFT_OP_WRITE] = "write",
		[WEFT_OP_WRITE_IMMEDIATE] = "write_immediate",
		[WEFT_OP_READ] = "read",
		[WEFT_OP_READ_INVALIDATE] = "read_invalidate",
		[WEFT_OP_FETCH_ADD] = "fetch_add",
		[WEFT_OP_COMPARE_SWAP] = "compare_swap",
		[WEFT_OP_REGISTER] = "register",
		[WEFT_OP_INVALIDATE] = "invalidate",
		[WEFT_OP_BIND] = "bind",
		[WEFT_OP_RECEIVE] = "receive",
		[WEFT_OP_RECEIVE_INVALIDATE] = "receive_invalidate",
		[WEFT_OP_RECEIVE_IMMEDIATE] = "receive_immediate",
	};

	return opcode < WEFT_OP_COUNT ? names[opcode] : "invalid";
}

static const char *status_name(u8 status)
{
	return status < WEFT_WC_STATUS_COUNT ? ib_wc_status_msg(weft_wc_statuses[status]) :
					       "invalid";
}

/* Not dev_name(), which a rename frees. */
static const char *conn_device_name(const struct weft_conn *conn)
{
	return conn->task.dev->ibdev.name;
}

static void copy_end(void *to, const struct weft_conn *conn, const struct weft_address *from)
{
	struct sockaddr_storage end;

	weft_address_to_sockaddr(conn->task.dev, from, &end);
	memcpy(to, &end, sizeof(struct sockaddr_in6));
}

#define CREATE_TRACE_POINTS
#include <trace/events/weft.h>
