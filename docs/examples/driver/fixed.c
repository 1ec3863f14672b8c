// SPDX-License-Identifier: GPL-2.0
/* racy.c without its bug: each byte is fetched once. */

#include "greeting.h"

static ssize_t greeting_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	struct greeting greeting;
	u8 length;

	if (get_user(length, buf))
		return -EFAULT;
	if (length > sizeof(greeting.text) || count != sizeof(length) + length)
		return -EINVAL;
	if (copy_from_user(greeting.text, buf + sizeof(length), length))
		return -EFAULT;

	pr_info("%.*s\n", length, greeting.text);
	return count;
}

MODULE_DESCRIPTION("The example without its double fetch");
MODULE_LICENSE("GPL");
