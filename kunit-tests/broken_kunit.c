// SPDX-License-Identifier: GPL-2.0
/* A broken invariant refuses the scope, and warns. scripts/kunit expects these warnings. */

#include <linux/bug.h>
#include <linux/string.h>
#include <trace/events/printk.h>

#include "fixture.h"

static int warnings;

static void probe_console(void *fixture, const char *line, size_t len)
{
	const struct sft *f = fixture;

	warnings += current == f->task && strnstr(line, "WARNING:", len);
}

static void stop_watching(void *fixture)
{
	unregister_trace_console(probe_console, fixture);
	tracepoint_synchronize_unregister();

	/* The warning is given once, and the next one may be real. */
	generic_bug_clear_once();
}

/* Begin a scope whose first 32 bytes are recorded, but stored nowhere. */
static struct sft *set_up(struct kunit *test)
{
	struct sft *f = test->priv;

	warnings = 0;
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, stop_watching, f), 0);
	KUNIT_ASSERT_EQ(test, register_trace_console(probe_console, f), 0);
	sft_open(f);
	sft_fetch(f, 0, 32);
	KUNIT_ASSERT_FALSE(test, safefetch_test_corrupt(SAFEFETCH_CORRUPT_STORAGE, f->user).sound);
	f->broken = 1;
	return f;
}

static void expect_refusal(struct sft *f)
{
	KUNIT_EXPECT_EQ(f->test, warnings, 1);
	KUNIT_EXPECT_EQ(f->test, copy_from_user(f->got, f->user + 100, 8), 8);

	sft_open(f);
	sft_fetch(f, 0, 200);
}

static void fetch_refuses_and_warns(struct kunit *test)
{
	struct sft *f = set_up(test);

	KUNIT_EXPECT_EQ(test, copy_from_user(f->got, f->user, 32), 32);
	expect_refusal(f);
}

static void write_refuses_and_warns(struct kunit *test)
{
	struct sft *f = set_up(test);

	KUNIT_EXPECT_EQ(test, clear_user(f->user, 32), 0);
	expect_refusal(f);
}

static struct kunit_case broken_cases[] = {
	KUNIT_CASE(fetch_refuses_and_warns),
	KUNIT_CASE(write_refuses_and_warns),
	{}
};

SFT_SUITE(broken);
