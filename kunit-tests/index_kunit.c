// SPDX-License-Identifier: GPL-2.0
/* The two forms of the index, and the check of their invariants. */

#include "fixture.h"

static void converts_past_the_threshold(struct kunit *test)
{
	static const unsigned int thresholds[] = { 0, 1, 8, 63 };
	struct sft *f = test->priv;
	char text[12];

	for (int i = 0; i < ARRAY_SIZE(thresholds); i++) {
		const unsigned int threshold = thresholds[i];

		snprintf(text, sizeof(text), "%u", threshold);
		sft_set(f, "tree_threshold", text);
		sft_open(f);
		for (unsigned int ranges = 1; ranges <= threshold + 2; ranges++) {
			sft_fetch(f, ranges * 8, 4);
			KUNIT_ASSERT_EQ(test, sft_check(f).height != 0, ranges > threshold);
		}
		sft_fetch(f, 0, (threshold + 4) * 8);
		SFT_EXPECT_COUNTED(f, "conversions", 1);
	}
}

static void next_scope_starts_as_a_list(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_set(f, "tree_threshold", "2");
	for (int scope = 0; scope < 3; scope++) {
		sft_open(f);
		sft_fetch(f, 0, 4);
		KUNIT_EXPECT_EQ(test, sft_check(f).height, 0);
		for (int i = 1; i < 4; i++)
			sft_fetch(f, i * 8, 4);
		KUNIT_EXPECT_GT(test, sft_check(f).height, 0);
	}
}

#define RANGES	1024

/* Range i is at position i * stride, modulo a power of two. */
static const struct order {
	const char *name;
	unsigned int stride;
} orders[] = {
	{ "ascending", 1 },
	{ "descending", RANGES - 1 },
	{ "two streams", RANGES / 2 + 1 },
	{ "scattered", 633 },
};
KUNIT_ARRAY_PARAM_DESC(order, orders, name);

static void tree_stays_shallow(struct kunit *test)
{
	const struct order *order = test->param_value;
	struct sft *f = test->priv;

	sft_set(f, "tree_threshold", "8");
	sft_set(f, "meta_buffer", "512");
	sft_map(f, RANGES * 4);
	sft_open(f);
	for (unsigned int i = 0; i < RANGES; i++)
		sft_fetch(f, i * order->stride % RANGES * 4, 2);
	KUNIT_EXPECT_GT(test, sft_check(f).height, 1);
	KUNIT_EXPECT_LE(test, sft_check(f).height, ilog2(RANGES));

	sft_fetch(f, 0, f->size);
	KUNIT_EXPECT_EQ(test, sft_check(f).bytes, f->size);
	sft_fetch(f, 0, f->size);
}

static void check_rejects_corruption(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_use_form(f);
	for (int how = SAFEFETCH_CORRUPT_NOTHING; how <= SAFEFETCH_CORRUPT_LENGTH; how++) {
		const bool sound = how == SAFEFETCH_CORRUPT_NOTHING;

		/* The victim is first in the index, and last in the data region. */
		sft_open(f);
		for (int i = 4; i--;)
			sft_fetch(f, i * 64, 32);
		KUNIT_EXPECT_EQ_MSG(test, safefetch_test_corrupt(how, f->user).sound, sound,
				    "corruption %d", how);
		KUNIT_EXPECT_EQ(test, safefetch_test_check().sound, sound);
	}
}

#define MILLION	SZ_1M

static size_t scattered(size_t i)
{
	return i * 648055 % MILLION * 2;
}

/* Fetch every other byte until a fetch fails, and return how many succeeded. */
static size_t fetch_scattered(struct sft *f)
{
	size_t done;
	u8 byte;

	sft_map(f, 2 * MILLION);
	sft_open(f);
	for (done = 0; done < MILLION; done++) {
		const size_t at = scattered(done);

		if (get_user(byte, f->user + at))
			break;
		sft_verify(f, at, &byte, 1);
		f->known[at] = true;
		f->frozen[at] = byte;
		if (!(done % SZ_4K))
			cond_resched();
	}
	KUNIT_ASSERT_EQ(f->test, sft_check(f).bytes, done);

	/* The scope may be refused, and then only a probe can have its bytes. */
	sft_change(f);
	for (size_t i = 0; i < done; i += 17) {
		int error;

		safefetch_probe(error = get_user(byte, f->user + scattered(i)));
		KUNIT_ASSERT_EQ(f->test, error, 0);
		sft_verify(f, scattered(i), &byte, 1);
	}
	return done;
}

static void million_bytes_end_well(struct kunit *test)
{
	struct sft *f = test->priv;
	size_t done = fetch_scattered(f);

	SFT_EXPECT_COUNTED(f, "refused_control", done < MILLION);
	KUNIT_EXPECT_LE(test, sft_counted(f, "memory_bytes"), SZ_64M + SZ_128K);
}

static void million_bytes_meet_the_budget(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_set(f, "control_budget", "128K");
	KUNIT_EXPECT_LT(test, fetch_scattered(f), SZ_128K);
	SFT_EXPECT_COUNTED(f, "refused_control", 1);
}

static struct kunit_case index_cases[] = {
	KUNIT_CASE(converts_past_the_threshold),
	KUNIT_CASE(next_scope_starts_as_a_list),
	KUNIT_CASE_PARAM(tree_stays_shallow, order_gen_params),
	KUNIT_CASE_PARAM(check_rejects_corruption, sft_each_form),
	KUNIT_CASE_SLOW(million_bytes_end_well),
	KUNIT_CASE(million_bytes_meet_the_budget),
	{}
};
SFT_SUITE(index);
