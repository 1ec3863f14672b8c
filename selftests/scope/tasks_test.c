// SPDX-License-Identifier: GPL-2.0
/* No task, and no new program, sees bytes that another has cached. */

#include <linux/sched.h>
#include <sys/personality.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "lib/spawn.h"
#include "lib/steps.h"

static char fetch(const void *byte)
{
	char seen;

	run_steps(ABI_NATIVE, (struct step[]){ STEP(GET, byte, 1, &seen), {} });
	return seen;
}

/* The child is born in the middle of a scope that has fetched the arguments. */
TEST(forked_child)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD };
	pid_t child = must(syscall(SYS_clone3, &arguments, sizeof(arguments)));

	arguments.exit_signal = child ? 'p' : 'c';
	if (!child)
		_exit(fetch(&arguments.exit_signal) != 'c' || probe(ABI_NATIVE));
	EXPECT_EQ('p', fetch(&arguments.exit_signal));
	EXPECT_EQ(0, reap(child));
}

TEST(new_program)
{
	EXPECT_STREQ("twoone", exec_self((char *[]){ SWAP_ARGUMENTS, "one", "two", NULL }, NULL));
}

/* The new program's strings lie where exec fetched the old one's. */
TEST(new_program_without_aslr)
{
	must(personality(ADDR_NO_RANDOMIZE));
	EXPECT_STREQ("oldnew", exec_self((char *[]){ SWAP_ARGUMENTS, "new", "old", NULL }, NULL));
}

TEST(failed_exec)
{
	char argument[] = "o";

	ASSERT_EQ(-1, execl("/proc/self/exe", ECHO_ARGUMENTS, (char *)1, argument, NULL));
	ASSERT_EQ(EFAULT, errno);
	*argument = 'n';
	EXPECT_EQ('n', fetch(argument));
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
}

static void change_and_fetch(void *arg)
{
	char *bytes = arg;

	bytes[0] = 'n';
	bytes[1] = fetch(&bytes[0]);
}

TEST(threads)
{
	char bytes[2] = { 'o' }, again;
	struct hold hold;
	struct step steps[] = {
		STEP(GET, &bytes[0], 1, NULL),
		pause_step(&hold, change_and_fetch, bytes),
		STEP(GET, &bytes[0], 1, &again),
		{}
	};

	run_steps(ABI_NATIVE, steps);
	ASSERT_TRUE(hold_end(&hold));
	EXPECT_EQ('n', bytes[1]);
	EXPECT_EQ('o', again);
}

TEST_HARNESS_MAIN
