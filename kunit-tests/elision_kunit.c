// SPDX-License-Identifier: GPL-2.0
/* Iterator data goes unrecorded only if nothing can fetch it again. */

#include "fixture.h"

struct span {
	size_t at, len;
};

/*
 * One segment makes an iterator of one buffer. If any is @elided, only those
 * with a bit in @shared are recorded. The others differ from them in size.
 */
static const struct decision {
	const char *name;
	bool elided;
	struct span segments[4], cached;
	unsigned int shared;
	bool ungranted, unaudited, off;
} decisions[] = {
	{ "one buffer", true, { { 100, 5000 } } },
	{ "one buffer, not granted", false, { { 100, 5000 } }, .ungranted = true },
	{ "one buffer, sink not audited", false, { { 100, 5000 } }, .unaudited = true },
	{ "one buffer, elide=0", false, { { 100, 5000 } }, .off = true },
	{ "one buffer, just after cached bytes", true, { { 100, 50 } }, { 90, 10 } },
	{ "one buffer, just before cached bytes", true, { { 100, 50 } }, { 150, 10 } },
	{ "one buffer, first byte cached", false, { { 100, 50 } }, { 90, 11 } },
	{ "one buffer, last byte cached", false, { { 100, 50 } }, { 149, 10 } },
	{ "one buffer, middle cached", false, { { 100, 50 } }, { 120, 1 } },
	{ "ascending", true, { { 100, 50 }, { 150, 50 }, { 300, 50 } } },
	{ "descending", true, { { 300, 50 }, { 150, 50 }, { 100, 50 } } },
	{ "unordered", true, { { 100, 50 }, { 300, 50 }, { 150, 150 } } },
	{ "empty segment inside another", true, { { 100, 50 }, { 120, 0 }, { 300, 50 } } },
	{ "segments, not granted", false, { { 100, 50 }, { 300, 50 } }, .ungranted = true },
	{ "segments, elide=0", false, { { 100, 50 }, { 300, 50 } }, .off = true },
	{ "cached bytes between segments", true, { { 100, 50 }, { 300, 50 } }, { 150, 150 } },
	{ "cached byte in a later segment", true, { { 100, 5 }, { 300, 50 } }, { 349, 1 }, BIT(1) },
	{ "the same segment twice", false, { { 100, 50 }, { 100, 50 } } },
	{ "one byte shared", false, { { 100, 50 }, { 149, 50 } } },
	{ "first and last overlap", true, { { 100, 50 }, { 300, 5 }, { 60, 41 } },
	  .shared = 0b101 },
	{ "one inside another", true, { { 100, 500 }, { 700, 50 }, { 200, 1 } }, .shared = 0b101 },
	{ "separator twice", true, { { 10, 2 }, { 100, 5000 }, { 10, 2 } }, .shared = 0b101 },
};
KUNIT_ARRAY_PARAM_DESC(decision, decisions, name);

static void offer(struct iov_iter *iter)
{
	safefetch_iter_grant(iter);
	safefetch_iter_elide(iter);
}

static void decides(struct kunit *test)
{
	const struct decision *decision = test->param_value;
	const struct span *spans = decision->segments;
	struct iovec iov[ARRAY_SIZE(decision->segments)];
	struct sft *f = test->priv;
	size_t count, total = 0;
	struct iov_iter iter;

	for (count = 0; spans[count].at; count++) {
		iov[count] = (struct iovec){ f->user + spans[count].at, spans[count].len };
		total += spans[count].len;
	}
	if (count == 1)
		iter = sft_source(iov->iov_base, total);
	else
		iov_iter_init(&iter, ITER_SOURCE, iov, count, total);

	/* What the last scope cached has no bearing. */
	sft_set(f, "elide", decision->off ? "0" : "1");
	sft_open(f);
	sft_fetch(f, 0, 1000);
	sft_open(f);
	if (decision->cached.len)
		sft_fetch(f, decision->cached.at, decision->cached.len);

	if (!decision->ungranted)
		safefetch_iter_grant(&iter);
	if (!decision->unaudited)
		safefetch_iter_elide(&iter);

	for (size_t i = 0; i < count; i++) {
		const bool recorded = !decision->elided || (decision->shared & BIT(i));

		KUNIT_ASSERT_EQ(test, copy_from_iter(f->got, spans[i].len, &iter), spans[i].len);
		sft_verify(f, spans[i].at, f->got, spans[i].len);
		sft_freeze(f, spans[i].at, recorded ? spans[i].len : 0);
	}
	SFT_EXPECT_COUNTED(f, "iter_elided", decision->elided);
	KUNIT_EXPECT_EQ(test, !sft_counted(f, "iter_copied"),
			decision->elided && !decision->shared);

	for (size_t i = 0; i < count; i++)
		sft_fetch(f, spans[i].at, spans[i].len);
}

/* An io_uring request offers what is left of its iterator at each retry. */
static void a_vector_is_searched_once_and_only_if_it_is_read(struct kunit *test)
{
	struct sft *f = test->priv;
	const size_t count = 100;
	struct iovec *iov = kunit_kcalloc(test, count, sizeof(*iov), GFP_KERNEL);
	struct iov_iter iter;

	KUNIT_ASSERT_NOT_NULL(test, iov);
	for (size_t i = 0; i < count; i++)
		iov[i] = i % 2 ? (struct iovec){ f->user + 1000 + i * 37 % 100 * 64, 64 } :
				 (struct iovec){ f->user + i % 10, 1 };
	iov_iter_init(&iter, ITER_SOURCE, iov, count, iov_length(iov, count));

	sft_set(f, "elide", "1");
	sft_open(f);
	offer(&iter);
	SFT_EXPECT_COUNTED(f, "iter_elided", 0);
	for (int retry = 1; retry <= 2; retry++) {
		offer(&iter);
		KUNIT_EXPECT_EQ(test, copy_from_iter(f->got, 25 * 65, &iter), 25 * 65);
		SFT_EXPECT_COUNTED(f, "iter_elided", retry);
		KUNIT_EXPECT_EQ(test, sft_check(f).bytes, 5);
		safefetch_restart();
		/* Another search would need memory. */
		safefetch_test_fail_after(0);
	}
	safefetch_test_fail_after(-1);
}

/*
 * Offer @count unordered segments, read them, and return how many bytes are recorded.
 * Segment @alias, if there is one, is the last byte of the first. Only @allowed
 * allocations succeed in the decision.
 */
static size_t read_many(struct sft *f, size_t count, size_t alias, int allowed)
{
	u8 got[16];
	struct iovec *iov = (struct iovec *)f->got;
	struct iov_iter iter;

	for (size_t i = 0; i < count; i++)
		iov[i] = (struct iovec){ f->user + (i + 7) * 633 % UIO_MAXIOV * 16, 16 };
	if (alias < count)
		iov[alias] = (struct iovec){ iov[0].iov_base + 15, 1 };
	iov_iter_init(&iter, ITER_SOURCE, iov, count, iov_length(iov, count));

	sft_open_cold(f);
	safefetch_test_fail_after(allowed);
	offer(&iter);
	safefetch_hooks_iter(&iter);
	safefetch_test_fail_after(-1);

	for (size_t i = 0; i < count; i++) {
		const size_t len = iov[i].iov_len, at = (u8 __user *)iov[i].iov_base - f->user;

		KUNIT_ASSERT_EQ(f->test, copy_from_iter(got, len, &iter), len);
		sft_verify(f, at, got, len);
		if (!i)
			sft_freeze(f, at + 15, 1);
	}
	return sft_check(f).bytes;
}

static void many_unordered_segments(struct kunit *test)
{
	static const size_t counts[] = { 4, 8, 9, 100, UIO_MAXIOV };
	struct sft *f = test->priv;

	sft_set(f, "elide", "1");
	for (int i = 0; i < ARRAY_SIZE(counts); i++) {
		const size_t count = counts[i];

		KUNIT_EXPECT_EQ_MSG(test, read_many(f, count, count, -1), 0, "%zu", count);
		/* Some segments are taken for the first, which is recorded whole. */
		for (size_t alias = count - 1; alias; alias /= 2)
			KUNIT_EXPECT_LE_MSG(test, read_many(f, count, alias, -1), 64 + count * 4,
					    "%zu of %zu", alias, count);
	}
}

static void no_memory_hides_no_alias(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_set(f, "elide", "1");
	for (int allowed = 0; allowed < 3; allowed++)
		KUNIT_EXPECT_GT(test, read_many(f, UIO_MAXIOV, UIO_MAXIOV - 1, allowed), 0);
}

/* A second sink, such as the fallback of a direct write, does not reopen the question. */
static void decision_is_made_once(struct kunit *test)
{
	struct sft *f = test->priv;
	struct iov_iter iter = sft_source(f->user, 100);

	sft_set(f, "elide", "1");
	sft_open(f);
	sft_fetch(f, 0, 10);
	offer(&iter);
	KUNIT_ASSERT_EQ(test, copy_from_iter(f->got, 50, &iter), 50);
	sft_freeze(f, 0, 50);

	safefetch_iter_elide(&iter);
	SFT_EXPECT_COUNTED(f, "iter_elided", 0);
	iov_iter_revert(&iter, 50);
	KUNIT_ASSERT_EQ(test, copy_from_iter(f->got, 100, &iter), 100);
	sft_verify(f, 0, f->got, 100);
}

static void write_to_a_pipe_needs_no_cache(struct kunit *test)
{
	struct sft *f = test->priv;
	struct file *ends[2];

	sft_pipe(f, ends);
	sft_set(f, "elide", "1");
	sft_set(f, "iter_budget", "0");
	sft_set(f, "strict", "1");
	sft_open(f);
	KUNIT_ASSERT_EQ(test, vfs_write(ends[1], f->user, f->size, NULL), f->size);
	SFT_EXPECT_COUNTED(f, "iter_elided", 1);
	KUNIT_EXPECT_EQ(test, sft_check(f).bytes, 0);

	KUNIT_ASSERT_EQ(test, kernel_read(ends[0], f->got, f->size, NULL), f->size);
	sft_verify(f, 0, f->got, f->size);
}

static struct kunit_case elision_cases[] = {
	KUNIT_CASE_PARAM(decides, decision_gen_params),
	KUNIT_CASE(many_unordered_segments),
	KUNIT_CASE(a_vector_is_searched_once_and_only_if_it_is_read),
	KUNIT_CASE(no_memory_hides_no_alias),
	KUNIT_CASE(decision_is_made_once),
	KUNIT_CASE(write_to_a_pipe_needs_no_cache),
	{}
};
SFT_SUITE(elision);
