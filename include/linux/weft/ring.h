/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Helpers for both sides of the RNIC interface. */
#ifndef _LINUX_WEFT_RING_H
#define _LINUX_WEFT_RING_H

#include <asm/barrier.h>
#include <asm/byteorder.h>
#include <linux/build_bug.h>
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/weft/rnic.h>

static_assert(sizeof(struct weft_ring_header) == 128);
static_assert(sizeof(struct weft_send_entry) == 48);
static_assert(sizeof(struct weft_recv_entry) == 16);
static_assert(sizeof(struct weft_cq_entry) == 32);
static_assert(sizeof(struct weft_event_entry) == 16);
static_assert(sizeof(struct weft_command) == 320);
static_assert(sizeof(struct weft_response) == 320);

/* One side's private view of a ring: the other side cannot change its shape. */
struct weft_ring {
	struct weft_ring_header *header;
	u32 depth;
	u32 stride;
};

static inline size_t weft_ring_size(u32 depth, u32 stride)
{
	return sizeof(struct weft_ring_header) + (size_t)depth * stride;
}

static inline void *weft_ring_entry(const struct weft_ring *ring, u32 index)
{
	return (u8 *)(ring->header + 1) + (size_t)(index & (ring->depth - 1)) * ring->stride;
}

/* Reads a header word; accesses to entries stay after it. */
static inline u32 weft_ring_load(const __le32 *word)
{
	u32 value = le32_to_cpu(READ_ONCE(*word));

	dma_rmb(); /* pairs with weft_ring_store() */
	return value;
}

/* Writes a header word; accesses to entries stay before it. */
static inline void weft_ring_store(__le32 *word, u32 value)
{
	dma_wmb(); /* pairs with weft_ring_load() */
	virt_store_release(word, cpu_to_le32(value));
}

/*
 * Stands between writing one's own header word and reading the other side's,
 * so that the two sides cannot both miss a change.
 */
static inline void weft_ring_handshake(void)
{
	virt_mb(); /* pairs with itself, on the other side */
}

static inline int weft_status_to_errno(u32 status)
{
	static const int errnos[WEFT_STATUS_COUNT] = {
		[WEFT_STATUS_FAILED] = -EIO,
		[WEFT_STATUS_UNSUPPORTED] = -EOPNOTSUPP,
		[WEFT_STATUS_INVALID] = -EINVAL,
		[WEFT_STATUS_NO_MEMORY] = -ENOMEM,
		[WEFT_STATUS_BUSY] = -EBUSY,
		[WEFT_STATUS_AGAIN] = -EAGAIN,
		[WEFT_STATUS_ADDRESS_IN_USE] = -EADDRINUSE,
		[WEFT_STATUS_NO_ADDRESS] = -EADDRNOTAVAIL,
		[WEFT_STATUS_NO_FAMILY] = -EAFNOSUPPORT,
		[WEFT_STATUS_NO_NETWORK] = -ENETUNREACH,
		[WEFT_STATUS_NO_HOST] = -EHOSTUNREACH,
		[WEFT_STATUS_REFUSED] = -ECONNREFUSED,
		[WEFT_STATUS_RESET] = -ECONNRESET,
		[WEFT_STATUS_TIMED_OUT] = -ETIMEDOUT,
		[WEFT_STATUS_CLOSED] = -EPIPE,
		[WEFT_STATUS_PROTOCOL] = -EPROTO,
	};

	return status < WEFT_STATUS_COUNT ? errnos[status] : -EIO;
}

static inline __le32 weft_errno_to_status(int err)
{
	for (u32 status = 0; status < WEFT_STATUS_COUNT; status++)
		if (weft_status_to_errno(status) == err)
			return cpu_to_le32(status);
	return cpu_to_le32(WEFT_STATUS_FAILED);
}

#endif
