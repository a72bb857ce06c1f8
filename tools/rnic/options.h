/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the operator chose on the command line. */
#ifndef WEFT_RNIC_OPTIONS_H
#define WEFT_RNIC_OPTIONS_H

#include <linux/weft/rnic.h>
#include <net/ethernet.h>

#define MAX_NETWORKS	16

struct network {
	struct weft_address address;
	u32 prefix;
};

struct networks {
	struct network at[MAX_NETWORKS];
	u32 count;
};

struct options {
	const char *socket;
	struct networks addresses;
	struct networks peers;
	struct ether_addr mac;
	u32 mtu;
	u32 max_sockets;
	size_t max_memory;
};

extern struct options options;

void options_parse(int argc, char **argv);

#endif
