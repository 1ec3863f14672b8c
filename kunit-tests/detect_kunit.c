// SPDX-License-Identifier: GPL-2.0
/*
 * The detector, judged by what it logs. Every function that fetches is named
 * detect_case_*, which is how scripts/kunit tells these reports from real ones.
 */

#include "fixture.h"

#include <linux/kthread.h>
#include <linux/seq_buf.h>
#include <linux/skbuff.h>
#include <trace/events/printk.h>
#include <trace/events/safefetch.h>

#include "../c-glue/detect/detect.h"

#define TITLE	"BUG: SafeFetch: double fetch in "
#define RULE	"==================================================================\n"

/* What the case's thread has logged and traced. The text keeps the first reports. */
static struct {
	struct task_struct *task;
	struct seq_buf log;
	char text[SZ_8K];
	int reports;
	int events;
	size_t bytes;
	size_t changed;
} seen;

static void probe_console(void *unused, const char *line, size_t len)
{
	if (current != seen.task || !in_task())
		return;
	seen.reports += !!strnstr(line, TITLE, len);
	seq_buf_printf(&seen.log, "%.*s\n", (int)len, line);
}

static void probe_event(void *unused, const char *syscall, u64 addr, size_t len,
			size_t changed, unsigned long first, unsigned long second)
{
	if (current != seen.task)
		return;
	seen.events++;
	seen.bytes += len;
	seen.changed += changed;
}

static void stop_watching(void *unused)
{
	unregister_trace_console(probe_console, NULL);
	unregister_trace_safefetch_double_fetch(probe_event, NULL);
	tracepoint_synchronize_unregister();
	safefetch_report_clear();
}

/* Open a scope with safefetch.report=@mode, and with nothing reported yet. */
static struct sft *watch(struct kunit *test, const char *mode)
{
	struct sft *f = test->priv;

	sft_set(f, "report", mode);
	safefetch_report_clear();
	memset(&seen, 0, sizeof(seen));
	seen.task = current;
	seq_buf_init(&seen.log, seen.text, sizeof(seen.text));
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, stop_watching, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_console(probe_console, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_safefetch_double_fetch(probe_event, NULL), 0);
	sft_open(f);
	return f;
}

static __printf(1, 2) bool logged(const char *format, ...)
{
	char text[200];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return strstr(seq_buf_str(&seen.log), text);
}

static bool logged_range(struct sft *f, size_t at, size_t len, size_t changed, size_t absent)
{
	unsigned long addr = (unsigned long)f->user + at;

	return logged("System call (none) fetched %zu %s at %#lx-%#lx twice (%zu changed, %zu not resident).\n",
		      len, len == 1 ? "byte" : "bytes", addr, addr + len - 1, changed, absent);
}

static bool logged_sites(const void *first, const void *second)
{
	return logged("\n" TITLE "%ps+", second) && logged("Second fetch:\n %ps+", second) &&
	       logged("First fetch:\n %ps+", first);
}

/* Define a site. The check after @success keeps it from being a tail call. */
#define DEFINE_SITE(name, success)						\
static noinline void detect_case_##name(struct sft *f, size_t at, size_t len)	\
{										\
	struct iov_iter iter __maybe_unused = sft_source(f->user + at, len);	\
	u8 __user *from __maybe_unused = f->user + at;				\
										\
	KUNIT_EXPECT_TRUE(f->test, success);					\
}

static __wsum checksum;

static bool free_copy(void *copy)
{
	if (IS_ERR(copy))
		return false;
	kfree(copy);
	return true;
}

DEFINE_SITE(check, !copy_from_user(f->got, from, len))
DEFINE_SITE(use, !__copy_from_user(f->got, from, len))
DEFINE_SITE(refused, copy_from_user(f->got, from, len) == len)
DEFINE_SITE(word, !get_user(*(u64 *)f->got, (u64 __user *)from))
DEFINE_SITE(structure, !copy_struct_from_user(f->got, len, from, len))
DEFINE_SITE(string, strncpy_from_user(f->got, from, len) > 0)
DEFINE_SITE(length, strnlen_user(from, len) > 0)
DEFINE_SITE(zeros, !check_zeroed_user(from, len))
DEFINE_SITE(duplicate, free_copy(memdup_user(from, len)))
DEFINE_SITE(iovec, !IS_ERR(iovec_from_user((void __user *)from, 1, 1, (void *)f->got, false)))
DEFINE_SITE(iter, copy_from_iter_full(f->got, len, &iter))
DEFINE_SITE(page, copy_page_from_iter(virt_to_page(f->got), 0, len, &iter) == len)
DEFINE_SITE(checksum, csum_and_copy_from_iter_full(f->got, len, &checksum, &iter))

static bool unpin(struct page **page, ssize_t taken)
{
	if (taken > 0)
		unpin_user_page(*page);
	return taken > 0;
}

static struct page *taken, **list = &taken;
static size_t skipped;

DEFINE_SITE(pin, unpin(list, pin_user_pages_fast((unsigned long)from, 1, 0, list)))
DEFINE_SITE(extract, unpin(list, iov_iter_extract_pages(&iter, &list, len, 1, 0, &skipped)))

#define SITE(name) { #name, detect_case_##name }

static const struct site {
	const char *name;
	void (*fetch)(struct sft *f, size_t at, size_t len);
} sites[] = {
	SITE(check), SITE(use), SITE(word), SITE(structure), SITE(string), SITE(length),
	SITE(zeros), SITE(duplicate), SITE(iovec), SITE(iter), SITE(page), SITE(checksum),
};

KUNIT_ARRAY_PARAM_DESC(site, sites, name);

static void report_gives_overlap_and_both_stacks(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 100, 40);
	detect_case_use(f, 130, 40);

	KUNIT_EXPECT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_TRUE(test, logged(RULE TITLE));
	KUNIT_EXPECT_TRUE(test, logged_range(f, 130, 10, 0, 0));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_check, detect_case_use));
	KUNIT_EXPECT_TRUE(test, logged("\n %s+", __func__));
}

static void title_names_the_caller_of_each_primitive(struct kunit *test)
{
	const struct site *site = test->param_value;
	struct sft *f = watch(test, "all");

	site->fetch(f, 0, 16);
	site->fetch(f, 0, 16);
	KUNIT_EXPECT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_TRUE(test, logged_sites(site->fetch, site->fetch));
}

static void one_shared_byte_is_the_least_overlap(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 101, 2);
	detect_case_use(f, 103, 2);
	detect_case_use(f, 99, 2);
	KUNIT_EXPECT_EQ(test, seen.reports, 0);
	KUNIT_EXPECT_EQ(test, seen.events, 0);

	detect_case_check(f, 104, 2);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 104, 1, 0, 0));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_use, detect_case_check));
}

static void string_ends_at_its_nul(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	f->live[5] = 0;
	detect_case_string(f, 0, 64);
	detect_case_check(f, 6, 8);
	KUNIT_EXPECT_EQ(test, seen.reports, 0);

	detect_case_length(f, 2, 64);
	KUNIT_EXPECT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 2, 4, 0, 0));
}

static void neighbours_keep_their_own_stacks(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 0, 8);
	detect_case_word(f, 8, 8);
	detect_case_use(f, 0, 16);

	KUNIT_EXPECT_EQ(test, seen.reports, 2);
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_check, detect_case_use));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_word, detect_case_use));
}

static void changed_needs_a_difference_in_the_overlap(struct kunit *test)
{
	struct sft *f = watch(test, "changed");
	u8 first = f->live[599];

	detect_case_check(f, 0, 1000);
	f->live[99]++;
	f->live[600]++;
	detect_case_use(f, 100, 500);
	KUNIT_EXPECT_EQ(test, seen.reports, 0);
	KUNIT_EXPECT_EQ(test, seen.events, 0);

	f->live[100]++;
	f->live[599]++;
	detect_case_use(f, 100, 500);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 100, 500, 2, 0));
	KUNIT_EXPECT_EQ_MSG(test, f->got[499], first, "protection must stay on");
}

static void own_write_is_no_change(struct kunit *test)
{
	struct sft *f = watch(test, "changed");

	detect_case_check(f, 0, 8);
	KUNIT_ASSERT_EQ(test, clear_user(f->user, 8), 0);
	detect_case_use(f, 0, 8);
	SFT_EXPECT_COUNTED(f, "hits", 1);
	KUNIT_EXPECT_EQ(test, seen.reports, 0);
}

static void absent_page_is_faulted_in_and_compared(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, PAGE_SIZE - 3, 8);
	sft_mmap(f, f->user, PAGE_SIZE, PROT_READ);
	f->live[PAGE_SIZE]++;
	detect_case_use(f, PAGE_SIZE - 3, 8);
	KUNIT_EXPECT_TRUE(test, logged_range(f, PAGE_SIZE - 3, 8, 4, 0));
}

static void long_overlap_is_traced_whole(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 1, 20000);
	sft_change(f);
	detect_case_use(f, 0, SFT_SIZE);

	KUNIT_EXPECT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_EQ(test, seen.bytes, 20000);
	KUNIT_EXPECT_EQ(test, seen.changed, 20000);
}

static void fingerprinted_overlap_is_reported(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	sft_open_full(f);
	detect_case_check(f, 100, 40);
	sft_fold(f);
	detect_case_use(f, 130, 40);

	KUNIT_EXPECT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 130, 10, 0, 0));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_check, detect_case_use));
}

/* A fingerprint does not say which of its bytes have changed. */
static void changed_fingerprint_is_reported_whole(struct kunit *test)
{
	struct sft *f = watch(test, "changed");

	sft_open_full(f);
	detect_case_check(f, 100, 40);
	sft_fold(f);
	detect_case_use(f, 100, 40);
	KUNIT_EXPECT_EQ(test, seen.reports, 0);

	sft_fold(f);
	f->live[135]++;
	detect_case_refused(f, 130, 10);
	KUNIT_EXPECT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 100, 40, 40, 0));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_check, detect_case_refused));
}

static void pair_is_logged_once_and_traced_always(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 0, 8);
	/* Another stack, another range and another scope, but the same sites. */
	detect_case_use(f, 0, 8);
	detect_case_use(f, 2, 4);
	sft_open(f);
	detect_case_check(f, 64, 8);
	detect_case_use(f, 64, 8);
	KUNIT_EXPECT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_EQ(test, seen.events, 3);

	safefetch_report_clear();
	detect_case_use(f, 64, 8);
	KUNIT_EXPECT_EQ(test, seen.reports, 2);
}

static void report_under_all_does_not_hide_a_change(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 0, 8);
	detect_case_use(f, 0, 8);
	sft_set(f, "report", "changed");
	sft_change(f);
	detect_case_use(f, 0, 8);
	detect_case_use(f, 0, 8);
	KUNIT_EXPECT_EQ(test, seen.reports, 2);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 0, 8, 8, 0));
}

static void reports_are_rate_limited(struct kunit *test)
{
	unsigned long end = jiffies + SAFEFETCH_REPORT_INTERVAL;
	struct sft *f = watch(test, "all");
	const int side = 8;

	for (int i = 0; i < side * side; i++) {
		sft_open(f);
		sites[i / side].fetch(f, 0, 16);
		sites[i % side].fetch(f, 0, 16);
	}
	KUNIT_EXPECT_EQ(test, seen.events, side * side);
	KUNIT_EXPECT_GE(test, seen.reports, SAFEFETCH_REPORT_BURST);
	if (time_before(jiffies, end))
		KUNIT_EXPECT_EQ(test, seen.reports, SAFEFETCH_REPORT_BURST);
}

static void report_has_no_data_and_no_kernel_address(struct kunit *test)
{
	struct sft *f = watch(test, "changed");

	memset(f->live, 'Z', 16);
	detect_case_check(f, 0, 16);
	memset(f->live, 'Q', 16);
	detect_case_use(f, 0, 16);

	KUNIT_ASSERT_EQ(test, seen.reports, 1);
	KUNIT_EXPECT_FALSE(test, logged("ZZ") || logged("5a5a5a") || logged("5a 5a"));
	KUNIT_EXPECT_FALSE(test, logged("QQ") || logged("515151") || logged("51 51"));
	KUNIT_EXPECT_FALSE(test, logged("0xffff") || logged(" ffff"));
}

/* A sink that promises to read each byte once, and then reads its header again. */
static noinline void detect_case_wrong_sink(struct sft *f)
{
	struct iov_iter iter = sft_source(f->user, 256);

	safefetch_iter_grant(&iter);
	safefetch_iter_elide(&iter);
	KUNIT_EXPECT_TRUE(f->test, copy_from_iter_full(f->got, 12, &iter));
	iov_iter_revert(&iter, 12);
	KUNIT_EXPECT_TRUE(f->test, copy_from_iter_full(f->got, 256, &iter));
}

static void sink_that_reads_elided_data_twice_is_caught(struct kunit *test)
{
	struct sft *f = watch(test, "off");

	sft_set(f, "elide", "1");
	detect_case_wrong_sink(f);
	SFT_EXPECT_COUNTED(f, "iter_elided", 1);
	KUNIT_EXPECT_EQ(test, seen.reports, 0);

	sft_set(f, "report", "all");
	sft_open(f);
	detect_case_wrong_sink(f);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 0, 12, 0, 0));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_wrong_sink, detect_case_wrong_sink));
}

/* It may hold the scheduler's locks, and it is not the call that fetches twice. */
static void a_probe_is_not_reported(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 0, 8);
	pagefault_disable();
	local_irq_disable();
	detect_case_use(f, 0, 8);
	local_irq_enable();
	KUNIT_EXPECT_EQ(test, seen.events, 0);
	SFT_EXPECT_COUNTED(f, "prevented", 0);

	detect_case_use(f, 0, 8);
	pagefault_enable();
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_check, detect_case_use));
}

static void pin_of_fetched_bytes_is_reported_as_unprotected(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, PAGE_SIZE - 4, 10);
	detect_case_pin(f, 2 * PAGE_SIZE, 1);
	KUNIT_EXPECT_EQ(test, seen.events, 0);

	f->live[PAGE_SIZE]++;
	detect_case_pin(f, PAGE_SIZE + 100, 1);
	KUNIT_EXPECT_TRUE(test, logged_range(f, PAGE_SIZE, 6, 1, 0));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_check, detect_case_pin));
	KUNIT_EXPECT_TRUE(test, logged("Not protected: the second fetch pins"));
	SFT_EXPECT_COUNTED(f, "prevented", 0);
}

static void iterator_takes_only_its_own_bytes(struct kunit *test)
{
	struct sft *f = watch(test, "all");

	detect_case_check(f, 100, 10);
	detect_case_extract(f, 110, 50);
	KUNIT_EXPECT_EQ(test, seen.events, 0);

	detect_case_extract(f, 60, 43);
	KUNIT_EXPECT_EQ(test, seen.events, 1);
	KUNIT_EXPECT_TRUE(test, logged_range(f, 100, 3, 0, 0));
	KUNIT_EXPECT_TRUE(test, logged_sites(detect_case_check, detect_case_extract));
}

/* The case's own thread is a kernel thread. Each use of the address space is a scope. */
static void worker_is_reported_and_reads_live(struct kunit *test)
{
	struct sft *f = watch(test, "all");
	struct mm_struct *mm = current->mm;

	for (int round = 0; round < 2; round++) {
		kthread_unuse_mm(mm);
		kthread_use_mm(mm);
		detect_case_check(f, 0, 8);
		KUNIT_EXPECT_EQ(test, seen.events, round);
		sft_change(f);
		detect_case_use(f, 0, 8);
		KUNIT_EXPECT_MEMEQ(test, f->got, f->live, 8);
	}
	KUNIT_EXPECT_TRUE(test, logged("System call (worker) fetched 8 bytes"));
	KUNIT_EXPECT_TRUE(test, logged("Not protected: this is a kernel thread"));
	SFT_EXPECT_COUNTED(f, "prevented", 0);

	sft_set(f, "report", "off");
	kthread_unuse_mm(mm);
	kthread_use_mm(mm);
	KUNIT_EXPECT_FALSE(test, safefetch_hooks_reads());
}

static void switching_in_a_scope_is_safe(struct kunit *test)
{
	struct sft *f = watch(test, "off");

	detect_case_check(f, 0, 8);
	sft_set(f, "report", "all");
	detect_case_use(f, 0, 8);

	sft_open(f);
	detect_case_check(f, 0, 8);
	sft_set(f, "report", "off");
	detect_case_use(f, 0, 8);
	SFT_EXPECT_COUNTED(f, "hits", 1);
	KUNIT_EXPECT_EQ(test, seen.events, 0);
}

static void bad_mode_changes_nothing(struct kunit *test)
{
	static const char *const bad[] = { "", "on", "1", "al", "all,changed", "allx" };
	struct sft *f = watch(test, "changed\n");

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, sft_try_set(f, "report", bad[i]), -EINVAL);
	KUNIT_EXPECT_STREQ(test, sft_get(f, "report"), "changed");
}

static struct kunit_case detect_cases[] = {
	KUNIT_CASE(report_gives_overlap_and_both_stacks),
	KUNIT_CASE_PARAM(title_names_the_caller_of_each_primitive, site_gen_params),
	KUNIT_CASE(one_shared_byte_is_the_least_overlap),
	KUNIT_CASE(string_ends_at_its_nul),
	KUNIT_CASE(neighbours_keep_their_own_stacks),
	KUNIT_CASE(changed_needs_a_difference_in_the_overlap),
	KUNIT_CASE(own_write_is_no_change),
	KUNIT_CASE(absent_page_is_faulted_in_and_compared),
	KUNIT_CASE(long_overlap_is_traced_whole),
	KUNIT_CASE(fingerprinted_overlap_is_reported),
	KUNIT_CASE(changed_fingerprint_is_reported_whole),
	KUNIT_CASE(pair_is_logged_once_and_traced_always),
	KUNIT_CASE(report_under_all_does_not_hide_a_change),
	KUNIT_CASE(reports_are_rate_limited),
	KUNIT_CASE(report_has_no_data_and_no_kernel_address),
	KUNIT_CASE(sink_that_reads_elided_data_twice_is_caught),
	KUNIT_CASE(a_probe_is_not_reported),
	KUNIT_CASE(pin_of_fetched_bytes_is_reported_as_unprotected),
	KUNIT_CASE(iterator_takes_only_its_own_bytes),
	KUNIT_CASE(worker_is_reported_and_reads_live),
	KUNIT_CASE(switching_in_a_scope_is_safe),
	KUNIT_CASE(bad_mode_changes_nothing),
	{}
};

SFT_SUITE(detect);
