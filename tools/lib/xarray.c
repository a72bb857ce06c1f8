// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A radix tree, as the kernel's is. It grows as tall as its largest index needs. */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#define LEVEL_BITS	6
#define NR_SLOTS	BIT(LEVEL_BITS)

/* A node's shift is the number of an index's bits that the nodes below it take. */
struct xa_node {
	u64 used;			/* a bit per slot */
	void *slots[NR_SLOTS];
};

static u32 slot_of(unsigned long index, u32 shift)
{
	return (index >> shift) % NR_SLOTS;
}

static bool xa_spans(const struct xarray *xa, unsigned long index)
{
	return index >> xa->shift < NR_SLOTS;
}

void xa_init(struct xarray *xa)
{
	*xa = (struct xarray) {};
}

void xa_destroy(struct xarray *xa)
{
	unsigned long index;
	void *entry;

	xa_for_each(xa, index, entry)
		xa_erase(xa, index);
}

void *xa_load(const struct xarray *xa, unsigned long index)
{
	struct xa_node *node = xa_spans(xa, index) ? xa->root : NULL;

	for (int shift = xa->shift; node && shift >= 0; shift -= LEVEL_BITS)
		node = node->slots[slot_of(index, shift)];
	return node;
}

static void *node_search(const struct xa_node *node, u32 shift, unsigned long *index)
{
	u32 first = slot_of(*index, shift);
	unsigned long base = ((*index >> shift) - first) << shift;

	for (u64 left = node->used >> first << first; left; left &= left - 1) {
		unsigned long slot = __builtin_ctzll(left);
		void *entry = node->slots[slot];

		if (slot != first)
			*index = base + (slot << shift);
		if (shift)
			entry = node_search(entry, shift - LEVEL_BITS, index);
		if (entry)
			return entry;
	}
	return NULL;
}

void *xa_at_or_after(const struct xarray *xa, unsigned long *index)
{
	return xa->root && xa_spans(xa, *index) ? node_search(xa->root, xa->shift, index) : NULL;
}

/* Sets or clears an entry below *@link. No node is ever left empty. */
static int node_store(void **link, u32 shift, unsigned long index, void *entry)
{
	struct xa_node *node = *link ?: kzalloc(sizeof(*node), GFP_KERNEL);
	u32 slot = slot_of(index, shift);
	int err = 0;

	if (!node)
		return -ENOMEM;
	if (shift)
		err = node_store(&node->slots[slot], shift - LEVEL_BITS, index, entry);
	else
		node->slots[slot] = entry;

	node->used = (node->used & ~(1ULL << slot)) | (u64)!!node->slots[slot] << slot;
	*link = node->used ? node : NULL;
	if (!*link)
		kfree(node);
	return err;
}

static int xa_grow(struct xarray *xa)
{
	void *root = NULL;

	if (xa->root && node_store(&root, 0, 0, xa->root))
		return -ENOMEM;
	xa->root = root;
	xa->shift += LEVEL_BITS;
	return 0;
}

int xa_insert(struct xarray *xa, unsigned long index, void *entry, unsigned int flags)
{
	if (xa_load(xa, index))
		return -EBUSY;
	while (!xa_spans(xa, index))
		if (xa_grow(xa))
			return -ENOMEM;
	return node_store(&xa->root, xa->shift, index, entry);
}

void *xa_erase(struct xarray *xa, unsigned long index)
{
	void *entry = xa_load(xa, index);

	if (entry)
		node_store(&xa->root, xa->shift, index, NULL);
	if (!xa->root)
		xa_init(xa);
	return entry;
}
