// SPDX-License-Identifier: GPL-2.0
/*
 * A module that knows nothing of SafeFetch. A write to /dev/double_fetch changes
 * its own first byte between two fetches, and fails with EAGAIN if they differ.
 */

#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

/* In place of another thread: no hook sees a write through the kernel's mapping of the page. */
static int change(char __user *byte, char value)
{
	struct page *page;

	if (pin_user_pages_fast((unsigned long)byte, 1, FOLL_WRITE, &page) != 1)
		return -EFAULT;
	memcpy_to_page(page, offset_in_page(byte), &value, 1);
	unpin_user_pages_dirty_lock(&page, 1, true);
	return 0;
}

/* Returns how many of five primitives read another value than @expected. */
static int count_changed(char __user *byte, char expected)
{
	struct iov_iter iter;
	char seen[5];

	iov_iter_ubuf(&iter, ITER_SOURCE, byte, 1);
	if (get_user(seen[0], byte) || copy_from_user(&seen[1], byte, 1) ||
	    strncpy_from_user(&seen[2], byte, 1) < 0 || copy_from_iter(&seen[3], 1, &iter) != 1)
		return -EFAULT;
	if (!user_read_access_begin(byte, 1))
		return -EFAULT;
	unsafe_get_user(seen[4], byte, fault);
	user_read_access_end();
	return (seen[0] != expected) + (seen[1] != expected) + (seen[2] != expected) +
	       (seen[3] != expected) + (seen[4] != expected);
fault:
	user_read_access_end();
	return -EFAULT;
}

static ssize_t double_fetch_write(struct file *file, const char __user *buf,
				  size_t count, loff_t *pos)
{
	char __user *byte = (char __user *)buf;
	int changed;
	char first;

	if (!count)
		return 0;
	if (get_user(first, byte) || change(byte, first ^ 1))
		return -EFAULT;
	changed = count_changed(byte, first);

	/* The call's own writes are fetched back, with or without SafeFetch. */
	if (clear_user(byte, 1) || count_changed(byte, 0) ||
	    copy_to_user(byte, "x", 1) || count_changed(byte, 'x') ||
	    put_user(first, byte) || count_changed(byte, first))
		return -EIO;

	if (changed < 0)
		return changed;
	return changed ? -EAGAIN : count;
}

static const struct file_operations double_fetch_fops = {
	.owner = THIS_MODULE,
	.write = double_fetch_write,
};

static struct miscdevice double_fetch_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "double_fetch",
	.fops = &double_fetch_fops,
};
module_misc_device(double_fetch_device);

MODULE_DESCRIPTION("A double fetch, for the test of SafeFetch's packages");
MODULE_LICENSE("GPL");
