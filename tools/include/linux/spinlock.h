/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Locks for one thread. They cost an atomic, as real ones do, and abort on a deadlock. */
#ifndef _TOOLS_LINUX_SPINLOCK_H
#define _TOOLS_LINUX_SPINLOCK_H

#include <assert.h>
#include <linux/atomic.h>

/* The number of readers, or LOCK_WRITER. */
typedef atomic_t spinlock_t;
typedef atomic_t rwlock_t;

#define LOCK_WRITER	(-0x10000)

#define lockdep_assert_held(lock)	assert(atomic_read(lock))
#define lockdep_assert_held_write(lock)	assert(atomic_read(lock) == LOCK_WRITER)

static inline void spin_lock(spinlock_t *lock)
{
	if (atomic_add(LOCK_WRITER, lock) != LOCK_WRITER)
		assert(!"the lock is free");
}

static inline void spin_unlock(spinlock_t *lock)
{
	lockdep_assert_held_write(lock);
	atomic_set(lock, 0);
}

static inline void read_lock(rwlock_t *lock)
{
	if (atomic_inc(lock) <= 0)
		assert(!"the lock has no writer");
}

static inline void read_unlock(rwlock_t *lock)
{
	if (atomic_dec(lock) < 0)
		assert(!"the lock has a reader");
}

#define spin_lock_init(lock)			atomic_set(lock, 0)
#define spin_lock_bh				spin_lock
#define spin_unlock_bh				spin_unlock
#define spin_lock_irq				spin_lock
#define spin_unlock_irq				spin_unlock
#define spin_lock_irqsave(lock, flags)		((flags) = 0, spin_lock(lock))
#define spin_unlock_irqrestore(lock, flags)	((void)(flags), spin_unlock(lock))
#define rwlock_init				spin_lock_init
#define write_lock				spin_lock
#define write_unlock				spin_unlock
#define write_lock_bh				spin_lock
#define write_unlock_bh				spin_unlock

#endif
