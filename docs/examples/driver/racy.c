// SPDX-License-Identifier: GPL-2.0
/* This driver has a bug on purpose: it checks one copy of the length, and uses another. */

#include "greeting.h"

static ssize_t greeting_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	struct greeting greeting;
	u8 length;

	if (get_user(length, buf))
		return -EFAULT;
	if (length > sizeof(greeting.text) || count != sizeof(length) + length)
		return -EINVAL;
	if (copy_from_user(&greeting, buf, count))
		return -EFAULT;

	pr_info("%.*s\n", greeting.length, greeting.text);
	return count;
}

MODULE_DESCRIPTION("An example with a double fetch");
MODULE_LICENSE("GPL");
