// SPDX-License-Identifier: GPL-2.0
/* safefetch.exempt_cgroup limits the exemptions to one cgroup and its descendants. */

#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/params.h"
#include "lib/steps.h"

#define ROOT	"/sys/fs/cgroup"
#define SERVICE	"/a service"
#define NOBODY	65534

static const char *const groups[] = { ROOT SERVICE, ROOT SERVICE "/child", ROOT SERVICE "2" };

FIXTURE(service) {
};

FIXTURE_SETUP(service)
{
	for (int i = 0; i < ARRAY_SIZE(groups); i++)
		must(mkdir(groups[i], 0755));
	param_set("exempt_cgroup", SERVICE " \r\n");
	param_set("exempt", "ioctl");
}

static int join(const char *group)
{
	char path[100];

	snprintf(path, sizeof(path), "%s/cgroup.procs", group);
	return write_text(path, "0");
}

static enum probe_result probe_in(const char *group)
{
	must(join(group));
	return probe(ABI_NATIVE);
}

FIXTURE_TEARDOWN(service)
{
	must(join(ROOT));
	params_restore();
	for (int i = ARRAY_SIZE(groups); i--;)
		rmdir(groups[i]);
}

TEST_F(service, and_its_descendants_alone_are_exempt)
{
	EXPECT_STREQ(SERVICE, param_get("exempt_cgroup"));
	EXPECT_EQ(PROBE_PROTECTED, probe_in(ROOT));
	EXPECT_EQ(PROBE_UNPROTECTED, probe_in(groups[0]));
	EXPECT_EQ(PROBE_UNPROTECTED, probe_in(groups[1]));
	EXPECT_EQ(PROBE_PROTECTED, probe_in(groups[2]));
}

TEST_F(service, is_exempt_only_in_the_listed_calls)
{
	param_set("exempt", "futex");
	EXPECT_EQ(PROBE_PROTECTED, probe_in(groups[0]));
}

TEST_F(service, passes_nothing_on_to_a_new_cgroup_of_its_name)
{
	must(rmdir(groups[1]));
	must(rmdir(groups[0]));
	must(mkdir(groups[0], 0755));
	EXPECT_EQ(PROBE_PROTECTED, probe_in(groups[0]));
	EXPECT_STREQ(SERVICE " (deleted)", param_get("exempt_cgroup"));
}

TEST_F(service, stays_after_a_bad_path)
{
	EXPECT_EQ(-EINVAL, param_try("exempt_cgroup", "/no such"));
	EXPECT_EQ(-EINVAL, param_try("exempt_cgroup", "/cgroup.procs"));
	EXPECT_EQ(PROBE_PROTECTED, probe_in(ROOT));
	EXPECT_EQ(PROBE_UNPROTECTED, probe_in(groups[0]));
}

TEST_F(service, is_closed_to_an_unprivileged_program)
{
	const pid_t child = must(fork());

	if (!child) {
		must(setresuid(NOBODY, NOBODY, NOBODY));
		_exit(!access(ROOT SERVICE "/cgroup.procs", W_OK) ||
		      !access("/sys/module/safefetch/parameters/exempt_cgroup", W_OK));
	}
	EXPECT_EQ(0, reap(child));
}

TEST_HARNESS_MAIN
