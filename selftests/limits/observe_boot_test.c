// SPDX-License-Identifier: GPL-2.0
/* For the boot with safefetch=observe, which changes nothing and counts what would change. */

#include <fcntl.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/klog.h"
#include "lib/params.h"
#include "lib/steps.h"

FIXTURE(observed) {
};

FIXTURE_SETUP(observed)
{
}

FIXTURE_TEARDOWN(observed)
{
	params_restore();
}

TEST_F(observed, race_is_won_and_counted)
{
	long before = counter("prevented");

	EXPECT_STREQ("Y", param_get("observe"));
	EXPECT_TRUE(klog_has("protection is off, but"));
	EXPECT_EQ(PROBE_UNPROTECTED, probe(ABI_NATIVE));
	EXPECT_EQ(before + 1, counter("prevented"));
	EXPECT_TRUE(klog_has("ioctl: race would be prevented"));
}

/* Half of the pages are absent, so the write has to fault them in after the refusal. */
TEST_F(observed, refusal_is_counted_and_fails_nothing)
{
	char *bytes = memset(map_low(2 * MIB), 'o', MIB), *written = map_low(2 * MIB);
	int file = must(open("file", O_RDWR | O_CREAT, 0600));
	long before = counter("refused_iter");
	ssize_t count;

	param_set("elide", "0");
	param_set("iter_budget", "0");
	param_set("strict", "1");
	count = write(file, bytes, 2 * MIB);
	params_restore();

	ASSERT_EQ(2 * MIB, count);
	ASSERT_EQ(2 * MIB, pread(file, written, 2 * MIB, 0));
	EXPECT_EQ(0, memcmp(bytes, written, 2 * MIB));
	EXPECT_EQ(before + 1, counter("refused_iter"));
	EXPECT_TRUE(klog_has("write: fetch would be refused: safefetch.iter_budget"));
}

TEST_F(observed, protection_begins_without_a_reboot)
{
	param_set("observe", "N");
	EXPECT_TRUE(klog_has("protection is on"));
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
}

TEST_HARNESS_MAIN
