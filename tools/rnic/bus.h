/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The guest's memory. One reserved area mirrors the whole bus, and the apertures
 * behind it. The engine keeps pointers into that area, but whatever is unmapped
 * under them, they reach only the guest's memory or a fault that is caught.
 */
#ifndef WEFT_RNIC_BUS_H
#define WEFT_RNIC_BUS_H

#include <linux/list.h>
#include <linux/weft/pci.h>

/* With more, the mirror does not fit into a process that has an unlimited stack. */
#define BUS_BITS		42
#define BUS_SIZE		(1ULL << BUS_BITS)
#define BUS_PAGE		4096
/* Room for the largest ring, or for the extents of 64 GiB in single pages. */
#define APERTURE_MAX_LENGTH	(1ULL << 28)
#define MIRROR_SIZE		(BUS_SIZE + (WEFT_MAX_APERTURES + 1) * APERTURE_MAX_LENGTH)

/* What one DMA_MAP gave us. */
struct mapping {
	u64 start;
	u64 end;
	struct list_head node;		/* in order of address */
	u32 aliases;			/* its pieces in apertures */
	bool lost;			/* to a fault */
};

/* mirror.c */
extern u8 *mirror;
void mirror_init(void);
bool mirror_charge(int areas);
int mirror_map_file(u64 at, u64 length, int fd, u64 offset, bool writable);
int mirror_alias(u64 at, u64 length, u64 from);
void mirror_clear(u64 at, u64 length);
void mirror_cover(u64 at, u64 length);

/* dma.c */
void dma_init(void);
int dma_map(u64 addr, u64 length, int fd, u64 offset, bool writable);
bool dma_is_aliased(u64 addr, u64 length);
void dma_unmap(u64 addr, u64 length);
struct mapping *dma_find(u64 addr);
void *dma_translate(u64 addr, u64 length);
bool dma_has_faulted(void);
void dma_recover(void);

/* aperture.c */
int aperture_create(u32 id, u32 length);
int aperture_fill(u32 id, const struct weft_cmd_aperture *cmd);
int aperture_destroy(u32 id);
void apertures_destroy(void);
void *aperture_translate(u64 addr, u64 length);

#endif
