// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* weft-rnic: a weft RNIC for a virtual machine, as a PCI function over vfio-user. */
#include <err.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "bus.h"
#include "net.h"
#include "vfio-user.h"

/* For the client, its eventfds and the loop, however many sockets the guest has. */
#define FDS_KEPT_BACK	128
/* Each is a memory area, of which the mirror leaves only so many. */
#define MAX_HEAP_MMAPS	1024

static void fit_sockets_to_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_max <= FDS_KEPT_BACK)
		errx(1, "more than %d open files are needed (see ulimit -n)", FDS_KEPT_BACK);
	options.max_sockets = min_t(u64, options.max_sockets, limit.rlim_max - FDS_KEPT_BACK);
}

/* Bursts' buffers come and go all the time, and must not cost a system call each. */
static void tune_heap(void)
{
	mallopt(M_MMAP_MAX, MAX_HEAP_MMAPS);
	mallopt(M_MMAP_THRESHOLD, 8 * BURST_ROOM);
	mallopt(M_TRIM_THRESHOLD, 32 * BURST_ROOM);
}

/* The exit resets every connection. */
static void quit(struct task *task)
{
	if (client_is_attached())
		client_hang_up();
	exit(0);
}

static void watch_signals(void)
{
	static struct task task;
	sigset_t endings;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	task_init(&task, quit);
	task.urgent = true;
	if (task_watch(&task, signalfd(-1, &endings, SFD_CLOEXEC), EPOLLIN))
		err(1, "cannot watch for signals");
}

int main(int argc, char **argv)
{
	options_parse(argc, argv);
	fit_sockets_to_limit();
	tune_heap();
	dma_init();
	loop_init();
	watch_signals();
	server_start(options.socket);
	printf("listening on %s\n", options.socket);
	fflush(stdout);

	for (;;) {
		loop_pass(true);
		function_end_pass();
	}
}
