// SPDX-License-Identifier: GPL-2.0
/* No user byte outlives its scope, in memory that is freed or in memory that the task keeps. */

#include "readers.h"

#include <trace/events/kmem.h>

/* A key is a run of this byte. Fewer than a word of them could be part of an address. */
#define KEY	0xa7

/* What the case's thread has allocated and not yet freed. */
static struct {
	struct task_struct *task;
	struct block {
		void *start;
		size_t size;
	} blocks[256];
	size_t count;
	int freed_with_key;
} heap;

static bool has_key(const struct block *block)
{
	const u8 *bytes = block->start;
	size_t run = 0;

	for (size_t at = 0; at < block->size && run < sizeof(u32); at++)
		run = bytes[at] == KEY ? run + 1 : 0;
	return run == sizeof(u32);
}

static int blocks_with_key(void)
{
	int found = 0;

	for (size_t i = 0; i < heap.count; i++)
		found += has_key(&heap.blocks[i]);
	return found;
}

static void probe_kmalloc(void *unused, unsigned long site, const void *start, size_t size,
			  size_t rounded, gfp_t gfp, int node)
{
	if (current != heap.task || !in_task() || !current->safefetch.busy ||
	    ZERO_OR_NULL_PTR(start) || heap.count == ARRAY_SIZE(heap.blocks))
		return;
	/* Its last owner may have been the fixture, which has copies of the key. */
	heap.blocks[heap.count++] = (struct block){ memset((void *)start, 0, size), size };
}

static void probe_kfree(void *unused, unsigned long site, const void *start)
{
	if (current != heap.task || !in_task())
		return;
	/* A large block is traced, and so listed, twice. */
	for (size_t i = heap.count; i--;) {
		if (heap.blocks[i].start == start) {
			heap.freed_with_key += has_key(&heap.blocks[i]);
			heap.blocks[i] = heap.blocks[--heap.count];
		}
	}
}

static void stop_watching(void *unused)
{
	unregister_trace_kmalloc(probe_kmalloc, NULL);
	unregister_trace_kfree(probe_kfree, NULL);
	tracepoint_synchronize_unregister();
}

/* Fill user memory with the key, and watch the allocations of a task that has no cache yet. */
static struct sft *watch(struct kunit *test)
{
	struct sft *f = test->priv;

	memset(&heap, 0, sizeof(heap));
	heap.task = current;
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, stop_watching, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_kmalloc(probe_kmalloc, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_kfree(probe_kfree, NULL), 0);
	memset(f->live, KEY, f->size);
	return f;
}

static void expect_wiped_by(struct sft *f, void (*end)(void))
{
	KUNIT_ASSERT_LT(f->test, heap.count, ARRAY_SIZE(heap.blocks));
	KUNIT_EXPECT_GT(f->test, blocks_with_key(), 0);
	end();
	KUNIT_EXPECT_EQ(f->test, blocks_with_key(), 0);
	KUNIT_EXPECT_EQ(f->test, heap.freed_with_key, 0);
}

/*
 * The first scope takes the general path. A zero check keeps one byte, and
 * wipes the rest at once.
 */
static void every_reader_is_wiped(struct kunit *test)
{
	const struct sft_reader *reader = test->param_value;
	struct sft *f = watch(test);

	for (size_t len = SFT_UNIT; len <= SZ_8K; len += len < 128 ? SFT_UNIT : len) {
		/* No iovec may have a negative length. */
		for (size_t at = 0; at < len; at += sizeof(u64))
			f->live[at + 7] = 1;
		sft_open(f);
		KUNIT_ASSERT_EQ(test, sft_call(reader, f->got, f->user, len), len);
		if (reader->extent == SFT_ZEROS)
			KUNIT_EXPECT_EQ(test, blocks_with_key(), 0);
		else
			expect_wiped_by(f, safefetch_close);
	}
}

static void in_the_head(struct sft *f)
{
	sft_fetch_calmly(f, 0, 8);
	sft_fetch_calmly(f, 400, 1000);
}

static void past_a_nul(struct sft *f)
{
	f->live[4] = '\0';
	KUNIT_ASSERT_EQ(f->test, strnlen_user(f->user, PATH_MAX), 5);
}

static void before_a_fault(struct sft *f)
{
	KUNIT_ASSERT_EQ(f->test, copy_from_user(f->got, f->user + f->size - 5000, 6000), 1000);
}

static void in_added_buffers(struct sft *f)
{
	for (size_t at = 0; at < f->size; at += 256)
		sft_fetch_calmly(f, at, 200);
}

static void in_merged_ranges(struct sft *f)
{
	for (size_t at = 0; at < 3000; at += 8)
		sft_fetch_calmly(f, at, 4);
	sft_fetch_calmly(f, 0, 3000);
}

/* Short pieces come last, so the windows have held more than they do at the end. */
static void in_windows(struct sft *f)
{
	sft_open_full(f);
	sft_fetch_calmly(f, 0, f->size - PAGE_SIZE);
	for (size_t at = f->size - PAGE_SIZE; at < f->size; at += 512)
		sft_fetch_calmly(f, at, 1);
}

static void in_a_failed_check(struct sft *f)
{
	memset(f->live, 0, PAGE_SIZE);
	sft_open_full(f);
	sft_fetch_calmly(f, 0, PAGE_SIZE);
	sft_fold(f);
	memset(f->live, KEY, PAGE_SIZE);
	sft_expect_changed(f, 0, 1);
}

static void written_through(struct sft *f)
{
	memset(f->live, 0, 100);
	sft_fetch_calmly(f, 0, 100);
	KUNIT_ASSERT_EQ(f->test, copy_to_user(f->user, f->live + 100, 100), 0);
}

static void before_items(struct sft *f)
{
	in_merged_ranges(f);
	safefetch_begin_items();
	safefetch_next_item();
}

#ifdef CONFIG_SAFEFETCH_MONITOR
static void approved(struct sft *f)
{
	for (size_t len = 100; len < f->size; len *= 100)
		safefetch_scope_approve(f->got, len, safefetch_addr(f->user),
					false, f->live, len, safefetch_current());
}

static void peeked(struct sft *f)
{
	f->live[5000] = '\0';
	for (int string = 0; string <= 1; string++)
		safefetch_scope_peek(f->got, 5000, safefetch_addr(f->user + string * 5000), string,
				     false, false, safefetch_current());
}
#endif

/* What is @for_the_call outlasts a restart. */
static const struct place {
	const char *name;
	void (*fill)(struct sft *f);
	bool for_the_call;
} places[] = {
	{ "in the head", in_the_head },
	{ "read ahead, past a NUL", past_a_nul },
	{ "before a fault", before_a_fault },
	{ "in added buffers", in_added_buffers },
	{ "in ranges that were merged", in_merged_ranges },
	{ "in windows", in_windows },
	{ "read for a check that failed", in_a_failed_check },
	{ "written by the call", written_through },
	{ "kept for items", before_items },
#ifdef CONFIG_SAFEFETCH_MONITOR
	{ "approved by a supervisor", approved, true },
	{ "in the tracers' room", peeked },
#endif
};
KUNIT_ARRAY_PARAM_DESC(place, places, name);

static void every_place_is_wiped(struct kunit *test)
{
	static void (*const ends[])(void) = {
		safefetch_close, safefetch_close, safefetch_restart, safefetch_task_exit,
	};
	const struct place *place = test->param_value;
	struct sft *f = watch(test);

	for (int i = 0; i < ARRAY_SIZE(ends); i++) {
		if (place->for_the_call && ends[i] == safefetch_restart)
			continue;
		sft_open(f);
		place->fill(f);
		expect_wiped_by(f, ends[i]);
	}
}

static struct kunit_case wiping_cases[] = {
	KUNIT_CASE_PARAM(every_reader_is_wiped, sft_each_reader),
	KUNIT_CASE_PARAM(every_place_is_wiped, place_gen_params),
	{}
};
SFT_SUITE(wiping);
