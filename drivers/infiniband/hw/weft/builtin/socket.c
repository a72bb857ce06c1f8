// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the sockets of all transports have in common. */
#include <net/ip.h>
#include <net/ipv6.h>

#include "../cm.h"
#include "rnic.h"

/* rdma_cm listens for these on every device, so each device keeps to its own interface. */
bool weft_address_is_for_all_devices(const struct weft_address *address)
{
	struct in6_addr ip;

	memcpy(&ip, address->ip, sizeof(ip));
	if (address->version == 6)
		return ipv6_addr_any(&ip) || ipv6_addr_loopback(&ip);
	return ipv4_is_zeronet(ip.s6_addr32[0]) || ipv4_is_loopback(ip.s6_addr32[0]);
}

int weft_socket_set_option(struct socket *sock, int level, int name, int value)
{
	return sock->ops->setsockopt(sock, level, name, KERNEL_SOCKPTR(&value), sizeof(value));
}

/* An IPv6 socket can carry IPv4 too. The priority goes last, since a new TOS resets it. */
void weft_socket_mark(struct socket *sock, const struct weft_marking *marking)
{
	if (sock->sk->sk_family == AF_INET6)
		weft_socket_set_option(sock, SOL_IPV6, IPV6_TCLASS, marking->tos);
	ip_sock_set_tos(sock->sk, marking->tos);
	sock_set_priority(sock->sk, le32_to_cpu(marking->priority));
}

/* For a socket that is new, or that has not inherited this from its listener. */
void weft_socket_adopt(struct socket *sock, const struct weft_marking *marking)
{
	struct sock *sk = sock->sk;

	/* The interface can leave the namespace, which must then outlive the socket. */
	if (!sk->sk_net_refcnt)
		sk_net_refcnt_upgrade(sk);
	/* Block I/O runs over these sockets. */
	sk->sk_allocation = GFP_NOIO;
	sk->sk_use_task_frag = false;
	weft_socket_mark(sock, marking);
}

/* Makes a socket in the interface's namespace. */
struct socket *weft_socket_create(struct weft_link *link, int protocol,
				  const struct weft_cmd_open *open)
{
	int family = open->local.version == 6 ? AF_INET6 : AF_INET;
	struct socket *sock;
	int err;

	err = sock_create_kern(link->dev.net, family, SOCK_STREAM, protocol, &sock);
	if (err)
		return ERR_PTR(err);

	weft_socket_adopt(sock, &open->marking);
	if (family == AF_INET6)
		err = weft_socket_set_option(sock, SOL_IPV6, IPV6_V6ONLY,
					     !!(open->flags & WEFT_OPEN_V6_ONLY));
	if (err) {
		sock_release(sock);
		return ERR_PTR(err);
	}
	return sock;
}

int weft_socket_bind(struct weft_link *link, struct socket *sock, const struct weft_address *local)
{
	struct sockaddr_storage address;

	weft_address_to_sockaddr(&link->dev, local, &address);
	return kernel_bind(sock, (void *)&address, sizeof(address));
}

/* Only begins to. */
int weft_socket_connect(struct weft_link *link, struct socket *sock,
			const struct weft_address *remote)
{
	struct sockaddr_storage address;
	int err;

	weft_address_to_sockaddr(&link->dev, remote, &address);
	err = kernel_connect(sock, (void *)&address, sizeof(address), O_NONBLOCK);
	return err == -EINPROGRESS ? 0 : err;
}

int weft_socket_get_ends(struct socket *sock, struct weft_address *local,
			 struct weft_address *remote)
{
	struct sockaddr_storage ours, theirs;

	if (kernel_getsockname(sock, (void *)&ours) < 0 ||
	    kernel_getpeername(sock, (void *)&theirs) < 0)
		return sock_error(sock->sk) ?: -ECONNRESET;
	return weft_address_from_sockaddr(&ours, local) ?:
	       weft_address_from_sockaddr(&theirs, remote);
}

/* Sends a reset, unless the connection has closed already. */
void weft_socket_abort(struct socket *sock)
{
	sock_no_linger(sock->sk);
	sock_release(sock);
}
