// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory shared with the RNIC, the rings in it, and its mapping into processes. */
#include <linux/vmalloc.h>

#include "weft.h"

/* Of all memory, for the rings of all processes on one device. */
#define USER_RINGS_SHARE	2

static bool user_rings_charge(struct weft_device *dev, size_t size)
{
	unsigned long limit = totalram_pages() / USER_RINGS_SHARE << PAGE_SHIFT;

	if (atomic_long_add_return(size, &dev->ring_bytes) <= limit)
		return true;
	weft_refuse(dev, "octets of processes' rings", limit);
	return false;
}

/* A mapping needs whole pages. A few are much cheaper without a vmalloc area. */
static void *alloc_mappable(size_t size, gfp_t gfp)
{
	void *pages = NULL;

	if (get_order(size) <= PAGE_ALLOC_COSTLY_ORDER)
		pages = alloc_pages_exact(size, gfp | __GFP_NORETRY);
	/* A process that asks for too much is refused, and nobody is killed for it. */
	return pages ?: __vmalloc(size, gfp | __GFP_RETRY_MAYFAIL);
}

/* Whether or not this fails, buffer_free() follows. */
static bool buffer_alloc(struct weft_device *dev, struct weft_buffer *buffer)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN;

	if (!buffer->mappable)
		buffer->cpu = kvmalloc(buffer->size, gfp);
	else if (user_rings_charge(dev, buffer->size))
		buffer->cpu = alloc_mappable(buffer->size, gfp);
	return buffer->cpu;
}

static void buffer_free(struct weft_device *dev, struct weft_buffer *buffer)
{
	if (buffer->mappable)
		atomic_long_sub(buffer->size, &dev->ring_bytes);
	if (buffer->mappable && buffer->cpu && !is_vmalloc_addr(buffer->cpu))
		free_pages_exact(buffer->cpu, buffer->size);
	else
		kvfree(buffer->cpu);
	kfree(buffer);
}

static void buffer_unmap_and_free(struct weft_device *dev, struct weft_buffer *buffer)
{
	dev->binding->unmap(dev, buffer);
	buffer_free(dev, buffer);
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
	/* A process, or a device behind an IOMMU, can touch all of a page that it is given. */
	buffer->size = udata || dev->binding->maps_whole_pages ? PAGE_ALIGN(size) : size;
	if (!buffer_alloc(dev, buffer) || dev->binding->map(dev, buffer)) {
		buffer_free(dev, buffer);
		return NULL;
	}
	if (!udata)
		return buffer;

	if (rdma_user_mmap_entry_insert_range(&ucontext->ibucontext, &buffer->entry, buffer->size,
					      WEFT_DOORBELL_MAP_OFFSET + 1, U32_MAX)) {
		buffer_unmap_and_free(dev, buffer);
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
		buffer_unmap_and_free(dev, buffer);
}

void weft_buffer_mmap_free(struct rdma_user_mmap_entry *entry)
{
	buffer_unmap_and_free(to_weft(entry->ucontext->device),
			      container_of(entry, struct weft_buffer, entry));
}

/* The mapping holds its pages, so they get no new owner while it outlives the buffer. */
static int buffer_insert_pages(struct weft_buffer *buffer, struct vm_area_struct *vma)
{
	int err = 0;

	vm_flags_set(vma, VM_DONTEXPAND);
	for (size_t at = 0; at < buffer->size && !err; at += PAGE_SIZE) {
		void *cpu = buffer->cpu + at;
		struct page *page = is_vmalloc_addr(cpu) ? vmalloc_to_page(cpu) : virt_to_page(cpu);

		err = vm_insert_page(vma, vma->vm_start + at, page);
	}
	return err;
}

int weft_buffer_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(ucontext, vma);
	int err;

	if (!entry)
		return -EINVAL;
	err = buffer_insert_pages(container_of(entry, struct weft_buffer, entry), vma);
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
