// SPDX-License-Identifier: GPL-2.0
/* Threads that all fetch one 32-byte buffer, with and without writes to its page. */

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#include "fetcher.h"

#define MAX_THREADS	8
#define FETCHES		10000

static _Alignas(4096) struct {
	char fetched[32];
	/* On the same page, but not in the same cache line. */
	_Alignas(2048) atomic_int written;
} page;

static int plans[MAX_THREADS], nr_threads;
static bool with_writes;

static void *fetch_often(void *plan)
{
	for (int i = 0; i < FETCHES; i++) {
		if (with_writes)
			atomic_store_explicit(&page.written, i, memory_order_relaxed);
		run_plan(*(int *)plan);
	}
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[MAX_THREADS];

	for (int i = 0; i < nr_threads; i++)
		must(!pthread_create(&threads[i], NULL, fetch_often, &plans[i]));
	for (int i = 0; i < nr_threads; i++)
		must(!pthread_join(threads[i], NULL));
}

static void measure_series(const char *series)
{
	char name[64];

	for (nr_threads = 1; nr_threads <= MAX_THREADS; nr_threads *= 2) {
		snprintf(name, sizeof(name), "%s/%d", series, nr_threads);
		measure(name, run_threads, 1, nr_threads * FETCHES);
	}
}

int main(void)
{
	struct bench_fetch fetch = { (uintptr_t)page.fetched, sizeof(page.fetched) };

	/* An untouched page is the zero page, which is never frozen. */
	page.fetched[0] = 1;
	for (int i = 0; i < MAX_THREADS; i++)
		plans[i] = open_plan(&fetch, 1);
	measure_series("without writes");
	with_writes = true;
	measure_series("with writes");
	return 0;
}
