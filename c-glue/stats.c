// SPDX-License-Identifier: GPL-2.0
/* The counters, and their files in sysfs and debugfs. */

#include "internal.h"

#include <linux/atomic.h>
#include <linux/debugfs.h>
#include <linux/kobject.h>
#include <linux/seq_file.h>
#include <linux/sysfs.h>

DEFINE_PER_CPU(long [SAFEFETCH_NR_STATS], safefetch_stats);
struct dentry *safefetch_debugfs __ro_after_init;

static atomic_long_t peak_scope_bytes;

const char *safefetch_stat_name(unsigned int stat)
{
	static const char *const own[] = {
		"fetches", "bytes", "memory_bytes", "pinned_pages", "frozen_pages",
		"peak_scope_bytes",
	};

	if (stat < SAFEFETCH_NR_COUNTERS)
		return safefetch_counter_name(stat);
	return own[stat - SAFEFETCH_NR_COUNTERS];
}

long safefetch_stat(unsigned int stat)
{
	long sum = 0;
	int cpu;

	if (stat == SAFEFETCH_PEAK)
		return atomic_long_read(&peak_scope_bytes);
	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(safefetch_stats[stat], cpu));
	return sum;
}

/* Note that a scope held @held bytes beyond its head buffers when it closed. */
void safefetch_note_peak(size_t held)
{
	long peak = atomic_long_read(&peak_scope_bytes);

	while (held > peak &&
	       !atomic_long_try_cmpxchg(&peak_scope_bytes, &peak, held))
		;
}

static int stats_show(struct seq_file *file, void *unused)
{
	for (unsigned int stat = 0; stat <= SAFEFETCH_PEAK; stat++)
		seq_printf(file, "%s %ld\n", safefetch_stat_name(stat), safefetch_stat(stat));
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

static struct kobj_attribute files[SAFEFETCH_PEAK + 1] __ro_after_init;

static ssize_t file_show(struct kobject *kobj, struct kobj_attribute *file, char *buf)
{
	return sysfs_emit(buf, "%ld\n", safefetch_stat(file - files));
}

static int __init safefetch_stats_init(void)
{
	struct kobject *directory = kobject_create_and_add("safefetch", kernel_kobj);
	int err = directory ? 0 : -ENOMEM;

	for (unsigned int stat = 0; stat < ARRAY_SIZE(files) && !err; stat++) {
		/* The counts would tell one user what another's calls fetch. */
		files[stat] = (struct kobj_attribute){ .attr.mode = 0400, .show = file_show };
		files[stat].attr.name = safefetch_stat_name(stat);
		sysfs_attr_init(&files[stat].attr);
		err = sysfs_create_file(directory, &files[stat].attr);
	}
	safefetch_debugfs = debugfs_create_dir("safefetch", NULL);
	debugfs_create_file("stats", 0600, safefetch_debugfs, NULL, &stats_fops);
	return err;
}
fs_initcall(safefetch_stats_init);
