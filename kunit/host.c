// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The test host: the engine's surroundings, its commands, and its turns. */
#include "host.h"

/* A bus address is a block's number, from 1, above an offset. */
#define BLOCK_SHIFT	32

u64 host_now_ms;

static struct host *to_host(struct weng *eng)
{
	return container_of(eng, struct host, eng);
}

static struct host_qp *to_host_qp(struct weng_qp *qp)
{
	return container_of(qp, struct host_qp, core);
}

struct weng_qp *weng_env_alloc_qp(struct weng *eng)
{
	struct host_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);

	return qp ? &qp->core : NULL;
}

void weng_env_retire_qp(struct weng_qp *qp)
{
	host_close_session(to_host_qp(qp));
	to_host_qp(qp)->retired = true;
}

void weng_env_free_qp(struct weng_qp *qp)
{
	kfree(to_host_qp(qp));
}

void *weng_env_map(struct weng *eng, u64 addr, u64 length)
{
	const struct host *host = to_host(eng);
	u32 number = (addr >> BLOCK_SHIFT) - 1, offset = addr;
	const struct host_block *block;

	if (number >= host->nr_blocks)
		return NULL;
	block = &host->blocks[number];
	if (offset > block->size || length > block->size - offset)
		return NULL;
	return block->start + offset;
}

void weng_env_raise(struct weng *eng, u32 vector)
{
	to_host(eng)->raised[vector]++;
}

void weng_env_wake(struct weng_qp *qp)
{
	if (to_host_qp(qp)->retired)
		kunit_fail_current_test("a retired queue pair was woken");
	to_host_qp(qp)->woken = true;
}

void weng_env_wake_after(struct weng_qp *qp, u32 delay_ms)
{
	u64 *timer_ms = &to_host_qp(qp)->timer_ms;

	*timer_ms = min(*timer_ms ?: U64_MAX, host_now_ms + delay_ms);
}

u64 weng_env_now_ms(void)
{
	return host_now_ms;
}

void weng_env_count(struct weng *eng, enum weft_counter counter, u32 amount)
{
	to_host(eng)->counters[counter] += amount;
}

/* Returns zeroed memory on the bus, which lasts as long as the host. */
void *host_alloc(struct host *host, size_t size)
{
	u8 *start;

	must(host->nr_blocks < HOST_BLOCKS);
	start = kvzalloc(size, GFP_KERNEL);
	must(start);
	host->blocks[host->nr_blocks++] = (struct host_block) { start, size };
	return start;
}

u64 host_bus(const struct host *host, const void *memory)
{
	for (u64 number = 0;; number++) {
		uintptr_t offset;

		must(number < host->nr_blocks);
		offset = (uintptr_t)memory - (uintptr_t)host->blocks[number].start;
		if (offset < host->blocks[number].size)
			return (number + 1) << BLOCK_SHIFT | offset;
	}
}

struct weft_extent host_extent(const struct host *host, const void *memory, u64 length)
{
	return (struct weft_extent) { cpu_to_le64(host_bus(host, memory)), cpu_to_le64(length) };
}

struct weft_ring_desc host_ring(struct host *host, struct weft_ring *ring, u32 depth, u32 stride)
{
	ring->header = host_alloc(host, weft_ring_size(depth, stride));
	ring->depth = depth;
	ring->stride = stride;
	return (struct weft_ring_desc) {
		.addr = cpu_to_le64(host_bus(host, ring->header)),
		.depth = cpu_to_le32(depth),
		.stride = cpu_to_le32(stride),
	};
}

/* Returns an errno. @arguments may be NULL. */
int host_command(struct host *host, u32 opcode, u32 id, const struct weft_command *arguments)
{
	struct weft_response resp = {};
	struct weft_command cmd = {};

	if (arguments)
		cmd = *arguments;
	cmd.opcode = cpu_to_le32(opcode);
	cmd.id = cpu_to_le32(id);
	return weng_command(&host->eng, &cmd, &resp);
}

struct host *host_create(u32 eq_depth)
{
	struct host *host = kzalloc(sizeof(*host), GFP_KERNEL);
	struct weft_command cmd = {};

	must(host);
	weng_init(&host->eng, HOST_VECTORS);
	for (u32 vector = 0; vector < HOST_VECTORS; vector++) {
		cmd.queue.ring = host_ring(host, &host->eqs[vector], eq_depth,
					   sizeof(struct weft_event_entry));
		must_equal(host_command(host, WEFT_CMD_CREATE_EQ, vector, &cmd), 0);
	}
	return host;
}

void host_destroy(struct host *host)
{
	weng_destroy(&host->eng);
	while (host->nr_blocks)
		kvfree(host->blocks[--host->nr_blocks].start);
	kfree(host);
}

static struct host_queue *create_queue(struct host *host, u32 opcode, struct weft_command *cmd,
				       u32 depth, u32 stride)
{
	struct host_queue *queue = host_alloc(host, sizeof(*queue));

	queue->host = host;
	queue->id = ++host->last_id;
	cmd->queue.ring = host_ring(host, &queue->ring, depth, stride);
	must_equal(host_command(host, opcode, queue->id, cmd), 0);
	return queue;
}

struct host_queue *host_create_cq(struct host *host, u32 depth, u32 vector)
{
	struct weft_command cmd = { .queue.vector = cpu_to_le32(vector) };

	return create_queue(host, WEFT_CMD_CREATE_CQ, &cmd, depth, sizeof(struct weft_cq_entry));
}

int host_resize_cq(struct host_queue *cq, u32 depth)
{
	struct weft_command cmd = {};
	struct weft_ring ring;
	int err;

	cmd.queue.ring = host_ring(cq->host, &ring, depth, cq->ring.stride);
	err = host_command(cq->host, WEFT_CMD_RESIZE_CQ, cq->id, &cmd);
	if (!err)
		cq->ring = ring;
	return err;
}

static u32 recv_stride(u32 max_sge)
{
	return sizeof(struct weft_recv_entry) + max_sge * sizeof(struct weft_sge);
}

struct host_queue *host_create_srq(struct host *host, u32 depth, u32 pd)
{
	struct weft_command cmd = { .queue.pd = cpu_to_le64(pd) };

	return create_queue(host, WEFT_CMD_CREATE_SRQ, &cmd, depth, recv_stride(WEFT_MAX_SGE));
}

/* The result is freed with the queue pair. */
struct host_qp *host_create_qp(struct host *host, const struct host_qp_config *config)
{
	const u32 sges = config->max_sge * sizeof(struct weft_sge), id = ++host->last_id;
	struct weft_ring sq, rq = {};
	struct weft_command cmd = { .qp = {
		.sq = host_ring(host, &sq, config->depth, sizeof(struct weft_send_entry) + sges),
		.pd = cpu_to_le64(config->pd),
		.send_cq = cpu_to_le32(config->send_cq->id),
		.recv_cq = cpu_to_le32(config->recv_cq->id),
		.srq = cpu_to_le32(config->srq ? config->srq->id : 0),
		.privileged = config->privileged,
	} };
	struct host_qp *qp;

	if (!config->srq)
		cmd.qp.rq = host_ring(host, &rq, config->depth, recv_stride(config->max_sge));
	must_equal(host_command(host, WEFT_CMD_CREATE_QP, id, &cmd), 0);

	qp = to_host_qp(xa_load(&host->eng.qps, id));
	qp->host = host;
	qp->id = id;
	qp->config = *config;
	qp->sq = sq;
	qp->rq = config->srq ? config->srq->ring : rq;
	return qp;
}

static u32 create_stag(struct host *host, struct weft_command *cmd)
{
	struct weft_response resp = {};

	cmd->opcode = cpu_to_le32(WEFT_CMD_CREATE_REGION);
	must_equal(weng_command(&host->eng, cmd, &resp), 0);
	return le32_to_cpu(resp.stag);
}

/* Returns the STag of a fixed region. @extents must be on the bus. */
u32 host_create_region(struct host *host, u32 pd, u8 access, u64 addr, u64 length,
		       const struct weft_extent *extents, u32 nr_extents)
{
	struct weft_command cmd = { .region = {
		.addr = cpu_to_le64(addr),
		.length = cpu_to_le64(length),
		.extents = cpu_to_le64(host_bus(host, extents)),
		.nr_extents = cpu_to_le32(nr_extents),
		.pd = cpu_to_le64(pd),
		.kind = WEFT_REGION_FIXED,
		.access = access,
	} };

	return create_stag(host, &cmd);
}

/* Returns the STag of a fast region or a window, which is not valid yet. */
u32 host_create_key(struct host *host, u32 pd, enum weft_region_kind kind, u32 nr_extents)
{
	struct weft_command cmd = { .region = {
		.nr_extents = cpu_to_le32(nr_extents),
		.pd = cpu_to_le64(pd),
		.kind = kind,
	} };

	return create_stag(host, &cmd);
}

/* Offers one batch of input, and returns how much was taken. */
size_t host_feed(struct host_qp *qp, const u8 *data, size_t len)
{
	size_t used;

	weng_qp_lock(&qp->core);
	used = weng_mpa_receive(&qp->core, data, len);
	weng_qp_unlock(&qp->core);
	weng_qp_notify(&qp->core);
	must(used == len || weng_qp_held(&qp->core) || weng_qp_stopped(&qp->core));
	return used;
}

void host_transmit(struct host_qp *qp, struct weng_burst *burst)
{
	if (qp->session)
		weng_session_transmit(qp->session, burst);
	else
		weng_qp_transmit(&qp->core, burst);
	weng_qp_notify(&qp->core);
	must(burst->length <= burst->room);
}

/* Starts a turn, but only if one was asked for: a lost wake-up must show as a stall. */
bool host_service(struct host_qp *qp)
{
	if (qp->timer_ms && qp->timer_ms <= host_now_ms)
		qp->timer_ms = 0;
	else if (!qp->woken)
		return false;

	qp->woken = false;
	weng_qp_service(&qp->core);
	if (qp->session)
		weng_session_resume(qp->session);
	weng_qp_notify(&qp->core);
	return true;
}
