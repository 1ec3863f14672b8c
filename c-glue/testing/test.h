/* SPDX-License-Identifier: GPL-2.0 */
/* What tests may do to the current task's cache. */
#ifndef _SAFEFETCH_TEST_H
#define _SAFEFETCH_TEST_H

#include <linux/sched.h>

#include "../abi.h"

/* Check the invariants. A scope that has not fetched is sound and empty. */
struct safefetch_summary safefetch_test_check(void);

/* Damage the range that holds @addr, then check the invariants. */
struct safefetch_summary safefetch_test_corrupt(enum safefetch_corruption how,
						const void __user *addr);

/* Let @count more allocations succeed, and fail all after. -1 fails none. */
static inline void safefetch_test_fail_after(int count)
{
	current->safefetch.test_allocs = count + 1;
}

static inline bool safefetch_test_should_fail(void)
{
	u32 *allocs = &current->safefetch.test_allocs;

	if (*allocs == 1)
		return true;
	if (*allocs)
		--*allocs;
	return false;
}

#endif /* _SAFEFETCH_TEST_H */
