// SPDX-License-Identifier: GPL-2.0
/* The ioctls let a supervisor do nothing that it could not do without them. */

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/sink.h"
#include "target.h"

/* The kernel cannot tell what another filter relies on, so any will do. */
static void confine(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){ 1, &allow }));
}

static char *writable(void)
{
	return map_text("old", PAGE);
}

static char *protected(int protection)
{
	char *page = writable();

	must(mprotect(page, PAGE, protection));
	return page;
}

static char *read_only(void)
{
	return protected(PROT_READ);
}

static char *shared_read_only(void)
{
	int file = must(memfd_create("", 0));

	must(write(file, "old", 4));
	return must(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0));
}

/* A target inherits the rights of its parent. */
static char *keyed(int denied)
{
	char *page = writable();

	must(pkey_mprotect(page, PAGE, PROT_READ | PROT_WRITE, must(pkey_alloc(0, denied))));
	return page;
}

static char *write_denied(void)
{
	return keyed(PKEY_DISABLE_WRITE);
}

/* Who is under a policy other than the listener's. */
enum {
	TARGET_FILTERED = 1,
	BOTH_FILTERED = 2,
	TRACED = 4,
	SUPERVISOR_TRACES = 8,
};

FIXTURE(replacing) {
};

FIXTURE_VARIANT(replacing) {
	char *(*map)(void);
	int policies;
	long result;
};

FIXTURE_VARIANT_ADD(replacing, alone) { shared_read_only, 0, 4 };
FIXTURE_VARIANT_ADD(replacing, inside_writable) { writable, BOTH_FILTERED, 4 };
FIXTURE_VARIANT_ADD(replacing, inside_read_only) { read_only, BOTH_FILTERED, -EPERM };
FIXTURE_VARIANT_ADD(replacing, inside_keyed) { write_denied, BOTH_FILTERED, -EPERM };
FIXTURE_VARIANT_ADD(replacing, outside_read_only) { read_only, TARGET_FILTERED, 4 };
FIXTURE_VARIANT_ADD(replacing, outside_shared) { shared_read_only, TARGET_FILTERED, -EPERM };
FIXTURE_VARIANT_ADD(replacing, inside_traced) { writable, TRACED, -EPERM };
FIXTURE_VARIANT_ADD(replacing, as_the_tracer) { writable, BOTH_FILTERED | SUPERVISOR_TRACES, 4 };

FIXTURE_SETUP(replacing)
{
}

FIXTURE_TEARDOWN(replacing)
{
}

static long confined_call(struct target *target)
{
	confine();
	return make_call(target);
}

/* Write for @target from a child, which this process traces. */
static long write_while_traced(const struct target *target, void *to)
{
	pid_t child = must(fork());

	if (!child) {
		must(ptrace(PTRACE_TRACEME, 0, 0, 0));
		_exit(write_target(target, to, "new", 4, 0));
	}
	return (signed char)reap(child);
}

TEST_F(replacing, needs_what_a_write_to_memory_would)
{
	const bool traced = variant->policies & TRACED;
	struct sink pipe = open_sink(SINK_PIPE);
	char *page = variant->map(), written[4];
	struct target target = {
		SYS_write, { pipe.writer, (long)page, 4 }, .own_memory = true,
		.instead = variant->policies & TARGET_FILTERED ? confined_call : NULL,
	};
	long result;

	if (variant->policies & BOTH_FILTERED)
		confine();
	intercept(&target);
	if (variant->policies & (TRACED | SUPERVISOR_TRACES))
		must(ptrace(PTRACE_SEIZE, target.pid, 0, 0));
	result = traced ? write_while_traced(&target, page) :
		write_target(&target, page, "new", 4, 0);
	EXPECT_EQ(variant->result, result);

	ASSERT_EQ(4, finish(&target));
	read_all(pipe.reader, written, sizeof(written));
	EXPECT_STREQ(variant->result < 0 ? "old" : "new", written);
}

static char *secret(void)
{
	int file = must(syscall(SYS_memfd_secret, 0));

	must(ftruncate(file, PAGE));
	return memcpy(must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)),
		      "old", 4);
}

/* With the default key the processor lets such a page be read. */
static char *execute_only(void)
{
	char *page = writable();

	must(pkey_mprotect(page, PAGE, PROT_EXEC, 0));
	return page;
}

static char *write_only(void)
{
	return protected(PROT_WRITE);
}

static char *access_denied(void)
{
	return keyed(PKEY_DISABLE_ACCESS);
}

FIXTURE(hidden) {
};

FIXTURE_VARIANT(hidden) {
	char *(*map)(void);
	long result_of_the_call;
};

FIXTURE_VARIANT_ADD(hidden, memfd_secret) { secret, 4 };
FIXTURE_VARIANT_ADD(hidden, execute_only) { execute_only, 4 };
FIXTURE_VARIANT_ADD(hidden, write_only) { write_only, 4 };
FIXTURE_VARIANT_ADD(hidden, protection_key) { access_denied, -EFAULT };

FIXTURE_SETUP(hidden)
{
}

FIXTURE_TEARDOWN(hidden)
{
}

TEST_F(hidden, memory_is_out_of_reach)
{
	char *page = variant->map(), seen[4] = "";
	struct target target = { SYS_write, { open_sink(SINK_PIPE).writer, (long)page, 4 } };

	intercept(&target);
	EXPECT_EQ(-EFAULT, read_target(&target, seen, page, 4, 0));
	EXPECT_EQ(-EFAULT, read_target(&target, seen, page, 4, SECCOMP_READ_FLAG_STRING));
	EXPECT_STREQ("", seen);
	EXPECT_EQ(-EFAULT, write_target(&target, page, "new", 4, 0));
	EXPECT_EQ(variant->result_of_the_call, finish(&target));
}

TEST_HARNESS_MAIN
