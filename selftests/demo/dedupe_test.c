// SPDX-License-Identifier: GPL-2.0
/* The demo's double fetch, held between the fetches so that the race is always won. */

#include <linux/fs.h>
#include <sys/ioctl.h>

#include "lib/counters.h"
#include "lib/hold.h"
#include "lib/protected.h"

static void raise_count(void *range)
{
	((struct file_dedupe_range *)range)->dest_count = 1000;
}

/* The second fetch starts on the held page, just short of dest_count. */
TEST(dedupe_count)
{
	void *held = map_low(3 * PAGE) + PAGE;
	struct file_dedupe_range *range =
		held + PAGE - offsetof(struct file_dedupe_range, dest_count);
	long mismatches = read_keyed(SAFEFETCH_DEBUGFS "dedupe", "mismatches");
	struct hold hold = {};

	range->dest_count = 1;
	hold_page(&hold, held, raise_count, range);
	ioctl(must(memfd_create("source", 0)), FIDEDUPERANGE, range);
	ASSERT_TRUE(hold_end(&hold));
	EXPECT_PROTECTED(read_keyed(SAFEFETCH_DEBUGFS "dedupe", "mismatches") == mismatches);
}

TEST_HARNESS_MAIN
