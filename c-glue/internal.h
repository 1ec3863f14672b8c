/* SPDX-License-Identifier: GPL-2.0 */
/* What the C shims share. */
#ifndef _SAFEFETCH_INTERNAL_H
#define _SAFEFETCH_INTERNAL_H

#undef pr_fmt
#define pr_fmt(fmt) "safefetch: " fmt

#include <linux/bits.h>
#include <linux/safefetch_scope.h>
#include <linux/uaccess.h>

#include "abi.h"
#include "stats.h"

/* An event of C's own: the fetch was not made, and must read live memory. */
#define SAFEFETCH_BYPASSED	(SAFEFETCH_FOUND + 1)

/* params.c */
extern u32 safefetch_generation;
extern bool safefetch_enabled;
extern bool safefetch_elide;
void safefetch_params_changed(void);
struct safefetch_limits safefetch_limits(void);

/* exempt.c */
bool safefetch_any_exempt(void);
bool safefetch_syscall_exempt(void);
const char *safefetch_syscall_name(void);

/* scope.c */
u32 safefetch_prepare(u32 how);
void safefetch_handle_events(u32 events);

/* uaccess.c */
struct safefetch_result safefetch_fetch(void *to, const void __user *from,
					size_t n, u32 how, size_t pin_segment);

/*
 * Rust may be called only between safefetch_enter() and safefetch_leave(), in
 * task context. Whatever interrupts it, or runs under one of its page faults,
 * sees SAFEFETCH_BUSY and keeps away, which makes Rust's reference unique.
 */
static __always_inline struct safefetch_cache *safefetch_enter(void)
{
	safefetch_change_state(0, SAFEFETCH_BUSY | SAFEFETCH_FILLED);
	return current->safefetch.cache;
}

static __always_inline void safefetch_leave(void)
{
	safefetch_change_state(SAFEFETCH_BUSY, 0);
}

/* True if an open scope's cache is in use by the scope, and may be entered. */
static __always_inline bool safefetch_ready(void)
{
	const u32 mask = SAFEFETCH_OPEN | SAFEFETCH_FILLED | SAFEFETCH_BUSY;

	return in_task() &&
	       (current->safefetch.state & mask) == (mask & ~SAFEFETCH_BUSY);
}

/* True if the scope has yet to fetch, and needs no safefetch_prepare(). */
static __always_inline bool safefetch_warm_start(void)
{
	struct safefetch_task *task = &current->safefetch;

	return task->state == SAFEFETCH_OPEN && in_task() &&
	       task->generation == READ_ONCE(safefetch_generation);
}

#endif /* _SAFEFETCH_INTERNAL_H */
