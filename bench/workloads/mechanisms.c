// SPDX-License-Identifier: GPL-2.0
/* One system call that fetches more and more pages, as the program does more with them. */

#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "fetcher.h"

#define PAGE_BYTES	4096
#define MAX_PAGES	512

/* A call with a writer ends by fetching a byte of @gate, and waits there for its page. */
static char *data, *gate;
static struct bench_fetch fetches[MAX_PAGES + 1];
static int plan, uffd;
static long pages;

static void write_each_page(void)
{
	for (long page = 0; page < pages; page++)
		data[page * PAGE_BYTES]++;
}

static void run_alone(void)
{
	run_plan(plan);
}

static void run_and_reuse(void)
{
	run_plan(plan);
	write_each_page();
}

static void run_with_writer(void)
{
	must(!madvise(gate, PAGE_BYTES, MADV_DONTNEED));
	run_plan(plan);
}

static void *write_at_the_gate(void *unused)
{
	struct uffdio_zeropage open = { .range = { (uintptr_t)gate, PAGE_BYTES } };
	struct uffd_msg message;

	for (;;) {
		read_all(uffd, &message, sizeof(message));
		write_each_page();
		must(!ioctl(uffd, UFFDIO_ZEROPAGE, &open));
	}
	return NULL;
}

/* A TLB flush interrupts only the processors that are running the program. */
static void *keep_running(void *unused)
{
	for (;;)
		;
	return NULL;
}

static char *map_pages(long count)
{
	char *start = mmap(NULL, count * PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(start != MAP_FAILED && !madvise(start, count * PAGE_BYTES, MADV_NOHUGEPAGE));
	return start;
}

static void start_threads(void)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = {
		{ (uintptr_t)gate, PAGE_BYTES }, UFFDIO_REGISTER_MODE_MISSING
	};
	pthread_t thread;

	uffd = syscall(SYS_userfaultfd, 0);
	must(!ioctl(uffd, UFFDIO_API, &api) && !ioctl(uffd, UFFDIO_REGISTER, &range));
	must(!pthread_create(&thread, NULL, write_at_the_gate, NULL));
	must(!counts_events() || !pthread_create(&thread, NULL, keep_running, NULL));
}

static void measure_series(const char *shape, bool by_page, const char *use, void (*run)(void))
{
	char name[64];

	for (pages = 1; pages <= MAX_PAGES; pages *= 2) {
		long count = by_page ? pages : 1, len = pages / count * PAGE_BYTES;

		for (long i = 0; i < count; i++)
			fetches[i] = (struct bench_fetch){ (uintptr_t)data + i * len, len };
		if (run == run_with_writer)
			fetches[count++] = (struct bench_fetch){ (uintptr_t)gate, 1 };
		plan = open_plan(fetches, count);
		snprintf(name, sizeof(name), "%s, %s/%ld", shape, use, pages);
		measure(name, run, 4 + 256 / pages, 1);
		close(plan);
	}
}

int main(void)
{
	const size_t size = MAX_PAGES * PAGE_BYTES;

	/* The largest fetch lies in two page tables, as nearly all do. */
	data = map_pages(2 * MAX_PAGES);
	data += (size / 2 - (uintptr_t)data) % size;
	memset(data, 1, size);
	gate = map_pages(1);
	start_threads();
	for (int by_page = 0; by_page < 2; by_page++) {
		const char *shape = by_page ? "a fetch for each page" : "one fetch";

		measure_series(shape, by_page, "alone", run_alone);
		measure_series(shape, by_page, "reused", run_and_reuse);
		measure_series(shape, by_page, "with a writer", run_with_writer);
	}
	return 0;
}
