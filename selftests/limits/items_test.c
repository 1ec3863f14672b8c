// SPDX-License-Identifier: GPL-2.0
/* A call of many items or many small fetches holds little, and threads leave their cgroup room. */

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/sink.h"
#include "lib/sleepers.h"
#include "lib/spawn.h"

#define GROUP "/sys/fs/cgroup/items/"

/* Each job returns whether it has had the right result. */

static bool execute(long count, size_t size)
{
	char **argv = map_low((count + 1) * sizeof(*argv)), *text = map_low(count * size);

	must(setrlimit(RLIMIT_STACK, &(struct rlimit){ 64 * MIB, 64 * MIB }));
	for (long i = 0; i < count; i++)
		argv[i] = memset(text + i * 7919 % count * size, 'a', size - 1);
	argv[0] = ECHO_ARGUMENTS;
	must(dup2(open_sink(SINK_TMPFS).writer, STDOUT_FILENO));
	return !execve(own_path, argv, NULL);
}

static bool many_arguments(void)
{
	return execute(100000, 13);
}

static bool more_pointers_than_can_be_copied(void)
{
	return execute(300000, 2);
}

static bool many_gathered_messages(void)
{
	enum { MESSAGES = 256, FIELDS = 256 };
	struct iovec (*vectors)[FIELDS] = map_low(MESSAGES * sizeof(*vectors));
	char (*columns)[MESSAGES][16] = map_low(FIELDS * sizeof(*columns));
	struct mmsghdr messages[MESSAGES] = {};

	for (int i = 0; i < MESSAGES; i++) {
		for (int j = 0; j < FIELDS; j++)
			vectors[i][j] = (struct iovec){ columns[j][i], 8 };
		messages[i].msg_hdr = (struct msghdr){ NULL, 0, vectors[i], FIELDS };
	}
	return sendmmsg(open_sink(SINK_UDP).writer, messages, MESSAGES, 0) == MESSAGES;
}

/* Each thread would copy a mebibyte, and leave the program nothing. */
static bool threads_that_share_a_buffer(void)
{
	park(16, 0, STEP(ITER, map_low(MIB), MIB, NULL));
	memset(map_low(8 * MIB), 1, 8 * MIB);
	wake_all();
	return true;
}

FIXTURE(job) {
};

/* It fits in @limit without SafeFetch, and no scope may hold more than @most. */
FIXTURE_VARIANT(job) {
	bool (*run)(void);
	const char *limit;
	long most;
};

FIXTURE_VARIANT_ADD(job, arguments) { many_arguments, "7M", MIB };
FIXTURE_VARIANT_ADD(job, pointers) { more_pointers_than_can_be_copied, "10M", 2 * MIB };
FIXTURE_VARIANT_ADD(job, messages) { many_gathered_messages, "3M", 64 * KIB };
FIXTURE_VARIANT_ADD(job, threads) { threads_that_share_a_buffer, "16M", 2 * MIB };

FIXTURE_SETUP(job)
{
	must(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	must(mkdir(GROUP, 0700));
	must(write_text(GROUP "memory.swap.max", "0"));
	must(write_text(GROUP "memory.max", variant->limit));
}

FIXTURE_TEARDOWN_PARENT(job)
{
	params_restore();
	must(rmdir(GROUP));
}

static void expect_to_fit(struct __test_metadata *_metadata, const FIXTURE_VARIANT(job) * job)
{
	pid_t child;

	reset_peak();
	child = must(fork());
	if (!child) {
		must(write_text(GROUP "cgroup.procs", "0"));
		_exit(!job->run());
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(0, read_keyed(GROUP "memory.events", "oom"));
	EXPECT_LE(counter("peak_scope_bytes"), job->most);
}

TEST_F_TIMEOUT(job, fits, 120)
{
	expect_to_fit(_metadata, variant);
}

TEST_F_TIMEOUT(job, fits_when_observed, 120)
{
	param_set("observe", "1");
	expect_to_fit(_metadata, variant);
}

TEST_HARNESS_MAIN
