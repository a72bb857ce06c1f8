// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* vfio-user's commands. A handler returns the size of its reply's payload, or a negative errno. */
#include <stdio.h>

#include "bus.h"
#include "function.h"
#include "vfio-user.h"

#define REGISTER_REGION	(VFIO_PCI_BAR0_REGION_INDEX + WEFT_BAR_REGISTERS)
#define DOORBELL_REGION	(VFIO_PCI_BAR0_REGION_INDEX + WEFT_BAR_DOORBELLS)

static const u32 region_sizes[VFIO_PCI_NUM_REGIONS] = {
	[REGISTER_REGION] = REGISTER_BAR_SIZE,
	[DOORBELL_REGION] = DOORBELL_BAR_SIZE,
	[VFIO_PCI_CONFIG_REGION_INDEX] = CONFIG_SPACE_SIZE,
};

/* Nothing that we send depends on the client's capabilities. */
static int agree_on_version(struct vfu_message *message, struct vfu_fds *fds)
{
	if (message->version.major)
		return -EOPNOTSUPP;
	message->version.minor = 0;
	return sizeof(message->version) + 1 +
	       sprintf((char *)message->raw + sizeof(message->version),
		       "{\"capabilities\":{\"max_msg_fds\":%d,\"max_data_xfer_size\":%d}}",
		       VFU_MAX_FDS, VFU_MAX_DATA);
}

static int map_memory(struct vfu_message *message, struct vfu_fds *fds)
{
	const struct vfu_dma_map *map = &message->map;

	if (!(map->flags & (VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE)))
		return -EINVAL;
	return dma_map(map->addr, map->size, fds->count ? fds->at[0] : -1, map->offset,
		       map->flags & VFIO_DMA_MAP_FLAG_WRITE);
}

static int unmap_memory(struct vfu_message *message, struct vfu_fds *fds)
{
	bool all = message->unmap.flags & VFIO_DMA_UNMAP_FLAG_ALL;
	u64 addr = all ? 0 : message->unmap.addr;
	u64 size = all ? BUS_SIZE : message->unmap.size;

	/* No way to those pages may outlast the reply. */
	if (dma_is_aliased(addr, size))
		function_fail("memory was unmapped under an aperture");
	dma_unmap(addr, size);
	return sizeof(message->unmap);
}

static int describe_device(struct vfu_message *message, struct vfu_fds *fds)
{
	message->info = (struct vfu_info) {
		.argsz = sizeof(message->info),
		.flags = VFIO_DEVICE_FLAGS_RESET | VFIO_DEVICE_FLAGS_PCI,
		.nr_regions = VFIO_PCI_NUM_REGIONS,
		.nr_irqs = VFIO_PCI_NUM_IRQS,
	};
	return sizeof(message->info);
}

/* None can be mapped: a doorbell must be a message, and then QEMU posts it. */
static int describe_region(struct vfu_message *message, struct vfu_fds *fds)
{
	const u32 rights = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
	u32 index = message->region.index;

	if (index >= VFIO_PCI_NUM_REGIONS)
		return -EINVAL;
	message->region = (struct vfio_region_info) {
		.argsz = sizeof(message->region),
		.flags = region_sizes[index] ? rights : 0,
		.index = index,
		.size = region_sizes[index],
	};
	return sizeof(message->region);
}

static u32 nr_interrupts(u32 index)
{
	return index == VFIO_PCI_MSIX_IRQ_INDEX ? NR_MSIX_ENTRIES : 0;
}

static int describe_interrupts(struct vfu_message *message, struct vfu_fds *fds)
{
	if (message->irq.index >= VFIO_PCI_NUM_IRQS)
		return -EINVAL;
	message->irq.argsz = sizeof(message->irq);
	message->irq.flags = VFIO_IRQ_INFO_EVENTFD;
	message->irq.count = nr_interrupts(message->irq.index);
	return sizeof(message->irq);
}

static int set_interrupts(struct vfu_message *message, struct vfu_fds *fds)
{
	const struct vfio_irq_set *set = &message->set;

	if ((u64)set->start + set->count > nr_interrupts(set->index))
		return -EINVAL;
	if (!set->count) {
		if (nr_interrupts(set->index))
			interrupts_unassign();
		return 0;
	}
	if (set->flags != (VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER) ||
	    (fds->count && fds->count != set->count))
		return -EINVAL;

	for (u32 i = 0; i < set->count; i++)
		interrupt_assign(set->start + i, fds->count ? fds->at[i] : -1);
	fds->count = 0;
	return 0;
}

static bool is_within_region(const struct vfu_access *access)
{
	return access->region < VFIO_PCI_NUM_REGIONS && access->count <= VFU_MAX_DATA &&
	       access->offset < region_sizes[access->region] &&
	       access->offset + access->count <= region_sizes[access->region];
}

/* The BARs ignore other writes, and answer other reads with zeroes. */
static bool is_word_of(const struct vfu_access *access, u32 region)
{
	return access->region == region && access->count == 4 && !(access->offset % 4);
}

static int read_region(struct vfu_message *message, struct vfu_fds *fds)
{
	struct vfu_access *access = &message->access;

	if (!is_within_region(access))
		return -EINVAL;
	memset(access->data, 0, access->count);
	if (access->region == VFIO_PCI_CONFIG_REGION_INDEX)
		config_read(access->offset, access->data, access->count);
	else if (is_word_of(access, REGISTER_REGION))
		put_unaligned_le32(register_read(access->offset), access->data);
	return sizeof(*access) + access->count;
}

static int write_region(struct vfu_message *message, struct vfu_fds *fds)
{
	const struct vfu_access *access = &message->access;

	if (!is_within_region(access) ||
	    message->header.size != sizeof(message->header) + sizeof(*access) + access->count)
		return -EINVAL;
	if (access->region == VFIO_PCI_CONFIG_REGION_INDEX)
		config_write(access->offset, access->data, access->count);
	else if (is_word_of(access, REGISTER_REGION))
		register_write(access->offset, get_unaligned_le32(access->data));
	else if (is_word_of(access, DOORBELL_REGION))
		doorbell_write(access->offset, get_unaligned_le32(access->data));
	return sizeof(*access);
}

static int reset_device(struct vfu_message *message, struct vfu_fds *fds)
{
	function_reset();
	return 0;
}

static const struct {
	int (*handle)(struct vfu_message *message, struct vfu_fds *fds);
	u32 least_payload;
} commands[VFU_COMMANDS] = {
	[VFU_VERSION] = { agree_on_version, sizeof(struct vfu_version) },
	[VFU_DMA_MAP] = { map_memory, sizeof(struct vfu_dma_map) },
	[VFU_DMA_UNMAP] = { unmap_memory, sizeof(struct vfu_dma_unmap) },
	[VFU_GET_INFO] = { describe_device, sizeof(struct vfu_info) },
	[VFU_GET_REGION_INFO] = { describe_region, sizeof(struct vfio_region_info) },
	[VFU_GET_IRQ_INFO] = { describe_interrupts, sizeof(struct vfio_irq_info) },
	[VFU_SET_IRQS] = { set_interrupts, sizeof(struct vfio_irq_set) },
	[VFU_REGION_READ] = { read_region, sizeof(struct vfu_access) },
	[VFU_REGION_WRITE] = { write_region, sizeof(struct vfu_access) },
	[VFU_RESET] = { reset_device, 0 },
};

int vfu_handle(struct vfu_message *message, struct vfu_fds *fds)
{
	u32 command = message->header.command;

	if (command >= VFU_COMMANDS || !commands[command].handle)
		return -EOPNOTSUPP;
	if (message->header.size - sizeof(message->header) < commands[command].least_payload)
		return -EINVAL;
	return commands[command].handle(message, fds);
}
