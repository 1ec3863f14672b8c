// SPDX-License-Identifier: GPL-2.0
/* The fetch profile: histograms, by system call, of what is fetched and held. */

#include "../internal.h"

#include <linux/debugfs.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>
#include <trace/events/syscalls.h>

static const char *const metric_names[SAFEFETCH_NR_METRICS] = {
	"calls", "fetch_bytes", "double_fetch_bytes", "elided_bytes",
	"ranges", "cached_bytes", "allocated_bytes", "pinned_bytes",
};

/* Bucket k counts the values that have k significant bits. */
#define NR_BUCKETS 33

struct histogram {
	atomic_long_t sum, max, buckets[NR_BUCKETS];
};

/*
 * The last row is for scopes outside a system call. Allocated when first asked
 * for and never freed, so that recording needs no lock.
 */
#define NR_ROWS (SAFEFETCH_NR_CALLS + 1)
static struct histogram (*rows)[SAFEFETCH_NR_METRICS];
static DEFINE_MUTEX(switch_lock);
static bool recording;

void safefetch_profile(enum safefetch_metric metric, size_t value)
{
	unsigned int call = safefetch_current_call();
	struct histogram *histogram;
	long max;

	/* Pairs with the release in start(). */
	if (!smp_load_acquire(&recording) || metric >= SAFEFETCH_NR_METRICS)
		return;
	histogram = &rows[safefetch_call_names[call] ? call : SAFEFETCH_NR_CALLS][metric];
	atomic_long_inc(&histogram->buckets[min(fls64(value), NR_BUCKETS - 1)]);
	atomic_long_add(value, &histogram->sum);
	max = atomic_long_read(&histogram->max);
	while (value > max && !atomic_long_try_cmpxchg(&histogram->max, &max, value))
		;
}

static void record_call(void *unused, struct pt_regs *regs, long nr)
{
	safefetch_profile(SAFEFETCH_CALLS, 0);
}

static void watch(bool on)
{
	kernel_param_lock(THIS_MODULE);
	safefetch_set_param(profile, on);
	kernel_param_unlock(THIS_MODULE);
}

static int start(void)
{
	int err;

	rows = rows ?: vmalloc_array(NR_ROWS, sizeof(*rows));
	if (!rows)
		return -ENOMEM;
	memset(rows, 0, NR_ROWS * sizeof(*rows));

	err = register_trace_sys_enter(record_call, NULL);
	if (err)
		return err;
	/* Whoever sees this also sees the rows. */
	smp_store_release(&recording, true);
	watch(true);
	return 0;
}

static void stop(void)
{
	watch(false);
	WRITE_ONCE(recording, false);
	unregister_trace_sys_enter(record_call, NULL);
}

static void show_histogram(struct seq_file *file, unsigned int call, enum safefetch_metric metric)
{
	struct histogram *histogram = &rows[call][metric];
	long count = 0;
	int used = 0;

	for (int k = 0; k < NR_BUCKETS; k++) {
		long n = atomic_long_read(&histogram->buckets[k]);

		count += n;
		used = n ? k + 1 : used;
	}
	if (!count)
		return;

	seq_printf(file, "%s%s %s %ld %ld %ld",
		   call / SAFEFETCH_COMPAT_BASE == 1 ? SAFEFETCH_COMPAT_ABI ":" : "",
		   safefetch_call_names[call] ?: "(none)",
		   metric_names[metric], count, atomic_long_read(&histogram->sum),
		   atomic_long_read(&histogram->max));
	for (int k = 0; k < used; k++)
		seq_printf(file, " %ld", atomic_long_read(&histogram->buckets[k]));
	seq_putc(file, '\n');
}

static int profile_show(struct seq_file *file, void *unused)
{
	guard(mutex)(&switch_lock);
	for (unsigned int call = 0; rows && call < NR_ROWS; call++)
		for (enum safefetch_metric metric = 0; metric < SAFEFETCH_NR_METRICS; metric++)
			show_histogram(file, call, metric);
	return 0;
}

/* 1 clears the profile and starts it, and 0 stops it. */
static ssize_t profile_write(struct file *file, const char __user *buf,
			     size_t count, loff_t *pos)
{
	bool on;
	int err = kstrtobool_from_user(buf, count, &on);

	if (err)
		return err;

	guard(mutex)(&switch_lock);
	if (recording)
		stop();
	return (on ? start() : 0) ?: count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(profile);

static int __init safefetch_profile_init(void)
{
	debugfs_create_file("profile", 0600, safefetch_debugfs, NULL, &profile_fops);
	return 0;
}
late_initcall(safefetch_profile_init);
