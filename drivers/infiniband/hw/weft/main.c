// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module. */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "builtin/builtin.h"
#include "cm.h"

static int __init weft_init(void)
{
	int err;

	err = weft_cm_init();
	if (err)
		return err;

	err = weft_builtin_init();
	if (err)
		weft_cm_exit();
	return err;
}

static void __exit weft_exit(void)
{
	weft_builtin_exit();
	weft_cm_exit();
}

module_init(weft_init);
module_exit(weft_exit);

MODULE_DESCRIPTION("weft iWARP RNIC driver");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("weft");
