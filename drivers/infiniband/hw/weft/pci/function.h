/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The PCI binding. A function lasts from probe to removal, and has the interface
 * with its addresses. An adapter is one run of it, from a start to the next reset.
 *
 * Lock order: cm.mutex, command_mutex, halt_mutex.
 */
#ifndef WEFT_PCI_FUNCTION_H
#define WEFT_PCI_FUNCTION_H

#include <linux/pci.h>
#include <linux/weft/pci.h>

#include "../weft.h"

struct weft_function {
	struct pci_dev *pdev;
	struct net_device *netdev;
	void __iomem *registers;
	void __iomem *doorbell;
	struct weft_adapter *adapter;	/* under the PCI device's lock; NULL while stopped */
};

struct weft_vector {
	struct weft_adapter *adapter;
	struct work_struct work;
	char name[40];
};

struct weft_adapter {
	struct weft_device dev;
	struct weft_function *function;
	struct weft_vector *vectors;	/* by MSI-X entry */
	u32 nr_requested;
	struct ida apertures;

	struct delayed_work watchdog;
	const char *verdict;		/* why it is to be given up */
	unsigned long removal_deadline;	/* or 0 */
	struct mutex halt_mutex;	/* guards the setting of halted */
	bool halted;

	wait_queue_head_t responded;
	struct mutex command_mutex;	/* guards the rest */
	struct weft_command_rings *rings;
	dma_addr_t rings_bus;
	u32 commands_sent;
};

static inline struct weft_adapter *to_adapter(struct weft_device *dev)
{
	return container_of(dev, struct weft_adapter, dev);
}

static inline u32 weft_read(const struct weft_function *function, enum weft_register reg)
{
	return readl(function->registers + reg);
}

static inline void weft_write(const struct weft_function *function, enum weft_register reg,
			      u32 value)
{
	writel(value, function->registers + reg);
}

static inline void weft_function_ring(const struct weft_function *function,
				      enum weft_doorbell kind, u32 id)
{
	writel(kind << WEFT_DOORBELL_KIND_SHIFT | id, function->doorbell);
}

/* adapter.c */
int weft_adapter_start(struct weft_function *function);
void weft_adapter_stop(struct weft_function *function);
void weft_adapter_halt(struct weft_adapter *adapter);
void weft_adapter_distrust(struct weft_device *dev, const char *why);

/* command.c */
int weft_commands_start(struct weft_adapter *adapter);
void weft_commands_free(struct weft_adapter *adapter);
void weft_pci_command(struct weft_device *dev, const struct weft_command *cmd,
		      struct weft_response *resp);

/* dma.c */
int weft_pci_map(struct weft_device *dev, struct weft_buffer *buffer);
void weft_pci_unmap(struct weft_device *dev, struct weft_buffer *buffer);

/* interrupt.c */
int weft_vectors_request(struct weft_adapter *adapter);
void weft_vectors_free(struct weft_adapter *adapter);

/* netdev.c */
int weft_netdev_create(struct weft_function *function);

#endif
