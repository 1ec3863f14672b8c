/* SPDX-License-Identifier: GPL-2.0 */
/* The hook for "make demo", which is not for submission. */
#ifndef _LINUX_SAFEFETCH_DEMO_H
#define _LINUX_SAFEFETCH_DEMO_H

#include <linux/types.h>

#ifdef CONFIG_SAFEFETCH_TEST
void safefetch_test_dedupe(u16 first, u16 second, const u16 __user *live);
#else
static inline void safefetch_test_dedupe(u16 first, u16 second,
					 const u16 __user *live)
{
}
#endif

#endif /* _LINUX_SAFEFETCH_DEMO_H */
