// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finding a function, and following its resets and its removal. */
#include <linux/module.h>

#include "function.h"
#include "pci.h"

static int function_map(struct weft_function *function)
{
	struct pci_dev *pdev = function->pdev;
	int err;

	if (pci_resource_len(pdev, WEFT_BAR_REGISTERS) < WEFT_REGISTERS_SIZE ||
	    pci_resource_len(pdev, WEFT_BAR_DOORBELLS) < WEFT_DOORBELL_PAGE_SIZE)
		return dev_err_probe(&pdev->dev, -ENODEV, "its BARs are not a weft RNIC's\n");

	err = pcim_enable_device(pdev) ?:
	      pcim_request_region(pdev, WEFT_BAR_REGISTERS, KBUILD_MODNAME) ?:
	      pcim_request_region(pdev, WEFT_BAR_DOORBELLS, KBUILD_MODNAME);
	if (err)
		return err;
	function->registers = pcim_iomap(pdev, WEFT_BAR_REGISTERS, WEFT_REGISTERS_SIZE);
	function->doorbell = pcim_iomap(pdev, WEFT_BAR_DOORBELLS, sizeof(u32));
	return function->registers && function->doorbell ? 0 : -ENOMEM;
}

static int function_check(struct weft_function *function)
{
	struct device *device = &function->pdev->dev;
	u32 version = weft_read(function, WEFT_REG_VERSION);
	u32 bits = weft_read(function, WEFT_REG_DMA_BITS);

	if (PCI_POSSIBLE_ERROR(version))
		return dev_err_probe(device, -EIO, "it does not answer; is weft-rnic running?\n");
	if (version != WEFT_RNIC_VERSION)
		return dev_err_probe(device, -ENODEV,
				     "it has interface version %u, and this driver needs %u\n",
				     version, WEFT_RNIC_VERSION);

	/* Apertures have the top bit. */
	bits = clamp(bits, 32, 63);
	dma_set_max_seg_size(device, UINT_MAX);
	return dma_set_mask_and_coherent(device, DMA_BIT_MASK(bits));
}

static int weft_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct weft_function *function = devm_kzalloc(&pdev->dev, sizeof(*function), GFP_KERNEL);

	if (!function)
		return -ENOMEM;
	function->pdev = pdev;
	pci_set_drvdata(pdev, function);
	return function_map(function) ?: function_check(function) ?:
	       weft_netdev_create(function) ?: weft_adapter_start(function);
}

static void weft_stop(struct pci_dev *pdev)
{
	weft_adapter_stop(pci_get_drvdata(pdev));
}

static void weft_reset_done(struct pci_dev *pdev)
{
	int err = weft_adapter_start(pci_get_drvdata(pdev));

	if (err)
		pci_err(pdev, "did not start after its reset (%pe)\n", ERR_PTR(err));
}

static const struct pci_error_handlers error_handlers = {
	.reset_prepare = weft_stop,
	.reset_done = weft_reset_done,
};

static const struct pci_device_id weft_ids[] = {
	{ PCI_DEVICE(WEFT_PCI_VENDOR, WEFT_PCI_DEVICE) },
	{}
};
MODULE_DEVICE_TABLE(pci, weft_ids);

static struct pci_driver weft_driver = {
	.name = KBUILD_MODNAME,
	.id_table = weft_ids,
	.probe = weft_probe,
	.remove = weft_stop,
	.err_handler = &error_handlers,
};

int weft_pci_init(void)
{
	return pci_register_driver(&weft_driver);
}

void weft_pci_exit(void)
{
	pci_unregister_driver(&weft_driver);
}
