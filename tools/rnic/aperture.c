// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Apertures: scattered pages of the guest, mapped a second time and side by side. */
#include "bus.h"
#include "engine/env.h"

struct aperture {
	u32 length;
	u32 filled;
	u32 nr_pieces;
	struct mapping *pieces[];	/* where each one comes from */
};

static struct xarray apertures;

static u64 place_in_mirror(u32 id)
{
	return BUS_SIZE + id * APERTURE_MAX_LENGTH;
}

void *aperture_translate(u64 addr, u64 length)
{
	u32 id = (addr & ~WEFT_APERTURE_BIT) >> WEFT_APERTURE_SHIFT;
	const struct aperture *aperture = xa_load(&apertures, id);
	u64 offset = addr - weft_aperture_address(id);

	if (!aperture || offset > aperture->filled || length > aperture->filled - offset)
		return NULL;
	return mirror + place_in_mirror(id) + offset;
}

/* Each piece is an area of the mirror, and so is the gap behind the last. */
int aperture_create(u32 id, u32 length)
{
	size_t most_pieces = length / WEFT_APERTURE_GRAIN;
	struct aperture *aperture;
	int err;

	if (id > WEFT_MAX_APERTURES || !length || length % WEFT_APERTURE_GRAIN)
		return -EINVAL;
	if (length > APERTURE_MAX_LENGTH || !mirror_charge(1))
		return -ENOMEM;

	aperture = kzalloc(sizeof(*aperture) + most_pieces * sizeof(struct mapping *), GFP_KERNEL);
	err = aperture ? xa_insert(&apertures, id, aperture, GFP_KERNEL) : -ENOMEM;
	if (err) {
		kfree(aperture);
		mirror_charge(-1);
		return err;
	}
	aperture->length = length;
	return 0;
}

static int add_piece(u32 id, struct aperture *aperture, struct mapping *from, u64 addr, u32 length)
{
	int err;

	if (!mirror_charge(1))
		return -ENOMEM;
	err = mirror_alias(place_in_mirror(id) + aperture->filled, length, addr);
	if (err) {
		mirror_charge(-1);
		return err;
	}
	from->aliases++;
	aperture->pieces[aperture->nr_pieces++] = from;
	aperture->filled += length;
	return 0;
}

static int add_extent(u32 id, struct aperture *aperture, u64 addr, u64 length)
{
	if ((addr | length) % WEFT_APERTURE_GRAIN || length > aperture->length - aperture->filled)
		return -EINVAL;

	while (length) {
		struct mapping *from = dma_find(addr);
		u32 step = from ? min(length, from->end - addr) : 0;
		int err = from ? add_piece(id, aperture, from, addr, step) : -EINVAL;

		if (err)
			return err;
		addr += step;
		length -= step;
	}
	return 0;
}

int aperture_fill(u32 id, const struct weft_cmd_aperture *cmd)
{
	struct aperture *aperture = xa_load(&apertures, id);
	u32 count = le32_to_cpu(cmd->nr_extents);
	int err = 0;

	if (!aperture || count > WEFT_APERTURE_EXTENTS)
		return -EINVAL;
	for (u32 i = 0; i < count && !err; i++)
		err = add_extent(id, aperture, le64_to_cpu(cmd->extents[i].addr),
				 le64_to_cpu(cmd->extents[i].length));
	return err;
}

int aperture_destroy(u32 id)
{
	struct aperture *aperture = xa_erase(&apertures, id);

	if (!aperture)
		return -EINVAL;
	mirror_clear(place_in_mirror(id), APERTURE_MAX_LENGTH);
	mirror_charge(-1 - (int)aperture->nr_pieces);
	while (aperture->nr_pieces)
		aperture->pieces[--aperture->nr_pieces]->aliases--;
	kfree(aperture);
	return 0;
}

void apertures_destroy(void)
{
	struct aperture *aperture;
	unsigned long id;

	xa_for_each(&apertures, id, aperture)
		aperture_destroy(id);
}
