// SPDX-License-Identifier: GPL-2.0
/* The bytes that SafeFetch keeps for a thread, before and after its first fetch. */

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "measure.h"

#define TASKS		32
#define STACK_BYTES	(16 * 1024)

enum stage { STARTED, FETCHED, FINISHED };

static _Atomic enum stage stage;
static atomic_int arrivals;

static long kept_bytes(void)
{
	FILE *stats = fopen("/sys/kernel/debug/safefetch/stats", "r");
	char line[80];
	long bytes = -1;

	must(stats);
	while (fgets(line, sizeof(line), stats))
		if (sscanf(line, "memory_bytes %ld", &bytes) == 1)
			break;
	must(bytes >= 0 && !fclose(stats));
	return bytes;
}

static void arrive_and_await(enum stage next)
{
	arrivals++;
	while (stage != next)
		sched_yield();
}

static int task(void *unused)
{
	sigset_t none = {};

	arrive_and_await(FETCHED);
	must(!sigprocmask(SIG_BLOCK, &none, NULL));
	arrive_and_await(FINISHED);
	return 0;
}

static void report_when_all_arrive(const char *name, long bytes_before)
{
	while (arrivals < TASKS)
		sched_yield();
	arrivals = 0;
	report(name, (double)(kept_bytes() - bytes_before) / TASKS);
	stage++;
}

int main(void)
{
	static _Alignas(16) char stacks[TASKS][STACK_BYTES];
	long before = kept_bytes();

	/* A POSIX thread would fetch while it starts. */
	for (int i = 0; i < TASKS; i++)
		must(clone(task, stacks[i] + STACK_BYTES, CLONE_VM | SIGCHLD, NULL) > 0);
	report_when_all_arrive("before a fetch", before);
	report_when_all_arrive("after a fetch", before);
	for (int i = 0; i < TASKS; i++)
		reap();
	return 0;
}
