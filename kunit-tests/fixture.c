// SPDX-License-Identifier: GPL-2.0
/* The fixture that all suites share. */

#include "fixture.h"

#include <linux/delay.h>
#include <linux/file.h>
#include <linux/moduleparam.h>
#include <linux/pipe_fs_i.h>
#include <linux/sched/task.h>
#include <linux/vmalloc.h>

/* Prime, so that bytes from the wrong offset are unlikely to match. */
#define PERIOD	127

KUNIT_DEFINE_ACTION_WRAPPER(put_page_action, put_page, struct page *);
KUNIT_DEFINE_ACTION_WRAPPER(fput_action, fput, struct file *);
KUNIT_DEFINE_ACTION_WRAPPER(kvfree_action, kvfree, const void *);

static void defer(struct sft *f, kunit_action_t *action, void *object)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(f->test, object);
	KUNIT_ASSERT_EQ(f->test, kunit_add_action_or_reset(f->test, action, object), 0);
}

static void *alloc_zeroed(struct sft *f, size_t size)
{
	void *block = kvzalloc(size, GFP_KERNEL);

	defer(f, kvfree_action, block);
	return block;
}

struct page *sft_alloc_pages(struct sft *f, size_t size)
{
	struct page *page = alloc_pages(GFP_KERNEL | __GFP_COMP, get_order(size));

	defer(f, put_page_action, page);
	return page;
}

/* Map untouched pages, in place of those at @at unless that is NULL. */
u8 __user *sft_mmap(struct sft *f, void __user *at, size_t len, int prot)
{
	unsigned long addr = kunit_vm_mmap(f->test, NULL, (unsigned long)at, len, prot,
					   MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), 0);

	KUNIT_ASSERT_TRUE(f->test, addr && !IS_ERR_VALUE(addr));
	return (u8 __user *)addr;
}

struct alias {
	void *addr;
	int count;
	struct page *pages[];
};

static void drop_alias(void *data)
{
	struct alias *alias = data;

	vunmap(alias->addr);
	unpin_user_pages(alias->pages, max(alias->count, 0));
}

/* Give the fixture a new mapping of @size bytes, a multiple of the page size. */
void sft_map(struct sft *f, size_t size)
{
	const int count = size / PAGE_SIZE;
	struct alias *alias = alloc_zeroed(f, struct_size(alias, pages, count));

	f->size = size;
	f->user = sft_mmap(f, NULL, size + PAGE_SIZE, PROT_NONE);
	sft_mmap(f, f->user, size, PROT_READ | PROT_WRITE);

	defer(f, drop_alias, alias);
	alias->count = pin_user_pages_fast((unsigned long)f->user, count, FOLL_WRITE,
					   alias->pages);
	KUNIT_ASSERT_EQ(f->test, alias->count, count);
	alias->addr = vmap(alias->pages, count, VM_MAP, PAGE_KERNEL);
	KUNIT_ASSERT_NOT_NULL(f->test, alias->addr);

	f->live = alias->addr;
	f->known = alloc_zeroed(f, size);
	f->frozen = alloc_zeroed(f, size);
	f->got = page_address(sft_alloc_pages(f, size));
	sft_change(f);
}

/*
 * Do as a racing thread would, and change every byte. The new ones are from 1
 * to 127, so they end no string, and make no length negative.
 */
void sft_change(struct sft *f)
{
	static u8 pattern[PERIOD + sizeof(u64)];
	size_t phase = ++f->changes % PERIOD;

	if (!pattern[0]) {
		for (size_t i = 0; i < sizeof(pattern); i++)
			pattern[i] = 1 + i % PERIOD;
	}
	for (u8 *to = f->live, *end = to + f->size; to < end; to += sizeof(u64)) {
		memcpy(to, pattern + phase, sizeof(u64));
		phase += sizeof(u64);
		if (phase >= PERIOD)
			phase -= PERIOD;
	}
}

/* End the scope, if there is one, and begin the next. */
void sft_open(struct sft *f)
{
	safefetch_close();
	sft_forget(f);
	sft_mark(f);
	safefetch_open();
}

/* Begin a scope as a new task would, with no cache and no failing allocations. */
void sft_open_cold(struct sft *f)
{
	safefetch_close();
	safefetch_task_exit();
	sft_open(f);
}

/* Begin a scope that has no room for another copy, not even in its head. */
void sft_open_full(struct sft *f)
{
	const u8 __user *from = sft_mmap(f, NULL, PAGE_SIZE, PROT_READ);

	sft_set(f, "copy_budget", "0");
	sft_open(f);
	for (size_t len = PAGE_SIZE / 2; len; len /= 2)
		KUNIT_ASSERT_EQ(f->test, copy_from_user(f->got, from + len, len), 0);
	sft_mark(f);
}

/* Reuse every window of a full scope, so that only fingerprints are left of what it has fetched. */
void sft_fold(struct sft *f)
{
	const size_t len = 8 * PAGE_SIZE;

	KUNIT_ASSERT_EQ(f->test, check_zeroed_user(sft_mmap(f, NULL, len, PROT_READ), len), 1);
	sft_mark(f);
}

struct safefetch_summary sft_check(struct sft *f)
{
	struct safefetch_summary summary = safefetch_test_check();

	KUNIT_ASSERT_TRUE(f->test, summary.sound);
	return summary;
}

/* Assert that @got has the first value of each known byte, and the live one of the rest. */
void sft_verify(struct sft *f, size_t at, const void *got, size_t len)
{
	const u8 *bytes = got;

	for (size_t i = at; i < at + len; i++, bytes++) {
		u8 want = f->known[i] ? f->frozen[i] : f->live[i];

		if (*bytes != want)
			KUNIT_FAIL_AND_ABORT(f->test,
					     "%zu bytes at %zu: byte %zu is %#x, not the %s %#x",
					     len, at, i, *bytes, f->known[i] ? "first" : "live",
					     want);
	}
}

/* Note that the scope has fetched these bytes, and check the cache. */
void sft_note(struct sft *f, size_t at, size_t len)
{
	for (size_t i = at; i < at + len; i++) {
		if (!f->known[i])
			f->frozen[i] = f->live[i];
		f->known[i] = true;
	}
	sft_check(f);
}

/* The same, and then change memory. */
void sft_freeze(struct sft *f, size_t at, size_t len)
{
	sft_note(f, at, len);
	sft_change(f);
}

void sft_forget(struct sft *f)
{
	memset(f->known, 0, f->size);
}

/* A copy that must succeed, agree with the model, and be recorded. */
void sft_fetch_calmly(struct sft *f, size_t at, size_t len)
{
	KUNIT_ASSERT_EQ_MSG(f->test, copy_from_user(f->got, f->user + at, len), 0,
			    "%zu bytes at %zu", len, at);
	sft_verify(f, at, f->got, len);
	sft_note(f, at, len);
}

/* One step of most cases: the same, and then change memory. */
void sft_fetch(struct sft *f, size_t at, size_t len)
{
	sft_fetch_calmly(f, at, len);
	sft_change(f);
}

/* The same for bytes that are cached. Once the scope is refused, only a probe can have them. */
void sft_expect_kept(struct sft *f, size_t at, size_t len)
{
	if (safefetch_refused())
		safefetch_probe(sft_fetch(f, at, len));
	else
		sft_fetch(f, at, len);
}

/* A copy that must be refused at a fingerprint, having delivered no wrong byte. */
void sft_expect_changed(struct sft *f, size_t at, size_t len)
{
	size_t left;

	sft_mark(f);
	left = copy_from_user(f->got, f->user + at, len);
	sft_verify(f, at, f->got, len - left);
	KUNIT_EXPECT_NE_MSG(f->test, left, 0, "%zu bytes at %zu", len, at);
	KUNIT_EXPECT_TRUE(f->test, safefetch_refused());
	SFT_EXPECT_COUNTED(f, "refused_changed", 1);
	sft_check(f);
}

void sft_mark(struct sft *f)
{
	for (unsigned int stat = 0; stat < SAFEFETCH_NR_STATS; stat++)
		f->marked[stat] = safefetch_stat(stat);
}

/* How far a counter has moved since sft_mark() or sft_open(). */
long sft_counted(struct sft *f, const char *stat)
{
	for (unsigned int i = 0; i < SAFEFETCH_NR_STATS; i++) {
		if (!strcmp(safefetch_stat_name(i), stat))
			return safefetch_stat(i) - f->marked[i];
	}
	KUNIT_FAIL_AND_ABORT(f->test, "no counter is named %s", stat);
	return 0;
}

static const struct kernel_param *find_param(struct sft *f, const char *name)
{
	for (const struct kernel_param *kp = __start___param; kp < __stop___param; kp++) {
		size_t prefix = str_has_prefix(kp->name, "safefetch.");

		if (prefix && !strcmp(kp->name + prefix, name))
			return kp;
	}
	KUNIT_FAIL_AND_ABORT(f->test, "no parameter is named %s", name);
	return NULL;
}

/* Returns the text that sysfs would show, without its newline. */
const char *sft_get(struct sft *f, const char *name)
{
	const struct kernel_param *kp = find_param(f, name);
	char *text = page_address(sft_alloc_pages(f, PAGE_SIZE));
	int len;

	kernel_param_lock(NULL);
	len = kp->ops->get(text, kp);
	kernel_param_unlock(NULL);
	KUNIT_ASSERT_GT(f->test, len, 0);
	text[len - 1] = '\0';
	return text;
}

struct setting {
	const struct kernel_param *kp;
	const char *value;
};

static int apply(const struct setting *setting)
{
	int error;

	kernel_param_lock(NULL);
	error = setting->kp->ops->set(setting->value, setting->kp);
	kernel_param_unlock(NULL);
	return error;
}

static void restore(void *setting)
{
	apply(setting);
}

int sft_try_set(struct sft *f, const char *name, const char *value)
{
	struct setting *old = alloc_zeroed(f, sizeof(*old));

	old->kp = find_param(f, name);
	old->value = sft_get(f, name);
	defer(f, restore, old);
	return apply(&(struct setting){ old->kp, value });
}

void sft_set(struct sft *f, const char *name, const char *value)
{
	KUNIT_ASSERT_EQ_MSG(f->test, sft_try_set(f, name, value), 0, "%s=%s", name, value);
}

static const struct form {
	const char *name, *threshold;
} forms[] = {
	{ "list", "63" },
	{ "tree", "0" },
	{ "converting", "2" },
};
KUNIT_ARRAY_PARAM_DESC(form, forms, name);

SFT_GENERATOR(sft_each_form)
{
#if LINUX_VERSION_MAJOR >= 7
	return form_gen_params(test, prev, desc);
#else
	return form_gen_params(prev, desc);
#endif
}

void sft_use_form(struct sft *f)
{
	const struct form *form = f->test->param_value;

	sft_set(f, "tree_threshold", form->threshold);
}

struct iov_iter sft_source(const void __user *from, size_t len)
{
	struct iov_iter iter;

	iov_iter_ubuf(&iter, ITER_SOURCE, (void __user *)from, len);
	return iter;
}

/* Fill @page from the page of user bytes at @at, as a sink that allows pins does. */
size_t sft_pin(struct sft *f, struct page *page, size_t at)
{
	struct iov_iter iter = sft_source(f->user + at, PAGE_SIZE);

	return safefetch_pinnable(&iter, copy_page_from_iter(page, 0, PAGE_SIZE, &iter));
}

/* Assert that @file was opened, and close it when the case ends. */
void sft_keep_file(struct sft *f, struct file *file)
{
	defer(f, fput_action, file);
}

void sft_pipe(struct sft *f, struct file *ends[2])
{
	KUNIT_ASSERT_EQ(f->test, create_pipe_files(ends, O_NONBLOCK), 0);
	sft_keep_file(f, ends[0]);
	sft_keep_file(f, ends[1]);
}

/*
 * Parameters that decide what is protected get their documented defaults.
 * Those that only tune stay as they are.
 */
int sft_init(struct kunit *test)
{
	struct sft *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	test->priv = f;
	f->test = test;
	f->task = get_task_struct(current);
	sft_mark(f);
	memcpy(f->at_start, f->marked, sizeof(f->at_start));

	sft_set(f, "control_budget", "64M");
	sft_set(f, "bulk_budget", "16M");
	sft_set(f, "iter_budget", "16M");
	sft_set(f, "copy_budget", "1M");
	sft_set(f, "strict", "0");
	sft_map(f, SFT_SIZE);
	return 0;
}

/*
 * Runs in another thread. Most cases return with their scope open, so every one
 * of them shows that a task's exit gives back all memory and all pages.
 */
void sft_exit(struct kunit *test)
{
	struct sft *f = test->priv;

	if (!f)
		return;
	while (!READ_ONCE(f->task->exit_state))
		usleep_range(50, 100);
	put_task_struct(f->task);

	memcpy(f->marked, f->at_start, sizeof(f->marked));
	SFT_EXPECT_COUNTED(f, "memory_bytes", 0);
	SFT_EXPECT_COUNTED(f, "pinned_pages", 0);
	SFT_EXPECT_COUNTED(f, "frozen_pages", 0);
	SFT_EXPECT_COUNTED(f, "broken", f->broken);
}
