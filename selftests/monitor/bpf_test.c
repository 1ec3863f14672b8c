// SPDX-License-Identifier: GPL-2.0
/* BPF's helpers for user memory share the cache, and cannot disturb the call. */

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/sink.h"
#include "swap.h"

#define READ		BPF_FUNC_probe_read_user
#define READ_STRING	BPF_FUNC_probe_read_user_str
#define COPY		BPF_FUNC_copy_from_user

enum verdict { TIED, NO_ROOM, FAULT, UNRECORDED, BUSY, NO_SCOPE, CHANGED, NR_VERDICTS };

static const char *const counters[NR_VERDICTS] = {
	"bpf_tied", "bpf_untied_no_room", "bpf_untied_fault", "bpf_untied_unrecorded",
	"bpf_untied_busy", "bpf_untied_no_scope", "bpf_untied_changed",
};

static long counts_at_start[NR_VERDICTS];

static void start_counting(void)
{
	for (int i = 0; i < NR_VERDICTS; i++)
		counts_at_start[i] = counter(counters[i]);
}

static long counted(enum verdict verdict)
{
	return counter(counters[verdict]) - counts_at_start[verdict];
}

static struct tracer trace_self(const char *tracepoint, struct bpf_read read)
{
	return attach_tracer(tracepoint, gettid(), &read, 1);
}

FIXTURE(helper) {
	struct tracer tracer;
	char *path;
};

FIXTURE_VARIANT(helper) {
	enum bpf_func_id id;
	long result;
};

FIXTURE_VARIANT_ADD(helper, probe_read_user) { READ, 0 };
FIXTURE_VARIANT_ADD(helper, probe_read_user_str) { READ_STRING, sizeof(PRESENT) };
FIXTURE_VARIANT_ADD(helper, probe_read) { BPF_FUNC_probe_read, 0 };
FIXTURE_VARIANT_ADD(helper, probe_read_str) { BPF_FUNC_probe_read_str, sizeof(PRESENT) };

FIXTURE_SETUP(helper)
{
	self->path = map_low(PAGE);
	self->tracer = trace_self("sys_enter", (struct bpf_read){ variant->id, self->path, 64 });
	start_counting();
}

FIXTURE_TEARDOWN(helper)
{
	params_restore();
}

TEST_F(helper, sees_the_path_that_is_opened)
{
	EXPECT_TRUE(opens_first_path(self->tracer, self->path));
	EXPECT_STREQ(PRESENT, self->tracer.trace->bytes[0]);
	EXPECT_EQ(variant->result, self->tracer.trace->results[0]);
	EXPECT_EQ(1, counted(TIED));
}

TEST_F(helper, is_fooled_with_safefetch_switched_off)
{
	param_set("enabled", "0");
	EXPECT_FALSE(opens_first_path(self->tracer, self->path));
	EXPECT_STREQ(PRESENT, self->tracer.trace->bytes[0]);
	EXPECT_EQ(variant->result, self->tracer.trace->results[0]);
	EXPECT_EQ(1, counted(NO_SCOPE));
}

FIXTURE(peek) {
	char *memory;
};

#define MEMORY_SIZE (MAX_READS * 2 * PAGE)

FIXTURE_SETUP(peek)
{
	self->memory = map_low(MEMORY_SIZE);
	for (size_t i = 0; i < MEMORY_SIZE; i++)
		self->memory[i] = 1 + i % 251;
	start_counting();
}

FIXTURE_TEARDOWN(peek)
{
	params_restore();
}

TEST_F(peek, at_sys_exit_sees_what_the_call_used)
{
	struct bpf_read read = { READ_STRING, self->memory, PAGE };
	struct tracer tracer = trace_self("sys_exit", read);
	char *link = put_text(map_low(PAGE), "link");
	struct hold hold;

	/* symlink() fetches its first argument, and then waits for its second. */
	put_text(self->memory, PRESENT);
	hold_page(&hold, link, swap_path, self->memory);
	arm(tracer);
	ASSERT_EQ(0, symlink(self->memory, link));
	ASSERT_TRUE(hold_end(&hold));
	EXPECT_EQ(0, access(link, F_OK));
	EXPECT_STREQ(MISSING, self->memory);
	EXPECT_STREQ(PRESENT, tracer.trace->bytes[0]);
	EXPECT_EQ(1, counted(TIED));
}

TEST_F(peek, at_sys_exit_sees_what_the_call_wrote)
{
	struct bpf_read buffer = { READ, put_text(self->memory, "old"), 4 };
	struct tracer enter = trace_self("sys_enter", buffer);
	struct tracer leave = trace_self("sys_exit", buffer);
	struct sink pipe = open_sink(SINK_PIPE);

	must(write(pipe.writer, "new", 4));
	arm(enter);
	arm(leave);
	ASSERT_EQ(4, read(pipe.reader, self->memory, 4));
	EXPECT_STREQ("old", enter.trace->bytes[0]);
	EXPECT_STREQ("new", leave.trace->bytes[0]);
	EXPECT_EQ(2, counted(TIED));
}

/* The call never fetches these bytes, so the change could be its own output. */
TEST_F(peek, at_sys_exit_of_bytes_that_have_changed_is_live_and_counted)
{
	struct bpf_read read = { READ, put_text(self->memory, PRESENT), sizeof(PRESENT) };
	struct tracer enter = trace_self("sys_enter", read), leave = trace_self("sys_exit", read);
	char *path = put_text(map_low(PAGE), "/");
	struct hold hold;

	hold_page(&hold, path, swap_path, self->memory);
	arm(enter);
	arm(leave);
	ASSERT_EQ(0, access(path, F_OK));
	ASSERT_TRUE(hold_end(&hold));
	EXPECT_STREQ(PRESENT, enter.trace->bytes[0]);
	EXPECT_STREQ(MISSING, leave.trace->bytes[0]);
	EXPECT_EQ(1, counted(TIED));
	EXPECT_EQ(1, counted(CHANGED));
}

TEST_F(peek, of_written_data_keeps_it_from_being_elided)
{
	char *data = self->memory + PAGE;
	struct tracer tracer = trace_self("sys_enter", (struct bpf_read){ READ, data, 8 });
	struct iovec *vector = map_low(PAGE);
	struct sink pipe = open_sink(SINK_PIPE);
	char written[sizeof(PRESENT)];
	struct hold hold;

	*vector = (struct iovec){ put_text(data, PRESENT), sizeof(written) };
	hold_page(&hold, vector, swap_path, data);
	arm(tracer);
	ASSERT_EQ(sizeof(written), writev(pipe.writer, vector, 1));
	ASSERT_TRUE(hold_end(&hold));
	read_all(pipe.reader, written, sizeof(written));
	EXPECT_STREQ(PRESENT, written);
	EXPECT_STREQ(PRESENT, tracer.trace->bytes[0]);
}

TEST_F(peek, of_elided_data_is_counted_every_time)
{
	struct bpf_read reads[] = { { READ, self->memory, 8 }, { READ, self->memory, 8 } };
	struct tracer tracer = attach_tracer("sys_exit", gettid(), reads, 2);
	struct sink pipe = open_sink(SINK_PIPE);

	arm(tracer);
	ASSERT_EQ(8, write(pipe.writer, self->memory, 8));
	EXPECT_EQ(0, memcmp(self->memory, tracer.trace->bytes[1], 8));
	EXPECT_EQ(2, counted(UNRECORDED));
	EXPECT_EQ(0, counted(TIED));
}

/* Of the bytes that are written, only the last few pages are still kept at the end. */
TEST_F(peek, of_fingerprinted_data_is_counted)
{
	struct bpf_read reads[] = {
		{ READ, self->memory + 2 * PAGE, 8 }, { READ, self->memory + MEMORY_SIZE - 8, 8 },
	};
	struct tracer tracer = attach_tracer("sys_exit", gettid(), reads, 2);
	struct sink file = open_sink(SINK_TMPFS);

	param_set("elide", "0");
	param_set("iter_budget", "0");
	arm(tracer);
	ASSERT_EQ(MEMORY_SIZE, write(file.writer, self->memory, MEMORY_SIZE));
	for (int i = 0; i < ARRAY_SIZE(reads); i++)
		EXPECT_EQ(0, memcmp(reads[i].from, tracer.trace->bytes[i], 8));
	EXPECT_EQ(1, counted(UNRECORDED));
	EXPECT_EQ(1, counted(TIED));
}

/* The bytes change before the call fetches them, and it has no budget for a copy. */
TEST_F(peek, of_data_that_will_be_fingerprinted_is_tied)
{
	const size_t size = 16 * PAGE, at = 3 * PAGE;
	char *data = self->memory + at, *written = map_low(size);
	struct tracer tracer = trace_self("sys_enter", (struct bpf_read){ READ, data, PAGE });
	struct sink file = open_sink(SINK_TMPFS);
	long fingerprinted = counter("streamed_budget");
	struct iovec *vector = map_low(PAGE);
	struct hold hold;

	param_set("iter_budget", "0");
	*vector = (struct iovec){ self->memory, size };
	put_text(data, PRESENT);
	hold_page(&hold, vector, swap_path, data);
	arm(tracer);
	ASSERT_EQ(size, writev(file.writer, vector, 1));
	ASSERT_TRUE(hold_end(&hold));
	read_all(file.reader, written, size);
	EXPECT_STREQ(PRESENT, written + at);
	EXPECT_STREQ(PRESENT, tracer.trace->bytes[0]);
	EXPECT_EQ(1, counted(TIED));
	EXPECT_GT(counter("streamed_budget"), fingerprinted);
}

TEST_F(peek, of_an_absent_page_is_counted)
{
	struct bpf_read reads[] = {
		{ READ, map_low(PAGE), 8 }, { READ_STRING, map_low(PAGE), 8 },
		{ READ, (void *)0xffffffff81000000, 8 }, { READ_STRING, (void *)-1, 8 },
	};
	struct tracer tracer = attach_tracer("sys_enter", gettid(), reads, ARRAY_SIZE(reads));
	struct sink pipe = open_sink(SINK_PIPE);

	arm(tracer);
	EXPECT_EQ(8, write(pipe.writer, reads[0].from, 8));
	for (int i = 0; i < ARRAY_SIZE(reads); i++)
		EXPECT_EQ(-EFAULT, tracer.trace->results[i]);
	EXPECT_EQ(ARRAY_SIZE(reads), counted(FAULT));
}

TEST_F(peek, in_an_exempt_call_is_counted)
{
	struct tracer tracer = trace_self("sys_enter", (struct bpf_read){ READ, self->memory, 8 });

	param_set("exempt", "openat2");
	EXPECT_FALSE(opens_first_path(tracer, self->memory));
	EXPECT_EQ(1, counted(NO_SCOPE));
}

/* The kernel's own helpers, which run in an exempt call, are the model. */
TEST_F(peek, returns_what_it_does_without_safefetch)
{
	char *text = put_text(self->memory, "four"), *edge = self->memory + PAGE - 3;
	struct bpf_read reads[] = {
		{ READ_STRING, text, 0 }, { READ_STRING, text, 1 }, { READ_STRING, text, 4 },
		{ READ_STRING, text, 5 }, { READ_STRING, text, 6 }, { READ_STRING, text + 4, 1 },
		{ READ_STRING, text + 4, 8 }, { READ_STRING, text + 5, 1000 },
		{ READ_STRING, edge, 3 }, { READ_STRING, edge, 4 }, { READ_STRING, NULL, 4 },
		{ READ, text, 0 }, { READ, text, 7 }, { READ, edge, 3 }, { READ, edge, 4 },
	};
	struct tracer cached = attach_tracer("sys_enter", gettid(), reads, ARRAY_SIZE(reads));
	struct tracer live = attach_tracer("sys_enter", gettid(), reads, ARRAY_SIZE(reads));

	must(munmap(self->memory + PAGE, PAGE));
	param_set("exempt", "getppid");
	arm(cached);
	syscall(SYS_getpid);
	arm(live);
	syscall(SYS_getppid);
	for (int i = 0; i < ARRAY_SIZE(reads); i++) {
		EXPECT_EQ(live.trace->results[i], cached.trace->results[i])
			TH_LOG("in read %d", i);
		EXPECT_EQ(0, memcmp(live.trace->bytes[i], cached.trace->bytes[i], PAGE))
			TH_LOG("in read %d", i);
	}
	EXPECT_LT(0, counted(TIED));
	EXPECT_LT(0, counted(NO_SCOPE));
}

/* Under the tightest limits, write out the bytes that a tracer has just read in pieces. */
static void outlast(struct __test_metadata *_metadata, char *memory, size_t size)
{
	static char written[MEMORY_SIZE];
	struct iovec twice[] = { { memory, 32 * KIB }, { memory, 32 * KIB } };
	struct sink file = open_sink(SINK_TMPFS);
	struct bpf_read reads[MAX_READS];
	struct tracer tracer;

	for (int i = 0; i < MAX_READS; i++)
		reads[i] = (struct bpf_read){ READ, memory + i * (MEMORY_SIZE / MAX_READS), size };
	tracer = attach_tracer("sys_enter", gettid(), reads, MAX_READS);
	param_set("control_budget", "128K");
	param_set("bulk_budget", "0");
	param_set("iter_budget", "64K");
	param_set("strict", "1");

	arm(tracer);
	ASSERT_EQ(64 * KIB, writev(file.writer, twice, 2));
	params_restore();
	read_all(file.reader, written, 64 * KIB);
	EXPECT_EQ(0, memcmp(memory, written, 32 * KIB));
	EXPECT_EQ(0, memcmp(memory, written + 32 * KIB, 32 * KIB));
	for (int i = 0; i < MAX_READS; i++) {
		EXPECT_EQ(0, tracer.trace->results[i]);
		EXPECT_EQ(0, memcmp(reads[i].from, tracer.trace->bytes[i], size));
	}
	EXPECT_LT(0, counted(NO_ROOM));
	EXPECT_EQ(MAX_READS, counted(TIED) + counted(NO_ROOM));
}

TEST_F(peek, of_a_megabyte_cannot_fail_the_call)
{
	outlast(_metadata, self->memory, 2 * PAGE);
}

TEST_F(peek, of_many_ranges_cannot_fail_the_call)
{
	outlast(_metadata, self->memory, 1);
	EXPECT_LT(0, counted(TIED));
}

TEST_F(peek, has_room_for_the_longest_path)
{
	struct bpf_read read = { READ_STRING, self->memory, PAGE };
	struct tracer tracer = trace_self("sys_enter", read);

	self->memory[PAGE - 1] = '\0';
	arm(tracer);
	syscall(SYS_getpid);
	EXPECT_EQ(PAGE, tracer.trace->results[0]);
	EXPECT_EQ(1, counted(TIED));
}

/* A timer's program interrupts calls at random, and some while they are in the cache. */
TEST_F(peek, from_an_interrupt)
{
	struct perf_event_attr timer = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(timer),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
	};
	struct bpf_read read = { READ, self->memory + 100, 1000 };
	struct tracer tracer = load_tracer(BPF_PROG_TYPE_PERF_EVENT, gettid(), &read, 1);
	int event = must(syscall(SYS_perf_event_open, &timer, 0, -1, -1, 0));
	struct sink pipe = open_sink(SINK_PIPE);
	struct iovec windows[64];
	char written[64][64];

	for (int i = 0; i < 64; i++)
		windows[i] = (struct iovec){ self->memory + 31 * (63 - i), 64 };
	must(ioctl(event, PERF_EVENT_IOC_SET_BPF, tracer.program));
	tracer.trace->runs = -1;

	while (counted(TIED) < 20 || counted(BUSY) < 20) {
		for (int round = 0; round < 20; round++) {
			ASSERT_EQ(sizeof(written), writev(pipe.writer, windows, 64));
			read_all(pipe.reader, written, sizeof(written));
			for (int i = 0; i < 64; i++)
				ASSERT_EQ(0, memcmp(windows[i].iov_base, written[i], 64));
		}
	}
	close(event);
	EXPECT_EQ(0, memcmp(read.from, tracer.trace->bytes[0], read.size));
}

/*
 * Run a sleepable program inside bpf(2). It reads @path with @first, waits for
 * the path to be changed, and reads it with @second. Returns what that saw.
 */
static const char *read_twice(char *path, enum bpf_func_id first, enum bpf_func_id second)
{
	struct bpf_read reads[] = {
		{ first, put_text(path, PRESENT), 8 },
		{ COPY, map_low(PAGE), 1 },
		{ second, path, 8 },
	};
	struct tracer tracer = load_tracer(BPF_PROG_TYPE_SYSCALL, gettid(), reads, 3);
	union bpf_attr run = {};
	struct hold hold;

	run.test.prog_fd = tracer.program;
	hold_page(&hold, (void *)reads[1].from, swap_path, path);
	arm(tracer);
	must(bpf(BPF_PROG_TEST_RUN, &run));
	if (!hold_end(&hold))
		errx(1, "the program did not wait");
	return tracer.trace->bytes[2];
}

TEST_F(peek, and_copy_from_user_share_the_cache)
{
	EXPECT_STREQ(PRESENT, read_twice(self->memory, COPY, COPY));
	EXPECT_STREQ(PRESENT, read_twice(self->memory, READ, COPY));
	EXPECT_STREQ(PRESENT, read_twice(self->memory, COPY, READ));
	EXPECT_EQ(9, counted(TIED));

	param_set("enabled", "0");
	EXPECT_STREQ(MISSING, read_twice(self->memory, COPY, COPY));
	EXPECT_EQ(3, counted(NO_SCOPE));
}

/* What SafeFetch holds for a new task that has made one call, and sleeps in another. */
static long held_by_task(struct bpf_read *read)
{
	long *step = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	long before = counter("memory_bytes"), after;
	pid_t child = bare_fork();
	struct tracer tracer;

	if (!child) {
		while (!__atomic_load_n(step, __ATOMIC_ACQUIRE))
			;
		syscall(SYS_getpid);
		__atomic_store_n(step, 2, __ATOMIC_RELEASE);
		_exit(pause());
	}
	tracer = attach_tracer("sys_enter", child, read, 1);
	tracer.trace->runs = !!read->size;
	__atomic_store_n(step, 1, __ATOMIC_RELEASE);
	while (__atomic_load_n(step, __ATOMIC_ACQUIRE) != 2)
		sched_yield();
	after = counter("memory_bytes");
	must(kill(child, SIGKILL));
	reap(child);
	return after - before;
}

TEST_F(peek, costs_only_the_call_in_which_it_is_made)
{
	static char word[8] = "present";

	EXPECT_EQ(0, held_by_task(&(struct bpf_read){ READ, word, 0 }));
	/* That is the workspace of any task that has fetched. */
	EXPECT_GE(PAGE, held_by_task(&(struct bpf_read){ READ, word, sizeof(word) }));
}

/* Every message names the one buffer, which changes while the first waits for its header. */
TEST_F(peek, is_tied_in_every_message)
{
	struct iovec buffer = { put_text(self->memory, PRESENT), sizeof(PRESENT) };
	struct tracer tracer = trace_self("sys_enter", (struct bpf_read){ READ, self->memory, 8 });
	struct sink sink = open_sink(SINK_UNIX_DGRAM);
	struct mmsghdr *messages = map_low(PAGE);
	char sent[sizeof(PRESENT)];
	struct hold hold;

	for (int i = 0; i < 3; i++)
		messages[i].msg_hdr = (struct msghdr){ NULL, 0, &buffer, 1 };
	hold_page(&hold, messages, swap_path, self->memory);
	arm(tracer);
	ASSERT_EQ(3, sendmmsg(sink.writer, messages, 3, 0));
	ASSERT_TRUE(hold_end(&hold));
	for (int i = 0; i < 3; i++) {
		read_all(sink.reader, sent, sizeof(sent));
		EXPECT_STREQ(PRESENT, sent);
	}
}

#define CGROUPS "/sys/fs/cgroup/"
#define STARVED CGROUPS "starved/"

struct counting {
	int event, go;
	eventfd_t amount;
};

/* Make one call that fetches, to get a cache, and another when told to. */
static int count_twice(void *arg)
{
	struct counting *counting = arg;

	if (write(counting->event, &counting->amount, sizeof(eventfd_t)) < 0)
		return errno;
	while (!__atomic_load_n(&counting->go, __ATOMIC_ACQUIRE))
		;
	return write(counting->event, &counting->amount, sizeof(eventfd_t)) < 0 ? errno : 0;
}

TEST_F(peek, room_that_cannot_be_allocated_does_not_fail_the_call)
{
	struct counting counting = { must(eventfd(0, 0)), .amount = 7 };
	struct bpf_read read = { READ, &counting.amount, sizeof(eventfd_t) };
	struct tracer tracer;
	eventfd_t total;
	char pid[16];
	pid_t child;

	child = must(clone(count_twice, self->memory + MEMORY_SIZE, CLONE_VM | SIGCHLD, &counting));
	must(eventfd_read(counting.event, &total));
	snprintf(pid, sizeof(pid), "%d", child);
	ASSERT_EQ(0, write_text(CGROUPS "cgroup.subtree_control", "+memory"));
	must(mkdir(STARVED, 0700));
	ASSERT_EQ(0, write_text(STARVED "memory.max", "0"));
	ASSERT_EQ(0, write_text(STARVED "cgroup.procs", pid));

	tracer = attach_tracer("sys_enter", child, &read, 1);
	arm(tracer);
	__atomic_store_n(&counting.go, 1, __ATOMIC_RELEASE);
	EXPECT_EQ(0, reap(child));
	must(rmdir(STARVED));
	EXPECT_EQ(0, memcmp(&counting.amount, tracer.trace->bytes[0], read.size));
	EXPECT_EQ(1, counted(NO_ROOM));
}

TEST_HARNESS_MAIN
