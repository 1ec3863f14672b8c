// SPDX-License-Identifier: GPL-2.0
/* The device of racy.rs. It is in C because Rust cannot register one on Linux 6.12. */

#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "racy.h"

static ssize_t racy_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	return racy_greet(buf, count) ?: (ssize_t)count;
}

/* This serves wait_flag.c. */
static long racy_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	u32 __user *words = (u32 __user *)arg;
	int done = 0;

	for (int tries = 250; tries-- && !done; msleep(20))
		done = racy_is_done(&words[0]) ?: put_user(1, &words[1]);
	return done ? min(done, 0) : -ETIMEDOUT;
}

static const struct file_operations racy_fops = {
	.owner = THIS_MODULE,
	.write = racy_write,
	.unlocked_ioctl = racy_ioctl,
};

static struct miscdevice racy_device = { MISC_DYNAMIC_MINOR, KBUILD_MODNAME, &racy_fops };
module_misc_device(racy_device);

MODULE_DESCRIPTION("An example in Rust with a double fetch");
MODULE_LICENSE("GPL");
