// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Times the engine as it frames, checks and places 1 MiB messages, against the
 * least that any software RNIC must do: a copy and a CRC at each end.
 */
#include <stdio.h>
#include <time.h>

#include "codec.h"
#include "host.h"

#define MESSAGE_LEN	(1 << 20)
#define PAGE_LEN	4096
#define MSS		1448
#define BURST_LEN	(45 * MSS)
#define SAMPLES		400
#define GOAL		1.5

struct end {
	struct host_qp *qp;
	struct host_queue *cq;
	u8 *memory;
	struct host_sge sge;
};

static struct end sender, receiver;
static u8 wire[BURST_LEN] __attribute__((aligned(64)));

/* The region has an extent for each page, as a process's has at worst. */
static void end_init(struct end *end, u8 flags)
{
	const u32 pages = MESSAGE_LEN / PAGE_LEN;
	struct weft_mpa_terms terms = { .flags = WEFT_MPA_CRC | flags, .ird = 1, .ord = 1 };
	struct host *host = host_create(4);
	struct weft_extent *extents = host_alloc(host, pages * sizeof(*extents));

	end->memory = host_alloc(host, MESSAGE_LEN + PAGE_LEN);
	end->memory += -(uintptr_t)end->memory % PAGE_LEN;
	for (u32 i = 0; i < pages; i++)
		extents[i] = host_extent(host, end->memory + i * PAGE_LEN, PAGE_LEN);
	end->sge.length = MESSAGE_LEN;
	end->sge.stag = host_create_region(host, HOST_PD, HOST_ANY_ACCESS, 0, MESSAGE_LEN, extents,
					   pages);
	end->cq = host_create_cq(host, 4, 0);
	end->qp = host_create_qp(host, &(struct host_qp_config) {
		.send_cq = end->cq, .recv_cq = end->cq, .pd = HOST_PD, .depth = 4, .max_sge = 1,
	});
	must_equal(weng_qp_attach(&end->qp->core, &terms), 0);
}

static void pump(struct end *from, struct end *to)
{
	struct weng_burst burst = { .buffer = wire, .room = sizeof(wire), .mss = MSS };

	host_service(from->qp);
	do {
		host_transmit(from->qp, &burst);
		host_feed(to->qp, wire, burst.length);
	} while (burst.more);
}

static void complete(struct end *end)
{
	struct host_completion completion;

	must(host_poll(end->cq, &completion) && completion.status == WEFT_WC_SUCCESS);
}

static void request(struct end *from, struct end *to, u8 opcode)
{
	host_post_send(from->qp, &(struct host_request) {
		.opcode = opcode,
		.flags = WEFT_SEND_SIGNALED,
		.stag = to->sge.stag,
		.sges = &from->sge,
		.num_sge = 1,
	});
	pump(from, to);
}

static void move_by_write(void)
{
	request(&sender, &receiver, WEFT_OP_WRITE);
	complete(&sender);
}

static void move_by_send(void)
{
	host_post_recv(receiver.qp, 0, &receiver.sge, 1);
	request(&sender, &receiver, WEFT_OP_SEND);
	complete(&sender);
	complete(&receiver);
}

static void move_by_read(void)
{
	request(&receiver, &sender, WEFT_OP_READ);
	pump(&sender, &receiver);
	complete(&receiver);
}

/* A whole burst at a time, which is the quickest way that stays in the cache. */
static void move_by_copies(void)
{
	for (u32 at = 0; at < MESSAGE_LEN; at += sizeof(wire)) {
		u32 len = min_t(u32, MESSAGE_LEN - at, sizeof(wire)), crc;

		memcpy(wire, sender.memory + at, len);
		crc = crc32c(~0U, wire, len);
		must_equal(crc32c(~0U, wire, len), crc);
		memcpy(receiver.memory + at, wire, len);
	}
}

static double microseconds(void (*move)(void))
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	move();
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3;
}

/* The two alternate, and the best time of each counts: other load can only add to it. */
static void compare(const char *name, void (*move)(void), u8 flags)
{
	double engine = 1e9, floor = 1e9;

	end_init(&sender, flags);
	end_init(&receiver, flags);
	codec_pattern(sender.memory, MESSAGE_LEN);
	move();
	must(!memcmp(receiver.memory, sender.memory, MESSAGE_LEN));

	for (u32 i = 0; i < SAMPLES; i++) {
		engine = min(engine, microseconds(move));
		floor = min(floor, microseconds(move_by_copies));
	}
	printf("%-20s %9.1f %19.1f %7.2f\n", name, engine, floor, engine / floor);
	host_destroy(sender.qp->host);
	host_destroy(receiver.qp->host);
}

int main(void)
{
	printf("Microseconds per 1 MiB message at MSS %d. Without markers, the goal is %.1f.\n\n",
	       MSS, GOAL);
	printf("%-20s %9s %19s %7s\n", "", "engine", "2 copies, 2 CRCs", "ratio");
	compare("Write", move_by_write, 0);
	compare("Send", move_by_send, 0);
	compare("Read", move_by_read, 0);
	compare("Write with markers", move_by_write, WEFT_MPA_TX_MARKERS | WEFT_MPA_RX_MARKERS);
	return 0;
}
