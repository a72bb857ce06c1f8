// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The ib_device: its registration, what it reports, and what its objects share. */
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/addrconf.h>
#include <rdma/ib_mad.h>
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

/* Takes an id that look-ups do not find until it is published. */
int weft_table_reserve(struct weft_table *table, u32 max, u32 *id)
{
	int err = xa_alloc_cyclic_irq(&table->objects, id, NULL, XA_LIMIT(1, max), &table->next,
				      GFP_KERNEL);

	return err < 0 ? -ENOMEM : 0;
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
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY | IBK_SG_GAPS_REG | IBK_ALLOW_USER_UNREG,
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

static int weft_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct net_device *netdev = to_weft(ibdev)->netdev;
	bool up = netif_running(netdev) && netif_carrier_ok(netdev);

	attr->state = up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = ib_mtu_int_to_enum(READ_ONCE(netdev->mtu));
	attr->phys_mtu = READ_ONCE(netdev->mtu);
	attr->gid_tbl_len = 1;
	attr->pkey_tbl_len = 1;
	attr->max_msg_sz = U32_MAX;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	/* It fails only for an interface that is on its way out. */
	if (ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width)) {
		attr->active_speed = IB_SPEED_SDR;
		attr->active_width = IB_WIDTH_1X;
	}
	return 0;
}

static int weft_get_port_immutable(struct ib_device *ibdev, u32 port,
				   struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IWARP;
	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = 1;
	return 0;
}

/* The MAC, as on every iWARP device. The GUID behind it tells apart those that share one. */
static int weft_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	const struct net_device *netdev = to_weft(ibdev)->netdev;

	memset(gid, 0, sizeof(*gid));
	if (netdev->addr_len == ETH_ALEN)
		memcpy(gid->raw, netdev->dev_addr, ETH_ALEN);
	gid->global.interface_id = ibdev->node_guid;
	return 0;
}

/* iWARP has no partitions, but rdma_cm wants one to connect to a loopback address. */
static int weft_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return index ? -EINVAL : 0;
}

static int weft_alloc_ucontext(struct ib_ucontext *ucontext, struct ib_udata *udata)
{
	return 0;
}

/* Also disassociate_ucontext, whose presence lets a device go while processes have it open. */
static void weft_release_ucontext(struct ib_ucontext *ucontext)
{
}

static int weft_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct weft_device *dev = to_weft(ibpd->device);

	if (!atomic_add_unless(&dev->nr_pds, 1, WEFT_MAX_PD))
		return -ENOMEM;
	to_weft_pd(ibpd)->id = atomic64_inc_return(&dev->last_pd);
	return 0;
}

static int weft_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	atomic_dec(&to_weft(ibpd->device)->nr_pds);
	return 0;
}

/* Every consumer has gone. */
static void weft_dealloc_driver(struct ib_device *ibdev)
{
	struct weft_device *dev = to_weft(ibdev);

	weft_cm_drain(dev);
	dev->binding->release(dev);
	weft_eqs_free(dev);
	mutex_destroy(&dev->cm.mutex);
}

static const struct ib_device_ops weft_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = (enum rdma_driver_id)WEFT_DRIVER_ID,
	.uverbs_abi_ver = WEFT_ABI_VERSION,

	.alloc_pd = weft_alloc_pd,
	.alloc_ucontext = weft_alloc_ucontext,
	.dealloc_driver = weft_dealloc_driver,
	.dealloc_pd = weft_dealloc_pd,
	.dealloc_ucontext = weft_release_ucontext,
	.disassociate_ucontext = weft_release_ucontext,
	.get_port_immutable = weft_get_port_immutable,
	.iw_accept = weft_accept,
	.iw_connect = weft_connect,
	.iw_create_listen = weft_create_listen,
	.iw_destroy_listen = weft_destroy_listen,
	.iw_reject = weft_reject,
	.query_device = weft_query_device,
	.query_gid = weft_query_gid,
	.query_pkey = weft_query_pkey,
	.query_port = weft_query_port,

	INIT_RDMA_OBJ_SIZE(ib_pd, weft_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, weft_ucontext, ibucontext),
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

static void device_init_state(struct weft_device *dev)
{
	struct weft_table *tables[] = {
		&dev->cqs, &dev->srqs, &dev->qps, &dev->listeners, &dev->conns,
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		xa_init_flags(&tables[i]->objects, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	weft_cm_setup(&dev->cm);
	ratelimit_default_init(&dev->setup_log);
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
		ibdev->driver_def = weft_doorbell_methods;

	ib_set_device_ops(ibdev, &weft_device_ops);
	ib_set_device_ops(ibdev, &weft_buffer_ops);
	ib_set_device_ops(ibdev, &weft_counter_ops);
	ib_set_device_ops(ibdev, &weft_cq_ops);
	ib_set_device_ops(ibdev, &weft_mr_ops);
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
	nr_vectors = min(le32_to_cpu(resp.query.nr_vectors), nr_cpu_ids);
	if (le32_to_cpu(resp.query.version) != WEFT_RNIC_VERSION || !nr_vectors)
		return -EPROTONOSUPPORT;

	dev->ibdev.num_comp_vectors = nr_vectors;
	return weft_eqs_create(dev, nr_vectors);
}

/* The binding has set its own fields. On failure, it is released and the device freed. */
int weft_device_register(struct weft_device *dev, const char *name, struct device *dma_device)
{
	int err;

	device_init_state(dev);
	device_describe(dev);

	err = device_start_rnic(dev);
	if (!err)
		err = ib_device_set_netdev(&dev->ibdev, dev->netdev, 1);
	if (!err)
		err = ib_register_device(&dev->ibdev, name, dma_device);
	if (err)
		ib_dealloc_device(&dev->ibdev);
	return err;
}
