// SPDX-License-Identifier: GPL-2.0
/*
 * Race FIDEDUPERANGE's two fetches of dest_count (CVE-2016-6516), and print the
 * kernel's counts of attempts, mismatches and prevented changes for each round.
 */

#include <errno.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/counters.h"

#define BATCH		1000000
#define MAX_BATCHES	20

struct counts {
	long attempts, mismatches, prevented;
};

static struct counts counts_since(struct counts start)
{
	const char *path = SAFEFETCH_DEBUGFS "dedupe";

	return (struct counts){
		read_keyed(path, "attempts") - start.attempts,
		read_keyed(path, "mismatches") - start.mismatches,
		read_keyed(path, "prevented") - start.prevented,
	};
}

static void run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}

/* Both values pass the ioctl's size check, so every call reaches the second fetch. */
static void *flip(void *count)
{
	run_on(1);
	for (unsigned int i = 0; ; i++)
		__atomic_store_n((__u16 *)count, 1 + i % 2, __ATOMIC_RELAXED);
	return NULL;
}

/* A busy host seldom runs both processors at once, so one batch may not do. */
static struct counts race(int file, struct file_dedupe_range *range, long wanted)
{
	struct counts start = counts_since((struct counts){}), counts;
	int batches = 0;

	do {
		/* tmpfs cannot share extents, but says so only after both fetches. */
		for (int i = 0; i < BATCH; i++)
			ioctl(file, FIDEDUPERANGE, range);
		counts = counts_since(start);
	} while (counts.mismatches + counts.prevented < wanted && ++batches < MAX_BATCHES);
	return counts;
}

int main(int argc, char **argv)
{
	struct file_dedupe_range *range = map_low(PAGE);
	int file = must(memfd_create("source", 0));
	pthread_t flipper;

	if (argc != 3)
		errx(2, "usage: race ROUNDS CHANGES-WANTED");
	range->dest_count = 1;
	errno = pthread_create(&flipper, NULL, flip, &range->dest_count);
	if (errno)
		err(1, "pthread_create");
	run_on(0);

	for (int rounds = atoi(argv[1]); rounds > 0; rounds--) {
		struct counts counts = race(file, range, atol(argv[2]));

		printf("%ld %ld %ld\n", counts.attempts, counts.mismatches, counts.prevented);
	}
	return 0;
}
