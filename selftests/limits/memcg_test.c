// SPDX-License-Identifier: GPL-2.0
/* A cache is charged to its task's memory cgroup, and a job that fits without it still does. */

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/sink.h"
#include "lib/steps.h"
#include "transparency/ring.h"

#define ROOT	"/sys/fs/cgroup/"
#define GROUP	ROOT "safefetch/"
#define SIZE	(8 * MIB)

/* Nobody is charged for these. */
static void *zeros;

static void make_group(void)
{
	zeros = map_low(SIZE);
	must(madvise(zeros, SIZE, MADV_POPULATE_READ));
	must(write_text(ROOT "cgroup.subtree_control", "+memory"));
	must(mkdir(GROUP, 0700));
	must(write_text(GROUP "memory.swap.max", "0"));
}

static void remove_group(void)
{
	params_restore();
	must(rmdir(GROUP));
}

/* Run @job in the group, in a process of its own. Returns zero if it has moved SIZE bytes. */
static int run_job(long (*job)(void), const char *limit)
{
	pid_t child;

	must(write_text(GROUP "memory.max", limit));
	child = must(fork());
	if (!child) {
		must(write_text(GROUP "cgroup.procs", "0"));
		_exit(job() != SIZE);
	}
	return reap(child);
}

FIXTURE(memcg) {
};

FIXTURE_SETUP(memcg)
{
	make_group();
}

FIXTURE_TEARDOWN_PARENT(memcg)
{
	remove_group();
}

static void read_charge(void *charge)
{
	char text[32];

	*(long *)charge = atol(read_text(GROUP "memory.current", text, sizeof(text)));
}

TEST_F(memcg, is_charged_for_the_scope)
{
	long during, after;
	struct hold hold;

	param_set("copy_budget", "16M");
	must(write_text(GROUP "cgroup.procs", "0"));
	run_steps(ABI_NATIVE, (struct step[]){
		STEP(COPY, zeros, SIZE, NULL), pause_step(&hold, read_charge, &during), {} });
	ASSERT_TRUE(hold_end(&hold));
	read_charge(&after);
	EXPECT_GE(during, SIZE);
	EXPECT_LT(after, SIZE / 4);
}

static long fetch_by_iterator(void)
{
	struct step steps[] = { STEP(ITER, zeros, SIZE, NULL), {} };

	run_steps(ABI_NATIVE, steps);
	return steps[0].result ?: SIZE;
}

TEST_F(memcg, is_smaller_than_the_data)
{
	EXPECT_EQ(0, run_job(fetch_by_iterator, "3M"));
	EXPECT_EQ(0, read_keyed(GROUP "memory.events", "max"));
}

TEST_F(memcg, refuses_under_strict_and_kills_nobody)
{
	long refused = counter("refused_nomem");

	param_set("strict", "1");
	EXPECT_EQ(1, run_job(fetch_by_iterator, "3M"));
	EXPECT_GT(counter("refused_nomem"), refused);
	EXPECT_EQ(0, read_keyed(GROUP "memory.events", "oom"));
}

/* With page faults off, as in this copy, an allocation cannot reclaim the page cache. */
static long write_to_a_full_page_cache(void)
{
	struct sink file = open_sink(SINK_EXT4);

	must(ftruncate(file.writer, SIZE));
	for (char *page = map_low(PAGE); must(read(file.reader, page, PAGE));)
		;
	must(lseek(file.writer, 0, SEEK_END));
	return write(file.writer, zeros, SIZE);
}

TEST_F_TIMEOUT(memcg, that_is_full_of_page_cache, 120)
{
	long refused = counter("refused_nomem");

	param_set("elide", "0");
	EXPECT_EQ(0, run_job(write_to_a_full_page_cache, "4M"));
	EXPECT_GT(read_keyed(GROUP "memory.events", "max"), 0);
	EXPECT_EQ(0, read_keyed(GROUP "memory.events", "oom"));
	EXPECT_EQ(refused, counter("refused_nomem"));
}

/* Each of these puts SIZE bytes in memory that cannot be reclaimed. */

static long by_aio(void)
{
	struct iocb request = {
		.aio_lio_opcode = IOCB_CMD_PWRITE,
		.aio_fildes = open_sink(SINK_TMPFS).writer,
		.aio_buf = (unsigned long)zeros,
		.aio_nbytes = SIZE,
	};
	aio_context_t context = 0;
	struct io_event event;

	must(syscall(SYS_io_setup, 1, &context));
	must(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request }));
	must(syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
	return event.res;
}

static long by_ring(void)
{
	struct ring ring = open_ring(0);
	int results[RING_ENTRIES];

	ring_add(&ring, IORING_OP_WRITE, open_sink(SINK_TMPFS).writer, zeros, SIZE);
	ring_run(&ring, results);
	return results[0];
}

static long by_process_vm_writev(void)
{
	return process_vm_writev(getpid(), &(struct iovec){ zeros, SIZE }, 1,
				 &(struct iovec){ map_low(SIZE), SIZE }, 1, 0);
}

static long by_proc_mem(void)
{
	return pwrite(must(open("/proc/self/mem", O_WRONLY)), zeros, SIZE, (off_t)map_low(SIZE));
}

static long between_separators(void)
{
	struct iovec separator = { "\r\n", 2 };

	return writev(open_sink(SINK_TMPFS).writer,
		      (struct iovec[]){ separator, { zeros, SIZE - 4 }, separator }, 3);
}

FIXTURE(job) {
};

FIXTURE_VARIANT(job) {
	long (*run)(void);
};

FIXTURE_VARIANT_ADD(job, aio) { by_aio };
FIXTURE_VARIANT_ADD(job, io_uring) { by_ring };
FIXTURE_VARIANT_ADD(job, process_vm_writev) { by_process_vm_writev };
FIXTURE_VARIANT_ADD(job, proc_mem) { by_proc_mem };
FIXTURE_VARIANT_ADD(job, separators) { between_separators };

FIXTURE_SETUP(job)
{
	make_group();
}

FIXTURE_TEARDOWN_PARENT(job)
{
	remove_group();
}

static void expect_to_fit(struct __test_metadata *_metadata, long (*job)(void))
{
	reset_peak();
	EXPECT_EQ(0, run_job(job, "11M"));
	EXPECT_EQ(0, read_keyed(GROUP "memory.events", "max"));
	EXPECT_LE(counter("peak_scope_bytes"), most_held_for(SIZE));
}

TEST_F(job, fits)
{
	expect_to_fit(_metadata, variant->run);
}

TEST_F(job, is_not_throttled)
{
	must(write_text(GROUP "memory.high", "11M"));
	EXPECT_EQ(0, run_job(variant->run, "max"));
	EXPECT_EQ(0, read_keyed(GROUP "memory.events", "high"));
}

TEST_F(job, fits_without_elision)
{
	param_set("elide", "0");
	expect_to_fit(_metadata, variant->run);
}

TEST_HARNESS_MAIN
