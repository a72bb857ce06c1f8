// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The command line. With an address of its own the program calls, and otherwise it serves. */
#include "churn.h"

#include <arpa/inet.h>

struct rdma_event_channel *channel;

int main(int argc, char **argv)
{
	struct sockaddr_in service = { .sin_family = AF_INET }, local = service;

	if (argc < 4 || argc > 5 || inet_pton(AF_INET, argv[2], &service.sin_addr) != 1 ||
	    (argc == 5 && inet_pton(AF_INET, argv[4], &local.sin_addr) != 1))
		errx(STATUS_WRONG, "usage: weft-churn SEED SERVER-IPV4 PORT [CALLER-IPV4]");
	srandom(atoi(argv[1]));
	service.sin_port = htons(atoi(argv[3]));
	channel = rdma_create_event_channel();
	need(channel);

	if (argc == 5)
		call_forever((struct sockaddr *)&local, (struct sockaddr *)&service);
	else
		serve_forever((struct sockaddr *)&service);
}
