// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into LMBench, this runs its clock CLOCK_RATE times too fast. Several
 * of its programs insist on seconds of work, which in a counting guest would be
 * billions of instructions. The harness divides the rate out again.
 */

#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

static long rate;

static void __attribute__((constructor)) start(void)
{
	rate = atol(getenv("CLOCK_RATE") ?: "1");
	/* The programs that LMBench launches must not pay for loading this. */
	unsetenv("LD_PRELOAD");
}

int gettimeofday(struct timeval *restrict result, void *restrict zone)
{
	struct timespec now;
	long long us;

	if (clock_gettime(CLOCK_MONOTONIC, &now))
		return -1;
	us = now.tv_sec * 1000000LL * rate + now.tv_nsec * rate / 1000;
	*result = (struct timeval){ us / 1000000, us % 1000000 };
	return 0;
}
