// SPDX-License-Identifier: GPL-2.0
/* Needs a boot that trusts no seed, in which the test driver uses the hash key too early. */

#include <sys/random.h>

#include "kselftest_harness.h"
#include "lib/steps.h"

TEST(is_replaced_once_the_generator_is_seeded)
{
	struct step steps[] = { STEP(REKEYED, NULL, 0, NULL), {} };

	ASSERT_EQ(1, getrandom(&(char){ 0 }, 1, 0));
	run_steps(ABI_NATIVE, steps);
	EXPECT_EQ(1, steps[0].result);
}

TEST_HARNESS_MAIN
