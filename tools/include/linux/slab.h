/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_LINUX_SLAB_H
#define _TOOLS_LINUX_SLAB_H

#include <linux/types.h>
#include <stdlib.h>

#define GFP_KERNEL		0
#define GFP_KERNEL_ACCOUNT	0
#define GFP_ATOMIC		0
#define __GFP_NOWARN		0
#define __GFP_ZERO		1

/* In tests: a bit for each coming allocation, lowest first: those with a 1 fail. */
extern u64 failing_allocations;

void *kmalloc(size_t size, unsigned int flags);
void kfree(const void *object);

#define kzalloc(size, flags)			kmalloc(size, (flags) | __GFP_ZERO)
#define kvmalloc				kmalloc
#define kvzalloc				kzalloc
#define kvmalloc_array(count, size, flags)	kmalloc((size_t)(count) * (size), flags)
#define kvfree					kfree

#endif
