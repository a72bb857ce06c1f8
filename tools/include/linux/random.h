/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_LINUX_RANDOM_H
#define _TOOLS_LINUX_RANDOM_H

#include <linux/types.h>

/* In tests the numbers follow from this, so that a seed names a run. */
extern u64 random_state;

u32 get_random_u32(void);

static inline u32 get_random_u32_below(u32 limit)
{
	return (u64)get_random_u32() * limit >> 32;
}

#endif
