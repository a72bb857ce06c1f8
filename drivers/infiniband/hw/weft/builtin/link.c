// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma link add", and following the interface afterwards. */
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>

#include "../cm.h"
#include "builtin.h"
#include "rnic.h"

#define DRIVER_ID	((enum rdma_driver_id)WEFT_DRIVER_ID)

/* Keeps two links from being added to one interface at once. */
static DEFINE_MUTEX(add_mutex);

static void link_tell_consumers(struct ib_device *ibdev, enum ib_event_type type)
{
	struct ib_event event = { .device = ibdev, .element.port_num = 1, .event = type };

	ib_dispatch_event(&event);
}

static bool netdev_is_usable(const struct net_device *netdev)
{
	return netif_running(netdev) && netif_carrier_ok(netdev);
}

static void link_follow_state(struct weft_link *link)
{
	struct net_device *netdev = link->dev.netdev;
	bool up = netdev_is_usable(netdev);

	if (up != link->was_up && !weft_core_reports_port_state(netdev))
		link_tell_consumers(&link->dev.ibdev,
				    up ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	link->was_up = up;
}

/* Not in the notifier: it holds the RTNL, which opening a socket can need under cm.mutex. */
static void link_remove(struct work_struct *work)
{
	struct weft_device *dev = &container_of(work, struct weft_link, removal)->dev;

	weft_cm_wind_down(dev);
	ib_unregister_device_queued(&dev->ibdev);
	ib_device_put(&dev->ibdev);
}

static void link_follow(struct net_device *netdev, unsigned long event)
{
	struct ib_device *ibdev = ib_device_get_by_netdev(netdev, DRIVER_ID);

	ASSERT_RTNL();
	if (!ibdev)
		return;

	switch (event) {
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
		link_follow_state(to_link(to_weft(ibdev)));
		break;
	case NETDEV_CHANGEADDR:
		link_tell_consumers(ibdev, IB_EVENT_GID_CHANGE);
		break;
	case NETDEV_UNREGISTER:		/* also on a move to another namespace */
		if (queue_work(weft_unbound_wq, &to_link(to_weft(ibdev))->removal))
			return;
		break;
	}
	ib_device_put(ibdev);
}

static int weft_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	link_follow(netdev_notifier_info_to_dev(info), event);
	return NOTIFY_DONE;
}

static int link_check_netdev(struct net_device *netdev)
{
	struct ib_device *existing = ib_device_get_by_netdev(netdev, DRIVER_ID);

	if (existing) {
		netdev_warn(netdev, "has the weft link %s already\n", dev_name(&existing->dev));
		ib_device_put(existing);
		return -EEXIST;
	}
	if (netdev->type != ARPHRD_ETHER && netdev->type != ARPHRD_LOOPBACK &&
	    netdev->type != ARPHRD_NONE) {
		netdev_warn(netdev, "weft needs an Ethernet, loopback or tun interface\n");
		return -EOPNOTSUPP;
	}
	return 0;
}

static int link_add(const char *name, struct net_device *netdev)
{
	struct weft_link *link;
	int err;

	lockdep_assert_held(&add_mutex);
	err = link_check_netdev(netdev);
	if (err)
		return err;

	link = ib_alloc_device_with_net(weft_link, dev.ibdev, dev_net(netdev));
	if (!link)
		return -ENOMEM;
	link->was_up = netdev_is_usable(netdev);
	INIT_WORK(&link->removal, link_remove);
	err = weft_link_init(link, netdev);
	if (err) {
		ib_dealloc_device(&link->dev.ibdev);
		return err;
	}

	err = weft_device_register(&link->dev, name, NULL);
	if (err == -ENFILE || err == -EEXIST) {
		netdev_warn(netdev, "an RDMA device is called %s already; choose another name\n",
			    name);
		return -EEXIST;
	}
	return err;
}

static int weft_newlink(const char *name, struct net_device *netdev)
{
	const struct net *net = dev_net(netdev);
	int err;

	mutex_lock(&add_mutex);
	err = link_add(name, netdev);
	mutex_unlock(&add_mutex);
	if (err)
		return err;

	/* The notifier finds registered devices only, so catch up on what it missed. */
	rtnl_lock();
	if (netdev->reg_state != NETREG_REGISTERED || !net_eq(dev_net(netdev), net))
		link_follow(netdev, NETDEV_UNREGISTER);
	else
		link_follow(netdev, NETDEV_CHANGE);
	rtnl_unlock();
	return 0;
}

static struct notifier_block netdev_notifier = { .notifier_call = weft_netdev_event };
static struct rdma_link_ops link_ops = { .type = "weft", .newlink = weft_newlink };

int weft_builtin_init(void)
{
	int err;

	weft_staging_init();
	err = weft_runners_init();
	if (err)
		return err;

	err = register_netdevice_notifier(&netdev_notifier);
	if (err) {
		weft_runners_exit();
		return err;
	}
	rdma_link_register(&link_ops);
	return 0;
}

void weft_builtin_exit(void)
{
	rdma_link_unregister(&link_ops);
	/* This replays NETDEV_UNREGISTER, which winds the connections down. */
	unregister_netdevice_notifier(&netdev_notifier);
	flush_workqueue(weft_unbound_wq);
	ib_unregister_driver(DRIVER_ID);
	weft_runners_exit();
	weft_staging_exit();
}
