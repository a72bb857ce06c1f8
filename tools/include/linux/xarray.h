/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_LINUX_XARRAY_H
#define _TOOLS_LINUX_XARRAY_H

#include <linux/types.h>

struct xarray {
	void *root;
	u32 shift;
};

void xa_init(struct xarray *xa);
void xa_destroy(struct xarray *xa);
void *xa_load(const struct xarray *xa, unsigned long index);
int xa_insert(struct xarray *xa, unsigned long index, void *entry, unsigned int flags);
void *xa_erase(struct xarray *xa, unsigned long index);
void *xa_at_or_after(const struct xarray *xa, unsigned long *index);

#define xa_for_each(xa, index, entry) \
	for (index = 0; (entry = xa_at_or_after(xa, &index)); index++)

#endif
