// SPDX-License-Identifier: GPL-2.0
/* Where protection begins, pauses and ends. */

#include "readers.h"

/* Fetch bytes that the scope has not seen, and show that it then protects them. */
static void expect_new_scope(struct sft *f)
{
	sft_forget(f);
	sft_fetch(f, 0, 32);
	sft_fetch(f, 0, 64);
}

/* Fetch the same bytes twice, and get the live ones both times. */
static void expect_no_scope(struct sft *f)
{
	for (int pass = 0; pass < 2; pass++) {
		KUNIT_ASSERT_EQ(f->test, copy_from_user(f->got, f->user, 64), 0);
		KUNIT_EXPECT_MEMEQ(f->test, f->got, f->live, 64);
		sft_change(f);
	}
}

/* The head buffers are emptied lazily, by whichever primitive comes first. */
static void next_scope_reads_anew(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	for (size_t len = 64; len <= f->size; len *= 512) {
		sft_open(f);
		sft_fetch(f, 0, len);
		sft_open(f);
		KUNIT_ASSERT_TRUE(test, sft_read(f, reader, SFT_UNIT, SFT_UNIT));
		sft_freeze(f, SFT_UNIT, SFT_UNIT);
		sft_fetch(f, 0, 64);
	}
}

static void nothing_is_cached_outside_a_scope(struct kunit *test)
{
	struct sft *f = test->priv;

	expect_no_scope(f);
	sft_open(f);
	expect_new_scope(f);
	safefetch_close();
	expect_no_scope(f);
}

static void request_has_a_scope_of_its_own(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	expect_new_scope(f);
	for (int request = 0; request < 2; request++) {
		u32 outer = safefetch_request_begin();

		expect_new_scope(f);
		safefetch_request_end(outer);
	}
	expect_new_scope(f);
	safefetch_restart();
	expect_new_scope(f);
}

/* As in an io_uring worker. */
static void request_outside_a_system_call(struct kunit *test)
{
	u32 outer = safefetch_request_begin();

	expect_new_scope(test->priv);
	safefetch_request_end(outer);
	expect_no_scope(test->priv);
}

static void refusal_ends_with_the_request(struct kunit *test)
{
	struct sft *f = test->priv;
	u32 outer;

	sft_open(f);
	outer = safefetch_request_begin();
	safefetch_test_fail_after(1);
	KUNIT_ASSERT_NE(test, copy_from_user(f->got, f->user, f->size), 0);
	safefetch_request_end(outer);
	expect_new_scope(f);
}

static void suspension_keeps_the_cache(struct kunit *test)
{
	struct sft *f = test->priv;
	bool suspended;

	sft_open(f);
	sft_fetch(f, 0, 32);
	suspended = safefetch_suspend();
	safefetch_resume(safefetch_suspend());
	expect_no_scope(f);
	KUNIT_EXPECT_EQ(test, clear_user(f->user, 64), 0);
	safefetch_resume(suspended);

	sft_change(f);
	sft_fetch(f, 0, 64);
	SFT_EXPECT_COUNTED(f, "skipped_suspended", 1);

	/* With no scope, there is none to resume. */
	safefetch_close();
	safefetch_resume(safefetch_suspend());
	expect_no_scope(f);
}

/* As when task work issues an io_uring request. */
static void request_during_a_suspension(struct kunit *test)
{
	struct sft *f = test->priv;
	bool suspended;
	u32 outer;

	sft_open(f);
	expect_new_scope(f);
	suspended = safefetch_suspend();
	outer = safefetch_request_begin();
	expect_new_scope(f);
	safefetch_request_end(outer);
	expect_no_scope(f);
	safefetch_resume(suspended);
	expect_new_scope(f);
}

static struct kunit_case scopes_cases[] = {
	KUNIT_CASE_PARAM(next_scope_reads_anew, sft_each_reader),
	KUNIT_CASE(nothing_is_cached_outside_a_scope),
	KUNIT_CASE(request_has_a_scope_of_its_own),
	KUNIT_CASE(request_outside_a_system_call),
	KUNIT_CASE(refusal_ends_with_the_request),
	KUNIT_CASE(suspension_keeps_the_cache),
	KUNIT_CASE(request_during_a_suspension),
	{}
};
SFT_SUITE(scopes);
