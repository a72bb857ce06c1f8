// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* TCP sockets: their number, their options and their addresses. Failures are negative errnos. */
#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "net.h"

/* A silent peer is given up after this long, whether or not data is waiting. */
#define DEAD_PEER_S		50
#define KEEPALIVE_IDLE_S	25
#define KEEPALIVE_INTERVAL_S	5
/* Bounds what is framed ahead of the wire, and with it the wait of a Response or a Terminate. */
#define UNSENT_LIMIT		(256 * 1024)
#define DEFER_ACCEPT_S		1
#define SOCKET_FLAGS		(SOCK_NONBLOCK | SOCK_CLOEXEC)

union endpoint {
	struct sockaddr any;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
};

static u32 nr_sockets;

static union endpoint to_endpoint(const struct weft_address *address)
{
	union endpoint end = { .in6 = { .sin6_family = AF_INET6, .sin6_port = address->port } };

	if (address->version == 6) {
		memcpy(&end.in6.sin6_addr, address->ip, sizeof(end.in6.sin6_addr));
	} else {
		end.in.sin_family = AF_INET;
		memcpy(&end.in.sin_addr, address->ip, sizeof(end.in.sin_addr));
	}
	return end;
}

static struct weft_address from_endpoint(const union endpoint *end)
{
	struct weft_address address = { .version = 4, .port = end->in.sin_port };

	if (end->any.sa_family == AF_INET6) {
		address.version = 6;
		memcpy(address.ip, &end->in6.sin6_addr, sizeof(end->in6.sin6_addr));
	} else {
		memcpy(address.ip, &end->in.sin_addr, sizeof(end->in.sin_addr));
	}
	return address;
}

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value)) ? -errno : 0;
}

static int get_option(int fd, int level, int name)
{
	socklen_t size = sizeof(int);
	int value = 0;

	getsockopt(fd, level, name, &value, &size);
	return value;
}

/* FPDUs are multiples of four octets, so only such an MSS can be filled with whole ones. */
static void align_mss(int fd, bool v6)
{
	u32 headers = sizeof(struct tcphdr) + (v6 ? sizeof(struct ip6_hdr) : sizeof(struct ip));

	if (options.mtu % 4)
		set_option(fd, SOL_TCP, TCP_MAXSEG, (options.mtu & ~3) - headers);
}

/* The priority goes last, since a new TOS resets it. */
int tcp_mark(int fd, const struct weft_marking *marking)
{
	bool v6 = get_option(fd, SOL_SOCKET, SO_DOMAIN) == AF_INET6;
	u32 priority = min_t(u32, le32_to_cpu(marking->priority), MAX_PRIORITY);

	return set_option(fd, v6 ? SOL_IPV6 : SOL_IP, v6 ? IPV6_TCLASS : IP_TOS, marking->tos) ?:
	       set_option(fd, SOL_SOCKET, SO_PRIORITY, priority);
}

/* Accepted sockets inherit all of this. Closing one resets it, also if the program is killed. */
static int configure(int fd, bool v6)
{
	const struct linger reset = { .l_onoff = 1 };

	align_mss(fd, v6);
	if (setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)))
		return -errno;
	return set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) ?:
	       set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) ?:
	       set_option(fd, SOL_TCP, TCP_NODELAY, 1) ?:
	       set_option(fd, SOL_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S) ?:
	       set_option(fd, SOL_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S) ?:
	       set_option(fd, SOL_TCP, TCP_USER_TIMEOUT, DEAD_PEER_S * 1000) ?:
	       set_option(fd, SOL_TCP, TCP_NOTSENT_LOWAT, UNSENT_LIMIT);
}

static int count_new_socket(int fd)
{
	if (fd < 0)
		return errno == EMFILE || errno == ENFILE || errno == ENOBUFS ? -ENOMEM : -errno;
	nr_sockets++;
	return fd;
}

/* Sends a reset, unless the connection has closed already. */
void tcp_abort(int fd)
{
	close(fd);
	nr_sockets--;
}

/* Returns a new socket. */
int tcp_bind(const struct weft_address *local, const struct weft_marking *marking)
{
	union endpoint end = to_endpoint(local);
	int fd, err;

	if (nr_sockets >= options.max_sockets)
		return -ENOMEM;
	fd = count_new_socket(socket(end.any.sa_family, SOCK_STREAM | SOCKET_FLAGS, IPPROTO_TCP));
	if (fd < 0)
		return fd;

	err = configure(fd, local->version == 6) ?: tcp_mark(fd, marking);
	/* If the port is a privileged one, the driver then lets TCP choose. */
	if (!err && bind(fd, &end.any, sizeof(end)))
		err = errno == EACCES ? -EADDRNOTAVAIL : -errno;
	if (err)
		tcp_abort(fd);
	return err ?: fd;
}

int tcp_try_address(const struct weft_address *address)
{
	int fd = tcp_bind(address, &(struct weft_marking) {});

	if (fd < 0)
		return fd;
	tcp_abort(fd);
	return 0;
}

/* The initiator speaks first, so its connection and its Request make one event. */
int tcp_listen(int fd)
{
	return set_option(fd, SOL_TCP, TCP_DEFER_ACCEPT, DEFER_ACCEPT_S) ?:
	       listen(fd, SOMAXCONN) ? -errno : 0;
}

int tcp_connect(int fd, const struct weft_address *remote)
{
	union endpoint end = to_endpoint(remote);

	return connect(fd, &end.any, sizeof(end)) && errno != EINPROGRESS ? -errno : 0;
}

/* Returns a new socket. The priority is the one option that it does not inherit. */
int tcp_accept(int listener)
{
	int fd;

	if (nr_sockets >= options.max_sockets)
		return -ENOMEM;
	fd = count_new_socket(accept4(listener, NULL, NULL, SOCKET_FLAGS));
	if (fd >= 0)
		set_option(fd, SOL_SOCKET, SO_PRIORITY,
			   get_option(listener, SOL_SOCKET, SO_PRIORITY));
	return fd;
}

int tcp_get_ends(int fd, struct weft_response *resp)
{
	socklen_t local_size = sizeof(union endpoint), remote_size = local_size;
	union endpoint local, remote;

	if (getsockname(fd, &local.any, &local_size) || getpeername(fd, &remote.any, &remote_size))
		return -errno;
	resp->ends.local = from_endpoint(&local);
	resp->ends.remote = from_endpoint(&remote);
	return 0;
}

int tcp_take_error(int fd)
{
	return -get_option(fd, SOL_SOCKET, SO_ERROR);
}

u32 tcp_mss(int fd)
{
	return get_option(fd, SOL_TCP, TCP_MAXSEG);
}

bool tcp_is_closed(int fd)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	return getsockopt(fd, SOL_TCP, TCP_INFO, &info, &size) || info.tcpi_state == TCP_CLOSE;
}

bool tcp_has_unacknowledged(int fd)
{
	int octets;

	return !ioctl(fd, SIOCOUTQ, &octets) && octets;
}
