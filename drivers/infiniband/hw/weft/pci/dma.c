// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Gives the driver's buffers their bus addresses. Like the memory that processes
 * register, they stay mapped while both sides use them, which needs coherent DMA.
 */
#include <linux/vmalloc.h>

#include "function.h"

static struct device *dma_device(struct weft_device *dev)
{
	return &to_adapter(dev)->function->pdev->dev;
}

static int aperture_fill(struct weft_device *dev, u32 id, const struct sg_table *table)
{
	struct weft_command cmd = {};
	struct scatterlist *sg;
	int i, err = 0;

	for_each_sgtable_dma_sg(table, sg, i) {
		u32 slot = i % WEFT_APERTURE_EXTENTS;

		cmd.aperture.extents[slot].addr = cpu_to_le64(sg_dma_address(sg));
		cmd.aperture.extents[slot].length = cpu_to_le64(sg_dma_len(sg));
		cmd.aperture.nr_extents = cpu_to_le32(slot + 1);
		if (slot == WEFT_APERTURE_EXTENTS - 1 || i == table->nents - 1)
			err = weft_exec(dev, WEFT_CMD_FILL_APERTURE, id, &cmd, NULL);
		if (err)
			break;
	}
	return err;
}

static int aperture_open(struct weft_device *dev, struct weft_buffer *buffer)
{
	struct weft_command cmd = { .aperture.length = cpu_to_le32(PAGE_ALIGN(buffer->size)) };
	int id = ida_alloc_range(&to_adapter(dev)->apertures, 1, WEFT_MAX_APERTURES, GFP_KERNEL);

	if (id < 0)
		return id;
	buffer->aperture = id;
	buffer->bus = weft_aperture_address(id);
	return weft_exec(dev, WEFT_CMD_CREATE_APERTURE, id, &cmd, NULL) ?:
	       aperture_fill(dev, id, &buffer->pieces);
}

static int list_pages(struct weft_buffer *buffer)
{
	size_t count = PFN_UP(buffer->size);
	struct page **pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	int err;

	if (!pages)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		pages[i] = vmalloc_to_page(buffer->cpu + i * PAGE_SIZE);
	err = sg_alloc_table_from_pages(&buffer->pieces, pages, count, 0, count * PAGE_SIZE,
					GFP_KERNEL);
	kvfree(pages);
	return err;
}

static int list_pieces(struct weft_buffer *buffer)
{
	int err;

	if (is_vmalloc_addr(buffer->cpu))
		return list_pages(buffer);
	err = sg_alloc_table(&buffer->pieces, 1, GFP_KERNEL);
	if (!err)
		sg_set_buf(buffer->pieces.sgl, buffer->cpu, buffer->size);
	return err;
}

int weft_pci_map(struct weft_device *dev, struct weft_buffer *buffer)
{
	int err = list_pieces(buffer);

	if (err)
		return err;
	err = dma_map_sgtable(dma_device(dev), &buffer->pieces, DMA_BIDIRECTIONAL, 0);
	if (err) {
		sg_free_table(&buffer->pieces);
		return err;
	}

	buffer->bus = sg_dma_address(buffer->pieces.sgl);
	if (dma_need_sync(dma_device(dev), buffer->bus)) {
		dev_err_once(dma_device(dev), "RDMA needs coherent DMA without bounce buffers\n");
		err = -EOPNOTSUPP;
	} else if (buffer->pieces.nents > 1) {
		err = aperture_open(dev, buffer);
	}
	if (err)
		weft_pci_unmap(dev, buffer);
	return err;
}

void weft_pci_unmap(struct weft_device *dev, struct weft_buffer *buffer)
{
	if (buffer->aperture) {
		weft_exec(dev, WEFT_CMD_DESTROY_APERTURE, buffer->aperture, NULL, NULL);
		ida_free(&to_adapter(dev)->apertures, buffer->aperture);
	}
	dma_unmap_sgtable(dma_device(dev), &buffer->pieces, DMA_BIDIRECTIONAL, 0);
	sg_free_table(&buffer->pieces);
}
