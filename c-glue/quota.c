// SPDX-License-Identifier: GPL-2.0
/*
 * The cap on what one user's caches hold together. Budgets bound a single
 * system call, but a user can leave thousands of threads asleep in one.
 */

#include "internal.h"

#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/sched/user.h>
#include <linux/sizes.h>

/* Never charged, so that ordinary calls work whatever the user's others hold. */
#define ALLOWANCE	SZ_64K

static size_t charged(size_t held)
{
	return held > ALLOWANCE ? held - ALLOWANCE : 0;
}

/* Account for @size more bytes in the current task's cache, if there is room. */
bool safefetch_charge(enum safefetch_class class, size_t size)
{
	struct safefetch_task *task = &current->safefetch;
	size_t more = charged(task->held + size) - charged(task->held);
	long cap;

	task->held += size;
	if (likely(!more))
		return true;

	/* Iterator data can be streamed, so it leaves half for what cannot. */
	cap = totalram_pages() * safefetch_user_percent() / 100 * PAGE_SIZE;
	if (class == SAFEFETCH_CLASS_ITER)
		cap /= 2;

	/* The call may change its credentials before it gives the memory back. */
	if (!task->user)
		task->user = get_uid(current_user());
	if (atomic_long_add_return(more, &task->user->safefetch_bytes) <= cap)
		return true;

	safefetch_uncharge(size);
	safefetch_count(SAFEFETCH_USER_CAPPED, 1);
	return false;
}

void safefetch_uncharge(size_t size)
{
	struct safefetch_task *task = &current->safefetch;
	size_t less = charged(task->held) - charged(task->held - size);

	task->held -= size;
	if (likely(!less))
		return;

	atomic_long_sub(less, &task->user->safefetch_bytes);
	if (!charged(task->held)) {
		free_uid(task->user);
		task->user = NULL;
	}
}
