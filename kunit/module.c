// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The only file here that is not also compiled in user space. */
#include <linux/module.h>

MODULE_DESCRIPTION("KUnit tests for the weft iWARP RNIC");
MODULE_LICENSE("Dual BSD/GPL");
