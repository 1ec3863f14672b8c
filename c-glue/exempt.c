// SPDX-License-Identifier: GPL-2.0
/* safefetch.exempt and exempt_cgroup: which system calls are left unprotected, and whose. */

#include "internal.h"

#include <linux/bitmap.h>
#include <linux/cgroup.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/string.h>

DECLARE_BITMAP(safefetch_exempt, SAFEFETCH_NR_CALLS + 1) __read_mostly;

/* NULL stands for all. The reference is to one cgroup, so another of its name gains nothing. */
static struct cgroup __rcu *exempt_cgroup;

/* The caller has seen the bit of @call, but only one look at both parameters counts. */
bool safefetch_exempts_task(unsigned int call)
{
	guard(rcu)();
	struct cgroup *cgroup = rcu_dereference(exempt_cgroup);

	return test_bit(call, safefetch_exempt) &&
	       (!cgroup || task_under_cgroup_hierarchy(current, cgroup));
}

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

	for (const char *name = text; *(name += strspn(name, separators)); name += len) {
		len = strcspn(name, separators);
		if (!add_name(calls, name, len))
			return safefetch_reject(kp, "no system call is named %*pE", (int)len, name);
	}
	if (!bitmap_subset(calls, safefetch_exempt, SAFEFETCH_NR_CALLS) && safefetch_weaken(kp, text))
		return -EPERM;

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

#ifdef CONFIG_CGROUPS
static int set_cgroup(const char *text, const struct kernel_param *kp)
{
	char *copy __free(kfree) = NULL;
	struct cgroup *old = rcu_dereference_protected(exempt_cgroup, true), *new = NULL;
	int err = 0;
	char *path;

	if (system_state == SYSTEM_BOOTING)
		return safefetch_reject(kp, "there is no cgroup yet");
	copy = kstrdup(text, GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	path = strim(copy);
	if (*path)
		new = cgroup_get_from_path(path);
	if (IS_ERR(new))
		return safefetch_reject(kp, "/sys/fs/cgroup has no cgroup %*pE", (int)strlen(path),
					path);

	if (safefetch_params.any_exempt && old && !(new && cgroup_is_descendant(new, old)))
		err = safefetch_weaken(kp, path);
	if (!err) {
		/* No task may pair this value with an earlier or a later list of calls. */
		synchronize_rcu();
		rcu_assign_pointer(exempt_cgroup, new);
		synchronize_rcu();
		new = old;
	}
	if (new)
		cgroup_put(new);
	return err;
}

static int get_cgroup(char *buffer, const struct kernel_param *kp)
{
	struct cgroup *cgroup = rcu_dereference_protected(exempt_cgroup, true);

	*buffer = '\0';
	if (cgroup)
		cgroup_path(cgroup, buffer, PAGE_SIZE);
	strlcat(buffer, cgroup && !(cgroup->self.flags & CSS_ONLINE) ? " (deleted)\n" : "\n",
		PAGE_SIZE);
	return strlen(buffer);
}

static const struct kernel_param_ops cgroup_ops = {
	.set = set_cgroup,
	.get = get_cgroup,
};
module_param_cb(exempt_cgroup, &cgroup_ops, NULL, 0644);
#endif
