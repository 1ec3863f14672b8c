// SPDX-License-Identifier: GPL-2.0
/* Every entry path opens a scope, and closes it before the next system call. */

#include <libgen.h>
#include <limits.h>

#include "kselftest_harness.h"
#include "lib/steps.h"

FIXTURE(entry) {
};

FIXTURE_VARIANT(entry) {
	enum abi abi;
	bool from_32_bit_code;
};

FIXTURE_VARIANT_ADD(entry, syscall) { ABI_NATIVE };
FIXTURE_VARIANT_ADD(entry, int80) { ABI_INT80 };
FIXTURE_VARIANT_ADD(entry, x32) { ABI_X32 };
FIXTURE_VARIANT_ADD(entry, ia32_vdso) { ABI_NATIVE, true };
FIXTURE_VARIANT_ADD(entry, ia32_int80) { ABI_INT80, true };

FIXTURE_SETUP(entry)
{
}

FIXTURE_TEARDOWN(entry)
{
}

static int probe_32(enum abi abi)
{
	char path[PATH_MAX], argument[] = { '0' + abi, '\0' };
	pid_t child = must(fork());

	if (child)
		return reap(child);
	must(chdir(dirname(realpath("/proc/self/exe", path))));
	return must(execl("entry_32", "entry_32", argument, NULL));
}

TEST_F(entry, is_one_scope)
{
	EXPECT_EQ(PROBE_PROTECTED,
		  variant->from_32_bit_code ? probe_32(variant->abi) : probe(variant->abi));
}

TEST_HARNESS_MAIN
