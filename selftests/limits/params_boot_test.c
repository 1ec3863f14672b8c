// SPDX-License-Identifier: GPL-2.0
/* For the boot named "params" in selftests/run, which has good and bad arguments. */

#include "kselftest_harness.h"
#include "lib/klog.h"
#include "lib/params.h"
#include "lib/steps.h"

FIXTURE(bad) {
};

FIXTURE_VARIANT(bad) {
	const char *warning, *name, *value;
};

FIXTURE_VARIANT_ADD(bad, tree_threshold) {
	"`4096' invalid for parameter `safefetch.tree_threshold'", "tree_threshold", "7"
};

FIXTURE_VARIANT_ADD(bad, data_buffer) {
	"`1000' invalid for parameter `safefetch.data_buffer'", "data_buffer", "2048"
};

FIXTURE_VARIANT_ADD(bad, control_budget) {
	"`0' invalid for parameter `safefetch.control_budget'", "control_budget", "2097152"
};

FIXTURE_VARIANT_ADD(bad, strict) {
	"`perhaps' invalid for parameter `safefetch.strict'", "strict", "N"
};

FIXTURE_VARIANT_ADD(bad, exempt) {
	"`write,nosuchcall' invalid for parameter `safefetch.exempt'", "exempt", "ioctl"
};

FIXTURE_VARIANT_ADD(bad, boot_switch) { "ignoring safefetch=maybe", "enabled", "Y" };
FIXTURE_VARIANT_ADD(bad, begins_like_false) { "ignoring safefetch=full", "enabled", "Y" };

FIXTURE_SETUP(bad)
{
}

FIXTURE_TEARDOWN(bad)
{
}

TEST_F(bad, warns_and_changes_nothing)
{
	EXPECT_TRUE(klog_has(variant->warning));
	EXPECT_STREQ(variant->value, param_get(variant->name));
}

TEST(says_what_was_wrong)
{
	EXPECT_TRUE(klog_has("bad safefetch.exempt: no system call is named nosuchcall"));
	EXPECT_TRUE(klog_has("bad safefetch.tree_threshold: 4096 is not within 0 to "));
	EXPECT_TRUE(klog_has("bad safefetch.data_buffer: 1000 is not a power of two"));
	EXPECT_TRUE(klog_has("bad safefetch.strict: expected Y or N"));
	EXPECT_TRUE(klog_has("ignoring safefetch.strcit=1: there is no such parameter"));
	EXPECT_FALSE(klog_has("ignoring safefetch.iter_budget"));
}

TEST(snapshots_are_off_unless_asked_for)
{
	char line[4 * KIB];
	bool asked = strstr(read_text("/proc/cmdline", line, sizeof(line)), "safefetch.snapshot=1");

	EXPECT_STREQ(asked ? "Y" : "N", param_get("snapshot"));
}

TEST(good_size)
{
	EXPECT_STREQ("1048576", param_get("iter_budget"));
}

TEST(good_exemption)
{
	EXPECT_EQ(PROBE_UNPROTECTED, probe(ABI_NATIVE));
	param_set("exempt", "\n");
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
	params_restore();
}

TEST_HARNESS_MAIN
