// SPDX-License-Identifier: GPL-2.0
/* Monitors in a kernel that was booted with safefetch=off. */

#include "kselftest_harness.h"
#include "swap.h"
#include "target.h"

TEST(supervisor_gets_no_bytes)
{
	struct target target = { SYS_access, { (long)PRESENT, F_OK } };
	char seen[sizeof(PRESENT)] = {};

	intercept(&target);
	EXPECT_EQ(-EOPNOTSUPP, read_target(&target, seen, (void *)target.args[0], sizeof(seen), 0));
	EXPECT_STREQ("", seen);
	EXPECT_EQ(0, finish(&target));
}

TEST(tracer_works_and_is_fooled)
{
	struct bpf_read read = { BPF_FUNC_probe_read_user_str, map_low(PAGE), PAGE };
	struct tracer tracer = attach_tracer("sys_enter", gettid(), &read, 1);

	EXPECT_FALSE(opens_first_path(tracer, (char *)read.from));
	EXPECT_STREQ(PRESENT, tracer.trace->bytes[0]);
}

TEST_HARNESS_MAIN
