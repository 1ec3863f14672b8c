// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "audit.h"
#include "util.h"

struct message {
	struct nlmsghdr header;
	char text[3 * PAGE];
};

/* Returns the socket. */
static int request(int type, const void *payload, size_t size)
{
	struct message message = { { NLMSG_LENGTH(size), type, NLM_F_REQUEST | NLM_F_ACK } };
	int audit = must(socket(AF_NETLINK, SOCK_RAW, NETLINK_AUDIT));

	memcpy(message.text, payload, size);
	must(send(audit, &message, message.header.nlmsg_len, 0));
	do
		must(recv(audit, &message, sizeof(message), 0));
	while (message.header.nlmsg_type != NLMSG_ERROR);
	errno = -((struct nlmsgerr *)message.text)->error;
	if (errno)
		err(1, "audit message %d", type);
	return audit;
}

void audit_request(int type, const void *payload, size_t size)
{
	close(request(type, payload, size));
}

static int set_auditing(bool on)
{
	struct audit_status status = {
		.mask = AUDIT_STATUS_ENABLED | AUDIT_STATUS_PID,
		.enabled = on,
		.pid = on ? getpid() : 0,
	};

	return request(AUDIT_SET, &status, sizeof(status));
}

int audit_begin(void)
{
	return set_auditing(true);
}

void audit_end(void)
{
	close(set_auditing(false));
}

const char *audit_next(int records, int type)
{
	static struct message message;

	do {
		memset(&message, 0, sizeof(message));
		must(recv(records, &message, sizeof(message) - 1, 0));
	} while (message.header.nlmsg_type != type);
	return message.text;
}
