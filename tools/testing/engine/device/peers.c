// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Takes the place of tcp.c, so that no network socket is opened. A socket is one end of
 * a pair, and the input plays the other. An octet sent to a listener is a new connection.
 */
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device.h"

#define MAX_SOCKETS	6
/* Small enough for a burst to get stuck. */
#define SEND_BUFFER	8192

static struct pair {
	int near;			/* 0 if the pair is free */
	int far;
	bool listens;
} pairs[MAX_SOCKETS];

static struct pair *find_pair(int near)
{
	for (struct pair *pair = pairs; pair < pairs + MAX_SOCKETS; pair++)
		if (pair->near == near)
			return pair;
	return NULL;
}

static int make_pair(void)
{
	const int size = SEND_BUFFER;
	struct pair *pair = find_pair(0);
	int ends[2];

	if (!pair || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends))
		return -ENOMEM;
	setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	*pair = (struct pair) { ends[0], ends[1] };
	return pair->near;
}

void tcp_abort(int fd)
{
	struct pair *pair = find_pair(fd);

	assert(fd && pair);
	close(pair->near);
	close(pair->far);
	pair->near = 0;
}

int tcp_mark(int fd, const struct weft_marking *marking)
{
	assert(fd && find_pair(fd));
	return 0;
}

int tcp_bind(const struct weft_address *local, const struct weft_marking *marking)
{
	bool given = false;

	for (u32 i = 0; i < options.addresses.count; i++) {
		struct weft_address own = options.addresses.at[i].address;

		own.port = local->port;
		given |= !memcmp(&own, local, sizeof(own));
	}
	assert(given);
	return make_pair();
}

/* Says in other words what target.c's options allow. The port picks the outcome. */
int tcp_connect(int fd, const struct weft_address *remote)
{
	const u8 *ip = remote->ip;
	struct in6_addr ip6;

	memcpy(&ip6, ip, sizeof(ip6));
	if (remote->version == 6)
		assert(!IN6_IS_ADDR_UNSPECIFIED(&ip6) && !IN6_IS_ADDR_LOOPBACK(&ip6) &&
		       !IN6_IS_ADDR_V4MAPPED(&ip6));
	else
		assert((ip[0] && ip[0] < 127) || (ip[0] == 198 && ip[1] == 51 && ip[2] / 2 == 50));
	return !remote->port ? 0 : remote->port & 1 ? -EADDRNOTAVAIL : -ECONNREFUSED;
}

int tcp_listen(int fd)
{
	find_pair(fd)->listens = true;
	return 0;
}

int tcp_accept(int fd)
{
	u8 octet;

	return read(fd, &octet, 1) == 1 ? make_pair() : -EAGAIN;
}

bool tcp_is_closed(int fd)
{
	struct pollfd state = { .fd = fd };

	return poll(&state, 1, 0);
}

int tcp_get_ends(int fd, struct weft_response *resp)
{
	return tcp_is_closed(fd) ? -ENOTCONN : 0;
}

int tcp_take_error(int fd)
{
	return tcp_is_closed(fd) ? -ECONNRESET : 0;
}

u32 tcp_mss(int fd)
{
	return 1448;
}

bool tcp_has_unacknowledged(int fd)
{
	u8 octet;

	return recv(find_pair(fd)->far, &octet, 1, MSG_PEEK) == 1;
}

void peers_finish(void)
{
	for (u32 i = 0; i < MAX_SOCKETS; i++)
		assert(!pairs[i].near);
}

void peers_call(void)
{
	for (u32 i = 0; i < MAX_SOCKETS; i++)
		if (pairs[i].near && pairs[i].listens)
			send(pairs[i].far, "", 1, MSG_NOSIGNAL);
}

static int take_peer(struct input *input)
{
	const struct pair *pair = &pairs[take_u8(input) % MAX_SOCKETS];

	return pair->near ? pair->far : -1;
}

void peer_sends(struct input *input)
{
	int fd = take_peer(input);
	u32 choice = take_u8(input), size = choice % 64;
	u8 data[64];

	for (u32 i = 0; i < size; i++)
		data[i] = take_u8(input);
	send(fd, data, size, MSG_NOSIGNAL | (choice >= 0xf0 ? MSG_OOB : 0));
}

/* Sound FPDUs, since the function made them: to another stream, or back to the same. */
void peer_forwards(struct input *input)
{
	static u8 data[BURST_ROOM];
	int from = take_peer(input), to = take_peer(input);
	ssize_t size = recv(from, data, take_u8(input) ?: sizeof(data), 0);

	if (size > 0)
		send(to, data, size, MSG_NOSIGNAL);
}

void peer_ends(struct input *input)
{
	int fd = take_peer(input);

	shutdown(fd, take_u8(input) % (SHUT_RDWR + 1));
}
