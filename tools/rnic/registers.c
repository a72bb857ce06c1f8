// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* BAR 0. What is not a register reads as 0 and ignores writes. */
#include "bus.h"
#include "function.h"
#include "options.h"

static u32 written[WEFT_REG_RESPONSES_HIGH / 4 + 1];

void registers_reset(void)
{
	memset(written, 0, sizeof(written));
}

u32 register_read(u32 offset)
{
	switch (offset) {
	case WEFT_REG_VERSION:
		return WEFT_RNIC_VERSION;
	case WEFT_REG_STATE:
		return function_is_running() ? WEFT_FUNCTION_RUNNING : function.state;
	case WEFT_REG_DMA_BITS:
		return BUS_BITS;
	case WEFT_REG_DOORBELL_PAGES:
		return NR_DOORBELL_PAGES;
	case WEFT_REG_MTU:
		return options.mtu;
	case WEFT_REG_MAC_LOW:
		return get_unaligned_le32(options.mac.ether_addr_octet);
	case WEFT_REG_MAC_HIGH:
		return get_unaligned_le16(options.mac.ether_addr_octet + 4);
	default:
		return 0;
	}
}

static u64 written_address(enum weft_register low)
{
	return (u64)written[low / 4 + 1] << 32 | written[low / 4];
}

void register_write(u32 offset, u32 value)
{
	if (offset / 4 < ARRAY_SIZE(written))
		written[offset / 4] = value;
	if (offset != WEFT_REG_CONTROL)
		return;

	if (value == WEFT_CONTROL_STOP)
		function_stop();
	else if (value == WEFT_CONTROL_START)
		function_start(written_address(WEFT_REG_COMMANDS_LOW),
			       written_address(WEFT_REG_RESPONSES_LOW),
			       written[WEFT_REG_COMMAND_DEPTH / 4]);
}
