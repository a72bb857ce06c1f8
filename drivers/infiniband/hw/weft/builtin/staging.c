// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The pages that bursts are framed in and then lent to a socket. Each CPU fills one at
 * a time, for whichever stream runs there, so an idle stream holds none. A page
 * is used again only when ours is its last reference; that saves allocating and
 * clearing it, and keeps it warm in the cache.
 */
#include "rnic.h"

#define STAGING_ORDER		get_order(SZ_64K)
#define STAGING_PAGES		32
#define STAGING_MIN_ROOM	SZ_2K

struct weft_staging {
	struct mutex mutex;		/* guards the rest: its holder may move to another CPU */
	struct page *pages[STAGING_PAGES];
	u32 slot;			/* of the page that is being filled */
	u32 used;
};

static DEFINE_PER_CPU(struct weft_staging, cpu_staging);

void weft_staging_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		mutex_init(&per_cpu(cpu_staging, cpu).mutex);
}

static void staging_drop(struct weft_staging *staging, u32 slot)
{
	if (staging->pages[slot])
		put_page(staging->pages[slot]);
	staging->pages[slot] = NULL;
}

void weft_staging_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		for (u32 slot = 0; slot < STAGING_PAGES; slot++)
			staging_drop(&per_cpu(cpu_staging, cpu), slot);
}

/* Fragmented memory costs speed, but does not stop the traffic. */
static struct page *staging_alloc_page(void)
{
	const gfp_t gfp = __GFP_COMP | __GFP_NOMEMALLOC | __GFP_NOWARN;

	return alloc_pages(gfp | GFP_NOWAIT, STAGING_ORDER) ?: alloc_page(gfp | GFP_NOIO);
}

static bool page_is_ours(const struct page *page)
{
	return page_ref_count(page) == 1;
}

/* Moves to a page that TCP has given back, or else to a new one. */
static struct page *staging_advance(struct weft_staging *staging)
{
	u32 slot = (staging->slot + 1) % STAGING_PAGES;
	struct page *page = staging->pages[staging->slot];

	lockdep_assert_held(&staging->mutex);
	if (page && page_size(page) < SZ_64K)
		staging_drop(staging, staging->slot);
	staging->used = 0;

	for (u32 i = STAGING_PAGES; i--;) {
		page = staging->pages[i];
		if (!page) {
			slot = i;
		} else if (page_is_ours(page)) {
			staging->slot = i;
			return page;
		}
	}

	staging_drop(staging, slot);
	staging->slot = slot;
	staging->pages[slot] = staging_alloc_page();
	return staging->pages[slot];
}

/*
 * Gives @burst a buffer, of @wanted octets if it can, and weft_stage_end() must follow.
 * If it fails, the runner is woken later.
 */
bool weft_stage_begin(struct weft_stage *stage, struct weft_runner *runner,
		      struct weng_burst *burst, u32 wanted)
{
	struct weft_staging *staging = raw_cpu_ptr(&cpu_staging);
	struct page *page;

	mutex_lock(&staging->mutex);
	page = staging->pages[staging->slot];
	if (page && page_is_ours(page))
		staging->used = 0;
	if (!page || page_size(page) - staging->used < max_t(u32, wanted, STAGING_MIN_ROOM))
		page = staging_advance(staging);
	if (!page) {
		mutex_unlock(&staging->mutex);
		weng_env_wake_after(&runner->qp, WENG_RETRY_MS);
		return false;
	}

	*stage = (struct weft_stage) { staging, runner, burst, page };
	burst->buffer = page_address(page) + staging->used;
	burst->room = page_size(page) - staging->used;
	return true;
}

/* If anything was framed, @unsent describes it and holds a reference to its page. */
void weft_stage_end(struct weft_stage *stage, struct bio_vec *unsent)
{
	struct weft_staging *staging = stage->owner;
	u32 length = stage->burst->length;

	if (length) {
		get_page(stage->page);
		bvec_set_page(unsent, stage->page, length, staging->used);
		staging->used = min_t(u32, ALIGN(staging->used + length, SMP_CACHE_BYTES),
				      page_size(stage->page));
		WRITE_ONCE(stage->runner->last_burst_len, length);
	}
	mutex_unlock(&staging->mutex);
}
