/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* With one thread, a grace period is over at once. */
#ifndef _TOOLS_LINUX_RCUPDATE_H
#define _TOOLS_LINUX_RCUPDATE_H

#include <linux/slab.h>

struct rcu_head {
	void *unused;
};

#define kfree_rcu(object, member)	kfree(object)

#endif
