// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* QEMU's part: the client socket, the eventfd and the guest's memory. */
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device.h"

#define PASSES_TO_SETTLE	3

static int client, memory, rom, interrupt;
static struct task gone;

static void do_nothing(struct task *task)
{
}

static int make_file(void)
{
	int fd = memfd_create("memory", 0);
	int failed = ftruncate(fd, MEMORY_SIZE);

	assert(!failed);
	return fd;
}

void machine_start(void)
{
	int ends[2];
	int failed = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);

	assert(!failed);
	client = ends[0];
	memory = make_file();
	rom = make_file();
	interrupt = eventfd(0, 0);
	task_init(&gone, do_nothing);
	client_attach(ends[1], &gone);
}

static void expect_blank_rom(void)
{
	static u8 blank[MEMORY_SIZE], found[MEMORY_SIZE];

	if (lseek(rom, 0, SEEK_DATA) >= 0)
		assert(pread(rom, found, MEMORY_SIZE, 0) == MEMORY_SIZE &&
		       !memcmp(found, blank, MEMORY_SIZE));
}

/* Reading the mirror here would fault, so the kernel is asked to. */
static void expect_nothing_mapped(void)
{
	assert(write(memory, mirror, 1) < 0 && write(memory, mirror + BUS_SIZE, 1) < 0);
}

void machine_finish(void)
{
	client_detach();
	task_cancel(&gone);
	expect_blank_rom();
	expect_nothing_mapped();
	close(client);
	close(memory);
	close(rom);
	close(interrupt);
}

static void run_pass(void)
{
	static u8 replies[1 << 16];

	loop_pass(false);
	function_end_pass();
	recv(client, replies, sizeof(replies), MSG_DONTWAIT);
}

void machine_settle(void)
{
	for (u32 i = 0; i < PASSES_TO_SETTLE; i++)
		run_pass();
}

void memory_write(u64 offset, const void *data, size_t size)
{
	ssize_t written = pwrite(memory, data, size, offset % MEMORY_SIZE);

	assert(written == size);
}

u32 memory_load(u64 offset)
{
	__le32 word;

	return pread(memory, &word, sizeof(word), offset) == sizeof(word) ? le32_to_cpu(word) : 0;
}

static void send_octets(const void *data, size_t size, int fd, u32 nr_fds)
{
	u8 control[CMSG_SPACE(2 * VFU_MAX_FDS * sizeof(int))] __aligned(sizeof(long)) = {};
	struct iovec octets = { (void *)data, size };
	struct msghdr msg = { .msg_iov = &octets, .msg_iovlen = 1, .msg_control = control };
	struct cmsghdr *rights = (struct cmsghdr *)control;

	msg.msg_controllen = nr_fds ? CMSG_SPACE(nr_fds * sizeof(int)) : 0;
	*rights = (struct cmsghdr) { CMSG_LEN(nr_fds * sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	for (u32 i = 0; i < nr_fds; i++)
		((int *)CMSG_DATA(rights))[i] = fd;
	sendmsg(client, &msg, MSG_DONTWAIT | MSG_NOSIGNAL);
	run_pass();
}

static void send_message(u16 command, const void *payload, u32 size, int fd, u32 nr_fds)
{
	struct vfu_message message;

	message.header = (struct vfu_header) { 0, command, sizeof(message.header) + size };
	memcpy(message.raw, payload, size);
	send_octets(&message, message.header.size, fd, nr_fds);
}

static void access_region(u16 command, u32 region, u64 offset, u32 count, u32 value)
{
	struct vfu_access access = { offset, region, count };
	u8 payload[sizeof(access) + sizeof(u64)] = {};

	memcpy(payload, &access, sizeof(access));
	put_unaligned_le32(value, payload + sizeof(access));
	send_message(command, payload, sizeof(access) + min(count, 8U), -1, 0);
}

void region_write(u32 region, u64 offset, u32 value)
{
	access_region(VFU_REGION_WRITE, region, offset, 4, value);
}

static void map_file(int fd, u32 flags, u64 addr, u64 size, u64 offset)
{
	struct vfu_dma_map map = { sizeof(map), flags, offset, addr, size };

	send_message(VFU_DMA_MAP, &map, sizeof(map), fd, fd >= 0);
}

void machine_map(u64 addr, u64 size, u64 offset)
{
	map_file(memory, VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE, addr, size, offset);
}

void machine_connect_interrupts(u32 first, u32 count)
{
	struct vfio_irq_set set = {
		sizeof(set), VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER,
		VFIO_PCI_MSIX_IRQ_INDEX, first, count,
	};

	send_message(VFU_SET_IRQS, &set, sizeof(set), interrupt, count);
}

void reconnect_interrupts(struct input *input)
{
	u32 first = take_number(input);

	machine_connect_interrupts(first, take_u8(input) % (2 * VFU_MAX_FDS));
}

/* Its header is sound, but its words are anything, and it may come in two pieces. */
void send_any_message(struct input *input)
{
	u32 words[4 + 12] = { take_u8(input) % 16 << 16 };
	u32 count = 4 + take_u8(input) % 13, size = 4 * count, cut = take_u8(input);
	u8 fds = take_u8(input);

	words[1] = size;
	words[2] = fds & 0x20 ? VFU_NO_REPLY : 0;
	for (u32 i = 4; i < count; i++)
		words[i] = take_number(input);
	cut = cut && cut < size ? cut : size;
	send_octets(words, cut, fds & 0x80 ? interrupt : memory, fds % (2 * VFU_MAX_FDS));
	if (cut < size)
		send_octets((u8 *)words + cut, size - cut, memory, fds & 0x40 ? VFU_MAX_FDS : 0);
}

void send_any_octets(struct input *input)
{
	size_t size = take_u8(input);

	size = min(size, input->left);
	send_octets(input->data, size, -1, 0);
	input->data += size;
	input->left -= size;
}

void access_any_register(struct input *input)
{
	static const u8 usual[] = { WEFT_BAR_REGISTERS, VFIO_PCI_CONFIG_REGION_INDEX };
	u8 choice = take_u8(input);
	bool odd = choice >= 0xc0;
	u32 region = odd ? take_number(input) : usual[choice >> 1 & 1];
	u64 offset = odd ? take_number(input) : take_u8(input) % 36 * 4;
	u32 count = odd ? take_number(input) : 4;

	access_region(choice & 1 ? VFU_REGION_READ : VFU_REGION_WRITE, region, offset, count,
		      take_number(input));
}

static u64 take_pages(struct input *input)
{
	return take_number(input) * BUS_PAGE;
}

void map_pages(struct input *input)
{
	u8 choice = take_u8(input) % 4;
	u64 addr = take_pages(input), size = take_pages(input), offset = take_pages(input);

	if (choice == 1)
		map_file(rom, VFIO_DMA_MAP_FLAG_READ, addr, size, offset);
	else if (choice == 2)
		map_file(-1, VFIO_DMA_MAP_FLAG_WRITE, addr, size, offset);
	else
		machine_map(addr, size, offset);
}

void unmap_pages(struct input *input)
{
	struct vfu_dma_unmap unmap = { sizeof(unmap) };

	unmap.addr = take_pages(input);
	unmap.size = take_pages(input);
	send_message(VFU_DMA_UNMAP, &unmap, sizeof(unmap), -1, 0);
}

void cut_memory_short(struct input *input)
{
	int failed = ftruncate(memory, take_u8(input) % (NR_PAGES + 1) * BUS_PAGE);

	assert(!failed);
}

/* Mostly near the start of a page, where the rings' headers and first entries are. */
void scribble(struct input *input)
{
	u64 page = take_u8(input), word = take_number(input);
	__le32 value = cpu_to_le32(take_number(input));

	memory_write(page * BUS_PAGE + 4 * word, &value, sizeof(value));
}
