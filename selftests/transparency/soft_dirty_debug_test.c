// SPDX-License-Identifier: GPL-2.0
/* Checkpointing finds written pages by their soft-dirty bits, which a thaw must not bypass. */

#include "kselftest_harness.h"
#include "lib/pages.h"
#include "lib/params.h"
#include "lib/refetch.h"

#define CLEAR_SOFT_DIRTY "4"

static bool is_dirty(const char *page)
{
	return pagemap_entry(page) & PAGEMAP_SOFT_DIRTY;
}

TEST(a_thawed_page_is_dirty_only_once_it_is_written)
{
	char *buffer = map_backed(BASE_PAGES, 0);
	struct refetch *call;

	freeze_from("1M");
	must(write_text("/proc/self/clear_refs", CLEAR_SOFT_DIRTY));
	/* The thaw then meets a page that may be writable before those that may not. */
	buffer[0] = 1;
	call = refetch_begin(buffer, MIB);
	ASSERT_TRUE(refetch_end(call));
	ASSERT_EQ(MIB / PAGE, call->frozen);

	buffer[2 * PAGE] = 1;
	EXPECT_TRUE(is_dirty(buffer));
	EXPECT_FALSE(is_dirty(buffer + PAGE));
	EXPECT_TRUE(is_dirty(buffer + 2 * PAGE));
}

TEST_HARNESS_MAIN
