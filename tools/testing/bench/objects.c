// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The timed verbs that move no data. An operation undoes what it does, and
 * whatever a test keeps is made in its first round, which is not counted.
 */
#include <stdlib.h>
#include <unistd.h>

#include "verbs.h"

static struct ibv_mr *register_region(void)
{
	static void *memory;

	if (!memory)
		memory = need(aligned_alloc(getpagesize(), opt.size), "allocate the region");
	return need(ibv_reg_mr(verbs.pd, memory, opt.size, FULL_ACCESS), "ibv_reg_mr");
}

static struct ibv_cq *create_cq(void)
{
	return need(ibv_create_cq(verbs.context, opt.depth, NULL, NULL, 0), "ibv_create_cq");
}

void register_run(long ops)
{
	while (ops--)
		check(ibv_dereg_mr(register_region()), "ibv_dereg_mr");
}

void reregister_run(long ops)
{
	static struct ibv_mr *mr;

	if (!mr)
		mr = register_region();
	while (ops--) {
		int status = ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, mr->addr,
					  opt.size - ops % 2, 0);

		check(status ? -1 : 0, "ibv_rereg_mr");
	}
}

/* Binds a type 2 window and invalidates it, in one post. */
void window_run(long ops)
{
	struct ibv_send_wr invalidate = {
		.opcode = IBV_WR_LOCAL_INV,
		.send_flags = IBV_SEND_SIGNALED,
	};
	static struct ibv_send_wr bind = { .opcode = IBV_WR_BIND_MW };
	struct ibv_wc wc[POLL_BATCH];

	if (!bind.bind_mw.mw) {
		bind.bind_mw.mw = need(ibv_alloc_mw(verbs.pd, IBV_MW_TYPE_2), "ibv_alloc_mw");
		bind.bind_mw.rkey = bind.bind_mw.mw->rkey;
		bind.bind_mw.bind_info = (struct ibv_mw_bind_info) {
			verbs.mr, verbs.note.addr, verbs.note.length, IBV_ACCESS_REMOTE_WRITE
		};
	}
	bind.next = &invalidate;
	while (ops--) {
		bind.bind_mw.rkey = ibv_inc_rkey(bind.bind_mw.rkey);
		invalidate.invalidate_rkey = bind.bind_mw.rkey;
		post_send(verbs.connections, &bind);
		await_completions(wc);
	}
	bind.next = NULL;
}

void resize_cq_run(long ops)
{
	static struct ibv_cq *cq;

	if (!cq)
		cq = create_cq();
	while (ops--)
		check(ibv_resize_cq(cq, opt.depth * (ops % 2 ? 4 : 1)), "ibv_resize_cq");
}

void create_pd_run(long ops)
{
	while (ops--)
		check(ibv_dealloc_pd(need(ibv_alloc_pd(verbs.context), "ibv_alloc_pd")),
		      "ibv_dealloc_pd");
}

void create_cq_run(long ops)
{
	while (ops--)
		check(ibv_destroy_cq(create_cq()), "ibv_destroy_cq");
}

void create_qp_run(long ops)
{
	while (ops--) {
		struct ibv_qp_init_attr attr = {
			.qp_type = IBV_QPT_RC,
			.send_cq = verbs.cq,
			.recv_cq = verbs.cq,
			.cap = { opt.depth, opt.depth, 1, 1, 0 },
		};

		check(ibv_destroy_qp(need(ibv_create_qp(verbs.pd, &attr), "ibv_create_qp")),
		      "ibv_destroy_qp");
	}
}
