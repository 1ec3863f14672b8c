// SPDX-License-Identifier: GPL-2.0
/* Threads that sleep on full caches neither fill memory nor make ordinary calls fail. */

#include <fcntl.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/sleepers.h"
#include "lib/spawn.h"

/* What a scope may hold however full the caps are: for copies, and for fingerprints. */
#define ALLOWANCE	(64 * KIB)
#define RESERVE		(128 * KIB)

#define APPETITE	(512 * KIB)
#define LARGE		(8 * MIB)
#define FIRST_UID	1000

/* This many scattered bytes take an index of about a megabyte. */
#define SCATTERED	30000

FIXTURE(cap) {
	char *text;
	long before;
};

FIXTURE_SETUP(cap)
{
	self->text = memset(map_low(LARGE), 'o', LARGE);
	self->before = counter("memory_bytes");
}

FIXTURE_TEARDOWN(cap)
{
	wake_all();
	params_restore();
}

static long held(FIXTURE_DATA(cap) * self)
{
	return counter("memory_bytes") - self->before;
}

static bool can(struct step step)
{
	struct step steps[] = { step, {} };

	run_steps(ABI_NATIVE, steps);
	return steps[0].result >= 0;
}

static bool can_run_a_program(FIXTURE_DATA(cap) * self)
{
	char *envp[10] = {};
	const char *output;

	for (int i = 0; i < ARRAY_SIZE(envp) - 1; i++)
		envp[i] = strndup(self->text, 100 * KIB);
	output = exec_self((char *[]){ ECHO_ARGUMENTS, "hi", NULL }, envp);
	return output && !strcmp(output, "hi");
}

/* As a debugger does. It is neither elided nor iterator data. */
static bool can_write_own_memory(FIXTURE_DATA(cap) * self)
{
	int memory = must(open("/proc/self/mem", O_WRONLY));
	char *to = map_low(LARGE);

	return pwrite(memory, self->text, LARGE, (off_t)to) == LARGE &&
	       all_bytes_are(to, 'o', LARGE);
}

static void expect_ordinary_calls_to_work(struct __test_metadata *_metadata,
					  FIXTURE_DATA(cap) * self, uid_t uid)
{
	become(uid);
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
	EXPECT_TRUE(can(STEP(STRNLEN, self->text, 2 * MIB, NULL)));
	EXPECT_TRUE(can(STEP(ITER, self->text, LARGE, NULL)));
	EXPECT_TRUE(can_write_own_memory(self));
	EXPECT_TRUE(can_run_a_program(self));
	become(0);
}

/* Together the threads ask for five times the cap, and copies may take half of it. */
TEST_F_TIMEOUT(cap, one_user_with_many_copies, 300)
{
	long capped = counter("user_capped"), refused = counter("refused_nomem"), threads;

	param_set("user_percent", "1");
	threads = 5 * cap_of("user_percent") / APPETITE;
	park(threads, NOBODY, STEP(STRNLEN, self->text, APPETITE, NULL));
	EXPECT_GT(counter("user_capped"), capped);
	EXPECT_GT(held(self), cap_of("user_percent") / 2);
	EXPECT_LE(held(self), cap_of("user_percent") / 2 + (threads + 8) * RESERVE);

	expect_ordinary_calls_to_work(_metadata, self, NOBODY);
	EXPECT_EQ(refused, counter("refused_nomem"));
}

TEST_F_TIMEOUT(cap, one_user_under_strict, 300)
{
	const struct step string = STEP(STRNLEN, self->text, APPETITE, NULL);
	long threads;

	param_set("user_percent", "1");
	param_set("strict", "1");
	threads = 5 * cap_of("user_percent") / APPETITE;
	park(threads, NOBODY, string);
	EXPECT_GT(held(self), cap_of("user_percent"));
	EXPECT_LE(held(self), cap_of("user_percent") + (threads + 8) * ALLOWANCE);

	/* Another user notices nothing, and this one can still run programs. */
	EXPECT_TRUE(can(string));
	become(NOBODY);
	EXPECT_FALSE(can(string));
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
	EXPECT_STREQ("hi", exec_self((char *[]){ ECHO_ARGUMENTS, "hi", NULL }, NULL));

	wake_all();
	EXPECT_TRUE(can(string));
}

TEST_F_TIMEOUT(cap, iterator_data_leaves_room_under_strict, 300)
{
	long capped = counter("user_capped");

	param_set("user_percent", "1");
	param_set("strict", "1");
	park(cap_of("user_percent") / APPETITE + 8, NOBODY, STEP(ITER, self->text, APPETITE, NULL));
	EXPECT_GT(counter("user_capped"), capped);
	become(NOBODY);
	EXPECT_TRUE(can(STEP(STRNLEN, self->text, APPETITE, NULL)));
}

TEST_F_TIMEOUT(cap, many_users_hold_little_at_default_settings, 300)
{
	const int users = 6;

	for (int i = 0; i < users; i++)
		park(1, FIRST_UID + i, STEP(ITER, self->text, LARGE, NULL));
	EXPECT_GT(held(self), users * MIB / 2);
	EXPECT_LE(held(self), users * most_held_for(LARGE));
}

/* No user nears their own cap. Nothing can stand in for an index, so it fills the machine's. */
TEST_F_TIMEOUT(cap, many_users_fill_the_machine, 300)
{
	long capped = counter("total_capped"), users;

	param_set("total_percent", "1");
	users = 2 * cap_of("total_percent") / MIB;
	for (int i = 0; i < users; i++)
		park(1, FIRST_UID + i, STEP(SCATTER, self->text, SCATTERED, NULL));
	EXPECT_GT(counter("total_capped"), capped);
	EXPECT_GT(held(self), cap_of("total_percent"));
	EXPECT_LE(held(self), cap_of("total_percent") * 5 / 4 + (users + 8) * RESERVE);

	expect_ordinary_calls_to_work(_metadata, self, NOBODY);
	wake_all();
	EXPECT_LT(held(self), ALLOWANCE);
}

TEST_HARNESS_MAIN
