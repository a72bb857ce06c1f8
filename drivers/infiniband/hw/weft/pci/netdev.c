// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The interface that holds a function's addresses, by which rdma_cm finds it. The
 * function ends its own TCP connections, so the interface carries no packets.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/unaligned.h>

#include "function.h"

static netdev_tx_t netdev_drop(struct sk_buff *skb, struct net_device *netdev)
{
	DEV_STATS_INC(netdev, tx_dropped);
	dev_kfree_skb_any(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops netdev_ops = { .ndo_start_xmit = netdev_drop };

/* There is no wire to ask. The RDMA core warns of an interface that names no speed. */
static int netdev_get_link_ksettings(struct net_device *netdev,
				     struct ethtool_link_ksettings *settings)
{
	settings->base.speed = SPEED_10000;
	settings->base.duplex = DUPLEX_FULL;
	settings->base.port = PORT_OTHER;
	return 0;
}

static const struct ethtool_ops netdev_ethtool_ops = {
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = netdev_get_link_ksettings,
};

static void netdev_read_mac(struct weft_function *function)
{
	u8 mac[ETH_ALEN];

	put_unaligned_le32(weft_read(function, WEFT_REG_MAC_LOW), mac);
	put_unaligned_le16(weft_read(function, WEFT_REG_MAC_HIGH), mac + sizeof(u32));
	if (is_valid_ether_addr(mac))
		eth_hw_addr_set(function->netdev, mac);
	else
		eth_hw_addr_random(function->netdev);
}

int weft_netdev_create(struct weft_function *function)
{
	struct device *device = &function->pdev->dev;
	struct net_device *netdev = devm_alloc_etherdev(device, 0);
	u32 mtu = weft_read(function, WEFT_REG_MTU);

	if (!netdev)
		return -ENOMEM;
	function->netdev = netdev;
	SET_NETDEV_DEV(netdev, device);
	strscpy(netdev->name, "rnic%d");
	netdev->netdev_ops = &netdev_ops;
	netdev->ethtool_ops = &netdev_ethtool_ops;
	netdev->flags = IFF_NOARP;
	netdev->priv_flags |= IFF_NO_QUEUE;
	netdev->mtu = clamp(mtu, ETH_MIN_MTU, ETH_MAX_MTU);
	netdev->min_mtu = netdev->mtu;
	netdev->max_mtu = netdev->mtu;
	netdev_read_mac(function);
	netif_carrier_off(netdev);
	return devm_register_netdev(device, netdev);
}
