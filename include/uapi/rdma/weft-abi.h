/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause) */
/* What the weft driver and its libibverbs provider tell each other. */
#ifndef WEFT_ABI_USER_H
#define WEFT_ABI_USER_H

#include <linux/types.h>
#include <rdma/ib_user_ioctl_cmds.h>

/* Far above enum rdma_driver_id, which grows. */
#define WEFT_DRIVER_ID		0x5746
#define WEFT_ABI_VERSION	1

enum weft_qp_methods {
	WEFT_METHOD_QP_DOORBELL = (1U << UVERBS_ID_NS_SHIFT),
	WEFT_METHOD_QP_SET_CLASS,
};

enum weft_srq_methods {
	WEFT_METHOD_SRQ_DOORBELL = (1U << UVERBS_ID_NS_SHIFT),
};

enum weft_method_attrs {
	WEFT_ATTR_HANDLE = (1U << UVERBS_ID_NS_SHIFT),
	WEFT_ATTR_CLASS,		/* of WEFT_METHOD_QP_SET_CLASS */
};

/* For mmap() on the device: one page, to write the doorbells of weft-rings.h to. */
#define WEFT_DOORBELL_MAP_OFFSET 0

struct weft_uresp_context {
	__u32 has_doorbell_page;	/* if not, or for a lost ring, use the methods above */
	__u32 reserved;
};

/* Where a ring of weft-rings.h lies within a mapping. */
struct weft_uring {
	__u32 offset;
	__u32 depth;
	__u32 stride;
	__u32 reserved;
};

/* The arguments for mmap() on the device. */
struct weft_umap {
	__aligned_u64 offset;
	__aligned_u64 size;
};

/* Answers the creation of a CQ or an SRQ, and the resizing of a CQ. */
struct weft_uresp_queue {
	struct weft_umap map;
	struct weft_uring ring;
	__u32 id;		/* of an SRQ, for its doorbell */
	__u32 reserved;
};

struct weft_uresp_qp {
	struct weft_umap map;
	struct weft_uring sq;
	struct weft_uring rq;	/* depth 0 with an SRQ */
};

#endif
