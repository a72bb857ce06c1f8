// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Failing, and what the benchmark asks of the operating system. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

/* For calls that return 0, or else -1 with errno, or else an error number. */
void check(long status, const char *what)
{
	if (!status)
		return;
	if (status != -1)
		errno = labs(status);
	err(1, "%s: %s", end_name(), what);
}

void *need(void *object, const char *what)
{
	check(object ? 0 : -1, what);
	return object;
}

long clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The idle time of all CPUs together, in steps of 10 ms. */
long idle_ns(void)
{
	FILE *file = need(fopen("/proc/uptime", "r"), "/proc/uptime");
	double idle_s;

	if (fscanf(file, "%*f %lf", &idle_s) != 1)
		errx(1, "cannot parse /proc/uptime");
	fclose(file);
	return idle_s * 1e9;
}

/* Unlike MemFree, this includes the megabytes on the CPUs' own free lists. */
long free_bytes(void)
{
	FILE *file = need(fopen("/proc/zoneinfo", "r"), "/proc/zoneinfo");
	long pages, total = 0;
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " pages free %ld", &pages) == 1 ||
		    sscanf(line, " count: %ld", &pages) == 1)
			total += pages;
	fclose(file);
	return total * getpagesize();
}

/* By the name that "ip netns" gave it, or by a path. */
void enter_netns(const char *name)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s%s", name[0] == '/' ? "" : "/run/netns/", name);
	fd = open(path, O_RDONLY);
	check(fd < 0 ? -1 : setns(fd, CLONE_NEWNET), path);
	close(fd);
}
