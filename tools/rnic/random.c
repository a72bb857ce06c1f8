// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* STags and the engine's secret come from the kernel's generator. */
#include <err.h>
#include <linux/compiler.h>
#include <linux/random.h>
#include <unistd.h>

u32 get_random_u32(void)
{
	static u32 pool[64];
	static u32 left;

	if (!left) {
		if (getentropy(pool, sizeof(pool)))
			err(1, "cannot get random numbers");
		left = ARRAY_SIZE(pool);
	}
	return pool[--left];
}
