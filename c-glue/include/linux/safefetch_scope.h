/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: where scopes begin and end. */
#ifndef _LINUX_SAFEFETCH_SCOPE_H
#define _LINUX_SAFEFETCH_SCOPE_H

#include <linux/safefetch.h>

#ifdef CONFIG_SAFEFETCH

void __safefetch_close(void);
void __safefetch_keep(void);
void __safefetch_restart(void);
u32 __safefetch_request_begin(void);
void __safefetch_request_end(u32 outer);
void safefetch_task_exit(void);

/*
 * These two are on the path of every system call. They are no dearer than a
 * test of the static key, so they run even with SafeFetch off, when every hook
 * ignores the state.
 */
static __always_inline void safefetch_open(void)
{
	current->safefetch.state = SAFEFETCH_OPEN;
	current->safefetch.stage = SAFEFETCH_RUNNING;
}

/* There need be no scope. */
static __always_inline void safefetch_close(void)
{
	current->safefetch.state &= ~SAFEFETCH_OPEN;
	if (unlikely(current->safefetch.state))
		__safefetch_close();
}

/**
 * safefetch_request_begin() - make a request an item, in any task
 *
 * In an open scope this is safefetch_next_item(). Otherwise it opens one, and
 * a scope that is suspended forgets all but what a supervisor has approved.
 *
 * Return: A value for safefetch_request_end().
 */
static __always_inline u32 safefetch_request_begin(void)
{
	if (unlikely(current->safefetch.state != SAFEFETCH_OPEN))
		return __safefetch_request_begin();
	return SAFEFETCH_OPEN;
}

/* Forget the request's fetches, and go on in a scope if there was one. */
static __always_inline void safefetch_request_end(u32 outer)
{
	if (unlikely(outer != SAFEFETCH_OPEN || current->safefetch.state != SAFEFETCH_OPEN))
		__safefetch_request_end(outer);
}

/* What the call has fetched so far stays through the items that follow. Only the first counts. */
static __always_inline void safefetch_begin_items(void)
{
	if (safefetch_hooks_writes())
		__safefetch_keep();
}

/**
 * safefetch_next_item() - forget what the last round of a loop has fetched
 *
 * The caller promises that no byte is checked in one round and used in another,
 * except through the kernel's own copy. What monitors have read stays, and so
 * does a refusal.
 */
static __always_inline void safefetch_next_item(void)
{
	if (safefetch_hooks_reads() && !safefetch_refused())
		safefetch_request_end(SAFEFETCH_OPEN);
}

/* Begin a new scope, because the program or a tracer may have reused the arguments. */
static inline void safefetch_restart(void)
{
	if (safefetch_hooks_reads())
		__safefetch_restart();
}

/* A new task starts with neither its parent's scope nor its cache. */
static inline void safefetch_task_init(struct task_struct *task)
{
	task->safefetch = (struct safefetch_task){};
}

#else /* !CONFIG_SAFEFETCH */

static inline void safefetch_open(void) { }
static inline void safefetch_close(void) { }
static inline u32 safefetch_request_begin(void) { return 0; }
static inline void safefetch_request_end(u32 outer) { }
static inline void safefetch_begin_items(void) { }
static inline void safefetch_next_item(void) { }
static inline void safefetch_restart(void) { }
static inline void safefetch_task_init(struct task_struct *task) { }
static inline void safefetch_task_exit(void) { }

#endif /* CONFIG_SAFEFETCH */

/**
 * safefetch_suspend() - step out of the scope, to run unrelated work
 *
 * Until safefetch_resume(), the task's accesses bypass the cache, and the cache
 * keeps its contents.
 *
 * Return: A value for safefetch_resume().
 */
static __always_inline bool safefetch_suspend(void)
{
	return safefetch_hooks_reads() && __safefetch_pause(false);
}

static __always_inline void safefetch_resume(bool suspended)
{
	if (IS_ENABLED(CONFIG_SAFEFETCH) && suspended)
		__safefetch_resume();
}

#endif /* _LINUX_SAFEFETCH_SCOPE_H */
