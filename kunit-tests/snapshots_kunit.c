// SPDX-License-Identifier: GPL-2.0
/* Fetches that are recorded by freezing their pages. The fixture's own pages are pinned. */

#include "readers.h"

#include <linux/mmu_notifier.h>
#include <linux/swap.h>
#include <trace/events/tlb.h>

#define PAGES	8
#define SIZE	(PAGES * PAGE_SIZE)
#define OLD	0x11
#define NEW	0x22

/* Write as another thread would, unseen by the scope. */
static void race(struct sft *f, u8 __user *at, size_t len, u8 value)
{
	u8 *bytes = memset(f->frozen, value, len);

	KUNIT_ASSERT_EQ(f->test, safefetch_fresh(copy_to_user(at, bytes, len)), 0);
}

/* Opens a scope, and returns pages that hold OLD and lie in one page table. */
static u8 __user *set_up(struct sft *f, const char *least)
{
	u8 __user *user = sft_mmap(f, NULL, 2 * SIZE, PROT_READ | PROT_WRITE);

	user = PTR_ALIGN(user, SIZE);
	race(f, user, SIZE, OLD);
	lru_add_drain_all();
	sft_set(f, "snapshot", "1");
	sft_set(f, "snapshot_min", least);
	sft_open(f);
	return user;
}

static void expect_fetch(struct sft *f, const u8 __user *from, size_t len, u8 value)
{
	KUNIT_ASSERT_EQ(f->test, copy_from_user(f->got, from, len), 0);
	KUNIT_EXPECT_NULL(f->test, memchr_inv(f->got, value, len));
	sft_check(f);
}

/* Returns the page at @at, without a reference, if a write would take no fault there. */
static struct page *writable_page(const u8 __user *at)
{
	struct page *page;

	if (!get_user_page_fast_only((unsigned long)at, FOLL_WRITE, &page))
		return NULL;
	put_page(page);
	return page;
}

static void every_reader_freezes_and_replays(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	const bool zeros = reader->extent == SFT_ZEROS;
	struct sft *f = test->priv;
	u8 __user *from = set_up(f, "1") + PAGE_SIZE - 24;
	u8 *first = f->got + PAGE_SIZE;
	bool freezes;

	race(f, from, 64, zeros ? 0 : OLD);
	KUNIT_ASSERT_EQ(test, sft_call(reader, first, from, 64), 64);
	freezes = !sft_counted(f, "snapshot_declined_atomic");
	KUNIT_EXPECT_TRUE(test, freezes || strstr(reader->name, "atomic"));
	SFT_EXPECT_COUNTED(f, "frozen_pages", 2 * freezes);

	race(f, from, 65, zeros ? NEW : 0);
	KUNIT_ASSERT_EQ(test, sft_call(reader, f->got, from, 64), 64);
	KUNIT_EXPECT_MEMEQ(test, f->got, first, 64);
	expect_fetch(f, from + 64, 1, zeros ? NEW : 0);
	SFT_EXPECT_COUNTED(f, "snapshot_declined_changed", freezes);
}

static void end_of_the_scope_thaws(struct kunit *test)
{
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");
	struct page *page = writable_page(user);

	KUNIT_ASSERT_NOT_NULL(test, page);
	for (int scope = 0; scope < 2; scope++) {
		expect_fetch(f, user, SIZE, OLD);
		KUNIT_EXPECT_NULL(test, writable_page(user));
		KUNIT_EXPECT_FALSE(test, PageAnonExclusive(page));
		safefetch_restart();
		KUNIT_EXPECT_PTR_EQ(test, writable_page(user), page);
		KUNIT_EXPECT_TRUE(test, PageAnonExclusive(page));
	}
	SFT_EXPECT_COUNTED(f, "snapshots", 2);

	/* sft_exit() looks at this one. */
	expect_fetch(f, user, SIZE, OLD);
}

/* Its owner may be a thread of lower priority, which has been preempted. */
static void thaw_does_not_wait_for_mmap_lock(struct kunit *test)
{
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");

	expect_fetch(f, user, SIZE, OLD);
	SFT_EXPECT_COUNTED(f, "frozen_pages", PAGES);
	mmap_write_lock(current->mm);
	safefetch_close();
	mmap_write_unlock(current->mm);
	KUNIT_EXPECT_NOT_NULL(test, writable_page(user));
}

static void a_segment_is_frozen_ahead_but_stays_live(struct kunit *test)
{
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");
	struct iov_iter iter = sft_source(user, SIZE);

	for (int page = 0; page < PAGES - 1; page++) {
		if (page == 2)
			race(f, user + 2 * PAGE_SIZE, PAGE_SIZE, NEW);
		KUNIT_ASSERT_EQ(test, copy_from_iter(f->got, PAGE_SIZE, &iter), PAGE_SIZE);
		KUNIT_EXPECT_NULL(test, memchr_inv(f->got, page == 2 ? NEW : OLD, PAGE_SIZE));
	}
	sft_mmap(f, user + SIZE - PAGE_SIZE, PAGE_SIZE, PROT_NONE);
	KUNIT_EXPECT_EQ(test, copy_from_iter(f->got, PAGE_SIZE, &iter), 0);
	SFT_EXPECT_COUNTED(f, "snapshots", 1);
	SFT_EXPECT_COUNTED(f, "iter_copied", 1);
	SFT_EXPECT_COUNTED(f, "snapshot_declined_changed", 2);
}

static void own_writes_are_read_back(struct kunit *test)
{
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");

	expect_fetch(f, user, SIZE, OLD);
	KUNIT_ASSERT_EQ(test, clear_user(user + PAGE_SIZE - 4, 8), 0);
	KUNIT_ASSERT_EQ(test, put_user(0, (u32 __user *)(user + PAGE_SIZE + 4)), 0);
	SFT_EXPECT_COUNTED(f, "frozen_pages", PAGES - 2);
	race(f, user, SIZE, NEW);
	expect_fetch(f, user, PAGE_SIZE - 4, OLD);
	expect_fetch(f, user + PAGE_SIZE - 4, 12, 0);
	expect_fetch(f, user + PAGE_SIZE + 8, SIZE - PAGE_SIZE - 8, OLD);
}

static void a_write_without_memory_loses_its_page(struct kunit *test)
{
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");

	expect_fetch(f, user, SIZE, OLD);
	safefetch_test_fail_after(0);
	KUNIT_ASSERT_EQ(test, clear_user(user + PAGE_SIZE, 1), 0);
	KUNIT_EXPECT_EQ(test, copy_from_user(f->got, user, SIZE), SIZE - PAGE_SIZE);
	SFT_EXPECT_COUNTED(f, "refused_nomem", 1);
}

KUNIT_DEFINE_ACTION_WRAPPER(put_page_action, put_page, struct page *);
KUNIT_DEFINE_ACTION_WRAPPER(unpin_action, unpin_user_page, struct page *);

static void fetch_plainly(struct sft *f, u8 __user *user)
{
	KUNIT_EXPECT_EQ(f->test, raw_copy_from_user(f->got, user, SIZE), 0);
}

static void fetch_without_faults(struct sft *f, u8 __user *user)
{
	pagefault_disable();
	fetch_plainly(f, user);
	pagefault_enable();
}

static void fetch_under_the_lock(struct sft *f, u8 __user *user)
{
	mmap_write_lock(current->mm);
	vma_start_write(vma_lookup(current->mm, (unsigned long)user));
	fetch_plainly(f, user);
	mmap_write_unlock(current->mm);
}

static void fetch_with_an_untouched_page(struct sft *f, u8 __user *user)
{
	sft_mmap(f, user + PAGE_SIZE, PAGE_SIZE, PROT_READ | PROT_WRITE);
	fetch_plainly(f, user);
}

static void fetch_with_a_shared_page(struct sft *f, u8 __user *user)
{
	kunit_vm_mmap(f->test, NULL, (unsigned long)user + PAGE_SIZE, PAGE_SIZE,
		      PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, 0);
	race(f, user + PAGE_SIZE, PAGE_SIZE, OLD);
	fetch_plainly(f, user);
}

static void fetch_with_a_pin(struct sft *f, u8 __user *user)
{
	struct page *page;

	KUNIT_ASSERT_EQ(f->test, pin_user_pages_fast((unsigned long)user, 1, 0, &page), 1);
	kunit_add_action(f->test, unpin_action, page);
	fetch_plainly(f, user);
	KUNIT_EXPECT_PTR_EQ(f->test, writable_page(user), page);
}

/* Some drivers still write through a plain reference. */
static void fetch_with_a_reference(struct sft *f, u8 __user *user)
{
	struct page *page;

	KUNIT_ASSERT_EQ(f->test, get_user_pages_fast((unsigned long)user, 1, FOLL_WRITE, &page), 1);
	kunit_add_action(f->test, put_page_action, page);
	fetch_plainly(f, user);
	memset(page_address(page), NEW, PAGE_SIZE);
}

static void fetch_without_a_budget(struct sft *f, u8 __user *user)
{
	sft_set(f, "strict", "1");
	sft_set(f, "bulk_budget", "32K");
	fetch_plainly(f, user);
}

static const struct obstacle {
	const char *counter;
	void (*fetch)(struct sft *f, u8 __user *user);
	long frozen;
} obstacles[] = {
	{ "snapshot_declined_atomic", fetch_without_faults },
	{ "snapshot_declined_locked", fetch_under_the_lock },
	{ "snapshot_declined_absent", fetch_with_an_untouched_page, PAGES - 1 },
	{ "snapshot_declined_mapping", fetch_with_a_shared_page, PAGES - 1 },
	{ "snapshot_declined_pinned", fetch_with_a_pin, PAGES - 1 },
	{ "snapshot_declined_shared", fetch_with_a_reference, PAGES - 1 },
	{ "snapshot_declined_no_room", fetch_without_a_budget },
};
KUNIT_ARRAY_PARAM_DESC(obstacle, obstacles, counter);

static void copies_what_it_cannot_freeze(struct kunit *test)
{
	const struct obstacle *obstacle = test->param_value;
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");

	obstacle->fetch(f, user);
	for (const struct obstacle *o = obstacles; o < obstacles + ARRAY_SIZE(obstacles); o++)
		KUNIT_EXPECT_EQ_MSG(test, sft_counted(f, o->counter), o == obstacle,
				    "%s", o->counter);
	SFT_EXPECT_COUNTED(f, "frozen_pages", obstacle->frozen);

	memcpy(f->live, f->got, SIZE);
	race(f, user, SIZE, NEW);
	KUNIT_ASSERT_EQ(test, copy_from_user(f->got, user, SIZE), 0);
	KUNIT_EXPECT_FALSE(test, memcmp(f->got, f->live, SIZE));
}

struct watcher {
	struct task_struct *task;
	int flushes, invalidations;
	unsigned long start, end;
	struct mmu_notifier notifier;
};

static void count_flush(void *data, int reason, unsigned long pages)
{
	struct watcher *watcher = data;

	watcher->flushes += current == watcher->task && reason == TLB_LOCAL_MM_SHOOTDOWN;
}

static void one_flush_serves_a_range(struct kunit *test)
{
	struct watcher watcher = { .task = current };
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");

	KUNIT_ASSERT_EQ(test, register_trace_tlb_flush(count_flush, &watcher), 0);
	fetch_plainly(f, user);
	safefetch_close();
	unregister_trace_tlb_flush(count_flush, &watcher);
	tracepoint_synchronize_unregister();
	KUNIT_EXPECT_EQ(test, watcher.flushes, 1);
}

#ifdef CONFIG_MMU_NOTIFIER
static int note_range(struct mmu_notifier *notifier, const struct mmu_notifier_range *range)
{
	struct watcher *watcher = container_of(notifier, struct watcher, notifier);

	watcher->invalidations++;
	watcher->start = range->start;
	watcher->end = range->end;
	return 0;
}

static void notifiers_are_told(struct kunit *test)
{
	static const struct mmu_notifier_ops ops = { .invalidate_range_start = note_range };
	struct watcher watcher = { .notifier.ops = &ops };
	struct sft *f = test->priv;
	u8 __user *user = set_up(f, "32K");

	KUNIT_ASSERT_EQ(test, mmu_notifier_register(&watcher.notifier, current->mm), 0);
	fetch_plainly(f, user);
	mmu_notifier_unregister(&watcher.notifier, current->mm);
	KUNIT_EXPECT_EQ(test, watcher.invalidations, 1);
	KUNIT_EXPECT_EQ(test, watcher.start, (unsigned long)user);
	KUNIT_EXPECT_EQ(test, watcher.end, (unsigned long)user + SIZE);
}
#endif

static struct kunit_case snapshots_cases[] = {
	KUNIT_CASE_PARAM(every_reader_freezes_and_replays, sft_each_reader),
	KUNIT_CASE(end_of_the_scope_thaws),
	KUNIT_CASE(thaw_does_not_wait_for_mmap_lock),
	KUNIT_CASE(a_segment_is_frozen_ahead_but_stays_live),
	KUNIT_CASE(own_writes_are_read_back),
	KUNIT_CASE(a_write_without_memory_loses_its_page),
	KUNIT_CASE_PARAM(copies_what_it_cannot_freeze, obstacle_gen_params),
	KUNIT_CASE(one_flush_serves_a_range),
#ifdef CONFIG_MMU_NOTIFIER
	KUNIT_CASE(notifiers_are_told),
#endif
	{}
};
SFT_SUITE(snapshots);
