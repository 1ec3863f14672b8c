// SPDX-License-Identifier: GPL-2.0
/* Audit measures each argument on exec's new stack, and then reads it again (CVE-2016-6136). */

#include <linux/audit.h>
#include <linux/netlink.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/counters.h"
#include "lib/protected.h"
#include "lib/spawn.h"

#define ARGUMENTS 100

struct message {
	struct nlmsghdr header;
	char text[3 * PAGE];
};

FIXTURE(audit) {
	int control, records;
	struct audit_rule_data rule;
};

static void request(int socket, int type, const void *payload, size_t size)
{
	struct message message = { { NLMSG_LENGTH(size), type, NLM_F_REQUEST | NLM_F_ACK } };

	memcpy(message.text, payload, size);
	must(send(socket, &message, message.header.nlmsg_len, 0));
	do
		must(recv(socket, &message, sizeof(message), 0));
	while (message.header.nlmsg_type != NLMSG_ERROR);
	errno = -((struct nlmsgerr *)message.text)->error;
	if (errno)
		err(1, "audit message %d", type);
}

/* Become the audit daemon, and turn auditing on; or undo both. */
static void set_auditing(int socket, bool on)
{
	struct audit_status status = {
		.mask = AUDIT_STATUS_ENABLED | AUDIT_STATUS_PID,
		.enabled = on,
		.pid = on ? getpid() : 0,
	};

	request(socket, AUDIT_SET, &status, sizeof(status));
}

FIXTURE_SETUP(audit)
{
	self->control = must(socket(AF_NETLINK, SOCK_RAW, NETLINK_AUDIT));
	self->records = must(socket(AF_NETLINK, SOCK_RAW, NETLINK_AUDIT));
	self->rule.flags = AUDIT_FILTER_EXIT;
	self->rule.action = AUDIT_ALWAYS;
	self->rule.mask[AUDIT_WORD(SYS_execve)] = AUDIT_BIT(SYS_execve);
	set_auditing(self->records, true);
}

FIXTURE_TEARDOWN(audit)
{
	request(self->control, AUDIT_DEL_RULE, &self->rule, sizeof(self->rule));
	set_auditing(self->control, false);
}

static const char *next_execve_record(int socket)
{
	static struct message message;

	do {
		memset(&message, 0, sizeof(message));
		must(recv(socket, &message, sizeof(message) - 1, 0));
	} while (message.header.nlmsg_type != AUDIT_EXECVE);
	return strstr(message.text, "argc=") ?: "";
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
	request(self->control, AUDIT_ADD_RULE, &self->rule, sizeof(self->rule));
	EXPECT_PROTECTED(replays_of_exec(argv) >= unaudited + ARGUMENTS);
	EXPECT_NE(NULL, strstr(next_execve_record(self->records), " a99=\"x\""));

	/* Without ASLR, the second new stack lies where exec read the old one. */
	must(personality(ADDR_NO_RANDOMIZE));
	replays_of_exec((char *[]){ SWAP_ARGUMENTS, "one", "two", NULL });
	EXPECT_STREQ("argc=3 a0=\"swap\" a1=\"one\" a2=\"two\"", next_execve_record(self->records));
	EXPECT_STREQ("argc=3 a0=\"echo\" a1=\"two\" a2=\"one\"", next_execve_record(self->records));
}

TEST_HARNESS_MAIN
