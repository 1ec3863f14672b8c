// SPDX-License-Identifier: GPL-2.0
/* A program cannot tell that its pages are frozen, or have been. These need the test driver. */

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/pages.h"
#include "lib/params.h"
#include "lib/refetch.h"
#include "lib/sink.h"
#include "thread.h"

#define OLD	'o'
#define NEW	'n'
#define SIZE	HUGE_PAGE

FIXTURE(frozen) {
	char *buffer, *seen;
};

FIXTURE_SETUP(frozen)
{
	freeze_from("64K");
	self->buffer = map_backed(BASE_PAGES, OLD);
	self->seen = map_backed(BASE_PAGES, 0);
	settle_pages();
}

FIXTURE_TEARDOWN(frozen)
{
	params_restore();
}

static long fetch(void *addr, size_t len)
{
	struct step steps[] = { STEP(COPY, addr, len, NULL), {} };

	run_steps(ABI_NATIVE, steps);
	return steps[0].result;
}

static long faults_of_filling(char *buffer, size_t len)
{
	struct rusage before, after;

	must(getrusage(RUSAGE_THREAD, &before));
	memset(buffer, NEW, len);
	must(getrusage(RUSAGE_THREAD, &after));
	return after.ru_minflt - before.ru_minflt;
}

TEST_F(frozen, reuse_takes_no_fault_for_each_page)
{
	long snapshots = counter("snapshots");
	__u64 frame = pagemap_entry(self->buffer) & PAGEMAP_FRAME;

	ASSERT_EQ(0, fetch(self->buffer, SIZE));
	ASSERT_EQ(snapshots + 1, counter("snapshots"));
	EXPECT_EQ(0, faults_of_filling(self->buffer, SIZE));
	EXPECT_EQ(frame, pagemap_entry(self->buffer) & PAGEMAP_FRAME);
}

TEST_F(frozen, a_write_costs_the_other_pages_nothing)
{
	struct refetch *call = refetch_begin(self->buffer, 64 * KIB);

	self->buffer[0] = NEW;
	ASSERT_TRUE(refetch_end(call));
	ASSERT_EQ(16, call->frozen);
	EXPECT_EQ(0, faults_of_filling(self->buffer, SIZE));
}

static long smaps(const char *key)
{
	return read_keyed("/proc/self/smaps_rollup", key);
}

/* A write to any part would split its mapping for good, and the call would hold all of it. */
TEST_F(frozen, a_huge_page_is_left_alone)
{
	for (enum backing backing = HUGE_PAGES; backing <= SPLIT_MAPPING; backing++) {
		char *huge = map_backed(backing, OLD);
		long before = smaps("AnonHugePages:");
		long declined = counter("snapshot_declined_mapping");
		struct refetch *call = refetch_begin(huge, 256 * KIB);

		EXPECT_EQ(0, faults_of_filling(huge, SIZE));
		EXPECT_TRUE(refetch_end(call));
		EXPECT_EQ(0, call->frozen);
		EXPECT_EQ(before, smaps("AnonHugePages:"));
		EXPECT_GT(counter("snapshot_declined_mapping"), declined);
	}
}

/* Reclaim, and whatever measures a working set, go by this mark. */
TEST_F(frozen, the_pages_count_as_used)
{
	long snapshots = counter("snapshots");

	must(write_text("/proc/self/clear_refs", "1"));
	ASSERT_LT(smaps("Referenced:"), SIZE / KIB);
	ASSERT_EQ(0, fetch(self->buffer, SIZE));
	ASSERT_EQ(snapshots + 1, counter("snapshots"));
	EXPECT_GE(smaps("Referenced:"), SIZE / KIB);
}

static void ignore(int signal)
{
}

/* The emulator raises no machine check, so the page is only marked as a real error marks it. */
TEST_F(frozen, a_memory_error_fails_the_call)
{
	struct refetch *call = refetch_begin(self->buffer, SIZE);
	long refused = counter("refused_poisoned");

	ASSERT_EQ(SIZE / PAGE, call->frozen);
	signal(SIGBUS, ignore);
	must(madvise(self->buffer + PAGE, PAGE, MADV_HWPOISON));
	/* The program recovers with a new page, so only the call has the bad one. */
	must(madvise(self->buffer + PAGE, PAGE, MADV_DONTNEED));
	EXPECT_FALSE(refetch_end(call));
	EXPECT_EQ(-EFAULT, call->steps[2].result);
	EXPECT_EQ(refused + 1, counter("refused_poisoned"));
}

TEST_F(frozen, a_child_keeps_its_bytes_after_the_thaw)
{
	struct refetch *call = refetch_begin(self->buffer, SIZE);
	struct sink turn = open_sink(SINK_PIPE);
	pid_t child = must(fork());

	if (!child) {
		read_all(turn.reader, &(char){ 0 }, 1);
		_exit(!all_bytes_are(self->buffer, OLD, SIZE));
	}
	ASSERT_TRUE(refetch_end(call));
	ASSERT_EQ(SIZE / PAGE, call->frozen);
	memset(self->buffer, NEW, SIZE);
	must(write(turn.writer, "", 1));
	EXPECT_EQ(0, reap(child));
}

TEST_F(frozen, the_thaw_keeps_write_protection)
{
	struct refetch *call = refetch_begin(self->buffer, SIZE);
	char *last = self->buffer + SIZE - PAGE;
	struct sink pipe = open_sink(SINK_PIPE);

	track_writes(self->buffer, PAGE);
	must(mprotect(last, PAGE, PROT_READ));
	ASSERT_TRUE(refetch_end(call));
	ASSERT_EQ(SIZE / PAGE, call->frozen);

	ASSERT_TRUE(pagemap_entry(self->buffer) & PAGEMAP_PROTECTED);
	self->buffer[0] = NEW;
	EXPECT_FALSE(pagemap_entry(self->buffer) & PAGEMAP_PROTECTED);
	must(write(pipe.writer, "", 1));
	EXPECT_EQ(-1, read(pipe.reader, last, 1));
}

TEST_F(frozen, an_unreadable_page_faults)
{
	long snapshots = counter("snapshots");

	must(mprotect(self->buffer + SIZE - PAGE, PAGE, PROT_NONE));
	EXPECT_EQ(-EFAULT, fetch(self->buffer, SIZE));
	EXPECT_EQ(snapshots + 1, counter("snapshots"));
}

TEST_F(frozen, a_protection_key_faults)
{
	long snapshots = counter("snapshots");
	int key = must(pkey_alloc(0, PKEY_DISABLE_ACCESS));

	must(pkey_mprotect(self->buffer, SIZE, PROT_READ | PROT_WRITE, key));
	EXPECT_EQ(-EFAULT, fetch(self->buffer, SIZE));
	must(pkey_set(key, PKEY_DISABLE_WRITE));
	EXPECT_EQ(0, fetch(self->buffer, SIZE));
	EXPECT_EQ(snapshots + 1, counter("snapshots"));
}

struct writer {
	struct sink pipe;
	char *buffer;
};

static void *write_all(void *arg)
{
	struct writer *writer = arg;

	return (void *)write(writer->pipe.writer, writer->buffer, SIZE);
}

/* The writer waits for room in the pipe, with 16 pages frozen and at most 9 fetched. */
TEST_F(frozen, what_a_blocked_write_has_yet_to_fetch_is_live)
{
	struct writer writer = { open_sink(SINK_PIPE), self->buffer };
	long frozen = counter("frozen_pages");
	pthread_t thread;

	param_set("elide", "0");
	must(fcntl(writer.pipe.writer, F_SETPIPE_SZ, 8 * PAGE));
	thread = start_thread(write_all, &writer);
	read_all(writer.pipe.reader, self->seen, PAGE);
	ASSERT_EQ(frozen + 16, counter("frozen_pages"));
	memset(self->buffer + 12 * PAGE, NEW, PAGE);
	must(mprotect(self->buffer + 14 * PAGE, PAGE, PROT_NONE));

	read_all(writer.pipe.reader, self->seen + PAGE, 13 * PAGE);
	EXPECT_EQ(14 * PAGE, join_thread(thread));
	EXPECT_EQ(0, memcmp(self->seen, self->buffer, 14 * PAGE));
}

#define COUNTERS 16

static atomic_bool stop;

/* Returns how often it has added one to its word of each page. */
static void *count_up(void *word)
{
	long rounds = 0;

	for (; !stop; rounds++) {
		for (int page = 0; page < COUNTERS; page++)
			atomic_fetch_add((atomic_long *)(word + page * PAGE), 1);
	}
	return (void *)rounds;
}

/* A write through a stale TLB entry would change a frozen page, or miss its copy. */
TEST_F_TIMEOUT(frozen, no_concurrent_write_is_lost, 120)
{
	const size_t len = COUNTERS * PAGE;
	long *words = memset(self->buffer, 0, len), snapshots = counter("snapshots");
	pthread_t threads[] = { start_thread(count_up, words), start_thread(count_up, words + 1) };

	for (int round = 0; round < 100; round++) {
		struct step steps[] = {
			STEP(COPY, words, len, self->seen),
			STEP(COPY, words, len, self->seen + len), {}
		};

		settle_pages();
		run_steps(ABI_NATIVE, steps);
		ASSERT_EQ(0, memcmp(self->seen, self->seen + len, len));
	}
	stop = true;
	for (int i = 0; i < ARRAY_SIZE(threads); i++) {
		long rounds = join_thread(threads[i]);

		for (int page = 0; page < COUNTERS; page++)
			ASSERT_EQ(rounds, words[page * PAGE / sizeof(long) + i]);
	}
	EXPECT_GT(counter("snapshots"), snapshots + 50);
}

TEST_HARNESS_MAIN
