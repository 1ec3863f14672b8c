// SPDX-License-Identifier: GPL-2.0
/* Bytes that are not copied are fingerprinted: a second fetch gets the same ones, or an error. */

#include "readers.h"

#include <linux/prandom.h>

/* Unaligned, and across a page boundary. */
#define AT	(PAGE_SIZE - 5)
#define LEN	(4 * SFT_UNIT)

/* Begin a scope that has only fingerprints of these bytes. */
static void fingerprint(struct sft *f, size_t at, size_t len)
{
	sft_open_full(f);
	sft_fetch_calmly(f, at, len);
	SFT_EXPECT_COUNTED(f, "streamed_budget", 1);
	sft_fold(f);
}

static void every_reader_leaves_a_fingerprint(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open_full(f);
	KUNIT_ASSERT_TRUE(test, sft_read(f, test->param_value, AT, LEN));
	sft_note(f, AT, LEN);
	sft_fold(f);
	sft_fetch_calmly(f, AT, LEN);

	sft_fold(f);
	f->live[AT + LEN - 1]++;
	sft_expect_changed(f, AT, LEN);
}

static void every_reader_checks_a_fingerprint(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	if (reader->extent == SFT_ZEROS)
		memset(f->live + AT, 0, LEN);
	fingerprint(f, AT, LEN);
	KUNIT_EXPECT_TRUE(test, sft_read(f, reader, AT, LEN));

	sft_fold(f);
	f->live[AT + LEN - 1]++;
	KUNIT_EXPECT_LT(test, sft_call(reader, f->got, f->user + AT, LEN), LEN);
	KUNIT_EXPECT_NE(test, f->got[LEN - 1], f->live[AT + LEN - 1]);
	SFT_EXPECT_COUNTED(f, "refused_changed", 1);
}

/* The hash takes 128 bytes at a time, then 16, and pads the rest. */
static void every_part_of_a_block_counts(struct kunit *test)
{
	static const size_t lens[] = { 1, 8, 15, 17, 127, 129, 300, PAGE_SIZE - 1, PAGE_SIZE };
	struct sft *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(lens); i++) {
		const size_t len = lens[i], at = PAGE_SIZE - len;

		for (size_t back = 1; back <= len; back += back) {
			fingerprint(f, at, len);
			f->live[PAGE_SIZE - back] ^= BIT(ilog2(back) % BITS_PER_BYTE);
			sft_expect_changed(f, at, len);
		}
	}
}

static void order_of_the_bytes_counts(struct kunit *test)
{
	struct sft *f = test->priv;
	u64 *words = (u64 *)f->live;

	for (size_t other = 1; other < PAGE_SIZE / sizeof(*words); other *= 2) {
		fingerprint(f, 0, PAGE_SIZE);
		swap(words[0], words[other]);
		sft_expect_changed(f, 0, 1);
	}
}

/* The first fetch is of FIRST_LEN bytes at FIRST_AT. */
#define FIRST_AT	1000
#define FIRST_LEN	(2 * PAGE_SIZE)
#define FIRST_END	(FIRST_AT + FIRST_LEN)

static const struct overlap {
	const char *name;
	size_t at, len;
} overlaps[] = {
	{ "one byte", 5000, 1 },
	{ "inside a block", 5000, 100 },
	{ "across two blocks", PAGE_SIZE - 3, 8 },
	{ "the first byte, from before", 10, FIRST_AT - 9 },
	{ "the last byte, and on", FIRST_END - 1, 2 * PAGE_SIZE },
	{ "the same", FIRST_AT, FIRST_LEN },
	{ "all around", 0, SFT_SIZE },
};
KUNIT_ARRAY_PARAM_DESC(overlap, overlaps, name);

static void overlap_is_checked_and_the_rest_is_live(struct kunit *test)
{
	const struct overlap *second = test->param_value;
	const size_t end = second->at + second->len;
	const size_t victims[] = {
		second->at, max(second->at, FIRST_AT), min(end, FIRST_END) - 1, end - 1,
	};
	struct sft *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(victims); i++) {
		fingerprint(f, FIRST_AT, FIRST_LEN);
		f->live[FIRST_AT - 1]++;
		f->live[FIRST_END]++;
		sft_fetch_calmly(f, second->at, second->len);

		/* The second fetch has recorded what the first had not. */
		sft_fold(f);
		f->live[victims[i]]++;
		sft_expect_changed(f, second->at, second->len);
	}
}

static void random_fetches_without_a_race(struct kunit *test)
{
	struct sft *f = test->priv;
	struct rnd_state random;

	sft_use_form(f);
	prandom_seed_state(&random, 1);
	for (int order = 1; order <= 13; order += 3) {
		sft_open_full(f);
		for (int step = 0; step < 200; step++) {
			size_t len = 1 + prandom_u32_state(&random) % BIT(order);

			sft_fetch_calmly(f, prandom_u32_state(&random) % (f->size - len), len);
		}
		sft_fetch_calmly(f, 0, f->size);
		KUNIT_EXPECT_GT(test, sft_check(f).hashed, f->size / 2);
	}
}

/* So a run of small fetches costs one hash, and delivers the bytes that were hashed. */
static void checked_block_is_kept(struct kunit *test)
{
	struct sft *f = test->priv;

	fingerprint(f, 0, PAGE_SIZE);
	sft_fetch(f, 0, 1);
	for (size_t at = 1; at < PAGE_SIZE; at++)
		sft_fetch_calmly(f, at, 1);
}

static void copies_among_fingerprints_still_replay(struct kunit *test)
{
	static const char *const readers[] = { "copy_from_user", "copy_from_iter" };
	struct sft *f = test->priv;

	sft_set(f, "bulk_budget", "0");
	sft_set(f, "iter_budget", "0");
	for (int i = 0; i < ARRAY_SIZE(readers); i++) {
		sft_open(f);
		sft_fetch(f, SZ_4K, 100);
		KUNIT_EXPECT_TRUE(test, sft_read(f, sft_reader(f, readers[i]), 0, f->size));
		SFT_EXPECT_COUNTED(f, "streamed_budget", 1);
		sft_freeze(f, 0, f->size);

		sft_fetch(f, SZ_4K, 100);
		sft_expect_changed(f, SZ_4K, 101);
		sft_expect_kept(f, SZ_4K, 100);
	}
}

/* A caller gets one guess at the key for each scope. */
static void changing_back_is_too_late(struct kunit *test)
{
	struct sft *f = test->priv;

	fingerprint(f, 0, 2 * PAGE_SIZE);
	f->live[0]++;
	sft_expect_changed(f, 0, 1);
	f->live[0]--;
	KUNIT_EXPECT_EQ(test, copy_from_user(f->got, f->user, 1), 1);
	KUNIT_EXPECT_EQ(test, copy_from_user(f->got, f->user + PAGE_SIZE, 1), 1);
	SFT_EXPECT_COUNTED(f, "refused_again", 2);

	sft_open(f);
	sft_fetch(f, 0, 2 * PAGE_SIZE);
}

static void fault_in_the_first_fetch_is_a_short_count(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open_full(f);
	for (int pass = 0; pass < 2; pass++) {
		KUNIT_EXPECT_EQ(test, copy_from_user(f->got, f->user + 77, f->size), 77);
		sft_verify(f, 77, f->got, f->size - 77);
		sft_note(f, 77, f->size - 77);
		sft_fold(f);
	}
	KUNIT_EXPECT_FALSE(test, safefetch_refused());
	f->live[f->size - 1]++;
	sft_expect_changed(f, f->size - 1, 1);
}

/* Not a refusal, since the caller may fault the page in and try again. */
static void fault_in_the_second_fetch_is_a_short_count(struct kunit *test)
{
	struct sft *f = test->priv;
	const struct sft_reader *atomic = sft_reader(f, "__copy_from_user_inatomic");

	for (int same = 0; same <= 1; same++) {
		sft_map(f, 2 * PAGE_SIZE);
		if (same)
			memset(f->live + PAGE_SIZE, 0, PAGE_SIZE);
		fingerprint(f, AT, LEN);

		sft_mmap(f, f->user + PAGE_SIZE, PAGE_SIZE, PROT_READ);
		KUNIT_EXPECT_EQ(test, sft_call(atomic, f->got, f->user + AT, LEN), PAGE_SIZE - AT);
		sft_verify(f, AT, f->got, PAGE_SIZE - AT);
		KUNIT_EXPECT_FALSE(test, safefetch_refused());
		if (same)
			sft_fetch(f, AT, LEN);
		else
			sft_expect_changed(f, AT, LEN);
	}
}

/* Once a scope has its windows, only the index needs memory. */
static void stands_in_for_a_copy_without_memory(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_set(f, "tree_threshold", "63");
	sft_set(f, "iter_budget", "0");
	sft_open(f);
	KUNIT_ASSERT_TRUE(test, sft_read(f, sft_reader(f, "copy_from_iter"), 0, PAGE_SIZE));
	safefetch_test_fail_after(0);
	sft_fetch_calmly(f, 0, f->size);
	SFT_EXPECT_COUNTED(f, "streamed_nomem", 1);
	sft_fetch_calmly(f, 0, f->size);

	f->live[PAGE_SIZE]++;
	sft_expect_changed(f, 0, f->size);
}

static void once_checks_what_is_fingerprinted(struct kunit *test)
{
	struct sft *f = test->priv;

	fingerprint(f, AT, LEN);
	sft_change(f);
	KUNIT_EXPECT_EQ(test, safefetch_once(copy_from_user(f->got, f->user + AT, LEN)), LEN);
	SFT_EXPECT_COUNTED(f, "refused_changed", 1);
}

static struct kunit_case fingerprints_cases[] = {
	KUNIT_CASE_PARAM(every_reader_leaves_a_fingerprint, sft_each_reader),
	KUNIT_CASE_PARAM(every_reader_checks_a_fingerprint, sft_each_reader),
	KUNIT_CASE(every_part_of_a_block_counts),
	KUNIT_CASE(order_of_the_bytes_counts),
	KUNIT_CASE_PARAM(overlap_is_checked_and_the_rest_is_live, overlap_gen_params),
	KUNIT_CASE_PARAM(random_fetches_without_a_race, sft_each_form),
	KUNIT_CASE(checked_block_is_kept),
	KUNIT_CASE(copies_among_fingerprints_still_replay),
	KUNIT_CASE(changing_back_is_too_late),
	KUNIT_CASE(fault_in_the_first_fetch_is_a_short_count),
	KUNIT_CASE(fault_in_the_second_fetch_is_a_short_count),
	KUNIT_CASE(stands_in_for_a_copy_without_memory),
	KUNIT_CASE(once_checks_what_is_fingerprinted),
	{}
};
SFT_SUITE(fingerprints);
