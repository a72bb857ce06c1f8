// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The client's mappings: the check of every bus address, and the faults that no check prevents. */
#include <signal.h>
#include <sys/stat.h>

#include "bus.h"
#include "engine/env.h"

static struct xarray by_last_page;
/* Heads the list. Since it starts where the bus ends and ends at 0, gaps need no special case. */
static struct mapping edge = { .start = BUS_SIZE, .node = LIST_HEAD_INIT(edge.node) };
static struct mapping *last_found = &edge;
static bool faulted;
static struct sigaction usual_segv, usual_bus;

static struct mapping *before(const struct mapping *mapping)
{
	return container_of(mapping->node.prev, struct mapping, node);
}

static struct mapping *after(const struct mapping *mapping)
{
	return container_of(mapping->node.next, struct mapping, node);
}

static struct mapping *at_or_after(u64 addr)
{
	unsigned long page = addr / BUS_PAGE;

	return xa_at_or_after(&by_last_page, &page) ?: &edge;
}

static bool holds(const struct mapping *mapping, u64 addr)
{
	return mapping->start <= addr && addr < mapping->end && !mapping->lost;
}

struct mapping *dma_find(u64 addr)
{
	if (!holds(last_found, addr))
		last_found = at_or_after(addr);
	return holds(last_found, addr) ? last_found : NULL;
}

/* Returns NULL unless all of the range is mapped, in one piece or in several that touch. */
void *dma_translate(u64 addr, u64 length)
{
	const struct mapping *mapping;

	if (!length)
		return mirror;
	if (addr & WEFT_APERTURE_BIT)
		return aperture_translate(addr, length);

	mapping = dma_find(addr);
	while (mapping && mapping->end - addr < length)
		mapping = holds(after(mapping), mapping->end) ? after(mapping) : NULL;
	return mapping ? mirror + addr : NULL;
}

void *weng_env_map(struct weng *eng, u64 addr, u64 length)
{
	return dma_translate(addr, length);
}

/* It takes a gap's place, and leaves what is left of the gap on either side. */
static int areas_of(const struct mapping *mapping)
{
	return (before(mapping)->end != mapping->start) + (after(mapping)->start != mapping->end);
}

static void mapping_destroy(struct mapping *mapping)
{
	mirror_clear(mapping->start, mapping->end - mapping->start);
	mirror_charge(-areas_of(mapping));
	xa_erase(&by_last_page, mapping->end / BUS_PAGE - 1);
	list_del_init(&mapping->node);
	last_found = &edge;
	kfree(mapping);
}

static struct mapping *mapping_create(u64 start, u64 end, struct mapping *next)
{
	struct mapping *mapping = kmalloc(sizeof(*mapping), GFP_KERNEL);

	if (!mapping)
		return NULL;
	*mapping = (struct mapping) { .start = start, .end = end };
	list_add_tail(&mapping->node, &next->node);
	if (!xa_insert(&by_last_page, end / BUS_PAGE - 1, mapping, GFP_KERNEL) &&
	    mirror_charge(areas_of(mapping)))
		return mapping;

	xa_erase(&by_last_page, end / BUS_PAGE - 1);
	list_del_init(&mapping->node);
	kfree(mapping);
	return NULL;
}

static bool file_holds(int fd, u64 offset, u64 length)
{
	struct stat file;

	return !fstat(fd, &file) && offset <= file.st_size && length <= file.st_size - offset;
}

/* ROMs and other devices' BARs come without a file or from afar. They stay out of reach. */
int dma_map(u64 addr, u64 length, int fd, u64 offset, bool writable)
{
	struct mapping *mapping, *next = at_or_after(addr);
	int err;

	if (fd < 0 || addr >= BUS_SIZE)
		return 0;
	if (!length || (addr | length) % BUS_PAGE || !file_holds(fd, offset, length))
		return -EINVAL;
	length = min(length, BUS_SIZE - addr);
	if (next->start < addr + length)
		return -EEXIST;

	mapping = mapping_create(addr, addr + length, next);
	if (!mapping)
		return -ENOMEM;
	err = mirror_map_file(addr, length, fd, offset, writable);
	if (err)
		mapping_destroy(mapping);
	return err;
}

/* For the mappings from at_or_after(@addr) on. */
static bool overlaps(const struct mapping *mapping, u64 addr, u64 length)
{
	return mapping != &edge && max(mapping->start, addr) - addr < length;
}

bool dma_is_aliased(u64 addr, u64 length)
{
	for (struct mapping *it = at_or_after(addr); overlaps(it, addr, length); it = after(it))
		if (it->aliases)
			return true;
	return false;
}

/* Removes the whole of each mapping that the range touches. None may be aliased. */
void dma_unmap(u64 addr, u64 length)
{
	struct mapping *mapping;

	while (overlaps(mapping = at_or_after(addr), addr, length))
		mapping_destroy(mapping);
}

/* Covers a whole mapping or gap, or all apertures, so that the number of areas does not grow. */
static void cover_around(u64 at)
{
	struct mapping *next = at_or_after(at);

	if (at >= BUS_SIZE) {
		mirror_cover(BUS_SIZE, MIRROR_SIZE - BUS_SIZE);
	} else if (at >= next->start) {
		mirror_cover(next->start, next->end - next->start);
		next->lost = true;
	} else {
		mirror_cover(before(next)->end, next->start - before(next)->end);
	}
}

/* The access goes on in scratch memory. A fault elsewhere is a bug, and strikes again. */
static void on_fault(int number, siginfo_t *info, void *context)
{
	u64 at = (uintptr_t)info->si_addr - (uintptr_t)mirror;

	if (info->si_code <= 0 || at >= MIRROR_SIZE) {
		sigaction(number, number == SIGBUS ? &usual_bus : &usual_segv, NULL);
		if (info->si_code <= 0)
			raise(number);
		return;
	}
	cover_around(at);
	WRITE_ONCE(faulted, true);
}

bool dma_has_faulted(void)
{
	barrier();
	return READ_ONCE(faulted);
}

/* Gives the scratch memory back, once the engine and the apertures are gone. */
void dma_recover(void)
{
	struct mapping *mapping, *next;

	if (!dma_has_faulted())
		return;
	WRITE_ONCE(faulted, false);
	list_for_each_entry_safe(mapping, next, &edge.node, node) {
		mirror_clear(before(mapping)->end, mapping->start - before(mapping)->end);
		if (mapping->lost)
			mapping_destroy(mapping);
	}
	mirror_clear(before(&edge)->end, MIRROR_SIZE - before(&edge)->end);
}

void dma_init(void)
{
	const struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	mirror_init();
	sigaction(SIGSEGV, &action, &usual_segv);
	sigaction(SIGBUS, &action, &usual_bus);
}
