// SPDX-License-Identifier: GPL-2.0
/* For the boot with init_on_free=1, in which every scope that fetched is wiped. */

#include "kselftest_harness.h"
#include "lib/klog.h"
#include "lib/steps.h"

TEST(protects_while_wiping)
{
	ASSERT_TRUE(klog_has("heap free:on"));
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
}

TEST_HARNESS_MAIN
