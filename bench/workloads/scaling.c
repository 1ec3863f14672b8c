// SPDX-License-Identifier: GPL-2.0
/* The cost of one system call, as it fetches more pages or more ranges. */

#include <stdio.h>
#include <string.h>

#include "fetcher.h"

#define PAGE_BYTES	4096
#define MAX_PAGES	512
#define MAX_RANGES	100000
/* The gaps keep the ranges from coalescing. */
#define RANGE_BYTES	8
#define RANGE_STRIDE	16

static _Alignas(PAGE_BYTES) char data[MAX_PAGES * PAGE_BYTES];
static struct bench_fetch fetches[MAX_RANGES];
static int plan;

_Static_assert(sizeof(data) >= MAX_RANGES * RANGE_STRIDE, "the ranges must fit");

static void run(void)
{
	run_plan(plan);
}

/* Measures the first @count fetches as point @x of a series. */
static void measure_point(const char *series, long x, long count)
{
	char name[64];

	snprintf(name, sizeof(name), "%s/%ld", series, x);
	plan = open_plan(fetches, count);
	measure(name, run, 1 + 256 / x, 1);
	close(plan);
}

static void lay_out(long count, long first, long stride, long len)
{
	for (long i = 0; i < count; i++)
		fetches[i] = (struct bench_fetch){ (uintptr_t)&data[first + i * stride], len };
}

static void shuffle(long count)
{
	srandom(count);
	for (long i = count - 1; i > 0; i--) {
		long other = random() % (i + 1);
		struct bench_fetch held = fetches[i];

		fetches[i] = fetches[other];
		fetches[other] = held;
	}
}

static void measure_pages(long pages)
{
	lay_out(1, 0, 0, pages * PAGE_BYTES);
	measure_point("one fetch", pages, 1);
	lay_out(pages, 0, PAGE_BYTES, PAGE_BYTES);
	measure_point("a fetch for each page", pages, pages);
}

static void measure_ranges(long count)
{
	lay_out(count, 0, RANGE_STRIDE, RANGE_BYTES);
	measure_point("ascending", count, count);
	lay_out(count, (count - 1) * RANGE_STRIDE, -RANGE_STRIDE, RANGE_BYTES);
	measure_point("descending", count, count);
	shuffle(count);
	measure_point("random", count, count);
}

int main(void)
{
	static const long range_counts[] = {
		1, 2, 4, 8, 15, 23, 31, 47, 63, 95, 127, 191, 255, 383, 511, 1023, 2047, 4095,
		10000, 30000, MAX_RANGES
	};

	memset(data, 1, sizeof(data));
	for (long pages = 1; pages <= MAX_PAGES; pages *= 2)
		measure_pages(pages);
	for (size_t i = 0; i < ARRAY_SIZE(range_counts); i++)
		measure_ranges(range_counts[i]);
	return 0;
}
