// SPDX-License-Identifier: GPL-2.0
/* Stopped races, refusals and each change that weakens the protection leave audit records. */

#include "kselftest_harness.h"
#include "lib/audit.h"
#include "lib/klog.h"
#include "lib/params.h"
#include "lib/steps.h"

FIXTURE(trail) {
	int records;
};

FIXTURE_SETUP(trail)
{
	self->records = audit_begin();
}

FIXTURE_TEARDOWN(trail)
{
	audit_end();
	params_restore();
}

#define EXPECT_RECORD(start, end)						\
do {										\
	const char *record = audit_next(self->records, AUDIT_KERNEL_OTHER);	\
										\
	EXPECT_TRUE(strstr(record, start) && strstr(record, end))		\
		TH_LOG("%s", record);						\
} while (0)

/* Each test is a user of its own, whose notices no other has used up. */
TEST_F(trail, has_a_stopped_race)
{
	must(setresuid(4001, 0, 0));
	ASSERT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
	EXPECT_RECORD("op=safefetch-prevented ", "call=ioctl site=\"driver_ioctl+");
}

TEST_F(trail, has_a_refusal)
{
	struct step steps[] = { STEP(COPY, map_low(MIB), MIB, NULL), {} };

	must(setresuid(4002, 0, 0));
	param_set("bulk_budget", "0");
	param_set("strict", "1");
	run_steps(ABI_NATIVE, steps);
	EXPECT_RECORD("op=safefetch-refused ", "reason=\"safefetch.bulk_budget");
}

/* Only every second change weakens, so a record of another would come out of turn. */
TEST_F(trail, has_each_change_that_weakens_and_no_other)
{
	static const char *const changes[][3] = {
		{ "strict", "Y", "N" }, { "elide", "N", "Y" }, { "compare", "Y", "N" },
		{ "exempt", "\n", "futex" }, { "exempt", "futex", "futex,ioctl" },
		{ "exempt_cgroup", "/", "\n" }, { "observe", "N", "Y" }, { "enabled", "Y", "N" },
	};
	char text[100];

	for (int i = 0; i < ARRAY_SIZE(changes); i++) {
		const char *name = changes[i][0], *weak = changes[i][2];
		const int len = strcspn(weak, "\n");

		param_set(name, changes[i][1]);
		param_set(name, weak);
		snprintf(text, sizeof(text), "name=safefetch.%s value=\"%.*s\" res=1",
			 name, len, weak);
		EXPECT_RECORD("op=safefetch-weakened ", text);
		snprintf(text, sizeof(text), "uid 0 weakens the protection: safefetch.%s=%.*s\n",
			 name, len, weak);
		EXPECT_TRUE(klog_has(text));
	}
}

TEST_HARNESS_MAIN
