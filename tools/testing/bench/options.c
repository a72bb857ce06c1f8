// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The tests and the command line. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <arpa/inet.h>

#include "bench.h"

#define FLOW_BOTH	(FLOW_TO_SERVER | FLOW_TO_CLIENT)

#define STREAM(name, flow, opcode) \
	{ name, &verbs_transport, stream_run, stream_serve, flow, opcode }
#define LOCAL(name, run, opcode) { name, &verbs_transport, run, NULL, 0, opcode }

static const struct test tests[] = {
	STREAM("write", FLOW_TO_SERVER, IBV_WR_RDMA_WRITE),
	STREAM("write-imm", FLOW_TO_SERVER, IBV_WR_RDMA_WRITE_WITH_IMM),
	STREAM("send", FLOW_TO_SERVER, IBV_WR_SEND),
	STREAM("read", FLOW_TO_CLIENT, IBV_WR_RDMA_READ),
	STREAM("fetch-add", FLOW_COUNTER, IBV_WR_ATOMIC_FETCH_AND_ADD),
	STREAM("compare-swap", FLOW_COUNTER, IBV_WR_ATOMIC_CMP_AND_SWP),
	{ "echo", &verbs_transport, echo_run, echo_serve, FLOW_BOTH, IBV_WR_SEND },
	LOCAL("window", window_run, IBV_WR_BIND_MW),
	LOCAL("register", register_run, 0),
	LOCAL("reregister", reregister_run, 0),
	LOCAL("resize-cq", resize_cq_run, 0),
	LOCAL("create-pd", create_pd_run, 0),
	LOCAL("create-cq", create_cq_run, 0),
	LOCAL("create-qp", create_qp_run, 0),
	{ "tcp-stream", &tcp_transport, tcp_stream_run, tcp_stream_serve, FLOW_TO_SERVER, 0 },
	{ "tcp-echo", &tcp_transport, tcp_echo_run, tcp_echo_serve, FLOW_BOTH, 0 },
	{}
};

struct options opt = {
	.size = 8, .sges = 1, .connections = 1, .chain = 16, .depth = 128, .ops = 256,
};

static const struct number {
	const char *name;
	long *value;
	long min;
	long max;
	const char *help;
} numbers[] = {
	{ "size", &opt.size, 1, 1 << 30, "octets in a message or region" },
	{ "offset", &opt.offset, 0, 4095, "of each buffer from an aligned address" },
	{ "sges", &opt.sges, 1, MAX_SGES, "pieces in each of the client's buffers" },
	{ "connections", &opt.connections, 1, 1 << 16, "that share the operations" },
	{ "chain", &opt.chain, 1, MAX_CHAIN, "requests in one post" },
	{ "depth", &opt.depth, 1, 4096, "requests in flight on a connection" },
	{ "signal_each", &opt.signal_each, 0, 1, "not only the last of a chain" },
	{ "srq", &opt.srq, 0, 1, "the server uses a shared receive queue" },
	{ "tos", &opt.tos, 0, 255, "the service type, at both ends" },
	{ "first_tos", &opt.first_tos, 0, 255, "if not 0, the client's on its first connection" },
	{ "percentile", &opt.percentile, 0, 1, "time each round trip" },
	{ "ops", &opt.ops, 1, INT_MAX, "a timed round has at least this many operations" },
	{ "time_ms", &opt.time_ms, 0, INT_MAX, "and lasts at least this long" },
	{ "sctp", &opt.sctp, 0, 1, "the tcp tests use SCTP, with a call for each chunk" },
	{ "corrupt", &opt.corrupt, 0, 1, "spoil one bit, which must be noticed" },
	{}
};

static void show_help(void)
{
	fputs("usage: weft-bench TEST SERVER_ADDRESS CLIENT_NETNS [NAME=NUMBER]...\n\ntests:",
	      stderr);
	for (const struct test *test = tests; test->name; test++)
		fprintf(stderr, " %s", test->name);
	fputs("\n\n", stderr);
	for (const struct number *number = numbers; number->name; number++)
		fprintf(stderr, "  %-12s %s (%ld)\n", number->name, number->help, *number->value);
	exit(2);
}

static void parse_number(char *text)
{
	const char *name = strsep(&text, "=");
	const struct number *number = numbers;
	char *end;

	while (number->name && strcmp(number->name, name))
		number++;
	if (!number->name || !text)
		show_help();
	*number->value = strtol(text, &end, 0);
	if (end == text || *end || *number->value < number->min || *number->value > number->max)
		errx(2, "%s must be from %ld to %ld", name, number->min, number->max);
}

void options_parse(int argc, char **argv)
{
	if (argc < 4)
		show_help();
	for (opt.test = tests; opt.test->name && strcmp(opt.test->name, argv[1]);)
		opt.test++;
	if (!opt.test->name || !inet_aton(argv[2], &opt.address))
		show_help();
	opt.netns = argv[3];
	for (int i = 4; i < argc; i++)
		parse_number(argv[i]);

	if (opt.chain > opt.depth || opt.sges > opt.size)
		errx(2, "chain cannot exceed depth, nor sges size");
	if (opt.connections > 1 && (opt.test->opcode == IBV_WR_SEND || opt.srq))
		errx(2, "Sends are timed on one connection");
	if (opt.sges > 1 && opt.test->transport == &tcp_transport)
		errx(2, "TCP's buffers are in one piece");
	if (opt.test->flow == FLOW_COUNTER &&
	    (opt.size != 8 || opt.offset || opt.sges > 1 || opt.connections > 1))
		errx(2, "atomics are timed on 8 aligned octets and one connection");
}
