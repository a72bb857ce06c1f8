/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_LINUX_MINMAX_H
#define _TOOLS_LINUX_MINMAX_H

#define PICK_AS(a, op, b, x, y)	({ __auto_type x = (a); __auto_type y = (b); x op y ? x : y; })
#define PICK_NUMBERED(a, op, b, n)	PICK_AS(a, op, b, first_##n, second_##n)
/* The names are numbered, so that calls can nest. */
#define PICK(a, op, b, n)		PICK_NUMBERED(a, op, b, n)

#define min(a, b)			PICK(a, <, b, __COUNTER__)
#define max(a, b)			PICK(a, >, b, __COUNTER__)
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define max_t(type, a, b)		max((type)(a), (type)(b))
#define clamp(value, low, high)		min(max(value, low), high)
#define clamp_t(type, value, low, high)	min_t(type, max_t(type, value, low), high)

#endif
