// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The reserved area. It never has a hole, in which the program's own memory could
 * come to lie, and it never uses up the kernel's allowance of memory areas.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "bus.h"

#define ANONYMOUS		(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define DEFAULT_MAX_MAP_COUNT	65530
/* For libraries and the heap. */
#define AREAS_KEPT_BACK		2048

u8 *mirror;
static long areas_left;

static long most_areas(void)
{
	FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
	long count = DEFAULT_MAX_MAP_COUNT;
	char text[32];

	if (!file)
		return count;
	if (fgets(text, sizeof(text), file))
		count = atol(text);
	fclose(file);
	return count;
}

void mirror_init(void)
{
	mirror = mmap(NULL, MIRROR_SIZE, PROT_NONE, ANONYMOUS, -1, 0);
	if (mirror == MAP_FAILED)
		err(1, "cannot reserve %llu TiB of address space (see ulimit -v)",
		    MIRROR_SIZE >> 40);
	areas_left = most_areas() - AREAS_KEPT_BACK;
}

/* Takes from the allowance if there is enough, or with a negative number gives back. */
bool mirror_charge(int areas)
{
	if (areas > 0 && areas > areas_left)
		return false;
	areas_left -= areas;
	return true;
}

static void lay_anonymous(u64 at, u64 length, int protection)
{
	if (length && mmap(mirror + at, length, protection, ANONYMOUS | MAP_FIXED, -1, 0) ==
		      MAP_FAILED)
		err(1, "cannot withdraw the guest's memory");
}

/* Any access then faults. */
void mirror_clear(u64 at, u64 length)
{
	lay_anonymous(at, length, PROT_NONE);
}

/* Any access then reaches scratch memory. */
void mirror_cover(u64 at, u64 length)
{
	lay_anonymous(at, length, PROT_READ | PROT_WRITE);
}

/* A call that fails may have unmapped its target first. */
static int check_placed(const void *result, u64 at, u64 length)
{
	int err = result == MAP_FAILED ? -errno : 0;

	if (err)
		mirror_clear(at, length);
	return err;
}

int mirror_map_file(u64 at, u64 length, int fd, u64 offset, bool writable)
{
	return check_placed(mmap(mirror + at, length, PROT_READ | (writable ? PROT_WRITE : 0),
				 MAP_SHARED | MAP_FIXED, fd, offset), at, length);
}

/* Shows a part of one mapping a second time: that is what an old size of 0 asks for. */
int mirror_alias(u64 at, u64 length, u64 from)
{
	return check_placed(mremap(mirror + from, 0, length, MREMAP_MAYMOVE | MREMAP_FIXED,
				   mirror + at), at, length);
}
