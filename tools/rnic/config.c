// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Configuration space: a PCI Express endpoint with MSI-X and function-level reset. */
#include <linux/pci_regs.h>

#include "function.h"

#define CLASS_ETHERNET	0x0200
#define EXPRESS		0x40
#define MSIX		0x80
#define BAR(number)	(PCI_BASE_ADDRESS_0 + 4 * (number))

struct field {
	u16 offset;
	u8 size;
	u64 initial;
	u64 writable;
};

/* All else reads as 0. */
static const struct field fields[] = {
	{ PCI_VENDOR_ID, 2, WEFT_PCI_VENDOR },
	{ PCI_DEVICE_ID, 2, WEFT_PCI_DEVICE },
	{ PCI_COMMAND, 2, 0, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST },
	{ PCI_REVISION_ID, 1, WEFT_RNIC_VERSION },
	{ PCI_CLASS_DEVICE, 2, CLASS_ETHERNET },
	{ BAR(WEFT_BAR_REGISTERS), 8, PCI_BASE_ADDRESS_MEM_TYPE_64, -(u64)REGISTER_BAR_SIZE },
	{ BAR(WEFT_BAR_DOORBELLS), 8, PCI_BASE_ADDRESS_MEM_TYPE_64, -(u64)DOORBELL_BAR_SIZE },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, WEFT_PCI_VENDOR },
	{ PCI_SUBSYSTEM_ID, 2, WEFT_PCI_DEVICE },
	{ PCI_CAPABILITY_LIST, 1, EXPRESS },

	{ EXPRESS + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_EXP },
	{ EXPRESS + PCI_CAP_LIST_NEXT, 1, MSIX },
	{ EXPRESS + PCI_EXP_FLAGS, 2, 2 | PCI_EXP_TYPE_ENDPOINT << 4 },
	{ EXPRESS + PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_RBER | PCI_EXP_DEVCAP_FLR },
	{ EXPRESS + PCI_EXP_DEVCTL, 2, 0, 0xffff },
	{ EXPRESS + PCI_EXP_LNKCAP, 4, PCI_EXP_LNKCAP_SLS_2_5GB | PCI_EXP_LNKSTA_NLW_X1 },
	{ EXPRESS + PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_CLS_2_5GB | PCI_EXP_LNKSTA_NLW_X1 },

	{ MSIX + PCI_CAP_LIST_ID, 1, PCI_CAP_ID_MSIX },
	{ MSIX + PCI_MSIX_FLAGS, 2, NR_MSIX_ENTRIES - 1,
	  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ MSIX + PCI_MSIX_TABLE, 4, MSIX_TABLE_OFFSET | WEFT_BAR_REGISTERS },
	{ MSIX + PCI_MSIX_PBA, 4, MSIX_PENDING_OFFSET | WEFT_BAR_REGISTERS },
};

static u8 space[CONFIG_SPACE_SIZE];
static u8 writable[CONFIG_SPACE_SIZE];

void config_reset(void)
{
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		for (u32 i = 0; i < field->size; i++) {
			space[field->offset + i] = field->initial >> 8 * i;
			writable[field->offset + i] = field->writable >> 8 * i;
		}
	}
}

bool config_is_bus_master(void)
{
	return space[PCI_COMMAND] & PCI_COMMAND_MASTER;
}

void config_read(u32 offset, u8 *data, u32 count)
{
	memcpy(data, space + offset, count);
}

void config_write(u32 offset, const u8 *data, u32 count)
{
	for (u32 at = offset; at < offset + count; at++)
		space[at] = (space[at] & ~writable[at]) | (*data++ & writable[at]);

	if (get_unaligned_le16(space + EXPRESS + PCI_EXP_DEVCTL) & PCI_EXP_DEVCTL_BCR_FLR)
		function_reset();
	else if (!config_is_bus_master() && function_is_running())
		function_stop();
}
