/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * All that the engine needs from its surroundings. A host (the built-in RNIC,
 * a test, a device model) defines the functions; outside the kernel it also
 * supplies these library headers.
 */
#ifndef WENG_ENV_H
#define WENG_ENV_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/crc32c.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/random.h>
#include <linux/rcupdate.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/unaligned.h>
#include <linux/xarray.h>

#include <linux/weft/ring.h>
#include <linux/weft/terminate.h>
#include <trace/events/weft.h>

struct weng;
struct weng_qp;

/* These may sleep. The host embeds a zeroed queue pair in its own object. */
struct weng_qp *weng_env_alloc_qp(struct weng *eng);
/* The queue pair has stopped: let go of its stream and run it no more. */
void weng_env_retire_qp(struct weng_qp *qp);
void weng_env_free_qp(struct weng_qp *qp);

/* The rest neither sleep nor call the engine. */

/* Returns NULL unless the whole range of bus addresses is mapped. */
void *weng_env_map(struct weng *eng, u64 addr, u64 length);
/* Called with no engine lock held. */
void weng_env_raise(struct weng *eng, u32 vector);
/* Call weng_qp_service() and weng_qp_transmit() soon. */
void weng_env_wake(struct weng_qp *qp);
/* The same after a delay. Of several, only the one that ends first counts. */
void weng_env_wake_after(struct weng_qp *qp, u32 delay_ms);
u64 weng_env_now_ms(void);
void weng_env_count(struct weng *eng, enum weft_counter counter, u32 amount);
/* Needed only where there are tracepoints. */
const char *weng_env_name(struct weng *eng);

#endif
