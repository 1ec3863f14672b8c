// SPDX-License-Identifier: GPL-2.0
/* Any read primitive replays what any other has fetched. */

#include "readers.h"

/* Unaligned, and across a page boundary. */
#define AT	(PAGE_SIZE - 5)
#define LONG	(160 * SFT_UNIT)

static void fill(struct sft *f, size_t len, bool zeros)
{
	if (zeros)
		memset(f->live + AT, 0, len);
	else
		sft_change(f);
}

/* Memory turns from zeros to other bytes or back, which every reader can tell. */
static void try_pair(struct sft *f, const struct sft_reader *first,
		     const struct sft_reader *second, size_t len, bool zeros)
{
	u8 *want = f->got + PAGE_SIZE;
	u8 __user *from = f->user + AT;
	struct kunit *test = f->test;

	fill(f, len, zeros);
	KUNIT_ASSERT_EQ(test, sft_call(second, want, from, len), len);

	safefetch_open();
	KUNIT_ASSERT_EQ(test, sft_call(first, f->got, from, len), len);
	sft_check(f);
	fill(f, len, !zeros);
	memset(f->got, 0xff, len);
	KUNIT_ASSERT_EQ(test, sft_call(second, f->got, from, len), len);
	sft_check(f);
	safefetch_close();
	KUNIT_ASSERT_FALSE_MSG(test, memcmp(f->got, want, len),
			       "%s did not replay %zu bytes", second->name, len);

	KUNIT_ASSERT_EQ(test, sft_call(second, f->got, from, len), len);
	KUNIT_ASSERT_TRUE_MSG(test, memcmp(f->got, want, len),
			      "%s cannot see the change", second->name);
}

static void every_reader_replays(struct kunit *test)
{
	const struct sft_reader *first = test->param_value;
	struct sft *f = test->priv;

	sft_map(f, 2 * PAGE_SIZE);
	for (const struct sft_reader *second = sft_readers; second->name; second++) {
		/* Words are fetched one by one, so more of them would show nothing new. */
		size_t most = first->word || second->word ? SFT_UNIT : LONG;

		for (size_t len = SFT_UNIT; len <= most; len += LONG - SFT_UNIT) {
			if (first->extent != SFT_ZEROS)
				try_pair(f, first, second, len, false);
			if (first->extent != SFT_STRING)
				try_pair(f, first, second, len, true);
		}
	}
}

/* Some bytes are cached beforehand, and the bytes on either side never are. */
static void fills_the_gaps_and_no_more(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	sft_open(f);
	for (size_t at = AT + 1; at < AT + 3 * SFT_UNIT; at += 11) {
		if (reader->extent == SFT_ZEROS)
			memset(f->live + at, 0, 2);
		sft_fetch(f, at, 2);
	}
	KUNIT_ASSERT_TRUE(test, sft_read(f, reader, AT, 3 * SFT_UNIT));
	sft_freeze(f, AT, 3 * SFT_UNIT);
	sft_fetch(f, AT - SFT_UNIT, 5 * SFT_UNIT);
}

static struct kunit_case matrix_cases[] = {
	KUNIT_CASE_PARAM(every_reader_replays, sft_each_reader),
	KUNIT_CASE_PARAM(fills_the_gaps_and_no_more, sft_each_reader),
	{}
};
SFT_SUITE(matrix);
