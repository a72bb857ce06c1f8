// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* "rdma link add", and removing a link with its interface. */
#include <linux/if_arp.h>
#include <rdma/rdma_netlink.h>

#include "../cm.h"
#include "builtin.h"
#include "rnic.h"

/* Keeps two links from being added to one interface at once. */
static DEFINE_MUTEX(add_mutex);

/* Not in the notifier: it holds the RTNL, which opening a socket can need under cm.mutex. */
static void link_remove(struct work_struct *work)
{
	struct weft_device *dev = &container_of(work, struct weft_link, removal)->dev;

	weft_cm_wind_down(dev);
	ib_unregister_device_queued(&dev->ibdev);
	ib_device_put(&dev->ibdev);
}

/* The caller holds a reference to the device. */
void weft_link_remove_soon(struct weft_device *dev)
{
	if (ib_device_try_get(&dev->ibdev) && !queue_work(weft_unbound_wq, &to_link(dev)->removal))
		ib_device_put(&dev->ibdev);
}

static int link_check_netdev(struct net_device *netdev)
{
	struct ib_device *existing = ib_device_get_by_netdev(netdev, WEFT_RDMA_DRIVER);

	if (existing) {
		netdev_warn(netdev, "has the weft link %s already; use that, or delete it first\n",
			    dev_name(&existing->dev));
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

static int link_create(const char *name, struct net_device *netdev)
{
	struct weft_link *link = ib_alloc_device_with_net(weft_link, dev.ibdev, dev_net(netdev));
	int err;

	if (!link)
		return -ENOMEM;
	INIT_WORK(&link->removal, link_remove);
	err = weft_link_init(link, netdev);
	if (err) {
		ib_dealloc_device(&link->dev.ibdev);
		return err;
	}
	return weft_device_register(&link->dev, name, NULL);
}

static int link_add(const char *name, struct net_device *netdev)
{
	int err;

	lockdep_assert_held(&add_mutex);
	err = link_check_netdev(netdev);
	if (err)
		return err;

	err = link_create(name, netdev);
	if (err == -ENFILE || err == -EEXIST) {
		netdev_warn(netdev, "an RDMA device is called %s already; choose another name\n",
			    name);
		return -EEXIST;
	}
	if (err)
		netdev_warn(netdev, "cannot add the weft link %s (%pe); %s\n", name, ERR_PTR(err),
			    err == -ENOMEM ? "free some memory" : "try a plainer name");
	return err;
}

static int weft_newlink(const char *name, struct net_device *netdev)
{
	int err;

	mutex_lock(&add_mutex);
	err = link_add(name, netdev);
	mutex_unlock(&add_mutex);
	return err;
}

static struct rdma_link_ops link_ops = { .type = "weft", .newlink = weft_newlink };

int weft_builtin_init(void)
{
	int err;

	weft_staging_init();
	err = weft_runners_init();
	if (err)
		return err;
	err = weft_sctp_init();
	if (err)
		weft_runners_exit();
	else
		rdma_link_register(&link_ops);
	return err;
}

void weft_builtin_exit(void)
{
	rdma_link_unregister(&link_ops);
	flush_workqueue(weft_unbound_wq);
	ib_unregister_driver(WEFT_RDMA_DRIVER);
	weft_sctp_exit();
	weft_runners_exit();
	weft_staging_exit();
}
