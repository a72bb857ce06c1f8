/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The PCI function, as the guest sees it. A process serves one. */
#ifndef WEFT_RNIC_FUNCTION_H
#define WEFT_RNIC_FUNCTION_H

#include <linux/weft/pci.h>

#include "engine/engine.h"

#define NR_VECTORS		64
#define NR_MSIX_ENTRIES		(WEFT_MSIX_FIRST_VECTOR + NR_VECTORS)
#define NR_DOORBELL_PAGES	1024

/* The client keeps the MSI-X table and its pending bits. */
#define MSIX_TABLE_OFFSET	WEFT_REGISTERS_SIZE
#define MSIX_PENDING_OFFSET	(MSIX_TABLE_OFFSET + 0x800)
#define REGISTER_BAR_SIZE	(2 * WEFT_REGISTERS_SIZE)
#define DOORBELL_BAR_SIZE	(NR_DOORBELL_PAGES * WEFT_DOORBELL_PAGE_SIZE)
#define CONFIG_SPACE_SIZE	4096

struct function {
	enum weft_function_state state;
	/* The rest has a meaning only while it runs. */
	struct weng eng;
	u64 counters[WEFT_RNIC_COUNTERS];
	struct weft_ring commands;
	struct weft_ring responses;
	u32 next_command;
};

extern struct function function;

/* function.c */
void function_start(u64 commands, u64 responses, u32 depth);
void function_stop(void);
void function_fail(const char *why);
bool function_is_running(void);
void function_reset(void);
void function_end_pass(void);

/* config.c */
void config_reset(void);
bool config_is_bus_master(void);
void config_read(u32 offset, u8 *data, u32 count);
void config_write(u32 offset, const u8 *data, u32 count);

/* registers.c */
void registers_reset(void);
u32 register_read(u32 offset);
void register_write(u32 offset, u32 value);

/* doorbell.c */
void doorbell_grant(enum weft_doorbell kind, u32 id, u16 page);
void doorbell_write(u32 offset, u32 value);

/* queue.c */
void command_queue_run(void);

/* command.c */
void command_run(const struct weft_command *cmd, struct weft_response *resp);

/* interrupts.c */
void interrupt_assign(u32 entry, int fd);
void interrupt_raise(u32 entry);
void interrupts_unassign(void);
void interrupts_forget(void);
void interrupts_deliver(void);

#endif
