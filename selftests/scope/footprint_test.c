// SPDX-License-Identifier: GPL-2.0
/* The memory that a task keeps between system calls. */

#include <signal.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/steps.h"

FIXTURE(footprint) {
	long baseline;
};

FIXTURE_SETUP(footprint)
{
	self->baseline = counter("memory_bytes");
}

FIXTURE_TEARDOWN(footprint)
{
}

/* Stop after each stage, with a call that fetches nothing. */
static int fetch_in_stages(char *bytes)
{
	kill(getpid(), SIGSTOP);
	run_steps(ABI_NATIVE, (struct step[]){ STEP(GET, bytes, 1, NULL), {} });
	kill(getpid(), SIGSTOP);
	run_steps(ABI_NATIVE, (struct step[]){
		STEP(SCATTER, bytes, 1000, NULL), STEP(COPY, bytes, MIB, NULL), {} });
	kill(getpid(), SIGSTOP);
	return 0;
}

static long held_at_stop(struct _test_data_footprint *self, pid_t child)
{
	long held;

	must(waitpid(child, NULL, WUNTRACED));
	held = counter("memory_bytes") - self->baseline;
	must(kill(child, SIGCONT));
	return held;
}

TEST_F(footprint, over_a_lifetime)
{
	pid_t child = bare_fork();
	long heads;

	if (!child)
		_exit(fetch_in_stages(map_low(MIB)));
	EXPECT_EQ(0, held_at_stop(self, child));
	heads = held_at_stop(self, child);
	EXPECT_GT(heads, 0);
	EXPECT_LE(heads, 4 * KIB);
	EXPECT_EQ(heads, held_at_stop(self, child));
	ASSERT_EQ(0, reap(child));
	EXPECT_EQ(self->baseline, counter("memory_bytes"));
}

static void die(void *unused)
{
	kill(getpid(), SIGKILL);
}

TEST_F(footprint, killed_in_mid_call)
{
	pid_t child;

	reset_peak();
	child = must(fork());
	if (!child) {
		struct hold hold;

		run_steps(ABI_NATIVE, (struct step[]){
			STEP(COPY, map_low(MIB), MIB, NULL), pause_step(&hold, die, NULL), {} });
		_exit(0);
	}
	ASSERT_EQ(128 + SIGKILL, reap(child));
	EXPECT_GE(counter("peak_scope_bytes"), MIB - PAGE);
	EXPECT_EQ(self->baseline, counter("memory_bytes"));
}

TEST_HARNESS_MAIN
