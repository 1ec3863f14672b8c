// SPDX-License-Identifier: GPL-2.0
/* A debugfs file that makes any series of fetches in one system call. */

#include <linux/debugfs.h>
#include <linux/fs.h>
#include <linux/init.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "plan.h"

struct plan {
	/* Where every fetch lands. Never read. */
	void *sink;
	size_t count;
	struct bench_fetch fetches[] __counted_by(count);
};

static void free_plan(struct plan *plan)
{
	if (plan)
		kvfree(plan->sink);
	kvfree(plan);
}

static int load_plan(struct plan *plan, const char __user *buf)
{
	u64 longest = 1;

	if (copy_from_user(plan->fetches, buf, flex_array_size(plan, fetches, plan->count)))
		return -EFAULT;
	for (size_t i = 0; i < plan->count; i++)
		longest = max(longest, plan->fetches[i].len);
	if (longest > BENCH_MAX_BYTES)
		return -EINVAL;
	plan->sink = kvmalloc(longest, GFP_KERNEL_ACCOUNT);
	return plan->sink ? 0 : -ENOMEM;
}

static ssize_t fetcher_write(struct file *file, const char __user *buf, size_t size, loff_t *pos)
{
	size_t count = size / sizeof(struct bench_fetch);
	struct plan *plan;
	int err;

	if (size % sizeof(struct bench_fetch) || count > BENCH_MAX_FETCHES)
		return -EINVAL;
	plan = kvzalloc(struct_size(plan, fetches, count), GFP_KERNEL_ACCOUNT);
	if (!plan)
		return -ENOMEM;
	plan->count = count;

	err = load_plan(plan, buf);
	/* A plan is never replaced, so running one needs no lock. */
	if (!err && cmpxchg(&file->private_data, NULL, plan))
		err = -EBUSY;
	if (err)
		free_plan(plan);
	return err ?: size;
}

static long fetcher_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	const struct plan *plan = READ_ONCE(file->private_data);

	if (cmd != BENCH_RUN)
		return -ENOTTY;
	if (!plan)
		return -EINVAL;
	for (size_t i = 0; i < plan->count; i++) {
		const struct bench_fetch *fetch = &plan->fetches[i];

		if (copy_from_user(plan->sink, u64_to_user_ptr(fetch->addr), fetch->len))
			return -EFAULT;
	}
	return 0;
}

static int fetcher_release(struct inode *inode, struct file *file)
{
	free_plan(file->private_data);
	return 0;
}

static const struct file_operations fetcher_fops = {
	.write = fetcher_write,
	.unlocked_ioctl = fetcher_ioctl,
	.release = fetcher_release,
};

static int __init fetcher_init(void)
{
	/* Never removed, and threads would contend for the safe kind's reference count. */
	debugfs_create_file_unsafe(BENCH_FILE, 0600, NULL, NULL, &fetcher_fops);
	return 0;
}
late_initcall(fetcher_init);
