// SPDX-License-Identifier: GPL-2.0
/* What becomes of a double fetch: a trace event, a count and, once, a report. */

#include "../internal.h"

#include <linux/debugfs.h>
#include <linux/hashtable.h>
#include <linux/kallsyms.h>
#include <linux/panic.h>
#include <linux/printk.h>
#include <linux/ratelimit.h>
#include <linux/seq_file.h>
#include <linux/spinlock.h>
#include <linux/string_choices.h>
#include <linux/vmalloc.h>

#include "detect.h"

#include <trace/events/safefetch.h>

/* Tools look for "BUG:" at the start of a line. */
#undef pr_fmt
#define pr_fmt(fmt) fmt

#define RULE "==================================================================\n"

/* A program can make many pairs by aliasing its arguments. */
#define MAX_PAIRS 4096

/**
 * struct site_pair - two places that have fetched the same bytes, in one system call
 * @node: in pair_index
 * @first: the site that recorded the bytes
 * @second: the site that replayed them
 * @syscall: the name of the call
 * @count: how often they did
 * @changed: how often the bytes had changed in between
 * @bytes: the sum of the overlaps
 * @aliased: how often the program seemed to have passed the bytes twice
 * @offset: that of the first overlap
 * @len: the same
 * @comm: the name of the task that caused the first overlap
 * @pinned: whether the second site takes the pages of the bytes
 * @reported: a bit for each mode in which this entry has logged the pair
 */
struct site_pair {
	struct hlist_node node;
	unsigned long first;
	unsigned long second;
	const char *syscall;
	u64 count;
	u64 changed;
	u64 bytes;
	u64 aliased;
	size_t offset, len;
	char comm[TASK_COMM_LEN];
	bool pinned;
	unsigned int reported;
};

/* Raw, because a fetch can be made under any lock. Guards the next four. */
static DEFINE_RAW_SPINLOCK(pairs_lock);
static struct site_pair *pairs;
static unsigned int nr_pairs;
static DEFINE_HASHTABLE(pair_index, 8);
static DEFINE_RATELIMIT_STATE(report_limit, SAFEFETCH_REPORT_INTERVAL, SAFEFETCH_REPORT_BURST);

/* Fetches without a tag, and double fetches without room in the table. */
static atomic_long_t lost;

/* Keeps the lines of a report together. */
static DEFINE_RAW_SPINLOCK(print_lock);

/* Called with the lock of the parameters held, before the first report. */
int safefetch_report_prepare(void)
{
	if (!pairs)
		pairs = vmalloc_array(MAX_PAIRS, sizeof(*pairs));
	return pairs ? 0 : -ENOMEM;
}

void safefetch_report_lost(void)
{
	atomic_long_inc(&lost);
}

/* Forget every pair, so that each is counted from zero and logged again. */
void safefetch_report_clear(void)
{
	guard(raw_spinlock_irqsave)(&pairs_lock);
	nr_pairs = 0;
	hash_init(pair_index);
	ratelimit_state_init(&report_limit, SAFEFETCH_REPORT_INTERVAL, SAFEFETCH_REPORT_BURST);
	atomic_long_set(&lost, 0);
}

/* Also adds to @reported the modes in which any system call has logged the pair. */
static struct site_pair *find_or_add_pair(unsigned long first, unsigned long second,
					  unsigned int *reported)
{
	const char *syscall = safefetch_syscall_name();
	unsigned long key = first ^ rol64(second, 32);
	struct site_pair *pair, *own = NULL;

	lockdep_assert_held(&pairs_lock);

	hash_for_each_possible(pair_index, pair, node, key) {
		if (pair->first != first || pair->second != second)
			continue;
		*reported |= pair->reported;
		if (pair->syscall == syscall)
			own = pair;
	}
	if (own || nr_pairs == MAX_PAIRS)
		return own;

	pair = &pairs[nr_pairs++];
	*pair = (struct site_pair){ .first = first, .second = second, .syscall = syscall };
	hash_add(pair_index, &pair->node, key);
	return pair;
}

/* Returns whether to log. A pair that the rate limit holds back stays due. */
static bool count_pair(const struct safefetch_double_fetch *found,
		       enum safefetch_report_mode mode)
{
	unsigned int reported = 0;
	struct site_pair *pair;

	guard(raw_spinlock_irqsave)(&pairs_lock);
	pair = find_or_add_pair(found->first.frames[0], found->second.frames[0], &reported);
	if (!pair) {
		safefetch_report_lost();
		return false;
	}
	if (!pair->count++) {
		pair->offset = found->offset;
		pair->len = found->len;
		pair->pinned = found->pinned;
		strscpy(pair->comm, current->comm);
	}
	pair->aliased += found->aliased;
	pair->changed += !!found->changed;
	pair->bytes += found->len;

	if ((reported & BIT(mode)) || !__ratelimit(&report_limit))
		return false;
	pair->reported |= BIT(mode);
	return true;
}

/* Like %pS, which would print the raw address of JIT or unloaded code. */
const char *safefetch_frame_name(char *symbol, unsigned long frame)
{
	sprint_symbol(symbol, frame);
	return strstarts(symbol, "0x") ? "(unknown)" : symbol;
}

static void print_stack(char symbol[KSYM_SYMBOL_LEN], struct safefetch_stack stack)
{
	for (unsigned int i = 0; i < stack.depth; i++)
		pr_err(" %s\n", safefetch_frame_name(symbol, stack.frames[i]));
}

static void print_report(const struct safefetch_double_fetch *found)
{
	static char symbol[KSYM_SYMBOL_LEN];

	guard(raw_spinlock_irqsave)(&print_lock);
	pr_err(RULE);
	pr_err("BUG: SafeFetch: double fetch in %s\n\n",
	       safefetch_frame_name(symbol, found->second.frames[0]));
	pr_err("System call %s fetched %zu byte%s at 0x%llx-0x%llx twice (%zu changed, %zu not resident).\n\n",
	       safefetch_syscall_name(), found->len, str_plural(found->len),
	       found->addr, found->addr + found->len - 1, found->changed,
	       found->len - found->compared);
	if (found->pinned || safefetch_is_worker())
		pr_err("Not protected: %s.\n\n", found->pinned ? "the second fetch pins the pages" :
								"this is a kernel thread");
	pr_err("Second fetch:\n");
	print_stack(symbol, found->second);
	pr_err("\n");
	pr_err("First fetch:\n");
	print_stack(symbol, found->first);
	pr_err("\n");
	dump_stack_print_info(KERN_ERR);
	pr_err(RULE);
}

/**
 * safefetch_report() - publish a double fetch
 * @found: the double fetch
 * @mode: the mode that selected it
 *
 * Context: Task context, with the cache busy. Does not sleep.
 */
void safefetch_report(const struct safefetch_double_fetch *found,
		      enum safefetch_report_mode mode)
{
	if (trace_safefetch_double_fetch_enabled())
		trace_safefetch_double_fetch(safefetch_syscall_name(), found->addr,
					     found->len, found->changed,
					     found->first.frames[0],
					     found->second.frames[0]);
	if (!count_pair(found, mode))
		return;

	/* As for KFENCE, printk() may be unsafe here, and the report matters more. */
	lockdep_off();
	print_report(found);
	lockdep_on();

	/* Every exec fetches twice, so "all" could not boot with panic_on_warn. */
	if (mode == SAFEFETCH_REPORT_CHANGED)
		check_panic_on_warn("SafeFetch");
}

static bool copy_pair(unsigned int index, struct site_pair *copy)
{
	guard(raw_spinlock_irqsave)(&pairs_lock);
	if (index >= nr_pairs)
		return false;
	*copy = pairs[index];
	return true;
}

/* The file of details has more columns. */
static int double_fetches_show(struct seq_file *file, void *unused)
{
	const bool details = file->private;
	char symbol[KSYM_SYMBOL_LEN];
	struct site_pair pair;

	seq_printf(file, "lost\t%ld\n", atomic_long_read(&lost));
	seq_printf(file, "count\tchanged\tbytes\tsyscall\tfirst\tsecond%s\n",
		   details ? "\taliased\toffset\tsize\tprocess" : "");
	for (unsigned int i = 0; copy_pair(i, &pair); i++) {
		seq_printf(file, "%llu\t%llu\t%llu\t%s%s\t%s\t", pair.count, pair.changed,
			   pair.bytes, pair.syscall, pair.pinned ? "(pinned)" : "",
			   safefetch_frame_name(symbol, pair.first));
		seq_puts(file, safefetch_frame_name(symbol, pair.second));
		if (details)
			seq_printf(file, "\t%llu\t%zu\t%zu\t%*pE", pair.aliased, pair.offset,
				   pair.len, (int)strlen(pair.comm), pair.comm);
		seq_putc(file, '\n');
		cond_resched();
	}
	return 0;
}

/* Any write clears the table. */
static ssize_t double_fetches_write(struct file *file, const char __user *buf,
				    size_t count, loff_t *pos)
{
	safefetch_report_clear();
	return count;
}
DEFINE_SHOW_STORE_ATTRIBUTE(double_fetches);

static int __init safefetch_report_init(void)
{
	debugfs_create_file("double_fetches", 0600, safefetch_debugfs, NULL,
			    &double_fetches_fops);
	debugfs_create_file("double_fetch_details", 0600, safefetch_debugfs, &pairs,
			    &double_fetches_fops);
	return 0;
}
late_initcall(safefetch_report_init);
