// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command line. */
#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <netinet/ether.h>
#include <stdio.h>

#include "net.h"

#define BAD_USAGE	2

struct options options = { .mtu = 1500, .max_sockets = 40000, .max_memory = 1024UL << 20 };

static const char help[] =
"Usage: weft-rnic --socket PATH --address IP/PREFIX [OPTION]...\n"
"Serves a weft RNIC to a virtual machine, as a PCI function over vfio-user.\n"
"\n"
"  --socket PATH        the Unix socket to make, for QEMU's vfio-user-pci\n"
"  --address IP/PREFIX  an address of this host that the guest may use; repeatable\n"
"  --peers IP/PREFIX    a network that the guest may connect to; repeatable\n"
"                       (default: the network of each --address)\n"
"  --mac MAC            the function's MAC (default: made from the first address)\n"
"  --mtu OCTETS         the function's MTU (default: 1500)\n"
"  --max-memory MIB     for the guest's objects and buffers (default: 1024)\n"
"  --max-sockets COUNT  for its listeners and connections (default: 40000)\n"
"  --help               show this text\n";

static unsigned long parse_number(const char *what, const char *text, unsigned long least,
				  unsigned long most)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (end == text || *end || number < least || number > most)
		errx(BAD_USAGE, "%s must be a number from %lu to %lu, not '%s'", what, least, most,
		     text);
	return number;
}

static struct network *add_network(struct networks *list, const char *option, char *text)
{
	struct network *network = &list->at[list->count];
	const char *ip = strsep(&text, "/");
	bool v6 = strchr(ip, ':');

	if (list->count++ == MAX_NETWORKS)
		errx(BAD_USAGE, "%s may be given at most %d times", option, MAX_NETWORKS);
	if (inet_pton(v6 ? AF_INET6 : AF_INET, ip, network->address.ip) != 1)
		errx(BAD_USAGE, "%s: '%s' is not an IP address", option, ip);
	if (!text)
		errx(BAD_USAGE, "%s: give a prefix length, as in %s/%d", option, ip, v6 ? 64 : 24);
	network->address.version = v6 ? 6 : 4;
	network->prefix = parse_number("a prefix length", text, 0, v6 ? 128 : 32);
	return network;
}

static void add_address(char *text)
{
	const struct network *own = add_network(&options.addresses, "--address", text);
	int err;

	if (!address_is_ordinary(&own->address))
		errx(BAD_USAGE, "--address: %s is not an ordinary unicast address", text);
	if (address_find_own(&own->address) != own)
		errx(BAD_USAGE, "--address: %s is given twice", text);
	err = tcp_try_address(&own->address);
	if (err)
		errx(1, "cannot use %s: %s; add it to an interface of this host first", text,
		     strerror(-err));
}

static void set_mac(const char *text)
{
	if (!ether_aton_r(text, &options.mac) || options.mac.ether_addr_octet[0] & 1)
		errx(BAD_USAGE, "--mac: '%s' is not a unicast MAC address", text);
}

/* Locally administered, and ending like the IP address. */
static void make_up_mac(const struct weft_address *address)
{
	options.mac = (struct ether_addr) { { 0x02, address->version } };
	memcpy(&options.mac.ether_addr_octet[2], &address->ip[address->version == 6 ? 12 : 0], 4);
}

static void take_option(int letter, char *text)
{
	switch (letter) {
	case 's':
		options.socket = text;
		break;
	case 'a':
		add_address(text);
		break;
	case 'p':
		add_network(&options.peers, "--peers", text);
		break;
	case 'e':
		set_mac(text);
		break;
	case 'u':
		options.mtu = parse_number("--mtu", text, 576, 65535);
		break;
	case 'm':
		options.max_memory = parse_number("--max-memory", text, 1, 1 << 20) << 20;
		break;
	case 'n':
		options.max_sockets = parse_number("--max-sockets", text, 1, 1 << 20);
		break;
	case 'h':
		fputs(help, stdout);
		exit(0);
	default:
		errx(BAD_USAGE, "see --help");
	}
}

void options_parse(int argc, char **argv)
{
	static const struct option known[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "address", required_argument, NULL, 'a' },
		{ "peers", required_argument, NULL, 'p' },
		{ "mac", required_argument, NULL, 'e' },
		{ "mtu", required_argument, NULL, 'u' },
		{ "max-memory", required_argument, NULL, 'm' },
		{ "max-sockets", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	static const struct ether_addr no_mac;
	int letter;

	while ((letter = getopt_long(argc, argv, "", known, NULL)) != -1)
		take_option(letter, optarg);
	if (optind < argc)
		errx(BAD_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
	if (!options.socket || !options.addresses.count)
		errx(BAD_USAGE, "--socket and --address are required; see --help");

	if (!options.peers.count)
		options.peers = options.addresses;
	if (!memcmp(&options.mac, &no_mac, sizeof(no_mac)))
		make_up_mac(&options.addresses.at[0].address);
}
