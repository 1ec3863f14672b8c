// SPDX-License-Identifier: GPL-2.0
/* Double-fetch bugs that Linux has had, each reduced to its order of fetches. */

#include "fixture.h"

#include <linux/delay.h>

enum op {
	END,
	GET,		/* get_user() of 2 or 4 bytes */
	COPY,		/* copy_from_user() */
	ZEROS,		/* check_zeroed_user() of bytes that are zero */
	STRING,		/* strnlen_user() of a string that fills the bytes */
	FOLLOW,		/* fetch a pointer to the next page, and go on from there */
	SLEEP,
};

/* Memory changes after every step. */
struct step {
	enum op op;
	size_t at, len;
};

static const struct shape {
	const char *name;
	struct step steps[10];
	size_t size;
} shapes[] = {
	{ "scalar, then the block around it (CVE-2016-6516)",
	  { { GET, 16, 2 }, { COPY, 0, 24 + 3 * 32 } } },
	{ "scalar, zero-checked tail, block (sched_copy_attr)",
	  { { GET, 0, 4 }, { ZEROS, 56, 200 }, { COPY, 0, 256 } } },
	{ "header, then a superset (CVE-2016-6480)",
	  { { COPY, 0, 32 }, { COPY, 0, 512 } } },
	{ "the same, through a fetched pointer (CVE-2016-6130)",
	  { { FOLLOW, 8, 8 }, { COPY, 0, 8 }, { COPY, 0, 4000 } } },
	{ "the same, with 4 MiB (ND_CMD_CALL)",
	  { { COPY, 0, 64 }, { COPY, 0, SZ_4M } }, SZ_4M },
	{ "the same, across a sleep (CVE-2020-12652)",
	  { { COPY, 0, 12 }, { SLEEP }, { COPY, 0, 88 } } },
	{ "two passes over a chain (compat cmsghdr)",
	  { { GET, 0, 4 }, { GET, 16, 4 }, { GET, 56, 4 },
	    { GET, 0, 4 }, { COPY, 4, 12 }, { GET, 16, 4 }, { COPY, 20, 36 },
	    { GET, 56, 4 }, { COPY, 60, 20 } } },
	{ "a length, then two passes in chunks (CVE-2016-6136)",
	  { { STRING, 0, 9000 },
	    { COPY, 0, 7500 }, { COPY, 7500, 1500 },
	    { COPY, 0, 3750 }, { COPY, 3750, 3750 }, { COPY, 7500, 1500 } } },
};
KUNIT_ARRAY_PARAM_DESC(shape, shapes, name);

/* Put there what the step is meant to find. */
static void stage(struct sft *f, const struct step *step, size_t at)
{
	u8 __user *next_page = f->user + PAGE_SIZE;

	if (step->op == ZEROS)
		memset(f->live + at, 0, step->len);
	else if (step->op == STRING)
		f->live[at + step->len - 1] = '\0';
	else if (step->op == FOLLOW)
		memcpy(f->live + at, &next_page, sizeof(next_page));
}

/* Returns whether the fetch succeeded. Whatever it delivered must be right. */
static bool fetch(struct sft *f, const struct step *step, size_t at)
{
	u8 __user *from = f->user + at;
	size_t done = step->len;
	long result;

	switch (step->op) {
	case GET:
		if (step->len == 2 ? get_user(*(u16 *)f->got, (u16 __user *)from) :
				     get_user(*(u32 *)f->got, (u32 __user *)from))
			return false;
		break;
	case ZEROS:
		result = check_zeroed_user(from, step->len);
		KUNIT_ASSERT_TRUE(f->test, result == 1 || result == -EFAULT);
		return result == 1;
	case STRING:
		result = strnlen_user(from, f->size);
		KUNIT_ASSERT_TRUE(f->test, result == step->len || !result);
		return result;
	default:
		done -= copy_from_user(f->got, from, step->len);
	}
	sft_verify(f, at, f->got, done);
	return done == step->len;
}

/* Begin with a copy of the first @lead bytes, unless that is zero. */
static bool lead_in(struct sft *f, size_t lead)
{
	const struct shape *shape = f->test->param_value;
	bool fetched;

	if (!lead)
		return true;
	for (const struct step *step = shape->steps; step->op; step++)
		stage(f, step, step->at);
	fetched = fetch(f, &(struct step){ COPY, 0, lead }, 0);
	sft_freeze(f, 0, lead);
	return fetched;
}

/* Run the shape, and return the number of fetches that failed. */
static int run(struct sft *f, size_t lead)
{
	const struct shape *shape = f->test->param_value;
	int failures = !lead_in(f, lead);
	size_t base = 0;

	for (const struct step *step = shape->steps; step->op; step++) {
		const size_t at = base + step->at;

		if (step->op == SLEEP) {
			usleep_range(10, 20);
			continue;
		}
		stage(f, step, at);
		failures += !fetch(f, step, at);
		sft_freeze(f, at, step->len);
		if (step->op == FOLLOW)
			base = PAGE_SIZE;
	}
	return failures;
}

static struct sft *set_up(struct kunit *test)
{
	const struct shape *shape = test->param_value;
	struct sft *f = test->priv;

	if (shape->size)
		sft_map(f, shape->size);
	sft_open(f);
	return f;
}

static void alone(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run(set_up(test), 0), 0);
}

static void after_a_fetch_of_8k(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run(set_up(test), SZ_8K), 0);
}

static void with_the_iterator_budget_spent(struct kunit *test)
{
	struct sft *f = set_up(test);
	struct iov_iter iter = sft_source(sft_mmap(f, NULL, SZ_128K, PROT_READ), SZ_128K);

	sft_set(f, "iter_budget", "16K");
	for (size_t lead = 0; lead <= SZ_8K; lead += SZ_8K) {
		sft_open(f);
		/* In small pieces, which leave no room in any buffer. */
		while (!sft_counted(f, "streamed_budget"))
			KUNIT_ASSERT_EQ(test, copy_from_iter(f->got, 64, &iter), 64);
		KUNIT_EXPECT_EQ(test, run(f, lead), 0);
	}
}

/* Fail the first allocation, then the second, and so on until the shape needs no more. */
static void fail_each_allocation(struct sft *f, size_t lead)
{
	/* Only the 4 MiB shape allocates over and over, and its every run is slow. */
	const int dense = f->size > SFT_SIZE ? 4 : INT_MAX;

	for (int allowed = 0; ; allowed = allowed < dense ? allowed + 1 : allowed * 16) {
		int failures;

		sft_open_cold(f);
		safefetch_test_fail_after(allowed);
		failures = run(f, lead);
		KUNIT_ASSERT_EQ_MSG(f->test, !failures, !sft_counted(f, "refused_nomem"),
				    "after %d allocations", allowed);
		if (!failures) {
			KUNIT_EXPECT_GT(f->test, allowed, 0);
			return;
		}
	}
}

static void with_allocations_failing(struct kunit *test)
{
	struct sft *f = set_up(test);

	sft_set(f, "tree_threshold", "1");
	fail_each_allocation(f, 0);
	fail_each_allocation(f, SZ_8K);
}

static struct kunit_case shapes_cases[] = {
	KUNIT_CASE_PARAM(alone, shape_gen_params),
	KUNIT_CASE_PARAM(after_a_fetch_of_8k, shape_gen_params),
	KUNIT_CASE_PARAM(with_the_iterator_budget_spent, shape_gen_params),
	KUNIT_CASE_PARAM_ATTR(with_allocations_failing, shape_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	{}
};
SFT_SUITE(shapes);
