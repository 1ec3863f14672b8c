// SPDX-License-Identifier: GPL-2.0
/* What happens to a fetch that cannot be copied. */

#include "readers.h"

#include <linux/shmem_fs.h>

#define BUDGET	SZ_128K

/* The most that the windows and the index take in these cases. */
#define BOOKKEEPING	SZ_32K

static const struct rule {
	const char *budget;
	const char *refusal;
	bool fingerprints;
} rules[] = {
	[SAFEFETCH_CLASS_CONTROL] = { "control_budget", "refused_control", false },
	[SAFEFETCH_CLASS_BULK] = { "bulk_budget", "refused_bulk", true },
	[SAFEFETCH_CLASS_ITER] = { "iter_budget", "refused_iter", true },
};

static const struct kind {
	const char *name, *reader;
	size_t len;
	enum safefetch_class class;
} kinds[] = {
	{ "copy under a page", "copy_from_user", PAGE_SIZE - 1, SAFEFETCH_CLASS_CONTROL },
	{ "string", "strncpy_from_user", SZ_8K, SAFEFETCH_CLASS_CONTROL },
	{ "string length", "strnlen_user", SZ_8K, SAFEFETCH_CLASS_CONTROL },
	{ "zero check", "check_zeroed_user", SZ_8K, SAFEFETCH_CLASS_CONTROL },
	{ "iovec array", "iovec_from_user", SZ_8K, SAFEFETCH_CLASS_CONTROL },
	{ "copy of a page", "copy_from_user", PAGE_SIZE, SAFEFETCH_CLASS_BULK },
	{ "small iterator", "copy_from_iter", 1000, SAFEFETCH_CLASS_ITER },
	{ "large iterator", "copy_from_iter", SZ_8K, SAFEFETCH_CLASS_ITER },
};
KUNIT_ARRAY_PARAM_DESC(kind, kinds, name);

/*
 * Fetch one piece after another until the counter @stat moves. That fetch must
 * succeed if and only if it is @fingerprinted, and all that succeeded must be kept.
 */
static void exhaust(struct sft *f, const struct sft_reader *reader, size_t len, const char *stat,
		    bool fingerprinted, bool atomic)
{
	struct kunit *test = f->test;
	size_t at, done;

	for (at = 0; ; at += len) {
		KUNIT_ASSERT_LE(test, at + len, f->size);
		if (reader->extent == SFT_ZEROS)
			memset(f->live + at, 0, len);
		if (atomic)
			pagefault_disable();
		done = sft_call(reader, f->got, f->user + at, len);
		if (atomic)
			pagefault_enable();
		if (reader->extent == SFT_ALL)
			sft_verify(f, at, f->got, done);
		if (sft_counted(f, stat))
			break;
		KUNIT_ASSERT_EQ(test, done, len);
		sft_freeze(f, at, len);
	}
	KUNIT_EXPECT_EQ(test, sft_counted(f, stat), 1);
	KUNIT_EXPECT_EQ(test, done == len, fingerprinted);
	KUNIT_EXPECT_EQ(test, safefetch_refused(), !fingerprinted);
	if (fingerprinted) {
		sft_freeze(f, at, len);
		at += len;
	}
	sft_expect_kept(f, 0, at);
}

static void past_the_budget(struct kunit *test)
{
	const struct kind *kind = test->param_value;
	const struct rule *rule = &rules[kind->class];
	struct sft *f = test->priv;

	sft_map(f, BUDGET + SZ_32K);
	sft_set(f, rule->budget, "128K");
	sft_set(f, "data_buffer", "4K");
	for (int strict = 0; strict <= 1; strict++) {
		const bool fingerprinted = rule->fingerprints && !strict;
		struct safefetch_summary summary;

		sft_set(f, "strict", strict ? "1" : "0");
		sft_open(f);
		exhaust(f, sft_reader(f, kind->reader), kind->len,
			fingerprinted ? "streamed_budget" : rule->refusal, fingerprinted, false);

		summary = sft_check(f);
		KUNIT_EXPECT_GT(test, summary.bytes, BUDGET / 2);
		KUNIT_EXPECT_LE(test, summary.spent[kind->class],
				BUDGET + fingerprinted * BOOKKEEPING);
		for (int other = 0; other < SAFEFETCH_NR_CLASSES; other++)
			KUNIT_EXPECT_EQ(test, summary.spent[other] != 0, other == kind->class);
	}
}

/* Control data may go half as far again, and safefetch.strict copies regardless. */
static void past_the_copy_budget(struct kunit *test)
{
	const struct kind *kind = test->param_value;
	const size_t copies = kind->class == SAFEFETCH_CLASS_CONTROL ? SZ_64K + SZ_32K : SZ_64K;
	const struct sft_reader *reader = sft_reader(test->priv, kind->reader);
	struct sft *f = test->priv;

	sft_map(f, BUDGET + SZ_32K);
	sft_set(f, "copy_budget", "64K");
	sft_set(f, "data_buffer", "4K");
	sft_open(f);
	exhaust(f, reader, kind->len, "streamed_budget", true, false);
	KUNIT_EXPECT_GT(test, sft_check(f).bytes, copies);
	KUNIT_EXPECT_LE(test, sft_check(f).spent[kind->class], copies + BOOKKEEPING / 2);

	sft_set(f, rules[kind->class].budget, "128K");
	sft_set(f, "strict", "1");
	sft_open(f);
	exhaust(f, reader, kind->len, rules[kind->class].refusal, false, false);
	KUNIT_EXPECT_GT(test, sft_check(f).bytes, copies + SZ_16K);
}

/* No allocation succeeds, not even that of the cache, or only the first few do. */
static void without_memory(struct kunit *test)
{
	const struct kind *kind = test->param_value;
	struct sft *f = test->priv;

	sft_map(f, SZ_256K);
	sft_set(f, "data_buffer", "4K");
	sft_set(f, "tree_threshold", "1");
	for (int strict = 0; strict <= 1; strict++) {
		sft_set(f, "strict", strict ? "1" : "0");
		for (int allowed = 0; allowed < 10; allowed++) {
			for (int atomic = 0; atomic <= 1; atomic++) {
				sft_open_cold(f);
				safefetch_test_fail_after(allowed);
				exhaust(f, sft_reader(f, kind->reader), kind->len,
					"refused_nomem", false, atomic);
			}
		}
	}
}

static void allocates_in_atomic_context(struct kunit *test)
{
	struct sft *f = test->priv;
	const struct sft_reader *reader = sft_reader(f, "__copy_from_user_inatomic");
	size_t done;

	sft_open(f);
	preempt_disable();
	done = sft_call(reader, f->got, f->user, f->size);
	preempt_enable();
	if (IS_ENABLED(CONFIG_PREEMPT_RT)) {
		/* There the allocator's locks sleep. */
		KUNIT_EXPECT_LT(test, done, f->size);
		SFT_EXPECT_COUNTED(f, "refused_nomem", 1);
		return;
	}
	KUNIT_ASSERT_EQ(test, done, f->size);
	sft_freeze(f, 0, f->size);
	sft_fetch(f, 0, f->size);
}

/* Data must not fill the buffers that the headers have paid for. */
static void data_cannot_crowd_out_control(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_map(f, SZ_512K);
	sft_set(f, "control_budget", "128K");
	sft_set(f, "iter_budget", "0");
	sft_open(f);
	for (size_t at = 0; at < f->size; at += PAGE_SIZE) {
		sft_fetch(f, at, 56);
		KUNIT_ASSERT_TRUE(test, sft_read(f, sft_reader(f, "copy_from_iter"), at + 64,
						 PAGE_SIZE - 64));
	}
	for (size_t at = 0; at < f->size; at += 16 * PAGE_SIZE)
		sft_fetch(f, at, 56);
}

/* Cache the first 64 bytes, have the scope refused, and make memory plentiful again. */
static void refuse(struct sft *f)
{
	sft_open(f);
	sft_fetch(f, 0, 64);
	safefetch_test_fail_after(0);
	KUNIT_ASSERT_NE(f->test, copy_from_user(f->got, f->user + SZ_16K, SZ_16K), 0);
	safefetch_test_fail_after(-1);
	SFT_EXPECT_COUNTED(f, "refused_nomem", 1);
}

static void refusal_lasts_for_the_scope(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = test->priv;

	if (reader->extent == SFT_ZEROS)
		memset(f->live, 0, 64);
	refuse(f);
	KUNIT_EXPECT_FALSE(test, sft_read(f, reader, 128, SFT_UNIT));
	KUNIT_EXPECT_FALSE(test, sft_read(f, reader, 64 - SFT_UNIT, 2 * SFT_UNIT));
	KUNIT_EXPECT_GE(test, sft_counted(f, "refused_again"), 2);
	/* A loop that touches its page and then retries would otherwise never end. */
	KUNIT_EXPECT_FALSE(test, sft_read(f, reader, 0, 64));

	sft_open(f);
	KUNIT_EXPECT_TRUE(test, sft_read(f, reader, 128, SFT_UNIT));
}

static void refusal_without_a_cache_lasts_too(struct kunit *test)
{
	struct sft *f = test->priv;
	u8 byte;

	sft_open(f);
	safefetch_test_fail_after(0);
	KUNIT_EXPECT_EQ(test, get_user(byte, f->user), -EFAULT);
	safefetch_test_fail_after(-1);
	KUNIT_EXPECT_EQ(test, get_user(byte, f->user), -EFAULT);
	KUNIT_EXPECT_FALSE(test, sft_read(f, sft_reader(f, "copy_from_iter"), 0, SFT_UNIT));
	SFT_EXPECT_COUNTED(f, "refused_again", 2);

	sft_open(f);
	sft_fetch(f, 0, 1);
}

static void refused_scope_still_writes_through(struct kunit *test)
{
	struct sft *f = test->priv;

	refuse(f);
	KUNIT_ASSERT_EQ(test, clear_user(f->user + 8, 8), 0);
	memset(f->frozen + 8, 0, 8);
	sft_change(f);
	sft_expect_kept(f, 0, 64);
}

static void refusal_fails_fault_in(struct kunit *test)
{
	struct sft *f = test->priv;
	struct iov_iter iter = sft_source(f->user + 128, 100);

	refuse(f);
	KUNIT_EXPECT_EQ(test, fault_in_iov_iter_readable(&iter, 100), 100);
	sft_open(f);
	KUNIT_EXPECT_EQ(test, fault_in_iov_iter_readable(&iter, 100), 0);
}

#ifdef CONFIG_TMPFS
/* generic_perform_write() retries a short copy for as long as the fault-in succeeds. */
static void refusal_ends_a_buffered_write(struct kunit *test)
{
#if LINUX_VERSION_MAJOR >= 7
	struct file *file = shmem_file_setup("safefetch", 0, mk_vma_flags(VMA_NORESERVE_BIT));
#else
	struct file *file = shmem_file_setup("safefetch", 0, VM_NORESERVE);
#endif
	struct sft *f = test->priv;
	loff_t pos = 0;

	sft_keep_file(f, file);
	sft_set(f, "elide", "0");
	sft_set(f, "iter_budget", "0");
	sft_set(f, "strict", "1");
	sft_open(f);
	KUNIT_EXPECT_EQ(test, vfs_write(file, f->user, f->size, &pos), -EFAULT);
	SFT_EXPECT_COUNTED(f, "refused_iter", 1);
}
#endif

static struct kunit_case budgets_cases[] = {
	KUNIT_CASE_PARAM(past_the_budget, kind_gen_params),
	KUNIT_CASE_PARAM(past_the_copy_budget, kind_gen_params),
	KUNIT_CASE_PARAM(without_memory, kind_gen_params),
	KUNIT_CASE(allocates_in_atomic_context),
	KUNIT_CASE(data_cannot_crowd_out_control),
	KUNIT_CASE_PARAM(refusal_lasts_for_the_scope, sft_each_reader),
	KUNIT_CASE(refusal_without_a_cache_lasts_too),
	KUNIT_CASE(refused_scope_still_writes_through),
	KUNIT_CASE(refusal_fails_fault_in),
#ifdef CONFIG_TMPFS
	KUNIT_CASE(refusal_ends_a_buffered_write),
#endif
	{}
};
SFT_SUITE(budgets);
