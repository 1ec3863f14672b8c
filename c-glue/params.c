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

#define DEFAULT(name, kind, value, ...) .name = value,
struct safefetch_config safefetch_params __read_mostly = { SAFEFETCH_PARAMS(DEFAULT) };

void __safefetch_set_param(u32 *param, u32 value)
{
	WRITE_ONCE(*param, value);
	/* A task that sees the new generation also sees the new value. */
	smp_store_release(&safefetch_params.generation, safefetch_params.generation + 1 ?: 1);
}

struct bounds {
	u32 *param;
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
	__safefetch_set_param(bounds->param, value);
	return 0;
}

static u32 value_of(const struct kernel_param *kp)
{
	return *((const struct bounds *)kp->arg)->param;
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

#define FILE(name, ops, mode, ...)							\
	static struct bounds name##_bounds = { &safefetch_params.name, __VA_ARGS__ };	\
	module_param_cb(name, &ops, &name##_bounds, mode);

/* The kinds of file that params.h names. */
#define NO_FILE(name, ...)
#define FLAG(name, ...)		FILE(name, flag_ops, 0644, __VA_ARGS__)
#define SIZE(name, ...)		FILE(name, size_ops, 0644, __VA_ARGS__)
#define POWER_OF_TWO(name, ...)	SIZE(name, __VA_ARGS__, true)

#ifdef CONFIG_SAFEFETCH_TEST
/* The static key is fixed at boot, and only tests may do without it. */
static int set_enabled(const char *text, const struct kernel_param *kp)
{
	return static_key_enabled(&safefetch_key) ? set_flag(text, kp) : -EINVAL;
}

static const struct kernel_param_ops
enabled_ops = { .flags = KERNEL_PARAM_OPS_FL_NOARG, .set = set_enabled, .get = get_flag };
#define ENABLED(name, ...)	FILE(name, enabled_ops, 0644, 0, 1)
#define OBSERVE(name, ...)	FLAG(name, 0, 1)
#define TEST_FLAG		FLAG
#else
/* Only safefetch= changes these: no value lies within these bounds. */
#define ENABLED(name, ...)	FILE(name, flag_ops, 0444, 1, 0)
#define OBSERVE			ENABLED
#define TEST_FLAG		NO_FILE
#endif

#ifdef CONFIG_SAFEFETCH_ABLATIONS
#define ABLATION		FLAG
#else
#define ABLATION		NO_FILE
#endif

#define REGISTER(name, kind, value, ...) kind(name, __VA_ARGS__)
SAFEFETCH_PARAMS(REGISTER)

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

static int __init safefetch_announce(void)
{
	const char *mode = str_on_off(safefetch_params.enabled);

	if (safefetch_params.observe)
		mode = "off, but what it would do is counted";
	pr_info("double-fetch protection is %s\n", mode);
	return 0;
}
core_initcall(safefetch_announce);
