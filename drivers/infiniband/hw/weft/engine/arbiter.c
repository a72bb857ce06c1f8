// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Shares sending among traffic classes, by weight. A class may send unless it is
 * too far ahead of one that competes with it. With equal weights none of this runs.
 */
#include "internal.h"

/* The service that an octet is worth at weight 1. */
#define FULL_COST	0x10000
/* In a class's own octets: how far ahead it may send, and how much it can be made to repay. */
#define SLACK		0x20000
#define MAX_DEBT	0x100000
/* Even the shortest turn takes as long as about so many octets do. */
#define MIN_CHARGE	0x2000

/*
 * A stream pauses whenever its socket is full or its consumer is descheduled, so a
 * class competes for a while after it has sent. That time is earned by sending: a
 * class that is held back by a slow peer or link never earns enough to hold others.
 */
#define PATIENCE_FACTOR	8
#define MIN_PATIENCE_NS	4000000
#define MAX_PATIENCE_NS	40000000
#define BULK_BURST	0x4000

/* The first in line looks this often. If it stays away, the others find out and pass it. */
#define FIRST_CHECK_MS	2
#define LATER_CHECK_MS	50
#define MAX_ABSENCE_NS	40000000
/* Well within the deadlines of a close and of a ready-to-receive message. */
#define MAX_WAIT_NS	1000000000

#define arbiter_end(arbiter)	((arbiter)->classes + WEFT_CLASSES)

void weng_arbiter_init(struct weng_arbiter *arbiter)
{
	*arbiter = (struct weng_arbiter) {};
	spin_lock_init(&arbiter->lock);
	for (u32 i = 0; i < WEFT_CLASSES; i++)
		INIT_LIST_HEAD(&arbiter->classes[i].line);
}

static struct weng_qp *first_in_line(const struct weng_class *class)
{
	if (list_empty(&class->line))
		return NULL;
	return list_first_entry(&class->line, struct weng_qp, turn.node);
}

static struct weng_class *class_of(const struct weng_qp *qp)
{
	return &qp->eng->arbiter.classes[qp->turn.class];
}

/* Only the first in line is ever woken, so it passes that on. */
static void leave_line(struct weng_qp *qp)
{
	struct weng_class *class = class_of(qp);
	bool was_first = first_in_line(class) == qp;

	lockdep_assert_held(&qp->eng->arbiter.lock);
	list_del_init(&qp->turn.node);
	if (was_first && first_in_line(class))
		weng_env_wake(first_in_line(class));
}

static void join_line(struct weng_qp *qp, u64 now_ns)
{
	struct weng_class *class = class_of(qp);

	lockdep_assert_held(&qp->eng->arbiter.lock);
	if (list_empty(&qp->turn.node)) {
		list_add_tail(&qp->turn.node, &class->line);
		qp->turn.joined_ns = now_ns;
	}
	if (first_in_line(class) == qp)
		class->first_seen_ns = now_ns;
}

static bool line_is_moving(const struct weng_class *class, u64 now_ns)
{
	return first_in_line(class) && now_ns < class->first_seen_ns + MAX_ABSENCE_NS;
}

static void class_restart(struct weng_class *class, u8 weight)
{
	struct weng_qp *qp;

	while ((qp = first_in_line(class))) {
		list_del_init(&qp->turn.node);
		weng_env_wake(qp);
	}
	class->cost = FULL_COST / weight;
	class->service = 0;
}

int weng_arbiter_set_weights(struct weng_arbiter *arbiter, const u8 *weights)
{
	u8 heaviest = 0, light = 0;

	for (u32 i = 0; i < WEFT_CLASSES; i++) {
		if (!weights[i] || weights[i] > WEFT_MAX_WEIGHT)
			return -EINVAL;
		heaviest = max(heaviest, weights[i]);
	}

	spin_lock_bh(&arbiter->lock);
	for (u32 i = 0; i < WEFT_CLASSES; i++) {
		class_restart(&arbiter->classes[i], weights[i]);
		light |= (weights[i] < heaviest) << i;
	}
	WRITE_ONCE(arbiter->light, light);
	spin_unlock_bh(&arbiter->lock);
	return 0;
}

void weng_qp_set_class(struct weng_qp *qp, u8 class)
{
	struct weng_arbiter *arbiter = &qp->eng->arbiter;

	spin_lock_bh(&arbiter->lock);
	if (!list_empty(&qp->turn.node)) {
		leave_line(qp);
		weng_env_wake(qp);
	}
	WRITE_ONCE(qp->turn.class, class % WEFT_CLASSES);
	spin_unlock_bh(&arbiter->lock);
}

/* The queue pair has stopped, so it will not join a line again. */
void weng_arbiter_forget(struct weng_qp *qp)
{
	spin_lock(&qp->eng->arbiter.lock);
	leave_line(qp);
	spin_unlock(&qp->eng->arbiter.lock);
}

/* Service wraps around, but no two classes are ever far apart. */
static bool leads_by(const struct weng_class *class, const struct weng_class *other, u32 octets)
{
	return (s64)(class->service - other->service) > (s64)octets * class->cost;
}

static bool class_competes(const struct weng_class *class, u64 now_ns)
{
	return line_is_moving(class, now_ns) || class->patient_until_ns > now_ns + MIN_PATIENCE_NS;
}

static bool class_may_send(const struct weng_arbiter *arbiter, const struct weng_class *class,
			   u64 now_ns)
{
	lockdep_assert_held(&arbiter->lock);
	for (const struct weng_class *c = arbiter->classes; c < arbiter_end(arbiter); c++)
		if (leads_by(class, c, SLACK) && class_competes(c, now_ns))
			return false;
	return true;
}

static bool wait_in_line(struct weng_qp *qp, u64 now_ns)
{
	struct weng_class *class = class_of(qp);
	bool is_first;

	join_line(qp, now_ns);
	/* One that is passed has been woken, and joins again when it does run. */
	if (!line_is_moving(class, now_ns)) {
		leave_line(first_in_line(class));
		class->first_seen_ns = now_ns;
	}

	is_first = first_in_line(class) == qp;
	if ((is_first && class_may_send(&qp->eng->arbiter, class, now_ns)) ||
	    now_ns > qp->turn.joined_ns + MAX_WAIT_NS) {
		leave_line(qp);
		return false;
	}
	weng_env_wake_after(qp, is_first ? FIRST_CHECK_MS : LATER_CHECK_MS);
	return true;
}

/* Whether the host may send one burst. If not, the queue pair is woken when it may. */
bool weng_turn_begin(struct weng_qp *qp, u64 now_ns)
{
	struct weng_arbiter *arbiter = &qp->eng->arbiter;
	bool waits;

	spin_lock_bh(&arbiter->lock);
	waits = arbiter->light && !weng_qp_stopped(qp) && wait_in_line(qp, now_ns);
	qp->turn.began_ns = now_ns;
	spin_unlock_bh(&arbiter->lock);
	return !waits;
}

static void class_charge(struct weng_arbiter *arbiter, struct weng_class *class, u32 octets)
{
	lockdep_assert_held(&arbiter->lock);
	class->service += (u64)octets * class->cost;
	for (struct weng_class *c = arbiter->classes; c < arbiter_end(arbiter); c++)
		if (leads_by(class, c, MAX_DEBT))
			c->service = class->service - (u64)MAX_DEBT * class->cost;
}

/* Small requests that each wait for an answer are no stream, however quickly they follow. */
static void class_earn_patience(struct weng_class *class, struct weng_qp *qp, u32 octets,
				u64 now_ns)
{
	u64 received = READ_ONCE(qp->rx.position), began_ns = qp->turn.began_ns;
	u64 earned_ns = PATIENCE_FACTOR * (now_ns - began_ns);

	if (octets >= BULK_BURST || received == qp->turn.received)
		class->patient_until_ns = min(max(class->patient_until_ns, began_ns) + earned_ns,
					      now_ns + MAX_PATIENCE_NS);
	qp->turn.received = received;
}

/* Follows each granted turn. A light queue pair with more to send keeps a place in line. */
void weng_turn_end(struct weng_qp *qp, const struct weng_burst *burst, u64 now_ns)
{
	struct weng_arbiter *arbiter = &qp->eng->arbiter;

	spin_lock_bh(&arbiter->lock);
	if (burst->length || burst->more) {
		class_charge(arbiter, class_of(qp), max_t(u32, burst->length, MIN_CHARGE));
		class_earn_patience(class_of(qp), qp, burst->length, now_ns);
	}
	if (burst->more && weng_qp_is_light(qp) && !weng_qp_stopped(qp))
		join_line(qp, now_ns);
	for (const struct weng_class *c = arbiter->classes; c < arbiter_end(arbiter); c++)
		if (first_in_line(c) && class_may_send(arbiter, c, now_ns))
			weng_env_wake(first_in_line(c));
	spin_unlock_bh(&arbiter->lock);
}
