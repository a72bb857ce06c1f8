// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One run of a function: starting it, watching over it, and giving it up. */
#include "../cm.h"
#include "function.h"

#define WATCHDOG_INTERVAL	HZ
/* Consumers that have not left by then wait for something that the function has lost. */
#define REMOVAL_TIMEOUT		(20 * HZ)

/* Ends all DMA. Only after that may a command fail, or a request be flushed. */
void weft_adapter_halt(struct weft_adapter *adapter)
{
	struct weft_function *function = adapter->function;

	mutex_lock(&adapter->halt_mutex);
	if (!adapter->halted) {
		weft_write(function, WEFT_REG_CONTROL, WEFT_CONTROL_STOP);
		pci_clear_master(function->pdev);
		weft_read(function, WEFT_REG_STATE);
		WRITE_ONCE(adapter->halted, true);
		wake_up(&adapter->responded);
	}
	mutex_unlock(&adapter->halt_mutex);
}

void weft_adapter_distrust(struct weft_device *dev, const char *why)
{
	struct weft_adapter *adapter = to_adapter(dev);

	if (!cmpxchg(&adapter->verdict, NULL, why))
		mod_delayed_work(weft_wq, &adapter->watchdog, 0);
}

/* Returns what is wrong with the function, if anything. */
static const char *adapter_examine(struct weft_adapter *adapter)
{
	unsigned long deadline = READ_ONCE(adapter->removal_deadline);
	const char *verdict = READ_ONCE(adapter->verdict);
	u32 state;

	if (verdict)
		return verdict;
	state = weft_read(adapter->function, WEFT_REG_STATE);
	if (PCI_POSSIBLE_ERROR(state))
		return "it is gone";
	if (state != WEFT_FUNCTION_RUNNING)
		return state == WEFT_FUNCTION_IDLE ? "it was reset" : "it stopped by itself";
	return deadline && time_after(jiffies, deadline) ? "its consumers cannot leave" : NULL;
}

static void adapter_watchdog(struct work_struct *work)
{
	struct weft_adapter *adapter = container_of(work, struct weft_adapter, watchdog.work);
	const char *verdict;

	if (weft_is_lost(&adapter->dev))
		return;
	verdict = adapter_examine(adapter);
	if (!verdict) {
		queue_delayed_work(weft_wq, &adapter->watchdog, WATCHDOG_INTERVAL);
		return;
	}

	pci_err(adapter->function->pdev,
		"the RNIC has failed: %s; reset the function, or unbind and bind it\n", verdict);
	weft_adapter_halt(adapter);
	netif_carrier_off(adapter->dev.netdev);
	weft_device_lose(&adapter->dev);
}

static void adapter_doorbell(struct weft_device *dev, enum weft_doorbell kind, u32 id)
{
	if (likely(!weft_is_lost(dev)))
		weft_function_ring(to_adapter(dev)->function, kind, id);
	else if (kind == WEFT_DOORBELL_QP)
		weft_loss_doorbell(dev, id);
}

static void adapter_user_doorbell(struct weft_device *dev, u32 qp)
{
	adapter_doorbell(dev, WEFT_DOORBELL_QP, qp);
}

/* The function has its own connections, so only the right to use it moves. */
static void adapter_interface_moved(struct weft_device *dev)
{
	WRITE_ONCE(dev->net, dev_net(dev->netdev));
}

static void adapter_release(struct weft_device *dev)
{
	struct weft_adapter *adapter = to_adapter(dev);

	disable_delayed_work_sync(&adapter->watchdog);
	weft_adapter_halt(adapter);
	netif_carrier_off(dev->netdev);
	weft_vectors_free(adapter);
	weft_commands_free(adapter);
}

static const struct weft_binding pci_binding = {
	.maps_whole_pages = true,
	.command = weft_pci_command,
	.map = weft_pci_map,
	.unmap = weft_pci_unmap,
	.user_doorbell = adapter_user_doorbell,
	.interface_moved = adapter_interface_moved,
	.release = adapter_release,
	.doorbell = adapter_doorbell,
	.distrust = weft_adapter_distrust,
};

static void adapter_init(struct weft_adapter *adapter, struct weft_function *function)
{
	struct weft_device *dev = &adapter->dev;
	u64 pages = pci_resource_len(function->pdev, WEFT_BAR_DOORBELLS) / WEFT_DOORBELL_PAGE_SIZE;
	u32 offered = weft_read(function, WEFT_REG_DOORBELL_PAGES);

	adapter->function = function;
	ida_init(&adapter->apertures);
	INIT_DELAYED_WORK(&adapter->watchdog, adapter_watchdog);
	mutex_init(&adapter->halt_mutex);
	mutex_init(&adapter->command_mutex);
	init_waitqueue_head(&adapter->responded);

	dev->binding = &pci_binding;
	dev->netdev = function->netdev;
	dev->net = dev_net(dev->netdev);
	dev->ibdev.dev.parent = &function->pdev->dev;
	dev->doorbell_base = pci_resource_start(function->pdev, WEFT_BAR_DOORBELLS);
	dev->doorbell_pages = min3(pages, (u64)offered, (u64)U16_MAX);
}

int weft_adapter_start(struct weft_function *function)
{
	struct weft_adapter *adapter = ib_alloc_device(weft_adapter, dev.ibdev);
	int err;

	if (!adapter)
		return -ENOMEM;
	adapter_init(adapter, function);

	err = weft_vectors_request(adapter) ?: weft_commands_start(adapter);
	if (err) {
		adapter_release(&adapter->dev);
		ib_dealloc_device(&adapter->dev.ibdev);
		return err;
	}

	netif_carrier_on(function->netdev);
	/* Not "weft0", which is for the administrator to give to a link. */
	err = weft_device_register(&adapter->dev, "weft_pci%d", &function->pdev->dev);
	if (err)
		return err;
	function->adapter = adapter;
	queue_delayed_work(weft_wq, &adapter->watchdog, WATCHDOG_INTERVAL);
	return 0;
}

void weft_adapter_stop(struct weft_function *function)
{
	struct weft_adapter *adapter = function->adapter;

	if (!adapter)
		return;
	function->adapter = NULL;

	/* If it has been unplugged, consumers are not to wait for the next look. */
	WRITE_ONCE(adapter->removal_deadline, (jiffies + REMOVAL_TIMEOUT) | 1);
	flush_delayed_work(&adapter->watchdog);
	flush_work(&adapter->dev.loss_work);
	weft_cm_wind_down(&adapter->dev);
	ib_unregister_device(&adapter->dev.ibdev);
}
