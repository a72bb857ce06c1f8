// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device's one port, which follows its interface. */
#include <linux/rtnetlink.h>
#include <rdma/ib_mad.h>

#include "weft.h"

static bool netdev_is_usable(const struct net_device *netdev)
{
	return netif_running(netdev) && netif_carrier_ok(netdev);
}

static int weft_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct net_device *netdev = to_weft(ibdev)->netdev;
	bool up = netdev_is_usable(netdev);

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

const struct ib_device_ops weft_port_ops = {
	.get_port_immutable = weft_get_port_immutable,
	.query_gid = weft_query_gid,
	.query_pkey = weft_query_pkey,
	.query_port = weft_query_port,
};

void weft_port_init(struct weft_device *dev)
{
	dev->was_up = netdev_is_usable(dev->netdev);
}

/* The caller holds a reference to the device. */
void weft_tell_consumers(struct weft_device *dev, enum ib_event_type type)
{
	struct ib_event event = { .device = &dev->ibdev, .element.port_num = 1, .event = type };

	ib_dispatch_event(&event);
}

static void port_follow_state(struct weft_device *dev)
{
	bool up = netdev_is_usable(dev->netdev);

	ASSERT_RTNL();
	if (up != dev->was_up && !weft_core_reports_port_state(dev->netdev))
		weft_tell_consumers(dev, up ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	dev->was_up = up;
}

static void port_follow(struct net_device *netdev, unsigned long event)
{
	struct ib_device *ibdev = ib_device_get_by_netdev(netdev, WEFT_RDMA_DRIVER);
	struct weft_device *dev = to_weft(ibdev);

	if (!ibdev)
		return;

	switch (event) {
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
		WRITE_ONCE(dev->registered, true);
		port_follow_state(dev);
		break;
	case NETDEV_CHANGEADDR:
		weft_tell_consumers(dev, IB_EVENT_GID_CHANGE);
		break;
	case NETDEV_UNREGISTER:		/* a move to another namespace raises both */
	case NETDEV_REGISTER:
		dev->binding->interface_moved(dev);
		break;
	}
	ib_device_put(ibdev);
}

/* The notifier finds registered devices only, so this follows a registration. */
void weft_port_catch_up(struct net_device *netdev, const struct net *net)
{
	rtnl_lock();
	if (netdev->reg_state != NETREG_REGISTERED || !net_eq(dev_net(netdev), net))
		port_follow(netdev, NETDEV_UNREGISTER);
	else
		port_follow(netdev, NETDEV_CHANGE);
	rtnl_unlock();
}

static int weft_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	port_follow(netdev_notifier_info_to_dev(info), event);
	return NOTIFY_DONE;
}

struct notifier_block weft_netdev_notifier = { .notifier_call = weft_netdev_event };
