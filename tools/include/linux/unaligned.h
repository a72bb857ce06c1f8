/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_LINUX_UNALIGNED_H
#define _TOOLS_LINUX_UNALIGNED_H

#include <asm/byteorder.h>
#include <linux/string.h>

#define DEFINE_UNALIGNED(order, type)					\
static inline type get_unaligned_##order(const void *at)		\
{									\
	__##order raw;							\
									\
	memcpy(&raw, at, sizeof(raw));					\
	return order##_to_cpu(raw);					\
}									\
static inline void put_unaligned_##order(type value, void *at)		\
{									\
	__##order raw = cpu_to_##order(value);				\
									\
	memcpy(at, &raw, sizeof(raw));					\
}

DEFINE_UNALIGNED(be16, u16)
DEFINE_UNALIGNED(be32, u32)
DEFINE_UNALIGNED(be64, u64)
DEFINE_UNALIGNED(le16, u16)
DEFINE_UNALIGNED(le32, u32)
DEFINE_UNALIGNED(le64, u64)

#endif
