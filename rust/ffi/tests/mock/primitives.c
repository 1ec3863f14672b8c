// SPDX-License-Identifier: GPL-2.0
/* The patched primitives that the shims themselves call, and a seccomp supervisor. */

#include "mock.h"

/* It has no scope, and its user addresses are plain pointers. */
static struct task_struct supervisor;
static struct safefetch_target target;

size_t __copy_from_user_inatomic(void *to, const void __user *from, size_t n)
{
	if (safefetch_hooks_reads())
		return safefetch_copy_from_user(to, from, n);
	return copy_user_generic(to, from, n);
}

size_t copy_from_user(void *to, const void __user *from, size_t n)
{
	size_t left = n;

	might_fault();
	if (current == &supervisor)
		return !memcpy(to, from, n);
	if (access_ok(from, n))
		left = __copy_from_user_inatomic(to, from, n);
	memset(to + (n - left), 0, left);
	return left;
}

size_t copy_to_user(void __user *to, const void *from, size_t n)
{
	require(current == &supervisor, "only the supervisor calls copy_to_user()");
	consume(from, n);
	return !memcpy(to, from, n);
}

long copy_from_user_nofault(void *to, const void __user *from, size_t n)
{
	size_t left;

	if (!access_ok(from, n) || !nmi_uaccess_okay())
		return -EFAULT;
	pagefault_disable();
	left = __copy_from_user_inatomic(to, from, n);
	pagefault_enable();
	return left ? -EFAULT : 0;
}

long strncpy_from_user(char *to, const char __user *from, long count)
{
	might_fault();
	if (count > 0 && safefetch_hooks_reads())
		return safefetch_strncpy_from_user(to, from, count);
	for (long len = 0; len < count; len++) {
		if (!access_ok(from + len, 1) || copy_user_generic(to + len, from + len, 1))
			return -EFAULT;
		if (!to[len])
			return len;
	}
	return count;
}

/* The result counts the NUL, which is always there. */
long strncpy_from_user_nofault(char *to, const char __user *from, long count)
{
	long len;

	if (!nmi_uaccess_okay())
		return -EFAULT;
	pagefault_disable();
	len = strncpy_from_user(to, from, count);
	pagefault_enable();
	if (len == count)
		to[--len] = '\0';
	return len > 0 ? len + 1 : len;
}

size_t iterate_iovec(struct iov_iter *i, size_t len, void *priv, void *priv2,
		     size_t (*step)(void __user *, size_t, size_t, void *, void *))
{
	const struct iovec *segment = i->__iov;
	size_t progress = 0, skip = i->iov_offset;

	do {
		const size_t part = min(len, segment->iov_len - skip);
		void __user *from = segment->iov_base + skip;
		const size_t left = part ? step(from, progress, part, priv, priv2) : 0;

		len -= part - left;
		progress += part - left;
		skip += part - left;
		if (skip < segment->iov_len || i->is_ubuf)
			break;
		segment++;
		skip = 0;
	} while (len);
	i->nr_segs -= segment - i->__iov;
	i->__iov = segment;
	i->iov_offset = skip;
	i->count -= progress;
	return progress;
}

int wait_for_completion_interruptible(struct completion *completion)
{
	current = target.task;
	safefetch_target_serve(&target, NULL);
	current = &supervisor;
	require(completion->done, "the target has not answered");
	return 0;
}

static struct safefetch_target *find_target(struct seccomp_filter *filter, u64 id)
{
	return &target;
}

long supervise(unsigned int cmd, const struct seccomp_notif_read *args)
{
	struct completion wake;
	long ret;

	safefetch_target_init(&target, &wake);
	current = &supervisor;
	ret = safefetch_notif_ioctl(NULL, NULL, find_target, cmd, args);
	current = target.task;
	return ret;
}
