// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Plain TCP or SCTP, for comparison: one blocking call per message or chunk at each end. */
#include <stdlib.h>
#include <unistd.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <linux/sctp.h>

#include "bench.h"

static int listener;
static size_t piece_bytes = SIZE_MAX;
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

static void set_number(int fd, int level, int name, int value)
{
	check(setsockopt(fd, level, name, &value, sizeof(value)), "setsockopt");
}

static int new_socket(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, opt.sctp ? IPPROTO_SCTP : 0);

	check(fd < 0 ? -1 : 0, "socket");
	if (!opt.sctp) {
		set_number(fd, IPPROTO_TCP, TCP_NODELAY, 1);
		return fd;
	}
	/* The buffers are those of weft's sockets. */
	set_number(fd, IPPROTO_SCTP, SCTP_NODELAY, 1);
	set_number(fd, SOL_SOCKET, SO_SNDBUFFORCE, 1 << 19);
	set_number(fd, SOL_SOCKET, SO_RCVBUFFORCE, 1 << 20);
	return fd;
}

/* As weft's do, chunks fill a packet. They are ordered, since they carry no offset. */
static void choose_chunks(int fd)
{
	struct sctp_status status = {};
	socklen_t len = sizeof(status);

	check(getsockopt(fd, IPPROTO_SCTP, SCTP_STATUS, &status, &len), "getsockopt");
	piece_bytes = status.sstat_fragmentation_point;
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
		if (opt.sctp)
			choose_chunks(sockets[i]);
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

static char *slot(char *ring, long number)
{
	return ring + number % payload.slots * payload.slot_bytes;
}

static size_t next_piece(size_t done_bytes)
{
	return opt.size - done_bytes < piece_bytes ? opt.size - done_bytes : piece_bytes;
}

static void send_message(long number)
{
	for (size_t at = 0, len; (len = next_piece(at)); at += len)
		tcp_send_all(sockets[number % opt.connections], slot(payload.source, number) + at,
			     len);
}

static void receive_message(long number)
{
	for (size_t at = 0, len; (len = next_piece(at)); at += len)
		tcp_receive_all(sockets[number % opt.connections], slot(payload.sink, number) + at,
				len);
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
