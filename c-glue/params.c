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

struct safefetch_config safefetch_params __read_mostly = {
#define SAFEFETCH_PARAM(name, kind, value, ...) .name = value,
#include "params.h"
};

void __safefetch_set_param(u32 *param, u32 value)
{
	WRITE_ONCE(*param, value);
	/* A task that sees the new generation also sees the new value. */
	smp_store_release(&safefetch_params.generation, safefetch_params.generation + 1 ?: 1);
}

static const struct bounds {
	u32 min, max;
	bool power_of_two;
	s8 weaker;
} all_bounds[] = {
#define SAFEFETCH_PARAM(name, kind, value, ...) { __VA_ARGS__ },
#include "params.h"
};

static int announce(void)
{
	const char *mode = str_on_off(safefetch_params.enabled);

	if (safefetch_params.observe)
		mode = "off, but what it would do is counted";
	pr_info("double-fetch protection is %s\n", mode);
	return 0;
}
core_initcall(announce);

static int set_within(const struct kernel_param *kp, u64 value)
{
	const struct bounds *bounds = &all_bounds[(u32 *)kp->arg - (u32 *)&safefetch_params];
	const bool observe = kp->arg == &safefetch_params.observe;
	const s64 change = value - *(u32 *)kp->arg;

	/* The static key is fixed at boot, and only tests may do without it. */
	if (!(kp->perm & 0200) || (observe && change > 0 && !IS_ENABLED(CONFIG_SAFEFETCH_TEST)) ||
	    (kp->arg == &safefetch_params.enabled && !static_key_enabled(&safefetch_key)))
		return safefetch_reject(kp, "only safefetch= sets this, at boot");
	if (value < bounds->min || value > bounds->max)
		return safefetch_reject(kp, "%llu is not within %u to %u", value, bounds->min,
					bounds->max);
	if (bounds->power_of_two && !is_power_of_2(value))
		return safefetch_reject(kp, "%llu is not a power of two", value);
	if (change * bounds->weaker > 0 && safefetch_weaken(kp, value ? "Y" : "N"))
		return -EPERM;
	__safefetch_set_param(kp->arg, value);
	return observe && change ? announce() : 0;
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

/* A flag is zero or one, and words are little-endian, so its first byte is a bool. */
static const struct kernel_param_ops
size_ops = { .set = set_size, .get = param_get_uint },
flag_ops = { .flags = KERNEL_PARAM_OPS_FL_NOARG, .set = set_flag, .get = param_get_bool };

/* The kinds of file that params.h names. */
#define FILE(name, ops, mode)	module_param_cb(name, &ops, &safefetch_params.name, mode);
#define NO_FILE(name)
#define FLAG(name)		FILE(name, flag_ops, 0644)
#define SIZE(name)		FILE(name, size_ops, 0644)

#ifdef CONFIG_SAFEFETCH_TEST
#define BOOT_FLAG		FLAG
#define TEST_FLAG		FLAG
#else
#define BOOT_FLAG(name)		FILE(name, flag_ops, 0444)
#define TEST_FLAG		NO_FILE
#endif

#ifdef CONFIG_SAFEFETCH_ABLATIONS
#define ABLATION		FLAG
#else
#define ABLATION		NO_FILE
#endif

#define SAFEFETCH_PARAM(name, kind, ...) kind(name)
#include "params.h"

static int __init safefetch_setup(char *text)
{
	const bool observe = !strcasecmp(text, "observe");
	const int on = observe ? 1 : parse_flag(text);

	if (on < 0) {
		pr_warn("ignoring safefetch=%s: expected on, off or observe\n", text);
		return 1;
	}
	safefetch_set_param(observe, observe);
	safefetch_set_param(enabled, on);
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
