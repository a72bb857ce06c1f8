// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory, random numbers and tables, for the stand-ins in tools/include. */
#include <linux/errno.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/xarray.h>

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

/* A counter in steps of 2^64 over the golden ratio, squared and folded to mix it. */
u32 get_random_u32(void)
{
	const u64 step = 0x9e3779b97f4a7c15;
	u64 mixed = random_state += step;

	mixed = (mixed ^ mixed >> 31) * (mixed | 1);
	mixed = (mixed ^ mixed >> 29) * step;
	return mixed >> 32;
}

struct xa_slot {
	unsigned long index;
	void *entry;
};

void xa_init(struct xarray *xa)
{
	*xa = (struct xarray) {};
}

void xa_destroy(struct xarray *xa)
{
	free(xa->slots);
	xa_init(xa);
}

/* How many slots have a lower index. */
static size_t xa_rank(const struct xarray *xa, unsigned long index)
{
	size_t low = 0, high = xa->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (xa->slots[middle].index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *xa_at_or_after(const struct xarray *xa, unsigned long *index)
{
	size_t rank = xa_rank(xa, *index);

	if (rank == xa->count)
		return NULL;
	*index = xa->slots[rank].index;
	return xa->slots[rank].entry;
}

void *xa_load(const struct xarray *xa, unsigned long index)
{
	unsigned long found = index;
	void *entry = xa_at_or_after(xa, &found);

	return found == index ? entry : NULL;
}

int xa_insert(struct xarray *xa, unsigned long index, void *entry, unsigned int flags)
{
	size_t rank = xa_rank(xa, index);
	struct xa_slot *slots;

	if (xa_load(xa, index))
		return -EBUSY;
	slots = allocation_fails() ? NULL : reallocarray(xa->slots, xa->count + 1, sizeof(*slots));
	if (!slots)
		return -ENOMEM;

	memmove(slots + rank + 1, slots + rank, (xa->count++ - rank) * sizeof(*slots));
	slots[rank] = (struct xa_slot) { index, entry };
	xa->slots = slots;
	return 0;
}

void *xa_erase(struct xarray *xa, unsigned long index)
{
	size_t rank = xa_rank(xa, index);
	void *entry = xa_load(xa, index);

	if (entry)
		memmove(xa->slots + rank, xa->slots + rank + 1,
			(--xa->count - rank) * sizeof(*xa->slots));
	return entry;
}
