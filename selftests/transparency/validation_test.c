// SPDX-License-Identifier: GPL-2.0
/*
 * A read that is trusted for the mapping that it comes from, as that of a shadow
 * stack's token is. The emulator has no shadow stacks, so this needs the test driver.
 */

#include <sys/mman.h>

#include "kselftest_harness.h"
#include "lib/steps.h"

#define FORGED	0x666
#define GENUINE	0x777

static void map_genuine(void *page)
{
	__u64 *token = map_low(PAGE);

	*token = GENUINE;
	must(mprotect(token, PAGE, PROT_READ));
	must(mremap(token, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page));
}

TEST(gets_no_bytes_from_an_earlier_mapping)
{
	__u64 *token = map_low(PAGE), first = 0, trusted = 0;
	struct hold hold;
	struct step steps[] = {
		STEP(GET, token, sizeof(*token), &first),
		STEP(TRUSTED, token, sizeof(*token), NULL),
		pause_step(&hold, map_genuine, token),
		STEP(TRUSTED, token, sizeof(*token), &trusted),
		{}
	};

	*token = FORGED;
	run_steps(ABI_NATIVE, steps);
	ASSERT_TRUE(hold_end(&hold));
	ASSERT_EQ(FORGED, first);
	EXPECT_EQ(-EINVAL, steps[1].result);
	EXPECT_EQ(0, steps[3].result);
	EXPECT_EQ(GENUINE, trusted);
}

TEST_HARNESS_MAIN
