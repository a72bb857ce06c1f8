// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module. */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "builtin/builtin.h"
#include "pci/pci.h"
#include "weft.h"

/* For connections, and for what follows an RNIC's failure. */
struct workqueue_struct *weft_wq;

static int __init weft_init(void)
{
	int err;

	weft_wq = alloc_workqueue("weft_cm", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!weft_wq)
		return -ENOMEM;
	err = weft_class_table_init();
	if (err)
		goto destroy_wq;
	err = register_netdevice_notifier(&weft_netdev_notifier);
	if (err)
		goto exit_class_table;
	err = weft_builtin_init();
	if (err)
		goto unregister_notifier;
	err = weft_pci_init();
	if (!err)
		return 0;

	weft_builtin_exit();
unregister_notifier:
	unregister_netdevice_notifier(&weft_netdev_notifier);
exit_class_table:
	weft_class_table_exit();
destroy_wq:
	destroy_workqueue(weft_wq);
	return err;
}

static void __exit weft_exit(void)
{
	weft_pci_exit();
	/* This replays NETDEV_UNREGISTER, which starts the removal of every link. */
	unregister_netdevice_notifier(&weft_netdev_notifier);
	weft_builtin_exit();
	weft_class_table_exit();
	destroy_workqueue(weft_wq);
}

module_init(weft_init);
module_exit(weft_exit);

MODULE_DESCRIPTION("weft iWARP RNIC driver");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("weft");
