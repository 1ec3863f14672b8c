// SPDX-License-Identifier: GPL-2.0
/* safefetch.exempt: the system calls that are left unprotected. */

#include "internal.h"

#include <linux/bitmap.h>
#include <linux/moduleparam.h>
#include <linux/string.h>

DECLARE_BITMAP(safefetch_exempt, SAFEFETCH_NR_CALLS + 1) __read_mostly;

/* Adds the calls of every ABI that have this name. Returns false if none has. */
static bool add_name(unsigned long *calls, const char *name, size_t len)
{
	bool known = false;

	for (unsigned int call = 0; call < SAFEFETCH_NR_CALLS; call++) {
		const char *its = safefetch_call_names[call];

		if (its && strlen(its) == len && !memcmp(its, name, len)) {
			__set_bit(call, calls);
			known = true;
		}
	}
	return known;
}

static int set_exempt(const char *text, const struct kernel_param *kp)
{
	static const char separators[] = ", \t\r\n";
	DECLARE_BITMAP(calls, SAFEFETCH_NR_CALLS) = {};
	size_t len;

	for (; *(text += strspn(text, separators)); text += len) {
		len = strcspn(text, separators);
		if (!add_name(calls, text, len))
			return safefetch_reject(kp, "no system call is named %*pE", (int)len, text);
	}

	/* A call that starts meanwhile sees either its old bit or its new one. */
	for (unsigned int i = 0; i < ARRAY_SIZE(calls); i++)
		WRITE_ONCE(safefetch_exempt[i], calls[i]);
	safefetch_set_param(any_exempt, !bitmap_empty(calls, SAFEFETCH_NR_CALLS));
	return 0;
}

static int get_exempt(char *buffer, const struct kernel_param *kp)
{
	DECLARE_BITMAP(listed, SAFEFETCH_NR_CALLS) = {};
	unsigned int call;
	int len = 0;

	for_each_set_bit(call, safefetch_exempt, SAFEFETCH_NR_CALLS) {
		const char *name = safefetch_call_names[call];

		if (test_bit(call, listed))
			continue;
		add_name(listed, name, strlen(name));
		len += scnprintf(buffer + len, PAGE_SIZE - len, "%s%s",
				 len ? "," : "", name);
	}
	return len + scnprintf(buffer + len, PAGE_SIZE - len, "\n");
}

static const struct kernel_param_ops exempt_ops = {
	.set = set_exempt,
	.get = get_exempt,
};
module_param_cb(exempt, &exempt_ops, NULL, 0644);
