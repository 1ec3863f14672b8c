// SPDX-License-Identifier: GPL-2.0
/* Needs movablecore=, so that a program's pages come from memory that must stay movable. */

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/pages.h"
#include "lib/params.h"
#include "lib/refetch.h"

TEST(is_copied_and_not_held)
{
	long declined = counter("snapshot_declined_movable");
	struct refetch *call;

	freeze_from("64K");
	call = refetch_begin(map_backed(BASE_PAGES, 'o'), 64 * KIB);
	EXPECT_TRUE(refetch_end(call));
	EXPECT_EQ(0, call->frozen);
	EXPECT_GT(counter("snapshot_declined_movable"), declined);
}

TEST_HARNESS_MAIN
