/* SPDX-License-Identifier: GPL-2.0 */
/* A device, named after its module, that logs each greeting written to it. */
#ifndef GREETING_H
#define GREETING_H

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

struct greeting {
	u8 length;
	char text[15];
};

static ssize_t greeting_write(struct file *file, const char __user *buf, size_t count, loff_t *pos);

static const struct file_operations greeting_fops = {
	.owner = THIS_MODULE,
	.write = greeting_write,
};

static struct miscdevice greeting_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &greeting_fops,
};
module_misc_device(greeting_device);

#endif /* GREETING_H */
