/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every case starts with: user memory that it can change behind the
 * cache's back, and a model of what each fetch must return.
 *
 * The counters and the parameters are global, so the suites must run before
 * user space does.
 */
#ifndef _SAFEFETCH_KUNIT_FIXTURE_H
#define _SAFEFETCH_KUNIT_FIXTURE_H

#include <kunit/test.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/safefetch_iter.h>
#include <linux/safefetch_probe.h>
#include <linux/safefetch_scope.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#if LINUX_VERSION_MAJOR >= 7
#include <trace/events/exceptions.h>
#else
#include <asm/trace/exceptions.h>
#endif

#include "../c-glue/internal.h"
#include "../c-glue/testing/test.h"

/* Declares a generator of KUnit parameters. */
#if LINUX_VERSION_MAJOR >= 7
#define SFT_GENERATOR(name)	const void *name(struct kunit *test, const void *prev, char *desc)
#else
#define SFT_GENERATOR(name)	const void *name(const void *prev, char *desc)
#endif

/* The size of the mapping, unless a case calls sft_map(). */
#define SFT_SIZE	SZ_32K

/**
 * struct sft - the fixture, in kunit::priv
 * @test: the case
 * @size: the size of the next five
 * @user: a user mapping, followed by a page that faults
 * @live: a kernel mapping of the same pages, which no hook sees
 * @known: for each byte, whether the scope must replay it
 * @frozen: for each known byte, its value
 * @got: a contiguous destination for fetches
 * @changes: the number of calls of sft_change()
 * @marked: the counters at the last sft_mark()
 * @at_start: the counters when the case began
 * @broken: how often the case means to meet a broken invariant
 * @task: the thread that runs the case
 */
struct sft {
	struct kunit *test;
	size_t size;
	u8 __user *user;
	u8 *live;
	bool *known;
	u8 *frozen;
	u8 *got;
	unsigned int changes;
	long marked[SAFEFETCH_NR_STATS];
	long at_start[SAFEFETCH_NR_STATS];
	long broken;
	struct task_struct *task;
};

int sft_init(struct kunit *test);
void sft_exit(struct kunit *test);

#define SFT_SUITE(topic)						\
	static struct kunit_suite topic##_suite = {			\
		.name = "safefetch_" #topic,				\
		.init = sft_init,					\
		.exit = sft_exit,					\
		.test_cases = topic##_cases,				\
	};								\
	kunit_test_suite(topic##_suite)

/* Memory. */
void sft_map(struct sft *f, size_t size);
u8 __user *sft_mmap(struct sft *f, void __user *at, size_t len, int prot);
struct page *sft_alloc_pages(struct sft *f, size_t size);
void sft_change(struct sft *f);

/* Scopes. */
void sft_open(struct sft *f);
void sft_open_cold(struct sft *f);
void sft_open_full(struct sft *f);
void sft_fold(struct sft *f);
struct safefetch_summary sft_check(struct sft *f);

/* The model. */
void sft_verify(struct sft *f, size_t at, const void *got, size_t len);
void sft_note(struct sft *f, size_t at, size_t len);
void sft_freeze(struct sft *f, size_t at, size_t len);
void sft_forget(struct sft *f);
void sft_fetch_calmly(struct sft *f, size_t at, size_t len);
void sft_fetch(struct sft *f, size_t at, size_t len);
void sft_expect_kept(struct sft *f, size_t at, size_t len);
void sft_expect_changed(struct sft *f, size_t at, size_t len);

/* Counters. */
void sft_mark(struct sft *f);
long sft_counted(struct sft *f, const char *stat);

#define SFT_EXPECT_COUNTED(f, stat, n) \
	KUNIT_EXPECT_EQ((f)->test, sft_counted(f, stat), n)

/* Parameters, without "safefetch.". Each is restored when the case ends. */
int sft_try_set(struct sft *f, const char *name, const char *value);
void sft_set(struct sft *f, const char *name, const char *value);
const char *sft_get(struct sft *f, const char *name);

/* Runs a case with the linear index, with the tree, and across a conversion. */
SFT_GENERATOR(sft_each_form);
void sft_use_form(struct sft *f);

/* Sinks. */
struct iov_iter sft_source(const void __user *from, size_t len);
size_t sft_pin(struct sft *f, struct page *page, size_t at);
void sft_keep_file(struct sft *f, struct file *file);
void sft_pipe(struct sft *f, struct file *ends[2]);

/* No header of the kernel declares a kfunc. */
int bpf_copy_from_user_str(void *to, u32 n, const void __user *from, u64 flags);

#endif /* _SAFEFETCH_KUNIT_FIXTURE_H */
