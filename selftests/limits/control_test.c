// SPDX-License-Identifier: GPL-2.0
/* Floods of control data end with stock Linux's result, or with a refusal that is logged. */

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/klog.h"
#include "lib/params.h"
#include "lib/spawn.h"
#include "lib/steps.h"

FIXTURE(control) {
	char **argv;
	int error;
};

FIXTURE_SETUP(control)
{
	/* A snapshot of control data counts against another budget. */
	param_set("snapshot", "0");
	reset_peak();
}

FIXTURE_TEARDOWN(control)
{
	params_restore();
}

static char **argv_of_size(size_t size)
{
	char **argv = map_low(size + PAGE);

	for (size_t i = 0; i < size / sizeof(*argv); i++)
		argv[i] = ECHO_ARGUMENTS;
	return argv;
}

static void try_exec(void *arg)
{
	struct _test_data_control *self = arg;

	self->error = exec_self(self->argv, NULL) ? 0 : errno;
}

TEST_F_TIMEOUT(control, argv_beyond_the_budget, 300)
{
	param_set("control_budget", "2M");
	self->argv = argv_of_size(4 * MIB);
	try_exec(self);
	EXPECT_EQ(E2BIG, self->error);
	EXPECT_LE(counter("peak_scope_bytes"), 2 * MIB);
}

TEST_F_TIMEOUT(control, argv_beyond_the_budget_under_strict, 300)
{
	long refused = counter("refused_control");

	param_set("control_budget", "2M");
	param_set("strict", "1");
	self->argv = argv_of_size(4 * MIB);
	EXPECT_TRUE(klog_gains("execve: fetch refused: safefetch.control_budget", try_exec, self));
	EXPECT_EQ(EFAULT, self->error);
	EXPECT_GT(counter("refused_control"), refused);
	EXPECT_LE(counter("peak_scope_bytes"), 2 * MIB);
}

TEST_F_TIMEOUT(control, million_scattered_bytes, 900)
{
	const size_t count = 1000000;
	char *seen = map_low(count);
	struct step steps[] = {
		STEP(SCATTER, memset(map_low(2 * count), 'o', 2 * count), count, seen),
		{}
	};
	long budget = atol(param_get("control_budget")), refused = counter("refused_control");

	run_steps(ABI_NATIVE, steps);
	EXPECT_TRUE(steps[0].result ? counter("refused_control") > refused :
				      all_bytes_are(seen, 'o', count));
	EXPECT_LE(counter("peak_scope_bytes"), budget);
}

/* A refusal lasts for the scope, and takes in what is cached, so that no retry goes on for ever. */
TEST_F(control, refusal)
{
	char *bytes = memset(map_low(MIB), 'o', MIB);
	struct step steps[] = {
		STEP(GET, bytes, 2, NULL),
		STEP(STRNLEN, bytes + PAGE, MIB - PAGE, NULL),
		STEP(GET, bytes + 2, 1, NULL),
		STEP(GET, bytes, 2, NULL),
		{}
	};

	param_set("control_budget", "128K");
	run_steps(ABI_NATIVE, steps);
	EXPECT_EQ(-EFAULT, steps[1].result);
	EXPECT_EQ(-EFAULT, steps[2].result);
	EXPECT_EQ(-EFAULT, steps[3].result);
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
}

TEST_HARNESS_MAIN
