/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: where scopes begin and end. */
#ifndef _LINUX_SAFEFETCH_SCOPE_H
#define _LINUX_SAFEFETCH_SCOPE_H

#include <linux/safefetch.h>

#ifdef CONFIG_SAFEFETCH

void __safefetch_release(void);
u32 __safefetch_request_begin(void);
void __safefetch_request_end(u32 outer);
bool safefetch_suspend(void);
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

/* There need be no scope. The next first fetch will empty the head buffers. */
static __always_inline void safefetch_close(void)
{
	current->safefetch.state &= SAFEFETCH_RELEASE;
	if (unlikely(current->safefetch.state))
		__safefetch_release();
}

/**
 * safefetch_request_begin() - give one request a scope of its own
 *
 * Scopes do not nest: what the task has fetched so far is forgotten.
 *
 * Return: A value for safefetch_request_end().
 */
static __always_inline u32 safefetch_request_begin(void)
{
	if (static_branch_likely(&safefetch_key))
		return __safefetch_request_begin();
	return 0;
}

/* Forget the request's fetches, and go on in a scope if there was one. */
static __always_inline void safefetch_request_end(u32 outer)
{
	if (static_branch_likely(&safefetch_key))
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
static inline bool safefetch_suspend(void) { return false; }
static inline void safefetch_task_init(struct task_struct *task) { }
static inline void safefetch_task_exit(void) { }

#endif /* CONFIG_SAFEFETCH */

/*
 * Between safefetch_suspend() and this, which takes its result, the task's
 * accesses bypass the cache, and the cache keeps its contents.
 */
static __always_inline void safefetch_resume(bool suspended)
{
	if (suspended)
		safefetch_change_state(0, SAFEFETCH_OPEN);
}

/* Empty the cache, because a tracer may have rewritten the arguments. */
static inline void safefetch_restart(void)
{
	safefetch_request_end(safefetch_request_begin());
}

#endif /* _LINUX_SAFEFETCH_SCOPE_H */
