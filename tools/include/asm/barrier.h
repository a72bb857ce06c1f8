/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef _TOOLS_ASM_BARRIER_H
#define _TOOLS_ASM_BARRIER_H

#define dma_rmb()			__atomic_thread_fence(__ATOMIC_ACQUIRE)
#define dma_wmb()			__atomic_thread_fence(__ATOMIC_RELEASE)
#define virt_mb()			__atomic_thread_fence(__ATOMIC_SEQ_CST)
#define virt_store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)
#define cpu_relax()			__atomic_signal_fence(__ATOMIC_SEQ_CST)

#endif
