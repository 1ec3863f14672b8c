// SPDX-License-Identifier: GPL-2.0
/* System calls by name: safefetch.exempt, and the name in a report. */

#include "internal.h"

#include <linux/bitmap.h>
#include <linux/compat.h>
#include <linux/moduleparam.h>
#include <linux/nospec.h>
#include <linux/string.h>
#include <asm/syscall.h>

/* x32 shares the 64-bit table. The ia32 numbers come after it. */
#define IA32_BASE	600
#define NR_CALLS	(2 * IA32_BASE)

static const char *const names[NR_CALLS] = {
#include "syscall-names.h"
};

static DECLARE_BITMAP(exempt, NR_CALLS);
static bool any_exempt;

/* Returns the index of the system call that the task is in, or NR_CALLS. */
static unsigned int current_call(void)
{
	unsigned int nr = syscall_get_nr(current, task_pt_regs(current));

	nr &= ~__X32_SYSCALL_BIT;
	if (nr >= IA32_BASE || (current->flags & PF_KTHREAD) ||
	    (current->safefetch.state & SAFEFETCH_DETACHED))
		return NR_CALLS;
	nr = array_index_nospec(nr, IA32_BASE);
	return in_ia32_syscall() ? IA32_BASE + nr : nr;
}

const char *safefetch_syscall_name(void)
{
	unsigned int call = current_call();

	return call < NR_CALLS && names[call] ? names[call] : "(no syscall)";
}

bool safefetch_any_exempt(void)
{
	return READ_ONCE(any_exempt);
}

bool safefetch_syscall_exempt(void)
{
	unsigned int call = safefetch_any_exempt() ? current_call() : NR_CALLS;

	return call < NR_CALLS && test_bit(call, exempt);
}

/* Adds the calls of every ABI that have this name. Returns false if none has. */
static bool add_name(unsigned long *calls, const char *name, size_t len)
{
	bool known = false;

	for (unsigned int call = 0; call < NR_CALLS; call++) {
		if (names[call] && strlen(names[call]) == len &&
		    !memcmp(names[call], name, len)) {
			__set_bit(call, calls);
			known = true;
		}
	}
	return known;
}

static int set_exempt(const char *text, const struct kernel_param *kp)
{
	static const char separators[] = ", \t\r\n";
	DECLARE_BITMAP(calls, NR_CALLS) = {};
	size_t len;

	for (; *(text += strspn(text, separators)); text += len) {
		len = strcspn(text, separators);
		if (!add_name(calls, text, len))
			return -EINVAL;
	}

	/* A call that starts meanwhile sees either its old bit or its new one. */
	for (unsigned int i = 0; i < ARRAY_SIZE(calls); i++)
		WRITE_ONCE(exempt[i], calls[i]);
	WRITE_ONCE(any_exempt, !bitmap_empty(calls, NR_CALLS));
	safefetch_params_changed();
	return 0;
}

static int get_exempt(char *buffer, const struct kernel_param *kp)
{
	DECLARE_BITMAP(listed, NR_CALLS) = {};
	unsigned int call;
	int len = 0;

	for_each_set_bit(call, exempt, NR_CALLS) {
		if (test_bit(call, listed))
			continue;
		add_name(listed, names[call], strlen(names[call]));
		len += scnprintf(buffer + len, PAGE_SIZE - len, "%s%s",
				 len ? "," : "", names[call]);
	}
	return len + scnprintf(buffer + len, PAGE_SIZE - len, "\n");
}

static const struct kernel_param_ops exempt_ops = {
	.set = set_exempt,
	.get = get_exempt,
};
module_param_cb(exempt, &exempt_ops, NULL, 0644);
