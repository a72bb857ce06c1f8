// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* BAR 2: which page may ring for what, and what a doorbell does. */
#include "function.h"

/* By id. An entry counts only while its object exists. */
static u16 qp_pages[WEFT_MAX_QP + 1];
static u16 srq_pages[WEFT_MAX_SRQ + 1];

void doorbell_grant(enum weft_doorbell kind, u32 id, u16 page)
{
	(kind == WEFT_DOORBELL_QP ? qp_pages : srq_pages)[id] = page;
}

static void ring_qp(u32 page, u32 id)
{
	struct weng_qp *qp = xa_load(&function.eng.qps, id);

	if (qp && (!page || page == qp_pages[id]))
		weng_env_wake(qp);
}

static void ring_srq(u32 page, u32 id)
{
	struct weng_srq *srq = xa_load(&function.eng.srqs, id);

	if (srq && (!page || page == srq_pages[id]))
		weng_srq_doorbell(srq);
}

static void ring_eq(u32 vector)
{
	struct weng_eq *eq = xa_load(&function.eng.eqs, vector);

	if (eq)
		weng_eq_flush(eq);
}

void doorbell_write(u32 offset, u32 value)
{
	u32 page = offset / WEFT_DOORBELL_PAGE_SIZE;
	u32 kind = value >> WEFT_DOORBELL_KIND_SHIFT;
	u32 id = value % BIT(WEFT_DOORBELL_KIND_SHIFT);

	if (offset % WEFT_DOORBELL_PAGE_SIZE || !function_is_running())
		return;

	if (kind == WEFT_DOORBELL_QP)
		ring_qp(page, id);
	else if (kind == WEFT_DOORBELL_SRQ)
		ring_srq(page, id);
	else if (kind == WEFT_DOORBELL_EQ && !page)
		ring_eq(id);
	else if (kind == WEFT_DOORBELL_COMMAND && !page)
		command_queue_run();
}
