/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The DDP (RFC 5041) and RDMAP (RFC 5040, RFC 7306) wire formats. */
#ifndef WENG_WIRE_H
#define WENG_WIRE_H

#include "env.h"

#define DDP_TAGGED		0x80
#define DDP_LAST		0x40
#define DDP_VERSION_MASK	0x03
#define DDP_VERSION		0x01

#define RDMAP_VERSION_MASK	0xc0
#define RDMAP_VERSION		0x40
#define RDMAP_OPCODE_MASK	0x0f

enum rdmap_opcode {
	RDMAP_WRITE,
	RDMAP_READ_REQUEST,
	RDMAP_READ_RESPONSE,
	RDMAP_SEND,
	RDMAP_SEND_INVALIDATE,
	RDMAP_SEND_SE,
	RDMAP_SEND_SE_INVALIDATE,
	RDMAP_TERMINATE,
	RDMAP_IMMEDIATE,
	RDMAP_IMMEDIATE_SE,
	RDMAP_ATOMIC_REQUEST,
	RDMAP_ATOMIC_RESPONSE,
};

enum ddp_queue {
	DDP_QUEUE_SEND,
	DDP_QUEUE_REQUEST,
	DDP_QUEUE_TERMINATE,
	DDP_QUEUE_ATOMIC_RESPONSE,
	DDP_QUEUES
};

struct ddp_tagged {
	__be32 stag;
	__be64 to;
} __packed;

struct ddp_untagged {
	__be32 invalidate;
	__be32 queue;
	__be32 msn;
	__be32 mo;
} __packed;

struct ddp_header {
	u8 ddp_control;
	u8 rdmap_control;
	union {
		struct ddp_tagged tagged;
		struct ddp_untagged untagged;
	} __packed;
} __packed;

#define DDP_TAGGED_LEN		14
#define DDP_UNTAGGED_LEN	18

struct rdmap_read_request {
	struct ddp_tagged sink;
	__be32 length;
	struct ddp_tagged source;
} __packed;

#define RDMAP_ATOMIC_OP_MASK	0xf
#define RDMAP_FETCH_ADD		0
#define RDMAP_COMPARE_SWAP	2

struct rdmap_atomic_request {
	__be32 operation;
	__be32 id;
	struct ddp_tagged target;
	__be64 operand;
	__be64 operand_mask;
	__be64 compare;
	__be64 compare_mask;
} __packed;

struct rdmap_atomic_response {
	__be32 id;
	__be64 original;
} __packed;

#define RDMAP_ECHO_LENGTH	0x80
#define RDMAP_ECHO_DDP		0x40
#define RDMAP_ECHO_READ		0x20

struct rdmap_terminate {
	__be16 code;
	u8 echo;
	u8 reserved;
	/* The rest is there as far as the echo bits say. */
	__be16 segment_length;
	struct ddp_header segment;
	struct rdmap_read_request read;
} __packed;

/* The messages that RDMAP itself consumes. Each fits in one segment. */
union rdmap_body {
	struct rdmap_read_request read;
	struct rdmap_atomic_request atomic;
	struct rdmap_atomic_response atomic_response;
	struct rdmap_terminate terminate;
	__be32 immediate[2];
} __packed;

struct rdmap_headers {
	struct ddp_header ddp;
	union rdmap_body body;
} __packed;

static_assert(sizeof(struct ddp_header) == DDP_UNTAGGED_LEN);
static_assert(sizeof(struct rdmap_headers) == 70);

static inline u32 ddp_header_len(const struct ddp_header *header)
{
	return header->ddp_control & DDP_TAGGED ? DDP_TAGGED_LEN : DDP_UNTAGGED_LEN;
}

static inline enum rdmap_opcode rdmap_opcode(const struct ddp_header *header)
{
	return header->rdmap_control & RDMAP_OPCODE_MASK;
}

static inline bool rdmap_is_send(enum rdmap_opcode opcode)
{
	return opcode >= RDMAP_SEND && opcode <= RDMAP_SEND_SE_INVALIDATE;
}

#endif
