// SPDX-License-Identifier: GPL-2.0
/*
 * What the rest of the kernel can do to pages while they are frozen. The fetch
 * is twice the budget for copies, so only a snapshot can give its bytes again.
 */

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include "lib/counters.h"
#include "lib/pages.h"
#include "lib/params.h"
#include "lib/protected.h"
#include "lib/refetch.h"

#define OLD	'o'
#define NEW	'n'
#define SIZE	HUGE_PAGE
/* Older headers lack this. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#define KSM	"/sys/kernel/mm/ksm/"

/* @buffer is where the program has its pages now, and @expected is what it should find there. */
FIXTURE(held) {
	struct refetch *call;
	char *buffer, expected;
};

FIXTURE_SETUP(held)
{
	freeze_from("2M");
	self->expected = OLD;
	self->buffer = map_backed(BASE_PAGES, OLD);
	self->call = refetch_begin(self->buffer, SIZE);
}

FIXTURE_TEARDOWN(held)
{
	must(write_text(KSM "run", "0"));
	params_restore();
}

/* Writes to every page, and checks what the program and the call then see. */
static void write_and_end(struct __test_metadata *_metadata, struct _test_data_held *self)
{
	ASSERT_TRUE(all_bytes_are(self->buffer, self->expected, SIZE));
	memset(self->buffer, NEW, SIZE);
	EXPECT_PROTECTED(refetch_end(self->call));
	EXPECT_TRUE(all_bytes_are(self->call->first, OLD, SIZE));
	EXPECT_TRUE(all_bytes_are(self->buffer, NEW, SIZE));
	EXPECT_EQ(SIZE / PAGE, self->call->frozen);
}

TEST_F(held, store)
{
	write_and_end(_metadata, self);
}

/* The child is left with the only mappings, and must still not reuse the pages. */
TEST_F(held, fork)
{
	int turn[2];
	pid_t child;

	must(pipe(turn));
	child = must(fork());
	if (!child) {
		read_all(turn[0], &(char){ 0 }, 1);
		if (!all_bytes_are(self->buffer, OLD, SIZE))
			_exit(1);
		memset(self->buffer, 'c', SIZE);
		_exit(0);
	}
	memset(self->buffer, self->expected = 'p', SIZE);
	must(write(turn[1], "", 1));
	ASSERT_EQ(0, reap(child));
	write_and_end(_metadata, self);
}

TEST_F(held, mprotect)
{
	must(mprotect(self->buffer, SIZE, PROT_NONE));
	must(mprotect(self->buffer, SIZE, PROT_READ | PROT_WRITE));
	write_and_end(_metadata, self);
}

TEST_F(held, mremap)
{
	char *old = self->buffer;

	self->buffer = must(mremap(self->buffer, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
				   map_backed(BASE_PAGES, 0)));
	must(mmap(old, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	write_and_end(_metadata, self);
}

TEST_F(held, dontneed)
{
	must(madvise(self->buffer, SIZE, MADV_DONTNEED));
	self->expected = 0;
	write_and_end(_metadata, self);
}

TEST_F(held, lazy_free)
{
	must(madvise(self->buffer, SIZE, MADV_FREE));
	must(madvise(self->buffer, SIZE, MADV_PAGEOUT));
	memset(self->buffer, self->expected = 'f', SIZE);
	write_and_end(_metadata, self);
}

TEST_F(held, debugger)
{
	must(pwrite(must(open("/proc/self/mem", O_WRONLY)),
		    map_backed(BASE_PAGES, self->expected = 'd'), SIZE, (off_t)self->buffer));
	write_and_end(_metadata, self);
}

TEST_F(held, swap)
{
	must(madvise(self->buffer, SIZE, MADV_PAGEOUT));
	ASSERT_TRUE(pagemap_entry(self->buffer) & PAGEMAP_SWAPPED);
	write_and_end(_metadata, self);
}

static int move_to_node(void *page, int node)
{
	int status = -1;

	must(syscall(SYS_move_pages, 0, 1, &page, &node, &status, MPOL_MF_MOVE));
	return status;
}

/* Migration unmaps a page before it finds our reference, and then maps it again. */
TEST_F(held, migration)
{
	for (int node = 0; node < 2; node++) {
		for (size_t at = 0; at < 4 * PAGE; at += PAGE)
			move_to_node(self->buffer + at, node);
	}
	write_and_end(_metadata, self);
	for (int node = 0; node < 2; node++)
		EXPECT_EQ(node, move_to_node(self->buffer, node));
}

static long ksm_scans(void)
{
	char text[32];

	return atol(read_text(KSM "full_scans", text, sizeof(text)));
}

static void merge(char *buffer)
{
	long scans = ksm_scans();

	must(madvise(buffer, SIZE, MADV_MERGEABLE));
	must(write_text(KSM "pages_to_scan", "2048"));
	must(write_text(KSM "run", "1"));
	while (ksm_scans() < scans + 3)
		usleep(10000);
}

/* Every frozen page equals those that KSM has merged in a second mapping. */
TEST_F_TIMEOUT(held, ksm, 120)
{
	char *twin = map_backed(BASE_PAGES, OLD);

	merge(twin);
	merge(self->buffer);
	ASSERT_GT(read_keyed("/proc/self/ksm_stat", "ksm_merging_pages"), 0);
	write_and_end(_metadata, self);
	EXPECT_TRUE(all_bytes_are(twin, OLD, SIZE));
}

/* khugepaged would copy the pages into a huge one, which is writable. */
TEST_F(held, collapse)
{
	must(madvise(self->buffer, SIZE, MADV_HUGEPAGE));
	madvise(self->buffer, SIZE, MADV_COLLAPSE);
	write_and_end(_metadata, self);
}

TEST_F(held, userfaultfd_write_protection)
{
	track_writes(self->buffer, SIZE);
	ASSERT_TRUE(pagemap_entry(self->buffer) & PAGEMAP_PROTECTED);
	write_and_end(_metadata, self);
	EXPECT_FALSE(pagemap_entry(self->buffer) & PAGEMAP_PROTECTED);
}

TEST_HARNESS_MAIN
