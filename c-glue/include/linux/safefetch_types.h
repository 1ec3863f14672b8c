/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: the state that every task carries. */
#ifndef _LINUX_SAFEFETCH_TYPES_H
#define _LINUX_SAFEFETCH_TYPES_H

#include <linux/types.h>

struct safefetch_cache;
struct user_struct;

/**
 * struct safefetch_task - a task's scope and cache
 * @state: SAFEFETCH_* bits, all clear outside a scope
 * @generation: the version of the parameters that @cache was set up with, or
 *	zero if a scope's first fetch must take the slow path
 * @cache: allocated by the task's first fetch, freed when the task exits
 * @held: the bytes that @cache has allocated or pinned, itself included
 * @user: who is charged for @held, while that is above a task's allowance
 * @test_allocs: if not zero, one more than the allocations that may succeed
 *
 * Only the task itself uses these fields, so there is no lock. An interrupt
 * may change @state, but restores it before it returns.
 */
struct safefetch_task {
	u32 state;
	u32 generation;
	struct safefetch_cache *cache;
	size_t held;
	struct user_struct *user;
#ifdef CONFIG_SAFEFETCH_TEST
	u32 test_allocs;
#endif
};

#endif /* _LINUX_SAFEFETCH_TYPES_H */
