// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains, memory regions and windows. */
#include <errno.h>
#include <stdlib.h>

#include "weft.h"

static int free_unless(int err, void *object)
{
	if (!err)
		free(object);
	return err;
}

static struct ibv_pd *weft_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp resp;
	struct ibv_alloc_pd cmd;
	int err;

	err = pd ? ibv_cmd_alloc_pd(context, pd, &cmd, sizeof(cmd), &resp, sizeof(resp)) : ENOMEM;
	return err ? weft_fail(err, pd) : pd;
}

static int weft_dealloc_pd(struct ibv_pd *pd)
{
	return free_unless(ibv_cmd_dealloc_pd(pd), pd);
}

static struct ibv_mr *weft_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				  int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp resp;
	struct ibv_reg_mr cmd;
	int err;

	err = mr ? ibv_cmd_reg_mr(pd, addr, length, iova, access, mr, &cmd, sizeof(cmd), &resp,
				  sizeof(resp)) : ENOMEM;
	return err ? weft_fail(err, mr) : &mr->ibv_mr;
}

static int weft_rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *addr,
			 size_t length, int access)
{
	struct ib_uverbs_rereg_mr_resp resp;
	struct ibv_rereg_mr cmd;

	return ibv_cmd_rereg_mr(mr, flags, addr, length, (uintptr_t)addr, access, pd, &cmd,
				sizeof(cmd), &resp, sizeof(resp));
}

static int weft_dereg_mr(struct verbs_mr *mr)
{
	return free_unless(ibv_cmd_dereg_mr(mr), mr);
}

static struct ibv_mw *weft_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ibv_mw *mw = calloc(1, sizeof(*mw));
	struct ib_uverbs_alloc_mw_resp resp;
	struct ibv_alloc_mw cmd;
	int err;

	err = mw ? ibv_cmd_alloc_mw(pd, type, mw, &cmd, sizeof(cmd), &resp, sizeof(resp)) : ENOMEM;
	return err ? weft_fail(err, mw) : mw;
}

static int weft_dealloc_mw(struct ibv_mw *mw)
{
	return free_unless(ibv_cmd_dealloc_mw(mw), mw);
}

const struct verbs_context_ops weft_mr_ops = {
	.alloc_mw = weft_alloc_mw,
	.alloc_pd = weft_alloc_pd,
	.dealloc_mw = weft_dealloc_mw,
	.dealloc_pd = weft_dealloc_pd,
	.dereg_mr = weft_dereg_mr,
	.reg_mr = weft_reg_mr,
	.rereg_mr = weft_rereg_mr,
};
