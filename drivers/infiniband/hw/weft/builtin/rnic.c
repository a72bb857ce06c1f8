// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The two faces of the built-in RNIC: the driver's binding, and the engine's surroundings. */
#include "rnic.h"

static struct weft_link *engine_link(struct weng *eng)
{
	return container_of(eng, struct weft_link, eng);
}

void *weng_env_map(struct weng *eng, u64 addr, u64 length)
{
	return ib_virt_dma_to_ptr(addr);
}

/* With bottom halves off, a consumer's softirq poller runs on return and not in ksoftirqd. */
void weng_env_raise(struct weng *eng, u32 vector)
{
	local_bh_disable();
	weft_interrupt(&engine_link(eng)->dev, vector);
	local_bh_enable();
}

u64 weng_env_now_ms(void)
{
	return jiffies64_to_msecs(get_jiffies_64());
}

void weng_env_count(struct weng *eng, enum weft_counter counter, u32 amount)
{
	this_cpu_add(engine_link(eng)->counters->value[counter], amount);
}

const char *weng_env_name(struct weng *eng)
{
	return engine_link(eng)->dev.ibdev.name;
}

static int link_read_counters(struct weft_link *link, struct weft_response *resp)
{
	for (u32 i = 0; i < WEFT_RNIC_COUNTERS; i++) {
		u64 sum = 0;
		int cpu;

		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu_ptr(link->counters, cpu)->value[i]);
		resp->counters[i] = cpu_to_le64(sum);
	}
	return 0;
}

static void builtin_command(struct weft_device *dev, const struct weft_command *cmd,
			    struct weft_response *resp)
{
	struct weft_link *link = to_link(dev);
	u32 opcode = le32_to_cpu(cmd->opcode);
	int err;

	if (opcode == WEFT_CMD_READ_COUNTERS)
		err = link_read_counters(link, resp);
	else if (opcode >= WEFT_CMD_SET_TRANSPORT)
		err = weft_streaming_command(link, cmd, resp);
	else
		err = weng_command(&link->eng, cmd, resp);
	if (opcode == WEFT_CMD_QUERY)
		resp->query.max_priority = cpu_to_le32(U32_MAX);
	resp->status = weft_errno_to_status(err);
}

static void link_flush_eqs(struct work_struct *work)
{
	struct weft_link *link = container_of(work, struct weft_link, eq_work);
	unsigned long vector;
	struct weng_eq *eq;

	xa_for_each(&link->eng.eqs, vector, eq)
		weng_eq_flush(eq);
}

/* The driver rings only for objects that exist. */
static void builtin_doorbell(struct weft_device *dev, enum weft_doorbell kind, u32 id)
{
	struct weft_link *link = to_link(dev);

	if (kind == WEFT_DOORBELL_QP)
		weng_env_wake(xa_load(&link->eng.qps, id));
	else if (kind == WEFT_DOORBELL_SRQ)
		weng_srq_doorbell(xa_load(&link->eng.srqs, id));
	else
		queue_work(weft_kernel_wq, &link->eq_work);
}

static void builtin_user_doorbell(struct weft_device *dev, u32 id)
{
	weft_runner_doorbell(to_runner(xa_load(&to_link(dev)->eng.qps, id)));
}

static int builtin_map(struct weft_device *dev, struct weft_buffer *buffer)
{
	buffer->bus = (uintptr_t)buffer->cpu;
	return 0;
}

static void builtin_unmap(struct weft_device *dev, struct weft_buffer *buffer)
{
}

/* The engine is ours, so this is a bug. */
static void builtin_distrust(struct weft_device *dev, const char *why)
{
	dev_WARN_ONCE(&dev->ibdev.dev, 1, "%s\n", why);
}

static void builtin_release(struct weft_device *dev)
{
	struct weft_link *link = to_link(dev);

	disable_work_sync(&link->eq_work);
	weng_destroy(&link->eng);
	weft_tcp_end_all(link);
	weft_sctp_end_all(link);
	xa_destroy(&link->streams);
	xa_destroy(&link->ports);
	free_percpu(link->counters);
	netdev_put(dev->netdev, &link->tracker);
}

static const struct weft_binding builtin_binding = {
	.is_link = true,
	.command = builtin_command,
	.map = builtin_map,
	.unmap = builtin_unmap,
	.user_doorbell = builtin_user_doorbell,
	.interface_moved = weft_link_remove_soon,
	.release = builtin_release,
	.doorbell = builtin_doorbell,
	.distrust = builtin_distrust,
};

int weft_link_init(struct weft_link *link, struct net_device *netdev)
{
	link->counters = alloc_percpu(struct weft_rnic_counters);
	if (!link->counters)
		return -ENOMEM;

	link->dev.binding = &builtin_binding;
	link->dev.netdev = netdev;
	netdev_hold(netdev, &link->tracker, GFP_KERNEL);
	link->dev.net = dev_net(netdev);
	link->dev.max_vectors = nr_cpu_ids;
	INIT_WORK(&link->eq_work, link_flush_eqs);
	link->transport = &weft_tcp;
	xa_init(&link->ports);
	xa_init(&link->streams);
	mutex_init(&link->linger_mutex);
	INIT_LIST_HEAD(&link->lingering);
	mutex_init(&link->sctp_mutex);
	INIT_LIST_HEAD(&link->associations);
	INIT_LIST_HEAD(&link->strangers);
	weng_init(&link->eng, num_online_cpus());
	return 0;
}
