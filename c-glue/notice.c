// SPDX-License-Identifier: GPL-2.0
/* What the administrator is told of a stopped race and of a refusal. Neither can panic. */

#include "internal.h"

#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/printk.h>

#define CREATE_TRACE_POINTS
#include <trace/events/safefetch.h>

/* Each use has a rate limit of its own. A task can put a newline in its name. */
#define notice(format, ...)								\
	pr_warn_ratelimited("%*pE[%d]: %s: " format "\n", (int)strlen(current->comm),	\
			    current->comm, task_pid_nr(current), safefetch_syscall_name(),	\
			    __VA_ARGS__)

void safefetch_notice(const char *refusal, u64 addr, size_t n)
{
	const char *would_be = READ_ONCE(safefetch_params.observe) ? "would be " : "";

	if (!safefetch_may_lock())
		return;
	if (refusal) {
		trace_safefetch_refused(safefetch_syscall_name(), refusal);
		notice("fetch %srefused: %s", would_be, refusal);
	} else if (!WARN_ON_ONCE(!n)) {
		trace_safefetch_prevented(safefetch_syscall_name(), addr, n);
		notice("race %sprevented: uid %u fetched bytes again that had changed", would_be,
		       from_kuid(&init_user_ns, current_uid()));
	}
}
