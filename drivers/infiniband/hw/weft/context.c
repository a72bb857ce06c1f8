// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A process's context: its doorbell page, if the RNIC has any, and its mappings. */
#include "weft.h"

/* Page 0 is the driver's own. */
static int context_take_page(struct weft_device *dev, struct weft_ucontext *context)
{
	int page = ida_alloc_range(&dev->doorbell_ida, 1, dev->doorbell_pages - 1, GFP_KERNEL);

	if (page == -ENOSPC)
		return weft_refuse(dev, "open contexts", dev->doorbell_pages - 1);
	if (page < 0)
		return page;
	context->doorbell_page = page;
	return 0;
}

static void weft_dealloc_ucontext(struct ib_ucontext *ucontext)
{
	u16 page = to_weft_ucontext(ucontext)->doorbell_page;

	if (page)
		ida_free(&to_weft(ucontext->device)->doorbell_ida, page);
}

static int weft_alloc_ucontext(struct ib_ucontext *ucontext, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ucontext->device);
	struct weft_uresp_context reply = { .has_doorbell_page = dev->doorbell_pages > 1 };
	int err = weft_udata_reply(udata, &reply, sizeof(reply));

	if (err || !reply.has_doorbell_page)
		return err;
	return context_take_page(dev, to_weft_ucontext(ucontext));
}

/* The page that may ring for an object that is being created. */
__le16 weft_doorbell_page(struct ib_udata *udata)
{
	struct weft_ucontext *context =
		rdma_udata_to_drv_context(udata, struct weft_ucontext, ibucontext);

	return cpu_to_le16(context ? context->doorbell_page : 0);
}

/* The mapping keeps the context open, so the page gets no new owner meanwhile. */
static int context_map_doorbell(struct ib_ucontext *ucontext, struct vm_area_struct *vma)
{
	u16 page = to_weft_ucontext(ucontext)->doorbell_page;
	phys_addr_t address = to_weft(ucontext->device)->doorbell_base +
			      (phys_addr_t)page * WEFT_DOORBELL_PAGE_SIZE;

	if (!page || PAGE_SIZE > WEFT_DOORBELL_PAGE_SIZE)
		return -EINVAL;
	return rdma_user_mmap_io(ucontext, vma, PHYS_PFN(address), PAGE_SIZE,
				 pgprot_noncached(vma->vm_page_prot), NULL);
}

static int weft_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff == WEFT_DOORBELL_MAP_OFFSET)
		return context_map_doorbell(ucontext, vma);
	return weft_buffer_mmap(ucontext, vma);
}

/* Its presence lets a device go while processes have it open. */
static void weft_disassociate_ucontext(struct ib_ucontext *ucontext)
{
}

const struct ib_device_ops weft_context_ops = {
	.alloc_ucontext = weft_alloc_ucontext,
	.dealloc_ucontext = weft_dealloc_ucontext,
	.disassociate_ucontext = weft_disassociate_ucontext,
	.mmap = weft_mmap,
	.mmap_free = weft_buffer_mmap_free,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, weft_ucontext, ibucontext),
};
