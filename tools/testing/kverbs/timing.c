// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Times streams of the requests that storage targets make, each posted and signalled alone. */
#include <linux/tick.h>

#include "kverbs.h"

#define IN_FLIGHT	8

struct stream {
	bool (*start)(struct rig *rig, u32 number);
	bool (*finish)(struct rig *rig);
};

/* The first of the rig's regions is over b's buffer, and the next ones are a's sinks. */
static bool prepare(struct rig *rig)
{
	if (!holds(rig->size && rig->ops) || !rig_connect(rig) || !delivers(rig, 8) ||
	    !expose(&rig->b, rig->size))
		return false;
	for (int i = 0; i < IN_FLIGHT; i++)
		if (!holds(rig_region(rig, IB_MR_TYPE_MEM_REG, BUFFER_SIZE / PAGE_SIZE)))
			return false;
	return true;
}

/* A Write completes long before it arrives, so an empty Send marks the end. */
static bool flow(struct rig *rig, const struct stream *stream, u32 ops)
{
	for (u32 i = 0; i < ops + IN_FLIGHT; i++)
		if ((i >= IN_FLIGHT && !stream->finish(rig)) || (i < ops && !stream->start(rig, i)))
			return false;
	return delivers(rig, 0);
}

static u64 idle_ns(void)
{
	u64 total_us = 0;
	int cpu;

	for_each_online_cpu(cpu)
		total_us += get_cpu_idle_time_us(cpu, NULL);
	return total_us * NSEC_PER_USEC;
}

static bool measure(struct rig *rig, const struct stream *stream)
{
	u64 start, elapsed, idle;

	if (!prepare(rig) || !flow(rig, stream, rig->ops / 4))
		return false;
	get_random_bytes(rig->b.buffer, rig->size);

	idle = idle_ns();
	start = ktime_get_ns();
	if (!flow(rig, stream, rig->ops))
		return false;
	elapsed = ktime_get_ns() - start;
	idle = idle_ns() - idle;
	pr_info("weft_kverbs: ops=%u start_ns=%llu elapsed_ns=%llu idle_ns=%llu\n", rig->ops, start,
		elapsed, idle);
	return holds(!memcmp(rig->a.buffer, rig->b.buffer, rig->size));
}

static bool read_start(struct rig *rig, u32 number)
{
	struct ib_mr *sink = rig->regions[1 + number % IN_FLIGHT];
	struct end *a = &rig->a;

	return map_start(a, sink, rig->size) && holds(!post_register(a, sink, 0)) &&
	       holds(!post_rdma(a, IB_WR_RDMA_READ_WITH_INV, whole(sink), rig->regions[0], 0));
}

static bool one_sided_finish(struct rig *rig)
{
	return ends_with(&rig->a, IB_WC_SUCCESS);
}

bool case_time_read(struct rig *rig)
{
	return measure(rig, &(struct stream) { read_start, one_sided_finish });
}

static bool write_start(struct rig *rig, u32 number)
{
	struct end *a = &rig->a;

	return holds(!post_rdma(a, IB_WR_RDMA_WRITE, local(a, 0, rig->size), rig->regions[0], 0));
}

bool case_time_write(struct rig *rig)
{
	return measure(rig, &(struct stream) { write_start, one_sided_finish });
}

static bool send_start(struct rig *rig, u32 number)
{
	struct end *a = &rig->a, *b = &rig->b;

	return holds(!post_recv(b, local(b, 0, rig->size))) &&
	       holds(!post_send(a, local(a, 0, rig->size), IB_SEND_SIGNALED));
}

static bool send_finish(struct rig *rig)
{
	return succeeds(&rig->a, IB_WC_SEND) && succeeds(&rig->b, IB_WC_RECV);
}

bool case_time_send(struct rig *rig)
{
	return measure(rig, &(struct stream) { send_start, send_finish });
}
