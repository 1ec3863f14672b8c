// SPDX-License-Identifier: GPL-2.0
/* The primitives that stop at a byte: two for strings, and one for zeros. */

#include "fixture.h"

static long copy_string(struct sft *f, size_t at, long count)
{
	long len;

	f->got[max(count, 0)] = 0xff;
	len = strncpy_from_user(f->got, f->user + at, count);
	if (len >= 0)
		sft_verify(f, at, f->got, len + (len < count));
	KUNIT_ASSERT_EQ(f->test, f->got[max(count, 0)], 0xff);
	return len;
}

/* For a string that is too long, the interface promises only some result above @count. */
static long measure_string(struct sft *f, size_t at, long count)
{
	return min(strnlen_user(f->user + at, count), max(count, 0) + 1);
}

/* Its count is unsigned. */
static long check_zeros(struct sft *f, size_t at, long count)
{
	return check_zeroed_user(f->user + at, max(count, 0));
}

/* A scan passes over @filler, and ends at @stop. */
static const struct scan {
	const char *name;
	long (*run)(struct sft *f, size_t at, long count);
	u8 filler, stop;
} scans[] = {
	{ "strncpy_from_user", copy_string, 'x', 0 },
	{ "strncpy_from_user, high bytes", copy_string, 0x81, 0 },
	{ "strnlen_user", measure_string, 0x01, 0 },
	{ "check_zeroed_user", check_zeros, 0, 0x80 },
};
KUNIT_ARRAY_PARAM_DESC(scan, scans, name);

/* Scan from @room bytes before a fault. The byte at @stop ends the scan, if it is mapped. */
static void try_edge(struct sft *f, const struct scan *scan, size_t room, size_t stop, long count)
{
	const size_t at = f->size - room;
	long stock;

	memset(f->live + at, scan->filler, room);
	if (stop < room)
		f->live[at + stop] = scan->stop;
	stock = scan->run(f, at, count);

	safefetch_open();
	for (int pass = 0; pass < 2; pass++) {
		KUNIT_ASSERT_EQ_MSG(f->test, scan->run(f, at, count), stock,
				    "room %zu, stop %zu, count %ld", room, stop, count);
		sft_check(f);
	}
	safefetch_close();
}

static void results_are_stock(struct kunit *test)
{
	static const size_t edges[] = { 0, 1, 2, 7, 8, 9, 16, 127, 128, 129, 2049, 4096, 4097 };
	const struct scan *scan = test->param_value;
	struct sft *f = test->priv;

	for (int room = 0; room < ARRAY_SIZE(edges); room++) {
		for (int stop = 0; stop <= room; stop++) {
			for (int beyond = -1; beyond <= 2; beyond++) {
				try_edge(f, scan, edges[room], edges[stop], edges[stop] + beyond);
				try_edge(f, scan, edges[room], edges[stop], edges[room] + beyond);
			}
		}
	}
}

/* A scan reads ahead, and may read a whole word, but freezes just what decided its result. */
static void only_scanned_bytes_are_frozen(struct kunit *test)
{
	static const size_t lens[] = { 1, 2, 8, 13, 128, 129, 5000 };
	const struct scan *scan = test->param_value;
	struct sft *f = test->priv;
	const size_t at = PAGE_SIZE - 21;

	for (int i = 0; i < ARRAY_SIZE(lens); i++) {
		for (int stopped = 0; stopped <= 1; stopped++) {
			const size_t len = lens[i];
			const long count = stopped ? len + 300 : len;
			long first;

			sft_open(f);
			memset(f->live + at - 8, scan->filler, len + 400);
			if (stopped)
				f->live[at + len - 1] = scan->stop;
			first = scan->run(f, at, count);
			sft_freeze(f, at, len);

			/* Now the end comes at once, or never. */
			memset(f->live + at, stopped ? scan->filler : scan->stop, count);
			KUNIT_ASSERT_EQ(test, scan->run(f, at, count), first);
			sft_change(f);
			sft_fetch(f, at - 8, len + 400);
		}
	}
}

static void cached_byte_ends_a_scan(struct kunit *test)
{
	const struct scan *scan = test->param_value;
	struct sft *f = test->priv;
	long stock;

	memset(f->live, scan->filler, 500);
	f->live[300] = scan->stop;
	stock = scan->run(f, 0, 500);

	sft_open(f);
	sft_fetch(f, 300, 1);
	memset(f->live, scan->filler, 500);
	KUNIT_EXPECT_EQ(test, scan->run(f, 0, 500), stock);
	sft_freeze(f, 0, 300);
	sft_fetch(f, 0, 500);
}

/* Reading ahead must not fault a page in: userfaultfd and mincore() would show it. */
static void next_page_is_not_touched(struct kunit *test)
{
	const struct scan *scan = test->param_value;
	struct sft *f = test->priv;
	u8 __user *next = sft_mmap(f, f->user + PAGE_SIZE, PAGE_SIZE, PROT_READ);

	memset(f->live + PAGE_SIZE - 16, scan->filler, 15);
	f->live[PAGE_SIZE - 1] = scan->stop;
	sft_open(f);
	KUNIT_EXPECT_GE(test, scan->run(f, PAGE_SIZE - 16, PAGE_SIZE), 0);
	KUNIT_EXPECT_EQ(test, copy_from_user_nofault(f->got, next, 1), -EFAULT);
}

static struct kunit_case scans_cases[] = {
	KUNIT_CASE_PARAM(results_are_stock, scan_gen_params),
	KUNIT_CASE_PARAM(only_scanned_bytes_are_frozen, scan_gen_params),
	KUNIT_CASE_PARAM(cached_byte_ends_a_scan, scan_gen_params),
	KUNIT_CASE_PARAM(next_page_is_not_touched, scan_gen_params),
	{}
};
SFT_SUITE(scans);
