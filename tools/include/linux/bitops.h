/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_LINUX_BITOPS_H
#define _TOOLS_LINUX_BITOPS_H

#define BIT(n)		(1UL << (n))
#define __ffs(word)	__builtin_ctzl(word)

#endif
