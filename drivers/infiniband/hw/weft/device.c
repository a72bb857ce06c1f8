// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The ib_device: its registration, what it reports, and what its objects share. */
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/addrconf.h>
#include <rdma/iw_cm.h>

#include "cm.h"

/* In place of an OUI. The bit for local administration is set, so it is no company's. */
#define WEFT_VENDOR_ID	(0x020000 | WEFT_DRIVER_ID)

/* Every command passes here. @cmd and @resp may be NULL if they carry nothing. */
int weft_exec(struct weft_device *dev, enum weft_command_opcode opcode, u32 id,
	      struct weft_command *cmd, struct weft_response *resp)
{
	struct weft_response ignored __uninitialized;
	struct weft_command bare __uninitialized;

	might_sleep();
	cmd = cmd ?: memset(&bare, 0, sizeof(bare));
	resp = resp ?: &ignored;
	cmd->opcode = cpu_to_le32(opcode);
	cmd->id = cpu_to_le32(id);
	dev->binding->command(dev, cmd, resp);
	return weft_status_to_errno(le32_to_cpu(resp->status));
}

void weft_log(struct weft_device *dev, struct ratelimit_state *limit, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list args;

	if (!__ratelimit(limit))
		return;
	va_start(args, format);
	message.va = &args;
	ibdev_warn(&dev->ibdev, "%pV\n", &message);
	va_end(args);
}

/* Turns down one object more than a stated limit allows. */
int weft_refuse(struct weft_device *dev, const char *what, u64 limit)
{
	weft_count(dev, WEFT_COUNT_LIMIT_REFUSALS);
	weft_log(dev, &dev->setup_log,
		 "refused more than %llu %s; \"rdma resource\" shows who has them", limit, what);
	return -ENOMEM;
}

/* Takes an id that look-ups do not find until it is published. */
int weft_table_reserve(struct weft_device *dev, struct weft_table *table, u32 *id)
{
	int err = xa_alloc_cyclic_irq(&table->objects, id, NULL, XA_LIMIT(1, table->max),
				      &table->next, GFP_KERNEL);

	return err == -EBUSY ? weft_refuse(dev, table->what, table->max) : min(err, 0);
}

void weft_table_publish(struct weft_table *table, u32 id, void *object)
{
	xa_store_irq(&table->objects, id, object, GFP_KERNEL);
}

/* Afterwards no event handler on @vector has the object, or will find it. */
void weft_table_withdraw(struct weft_device *dev, struct weft_table *table, u32 id, u32 vector)
{
	xa_erase_irq(&table->objects, id);
	weft_eq_sync(dev, vector);
}

/*
 * The same for an id that only events know. With those handled it can be used
 * again at once, which keeps the tables shallow on both sides of the interface.
 */
void weft_table_recycle(struct weft_device *dev, struct weft_table *table, u32 id, u32 vector)
{
	xa_store_irq(&table->objects, id, NULL, GFP_KERNEL); /* still reserved */
	weft_eq_sync(dev, vector);

	xa_lock_irq(&table->objects);
	__xa_erase(&table->objects, id);
	table->next = min(table->next, id);
	xa_unlock_irq(&table->objects);
}

static int weft_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	if (udata && udata->inlen && !ib_is_udata_cleared(udata, 0, udata->inlen))
		return -EOPNOTSUPP;

	*attr = (struct ib_device_attr) {
		.fw_ver = WEFT_RNIC_VERSION,
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = WEFT_VENDOR_ID,
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_PORT_ACTIVE_EVENT,
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY | IBK_SG_GAPS_REG |
				    (to_weft(ibdev)->binding->is_link ? IBK_ALLOW_USER_UNREG : 0),
		.max_mr_size = (u64)WEFT_MAX_EXTENTS << PAGE_SHIFT,
		.page_size_cap = ~(u64)(SZ_4K - 1),
		.max_qp = WEFT_MAX_QP,
		.max_qp_wr = WEFT_MAX_WR,
		.max_send_sge = WEFT_MAX_SGE,
		.max_recv_sge = WEFT_MAX_SGE,
		.max_sge_rd = 1,
		.max_cq = WEFT_MAX_CQ,
		.max_cqe = WEFT_MAX_CQE,
		.max_mr = WEFT_MAX_MR,
		.max_mw = WEFT_MAX_MW,
		.max_pd = WEFT_MAX_PD,
		.max_qp_rd_atom = WEFT_MAX_READS,
		.max_qp_init_rd_atom = WEFT_MAX_READS,
		.max_res_rd_atom = WEFT_MAX_READS * WEFT_MAX_QP,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_srq = WEFT_MAX_SRQ,
		.max_srq_wr = WEFT_MAX_WR,
		.max_srq_sge = WEFT_MAX_SGE,
		.max_fast_reg_page_list_len = WEFT_MAX_FAST_EXTENTS,
		.max_pkeys = 1,
	};
	return 0;
}

static int weft_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibpd->device);

	if (!atomic_add_unless(&dev->nr_pds, 1, WEFT_MAX_PD))
		return weft_refuse(dev, "protection domains", WEFT_MAX_PD);
	to_weft_pd(ibpd)->id = atomic64_inc_return(&dev->last_pd);
	return 0;
}

static int weft_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	atomic_dec(&to_weft(ibpd->device)->nr_pds);
	return 0;
}

/*
 * rdma_cm lets go of a device just before its GID, whose release is work on ib_wq
 * that needs the device. Wait for any CPU that is between the two, and for that work.
 */
static void device_await_gid_release(void)
{
	synchronize_rcu();
	flush_workqueue(ib_wq);
}

/* Every consumer has gone. */
static void weft_dealloc_driver(struct ib_device *ibdev)
{
	struct weft_device *dev = to_weft(ibdev);

	weft_cm_drain(dev);
	dev->binding->release(dev);
	cancel_work_sync(&dev->loss_work);
	weft_eqs_free(dev);
	mutex_destroy(&dev->cm.mutex);
	device_await_gid_release();
}

static const struct ib_device_ops weft_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = WEFT_RDMA_DRIVER,
	.uverbs_abi_ver = WEFT_ABI_VERSION,

	.alloc_pd = weft_alloc_pd,
	.dealloc_driver = weft_dealloc_driver,
	.dealloc_pd = weft_dealloc_pd,
	.iw_accept = weft_accept,
	.iw_connect = weft_connect,
	.iw_create_listen = weft_create_listen,
	.iw_destroy_listen = weft_destroy_listen,
	.iw_reject = weft_reject,
	.query_device = weft_query_device,

	INIT_RDMA_OBJ_SIZE(ib_pd, weft_pd, ibpd),
};

/* A virtual interface may have no MAC, or borrow another's, so its GUID is random. */
static void device_set_guid(struct weft_device *dev)
{
	const struct net_device *netdev = dev->netdev;
	u8 address[ETH_ALEN];

	if (netdev->dev.parent && netdev->addr_len == ETH_ALEN)
		memcpy(address, netdev->dev_addr, ETH_ALEN);
	else
		eth_random_addr(address);
	addrconf_addr_eui48((u8 *)&dev->ibdev.node_guid, address);
}

static void table_init(struct weft_table *table, u32 max, const char *what)
{
	xa_init_flags(&table->objects, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	table->max = max;
	table->what = what;
}

static void device_init_state(struct weft_device *dev)
{
	table_init(&dev->cqs, WEFT_MAX_CQ, "completion queues");
	table_init(&dev->srqs, WEFT_MAX_SRQ, "shared receive queues");
	table_init(&dev->qps, WEFT_MAX_QP, "queue pairs");
	table_init(&dev->listeners, INT_MAX, "listeners");
	table_init(&dev->conns, INT_MAX, "connections");
	ida_init(&dev->doorbell_ida);
	weft_port_init(dev);
	weft_loss_init(dev);
	weft_cm_setup(&dev->cm);
	ratelimit_default_init(&dev->setup_log);
	ratelimit_default_init(&dev->listen_log);
	ratelimit_default_init(&dev->qp_log);
}

static void device_describe(struct weft_device *dev)
{
	struct ib_device *ibdev = &dev->ibdev;

	ibdev->node_type = RDMA_NODE_RNIC;
	ibdev->phys_port_cnt = 1;
	ibdev->local_dma_lkey = WEFT_DMA_STAG;
	strscpy(ibdev->node_desc, "weft iWARP RNIC");
	strscpy(ibdev->iw_ifname, dev->netdev->name);
	device_set_guid(dev);
	if (IS_ENABLED(CONFIG_INFINIBAND_USER_ACCESS))
		ibdev->driver_def = weft_methods;

	ib_set_device_ops(ibdev, &weft_device_ops);
	ib_set_device_ops(ibdev, &weft_context_ops);
	ib_set_device_ops(ibdev, &weft_counter_ops);
	ib_set_device_ops(ibdev, &weft_cq_ops);
	ib_set_device_ops(ibdev, &weft_mr_ops);
	ib_set_device_ops(ibdev, &weft_port_ops);
	ib_set_device_ops(ibdev, &weft_qp_ops);
	ib_set_device_ops(ibdev, &weft_rq_ops);
	weft_settings_init(dev);
}

static int device_start_rnic(struct weft_device *dev)
{
	struct weft_response resp;
	u32 nr_vectors;
	int err;

	err = weft_exec(dev, WEFT_CMD_QUERY, 0, NULL, &resp);
	if (err)
		return err;
	nr_vectors = min(le32_to_cpu(resp.query.nr_vectors), dev->max_vectors);
	if (le32_to_cpu(resp.query.version) != WEFT_RNIC_VERSION || !nr_vectors)
		return -EPROTONOSUPPORT;

	dev->max_priority = le32_to_cpu(resp.query.max_priority);
	dev->ibdev.num_comp_vectors = nr_vectors;
	return weft_eqs_create(dev, nr_vectors);
}

/* The binding has set its own fields. On failure, it is released and the device freed. */
int weft_device_register(struct weft_device *dev, const char *name, struct device *dma_device)
{
	struct net_device *netdev = dev->netdev;
	const struct net *net = dev->net;
	int err;

	device_init_state(dev);
	device_describe(dev);

	err = device_start_rnic(dev);
	if (!err)
		err = ib_device_set_netdev(&dev->ibdev, netdev, 1);
	if (!err)
		err = ib_register_device(&dev->ibdev, name, dma_device);
	if (err)
		ib_dealloc_device(&dev->ibdev);
	else
		weft_port_catch_up(netdev, net);
	return err;
}
