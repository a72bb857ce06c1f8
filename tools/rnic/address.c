// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which IP addresses the guest may use, and which it may reach. */
#include "net.h"

static const struct network wildcards[] = { { { 4 }, 32 }, { { 6 }, 128 } };
static const struct network loopbacks[] = {
	{ { 4, .ip = { 127 } }, 8 },
	{ { 6, .ip = { [15] = 1 } }, 128 },
};

/* With the loopbacks, these lead to the host itself, to many hosts, or need an interface. */
static const struct network specials[] = {
	{ { 4 }, 8 },
	{ { 4, .ip = { 224 } }, 4 },
	{ { 4, .ip = { 255, 255, 255, 255 } }, 32 },
	{ { 6 }, 96 },
	{ { 6, .ip = { [10] = 0xff, 0xff } }, 96 },
	{ { 6, .ip = { 0xfe, 0x80 } }, 10 },
	{ { 6, .ip = { 0xff } }, 8 },
};

static bool share_prefix(const struct weft_address *a, const struct weft_address *b, u32 bits)
{
	u32 whole = bits / 8, rest = bits % 8;

	return a->version == b->version && !memcmp(a->ip, b->ip, whole) &&
	       !(rest && (a->ip[whole] ^ b->ip[whole]) >> (8 - rest));
}

static const struct network *find_network(const struct network *networks, u32 count,
					  const struct weft_address *address)
{
	for (u32 i = 0; i < count; i++)
		if (share_prefix(&networks[i].address, address, networks[i].prefix))
			return &networks[i];
	return NULL;
}

static bool is_wildcard(const struct weft_address *address)
{
	return find_network(wildcards, ARRAY_SIZE(wildcards), address);
}

static bool is_loopback(const struct weft_address *address)
{
	return find_network(loopbacks, ARRAY_SIZE(loopbacks), address);
}

bool address_is_ordinary(const struct weft_address *address)
{
	return !is_loopback(address) && !find_network(specials, ARRAY_SIZE(specials), address);
}

bool address_is_peer(const struct weft_address *address)
{
	return address_is_ordinary(address) &&
	       find_network(options.peers.at, options.peers.count, address);
}

const struct network *address_find_own(const struct weft_address *address)
{
	const struct networks *own = &options.addresses;

	for (u32 i = 0; i < own->count; i++)
		if (share_prefix(&own->at[i].address, address, address->version == 6 ? 128 : 32))
			return &own->at[i];
	return NULL;
}

static struct weft_address with_port(const struct network *own, __be16 port)
{
	struct weft_address address = own->address;

	address.port = port;
	return address;
}

static bool listen_covers(const struct weft_cmd_open *open, const struct network *own)
{
	if (!is_wildcard(&open->local))
		return address_find_own(&open->local) == own;
	return own->address.version == open->local.version ||
	       (open->local.version == 6 && !(open->flags & WEFT_OPEN_V6_ONLY));
}

/* Returns how many. rdma_cm offers a wildcard or a loopback to every device, so none may do. */
int addresses_to_listen_on(const struct weft_cmd_open *open, struct weft_address *found)
{
	const struct networks *own = &options.addresses;
	int count = 0;

	for (u32 i = 0; i < own->count; i++)
		if (listen_covers(open, &own->at[i]))
			found[count++] = with_port(&own->at[i], open->local.port);
	if (!count && !is_wildcard(&open->local) && !is_loopback(&open->local))
		return -EADDRNOTAVAIL;
	return count;
}

/* One in the peer's network if there is one, or else the first of its family. */
static const struct network *choose_own(const struct weft_address *remote)
{
	const struct networks *own = &options.addresses;
	const struct network *best = find_network(own->at, own->count, remote);

	for (u32 i = 0; i < own->count && !best; i++)
		if (own->at[i].address.version == remote->version)
			best = &own->at[i];
	return best;
}

int address_to_connect_from(const struct weft_cmd_open *open, struct weft_address *found)
{
	const struct network *own = is_wildcard(&open->local) ? choose_own(&open->remote) :
								address_find_own(&open->local);

	if (!own)
		return -EADDRNOTAVAIL;
	if (own->address.version != open->remote.version)
		return -EAFNOSUPPORT;
	*found = with_port(own, open->local.port);
	return 0;
}
