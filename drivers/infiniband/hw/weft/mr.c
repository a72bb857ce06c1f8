// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions and windows. The RNIC sees a region as a list of extents. */
#include "weft.h"

#define IB_ACCESS_REMOTE_ANY \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)
#define IB_ACCESS_UNDERSTOOD \
	(IB_ACCESS_REMOTE_ANY | IB_ACCESS_LOCAL_WRITE | IB_ACCESS_MW_BIND | IB_ZERO_BASED | \
	 IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

u8 weft_access_from_ib(int access)
{
	return WEFT_ACCESS_LOCAL_READ |
	       (access & IB_ACCESS_LOCAL_WRITE ? WEFT_ACCESS_LOCAL_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_READ ? WEFT_ACCESS_REMOTE_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? WEFT_ACCESS_REMOTE_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_ATOMIC ? WEFT_ACCESS_REMOTE_ATOMIC : 0) |
	       (access & IB_ACCESS_MW_BIND ? WEFT_ACCESS_BIND : 0);
}

/* Changes the region that *@stag names, or creates one if that is 0. */
static int region_define(struct ib_pd *pd, enum weft_region_kind kind, struct weft_command *cmd,
			 u32 *stag)
{
	struct weft_device *dev = to_weft(pd->device);
	struct weft_response resp;
	int err;

	cmd->region.kind = kind;
	cmd->region.pd = cpu_to_le64(to_weft_pd(pd)->id);
	if (*stag)
		return weft_exec(dev, WEFT_CMD_CHANGE_REGION, *stag, cmd, NULL);

	err = weft_exec(dev, WEFT_CMD_CREATE_REGION, 0, cmd, &resp);
	if (err)
		return err;
	*stag = le32_to_cpu(resp.stag);
	return *stag == WEFT_DMA_STAG ? -EIO : 0;
}

/* The one failure that matters is a window that is still bound to the region. */
static int region_destroy(struct ib_device *ibdev, u32 stag)
{
	int err = weft_exec(to_weft(ibdev), WEFT_CMD_DESTROY_REGION, stag, NULL, NULL);

	return err == -EBUSY && atomic_read(&to_weft(ibdev)->nr_mws) ? err : 0;
}

/* Adds a piece to a list, or to its last extent if they touch. False if the list is full. */
static bool extents_append(struct weft_extent *list, u32 *count, u32 max, u64 addr, u64 length)
{
	struct weft_extent *last = *count ? &list[*count - 1] : NULL;

	if (!length)
		return true;
	if (last && le64_to_cpu(last->addr) + le64_to_cpu(last->length) == addr) {
		le64_add_cpu(&last->length, length);
		return true;
	}
	if (*count == max)
		return false;
	list[(*count)++] = (struct weft_extent) { cpu_to_le64(addr), cpu_to_le64(length) };
	return true;
}

static struct weft_mr *mr_alloc(struct weft_device *dev)
{
	struct weft_mr *mr;

	if (!atomic_add_unless(&dev->nr_mrs, 1, WEFT_MAX_MR)) {
		weft_refuse(dev, "memory regions", WEFT_MAX_MR);
		return NULL;
	}
	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		atomic_dec(&dev->nr_mrs);
	return mr;
}

static void mr_free(struct weft_device *dev, struct weft_mr *mr)
{
	ib_umem_release(mr->umem);
	weft_buffer_destroy(dev, mr->extents);
	kfree(mr);
	atomic_dec(&dev->nr_mrs);
}

static struct ib_mr *mr_finish(struct weft_device *dev, struct weft_mr *mr, int err)
{
	if (err) {
		mr_free(dev, mr);
		return ERR_PTR(err);
	}
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;
}

/* A user region as the consumer asks for it. */
struct user_range {
	struct ib_pd *pd;
	u64 start;
	u64 length;
	u64 iova;
	int access;
};

static int umem_register(const struct user_range *range, struct ib_umem *umem, u32 *stag)
{
	struct weft_device *dev = to_weft(range->pd->device);
	struct sg_table *table = &umem->sgt_append.sgt;
	u64 skip = ib_umem_offset(umem);
	struct weft_command cmd = {};
	struct weft_buffer *list;
	struct scatterlist *sg;
	u32 count = 0;
	int err, i;

	list = weft_buffer_create(dev, array_size(table->nents, sizeof(struct weft_extent)),
				  NULL, NULL);
	if (!list)
		return -ENOMEM;
	for_each_sgtable_dma_sg(table, sg, i) {
		extents_append(list->cpu, &count, table->nents, sg_dma_address(sg) + skip,
			       sg_dma_len(sg) - skip);
		skip = 0;
	}

	cmd.region.addr = cpu_to_le64(range->access & IB_ZERO_BASED ? 0 : range->iova);
	cmd.region.length = cpu_to_le64(range->length);
	cmd.region.extents = cpu_to_le64(list->bus);
	cmd.region.nr_extents = cpu_to_le32(count);
	cmd.region.access = weft_access_from_ib(range->access);
	err = region_define(range->pd, WEFT_REGION_FIXED, &cmd, stag);
	weft_buffer_destroy(dev, list);
	return err;
}

static struct ib_umem *user_range_register(const struct user_range *range, u32 *stag)
{
	struct ib_umem *umem;
	int err;

	if (range->access & ~IB_ACCESS_UNDERSTOOD)
		return ERR_PTR(-EOPNOTSUPP);
	if (!range->length || range->length > range->pd->device->attrs.max_mr_size)
		return ERR_PTR(-EINVAL);

	umem = ib_umem_get_va(range->pd->device, range->start, range->length, range->access);
	if (IS_ERR(umem))
		return umem;
	err = umem_register(range, umem, stag);
	if (err) {
		ib_umem_release(umem);
		return ERR_PTR(err);
	}
	return umem;
}

static struct ib_mr *weft_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				      int access, WEFT_DMAH_PARAM struct ib_udata *udata)
{
	const struct user_range range = { pd, start, length, iova, access };
	struct weft_device *dev = to_weft(pd->device);
	struct ib_umem *umem;
	struct weft_mr *mr;

	if (WEFT_DMAH_GIVEN)
		return ERR_PTR(-EOPNOTSUPP);
	mr = mr_alloc(dev);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	umem = user_range_register(&range, &mr->ibmr.lkey);
	if (!IS_ERR(umem))
		mr->umem = umem;
	mr->access = access;
	mr->ibmr.iova = iova;
	return mr_finish(dev, mr, PTR_ERR_OR_ZERO(umem));
}

/* The new pages are pinned first, so that a failure leaves the region as it was. */
static struct ib_mr *weft_rereg_user_mr(struct ib_mr *ibmr, int change, u64 start, u64 length,
					u64 iova, int access, struct ib_pd *pd,
					struct ib_udata *udata)
{
	struct weft_mr *mr = to_weft_mr(ibmr);
	bool moves = change & IB_MR_REREG_TRANS;
	const struct user_range range = {
		.pd = change & IB_MR_REREG_PD ? pd : ibmr->pd,
		.start = moves ? start : mr->umem->address,
		.length = moves ? length : mr->umem->length,
		.iova = moves ? iova : ibmr->iova,
		.access = change & IB_MR_REREG_ACCESS ? access : mr->access,
	};
	struct ib_umem *umem;

	if (change & ~IB_MR_REREG_SUPPORTED)
		return ERR_PTR(-EOPNOTSUPP);
	/* The old addresses mean something only in the process that gave them. */
	if (!moves && mr->umem->owning_mm != current->mm)
		return ERR_PTR(-EINVAL);

	umem = user_range_register(&range, &ibmr->lkey);
	if (IS_ERR(umem))
		return ERR_CAST(umem);
	ib_umem_release(mr->umem);
	mr->umem = umem;
	mr->access = range.access;
	return NULL;
}

/* Bus addresses name all of the kernel's memory, so no peer may use them. */
static struct ib_mr *weft_get_dma_mr(struct ib_pd *pd, int access)
{
	struct weft_device *dev = to_weft(pd->device);
	struct weft_mr *mr;

	if (access & IB_ACCESS_REMOTE_ANY) {
		weft_log(dev, &dev->setup_log,
			 "refused to open all memory to peers; make the consumer register its buffers (register_always=Y)");
		return ERR_PTR(-EOPNOTSUPP);
	}

	mr = mr_alloc(dev);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ibmr.lkey = WEFT_DMA_STAG;
	return mr_finish(dev, mr, 0);
}

static struct ib_mr *weft_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_extents)
{
	struct weft_command cmd = { .region.nr_extents = cpu_to_le32(max_extents) };
	struct weft_device *dev = to_weft(pd->device);
	struct weft_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG && type != IB_MR_TYPE_SG_GAPS)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_extents || max_extents > WEFT_MAX_FAST_EXTENTS)
		return ERR_PTR(-EINVAL);

	mr = mr_alloc(dev);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->max_extents = max_extents;
	mr->extents = weft_buffer_create(dev, max_extents * sizeof(struct weft_extent), NULL, NULL);
	if (!mr->extents)
		return mr_finish(dev, mr, -ENOMEM);
	return mr_finish(dev, mr, region_define(pd, WEFT_REGION_FAST, &cmd, &mr->ibmr.lkey));
}

/* Extents may start and end anywhere, so gaps need no special case. */
static int weft_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *list, int nents,
			  unsigned int *sg_offset)
{
	struct weft_mr *mr = to_weft_mr(ibmr);
	u32 skip = sg_offset ? *sg_offset : 0;
	struct scatterlist *sg;
	int mapped;

	if (!mr->extents || nents <= 0 || skip > sg_dma_len(list))
		return -EINVAL;

	/* The address goes to the peer, who is not to learn where kernel memory lies. */
	ibmr->iova = offset_in_page(sg_dma_address(list) + skip);
	ibmr->length = 0;
	mr->nr_extents = 0;
	for_each_sg(list, sg, nents, mapped) {
		if (!extents_append(mr->extents->cpu, &mr->nr_extents, mr->max_extents,
				    sg_dma_address(sg) + skip, sg_dma_len(sg) - skip))
			break;
		ibmr->length += sg_dma_len(sg) - skip;
		skip = 0;
	}
	if (sg_offset)
		*sg_offset = 0;
	return mapped;
}

static int weft_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	int err = ibmr->lkey == WEFT_DMA_STAG ? 0 : region_destroy(ibmr->device, ibmr->lkey);

	if (!err)
		mr_free(to_weft(ibmr->device), to_weft_mr(ibmr));
	return err;
}

static int weft_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibmw->device);
	struct weft_command cmd = {};
	int err;

	if (!atomic_add_unless(&dev->nr_mws, 1, WEFT_MAX_MW))
		return weft_refuse(dev, "memory windows", WEFT_MAX_MW);
	err = region_define(ibmw->pd, ibmw->type == IB_MW_TYPE_1 ? WEFT_REGION_WINDOW_1 :
								   WEFT_REGION_WINDOW_2,
			    &cmd, &ibmw->rkey);
	if (err)
		atomic_dec(&dev->nr_mws);
	return err;
}

static int weft_dealloc_mw(struct ib_mw *ibmw)
{
	region_destroy(ibmw->device, ibmw->rkey);
	atomic_dec(&to_weft(ibmw->device)->nr_mws);
	return 0;
}

const struct ib_device_ops weft_mr_ops = {
	.alloc_mr = weft_alloc_mr,
	.alloc_mw = weft_alloc_mw,
	.dealloc_mw = weft_dealloc_mw,
	.dereg_mr = weft_dereg_mr,
	.get_dma_mr = weft_get_dma_mr,
	.map_mr_sg = weft_map_mr_sg,
	.reg_user_mr = weft_reg_user_mr,
	.rereg_user_mr = weft_rereg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_mw, weft_mw, ibmw),
};
