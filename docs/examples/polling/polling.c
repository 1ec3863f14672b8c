// SPDX-License-Identifier: GPL-2.0
/* A driver that polls user memory, and knows nothing of SafeFetch. wait_flag.c is its user. */

#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

/* Sets the second of two words while it waits, for five seconds, for the first to be set. */
static long polling_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	u32 __user *words = (u32 __user *)arg;
	u32 done;

	for (int tries = 250; tries--; msleep(20)) {
		if (get_user(done, &words[0]) || put_user(1, &words[1]))
			return -EFAULT;
		if (done)
			return 0;
	}
	return -ETIMEDOUT;
}

static const struct file_operations polling_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = polling_ioctl,
};

static struct miscdevice polling_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &polling_fops,
	.mode = 0666,
};
module_misc_device(polling_device);

MODULE_DESCRIPTION("An example that polls user memory");
MODULE_LICENSE("GPL");
