// SPDX-License-Identifier: GPL-2.0
/* Audit measures each argument on exec's new stack, and then reads it again (CVE-2016-6136). */

#include <sys/personality.h>
#include <sys/syscall.h>

#include "lib/audit.h"
#include "lib/counters.h"
#include "lib/protected.h"
#include "lib/spawn.h"

#define ARGUMENTS 100

FIXTURE(audit) {
	int records;
	struct audit_rule_data rule;
};

FIXTURE_SETUP(audit)
{
	self->rule.flags = AUDIT_FILTER_EXIT;
	self->rule.action = AUDIT_ALWAYS;
	self->rule.mask[AUDIT_WORD(SYS_execve)] = AUDIT_BIT(SYS_execve);
	self->records = audit_begin();
}

FIXTURE_TEARDOWN(audit)
{
	audit_request(AUDIT_DEL_RULE, &self->rule, sizeof(self->rule));
	audit_end();
}

static const char *next_execve_record(int records)
{
	return strstr(audit_next(records, AUDIT_EXECVE), "argc=") ?: "";
}

static long replays_of_exec(char *const argv[])
{
	long hits = counter("hits");

	if (!exec_self(argv, NULL))
		err(1, "execve");
	return counter("hits") - hits;
}

TEST_F(audit, replays_the_new_stack)
{
	char *argv[ARGUMENTS + 1] = { ECHO_ARGUMENTS };
	long unaudited;

	for (int i = 1; i < ARGUMENTS; i++)
		argv[i] = "x";
	unaudited = replays_of_exec(argv);
	audit_request(AUDIT_ADD_RULE, &self->rule, sizeof(self->rule));
	EXPECT_PROTECTED(replays_of_exec(argv) >= unaudited + ARGUMENTS);
	EXPECT_NE(NULL, strstr(next_execve_record(self->records), " a99=\"x\""));

	/* Without ASLR, the second new stack lies where exec read the old one. */
	must(personality(ADDR_NO_RANDOMIZE));
	replays_of_exec((char *[]){ SWAP_ARGUMENTS, "one", "two", NULL });
	EXPECT_STREQ("argc=3 a0=\"swap\" a1=\"one\" a2=\"two\"", next_execve_record(self->records));
	EXPECT_STREQ("argc=3 a0=\"echo\" a1=\"two\" a2=\"one\"", next_execve_record(self->records));
}

TEST_HARNESS_MAIN
