// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The connection to the client, usually QEMU: cuts it into messages and sends the replies. */
#include <err.h>
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bus.h"
#include "function.h"
#include "loop.h"
#include "vfio-user.h"

/* The one wait outside the loop: the function has nobody else to serve. */
#define REPLY_TIMEOUT_S	30

static struct {
	struct task task;
	struct task *when_gone;
	int fd;
	struct vfu_fds fds;		/* of the last message in input */
	u32 filled;
	u8 input[sizeof(struct vfu_message)];
} client = { .fd = -1 };

static void close_fds(struct vfu_fds *fds)
{
	while (fds->count)
		close(fds->at[--fds->count]);
}

static void keep_fds(const struct cmsghdr *control)
{
	const int *fds = (const int *)CMSG_DATA(control);

	for (u32 i = 0; CMSG_LEN(i * sizeof(int)) < control->cmsg_len; i++) {
		if (client.fds.count < VFU_MAX_FDS)
			client.fds.at[client.fds.count++] = fds[i];
		else
			close(fds[i]);
	}
}

/* The size of the message at @offset, as far as the input tells. 0 if it cannot be one. */
static u32 message_size(u32 offset)
{
	struct vfu_header header;

	if (client.filled - offset < sizeof(header))
		return sizeof(header);
	memcpy(&header, client.input + offset, sizeof(header));
	if (header.size < sizeof(header) || header.size > sizeof(client.input) ||
	    header.flags & VFU_TYPE)
		return 0;
	return header.size;
}

/*
 * The kernel ends a read with the octets that carried descriptors, so those belong
 * to the last message. That stays so, since an incomplete one is completed alone.
 */
static bool read_input(void)
{
	u8 control[CMSG_SPACE(sizeof(client.fds.at))] __aligned(sizeof(long));
	u32 end = client.filled ? message_size(0) : sizeof(client.input);
	struct iovec room = { client.input + client.filled, end - client.filled };
	struct msghdr msg = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	ssize_t len = recvmsg(client.fd, &msg, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (len <= 0)
		return len && errno == EAGAIN;
	client.filled += len;
	if (CMSG_FIRSTHDR(&msg) && CMSG_FIRSTHDR(&msg)->cmsg_type == SCM_RIGHTS)
		keep_fds(CMSG_FIRSTHDR(&msg));
	return true;
}

static bool send_reply(struct vfu_message *message, int result)
{
	struct vfu_header *header = &message->header;
	ssize_t sent;

	header->size = sizeof(*header) + max(result, 0);
	header->flags = VFU_REPLY | (result < 0 ? VFU_ERROR : 0);
	header->error = max(-result, 0);
	do {
		sent = send(client.fd, message, header->size, MSG_NOSIGNAL);
	} while (sent < 0 && errno == EINTR);
	return sent == header->size;
}

static bool answer(u32 offset, u32 size)
{
	struct vfu_fds none = {}, *fds = offset + size == client.filled ? &client.fds : &none;
	struct vfu_message message;
	int result;

	memcpy(&message, client.input + offset, size);
	result = vfu_handle(&message, fds);
	close_fds(fds);
	return message.header.flags & VFU_NO_REPLY || send_reply(&message, result);
}

static bool answer_whole_messages(void)
{
	u32 offset = 0, size;

	for (; (size = message_size(offset)) && size <= client.filled - offset; offset += size)
		if (!answer(offset, size))
			return false;
	client.filled -= offset;
	memmove(client.input, client.input + offset, client.filled);
	if (!size)
		warnx("the client does not speak vfio-user, and is disconnected");
	return size;
}

static void client_run(struct task *task)
{
	if (!read_input() || !answer_whole_messages())
		client_detach();
}

/* Takes over @fd, a blocking socket. */
void client_attach(int fd, struct task *when_gone)
{
	const struct timeval timeout = { .tv_sec = REPLY_TIMEOUT_S };

	client.fd = fd;
	client.when_gone = when_gone;
	task_init(&client.task, client_run);
	client.task.urgent = true;
	function_reset();
	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) ||
	    task_watch(&client.task, fd, EPOLLIN))
		client_detach();
}

bool client_is_attached(void)
{
	return client.fd >= 0;
}

/* With input left unread, closing would give the client an error in place of an end of file. */
void client_hang_up(void)
{
	shutdown(client.fd, SHUT_RDWR);
	while (recv(client.fd, client.input, sizeof(client.input), MSG_DONTWAIT) > 0)
		;
}

/* Leaves nothing of this client for the next. */
void client_detach(void)
{
	if (!client_is_attached())
		return;
	function_stop();
	dma_unmap(0, BUS_SIZE);
	interrupts_unassign();
	close_fds(&client.fds);
	client_hang_up();
	close(client.fd);
	task_cancel(&client.task);
	client.fd = -1;
	client.filled = 0;
	task_wake(client.when_gone);
}
