// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command queue. A function runs one command at a time, so its rings hold one. */
#include "function.h"

#define COMMAND_TIMEOUT	(20 * HZ)

struct weft_command_rings {
	struct weft_ring_header commands;
	struct weft_command command;
	struct weft_ring_header responses;
	struct weft_response response;
};

static void write_address(struct weft_function *function, enum weft_register low, u64 address)
{
	weft_write(function, low, lower_32_bits(address));
	weft_write(function, low + sizeof(u32), upper_32_bits(address));
}

/* Whether or not this fails, weft_commands_free() follows the halt. */
int weft_commands_start(struct weft_adapter *adapter)
{
	struct weft_function *function = adapter->function;

	adapter->rings = dma_alloc_coherent(&function->pdev->dev, sizeof(*adapter->rings),
					    &adapter->rings_bus, GFP_KERNEL);
	if (!adapter->rings)
		return -ENOMEM;

	/* An earlier kernel may have left it running. */
	weft_write(function, WEFT_REG_CONTROL, WEFT_CONTROL_STOP);
	pci_set_master(function->pdev);
	weft_write(function, WEFT_REG_COMMAND_DEPTH, 1);
	write_address(function, WEFT_REG_COMMANDS_LOW, adapter->rings_bus);
	write_address(function, WEFT_REG_RESPONSES_LOW,
		      adapter->rings_bus + offsetof(struct weft_command_rings, responses));
	weft_write(function, WEFT_REG_CONTROL, WEFT_CONTROL_START);

	if (weft_read(function, WEFT_REG_STATE) == WEFT_FUNCTION_RUNNING)
		return 0;
	pci_err(function->pdev, "it does not start; is the guest's memory shared with it?\n");
	return -EIO;
}

void weft_commands_free(struct weft_adapter *adapter)
{
	if (adapter->rings)
		dma_free_coherent(&adapter->function->pdev->dev, sizeof(*adapter->rings),
				  adapter->rings, adapter->rings_bus);
}

static u32 responses_due(const struct weft_adapter *adapter)
{
	return adapter->commands_sent - weft_ring_load(&adapter->rings->responses.producer);
}

/* Returns what went wrong, if anything. */
static const char *command_run(struct weft_adapter *adapter, const struct weft_command *cmd,
			       struct weft_response *resp)
{
	struct weft_command_rings *rings = adapter->rings;
	u32 due;

	lockdep_assert_held(&adapter->command_mutex);
	rings->command = *cmd;
	weft_ring_store(&rings->commands.producer, ++adapter->commands_sent);
	weft_function_ring(adapter->function, WEFT_DOORBELL_COMMAND, 0);
	wait_event_timeout(adapter->responded,
			   responses_due(adapter) != 1 || READ_ONCE(adapter->halted),
			   COMMAND_TIMEOUT);

	due = responses_due(adapter);
	if (due) {
		/* Should the function wake up, it is not to act on what has been given up. */
		weft_ring_store(&rings->commands.producer, adapter->commands_sent - 1);
		return due == 1 ? "a command timed out" : "it answered a command out of turn";
	}
	*resp = rings->response;
	barrier();
	return NULL;
}

void weft_pci_command(struct weft_device *dev, const struct weft_command *cmd,
		      struct weft_response *resp)
{
	struct weft_adapter *adapter = to_adapter(dev);

	resp->status = cpu_to_le32(WEFT_STATUS_FAILED);
	mutex_lock(&adapter->command_mutex);
	if (!READ_ONCE(adapter->halted)) {
		const char *fault = command_run(adapter, cmd, resp);

		if (fault) {
			weft_adapter_distrust(dev, fault);
			weft_adapter_halt(adapter);
		}
	}
	mutex_unlock(&adapter->command_mutex);
}
