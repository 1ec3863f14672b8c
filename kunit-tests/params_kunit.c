// SPDX-License-Identifier: GPL-2.0
/* The parameters: what they accept, and when a change takes effect. */

#include "readers.h"

#include <linux/stringify.h>

#define GIB	"1073741824"

/* @bounds are written as sysfs shows them. */
static const struct param {
	const char *name;
	const char *bounds[2];
	const char *bad[4];
} params[] = {
	{ "tree_threshold", { "0", __stringify(SAFEFETCH_LIST_CAPACITY) }, { "4096" } },
	{ "data_buffer", { "512", "32768" }, { "256", "511", "3072", "65536" } },
	{ "meta_buffer", { "512", "32768" }, { "256", "513", "32769", "65536" } },
	{ "control_budget", { "131072", GIB }, { "0", "131071", "1073741825" } },
	{ "bulk_budget", { "0", GIB }, { "1073741825", "4G" } },
	{ "iter_budget", { "0", GIB }, { "1073741825", "4G" } },
	{ "copy_budget", { "0", GIB }, { "1073741825", "4G" } },
	{ "elide", { "N", "Y" }, { "2" } },
	{ "strict", { "N", "Y" }, { "2" } },
	{ "enabled", { "N", "Y" }, { "2" } },
#ifdef CONFIG_SAFEFETCH_PIN
	{ "pin_min", { "4096", GIB }, { "0", "4095", "1073741825" } },
	{ "pin", { "N", "Y" }, { "2" } },
#endif
};
KUNIT_ARRAY_PARAM_DESC(param, params, name);

static void expect_rejected(struct sft *f, const char *name, const char *value)
{
	const char *before = sft_get(f, name);

	KUNIT_EXPECT_EQ_MSG(f->test, sft_try_set(f, name, value), -EINVAL, "\"%s\"", value);
	KUNIT_EXPECT_STREQ(f->test, sft_get(f, name), before);
}

static void bounds_are_exact(struct kunit *test)
{
	static const char *const garbage[] = { "", "\n", "-1", "x", "K", " 4096", "4096 1" };
	const struct param *param = test->param_value;
	struct sft *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(param->bounds); i++) {
		sft_set(f, param->name, param->bounds[i]);
		KUNIT_EXPECT_STREQ(test, sft_get(f, param->name), param->bounds[i]);
	}
	for (int i = 0; i < ARRAY_SIZE(param->bad) && param->bad[i]; i++)
		expect_rejected(f, param->name, param->bad[i]);
	for (int i = 0; i < ARRAY_SIZE(garbage); i++)
		expect_rejected(f, param->name, garbage[i]);
}

static void threshold_ends_at_the_capacity(struct kunit *test)
{
	char text[12];

	snprintf(text, sizeof(text), "%d", SAFEFETCH_LIST_CAPACITY + 1);
	expect_rejected(test->priv, "tree_threshold", text);
}

static void sizes_take_suffixes(struct kunit *test)
{
	static const char *const good[][2] = {
		{ "4k", "4096" }, { "2M\n", "2097152" }, { "1G", GIB }, { "0x1e00", "7680" },
		{ "010", "10" }, { "0090K \r\n", "92160" }, { "00", "0" },
	};
	/* The last four wrap around to a value that is within bounds. */
	static const char *const bad[] = {
		"4KB", "1Q", "1.5M", "16E", "16384P", "17179869184G", "18446744073709555712",
	};
	struct sft *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(good); i++) {
		sft_set(f, "bulk_budget", good[i][0]);
		KUNIT_EXPECT_STREQ(test, sft_get(f, "bulk_budget"), good[i][1]);
	}
	for (int i = 0; i < ARRAY_SIZE(bad); i++)
		expect_rejected(f, "bulk_budget", bad[i]);
}

static void flags_take_whole_words(struct kunit *test)
{
	static const char *const good[][2] = {
		{ "0", "N" }, { "1\n", "Y" }, { "n", "N" }, { "Y", "Y" }, { "No", "N" },
		{ "yes", "Y" },
		{ "OFF\r\n", "N" }, { "on ", "Y" }, { "false", "N" }, { "True", "Y" },
	};
	static const char *const bad[] = {
		"full", "none", "of", "never", "ten", "only", "10", "01", "disable", "y n",
	};
	static const char *const flags[] = { "compare", "strict", "elide", "pin", "snapshot" };
	struct sft *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(good); i++) {
		sft_set(f, "compare", good[i][0]);
		KUNIT_EXPECT_STREQ(test, sft_get(f, "compare"), good[i][1]);
	}
	for (int i = 0; i < ARRAY_SIZE(flags) * ARRAY_SIZE(bad); i++)
		expect_rejected(f, flags[i / ARRAY_SIZE(bad)], bad[i % ARRAY_SIZE(bad)]);
}

static void exempt_takes_known_names(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_set(f, "exempt", "futex, write\n");
	KUNIT_EXPECT_STREQ(test, sft_get(f, "exempt"), "write,futex");
	expect_rejected(f, "exempt", "read,writ");

	/* This scope is neither of those calls. */
	sft_open(f);
	sft_fetch(f, 0, 8);
	sft_fetch(f, 0, 16);
	SFT_EXPECT_COUNTED(f, "skipped_exempt", 0);

	sft_set(f, "exempt", "");
	KUNIT_EXPECT_STREQ(test, sft_get(f, "exempt"), "");
}

static void disabled_scope_reads_live(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	sft_set(f, "enabled", "0");
	sft_open(f);
	KUNIT_EXPECT_TRUE(test, sft_read(f, reader, 0, SFT_UNIT));
	KUNIT_EXPECT_GT(test, sft_counted(f, "skipped_exempt"), 0);
	sft_change(f);
	sft_fetch(f, 0, SFT_UNIT);
	SFT_EXPECT_COUNTED(f, "memory_bytes", 0);
}

/* Everything about a scope that some parameter decides. */
struct outcome {
	size_t height, pins, spent[SAFEFETCH_NR_CLASSES];
	long elided, refused;
};

/* A scope that every parameter bears on. @name becomes @value after its first fetch. */
static struct outcome run_scope(struct sft *f, const char *name, const char *value)
{
	struct page *page = sft_alloc_pages(f, PAGE_SIZE);
	struct iov_iter iter = sft_source(f->user + SZ_4K, 100);
	struct safefetch_summary summary;
	struct outcome outcome = {};
	bool enabled;

	sft_open(f);
	KUNIT_ASSERT_EQ(f->test, copy_from_user(f->got, f->user, 4), 0);
	enabled = sft_check(f).ranges;
	if (enabled)
		sft_freeze(f, 0, 4);
	sft_set(f, name, value);

	for (int i = 1; i < 8 && enabled; i++)
		sft_fetch(f, i * 8, 4);
	outcome.height = sft_check(f).height;

	safefetch_iter_grant(&iter);
	safefetch_iter_elide(&iter);
	outcome.elided = sft_counted(f, "iter_elided");

	/* Any of these may be refused. */
	sft_pin(f, page, SZ_8K);
	outcome.pins = sft_check(f).pins;
	sft_read(f, sft_reader(f, "copy_from_iter"), SZ_16K, 5000);
	sft_read(f, sft_reader(f, "copy_from_user"), SZ_32K, SZ_32K);
	sft_read(f, sft_reader(f, "strnlen_user"), SZ_64K, SZ_128K + SZ_32K);
	outcome.refused = safefetch_refused();
	summary = sft_check(f);
	memcpy(outcome.spent, summary.spent, sizeof(outcome.spent));

	/* Whatever the parameters, what was cached is still there. */
	sft_change(f);
	for (int i = 0; i < 8; i++)
		sft_expect_kept(f, i * 8, 4);
	safefetch_close();
	return outcome;
}

static void change_waits_for_the_next_scope(struct kunit *test)
{
	const struct param *param = test->param_value;
	struct sft *f = test->priv;
	struct outcome steady[2], got;

	sft_map(f, SZ_256K);
	sft_set(f, "tree_threshold", "4");
	sft_set(f, "bulk_budget", "16K");
	sft_set(f, "elide", "1");
	sft_set(f, "pin", IS_ENABLED(CONFIG_SAFEFETCH_PIN) ? "1" : "0");
	sft_set(f, "pin_min", "4K");

	for (int i = 0; i < 2; i++) {
		sft_set(f, param->name, param->bounds[i]);
		steady[i] = run_scope(f, param->name, param->bounds[i]);
	}
	KUNIT_EXPECT_MEMNEQ(test, &steady[0], &steady[1], sizeof(got));

	/* Each scope starts with the value that the one before it set. */
	for (int i = 0; i < 3; i++) {
		got = run_scope(f, param->name, param->bounds[i % 2]);
		KUNIT_EXPECT_MEMEQ(test, &got, &steady[(i + 1) % 2], sizeof(got));
	}
}

static const struct cap {
	const char *name, *stat;
} caps[] = {
	{ "user_percent", "user_capped" },
	{ "total_percent", "total_capped" },
};
KUNIT_ARRAY_PARAM_DESC(cap, caps, name);

/* A cap is shared between tasks, so it cannot wait for any one's next scope. */
static void cap_applies_at_once(struct kunit *test)
{
	const struct cap *cap = test->param_value;
	const size_t size = ALIGN(totalram_pages() / 100 * PAGE_SIZE, SZ_1M) + SZ_1M;
	struct sft *f = test->priv;
	u8 __user *user = sft_mmap(f, NULL, size, PROT_READ);

	expect_rejected(f, cap->name, "0");
	expect_rejected(f, cap->name, "101");
	sft_set(f, "user_percent", "100");
	sft_set(f, "total_percent", "100");
	sft_set(f, "bulk_budget", GIB);
	sft_set(f, "copy_budget", GIB);

	sft_open(f);
	for (size_t at = 0; at < size; at += PAGE_SIZE)
		KUNIT_ASSERT_EQ(test, copy_from_user(f->got, user + at, PAGE_SIZE), 0);
	SFT_EXPECT_COUNTED(f, cap->stat, 0);

	sft_set(f, cap->name, "1");
	KUNIT_EXPECT_NE(test, copy_from_user(f->got, f->user, SZ_16K), 0);
	KUNIT_EXPECT_GT(test, sft_counted(f, cap->stat), 0);
	SFT_EXPECT_COUNTED(f, "refused_nomem", 1);
}

static struct kunit_case params_cases[] = {
	KUNIT_CASE_PARAM(bounds_are_exact, param_gen_params),
	KUNIT_CASE(threshold_ends_at_the_capacity),
	KUNIT_CASE(sizes_take_suffixes),
	KUNIT_CASE(flags_take_whole_words),
	KUNIT_CASE(exempt_takes_known_names),
	KUNIT_CASE_PARAM(disabled_scope_reads_live, sft_each_reader),
	KUNIT_CASE_PARAM(change_waits_for_the_next_scope, param_gen_params),
	KUNIT_CASE_PARAM(cap_applies_at_once, cap_gen_params),
	{}
};
SFT_SUITE(params);
