/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The libibverbs provider. It posts and polls through mapped rings, and rings a
 * doorbell only when the RNIC has asked: on a page of its own, or by a system call.
 *
 * Lock order: a CQ's lock, then its arming lock or a receive queue's.
 */
#ifndef WEFT_PROVIDER_H
#define WEFT_PROVIDER_H

#include <endian.h>
#include <pthread.h>
#include <stdbool.h>

#include <ccan/list.h>
#include <infiniband/driver.h>
#include <infiniband/kern-abi.h>
#include <rdma/weft-abi.h>
#include <rdma/weft-rings.h>

#include <kernel-abi/weft-abi.h>

struct weft_context {
	struct verbs_context ibv;
	struct weft_qp **qps;		/* by number */
	uint32_t max_qp;
	__le32 *doorbell;		/* or NULL */
	/* Read-held while a destroyed queue pair's number is still in the table or a CQ. */
	pthread_rwlock_t numbers;
};

struct weft_map {
	void *addr;
	size_t size;
};

struct weft_ring {
	struct weft_ring_header *header;
	uint32_t depth;
	uint32_t stride;
};

struct weft_cq {
	struct verbs_cq ibv;
	/* The ring is replaced under both locks. */
	struct weft_map map;
	struct weft_ring ring;
	pthread_spinlock_t lock;	/* guards the next four */
	struct list_head senders;	/* queue pairs, to flush if the RNIC is lost */
	struct list_head receivers;
	uint32_t consumer;
	struct ibv_wc current;		/* of an extended poll */
	pthread_spinlock_t arm_lock;	/* guards arms */
	uint32_t arms;
};

/* A posted receive, or a link in the list of free tags. */
struct weft_tag {
	uint64_t wr_id;
	uint32_t next_free;
};

struct weft_rq {
	struct weft_ring ring;
	pthread_spinlock_t lock;	/* guards the rest */
	uint32_t producer;
	uint32_t completed;
	struct weft_tag *tags;
	uint32_t first_free;
	uint32_t first_unused;		/* tags from here on have never been posted */
};

struct weft_srq {
	struct ibv_srq ibv;
	uint32_t id;
	struct weft_map map;
	struct weft_rq rq;
};

struct weft_sq {
	struct weft_ring ring;
	uint8_t flags;			/* that every entry gets */
	uint32_t polled;		/* entries before this are free; set under the CQ's lock */
	pthread_spinlock_t lock;	/* guards the rest, for a whole batch */
	uint32_t posted;		/* what the RNIC has been shown */
	uint32_t producer;
	uint64_t *wr_ids;
	struct weft_send_entry *entry;	/* that is being built; a scratch one after an error */
	struct weft_send_entry scratch;
	int error;
};

struct weft_qp {
	struct verbs_qp ibv;
	struct weft_map map;
	struct weft_sq sq;
	struct weft_rq rq;
	struct list_node sender;
	struct list_node receiver;
};

#define to_context(ptr)	container_of(ptr, struct weft_context, ibv.context)
#define to_cq(ptr)	container_of(ptr, struct weft_cq, ibv.cq)
#define to_srq(ptr)	container_of(ptr, struct weft_srq, ibv)
#define to_qp(ptr)	container_of(ptr, struct weft_qp, ibv.qp)

static inline void *weft_ring_entry(const struct weft_ring *ring, uint32_t index)
{
	return (char *)(ring->header + 1) + (size_t)(index & (ring->depth - 1)) * ring->stride;
}

static inline uint32_t weft_ring_load(const __le32 *word)
{
	return le32toh(__atomic_load_n(word, __ATOMIC_ACQUIRE));
}

static inline void weft_ring_store(__le32 *word, uint32_t value)
{
	__atomic_store_n(word, htole32(value), __ATOMIC_RELEASE);
}

/* Writes our word before we read the RNIC's, as the RNIC does the other way round. */
static inline void weft_ring_announce(__le32 *word, uint32_t value)
{
	weft_ring_store(word, value);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

static inline bool weft_ring_wants_doorbell(const struct weft_ring *ring)
{
	return weft_ring_load(&ring->header->flags) & WEFT_RING_WAKE;
}

static inline void weft_sges_fill(struct weft_sge *to, const struct ibv_sge *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] = (struct weft_sge) {
			.addr = htole64(from[i].addr),
			.length = htole32(from[i].length),
			.stag = htole32(from[i].lkey),
		};
}

/* context.c */
void *weft_fail(int err, void *to_free);
int weft_map(struct ibv_context *context, const struct weft_umap *where, struct weft_map *map);
void weft_unmap(const struct weft_map *map);
struct weft_ring weft_ring_in(const struct weft_map *map, const struct weft_uring *where);
void weft_qp_doorbell(struct ibv_qp *qp);
void weft_srq_doorbell(struct ibv_srq *srq);

/* Each file's share of the operations. */
extern const struct verbs_context_ops weft_cq_ops, weft_mr_ops, weft_qp_ops, weft_recv_ops,
	weft_send_ops;

/* cq.c */
void weft_cq_join(struct weft_cq *cq, struct list_head *list, struct list_node *node);
void weft_cq_leave(struct weft_cq *cq, struct list_node *node);
void weft_cq_purge(struct weft_cq *cq, struct weft_qp *qp);

/* recv.c */
int weft_rq_init(struct weft_rq *rq, const struct weft_map *map, const struct weft_uring *where);
void weft_rq_forget(struct weft_rq *rq);
bool weft_rq_oldest(struct weft_rq *rq, __le32 *tag);
bool weft_rq_release_tag(struct weft_qp *qp, uint32_t tag, uint64_t *wr_id);

/* send.c */
void weft_send_init_ex(struct ibv_qp_ex *qp);

#endif
