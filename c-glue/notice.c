// SPDX-License-Identifier: GPL-2.0
/* What the administrator is told, in the log, the trace and the audit trail. None can panic. */

#include "internal.h"

#include <linux/audit.h>
#include <linux/cred.h>
#include <linux/moduleparam.h>
#include <linux/ratelimit.h>
#include <linux/security.h>
#include <linux/user_namespace.h>

#define CREATE_TRACE_POINTS
#include <trace/events/safefetch.h>

/* A task can put a newline in its name. */
#define notice(format, ...)							\
	pr_warn("%*pE[%d]: " format "\n", (int)strlen(current->comm), current->comm,	\
		task_pid_nr(current), __VA_ARGS__)

#define number_of(uid) from_kuid(&init_user_ns, uid)

/* The result may be NULL, which every audit_log_*() takes. */
static struct audit_buffer *audit_begin(const char *op)
{
	struct audit_buffer *ab = NULL;

	if (audit_enabled && safefetch_may_allocate())
		ab = audit_log_start(audit_context(), GFP_ATOMIC, AUDIT_KERNEL_OTHER);
	audit_log_format(ab, "op=safefetch-%s pid=%d uid=%u auid=%u comm=", op,
			 task_tgid_nr(current), number_of(current_uid()),
			 number_of(audit_get_loginuid(current)));
	audit_log_untrustedstring(ab, current->comm);
	return ab;
}

/* All the IDs of a user namespace count as the user who made it, or else as its own root. */
static u32 answerable_user(void)
{
	struct user_namespace *ns = current_user_ns();

	if (!ns->level)
		return number_of(current_uid());
	while (ns->level > 1)
		ns = ns->parent;
	return number_of(ns->owner) ?: number_of(make_kuid(ns, 0));
}

/* The notices of the last interval. Half of the room is kept for users who have had none. */
struct recent {
	struct { u64 expiry; u32 user; } lines[10 * DEFAULT_RATELIMIT_BURST];
};

static bool admit(struct recent *recent, u32 user)
{
	static DEFINE_RAW_SPINLOCK(lock);
	const u64 now = get_jiffies_64();
	unsigned int own = 0, spare = 0, slot = 0;

	guard(raw_spinlock)(&lock);
	for (unsigned int i = 0; i < ARRAY_SIZE(recent->lines); i++) {
		if (recent->lines[i].expiry > now)
			own += recent->lines[i].user == user;
		else if (!spare++)
			slot = i;
	}
	if (own >= DEFAULT_RATELIMIT_BURST || spare <= (own ? ARRAY_SIZE(recent->lines) / 2 : 0))
		return false;
	recent->lines[slot].user = user;
	recent->lines[slot].expiry = now + DEFAULT_RATELIMIT_INTERVAL;
	return true;
}

void safefetch_notice(const char *refusal, u64 addr, size_t n)
{
	static struct recent races, refusals;
	const bool observed = safefetch_is_observed();
	const char *call = safefetch_syscall_name();
	struct audit_buffer *ab;
	void *site;

	if (!safefetch_may_lock() || WARN_ON_ONCE(!refusal && !n))
		return;
	if (refusal)
		trace_safefetch_refused(call, refusal);
	else if (trace_safefetch_prevented_enabled())
		trace_safefetch_prevented(call, addr, n, safefetch_site());
	if (!admit(refusal ? &refusals : &races, answerable_user()))
		return;
	site = safefetch_site();

	if (refusal)
		notice("%s: fetch %srefused: %s", call, observed ? "would be " : "", refusal);
	else
		notice("%s: race %sprevented: uid %u fetched bytes again that had changed, in %pS",
		       call, observed ? "would be " : "", number_of(current_uid()), site);
	ab = audit_begin(refusal ? "refused" : "prevented");
	audit_log_format(ab, " call=%s site=\"%pS\" reason=\"%s\" permissive=%d", call, site,
			 refusal ?: "bytes have changed", observed);
	audit_log_end(ab);
}

int safefetch_weaken(const struct kernel_param *kp, const char *value)
{
	/* Whoever writes the command line can turn all of the protection off. */
	const int err = system_state < SYSTEM_RUNNING ? 0 :
			security_locked_down(LOCKDOWN_MODULE_PARAMETERS);
	struct audit_buffer *ab = audit_begin("weakened");
	const int len = strlen(value) - (*value && value[strlen(value) - 1] == '\n');

	notice("uid %u %s the protection: %s=%*pE", number_of(current_uid()),
	       err ? "may not weaken" : "weakens", kp->name, len, value);
	audit_log_format(ab, " name=%s value=", kp->name);
	audit_log_n_untrustedstring(ab, value, len);
	audit_log_format(ab, " res=%d", !err);
	audit_log_end(ab);
	return err;
}
