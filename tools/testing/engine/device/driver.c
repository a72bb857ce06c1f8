// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The guest's part. It makes sound commands and entries, and lets the input spoil them. */
#include <linux/pci_regs.h>

#include "device.h"

#define DEPTH		8
#define NR_QPS		3
#define SEND_STRIDE	(sizeof(struct weft_send_entry) + sizeof(struct weft_sge))
#define RECV_STRIDE	(sizeof(struct weft_recv_entry) + sizeof(struct weft_sge))

enum page {
	COMMANDS, RESPONSES, EVENTS, COMPLETIONS, SHARED_RECEIVES, EXTENTS,
	SENDS, RECEIVES = SENDS + NR_QPS, DATA = RECEIVES + NR_QPS
};

#define DATA_SIZE	((NR_PAGES - DATA) * BUS_PAGE)

static const struct weft_address addresses[] = {
	{ 4, .ip = { 198, 51, 100, 1 } }, { 4, .ip = { 198, 51, 100, 2 } }, { 4 },
	{ 4, .ip = { 127, 0, 0, 1 } }, { 6, .ip = { 0xfd, [15] = 1 } }, { 6 },
	{ 6, .ip = { [15] = 1 } }, { 6, .ip = { [10] = 0xff, 0xff, 127, 0, 0, 1 } },
};

static void ring_doorbell(u32 page, u32 kind, u32 id)
{
	region_write(WEFT_BAR_DOORBELLS, (u64)page * WEFT_DOORBELL_PAGE_SIZE,
		     kind << WEFT_DOORBELL_KIND_SHIFT | id);
}

static void post(enum page page, const void *entry, u32 stride)
{
	u64 ring = page * BUS_PAGE;
	u32 producer = memory_load(ring);
	__le32 next = cpu_to_le32(producer + 1);

	memory_write(ring + weft_ring_size(producer % DEPTH, stride), entry, stride);
	memory_write(ring, &next, sizeof(next));
}

static struct weft_ring_desc ring_at(enum page page, u32 stride)
{
	return (struct weft_ring_desc) {
		cpu_to_le64(page * BUS_PAGE), cpu_to_le32(DEPTH), cpu_to_le32(stride),
	};
}

static struct weft_cmd_create_qp sound_queue_pair(u32 id)
{
	return (struct weft_cmd_create_qp) {
		.sq = ring_at(SENDS + id % NR_QPS, SEND_STRIDE),
		.rq = ring_at(RECEIVES + id % NR_QPS, RECV_STRIDE),
		.send_cq = cpu_to_le32(1),
		.recv_cq = cpu_to_le32(1),
		.srq = cpu_to_le32(id == NR_QPS),
		.privileged = 1,
		.doorbell_page = cpu_to_le16(id),
	};
}

static struct weft_cmd_create_region sound_region(void)
{
	const struct weft_extent extent = { cpu_to_le64(DATA * BUS_PAGE), cpu_to_le64(DATA_SIZE) };

	memory_write(EXTENTS * BUS_PAGE, &extent, sizeof(extent));
	return (struct weft_cmd_create_region) {
		.length = extent.length,
		.extents = cpu_to_le64(EXTENTS * BUS_PAGE),
		.nr_extents = cpu_to_le32(1),
		.access = 0x3f,
	};
}

static struct weft_command sound_command(u32 opcode, u32 id)
{
	struct weft_command cmd = { cpu_to_le32(opcode), cpu_to_le32(id), .raw = {} };

	if (opcode == WEFT_CMD_CREATE_EQ)
		cmd.queue.ring = ring_at(EVENTS, sizeof(struct weft_event_entry));
	else if (opcode == WEFT_CMD_CREATE_CQ || opcode == WEFT_CMD_RESIZE_CQ)
		cmd.queue.ring = ring_at(COMPLETIONS, sizeof(struct weft_cq_entry));
	else if (opcode == WEFT_CMD_CREATE_SRQ)
		cmd.queue.ring = ring_at(SHARED_RECEIVES, RECV_STRIDE);
	else if (opcode == WEFT_CMD_CREATE_QP)
		cmd.qp = sound_queue_pair(id);
	else if (opcode == WEFT_CMD_CREATE_REGION || opcode == WEFT_CMD_CHANGE_REGION)
		cmd.region = sound_region();
	else if (opcode == WEFT_CMD_LISTEN || opcode == WEFT_CMD_CONNECT)
		cmd.open = (struct weft_cmd_open) { addresses[0], addresses[1] };
	else if (opcode == WEFT_CMD_ACCEPT)
		cmd.listener = cpu_to_le32(1);
	else if (opcode == WEFT_CMD_ATTACH)
		cmd.stream = (struct weft_cmd_stream) { 0, cmd.id, { .ird = 2, .ord = 2 } };
	else if (opcode == WEFT_CMD_SEND || opcode == WEFT_CMD_RECEIVE)
		cmd.stream.length = cpu_to_le32(20);
	else if (opcode == WEFT_CMD_SET_WEIGHTS)
		memcpy(cmd.weights, "\1\2\3\4\5\6\7\144", WEFT_CLASSES);
	else if (opcode == WEFT_CMD_MARK_QP)
		cmd.marking.class = id;
	return cmd;
}

static void submit(const struct weft_command *cmd)
{
	post(COMMANDS, cmd, sizeof(*cmd));
	ring_doorbell(0, WEFT_DOORBELL_COMMAND, 0);
}

static void submit_sound(u32 opcode, u32 id)
{
	struct weft_command cmd = sound_command(opcode, id);

	submit(&cmd);
}

/* Changes up to three of the first @size octets' words. */
static void spoil(struct input *input, void *entry, size_t size)
{
	for (u32 left = take_u8(input) % 4; left; left--) {
		u8 *word = (u8 *)entry + 4 * (take_u8(input) % (size / 4));

		put_unaligned_le32(take_number(input), word);
	}
}

/* The data's pages come in two mappings, so that the region spans them. */
void bring_up(void)
{
	const u64 half = MEMORY_SIZE / 2;
	const __le32 zero = 0;

	machine_map(0, half, 0);
	machine_map(half, half, half);
	machine_connect_interrupts(0, 2);
	region_write(VFIO_PCI_CONFIG_REGION_INDEX, PCI_COMMAND, PCI_COMMAND_MASTER);
	region_write(WEFT_BAR_REGISTERS, WEFT_REG_CONTROL, WEFT_CONTROL_STOP);
	memory_write(COMMANDS * BUS_PAGE, &zero, sizeof(zero));
	region_write(WEFT_BAR_REGISTERS, WEFT_REG_COMMAND_DEPTH, DEPTH);
	region_write(WEFT_BAR_REGISTERS, WEFT_REG_RESPONSES_LOW, RESPONSES * BUS_PAGE);
	region_write(WEFT_BAR_REGISTERS, WEFT_REG_CONTROL, WEFT_CONTROL_START);
	submit_sound(WEFT_CMD_CREATE_EQ, 0);
	submit_sound(WEFT_CMD_CREATE_CQ, 1);
	submit_sound(WEFT_CMD_CREATE_SRQ, 1);
	submit_sound(WEFT_CMD_CREATE_REGION, 0);
}

void connect_queue_pair(struct input *input)
{
	u32 id = 1 + take_u8(input) % NR_QPS;

	submit_sound(WEFT_CMD_CREATE_QP, id);
	submit_sound(WEFT_CMD_CONNECT, id);
	submit_sound(WEFT_CMD_ATTACH, id);
}

void open_stream(struct input *input)
{
	u8 choice = take_u8(input);

	if (choice & 0x80) {
		submit_sound(WEFT_CMD_LISTEN, 1);
		peers_call();
	}
	submit_sound(choice & 0x80 ? WEFT_CMD_ACCEPT : WEFT_CMD_CONNECT, 1 + choice % NR_QPS);
}

/* Mostly an opcode that exists or just does not, and an id that the other actions use. */
static struct weft_command take_command(struct input *input)
{
	u8 opcode = take_u8(input), id = take_u8(input);

	if (opcode < 0x60)
		opcode %= WEFT_CMD_SET_WEIGHTS + 2;
	else if (opcode < 0xf0)
		opcode = WEFT_CMD_LISTEN + opcode % (WEFT_CMD_MARK_QP + 2 - WEFT_CMD_LISTEN);
	else
		opcode = WEFT_CMD_CREATE_APERTURE + opcode % 4;
	return sound_command(opcode, id < 0xe0 ? 1 + id % NR_QPS : take_number(input));
}

void run_command(struct input *input)
{
	struct weft_command cmd = take_command(input);
	u32 opcode = le32_to_cpu(cmd.opcode);

	if (opcode == WEFT_CMD_LISTEN || opcode == WEFT_CMD_CONNECT) {
		cmd.open.local = addresses[take_u8(input) % ARRAY_SIZE(addresses)];
		cmd.open.remote = addresses[take_u8(input) % ARRAY_SIZE(addresses)];
	}
	spoil(input, cmd.raw, sizeof(cmd.qp));
	submit(&cmd);
}

/* Fills it, and moves the CQ there. */
void make_aperture(struct input *input)
{
	u32 id = take_number(input), count = 1 + take_u8(input) % 3, length = 0;
	struct weft_command cmd = sound_command(WEFT_CMD_CREATE_APERTURE, id);

	for (u32 i = 0; i < count; i++) {
		u32 choice = take_u8(input), size = (1 + choice / 64) * BUS_PAGE;

		cmd.aperture.extents[i].addr = cpu_to_le64(choice % 64 * BUS_PAGE);
		cmd.aperture.extents[i].length = cpu_to_le64(size);
		length += size;
	}
	cmd.aperture.length = cpu_to_le32(length);
	cmd.aperture.nr_extents = cpu_to_le32(count);
	spoil(input, cmd.raw, offsetof(struct weft_cmd_aperture, extents[3]));
	submit(&cmd);
	cmd.opcode = cpu_to_le32(WEFT_CMD_FILL_APERTURE);
	submit(&cmd);

	cmd = sound_command(WEFT_CMD_RESIZE_CQ, 1);
	cmd.queue.ring.addr = cpu_to_le64(weft_aperture_address(id) + 8 * take_number(input));
	submit(&cmd);
}

static struct weft_sge take_sge(struct input *input)
{
	u32 choice = take_u8(input);

	return (struct weft_sge) {
		.addr = cpu_to_le64(DATA * BUS_PAGE),
		.length = cpu_to_le32(choice < 0x80 ? choice : (choice - 0x80) * 512),
	};
}

void post_request(struct input *input)
{
	u32 id = 1 + take_u8(input) % NR_QPS;
	struct weft_sge sge = take_sge(input);
	struct weft_send_entry entry = {
		.opcode = take_u8(input) % WEFT_OP_RECEIVE,
		.flags = WEFT_SEND_SIGNALED,
		.num_sge = 1,
		.length = sge.length,
		.stag = cpu_to_le32(1 << WEFT_STAG_KEY_BITS),
	};
	u8 whole[SEND_STRIDE];

	memcpy(mempcpy(whole, &entry, sizeof(entry)), &sge, sizeof(sge));
	spoil(input, whole, sizeof(whole));
	post(SENDS + id % NR_QPS, whole, sizeof(whole));
	ring_doorbell(id, WEFT_DOORBELL_QP, id);
}

void post_receive(struct input *input)
{
	u32 id = 1 + take_u8(input) % NR_QPS;
	struct {
		struct weft_recv_entry entry;
		struct weft_sge sge;
	} whole = { { .num_sge = cpu_to_le32(1) }, take_sge(input) };

	spoil(input, &whole, sizeof(whole));
	post(id == NR_QPS ? SHARED_RECEIVES : RECEIVES + id, &whole, sizeof(whole));
	if (id == NR_QPS)
		ring_doorbell(0, WEFT_DOORBELL_SRQ, 1);
	else
		ring_doorbell(0, WEFT_DOORBELL_QP, id);
}

void ring_any_doorbell(struct input *input)
{
	u32 page = take_number(input), kind = take_u8(input);

	ring_doorbell(page, kind, take_number(input));
}
