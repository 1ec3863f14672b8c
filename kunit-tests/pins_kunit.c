// SPDX-License-Identifier: GPL-2.0
/* Iterator data that is recorded by keeping a reference to the sink's page. */

#include "readers.h"

static struct sft *set_up(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_set(f, "pin", "1");
	sft_set(f, "pin_min", "4K");
	sft_open(f);
	return f;
}

/* Read the page of bytes at @at into @page, however they are then recorded. */
static void fill(struct sft *f, struct page *page, size_t at)
{
	KUNIT_ASSERT_EQ(f->test, sft_pin(f, page, at), PAGE_SIZE);
	sft_verify(f, at, page_address(page), PAGE_SIZE);
	sft_freeze(f, at, PAGE_SIZE);
}

/* Returns a new page that the cache has pinned. */
static struct page *pin(struct sft *f, size_t at)
{
	struct page *page = sft_alloc_pages(f, PAGE_SIZE);

	fill(f, page, at);
	KUNIT_ASSERT_EQ(f->test, page_ref_count(page), 2);
	return page;
}

static void every_reader_replays_a_pin(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = set_up(test);
	u8 *want = f->got + PAGE_SIZE;

	if (reader->extent == SFT_ZEROS)
		memset(f->live, 0, 2 * PAGE_SIZE);
	KUNIT_ASSERT_EQ(test, safefetch_fresh(sft_call(reader, want, f->user + 99, 64)), 64);
	pin(f, 5);
	SFT_EXPECT_COUNTED(f, "iter_pinned", 1);
	SFT_EXPECT_COUNTED(f, "iter_copied", 0);

	if (reader->extent != SFT_ZEROS)
		memset(f->live, 0, 2 * PAGE_SIZE);
	KUNIT_ASSERT_EQ(test, sft_call(reader, f->got, f->user + 99, 64), 64);
	KUNIT_EXPECT_MEMEQ(test, f->got, want, 64);
	sft_fetch(f, 0, 2 * PAGE_SIZE);
}

static void end_of_the_scope_releases_pins(struct kunit *test)
{
	struct sft *f = set_up(test);
	struct page *first = pin(f, 0), *second = pin(f, PAGE_SIZE);

	SFT_EXPECT_COUNTED(f, "pinned_pages", 2);
	safefetch_restart();
	KUNIT_EXPECT_EQ(test, page_ref_count(first), 1);
	KUNIT_EXPECT_EQ(test, page_ref_count(second), 1);

	sft_forget(f);
	first = pin(f, 0);
	safefetch_close();
	KUNIT_EXPECT_EQ(test, page_ref_count(first), 1);
	SFT_EXPECT_COUNTED(f, "pinned_pages", 0);

	/* sft_exit() looks at this one. */
	sft_open(f);
	pin(f, 0);
}

static const struct obstacle {
	const char *name, *param, *value;
	size_t offset, short_by, cached;
	bool slab, unwilling;
} obstacles[] = {
	{ "pin=0", "pin", "0" },
	{ "segment under pin_min", "pin_min", "4097" },
	{ "sink does not opt in", .unwilling = true },
	{ "less than a page", .short_by = 1 },
	{ "unaligned destination", .offset = 64 },
	{ "slab destination", .slab = true },
	{ "a byte is cached", .cached = 1 },
};
KUNIT_ARRAY_PARAM_DESC(obstacle, obstacles, name);

static void copies_what_it_cannot_pin(struct kunit *test)
{
	const struct obstacle *obstacle = test->param_value;
	const size_t len = PAGE_SIZE - obstacle->short_by;
	struct sft *f = set_up(test);
	struct iov_iter iter = sft_source(f->user, PAGE_SIZE);
	u8 *to = obstacle->slab ? kunit_kmalloc(test, PAGE_SIZE, GFP_KERNEL) :
				  f->got + obstacle->offset;

	KUNIT_ASSERT_NOT_NULL(test, to);
	if (obstacle->param)
		sft_set(f, obstacle->param, obstacle->value);
	sft_fetch(f, PAGE_SIZE - 1, obstacle->cached);

	if (obstacle->unwilling)
		KUNIT_ASSERT_EQ(test, copy_from_iter(to, len, &iter), len);
	else
		KUNIT_ASSERT_EQ(test, safefetch_pinnable(&iter, copy_from_iter(to, len, &iter)),
				len);
	sft_verify(f, 0, to, len);
	sft_freeze(f, 0, len);
	SFT_EXPECT_COUNTED(f, "pinned_pages", 0);
	SFT_EXPECT_COUNTED(f, "iter_copied", 1);

	memset(to, 0, len);
	sft_fetch(f, 0, PAGE_SIZE);
}

/* A sink may reuse a page that it could not fill, so nothing is left to replay. */
static void short_page_is_not_pinned(struct kunit *test)
{
	struct sft *f = set_up(test);
	struct page *page = sft_alloc_pages(f, PAGE_SIZE);
	const size_t at = f->size - 3000;

	KUNIT_ASSERT_EQ(test, sft_pin(f, page, at), 3000);
	sft_verify(f, at, page_address(page), 3000);
	sft_freeze(f, at, 3000);
	KUNIT_EXPECT_EQ(test, page_ref_count(page), 1);

	clear_page(page_address(page));
	sft_expect_changed(f, at, 3000);
}

/* A pin keeps its whole allocation alive, so all of that is charged. */
static void pins_count_against_the_budget(struct kunit *test)
{
	struct sft *f = set_up(test);

	sft_set(f, "iter_budget", "28K");
	for (size_t size = PAGE_SIZE; size <= 2 * PAGE_SIZE; size *= 2) {
		size_t at, held = 0;

		sft_open(f);
		for (at = 0; at < f->size; at += PAGE_SIZE) {
			struct page *page = sft_alloc_pages(f, size);

			KUNIT_ASSERT_EQ(test, sft_pin(f, page, at), PAGE_SIZE);
			sft_verify(f, at, page_address(page), PAGE_SIZE);
			if (sft_counted(f, "streamed_budget"))
				break;
			held += page_ref_count(page) > 1 ? size : 0;
			sft_freeze(f, at, PAGE_SIZE);
		}
		KUNIT_EXPECT_LT(test, at, f->size);
		KUNIT_EXPECT_GE(test, held, SZ_16K);
		KUNIT_EXPECT_LE(test, held, sft_check(f).spent[SAFEFETCH_CLASS_ITER]);
		sft_fetch(f, 0, at);
	}
}

/* Pages that come in a row from one allocation share its charge. */
static void folio_is_charged_once(struct kunit *test)
{
	struct sft *f = set_up(test);
	struct page *pages;
	size_t spent;

	sft_map(f, SZ_128K);
	pages = sft_alloc_pages(f, f->size);
	for (size_t at = 0; at < f->size; at += PAGE_SIZE)
		fill(f, pages + at / PAGE_SIZE, at);
	SFT_EXPECT_COUNTED(f, "pinned_pages", f->size / PAGE_SIZE);

	spent = sft_check(f).spent[SAFEFETCH_CLASS_ITER];
	KUNIT_EXPECT_GE(test, spent, f->size);
	KUNIT_EXPECT_LT(test, spent, f->size + SZ_32K);
	KUNIT_EXPECT_GT(test, current->safefetch.charged, 0);
	KUNIT_EXPECT_LE(test, current->safefetch.charged, spent);
	sft_fetch(f, 0, f->size);
}

static void write_turns_a_pin_into_a_fingerprint(struct kunit *test)
{
	struct sft *f = set_up(test);

	for (int raced = 0; raced <= 1; raced++) {
		struct page *page;

		sft_open(f);
		page = pin(f, 5);
		pin(f, 5 + PAGE_SIZE);
		memcpy(f->live + 5, f->frozen + 5, PAGE_SIZE);
		f->live[PAGE_SIZE + 4] += raced;
		KUNIT_ASSERT_EQ(test, clear_user(f->user + 100, 200), 0);
		SFT_EXPECT_COUNTED(f, "pins_ended", 1);

		/* The sink keeps what it was given. The call reads its write, and the other pin. */
		sft_verify(f, 5, page_address(page), PAGE_SIZE);
		memset(f->frozen + 100, 0, 200);
		if (raced)
			sft_expect_changed(f, 5, 2 * PAGE_SIZE);
		else
			sft_fetch(f, 5, 2 * PAGE_SIZE);
	}
}

static void write_exposes_no_control_data(struct kunit *test)
{
	struct sft *f = set_up(test);

	for (int control_first = 0; control_first <= 1; control_first++) {
		struct page *page = sft_alloc_pages(f, PAGE_SIZE);

		sft_open(f);
		if (control_first)
			sft_fetch(f, 200, 16);
		fill(f, page, 0);
		KUNIT_EXPECT_EQ(test, sft_check(f).pins, !control_first);
		sft_fetch(f, 200, 16);

		KUNIT_ASSERT_EQ(test, clear_user(f->user + 100, 104), 0);
		sft_verify(f, 0, page_address(page), PAGE_SIZE);
		memset(f->frozen + 100, 0, 104);
		sft_change(f);
		if (control_first)
			sft_fetch(f, 200, 16);
		else
			sft_expect_changed(f, 200, 16);
	}
}

/* A write leaves only a fingerprint of the page, and the pin has set aside room to check that. */
static void write_needs_no_memory(struct kunit *test)
{
	struct sft *f = set_up(test);

	pin(f, 0);
	memcpy(f->live, f->frozen, PAGE_SIZE);
	safefetch_test_fail_after(0);
	for (size_t at = 100; at <= 300; at += 200) {
		KUNIT_ASSERT_EQ(test, clear_user(f->user + at, 8), 0);
		memset(f->frozen + at, 0, 8);
	}
	sft_fetch(f, 0, PAGE_SIZE);
	sft_fetch(f, 0, PAGE_SIZE);
}

static void pipe_write_replays_drained_pages(struct kunit *test)
{
	struct sft *f = set_up(test);
	struct file *ends[2];
	loff_t pos = 0;

	sft_pipe(f, ends);
	for (int message = 0; message < 2; message++) {
		struct iov_iter iter = sft_source(f->user, SZ_16K);

		KUNIT_ASSERT_EQ(test, vfs_iter_write(ends[1], &iter, &pos, 0), SZ_16K);
		SFT_EXPECT_COUNTED(f, "pinned_pages", SZ_16K / PAGE_SIZE);
		KUNIT_ASSERT_EQ(test, kernel_read(ends[0], f->got, SZ_16K, NULL), SZ_16K);
		sft_verify(f, 0, f->got, SZ_16K);
		sft_freeze(f, 0, SZ_16K);

		/* A page that the pipe had kept for reuse would be overwritten now. */
		KUNIT_ASSERT_EQ(test, kernel_write(ends[1], f->live, SZ_16K, NULL), SZ_16K);
		KUNIT_ASSERT_EQ(test, kernel_read(ends[0], f->got, SZ_16K, NULL), SZ_16K);
	}
}

static struct kunit_case pins_cases[] = {
	KUNIT_CASE_PARAM(every_reader_replays_a_pin, sft_each_reader),
	KUNIT_CASE(end_of_the_scope_releases_pins),
	KUNIT_CASE_PARAM(copies_what_it_cannot_pin, obstacle_gen_params),
	KUNIT_CASE(short_page_is_not_pinned),
	KUNIT_CASE(pins_count_against_the_budget),
	KUNIT_CASE(folio_is_charged_once),
	KUNIT_CASE(write_turns_a_pin_into_a_fingerprint),
	KUNIT_CASE(write_exposes_no_control_data),
	KUNIT_CASE(write_needs_no_memory),
	KUNIT_CASE(pipe_write_replays_drained_pages),
	{}
};
SFT_SUITE(pins);
