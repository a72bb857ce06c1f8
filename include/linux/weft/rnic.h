/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The RNIC interface: commands, doorbells and events. Together with the ring
 * formats, it is all that the driver knows of an RNIC. Reserved fields are 0.
 * Documentation/rnic-interface.rst describes the behaviour.
 */
#ifndef _LINUX_WEFT_RNIC_H
#define _LINUX_WEFT_RNIC_H

#include <linux/types.h>
#include <rdma/weft-rings.h>

#define WEFT_RNIC_VERSION	1

/* Every RNIC of this version supports these limits. Object ids start at 1. */
#define WEFT_MAX_QP		32768
#define WEFT_MAX_CQ		65536
#define WEFT_MAX_SRQ		16384
#define WEFT_MAX_PD		65536
#define WEFT_MAX_MR		1048576
#define WEFT_MAX_MW		65536
#define WEFT_MAX_WR		32768
#define WEFT_MAX_CQE		4194304
#define WEFT_MAX_READS		128	/* IRD and ORD */
#define WEFT_MAX_FAST_EXTENTS	2048
#define WEFT_MAX_EXTENTS	67108864
#define WEFT_MAX_STREAM_DATA	288	/* in one command or response */
#define WEFT_CLASSES		8
#define WEFT_MAX_WEIGHT		100

enum weft_command_opcode {
	WEFT_CMD_QUERY = 1,
	WEFT_CMD_READ_COUNTERS,
	WEFT_CMD_CREATE_EQ,
	WEFT_CMD_CREATE_CQ,
	WEFT_CMD_RESIZE_CQ,
	WEFT_CMD_DESTROY_CQ,
	WEFT_CMD_CREATE_SRQ,
	WEFT_CMD_ARM_SRQ,
	WEFT_CMD_DESTROY_SRQ,
	WEFT_CMD_CREATE_QP,
	WEFT_CMD_CLOSE_QP,
	WEFT_CMD_ABORT_QP,
	WEFT_CMD_DESTROY_QP,
	WEFT_CMD_CREATE_REGION,
	WEFT_CMD_DESTROY_REGION,
	WEFT_CMD_CHANGE_REGION,
	WEFT_CMD_SET_WEIGHTS,
	WEFT_CMD_SET_TRANSPORT,		/* to the one that is its id */
	/* Connections in streaming mode. */
	WEFT_CMD_LISTEN = 32,
	WEFT_CMD_UNLISTEN,
	WEFT_CMD_ACCEPT,
	WEFT_CMD_CONNECT,
	WEFT_CMD_QUERY_STREAM,
	WEFT_CMD_SEND,
	WEFT_CMD_RECEIVE,
	WEFT_CMD_CLOSE_STREAM,
	WEFT_CMD_ABORT_STREAM,
	WEFT_CMD_ATTACH,
	WEFT_CMD_RESET_QP,		/* drops its stream and its requests */
	WEFT_CMD_MARK_LISTENER,
	WEFT_CMD_MARK_QP,
	/* A PCI function's alone. */
	WEFT_CMD_CREATE_APERTURE = 64,
	WEFT_CMD_FILL_APERTURE,
	WEFT_CMD_DESTROY_APERTURE,
};

enum weft_command_status {
	WEFT_STATUS_OK,
	WEFT_STATUS_FAILED,		/* for a reason without a code of its own */
	WEFT_STATUS_UNSUPPORTED,
	WEFT_STATUS_INVALID,
	WEFT_STATUS_NO_MEMORY,
	WEFT_STATUS_BUSY,
	WEFT_STATUS_AGAIN,		/* an event will say when to try again */
	WEFT_STATUS_ADDRESS_IN_USE,
	WEFT_STATUS_NO_ADDRESS,
	WEFT_STATUS_NO_FAMILY,
	WEFT_STATUS_NO_NETWORK,
	WEFT_STATUS_NO_HOST,
	WEFT_STATUS_REFUSED,
	WEFT_STATUS_RESET,
	WEFT_STATUS_TIMED_OUT,
	WEFT_STATUS_CLOSED,		/* by the peer, in order */
	WEFT_STATUS_PROTOCOL,		/* the peer does not keep to RFC 5043 */
	WEFT_STATUS_COUNT
};

struct weft_ring_desc {
	__le64 addr;			/* of the header; a multiple of 8 */
	__le32 depth;
	__le32 stride;			/* a multiple of 16 */
};

/* One contiguous piece of a region. */
struct weft_extent {
	__le64 addr;
	__le64 length;
};

struct weft_address {
	__u8 version;			/* 4 or 6 */
	__u8 reserved;
	__be16 port;
	__u8 ip[16];			/* IPv4 takes the first four */
};

struct weft_cmd_queue {
	struct weft_ring_desc ring;
	__le64 pd;			/* CREATE_SRQ */
	__le32 vector;			/* CREATE_CQ */
	__le32 limit;			/* ARM_SRQ; 0 disarms */
	__le16 doorbell_page;		/* CREATE_SRQ: the one besides 0 that may ring for it */
	__u8 reserved[6];
};

struct weft_cmd_create_qp {
	struct weft_ring_desc sq;
	struct weft_ring_desc rq;	/* unused with an SRQ */
	__le64 pd;
	__le32 send_cq;
	__le32 recv_cq;
	__le32 srq;			/* 0 for none */
	__u8 privileged;		/* may use WEFT_DMA_STAG and WEFT_OP_REGISTER */
	__u8 reserved;
	__le16 doorbell_page;		/* the one besides 0 that may ring for it */
};

enum weft_region_kind {
	WEFT_REGION_FIXED,		/* valid from creation to destruction */
	WEFT_REGION_FAST,		/* made valid by WEFT_OP_REGISTER */
	WEFT_REGION_WINDOW_1,		/* bound for a whole PD */
	WEFT_REGION_WINDOW_2,		/* bound for one queue pair */
};

/* Also CHANGE_REGION, for a FIXED one. */
struct weft_cmd_create_region {
	__le64 addr;			/* FIXED: the address of the first octet */
	__le64 length;			/* FIXED */
	__le64 extents;			/* FIXED: bus address of the array */
	__le64 pd;
	__le32 nr_extents;		/* FAST: the most that it will hold */
	__u8 kind;
	__u8 access;			/* FIXED */
	__u8 reserved[2];
};

enum weft_open_flags {
	WEFT_OPEN_V6_ONLY = 1 << 0,
	WEFT_OPEN_RESERVED_PORT = 1 << 1,	/* a port mapper holds the port for us */
};

/* How a stream's packets are sent. */
struct weft_marking {
	__le32 priority;		/* Linux's, for the host's queues and VLANs */
	__u8 tos;			/* or IPv6's traffic class */
	__u8 class;			/* whose weight it has */
	__u8 reserved[2];
};

/* LISTEN and CONNECT. */
struct weft_cmd_open {
	struct weft_address local;
	struct weft_address remote;	/* CONNECT */
	__u8 flags;
	__u8 reserved[3];
	struct weft_marking marking;
};

/* What new listeners and streams run over. Every RNIC starts with TCP. */
enum weft_transport_kind {
	WEFT_TRANSPORT_TCP,
	WEFT_TRANSPORT_SCTP,
};

/*
 * Over SCTP, a start-up frame is a session control chunk (RFC 5043 section 5.2.3,
 * RFC 6581 section 7) with the length of its private data in place of the DDP-SSN.
 */
#define WEFT_SESSION_HEADER_LEN		4
#define WEFT_SESSION_PRIVATE_MAX	512

enum weft_session_code {
	WEFT_SESSION_INITIATE = 1,
	WEFT_SESSION_ACCEPT,
	WEFT_SESSION_REJECT,
	WEFT_SESSION_TERMINATE,
	WEFT_SESSION_ENHANCED_INITIATE,
	WEFT_SESSION_ENHANCED_ACCEPT,
	WEFT_SESSION_ENHANCED_REJECT,
};

static inline bool weft_session_code_is_request(__u16 code)
{
	return code == WEFT_SESSION_INITIATE || code == WEFT_SESSION_ENHANCED_INITIATE;
}

static inline bool weft_session_code_is_reply(__u16 code)
{
	return code == WEFT_SESSION_ACCEPT || code == WEFT_SESSION_ENHANCED_ACCEPT ||
	       code == WEFT_SESSION_REJECT || code == WEFT_SESSION_ENHANCED_REJECT;
}

/* The kinds of ready-to-receive message. */
enum weft_rtr {
	WEFT_RTR_WRITE = 1 << 0,
	WEFT_RTR_READ = 1 << 1,
	WEFT_RTR_SEND = 1 << 2,
};

enum weft_mpa_flags {
	WEFT_MPA_RESPONDER = 1 << 0,
	WEFT_MPA_CRC = 1 << 1,
	WEFT_MPA_TX_MARKERS = 1 << 2,
	WEFT_MPA_RX_MARKERS = 1 << 3,
};

/* What the start-up frames agreed. */
struct weft_mpa_terms {
	__u8 flags;
	__u8 rtr;			/* one kind, or 0 in client-server mode */
	__u8 ird;
	__u8 ord;
	__u8 error;			/* if not 0, send this MPA Terminate code and stop */
	__u8 reserved[3];
};

/* SEND, RECEIVE and ATTACH. */
struct weft_cmd_stream {
	__le32 length;			/* of data; RECEIVE: the most to return */
	__le32 qp;			/* ATTACH */
	struct weft_mpa_terms terms;	/* ATTACH */
	__u8 data[WEFT_MAX_STREAM_DATA];
	struct weft_marking marking;	/* ATTACH */
};

#define WEFT_APERTURE_EXTENTS	19

struct weft_cmd_aperture {
	__le32 length;			/* CREATE_APERTURE */
	__le32 nr_extents;		/* FILL_APERTURE: they follow those given before */
	struct weft_extent extents[WEFT_APERTURE_EXTENTS];
};

struct weft_command {
	__le32 opcode;
	__le32 id;			/* of the object; an EQ's vector, a region's STag */
	union {
		struct weft_cmd_queue queue;
		struct weft_cmd_create_qp qp;
		struct weft_cmd_create_region region;
		struct weft_cmd_open open;
		__le32 listener;	/* ACCEPT */
		struct weft_cmd_stream stream;
		struct weft_marking marking;
		__u8 weights[WEFT_CLASSES];
		struct weft_cmd_aperture aperture;
		__u8 raw[312];
	};
};

enum weft_counter {
	WEFT_COUNT_TX_BYTES,
	WEFT_COUNT_RX_BYTES,
	WEFT_COUNT_TX_FPDUS,
	WEFT_COUNT_RX_FPDUS,
	WEFT_COUNT_TX_BURSTS,
	WEFT_COUNT_RX_STAGED_FPDUS,
	WEFT_COUNT_RX_HOLDS,
	WEFT_COUNT_CRC_ERRORS,
	WEFT_COUNT_MARKER_ERRORS,
	WEFT_COUNT_TERMINATES_SENT,
	WEFT_COUNT_TERMINATES_RECEIVED,
	WEFT_COUNT_CONNECTIONS_LOST,
	WEFT_COUNT_CQ_OVERFLOWS,
	WEFT_COUNT_RX_OUT_OF_ORDER,
	WEFT_RNIC_COUNTERS
};

struct weft_response {
	__le32 status;
	__le32 reserved;
	union {
		struct {
			__le32 version;
			__le32 nr_vectors;
			__le32 max_priority;
		} query;
		__le64 counters[WEFT_RNIC_COUNTERS];
		__le32 stag;		/* CREATE_REGION */
		struct {		/* ACCEPT, QUERY_STREAM */
			struct weft_address local;
			struct weft_address remote;
			__u8 more;	/* ACCEPT: other connections wait */
		} ends;
		struct {		/* RECEIVE */
			__le32 length;
			__u8 data[WEFT_MAX_STREAM_DATA];
		} stream;
		__u8 raw[312];
	};
};

/* Events other than a CQ's come on this vector. */
#define WEFT_ASYNC_VECTOR	0

/* An object's pending events are reported in this order. */
enum weft_event_type {
	WEFT_EVENT_CQ_COMPLETION,
	WEFT_EVENT_CQ_OVERFLOW,
	WEFT_EVENT_SRQ_LIMIT,
	WEFT_EVENT_QP_FIRST_FPDU,	/* a responder may now send */
	WEFT_EVENT_QP_STOPPED,		/* and its requests are flushed */
	WEFT_EVENT_LISTENER,		/* ACCEPT may succeed */
	WEFT_EVENT_STREAM,		/* connected, readable or ended */
};

struct weft_event_entry {
	__le32 type;
	__le32 id;
	__le32 cause;			/* QP_STOPPED */
	__le32 reserved;
};

#endif
