// SPDX-License-Identifier: GPL-2.0
/* For test kernels: the invariant check. */

#include "../internal.h"

#include "test.h"

struct safefetch_summary safefetch_test_corrupt(enum safefetch_corruption how,
						const void __user *addr)
{
	return safefetch_scope_check(how, safefetch_addr(addr), safefetch_current());
}

struct safefetch_summary safefetch_test_check(void)
{
	return safefetch_test_corrupt(SAFEFETCH_CORRUPT_NOTHING, NULL);
}
