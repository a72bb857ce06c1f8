/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The RNIC interface on a PCI function: its registers, doorbell pages and
 * apertures. Documentation/rnic-interface.rst describes the behaviour.
 */
#ifndef _LINUX_WEFT_PCI_H
#define _LINUX_WEFT_PCI_H

#include <linux/weft/rnic.h>

/* From the range that QEMU's list of ids sets aside for experiments. */
#define WEFT_PCI_VENDOR		0x1af4
#define WEFT_PCI_DEVICE		0x10f7

/* Both BARs are 64-bit, and take aligned 32-bit accesses. */
#define WEFT_BAR_REGISTERS	0
#define WEFT_BAR_DOORBELLS	2
#define WEFT_REGISTERS_SIZE	0x1000
/* So large that no CPU's page holds two. Page 0 is the driver's own. */
#define WEFT_DOORBELL_PAGE_SIZE	0x10000

enum weft_register {
	/* Read-only. */
	WEFT_REG_VERSION = 0x00,	/* WEFT_RNIC_VERSION */
	WEFT_REG_STATE = 0x04,		/* enum weft_function_state */
	WEFT_REG_DMA_BITS = 0x08,	/* how wide a bus address may be */
	WEFT_REG_DOORBELL_PAGES = 0x0c,
	WEFT_REG_MTU = 0x10,
	WEFT_REG_MAC_LOW = 0x14,	/* its first four octets, as they lie in memory */
	WEFT_REG_MAC_HIGH = 0x18,	/* and its last two */
	/* Write-only. The rings are read at WEFT_CONTROL_START. */
	WEFT_REG_CONTROL = 0x40,	/* enum weft_control */
	WEFT_REG_COMMAND_DEPTH = 0x44,	/* of both rings */
	WEFT_REG_COMMANDS_LOW = 0x48,
	WEFT_REG_COMMANDS_HIGH = 0x4c,
	WEFT_REG_RESPONSES_LOW = 0x50,
	WEFT_REG_RESPONSES_HIGH = 0x54,
};

enum weft_function_state {
	WEFT_FUNCTION_IDLE,
	WEFT_FUNCTION_RUNNING,
	WEFT_FUNCTION_FAILED,		/* as idle, but it stopped by itself */
};

enum weft_control {
	WEFT_CONTROL_STOP,		/* resets every connection and forgets every object */
	WEFT_CONTROL_START,
};

#define WEFT_MAX_COMMAND_DEPTH	64

/* MSI-X entry 0 is for responses, and entry 1 + N is vector N. */
#define WEFT_MSIX_RESPONSES	0
#define WEFT_MSIX_FIRST_VECTOR	1

/* An aperture makes scattered pages contiguous, at a bus address of its own. */
#define WEFT_MAX_APERTURES	131072
#define WEFT_APERTURE_GRAIN	4096
#define WEFT_APERTURE_BIT	0x8000000000000000ULL
#define WEFT_APERTURE_SHIFT	32	/* of its id, which also bounds its length */

static inline __u64 weft_aperture_address(__u32 id)
{
	return WEFT_APERTURE_BIT | (__u64)id << WEFT_APERTURE_SHIFT;
}

#endif
