/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: where scopes begin and end. */
#ifndef _LINUX_SAFEFETCH_SCOPE_H
#define _LINUX_SAFEFETCH_SCOPE_H

#include <linux/safefetch.h>

#ifdef CONFIG_SAFEFETCH

void __safefetch_close(void);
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
}

/* There need be no scope. */
static __always_inline void safefetch_close(void)
{
	current->safefetch.state &= ~SAFEFETCH_OPEN;
	if (unlikely(current->safefetch.state))
		__safefetch_close();
}

/**
 * safefetch_request_begin() - give one request a scope of its own
 *
 * Scopes do not nest: what the task has fetched so far is forgotten. What a
 * supervisor has approved is not.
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

/* Begin a new scope, because the program or a tracer may have reused the arguments. */
static inline void safefetch_restart(void)
{
	safefetch_request_end(safefetch_request_begin());
}

#endif /* _LINUX_SAFEFETCH_SCOPE_H */
