// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The Unix socket. It serves one client at a time; the next one waits. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "loop.h"
#include "vfio-user.h"

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static struct task acceptor;
static int server_fd;

static void accept_client(struct task *task)
{
	int fd = client_is_attached() ? -1 : accept4(server_fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0)
		client_attach(fd, &acceptor);
}

static void remove_socket(void)
{
	unlink(address.sun_path);
}

void server_start(const char *path)
{
	size_t room = sizeof(address.sun_path);

	if (!*path || snprintf(address.sun_path, room, "%s", path) >= room)
		errx(1, "a socket's path must have 1 to %zu characters: '%s'", room - 1, path);

	server_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (server_fd < 0 || bind(server_fd, (struct sockaddr *)&address, sizeof(address))) {
		if (errno == EADDRINUSE)
			errx(1, "%s exists; remove it unless another weft-rnic serves it", path);
		err(1, "cannot make the socket %s", path);
	}
	atexit(remove_socket);

	task_init(&acceptor, accept_client);
	if (listen(server_fd, 1) || task_watch(&acceptor, server_fd, EPOLLIN | EPOLLET))
		err(1, "cannot listen on %s", path);
}
