// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The table of STags, and the operations that make them valid and invalid. */
#include "internal.h"

static bool is_window(const struct weng_region *region)
{
	return region->kind == WEFT_REGION_WINDOW_1 || region->kind == WEFT_REGION_WINDOW_2;
}

/* Waits for every copy that is under way. Readers in softirqs would overtake a plain writer. */
static void region_lock(struct weng_region *region) __acquires(&region->lock)
{
	atomic_inc(&region->writers);
	write_lock_bh(&region->lock);
	atomic_dec(&region->writers);
}

/* Makes a private table of the driver's extents, which must cover @length. */
static bool region_load(struct weng *eng, struct weng_region *region, u64 list_addr, u32 count,
			u64 addr, u64 length)
{
	const struct weft_extent *list = NULL;
	u64 start = 0;

	if (count > region->capacity || list_addr % 8 || addr + length < addr)
		return false;
	if (count) {
		list = weng_env_map(eng, list_addr, (u64)count * sizeof(*list));
		if (!list)
			return false;
	}

	for (u32 i = 0; i < count; i++) {
		u64 end = start + le64_to_cpu(READ_ONCE(list[i].length));

		if (end <= start)
			return false;
		region->extents[i].start = start;
		region->extents[i].addr = le64_to_cpu(READ_ONCE(list[i].addr));
		start = end;
	}
	region->extents[count].start = start;
	region->nr_extents = count;
	region->addr = addr;
	region->length = length;
	return length <= start;
}

static void region_free(struct weng *eng, struct weng_region *region)
{
	if (!is_window(region))
		kvfree(region->extents);
	kfree_rcu(region, rcu);
	atomic_dec(&eng->nr_regions);
}

static int region_prepare(struct weng *eng, struct weng_region *region,
			  const struct weft_cmd_create_region *cmd)
{
	u32 count = le32_to_cpu(cmd->nr_extents);
	bool fixed = region->kind == WEFT_REGION_FIXED;

	if (is_window(region))
		return 0;
	if (count > (fixed ? WEFT_MAX_EXTENTS : WEFT_MAX_FAST_EXTENTS))
		return -EINVAL;

	region->extents = kvmalloc_array(count + 1, sizeof(*region->extents), GFP_KERNEL_ACCOUNT);
	if (!region->extents)
		return -ENOMEM;
	region->capacity = count;
	if (!fixed)
		return 0;

	region->access = cmd->access;
	region->valid = region_load(eng, region, le64_to_cpu(cmd->extents), count,
				    le64_to_cpu(cmd->addr), le64_to_cpu(cmd->length));
	return region->valid ? 0 : -EINVAL;
}

/* STags are random, so that a peer cannot guess one (RFC 5040 section 8.1.1). */
static int region_publish(struct weng *eng, struct weng_region *region)
{
	int err;

	do {
		region->stag = get_random_u32();
		err = region->stag >> WEFT_STAG_KEY_BITS ?
		      xa_insert(&eng->regions, region->stag >> WEFT_STAG_KEY_BITS, region,
				GFP_KERNEL) : -EBUSY;
	} while (err == -EBUSY);
	return err;
}

int weng_region_create(struct weng *eng, const struct weft_cmd_create_region *cmd, __le32 *stag)
{
	struct weng_region *region;
	int err = -ENOMEM;

	if (cmd->kind > WEFT_REGION_WINDOW_2)
		return -EINVAL;

	region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);
	if (!region)
		return -ENOMEM;
	region->kind = cmd->kind;
	region->pd = le64_to_cpu(cmd->pd);
	rwlock_init(&region->lock);

	if (atomic_inc_return(&eng->nr_regions) <= WEFT_MAX_MR + WEFT_MAX_MW)
		err = region_prepare(eng, region, cmd);
	if (!err)
		err = region_publish(eng, region);
	if (err) {
		region_free(eng, region);
		return err;
	}
	*stag = cpu_to_le32(region->stag);
	return 0;
}

/* Leaves the old extents in @next. */
static int region_take_over(struct weng_region *region, struct weng_region *next)
{
	struct weng_extent *old = region->extents;

	lockdep_assert_held_write(&region->lock);
	if (atomic_read(&region->windows))
		return -EBUSY;

	region->pd = next->pd;
	region->access = next->access;
	region->addr = next->addr;
	region->length = next->length;
	region->capacity = next->capacity;
	region->nr_extents = next->nr_extents;
	region->extents = next->extents;
	next->extents = old;
	return 0;
}

/* The STag stays, since peers and posted requests hold it. A failure changes nothing. */
int weng_region_change(struct weng *eng, u32 stag, const struct weft_cmd_create_region *cmd)
{
	struct weng_region *region = xa_load(&eng->regions, stag >> WEFT_STAG_KEY_BITS);
	struct weng_region next = { .kind = WEFT_REGION_FIXED, .pd = le64_to_cpu(cmd->pd) };
	int err;

	if (!region || region->kind != WEFT_REGION_FIXED)
		return -EINVAL;

	err = region_prepare(eng, &next, cmd);
	if (!err) {
		region_lock(region);
		err = region_take_over(region, &next);
		write_unlock_bh(&region->lock);
	}
	kvfree(next.extents);
	return err;
}

static void region_revoke(struct weng_region *region)
{
	lockdep_assert_held_write(&region->lock);
	region->valid = false;
	if (region->parent) {
		atomic_dec(&region->parent->windows);
		region->parent = NULL;
	}
}

int weng_region_destroy(struct weng *eng, u32 stag)
{
	struct weng_region *region = xa_load(&eng->regions, stag >> WEFT_STAG_KEY_BITS);
	bool in_use;

	if (!region)
		return -EINVAL;

	region_lock(region);
	in_use = atomic_read(&region->windows);
	if (!in_use) {
		region_revoke(region);
		region->dead = true;
	}
	write_unlock_bh(&region->lock);
	if (in_use)
		return -EBUSY;

	xa_erase(&eng->regions, stag >> WEFT_STAG_KEY_BITS);
	atomic64_inc_return(&eng->regions_gone); /* fully ordered; pairs with cursor_find() */
	region_free(eng, region);
	return 0;
}

/* Finds a region to change. The queue pair's lock keeps it from being freed. */
static struct weng_region *region_find(struct weng_qp *qp, u32 stag)
{
	lockdep_assert_held(&qp->lock);
	weng_cursor_close(qp);
	return xa_load(&qp->eng->regions, stag >> WEFT_STAG_KEY_BITS);
}

bool weng_region_register(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	struct weng_region *region = region_find(qp, le32_to_cpu(entry->stag));
	bool done;

	if (!qp->privileged || !region || region->kind != WEFT_REGION_FAST || region->pd != qp->pd)
		return false;

	region_lock(region);
	done = !region->dead && !region->valid &&
	       region_load(qp->eng, region, le64_to_cpu(entry->region.extents),
			   le32_to_cpu(entry->region.nr_extents), le64_to_cpu(entry->addr),
			   le64_to_cpu(entry->region.length));
	if (done) {
		region->stag = le32_to_cpu(entry->stag);
		region->access = entry->access;
		region->valid = true;
	}
	write_unlock_bh(&region->lock);
	return done;
}

/* Checks a bind against its region, which then stays until the window lets go. */
static struct weng_region *window_get_parent(struct weng_qp *qp,
					     const struct weft_send_entry *entry)
{
	struct weng_access access = {
		.addr = le64_to_cpu(entry->addr),
		.stag = le32_to_cpu(entry->window.region_stag),
		.pd = qp->pd,
		.rights = WEFT_ACCESS_BIND,
	};
	struct weng_region *parent;

	if (entry->access & (WEFT_ACCESS_REMOTE_WRITE | WEFT_ACCESS_REMOTE_ATOMIC))
		access.rights |= WEFT_ACCESS_LOCAL_WRITE;
	if (weng_mem_check(qp, &access))
		return NULL;

	parent = qp->cursor.region;
	if (parent->kind != WEFT_REGION_FIXED ||
	    le64_to_cpu(entry->window.length) > parent->length - (access.addr - parent->addr))
		return NULL;
	atomic_inc(&parent->windows);
	return parent;
}

static bool window_may_bind(const struct weng_region *window, const struct weft_send_entry *entry)
{
	if (window->dead)
		return false;
	if (window->kind == WEFT_REGION_WINDOW_1)
		return !(entry->access & WEFT_ACCESS_ZERO_BASED);
	return !window->valid && entry->window.length;
}

static void window_set(struct weng_qp *qp, struct weng_region *window, struct weng_region *parent,
		       const struct weft_send_entry *entry)
{
	u64 addr = le64_to_cpu(entry->addr);

	region_revoke(window);
	window->stag = le32_to_cpu(entry->stag);
	if (!parent)
		return;

	window->parent = parent;
	window->extents = parent->extents;
	window->nr_extents = parent->nr_extents;
	window->skip = addr - parent->addr;
	window->addr = entry->access & WEFT_ACCESS_ZERO_BASED ? 0 : addr;
	window->length = le64_to_cpu(entry->window.length);
	window->access = entry->access & WENG_ACCESS_REMOTE;
	window->only_qp = window->kind == WEFT_REGION_WINDOW_2 ? qp->serial : 0;
	window->valid = true;
}

bool weng_region_bind(struct weng_qp *qp, const struct weft_send_entry *entry)
{
	struct weng_region *window, *parent = NULL;
	bool done = false;

	if (entry->window.length) {
		parent = window_get_parent(qp, entry);
		if (!parent)
			return false;
	}

	window = region_find(qp, le32_to_cpu(entry->stag));
	if (window && is_window(window) && window->pd == qp->pd) {
		region_lock(window);
		done = window_may_bind(window, entry);
		if (done)
			window_set(qp, window, parent, entry);
		write_unlock_bh(&window->lock);
	}
	if (!done && parent)
		atomic_dec(&parent->windows);
	return done;
}

static u16 region_may_invalidate(const struct weng_qp *qp, const struct weng_region *region,
				 u32 stag, bool by_peer)
{
	if (region->valid ? region->stag != stag : by_peer)
		return WEFT_TERM_CANNOT_INVALIDATE;
	if (region->pd != qp->pd ||
	    (region->valid && region->only_qp && region->only_qp != qp->serial))
		return WEFT_TERM_FOREIGN_INVALIDATE;
	if (region->kind == WEFT_REGION_FIXED ||
	    (by_peer && !(region->access & WENG_ACCESS_REMOTE)))
		return WEFT_TERM_CANNOT_INVALIDATE;
	return 0;
}

/* Returns 0 or a Terminate code. A consumer may invalidate what is invalid already. */
u16 weng_region_invalidate(struct weng_qp *qp, u32 stag, bool by_peer)
{
	struct weng_region *region = region_find(qp, stag);
	u16 fault;

	if (!region)
		return WEFT_TERM_CANNOT_INVALIDATE;

	region_lock(region);
	fault = region_may_invalidate(qp, region, stag, by_peer);
	if (!fault)
		region_revoke(region);
	write_unlock_bh(&region->lock);
	return fault;
}
