// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Starts the two ends, leads them through connecting, the rounds and
 * disconnecting, and prints the figures as JSON. They keep in step over a Unix
 * socket, so that neither fills or checks buffers while the clock runs.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "bench.h"

/* Fewer, where the least number of operations makes them long. */
#define ROUNDS	3

struct span {
	long start_ns;
	long elapsed_ns;
	long idle_ns;
	long ops;
};

struct rendezvous rendezvous;
bool is_server;

static int control;

/* Waits until the other end has come as far, and returns the client's @value. */
static long meet(long value)
{
	long other;

	tcp_send_all(control, &value, sizeof(value));
	tcp_receive_all(control, &other, sizeof(other));
	return is_server ? other : value;
}

static struct span span_begin(long ops)
{
	struct span span = { .ops = ops, .idle_ns = is_server ? 0 : idle_ns() };

	meet(0);
	span.start_ns = clock_ns();
	return span;
}

static void span_end(struct span *span)
{
	meet(0);
	span->elapsed_ns = clock_ns() - span->start_ns;
	if (!is_server)
		span->idle_ns = idle_ns() - span->idle_ns;
	meet(0);
}

static void span_print(const char *name, const struct span *span)
{
	printf("\"%s\": {\"ops\": %ld, \"start_ns\": %ld, \"elapsed_ns\": %ld, \"idle_ns\": %ld}, ",
	       name, span->ops, span->start_ns, span->elapsed_ns, span->idle_ns);
}

static struct span time_connections(void (*step)(void))
{
	struct span span = span_begin(opt.connections);

	step();
	span_end(&span);
	return span;
}

static struct span time_round(long ops)
{
	void (*part)(long ops) = is_server ? opt.test->serve : opt.test->run;
	struct span span;

	/* Every slot is used, and every connection does the same amount. */
	ops = round_up(max_long(ops, payload.slots), opt.connections);

	payload_prepare();
	meet(0);
	span = span_begin(ops);
	if (part)
		part(ops);
	span_end(&span);
	payload_verify(ops);
	return span;
}

static double cost(const struct span *span)
{
	return (double)span->elapsed_ns / span->ops;
}

/*
 * The first round warms up. Of the rest, the cheapest that is long enough counts:
 * a round can be dearer for the scheduler's choices or for others' work.
 */
static struct span time_operations(void)
{
	struct span span = time_round(opt.ops / 4), best = {};
	long round_ns = opt.time_ms * 1000000, spent_ns = 0;

	do {
		long ops = round_up(1.25 * round_ns / cost(&span), opt.chain);

		span = time_round(meet(max_long(ops, opt.ops)));
		if (span.elapsed_ns < round_ns)
			continue;
		spent_ns += span.elapsed_ns;
		if (!best.ops || cost(&span) < cost(&best))
			best = span;
	} while (meet(spent_ns < ROUNDS * round_ns));
	return best;
}

static void open_end(void)
{
	payload_create();
	if (is_server) {
		rendezvous.address.sin_family = AF_INET;
		rendezvous.address.sin_addr = opt.address;
		opt.test->transport->open();
		tcp_send_all(control, &rendezvous, sizeof(rendezvous));
	} else {
		enter_netns(opt.netns);
		tcp_receive_all(control, &rendezvous, sizeof(rendezvous));
		opt.test->transport->open();
	}
	/* Touch the buffers, which are not to count as the connections' memory. */
	payload_prepare();
	meet(0);
}

static void run_end(void)
{
	struct span connect, operate, disconnect;
	long used_bytes;

	open_end();
	used_bytes = free_bytes();
	meet(0);
	connect = time_connections(opt.test->transport->connect);
	operate = time_operations();
	used_bytes -= free_bytes();
	meet(0);
	disconnect = time_connections(opt.test->transport->disconnect);
	if (is_server)
		return;

	printf("{");
	span_print("connect", &connect);
	span_print("operate", &operate);
	span_print("disconnect", &disconnect);
	printf("\"lead\": %f, \"p99_ns\": %ld, ", findings.lead, findings.round_trip_p99_ns);
	printf("\"bytes_per_end\": %ld}\n", used_bytes / opt.connections / 2);
}

/* The client would otherwise sleep for ever on a server that has failed. */
static void server_ended(int number)
{
	int status;

	if (number == SIGCHLD && wait(&status) > 0 && status)
		_exit(1);
}

int main(int argc, char **argv)
{
	int pair[2];
	pid_t pid;

	options_parse(argc, argv);
	check(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), "socketpair");
	signal(SIGCHLD, server_ended);
	pid = fork();
	check(pid < 0 ? -1 : 0, "fork");
	is_server = !pid;
	if (is_server)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	control = pair[is_server];
	close(pair[!is_server]);

	run_end();
	/* The server's objects must be gone before the caller removes the device. */
	if (!is_server)
		wait(NULL);
	return 0;
}
