// SPDX-License-Identifier: GPL-2.0
/* The counters, and their file in debugfs. */

#include <linux/atomic.h>
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "stats.h"

DEFINE_PER_CPU(long [SAFEFETCH_NR_STATS], safefetch_stats);
struct dentry *safefetch_debugfs __ro_after_init;

static atomic_long_t peak_scope_bytes;

static const char *const names[SAFEFETCH_NR_STATS] = {
	[SAFEFETCH_HIT]			= "hits",
	[SAFEFETCH_PARTIAL_HIT]		= "partial_hits",
	[SAFEFETCH_CONVERTED]		= "conversions",
	[SAFEFETCH_COPIED]		= "iter_copied",
	[SAFEFETCH_PINNED]		= "iter_pinned",
	[SAFEFETCH_WROTE]		= "write_throughs",
	[SAFEFETCH_PIN_ENDED]		= "pins_ended",
	[SAFEFETCH_SKIPPED_ONCE]	= "skipped_once",
	[SAFEFETCH_STREAMED_BUDGET]	= "streamed_budget",
	[SAFEFETCH_STREAMED_NOMEM]	= "streamed_nomem",
	[SAFEFETCH_REFUSED_CONTROL]	= "refused_control",
	[SAFEFETCH_REFUSED_BULK]	= "refused_bulk",
	[SAFEFETCH_REFUSED_ITER]	= "refused_iter",
	[SAFEFETCH_REFUSED_NOMEM]	= "refused_nomem",
	[SAFEFETCH_REFUSED_AGAIN]	= "refused_again",
	[SAFEFETCH_BROKEN]		= "broken",
	[SAFEFETCH_FETCHES]		= "fetches",
	[SAFEFETCH_BYTES]		= "bytes",
	[SAFEFETCH_ELIDED]		= "iter_elided",
	[SAFEFETCH_SKIPPED_FRESH]	= "skipped_fresh",
	[SAFEFETCH_SKIPPED_SUSPENDED]	= "skipped_suspended",
	[SAFEFETCH_SKIPPED_INTERRUPT]	= "skipped_interrupt",
	[SAFEFETCH_SKIPPED_BUSY]	= "skipped_busy",
	[SAFEFETCH_SKIPPED_EXEMPT]	= "skipped_exempt",
	[SAFEFETCH_USER_CAPPED]		= "user_capped",
	[SAFEFETCH_TIED]		= "bpf_tied",
	[SAFEFETCH_UNTIED_NO_ROOM]	= "bpf_untied_no_room",
	[SAFEFETCH_UNTIED_FAULT]	= "bpf_untied_fault",
	[SAFEFETCH_UNTIED_UNRECORDED]	= "bpf_untied_unrecorded",
	[SAFEFETCH_UNTIED_BUSY]		= "bpf_untied_busy",
	[SAFEFETCH_UNTIED_NO_SCOPE]	= "bpf_untied_no_scope",
	[SAFEFETCH_MEMORY_BYTES]	= "memory_bytes",
	[SAFEFETCH_PINNED_PAGES]	= "pinned_pages",
};

long safefetch_stat(unsigned int stat)
{
	long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(safefetch_stats[stat], cpu));
	return sum;
}

/* Note that a scope held @held bytes beyond its head buffers when it closed. */
void safefetch_count_scope(size_t held)
{
	long peak = atomic_long_read(&peak_scope_bytes);

	while (held > peak &&
	       !atomic_long_try_cmpxchg(&peak_scope_bytes, &peak, held))
		;
}

static int stats_show(struct seq_file *file, void *unused)
{
	for (unsigned int stat = 0; stat < SAFEFETCH_NR_STATS; stat++)
		seq_printf(file, "%s %ld\n", names[stat], safefetch_stat(stat));
	seq_printf(file, "peak_scope_bytes %ld\n",
		   atomic_long_read(&peak_scope_bytes));
	return 0;
}

/* Any write resets the peak. The counters only ever go up. */
static ssize_t stats_write(struct file *file, const char __user *buf,
			   size_t count, loff_t *pos)
{
	atomic_long_set(&peak_scope_bytes, 0);
	return count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(stats);

static int __init safefetch_stats_init(void)
{
	safefetch_debugfs = debugfs_create_dir("safefetch", NULL);
	debugfs_create_file("stats", 0600, safefetch_debugfs, NULL, &stats_fops);
	return 0;
}
fs_initcall(safefetch_stats_init);
