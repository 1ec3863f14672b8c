// SPDX-License-Identifier: GPL-2.0
/* A cache is charged to its task's memory cgroup. */

#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/steps.h"

#define ROOT	"/sys/fs/cgroup/"
#define GROUP	ROOT "safefetch/"
#define SIZE	(8 * MIB)

FIXTURE(memcg) {
	void *zeros;
};

FIXTURE_SETUP(memcg)
{
	self->zeros = map_low(SIZE);
	must(madvise(self->zeros, SIZE, MADV_POPULATE_READ));
	must(write_text(ROOT "cgroup.subtree_control", "+memory"));
	must(mkdir(GROUP, 0700));
	must(write_text(GROUP "cgroup.procs", "0"));
}

FIXTURE_TEARDOWN(memcg)
{
	must(write_text(ROOT "cgroup.procs", "0"));
	must(rmdir(GROUP));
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

	run_steps(ABI_NATIVE, (struct step[]){
		STEP(COPY, self->zeros, SIZE, NULL), pause_step(&hold, read_charge, &during), {} });
	ASSERT_TRUE(hold_end(&hold));
	read_charge(&after);
	EXPECT_GE(during, SIZE);
	EXPECT_LT(after, SIZE / 4);
}

TEST_F(memcg, iterator_data_streams_at_the_limit)
{
	struct step steps[] = { STEP(ITER, self->zeros, SIZE, NULL), {} };
	long streamed = counter("streamed_nomem");

	must(write_text(GROUP "memory.max", "4M"));
	run_steps(ABI_NATIVE, steps);
	EXPECT_EQ(0, steps[0].result);
	EXPECT_GT(counter("streamed_nomem"), streamed);
	EXPECT_EQ(0, read_keyed(GROUP "memory.events", "oom"));
}

TEST_HARNESS_MAIN
