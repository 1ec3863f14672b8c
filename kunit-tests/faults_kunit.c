// SPDX-License-Identifier: GPL-2.0
/* Bad addresses give the results that they give without SafeFetch. */

#include "readers.h"

#include <linux/compat.h>

/* Read @len bytes, of which only @good are mapped: outside a scope, then twice in one. */
static void try_fault(struct sft *f, const struct sft_reader *reader, size_t good, size_t len)
{
	const size_t at = f->size - good;
	u8 *want = f->got + PAGE_SIZE;
	size_t stock;

	safefetch_close();
	if (reader->extent == SFT_ZEROS)
		memset(f->live + at, 0, good);
	stock = sft_call(reader, want, f->user + at, len);
	KUNIT_ASSERT_LE(f->test, stock, good);

	safefetch_open();
	for (int pass = 0; pass < 2; pass++) {
		KUNIT_ASSERT_EQ_MSG(f->test, sft_call(reader, f->got, f->user + at, len), stock,
				    "%zu of %zu bytes are mapped", good, len);
		KUNIT_ASSERT_FALSE(f->test, memcmp(f->got, want, stock));
		KUNIT_ASSERT_LE(f->test, sft_check(f).bytes, good);
		sft_change(f);
	}
}

static void short_count_is_stock(struct kunit *test)
{
	static const size_t goods[] = { 0, 1, 3, 7, 8, 9, 15, 16, 63, 64, 65, 2047, 3000 };
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	sft_map(f, 2 * PAGE_SIZE);
	for (int i = 0; i < ARRAY_SIZE(goods); i++) {
		size_t good = reader->coarse ? round_down(goods[i], sizeof(u64)) : goods[i];

		try_fault(f, reader, good, round_up(good + 1, SFT_UNIT));
		try_fault(f, reader, good, PAGE_SIZE);
	}
}

#ifdef CONFIG_TRACEPOINTS
static int touches;

static void probe_fault(void *fixture, unsigned long addr, struct pt_regs *regs, unsigned long code)
{
	const struct sft *f = fixture;

	if (current == f->task && in_range(addr, (unsigned long)f->user + f->size, PAGE_SIZE))
		touches++;
}

static void stop_probing(void *fixture)
{
	unregister_trace_page_fault_kernel(probe_fault, fixture);
	tracepoint_synchronize_unregister();
}

/* Returns how often a read of @len bytes, of which @good are, touches the page after them. */
static int touches_of(struct sft *f, size_t good, size_t len)
{
	const struct sft_reader *reader = f->test->param_value;

	touches = 0;
	KUNIT_ASSERT_LE(f->test, sft_call(reader, f->got, f->user + f->size - good, len), good);
	KUNIT_ASSERT_GT(f->test, touches, 0);
	return touches;
}

#define EXPECT_FEW_TOUCHES(touches) \
	KUNIT_EXPECT_LE_MSG(f->test, touches, most, "%zu of %zu bytes are good", good, len)

/* Read into the bad page by each way that there is through the cache. */
static void try_touches(struct sft *f, size_t good, size_t len)
{
	int most;

	safefetch_close();
	most = max(touches_of(f, good, len), 2);

	safefetch_task_exit();
	for (int warm = 0; warm <= 1; warm++) {
		safefetch_close();
		safefetch_open();
		EXPECT_FEW_TOUCHES(touches_of(f, good, len));
		EXPECT_FEW_TOUCHES(touches_of(f, good, len));
	}

	safefetch_restart();
	KUNIT_ASSERT_EQ(f->test, copy_from_user(f->got, f->user, 8), 0);
	EXPECT_FEW_TOUCHES(safefetch_once(touches_of(f, good, len)));
	EXPECT_FEW_TOUCHES(touches_of(f, good, len));
}

/* Each touch of poisoned memory is a machine check, and each of a FUSE file a request. */
static void bad_page_is_touched_twice_at_most(struct kunit *test)
{
	static const size_t goods[] = { 0, 1, 7, 8, 13, 24, 31, 64, 100, 2000 };
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, stop_probing, f), 0);
	KUNIT_ASSERT_EQ(test, register_trace_page_fault_kernel(probe_fault, f), 0);
	if (reader->extent == SFT_ZEROS)
		memset(f->live, 0, f->size);

	for (int full = 0; full <= 1; full++) {
		sft_set(f, "copy_budget", full ? "0" : "1M");
		sft_set(f, "tree_threshold", full ? "0" : "31");
		for (int i = 0; i < ARRAY_SIZE(goods); i++) {
			const size_t least = round_up(goods[i] + 1, SFT_UNIT);

			try_touches(f, goods[i], least);
			try_touches(f, goods[i], least + SFT_UNIT);
			try_touches(f, goods[i], least + 4 * SFT_UNIT);
			try_touches(f, goods[i], PAGE_SIZE);
		}
	}
}
#endif

static void bytes_before_a_fault_are_frozen(struct kunit *test)
{
	struct sft *f = test->priv;
	const size_t good = 2 * PAGE_SIZE + 13, at = f->size - good;

	sft_use_form(f);
	sft_open(f);
	sft_fetch(f, f->size - 40, 8);
	memset(f->got, 0xff, good + 50);
	KUNIT_ASSERT_EQ(test, copy_from_user(f->got, f->user + at, good + 50), 50);
	KUNIT_EXPECT_NULL(test, memchr_inv(f->got + good, 0, 50));
	sft_verify(f, at, f->got, good);
	sft_freeze(f, at, good);
	KUNIT_EXPECT_EQ(test, sft_check(f).bytes, good);
	sft_fetch(f, at, good);
}

static void hole_between_cached_ranges(struct kunit *test)
{
	struct sft *f = test->priv;
	u8 __user *hole = f->user + PAGE_SIZE;

	sft_use_form(f);
	sft_mmap(f, hole, PAGE_SIZE, PROT_NONE);
	sft_open(f);
	sft_fetch(f, PAGE_SIZE - 30, 10);
	sft_fetch(f, 2 * PAGE_SIZE, 10);
	KUNIT_ASSERT_EQ(test, copy_from_user(f->got, f->user, 3 * PAGE_SIZE), 2 * PAGE_SIZE);
	sft_verify(f, 0, f->got, PAGE_SIZE);
	sft_freeze(f, 0, PAGE_SIZE);

	/* The fault is not remembered, and nothing after it was recorded. */
	sft_mmap(f, hole, PAGE_SIZE, PROT_READ);
	memset(f->live + PAGE_SIZE, 0, PAGE_SIZE);
	sft_fetch(f, 0, 3 * PAGE_SIZE);
}

static void absent_page_with_faults_disabled(struct kunit *test)
{
	struct sft *f = test->priv;
	const struct sft_reader *atomic = sft_reader(f, "__copy_from_user_inatomic");
	const size_t at = PAGE_SIZE - 20;

	sft_mmap(f, f->user + PAGE_SIZE, PAGE_SIZE, PROT_READ);
	sft_open(f);
	KUNIT_ASSERT_EQ(test, sft_call(atomic, f->got, f->user + at, 50), 20);
	sft_freeze(f, at, 20);

	/* The usual retry gets the old bytes, and then the new page's zeros. */
	memset(f->live + PAGE_SIZE, 0, PAGE_SIZE);
	sft_fetch(f, at, 50);
}

/* A driver touches its source, copies it with faults off, and retries if a page has gone. */
static void replay_faults_its_pages_in(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;
	u8 __user *from = f->user + PAGE_SIZE - SFT_UNIT;

	if (reader->extent == SFT_ZEROS)
		memset(f->live, 0, 2 * PAGE_SIZE);
	sft_open(f);
	KUNIT_ASSERT_EQ(test, sft_call(reader, f->got, from, 2 * SFT_UNIT), 2 * SFT_UNIT);

	for (int compare = 0; compare <= 1; compare++) {
		const bool faults = !strstr(reader->name, "atomic") ||
			strstr(reader->name, "temporal");

		sft_set(f, "compare", compare ? "Y" : "N");
		sft_mmap(f, f->user, 2 * PAGE_SIZE, PROT_READ);
		KUNIT_EXPECT_EQ(test, sft_call(reader, f->got, from, 2 * SFT_UNIT),
				faults * 2 * SFT_UNIT);
		KUNIT_EXPECT_EQ(test, !copy_from_user_nofault(f->got, f->user, 2 * PAGE_SIZE),
				faults);

		/* Only a failure ends that loop if the page cannot come back. */
		sft_mmap(f, f->user, 2 * PAGE_SIZE, PROT_NONE);
		KUNIT_EXPECT_EQ(test, sft_call(reader, f->got, from, SFT_UNIT), 0);
		KUNIT_EXPECT_FALSE(test, safefetch_refused());
	}
}

/* In a scope this holds even for the primitives that leave the check to their caller. */
static void kernel_address_faults(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;
	const unsigned long addrs[] = {
		(unsigned long)f->live, (unsigned long)sft_readers, 0,
		TASK_SIZE_MAX - 8, TASK_SIZE_MAX, -SFT_UNIT, -1UL,
	};

	for (int cached = 0; cached <= 1; cached++) {
		for (int i = 0; i < ARRAY_SIZE(addrs); i++) {
			const void __user *from = (const void __user *)addrs[i];

			sft_open(f);
			if (cached)
				sft_fetch(f, 0, 1);
			memset(f->got, 0, SFT_UNIT);
			KUNIT_ASSERT_EQ_MSG(test, sft_call(reader, f->got, from, SFT_UNIT), 0,
					    "address %d", i);
			KUNIT_ASSERT_NULL(test, memchr_inv(f->got, 0, SFT_UNIT));
			KUNIT_ASSERT_EQ(test, sft_check(f).bytes, cached);
		}
	}
}

/* Of two segments, only the first is mapped. Its length decides the error. */
static void try_iovec_errors(struct sft *f, bool compat)
{
	const size_t each = compat ? sizeof(struct compat_iovec) : sizeof(struct iovec);
	const struct iovec __user *from = (void __user *)f->user + f->size - each;
	struct iovec iov[2];

	for (int bad = 0; bad <= 1; bad++) {
		const long error = bad ? -EINVAL : -EFAULT;

		safefetch_close();
		f->live[f->size - 1] = bad ? 0x80 : 0;
		KUNIT_EXPECT_EQ(f->test, PTR_ERR(iovec_from_user(from, 2, 2, iov, compat)), error);
		safefetch_open();
		for (int pass = 0; pass < 2; pass++) {
			KUNIT_EXPECT_EQ(f->test, PTR_ERR(iovec_from_user(from, 2, 2, iov, compat)),
					error);
			f->live[f->size - 1] ^= 0x80;
		}
	}
}

static void bad_iovec_length_precedes_fault(struct kunit *test)
{
	try_iovec_errors(test->priv, false);
	try_iovec_errors(test->priv, true);
}

static struct kunit_case faults_cases[] = {
	KUNIT_CASE_PARAM(short_count_is_stock, sft_each_reader),
#ifdef CONFIG_TRACEPOINTS
	KUNIT_CASE_PARAM(bad_page_is_touched_twice_at_most, sft_each_reader),
#endif
	KUNIT_CASE_PARAM(bytes_before_a_fault_are_frozen, sft_each_form),
	KUNIT_CASE_PARAM(hole_between_cached_ranges, sft_each_form),
	KUNIT_CASE(absent_page_with_faults_disabled),
	KUNIT_CASE_PARAM(replay_faults_its_pages_in, sft_each_reader),
	KUNIT_CASE_PARAM(kernel_address_faults, sft_each_reader),
	KUNIT_CASE(bad_iovec_length_precedes_fault),
	{}
};
SFT_SUITE(faults);
