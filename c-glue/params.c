// SPDX-License-Identifier: GPL-2.0
/* The boot switch and the tunables. */

#include "internal.h"

#include <linux/ctype.h>
#include <linux/kstrtox.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/poison.h>
#include <linux/sizes.h>
#include <linux/string_choices.h>

struct static_key_true safefetch_key __ro_after_init = STATIC_KEY_TRUE_INIT;
EXPORT_SYMBOL(safefetch_key);

/* Changes with every parameter. Never zero. */
u32 safefetch_generation __read_mostly = 1;

unsigned int safefetch_watchers __read_mostly;
bool safefetch_enabled __read_mostly = true;
bool safefetch_ablate_heads;

/* Whether a lone buffer can be elided without asking the core. */
bool safefetch_elide_at_once __read_mostly = true;

static bool elide = true;
static bool pin = IS_ENABLED(CONFIG_SAFEFETCH_PIN);
static bool strict;
static bool poison;
static bool ablate_regions;

/* Called during boot, or with the lock of the built-in parameters held. */
void safefetch_params_changed(void)
{
	WRITE_ONCE(safefetch_elide_at_once, elide && !safefetch_watchers);
	/* A task that sees the new generation also sees the new value. */
	smp_store_release(&safefetch_generation, safefetch_generation + 1 ?: 1);
}

/* Called like safefetch_params_changed(). */
void safefetch_set_watcher(enum safefetch_watcher watcher, bool on)
{
	WRITE_ONCE(safefetch_watchers, (safefetch_watchers & ~watcher) | (on ? watcher : 0));
	safefetch_params_changed();
}

struct size_param {
	unsigned int value, min, max;
	bool power_of_two;
};

/* Takes a number with an optional K, M or G. */
static int set_size(const char *text, const struct kernel_param *kp)
{
	struct size_param *param = kp->arg;
	unsigned long long value;
	char *end;

	/* memparse() does not notice overflow, so keep it from happening. */
	value = memparse(text, &end);
	if (!isdigit(*text) || end - text > 10 || !sysfs_streq(end, "") ||
	    strpbrk(text, strncmp(text, "0x", 2) ? "TtPpEe" : "TtPp"))
		return -EINVAL;
	if (value < param->min || value > param->max ||
	    (param->power_of_two && !is_power_of_2(value)))
		return -EINVAL;

	WRITE_ONCE(param->value, value);
	safefetch_params_changed();
	return 0;
}

static int get_size(char *buffer, const struct kernel_param *kp)
{
	const struct size_param *param = kp->arg;

	return scnprintf(buffer, PAGE_SIZE, "%u\n", param->value);
}

static const struct kernel_param_ops size_ops = {
	.set = set_size,
	.get = get_size,
};

#define SIZE_PARAM(name, ...)						\
	static struct size_param name = { __VA_ARGS__ };		\
	module_param_cb(name, &size_ops, &name, 0644)

/* Name, default, least, most, and whether it must be a power of two. */
SIZE_PARAM(tree_threshold, 31, 0, SAFEFETCH_LIST_CAPACITY);
SIZE_PARAM(data_buffer, PAGE_SIZE, 512, SAFEFETCH_MAX_BUFFER, true);
SIZE_PARAM(meta_buffer, PAGE_SIZE, 512, SAFEFETCH_MAX_BUFFER, true);
SIZE_PARAM(control_budget, SZ_64M, SZ_128K, SZ_1G);
SIZE_PARAM(bulk_budget, SZ_16M, 0, SZ_1G);
SIZE_PARAM(iter_budget, SZ_16M, 0, SZ_1G);
SIZE_PARAM(pin_min, PAGE_SIZE, PAGE_SIZE, SZ_1G);
SIZE_PARAM(user_percent, 20, 1, 100);

static int set_flag(const char *text, const struct kernel_param *kp)
{
	bool *flag = kp->arg, value;

	if (kstrtobool(text ?: "1", &value))
		return -EINVAL;
	if (flag == &pin && value && !IS_ENABLED(CONFIG_SAFEFETCH_PIN))
		return -EINVAL;
	/* The static key is fixed at boot, and only tests may do without it. */
	if (flag == &safefetch_enabled &&
	    !(IS_ENABLED(CONFIG_SAFEFETCH_TEST) && static_key_enabled(&safefetch_key)))
		return -EINVAL;

	WRITE_ONCE(*flag, value);
	safefetch_params_changed();
	return 0;
}

static const struct kernel_param_ops flag_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_flag,
	.get = param_get_bool,
};

module_param_cb(enabled, &flag_ops, &safefetch_enabled,
		IS_ENABLED(CONFIG_SAFEFETCH_TEST) ? 0644 : 0444);
module_param_cb(elide, &flag_ops, &elide, 0644);
module_param_cb(pin, &flag_ops, &pin, 0644);
module_param_cb(strict, &flag_ops, &strict, 0644);
#ifdef CONFIG_SAFEFETCH_TEST
module_param_cb(poison, &flag_ops, &poison, 0644);
#endif
#ifdef CONFIG_SAFEFETCH_ABLATIONS
module_param_cb(ablate_heads, &flag_ops, &safefetch_ablate_heads, 0644);
module_param_cb(ablate_regions, &flag_ops, &ablate_regions, 0644);
#endif

unsigned int safefetch_user_percent(void)
{
	return READ_ONCE(user_percent.value);
}

struct safefetch_limits safefetch_limits(void)
{
	unsigned int watchers = READ_ONCE(safefetch_watchers);
	bool refuses = READ_ONCE(strict);

	return (struct safefetch_limits){
		/* The write that turns strict off must not need a budget, as a tree does. */
		.threshold = READ_ONCE(tree_threshold.value) ?: refuses,
		.data_buffer = READ_ONCE(data_buffer.value),
		.meta_buffer = READ_ONCE(meta_buffer.value),
		.budgets = {
			[SAFEFETCH_CLASS_CONTROL] = READ_ONCE(control_budget.value),
			[SAFEFETCH_CLASS_BULK] = READ_ONCE(bulk_budget.value),
			[SAFEFETCH_CLASS_ITER] = READ_ONCE(iter_budget.value),
		},
		.pin_min = READ_ONCE(pin) ? READ_ONCE(pin_min.value) : SIZE_MAX,
		/* The detector checks the sinks' promise to read bytes once. */
		.elide = READ_ONCE(elide) && !(watchers & SAFEFETCH_WATCH_DETECT),
		.strict = refuses,
		.wipe = want_init_on_free() || READ_ONCE(poison),
		.wipe_with = READ_ONCE(poison) ? POISON_FREE : 0,
		.peek_room = watchers & SAFEFETCH_WATCH_MONITOR,
		.per_range = READ_ONCE(ablate_regions),
	};
}

static int __init safefetch_setup(char *text)
{
	if (kstrtobool(text, &safefetch_enabled))
		pr_warn("ignoring safefetch=%s: expected on or off\n", text);
	else if (safefetch_enabled)
		static_branch_enable(&safefetch_key);
	else
		static_branch_disable(&safefetch_key);
	return 1;
}
__setup("safefetch=", safefetch_setup);

static int __init safefetch_announce(void)
{
	pr_info("double-fetch protection is %s\n", str_on_off(safefetch_enabled));
	return 0;
}
core_initcall(safefetch_announce);
