// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Plain TCP, for comparison: one blocking call per message at each end. */
#include <stdlib.h>
#include <unistd.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "bench.h"

static int listener;
static int *sockets;

void tcp_send_all(int fd, const void *data, size_t len_bytes)
{
	check(send(fd, data, len_bytes, MSG_NOSIGNAL) == (ssize_t)len_bytes ? 0 : -1, "send");
}

void tcp_receive_all(int fd, void *data, size_t len_bytes)
{
	if (recv(fd, data, len_bytes, MSG_WAITALL) != (ssize_t)len_bytes)
		errx(1, "the %s has gone", is_server ? "client" : "server");
}

static int new_socket(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	check(fd < 0 ? -1 : setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "socket");
	return fd;
}

static void tcp_open(void)
{
	struct sockaddr *address = (struct sockaddr *)&rendezvous.address;
	socklen_t len = sizeof(rendezvous.address);

	sockets = need(calloc(opt.connections, sizeof(*sockets)), "allocate connections");
	if (!is_server)
		return;
	listener = new_socket();
	check(bind(listener, address, len), "bind");
	check(getsockname(listener, address, &len), "getsockname");
	check(listen(listener, opt.connections), "listen");
}

static void tcp_connect(void)
{
	for (long i = 0; i < opt.connections; i++) {
		if (is_server) {
			sockets[i] = accept(listener, NULL, NULL);
			check(sockets[i] < 0 ? -1 : 0, "accept");
		} else {
			sockets[i] = new_socket();
			check(connect(sockets[i], (struct sockaddr *)&rendezvous.address,
				      sizeof(rendezvous.address)), "connect");
		}
	}
}

static void tcp_disconnect(void)
{
	for (long i = 0; i < opt.connections; i++) {
		if (is_server)
			check(recv(sockets[i], payload.note, 1, 0), "wait for the close");
		close(sockets[i]);
	}
}

const struct transport tcp_transport = { tcp_open, tcp_connect, tcp_disconnect };

static void *slot(char *ring, long number)
{
	return ring + number % payload.slots * payload.slot_bytes;
}

static void send_message(long number)
{
	tcp_send_all(sockets[number % opt.connections], slot(payload.source, number), opt.size);
}

static void receive_message(long number)
{
	tcp_receive_all(sockets[number % opt.connections], slot(payload.sink, number), opt.size);
}

/* The round ends when both ends have finished, so the server need not answer. */
void tcp_stream_run(long ops)
{
	for (long i = 0; i < ops; i++)
		send_message(i);
}

void tcp_stream_serve(long ops)
{
	for (long i = 0; i < ops; i++)
		receive_message(i);
}

void tcp_echo_run(long ops)
{
	for (long i = 0; i < ops; i++) {
		send_message(i);
		receive_message(i);
	}
}

void tcp_echo_serve(long ops)
{
	for (long i = 0; i < ops; i++) {
		receive_message(i);
		send_message(i);
	}
}
