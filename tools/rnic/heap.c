// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* All that a guest can make the program allocate comes from here, within the operator's limit. */
#include <linux/slab.h>
#include <malloc.h>

#include "options.h"

static size_t in_use;

void *kmalloc(size_t size, unsigned int flags)
{
	void *object;

	if (size > options.max_memory || in_use > options.max_memory - size)
		return NULL;
	object = flags & __GFP_ZERO ? calloc(1, size) : malloc(size);
	in_use += malloc_usable_size(object);
	return object;
}

void kfree(const void *object)
{
	in_use -= malloc_usable_size((void *)object);
	free((void *)object);
}
