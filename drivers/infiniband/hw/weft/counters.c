// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The counters that "rdma statistic" shows: the RNIC's, then the driver's. */
#include "weft.h"

#define DRIVER(counter)		(WEFT_RNIC_COUNTERS + (counter))
#define INTERRUPTS		DRIVER(WEFT_DRIVER_COUNTERS)

static const struct rdma_stat_desc counter_names[] = {
	[WEFT_COUNT_TX_BYTES] = { "tx_bytes" },
	[WEFT_COUNT_RX_BYTES] = { "rx_bytes" },
	[WEFT_COUNT_TX_FPDUS] = { "tx_fpdus" },
	[WEFT_COUNT_RX_FPDUS] = { "rx_fpdus" },
	[WEFT_COUNT_TX_BURSTS] = { "tx_bursts" },
	[WEFT_COUNT_RX_STAGED_FPDUS] = { "rx_staged_fpdus" },
	[WEFT_COUNT_RX_HOLDS] = { "rx_holds" },
	[WEFT_COUNT_CRC_ERRORS] = { "crc_errors" },
	[WEFT_COUNT_MARKER_ERRORS] = { "marker_errors" },
	[WEFT_COUNT_TERMINATES_SENT] = { "terminates_sent" },
	[WEFT_COUNT_TERMINATES_RECEIVED] = { "terminates_received" },
	[WEFT_COUNT_CONNECTIONS_LOST] = { "connections_lost" },
	[WEFT_COUNT_CQ_OVERFLOWS] = { "cq_overflows" },
	[WEFT_COUNT_RX_OUT_OF_ORDER] = { "rx_out_of_order" },
	[DRIVER(WEFT_COUNT_CONNECTS)] = { "connects" },
	[DRIVER(WEFT_COUNT_ACCEPTS)] = { "accepts" },
	[DRIVER(WEFT_COUNT_REJECTS_SENT)] = { "rejects_sent" },
	[DRIVER(WEFT_COUNT_REJECTS_RECEIVED)] = { "rejects_received" },
	[DRIVER(WEFT_COUNT_STARTUP_ERRORS)] = { "startup_errors" },
	[DRIVER(WEFT_COUNT_STARTUP_TIMEOUTS)] = { "startup_timeouts" },
	[DRIVER(WEFT_COUNT_REVISION_FALLBACKS)] = { "revision_fallbacks" },
	[DRIVER(WEFT_COUNT_STARTUP_OVERFLOWS)] = { "startup_overflows" },
	[DRIVER(WEFT_COUNT_LIMIT_REFUSALS)] = { "limit_refusals" },
	[DRIVER(WEFT_COUNT_CONNECTS_REFUSED)] = { "connects_refused" },
	[DRIVER(WEFT_COUNT_ACCESS_ERRORS)] = { "access_errors" },
	[DRIVER(WEFT_COUNT_REMOTE_ACCESS_ERRORS)] = { "remote_access_errors" },
	[DRIVER(WEFT_COUNT_RECEIVE_ERRORS)] = { "receive_errors" },
	[DRIVER(WEFT_COUNT_PROTOCOL_ERRORS)] = { "protocol_errors" },
	[DRIVER(WEFT_COUNT_LOCAL_ERRORS)] = { "local_errors" },
	[INTERRUPTS] = { "interrupts" },
};

static struct rdma_hw_stats *weft_alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	/* They are cheap to read, so the core need not cache them. */
	return rdma_alloc_hw_stats_struct(counter_names, ARRAY_SIZE(counter_names), 0);
}

static int weft_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port,
			  int index)
{
	struct weft_device *dev = to_weft(ibdev);
	struct weft_response resp;

	/* A lost RNIC's counters stay as they were last read. */
	if (!weft_exec(dev, WEFT_CMD_READ_COUNTERS, 0, NULL, &resp))
		for (u32 i = 0; i < WEFT_RNIC_COUNTERS; i++)
			stats->value[i] = le64_to_cpu(resp.counters[i]);
	for (u32 i = 0; i < WEFT_DRIVER_COUNTERS; i++)
		stats->value[DRIVER(i)] = atomic64_read(&dev->counters[i]);
	stats->value[INTERRUPTS] = 0;
	for (u32 i = 0; i < dev->nr_eqs; i++)
		stats->value[INTERRUPTS] += READ_ONCE(dev->eqs[i].interrupts);
	return ARRAY_SIZE(counter_names);
}

const struct ib_device_ops weft_counter_ops = {
	.alloc_hw_port_stats = weft_alloc_port_stats,
	.get_hw_stats = weft_get_stats,
};
