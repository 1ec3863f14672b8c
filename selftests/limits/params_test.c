// SPDX-License-Identifier: GPL-2.0
/* Through sysfs, a parameter takes its bounds, and a bad value changes nothing. */

#include "kselftest_harness.h"
#include "lib/params.h"
#include "lib/steps.h"

FIXTURE(param) {
};

FIXTURE_VARIANT(param) {
	const char *name, *good[2], *bad[5];
};

FIXTURE_VARIANT_ADD(param, tree_threshold) {
	"tree_threshold", { "0", "63" }, { "4096", "4294967296", "18446744073709551617" }
};

FIXTURE_VARIANT_ADD(param, data_buffer) {
	"data_buffer", { "512", "32768" }, { "0", "256", "1000", "64K" }
};

FIXTURE_VARIANT_ADD(param, meta_buffer) {
	"meta_buffer", { "512", "32768" }, { "0", "256", "4097", "64K" }
};

FIXTURE_VARIANT_ADD(param, control_budget) {
	"control_budget", { "131072", "1073741824" }, { "0", "131071", "1073741825", "64MB" }
};

FIXTURE_VARIANT_ADD(param, bulk_budget) {
	"bulk_budget", { "0", "1073741824" }, { "2G", "16E", "1 2", "1.5M", "K" }
};

FIXTURE_VARIANT_ADD(param, iter_budget) {
	"iter_budget", { "0", "1073741824" }, { "4G", "16777216T", "17179869184G", "0x" }
};

FIXTURE_VARIANT_ADD(param, copy_budget) {
	"copy_budget", { "0", "1073741824" }, { "2G", "1MB" }
};

FIXTURE_VARIANT_ADD(param, pin_min) {
	"pin_min", { "4096", "1073741824" }, { "0", "4095", "2G" }
};

FIXTURE_VARIANT_ADD(param, user_percent) {
	"user_percent", { "1", "100" }, { "0", "101", "1K", "20%" }
};

FIXTURE_VARIANT_ADD(param, total_percent) {
	"total_percent", { "1", "100" }, { "0", "101", "1K", "25%" }
};

FIXTURE_VARIANT_ADD(param, elide) {
	"elide", { "N", "Y" }, { "2", "\n" }
};

FIXTURE_VARIANT_ADD(param, pin) {
	"pin", { "N", "Y" }, { "2", "\n" }
};

FIXTURE_VARIANT_ADD(param, strict) {
	"strict", { "N", "Y" }, { "2", "\n" }
};

FIXTURE_VARIANT_ADD(param, exempt) {
	"exempt", { "futex", "socketcall" }, { "fute", "futexx", "FUTEX", "202", "futex;write" }
};

FIXTURE_SETUP(param)
{
}

FIXTURE_TEARDOWN(param)
{
	params_restore();
}

static void expect_refused(struct __test_metadata *_metadata, const char *name, const char *value)
{
	char *before = strdup(param_get(name));

	EXPECT_EQ(-EINVAL, param_try(name, value))
		TH_LOG("%s=%s", name, value);
	EXPECT_STREQ(before, param_get(name));
}

TEST_F(param, values)
{
	for (int i = 0; i < ARRAY_SIZE(variant->good); i++) {
		param_set(variant->name, variant->good[i]);
		EXPECT_STREQ(variant->good[i], param_get(variant->name));
		EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
	}
	for (int i = 0; i < ARRAY_SIZE(variant->bad) && variant->bad[i]; i++)
		expect_refused(_metadata, variant->name, variant->bad[i]);
	expect_refused(_metadata, variant->name, "-1");
	expect_refused(_metadata, variant->name, "maybe");
}

TEST_HARNESS_MAIN
