// SPDX-License-Identifier: GPL-2.0
/* A buffer that changes between two writes is sent as it was at each, on every entry path. */

#include "lib/abi.h"
#include "lib/sink.h"
#include "meter.h"

#define IA32_NR_WRITE 4

FIXTURE(two_writes) {
	struct meter meter;
};

FIXTURE_VARIANT(two_writes) {
	enum abi abi;
	long nr;
};

FIXTURE_VARIANT_ADD(two_writes, native) { ABI_NATIVE, __NR_write };
FIXTURE_VARIANT_ADD(two_writes, int80) { ABI_INT80, IA32_NR_WRITE };
FIXTURE_VARIANT_ADD(two_writes, x32) { ABI_X32, __X32_SYSCALL_BIT | __NR_write };

FIXTURE_SETUP(two_writes)
{
	/* An elided write would leave nothing that could go stale. */
	tune("elide", "0");
	tune("snapshot", "0");
	self->meter = start_meter("iter_copied");
}

FIXTURE_TEARDOWN(two_writes)
{
	params_restore();
}

TEST_F(two_writes, old_then_new)
{
	struct sink pipe = open_sink(SINK_PIPE);
	char *byte = map_low(PAGE), sent[3] = {};

	for (const char *value = "on"; *value; value++) {
		*byte = *value;
		ASSERT_EQ(1, abi_syscall(variant->abi, variant->nr, pipe.writer, (long)byte, 1));
	}
	expect_counted(_metadata, self->meter, 2);
	read_all(pipe.reader, sent, 2);
	EXPECT_STREQ("on", sent);
}

TEST_HARNESS_MAIN
