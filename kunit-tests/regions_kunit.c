// SPDX-License-Identifier: GPL-2.0
/* When memory is allocated, reused and released. */

#include "fixture.h"

#include <linux/poison.h>

static long grown(struct sft *f)
{
	return sft_counted(f, "memory_bytes");
}

/* Begin a scope in a task that has its head buffers. */
static void open_warm(struct sft *f)
{
	sft_set(f, "tree_threshold", "8");
	sft_set(f, "data_buffer", "4K");
	sft_set(f, "meta_buffer", "4K");
	sft_open(f);
	sft_fetch(f, 0, 1);
	sft_open(f);
}

/* Outgrow both head buffers. */
static void spill(struct sft *f)
{
	for (size_t at = 0; at < f->size; at += 256)
		sft_fetch(f, at, 200);
	KUNIT_ASSERT_GT(f->test, sft_check(f).height, 0);
	KUNIT_ASSERT_GT(f->test, grown(f), f->size / 2);
}

static void heads_come_with_the_first_fetch(struct kunit *test)
{
	struct sft *f = test->priv;
	long heads;

	sft_open(f);
	KUNIT_ASSERT_EQ(test, clear_user(f->user, 64), 0);
	KUNIT_EXPECT_EQ(test, grown(f), 0);

	sft_fetch(f, 0, 1);
	safefetch_close();
	heads = grown(f);
	KUNIT_EXPECT_GT(test, heads, 0);
	if (!IS_ENABLED(CONFIG_SAFEFETCH_ABLATIONS))
		KUNIT_EXPECT_LE(test, heads, PAGE_SIZE);
}

static void small_scopes_reuse_the_heads(struct kunit *test)
{
	struct sft *f = test->priv;

	open_warm(f);
	safefetch_test_fail_after(0);
	for (int scope = 0; scope < 100; scope++) {
		sft_open(f);
		sft_fetch(f, scope, 64);
		sft_fetch(f, 500, 200);
		sft_fetch(f, scope, 100);
	}
}

static void close_releases_all_but_the_heads(struct kunit *test)
{
	struct sft *f = test->priv;

	open_warm(f);
	for (int scope = 0; scope < 3; scope++) {
		sft_open(f);
		spill(f);
		safefetch_close();
		KUNIT_EXPECT_EQ(test, grown(f), 0);
	}
}

static void request_releases_both_scopes(struct kunit *test)
{
	struct sft *f = test->priv;
	u32 outer;

	open_warm(f);
	spill(f);
	outer = safefetch_request_begin();
	KUNIT_EXPECT_EQ(test, grown(f), 0);
	sft_forget(f);
	spill(f);
	safefetch_request_end(outer);
	KUNIT_EXPECT_EQ(test, grown(f), 0);
}

/* sft_exit() looks at the counters once this thread is gone. */
static void exit_releases_everything(struct kunit *test)
{
	open_warm(test->priv);
	spill(test->priv);
}

static void replay_allocates_nothing(struct kunit *test)
{
	struct sft *f = test->priv;

	open_warm(f);
	sft_fetch(f, 0, f->size);
	safefetch_test_fail_after(0);
	for (size_t at = 0; at < f->size - PAGE_SIZE; at += 999)
		sft_fetch(f, at, PAGE_SIZE);
}

static size_t poisoned_bytes(void)
{
	const u8 *cache = (const u8 *)current->safefetch.workspace;
	size_t count = 0;

	/* The head is in the first half of the workspace. */
	for (size_t at = 0; at < SZ_2K; at++)
		count += cache[at] == POISON_FREE;
	return count;
}

static void no_fetch_returns_poison(struct kunit *test)
{
	struct sft *f = test->priv;

	open_warm(f);
	for (size_t len = 1; len < SZ_4K; len += len / 3 + 1) {
		sft_set(f, "poison", "Y");
		sft_open(f);
		sft_fetch(f, 0, 1024);
		safefetch_close();
		KUNIT_ASSERT_GE(test, poisoned_bytes(), 1024);

		/* Poisoning keeps a scope off the fast paths: the second of these takes them. */
		sft_set(f, "poison", "N");
		sft_open(f);
		sft_fetch(f, 0, 1);
		sft_open(f);
		sft_fetch(f, len, len);
		sft_change(f);
		sft_fetch(f, len / 2, 2 * len);
		KUNIT_ASSERT_NE(test, copy_from_user(f->got, f->user + f->size - len, 2 * len), 0);
		sft_verify(f, f->size - len, f->got, len);
		KUNIT_ASSERT_NULL(test, memchr_inv(f->got + len, 0, len));
	}
}

/* Fetch i has @len + i * @growth bytes at @at + i * @slide. */
static const struct window {
	const char *name;
	int at, slide, len, growth;
} windows[] = {
	{ "apart", 0, 128, 100, 0 },
	{ "sliding up", 0, 100, 1000, 0 },
	{ "sliding down", 20000, -100, 1000, 0 },
	{ "growing up", 0, 0, 100, 100 },
	{ "growing both ways", 10000, -50, 100, 100 },
};
KUNIT_ARRAY_PARAM_DESC(window, windows, name);

static void memory_is_linear(struct kunit *test)
{
	const struct window *window = test->param_value;
	struct sft *f = test->priv;

	open_warm(f);
	for (int i = 0; i < 200; i++)
		sft_fetch(f, window->at + i * window->slide, window->len + i * window->growth);
	KUNIT_EXPECT_GT(test, grown(f), 0);
	KUNIT_EXPECT_LE(test, grown(f), 2 * sft_check(f).bytes + 2 * PAGE_SIZE);
}

static struct kunit_case regions_cases[] = {
	KUNIT_CASE(heads_come_with_the_first_fetch),
	KUNIT_CASE(small_scopes_reuse_the_heads),
	KUNIT_CASE(close_releases_all_but_the_heads),
	KUNIT_CASE(request_releases_both_scopes),
	KUNIT_CASE(exit_releases_everything),
	KUNIT_CASE(replay_allocates_nothing),
	KUNIT_CASE(no_fetch_returns_poison),
	KUNIT_CASE_PARAM(memory_is_linear, window_gen_params),
	{}
};
SFT_SUITE(regions);
