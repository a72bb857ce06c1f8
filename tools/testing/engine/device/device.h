/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The fuzzer for weft-rnic. It plays QEMU, the guest and the peers, and reaches the
 * program through its client socket and the guest's memory alone.
 */
#ifndef WEFT_FUZZ_DEVICE_H
#define WEFT_FUZZ_DEVICE_H

#include <assert.h>

#include "../fuzz/input.h"
#include "bus.h"
#include "net.h"
#include "vfio-user.h"

/* The guest's memory, which lies at the same addresses on the bus until that is changed. */
#define NR_PAGES	32
#define MEMORY_SIZE	(NR_PAGES * BUS_PAGE)

/* machine.c: QEMU and the memory. */
void machine_start(void);
void machine_finish(void);
void machine_settle(void);
void memory_write(u64 offset, const void *data, size_t size);
u32 memory_load(u64 offset);
void region_write(u32 region, u64 offset, u32 value);
void machine_map(u64 addr, u64 size, u64 offset);
void machine_connect_interrupts(u32 first, u32 count);
void reconnect_interrupts(struct input *input);
void send_any_message(struct input *input);
void send_any_octets(struct input *input);
void access_any_register(struct input *input);
void map_pages(struct input *input);
void unmap_pages(struct input *input);
void cut_memory_short(struct input *input);
void scribble(struct input *input);

/* driver.c: the guest. */
void bring_up(void);
void connect_queue_pair(struct input *input);
void open_stream(struct input *input);
void run_command(struct input *input);
void make_aperture(struct input *input);
void post_request(struct input *input);
void post_receive(struct input *input);
void ring_any_doorbell(struct input *input);

/* peers.c: what takes the place of tcp.c. */
void peers_finish(void);
void peers_call(void);
void peer_sends(struct input *input);
void peer_forwards(struct input *input);
void peer_ends(struct input *input);

#endif
