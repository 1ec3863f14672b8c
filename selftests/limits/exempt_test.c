// SPDX-License-Identifier: GPL-2.0
/* safefetch.exempt leaves the named calls unprotected in every ABI, and no others. */

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/steps.h"

FIXTURE(exempt) {
};

/* @twin is the call of another ABI that has the number of this one's ioctl. */
FIXTURE_VARIANT(exempt) {
	enum abi abi;
	const char *twin;
};

FIXTURE_VARIANT_ADD(exempt, native) { ABI_NATIVE, "lchown" };
FIXTURE_VARIANT_ADD(exempt, ia32) { ABI_INT80, "setsockopt" };
FIXTURE_VARIANT_ADD(exempt, x32) { ABI_X32, "readv" };

FIXTURE_SETUP(exempt)
{
	ASSERT_STREQ("", param_get("exempt"));
}

FIXTURE_TEARDOWN(exempt)
{
	params_restore();
}

TEST_F(exempt, named_call)
{
	long skipped = counter("skipped_exempt");

	param_set("exempt", "write,ioctl");
	EXPECT_STREQ("write,ioctl", param_get("exempt"));
	EXPECT_EQ(PROBE_UNPROTECTED, probe(variant->abi));
	EXPECT_GT(counter("skipped_exempt"), skipped);

	param_set("exempt", "\n");
	EXPECT_EQ(PROBE_PROTECTED, probe(variant->abi));
}

TEST_F(exempt, other_call)
{
	param_set("exempt", variant->twin);
	EXPECT_EQ(PROBE_PROTECTED, probe(variant->abi));
}

TEST_F(exempt, bad_name_spoils_the_list)
{
	EXPECT_EQ(-EINVAL, param_try("exempt", "ioctl,nosuchcall"));
	EXPECT_EQ(PROBE_PROTECTED, probe(variant->abi));
}

TEST_HARNESS_MAIN
