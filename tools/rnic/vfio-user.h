/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The part of the vfio-user protocol, version 0.0, that the function needs. Host byte order. */
#ifndef WEFT_RNIC_VFIO_USER_H
#define WEFT_RNIC_VFIO_USER_H

#include <linux/types.h>
#include <linux/vfio.h>

/* We announce both. */
#define VFU_MAX_FDS		8
#define VFU_MAX_DATA		4096

enum vfu_command {
	VFU_VERSION = 1,
	VFU_DMA_MAP,
	VFU_DMA_UNMAP,
	VFU_GET_INFO,
	VFU_GET_REGION_INFO,
	VFU_GET_IRQ_INFO = 7,
	VFU_SET_IRQS,
	VFU_REGION_READ,
	VFU_REGION_WRITE,
	VFU_RESET = 13,
	VFU_COMMANDS
};

enum vfu_flags {
	VFU_TYPE = 0xf,			/* 0 in a command */
	VFU_REPLY = 1 << 0,
	VFU_NO_REPLY = 1 << 4,
	VFU_ERROR = 1 << 5,
};

struct vfu_header {
	u16 id;
	u16 command;
	u32 size;			/* with this header */
	u32 flags;
	u32 error;
};

struct vfu_version {
	u16 major;
	u16 minor;
	char json[];
};

struct vfu_dma_map {
	u32 argsz;
	u32 flags;
	u64 offset;
	u64 addr;
	u64 size;
};

struct vfu_dma_unmap {
	u32 argsz;
	u32 flags;
	u64 addr;
	u64 size;
};

struct vfu_info {
	u32 argsz;
	u32 flags;
	u32 nr_regions;
	u32 nr_irqs;
};

struct vfu_access {
	u64 offset;
	u32 region;
	u32 count;
	u8 data[];
};

/* A command, which its handler turns into the reply. */
struct vfu_message {
	struct vfu_header header;
	union {
		struct vfu_version version;
		struct vfu_dma_map map;
		struct vfu_dma_unmap unmap;
		struct vfu_info info;
		struct vfio_region_info region;
		struct vfio_irq_info irq;
		struct vfio_irq_set set;
		struct vfu_access access;
		u8 raw[sizeof(struct vfu_access) + VFU_MAX_DATA];
	};
};

struct vfu_fds {
	int at[VFU_MAX_FDS];
	u32 count;			/* a handler that keeps them sets this to 0 */
};

/* protocol.c */
int vfu_handle(struct vfu_message *message, struct vfu_fds *fds);

/* client.c */
struct task;
void client_attach(int fd, struct task *when_gone);
bool client_is_attached(void);
void client_hang_up(void);
void client_detach(void);

/* server.c */
void server_start(const char *path);

#endif
