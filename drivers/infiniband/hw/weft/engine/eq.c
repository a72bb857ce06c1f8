// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Event rings, one per interrupt vector. */
#include "internal.h"

int weng_eq_create(struct weng *eng, u32 vector, const struct weft_cmd_queue *cmd)
{
	const u32 stride = sizeof(struct weft_event_entry);
	struct weng_eq *eq;
	int err;

	if (vector >= eng->nr_vectors)
		return -EINVAL;

	eq = kzalloc(sizeof(*eq), GFP_KERNEL);
	if (!eq)
		return -ENOMEM;
	eq->eng = eng;
	eq->vector = vector;
	spin_lock_init(&eq->lock);
	INIT_LIST_HEAD(&eq->sources);

	err = weng_ring_map(eng, &eq->ring, &cmd->ring, WEFT_MAX_WR, stride, stride);
	if (!err)
		err = xa_insert(&eng->eqs, vector, eq, GFP_KERNEL);
	if (err)
		kfree(eq);
	return err;
}

int weng_source_init(struct weng *eng, struct weng_source *source, u32 vector, u32 id)
{
	source->eq = xa_load(&eng->eqs, vector);
	source->id = id;
	INIT_LIST_HEAD(&source->node);
	return source->eq ? 0 : -EINVAL;
}

void weng_source_post(struct weng_source *source, enum weft_event_type type)
{
	struct weng_eq *eq = source->eq;

	spin_lock_bh(&eq->lock);
	if (!source->pending)
		list_add_tail(&source->node, &eq->sources);
	source->pending |= BIT(type);
	spin_unlock_bh(&eq->lock);
}

/* Drops the events of an object that is about to be freed. */
void weng_source_cancel(struct weng_source *source)
{
	spin_lock_bh(&source->eq->lock);
	list_del_init(&source->node);
	source->pending = 0;
	spin_unlock_bh(&source->eq->lock);
}

static bool eq_is_full(const struct weng_eq *eq)
{
	return eq->producer - weft_ring_load(&eq->ring.header->consumer) >= eq->ring.depth;
}

/* If there is no room, asks for a doorbell when there is. */
static bool eq_has_room(struct weng_eq *eq)
{
	if (likely(!eq_is_full(eq)))
		return true;
	weft_ring_store(&eq->ring.header->flags, WEFT_RING_WAKE);
	weft_ring_handshake();
	return !eq_is_full(eq);
}

static void eq_write(struct weng_eq *eq, struct weng_source *source)
{
	struct weft_event_entry *entry = weft_ring_entry(&eq->ring, eq->producer++);
	u32 type = __ffs(source->pending);

	lockdep_assert_held(&eq->lock);
	*entry = (struct weft_event_entry) {
		.type = cpu_to_le32(type),
		.id = cpu_to_le32(source->id),
		.cause = cpu_to_le32(READ_ONCE(source->cause)),
	};
	source->pending &= ~BIT(type);
	if (!source->pending)
		list_del_init(&source->node);
}

/* Moves waiting events into the ring and raises its vector. */
void weng_eq_deliver(struct weng_eq *eq)
{
	u32 first;
	bool wrote;

	spin_lock_bh(&eq->lock);
	first = eq->producer;
	while (!list_empty(&eq->sources) && eq->producer - first < eq->ring.depth &&
	       eq_has_room(eq))
		eq_write(eq, list_first_entry(&eq->sources, struct weng_source, node));
	wrote = eq->producer != first;
	weft_ring_store(&eq->ring.header->flags, list_empty(&eq->sources) ? 0 : WEFT_RING_WAKE);
	weft_ring_store(&eq->ring.header->producer, eq->producer);
	spin_unlock_bh(&eq->lock);

	if (wrote)
		weng_env_raise(eq->eng, eq->vector);
}
