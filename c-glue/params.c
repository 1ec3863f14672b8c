// SPDX-License-Identifier: GPL-2.0
/* The boot switch and the tunables. The core decides what they mean. */

#include "internal.h"

#include <linux/ctype.h>
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/string_helpers.h>

struct static_key_true safefetch_key __ro_after_init = STATIC_KEY_TRUE_INIT;
EXPORT_SYMBOL(safefetch_key);

u32 safefetch_params[SAFEFETCH_NR_PARAMS] __read_mostly = {
	[SAFEFETCH_GENERATION]		= 1,
	[SAFEFETCH_ENABLED]		= true,
	[SAFEFETCH_COMPARE]		= true,
	[SAFEFETCH_TREE_THRESHOLD]	= 31,
	[SAFEFETCH_DATA_BUFFER]		= PAGE_SIZE,
	[SAFEFETCH_META_BUFFER]		= PAGE_SIZE,
	[SAFEFETCH_CONTROL_BUDGET]	= SZ_64M,
	[SAFEFETCH_BULK_BUDGET]		= SZ_16M,
	[SAFEFETCH_ITER_BUDGET]		= SZ_16M,
	[SAFEFETCH_COPY_BUDGET]		= SZ_1M,
	[SAFEFETCH_USER_PERCENT]	= 20,
	[SAFEFETCH_TOTAL_PERCENT]	= 25,
	[SAFEFETCH_ELIDE]		= true,
	[SAFEFETCH_PIN]			= IS_ENABLED(CONFIG_SAFEFETCH_PIN),
	[SAFEFETCH_PIN_MIN]		= PAGE_SIZE,
	[SAFEFETCH_SNAPSHOT_MIN]	= SZ_256K,
};

void safefetch_set_param(enum safefetch_param param, u32 value)
{
	u32 *generation = &safefetch_params[SAFEFETCH_GENERATION];

	WRITE_ONCE(safefetch_params[param], value);
	/* A task that sees the new generation also sees the new value. */
	smp_store_release(generation, *generation + 1 ?: 1);
}

struct bounds {
	enum safefetch_param param;
	u32 min, max;
	bool power_of_two;
};

static int set_within(const struct kernel_param *kp, u64 value)
{
	const struct bounds *bounds = kp->arg;

	if (bounds->min > bounds->max)
		return safefetch_reject(kp, "only safefetch= sets this");
	if (value < bounds->min || value > bounds->max)
		return safefetch_reject(kp, "%llu is not within %u to %u", value, bounds->min,
					bounds->max);
	if (bounds->power_of_two && !is_power_of_2(value))
		return safefetch_reject(kp, "%llu is not a power of two", value);
	safefetch_set_param(bounds->param, value);
	return 0;
}

static u32 value_of(const struct kernel_param *kp)
{
	return safefetch_params[((const struct bounds *)kp->arg)->param];
}

/* Takes a number with an optional K, M or G. */
static int set_size(const char *text, const struct kernel_param *kp)
{
	char *end;
	u64 value;

	/* memparse() would take these for the mark of an octal number. */
	while (text[0] == '0' && isdigit(text[1]))
		text++;
	value = memparse(text, &end);

	/* memparse() does not notice overflow, so keep it from happening. */
	if (!isdigit(*text) || end - text > 10 || *skip_spaces(end) ||
	    strpbrk(text, strncmp(text, "0x", 2) ? "TtPpEe" : "TtPp"))
		return safefetch_reject(kp, "expected a number, with an optional K, M or G");
	return set_within(kp, value);
}

static int get_size(char *buffer, const struct kernel_param *kp)
{
	return scnprintf(buffer, PAGE_SIZE, "%u\n", value_of(kp));
}

/* Returns 0, 1 or an error. kstrtobool() reads one letter, and would take "full" for false. */
static int parse_flag(const char *text)
{
	static const char * const words[] = { "0", "1", "n", "y", "no", "yes", "off", "on",
					      "f", "t", "false", "true" };

	for (int i = 0; i < ARRAY_SIZE(words); i++) {
		const size_t len = strlen(words[i]);

		if (!strncasecmp(text, words[i], len) && !*skip_spaces(text + len))
			return i % 2;
	}
	return -EINVAL;
}

static int set_flag(const char *text, const struct kernel_param *kp)
{
	const int value = parse_flag(text ?: "1");

	return value < 0 ? safefetch_reject(kp, "expected Y or N") : set_within(kp, value);
}

static int get_flag(char *buffer, const struct kernel_param *kp)
{
	return scnprintf(buffer, PAGE_SIZE, "%c\n", value_of(kp) ? 'Y' : 'N');
}

static const struct kernel_param_ops
size_ops = { .set = set_size, .get = get_size },
flag_ops = { .flags = KERNEL_PARAM_OPS_FL_NOARG, .set = set_flag, .get = get_flag };

/* Name, kind, mode, and then the fields of struct bounds. */
#define PARAM(name, kind, mode, ...)					\
	static struct bounds name##_bounds = { __VA_ARGS__ };		\
	module_param_cb(name, &kind##_ops, &name##_bounds, mode)

#ifdef CONFIG_SAFEFETCH_TEST
/* The static key is fixed at boot, and only tests may do without it. */
static int set_enabled(const char *text, const struct kernel_param *kp)
{
	return static_key_enabled(&safefetch_key) ? set_flag(text, kp) : -EINVAL;
}

static const struct kernel_param_ops
enabled_ops = { .flags = KERNEL_PARAM_OPS_FL_NOARG, .set = set_enabled, .get = get_flag };
PARAM(enabled, enabled, 0644, SAFEFETCH_ENABLED, 0, 1);
PARAM(observe, flag, 0644, SAFEFETCH_OBSERVE, 0, 1);
#else
/* Only safefetch= changes these: no value lies within these bounds. */
PARAM(enabled, flag, 0444, SAFEFETCH_ENABLED, 1, 0);
PARAM(observe, flag, 0444, SAFEFETCH_OBSERVE, 1, 0);
#endif
PARAM(compare, flag, 0644, SAFEFETCH_COMPARE, 0, 1);
PARAM(tree_threshold, size, 0644, SAFEFETCH_TREE_THRESHOLD, 0, SAFEFETCH_LIST_CAPACITY);
PARAM(data_buffer, size, 0644, SAFEFETCH_DATA_BUFFER, 512, SAFEFETCH_MAX_BUFFER, true);
PARAM(meta_buffer, size, 0644, SAFEFETCH_META_BUFFER, 512, SAFEFETCH_MAX_BUFFER, true);
PARAM(control_budget, size, 0644, SAFEFETCH_CONTROL_BUDGET, SZ_128K, SZ_1G);
PARAM(bulk_budget, size, 0644, SAFEFETCH_BULK_BUDGET, 0, SZ_1G);
PARAM(iter_budget, size, 0644, SAFEFETCH_ITER_BUDGET, 0, SZ_1G);
PARAM(copy_budget, size, 0644, SAFEFETCH_COPY_BUDGET, 0, SZ_1G);
PARAM(user_percent, size, 0644, SAFEFETCH_USER_PERCENT, 1, 100);
PARAM(total_percent, size, 0644, SAFEFETCH_TOTAL_PERCENT, 1, 100);
PARAM(strict, flag, 0644, SAFEFETCH_STRICT, 0, 1);
PARAM(elide, flag, 0644, SAFEFETCH_ELIDE, 0, 1);
PARAM(pin, flag, 0644, SAFEFETCH_PIN, 0, IS_ENABLED(CONFIG_SAFEFETCH_PIN));
PARAM(pin_min, size, 0644, SAFEFETCH_PIN_MIN, PAGE_SIZE, SZ_1G);
PARAM(snapshot, flag, 0644, SAFEFETCH_SNAPSHOT, 0, IS_ENABLED(CONFIG_SAFEFETCH_SNAPSHOT));
PARAM(snapshot_min, size, 0644, SAFEFETCH_SNAPSHOT_MIN, 0, SZ_1G);
#ifdef CONFIG_SAFEFETCH_TEST
PARAM(poison, flag, 0644, SAFEFETCH_POISON, 0, 1);
#endif
#ifdef CONFIG_SAFEFETCH_ABLATIONS
PARAM(ablate_heads, flag, 0644, SAFEFETCH_ABLATE_HEADS, 0, 1);
PARAM(ablate_regions, flag, 0644, SAFEFETCH_ABLATE_REGIONS, 0, 1);
#endif

static int __init safefetch_setup(char *text)
{
	const bool observe = !strcasecmp(text, "observe");
	const int on = observe ? 1 : parse_flag(text);

	if (on < 0) {
		pr_warn("ignoring safefetch=%s: expected on, off or observe\n", text);
		return 1;
	}
	safefetch_set_param(SAFEFETCH_OBSERVE, observe);
	safefetch_set_param(SAFEFETCH_ENABLED, on);
	if (on)
		static_branch_enable(&safefetch_key);
	else
		static_branch_disable(&safefetch_key);
	return 1;
}
__setup("safefetch=", safefetch_setup);

/* The kernel would keep quiet, in case the name is meant for a module. */
static int __init safefetch_unknown(char *text)
{
	pr_warn("ignoring safefetch.%s: there is no such parameter\n", text);
	return 1;
}
__setup("safefetch.", safefetch_unknown);

static int __init safefetch_announce(void)
{
	const char *mode = str_on_off(safefetch_params[SAFEFETCH_ENABLED]);

	if (safefetch_params[SAFEFETCH_OBSERVE])
		mode = "off, but what it would do is counted";
	pr_info("double-fetch protection is %s\n", mode);
	return 0;
}
core_initcall(safefetch_announce);
