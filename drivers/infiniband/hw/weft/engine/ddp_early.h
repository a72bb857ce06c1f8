/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Placement out of order, for a lower layer that numbers its segments. One that is
 * ahead of its turn is placed, and only its header waits. In its turn that header goes
 * through weng_ddp_receive() like any other, so all checks and effects are in order.
 */
#ifndef WENG_DDP_EARLY_H
#define WENG_DDP_EARLY_H

#include "internal.h"

/* Further tagged segments wait for their turn with their payload. */
#define WENG_EARLY_RUNS		64

/* What is left of a segment once its payload is in place. */
struct weng_placed {
	struct ddp_header header;
	u16 length;			/* of the whole segment */
	u32 requests;			/* the requester's head at the time */
};

/* Memory that consecutive segments have written. Runs do not overlap. */
struct weng_run {
	u64 addr;
	u64 end;
	u32 stag;
	u32 requests;			/* the requester's head when it began */
	u16 last;			/* the number of its last segment */
};

/* A stream has this while any segment waits. */
struct weng_early {
	const struct weng_placed *turn;	/* the segment whose turn it is, if it is in place */
	u32 nr_runs;
	struct weng_run runs[WENG_EARLY_RUNS];
};

bool weng_early_place(struct weng_qp *qp, struct weng_early *early, const u8 *segment, u32 length,
		      u16 number, struct weng_placed *placed);
void weng_early_begin_turn(struct weng_qp *qp, struct weng_early *early,
			   const struct weng_placed *placed);
void weng_early_end_turn(struct weng_qp *qp, u16 number, bool delivered);

#endif
