// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* MSI-X: an entry for responses, and a vector for each CPU. */
#include <linux/interrupt.h>

#include "function.h"

static irqreturn_t response_interrupt(int irq, void *data)
{
	struct weft_vector *vector = data;

	wake_up(&vector->adapter->responded);
	return IRQ_HANDLED;
}

static irqreturn_t event_interrupt(int irq, void *data)
{
	struct weft_vector *vector = data;

	queue_work(system_bh_wq, &vector->work);
	return IRQ_HANDLED;
}

static void event_bottom_half(struct work_struct *work)
{
	struct weft_vector *vector = container_of(work, struct weft_vector, work);
	struct weft_adapter *adapter = vector->adapter;
	u32 number = vector - adapter->vectors - WEFT_MSIX_FIRST_VECTOR;

	/* A function can raise a vector that has no ring yet. */
	if (number < smp_load_acquire(&adapter->dev.nr_eqs)) /* pairs with eq_create() */
		weft_interrupt(&adapter->dev, number);
}

static int vector_request(struct weft_adapter *adapter, u32 entry)
{
	struct weft_vector *vector = &adapter->vectors[entry];
	struct pci_dev *pdev = adapter->function->pdev;
	u32 number = entry - WEFT_MSIX_FIRST_VECTOR;
	int irq = pci_irq_vector(pdev, entry);
	int err;

	vector->adapter = adapter;
	INIT_WORK(&vector->work, event_bottom_half);
	if (entry == WEFT_MSIX_RESPONSES) {
		snprintf(vector->name, sizeof(vector->name), "weft-commands@%s", pci_name(pdev));
		return request_irq(irq, response_interrupt, 0, vector->name, vector);
	}

	snprintf(vector->name, sizeof(vector->name), "weft-%u@%s", number, pci_name(pdev));
	err = request_irq(irq, event_interrupt, 0, vector->name, vector);
	/* Not a managed affinity, which would stop the vector with its CPU. */
	if (!err)
		irq_set_affinity(irq, cpumask_of(cpumask_local_spread(number,
								      dev_to_node(&pdev->dev))));
	return err;
}

/* Whether or not this fails, weft_vectors_free() follows. */
int weft_vectors_request(struct weft_adapter *adapter)
{
	struct pci_dev *pdev = adapter->function->pdev;
	int count = pci_alloc_irq_vectors(pdev, WEFT_MSIX_FIRST_VECTOR + 1,
					  WEFT_MSIX_FIRST_VECTOR + num_online_cpus(), PCI_IRQ_MSIX);

	if (count < 0)
		return count;
	adapter->vectors = kcalloc(count, sizeof(*adapter->vectors), GFP_KERNEL);
	if (!adapter->vectors)
		return -ENOMEM;
	adapter->dev.max_vectors = count - WEFT_MSIX_FIRST_VECTOR;

	for (; adapter->nr_requested < count; adapter->nr_requested++) {
		int err = vector_request(adapter, adapter->nr_requested);

		if (err)
			return err;
	}
	return 0;
}

void weft_vectors_free(struct weft_adapter *adapter)
{
	struct pci_dev *pdev = adapter->function->pdev;

	for (u32 entry = 0; entry < adapter->nr_requested; entry++) {
		free_irq(pci_irq_vector(pdev, entry), &adapter->vectors[entry]);
		cancel_work_sync(&adapter->vectors[entry].work);
	}
	kfree(adapter->vectors);
	pci_free_irq_vectors(pdev);
}
