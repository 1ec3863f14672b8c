/* SPDX-License-Identifier: GPL-2.0 */
/* Standing in for the audit daemon. */
#ifndef SELFTESTS_AUDIT_H
#define SELFTESTS_AUDIT_H

#include <linux/audit.h>
#include <stddef.h>

/* Send one message, on a socket of its own. */
void audit_request(int type, const void *payload, size_t size);

/* Become the daemon, and turn auditing on. Returns the socket on which records arrive. */
int audit_begin(void);
void audit_end(void);

/* Wait for the next record of @type. Its text lasts until the next call. */
const char *audit_next(int records, int type);

#endif /* SELFTESTS_AUDIT_H */
