/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause) */
/*
 * The RNIC's work and completion rings. Kernel consumers and processes use the
 * same formats; Documentation/rnic-interface.rst gives the ordering rules.
 */
#ifndef WEFT_RINGS_USER_H
#define WEFT_RINGS_USER_H

#include <linux/types.h>

#define WEFT_MAX_SGE		16
#define WEFT_MAX_INLINE		256

/* Names bus addresses, for local access by privileged queue pairs alone. */
#define WEFT_DMA_STAG		0
/* An STag is a 24-bit index above an 8-bit key. */
#define WEFT_STAG_KEY_BITS	8

enum weft_ring_flags {
	WEFT_RING_WAKE = 1 << 0,	/* ring the doorbell after moving an index */
	WEFT_RING_OPEN = 1 << 1,	/* send ring: requests may be posted */
	WEFT_RING_LOST = 1 << 2,	/* set by the driver: the RNIC will write no more */
};

enum weft_doorbell {
	WEFT_DOORBELL_QP,		/* for either of its rings */
	WEFT_DOORBELL_SRQ,
	WEFT_DOORBELL_EQ,
	WEFT_DOORBELL_COMMAND,		/* a PCI function's alone */
};

/* A doorbell page takes, at its start, a __le32 with the kind above the id. */
#define WEFT_DOORBELL_KIND_SHIFT 24

/*
 * A ring is this header and then a power of two of equal entries. The indices
 * run freely and wrap at 2^32. Each end writes a cache line of its own.
 */
struct weft_ring_header {
	__le32 producer;
	__le32 reserved0[15];
	__le32 consumer;		/* completion and event rings */
	__le32 arm_any;			/* CQ: step it to be told of the next entry */
	__le32 arm_solicited;		/* CQ: of the next solicited or failed one */
	__le32 flags;			/* the RNIC's */
	__le32 reserved1[12];
};

enum weft_access {
	WEFT_ACCESS_LOCAL_READ = 1 << 0,
	WEFT_ACCESS_LOCAL_WRITE = 1 << 1,
	WEFT_ACCESS_REMOTE_READ = 1 << 2,
	WEFT_ACCESS_REMOTE_WRITE = 1 << 3,
	WEFT_ACCESS_REMOTE_ATOMIC = 1 << 4,
	WEFT_ACCESS_BIND = 1 << 5,
	WEFT_ACCESS_ZERO_BASED = 1 << 6,	/* a window's addresses start at 0 */
};

enum weft_opcode {
	WEFT_OP_SEND,
	WEFT_OP_SEND_INVALIDATE,
	WEFT_OP_WRITE,
	WEFT_OP_WRITE_IMMEDIATE,
	WEFT_OP_READ,
	WEFT_OP_READ_INVALIDATE,
	WEFT_OP_FETCH_ADD,
	WEFT_OP_COMPARE_SWAP,
	WEFT_OP_REGISTER,
	WEFT_OP_INVALIDATE,
	WEFT_OP_BIND,
	/* These appear in completions alone. */
	WEFT_OP_RECEIVE,
	WEFT_OP_RECEIVE_INVALIDATE,
	WEFT_OP_RECEIVE_IMMEDIATE,
	WEFT_OP_COUNT
};

enum weft_send_flags {
	WEFT_SEND_SIGNALED = 1 << 0,
	WEFT_SEND_SOLICITED = 1 << 1,
	WEFT_SEND_FENCE = 1 << 2,	/* wait for earlier Reads and atomics */
	WEFT_SEND_INLINE = 1 << 3,	/* the payload stands in place of the SGEs */
};

struct weft_sge {
	__le64 addr;
	__le32 length;
	__le32 stag;
};

/* SGEs or inline payload follow it, within the ring's stride. */
struct weft_send_entry {
	__u8 opcode;
	__u8 flags;
	__u8 num_sge;
	__u8 access;			/* REGISTER, BIND */
	__le32 length;			/* of the whole payload */
	__le32 stag;			/* remote, or to invalidate, register or bind */
	__be32 immediate;
	__le64 addr;			/* remote, or where the region or window starts */
	union {
		struct {
			__le64 operand;	/* to add, or to swap in */
			__le64 compare;
		} atomic;
		struct {
			__le64 length;
			__le64 extents;	/* bus address of an array of struct weft_extent */
			__le32 nr_extents;
			__le32 reserved;
		} region;
		struct {
			__le64 length;	/* 0 unbinds a type 1 window */
			__le32 region_stag;
			__le32 reserved;
		} window;
	};
};

/* SGEs follow it, within the ring's stride. */
struct weft_recv_entry {
	__le32 tag;			/* comes back in the completion */
	__le32 num_sge;
	__le64 reserved;
};

enum weft_wc_status {
	WEFT_WC_SUCCESS,
	WEFT_WC_FLUSHED,
	WEFT_WC_LOCAL_LENGTH,
	WEFT_WC_LOCAL_OPERATION,
	WEFT_WC_LOCAL_PROTECTION,
	WEFT_WC_LOCAL_ACCESS,
	WEFT_WC_BIND,
	WEFT_WC_BAD_RESPONSE,
	WEFT_WC_REMOTE_ACCESS,
	WEFT_WC_REMOTE_REQUEST,
	WEFT_WC_REMOTE_OPERATION,
	WEFT_WC_REMOTE_ABORT,
	WEFT_WC_STATUS_COUNT
};

/*
 * Why a queue pair stopped; consumers see it as vendor_err. Bits 15:12 hold a
 * Terminate's layer, 11:8 its type and 7:0 its code. 0 is an orderly close.
 */
#define WEFT_CAUSE_TERMINATE	0x0000ffff
#define WEFT_CAUSE_ORIGIN	0x00030000
#define WEFT_CAUSE_PEER		0x00010000	/* the peer sent that Terminate */
#define WEFT_CAUSE_LOCAL	0x00020000	/* this end found the fault */
#define WEFT_CAUSE_LOST		0x00030000	/* the connection broke */
#define WEFT_CAUSE_RNIC_LOST	0x00030208	/* with it, the RNIC */

struct weft_cq_entry {
	__le32 qp;
	__le32 tag;			/* the send ring index, or the receive's tag */
	__le32 length;
	union {
		__be32 immediate;	/* RECEIVE_IMMEDIATE */
		__le32 invalidated;	/* RECEIVE_INVALIDATE */
	};
	__le32 cause;
	__u8 opcode;
	__u8 status;
	__u8 reserved[10];
};

#endif
