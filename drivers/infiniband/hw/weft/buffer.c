// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory shared with the RNIC, the rings in it, and its mapping into processes. */
#include "weft.h"

static void buffer_free(struct weft_device *dev, struct weft_buffer *buffer)
{
	dev->binding->free(dev, buffer);
	kfree(buffer);
}

/* Returns zeroed memory or NULL. With @udata, the process can map it as @map says. */
struct weft_buffer *weft_buffer_create(struct weft_device *dev, size_t size,
				       struct ib_udata *udata, struct weft_umap *map)
{
	struct weft_ucontext *ucontext =
		rdma_udata_to_drv_context(udata, struct weft_ucontext, ibucontext);
	struct weft_buffer *buffer = kzalloc(sizeof(*buffer), GFP_KERNEL_ACCOUNT);

	if (!buffer)
		return NULL;
	buffer->mappable = udata;
	buffer->size = udata ? PAGE_ALIGN(size) : size;
	if (dev->binding->alloc(dev, buffer)) {
		kfree(buffer);
		return NULL;
	}
	if (!udata)
		return buffer;

	if (rdma_user_mmap_entry_insert(&ucontext->ibucontext, &buffer->entry, buffer->size)) {
		buffer_free(dev, buffer);
		return NULL;
	}
	map->offset = rdma_user_mmap_get_offset(&buffer->entry);
	map->size = buffer->size;
	return buffer;
}

void weft_buffer_destroy(struct weft_device *dev, struct weft_buffer *buffer)
{
	if (!buffer)
		return;
	if (buffer->mappable)
		rdma_user_mmap_entry_remove(&buffer->entry);
	else
		buffer_free(dev, buffer);
}

static void weft_mmap_free(struct rdma_user_mmap_entry *entry)
{
	buffer_free(to_weft(entry->ucontext->device),
		    container_of(entry, struct weft_buffer, entry));
}

static int weft_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(ucontext, vma);
	int err;

	if (!entry)
		return -EINVAL;
	err = to_weft(ucontext->device)->binding->mmap(container_of(entry, struct weft_buffer,
								    entry), vma);
	rdma_user_mmap_entry_put(entry);
	return err;
}

void weft_ring_shape(struct weft_ring *ring, u32 entries, u32 stride)
{
	ring->depth = roundup_pow_of_two(entries ?: 1);
	ring->stride = stride;
}

/* Rounded up, so that a ring behind it starts on a cache line. */
size_t weft_ring_bytes(const struct weft_ring *ring)
{
	return ALIGN(weft_ring_size(ring->depth, ring->stride), SMP_CACHE_BYTES);
}

/* Puts a shaped ring in a buffer, and describes it for the RNIC and perhaps a process. */
void weft_ring_place(struct weft_ring *ring, const struct weft_buffer *buffer, size_t offset,
		     struct weft_ring_desc *desc, struct weft_uring *uring)
{
	ring->header = buffer->cpu + offset;
	*desc = (struct weft_ring_desc) {
		.addr = cpu_to_le64(buffer->bus + offset),
		.depth = cpu_to_le32(ring->depth),
		.stride = cpu_to_le32(ring->stride),
	};
	if (uring)
		*uring = (struct weft_uring) {
			.offset = offset, .depth = ring->depth, .stride = ring->stride,
		};
}

/* Does nothing for a kernel consumer. */
int weft_udata_reply(struct ib_udata *udata, const void *reply, size_t size)
{
	if (!udata)
		return 0;
	if (udata->outlen < size)
		return -EINVAL;
	return ib_copy_to_udata(udata, (void *)reply, size);
}

const struct ib_device_ops weft_buffer_ops = {
	.mmap = weft_mmap,
	.mmap_free = weft_mmap_free,
};
