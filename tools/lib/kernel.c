// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory that fails on demand and numbers that repeat, for tests. weft-rnic has its own. */
#include <linux/random.h>
#include <linux/slab.h>

u64 failing_allocations;
u64 random_state;

static bool allocation_fails(void)
{
	bool fails = failing_allocations & 1;

	failing_allocations >>= 1;
	return fails;
}

void *kmalloc(size_t size, unsigned int flags)
{
	if (allocation_fails())
		return NULL;
	return flags & __GFP_ZERO ? calloc(1, size) : malloc(size);
}

void kfree(const void *object)
{
	free((void *)object);
}

/* A counter in steps of 2^64 over the golden ratio, squared and folded to mix it. */
u32 get_random_u32(void)
{
	const u64 step = 0x9e3779b97f4a7c15;
	u64 mixed = random_state += step;

	mixed = (mixed ^ mixed >> 31) * (mixed | 1);
	mixed = (mixed ^ mixed >> 29) * step;
	return mixed >> 32;
}
