/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the module needs of the PCI binding. */
#ifndef WEFT_PCI_H
#define WEFT_PCI_H

#ifdef CONFIG_PCI_MSI
int weft_pci_init(void);
void weft_pci_exit(void);
#else
static inline int weft_pci_init(void)
{
	return 0;
}

static inline void weft_pci_exit(void)
{
}
#endif

#endif
