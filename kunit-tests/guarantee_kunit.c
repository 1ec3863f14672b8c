// SPDX-License-Identifier: GPL-2.0
/* The guarantee: a scope reads the same value wherever it has read before. */

#include "fixture.h"

#include <linux/prandom.h>

static void second_fetch_gets_first_bytes(struct kunit *test)
{
	struct sft *f = test->priv;
	u32 __user *word = (u32 __user *)f->user;
	u32 first, second;

	safefetch_open();
	*(u32 *)f->live = 1;
	KUNIT_ASSERT_EQ(test, get_user(first, word), 0);
	*(u32 *)f->live = 2;
	KUNIT_ASSERT_EQ(test, get_user(second, word), 0);
	safefetch_close();

	KUNIT_EXPECT_EQ(test, first, 1);
	KUNIT_EXPECT_EQ(test, second, 1);
	KUNIT_EXPECT_EQ(test, *(u32 *)f->live, 2);
}

static void neighbours_stay_live(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	sft_fetch(f, 67, 3);
	sft_fetch(f, 0, 128);
}

static void replay_outlives_the_page(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	sft_fetch(f, 100, 2 * PAGE_SIZE);

	sft_mmap(f, f->user, f->size, PROT_READ);
	sft_fetch(f, 100, 2 * PAGE_SIZE);
}

static void empty_fetch_records_nothing(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	sft_fetch(f, 8, 0);
	sft_fetch(f, f->size, 0);
	KUNIT_EXPECT_EQ(test, sft_check(f).ranges, 0);
	sft_fetch(f, 0, 16);
	sft_fetch(f, 8, 0);
	sft_fetch(f, 0, 16);
}

static void fetches_are_counted(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	sft_fetch(f, 0, 10);
	sft_fetch(f, 2, 4);
	sft_fetch(f, 0, 10);
	sft_fetch(f, 5, 20);
	SFT_EXPECT_COUNTED(f, "fetches", 4);
	SFT_EXPECT_COUNTED(f, "bytes", 44);
	SFT_EXPECT_COUNTED(f, "hits", 2);
	SFT_EXPECT_COUNTED(f, "partial_hits", 1);
}

/* Enough for a fetch to span two cached ranges, with gaps on all sides. */
#define CELLS	5

/* Cache the cells in @cached, and fetch those from @first to @last. */
static void try_geometry(struct sft *f, size_t cell, unsigned long cached, int first, int last)
{
	const size_t base = PAGE_SIZE - 2 * cell - 1;

	sft_open(f);
	/* Downwards, or neighbours would be recorded as one range. */
	for (int i = CELLS; i--;) {
		if (cached & BIT(i))
			sft_fetch(f, base + i * cell, cell);
	}
	sft_fetch(f, base + first * cell, (last - first + 1) * cell);
	KUNIT_ASSERT_EQ(f->test, sft_check(f).bytes,
			hweight_long(cached | GENMASK(last, first)) * cell);

	/* Begin and end inside the ranges, then beyond them. */
	sft_fetch(f, base + first * cell + cell / 2, (last - first) * cell + 1);
	sft_fetch(f, base - 1, CELLS * cell + 2);
}

static void every_overlap(struct kunit *test)
{
	/* Ranges that are merged, that are not, and that outgrow the head buffer. */
	static const size_t cells[] = { 1, 24, 600 };
	struct sft *f = test->priv;

	sft_use_form(f);
	sft_map(f, 2 * PAGE_SIZE);
	for (int i = 0; i < ARRAY_SIZE(cells); i++)
		for (unsigned long cached = 0; cached < BIT(CELLS); cached++)
			for (int first = 0; first < CELLS; first++)
				for (int last = first; last < CELLS; last++)
					try_geometry(f, cells[i], cached, first, last);
}

static void a_change_of_any_fetched_byte_and_no_other_is_counted(struct kunit *test)
{
	struct sft *f = test->priv;

	for (size_t len = 1; len <= 100; len++) {
		sft_open(f);
		sft_fetch_calmly(f, 1, len);
		for (size_t at = 0; at <= len + 1; at++) {
			sft_mark(f);
			f->live[at] ^= 1;
			KUNIT_ASSERT_EQ(test, copy_from_user(f->got, f->user + 1, len), 0);
			f->live[at] ^= 1;
			SFT_EXPECT_COUNTED(f, "prevented", at >= 1 && at <= len);
		}
	}
}

static void random_fetches(struct kunit *test)
{
	struct sft *f = test->priv;
	struct rnd_state random;

	sft_use_form(f);
	prandom_seed_state(&random, 1);
	for (int order = 1; order <= 13; order += 3) {
		sft_open(f);
		for (int step = 0; step < 200; step++) {
			size_t len = 1 + prandom_u32_state(&random) % BIT(order);

			sft_fetch(f, prandom_u32_state(&random) % (f->size - len), len);
		}
		sft_fetch(f, 0, f->size);
	}
}

static struct kunit_case guarantee_cases[] = {
	KUNIT_CASE(second_fetch_gets_first_bytes),
	KUNIT_CASE(neighbours_stay_live),
	KUNIT_CASE(replay_outlives_the_page),
	KUNIT_CASE(empty_fetch_records_nothing),
	KUNIT_CASE(fetches_are_counted),
	KUNIT_CASE(a_change_of_any_fetched_byte_and_no_other_is_counted),
	KUNIT_CASE_PARAM(every_overlap, sft_each_form),
	KUNIT_CASE_PARAM(random_fetches, sft_each_form),
	{}
};
SFT_SUITE(guarantee);
