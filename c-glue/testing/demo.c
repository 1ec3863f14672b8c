// SPDX-License-Identifier: GPL-2.0
/* For "make demo": the dedupe ioctl's counters. The patch that calls this also builds it. */

#include "../internal.h"

#include <linux/atomic.h>
#include <linux/debugfs.h>
#include <linux/safefetch_demo.h>
#include <linux/seq_file.h>

static atomic_long_t attempts, mismatches, prevented;

/* Called after the ioctl's second fetch of @live, with what both fetches got. */
void safefetch_test_dedupe(u16 first, u16 second, const u16 __user *live)
{
	u16 now;

	atomic_long_inc(&attempts);
	if (first != second)
		atomic_long_inc(&mismatches);
	else if (safefetch_hooks_writes() &&
		 !safefetch_fresh(get_user(now, live)) && now != first)
		atomic_long_inc(&prevented);
}

static int dedupe_show(struct seq_file *file, void *unused)
{
	seq_printf(file, "attempts %ld\nmismatches %ld\nprevented %ld\n",
		   atomic_long_read(&attempts), atomic_long_read(&mismatches),
		   atomic_long_read(&prevented));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(dedupe);

static int __init safefetch_demo_init(void)
{
	debugfs_create_file("dedupe", 0400, safefetch_debugfs, NULL, &dedupe_fops);
	return 0;
}
late_initcall(safefetch_demo_init);
