// SPDX-License-Identifier: GPL-2.0
/*
 * Make the accesses that a test lists, all in one system call. The driver's own
 * reads are fresh, so the cache holds only what the steps fetched.
 */

#include <linux/capability.h>
#include <linux/debugfs.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/safefetch.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "../internal.h"
#include "driver.h"
#include "test.h"

static long get_word(void *to, const void __user *from, size_t size)
{
	switch (size) {
	case 1:
		return get_user(*(u8 *)to, (const u8 __user *)from);
	case 2:
		return get_user(*(u16 *)to, (const u16 __user *)from);
	case 4:
		return get_user(*(u32 *)to, (const u32 __user *)from);
	case 8:
		return get_user(*(u64 *)to, (const u64 __user *)from);
	}
	return -EINVAL;
}

static long copy_iter(void *to, void __user *from, size_t size)
{
	struct iov_iter iter;

	if (import_ubuf(ITER_SOURCE, from, size, &iter))
		return -EFAULT;
	return copy_from_iter_full(to, size, &iter) ? 0 : -EFAULT;
}

static long scatter(u8 *to, const u8 __user *from, size_t count)
{
	/* A prime above any count, so that each index comes up once. */
	const size_t stride = 2654435761U;

	for (size_t i = 0; i < count; i++) {
		size_t index = i * stride % count;

		if (get_user(to[index], from + 2 * index))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

/* The shape of x86's check of a shadow stack's token, which is trusted for where it lies. */
static long get_trusted(u64 *to, const u64 __user *from)
{
	struct vm_area_struct *vma;
	bool trusted;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, (unsigned long)from);
	trusted = vma && !(vma->vm_flags & VM_WRITE);
	mmap_read_unlock(current->mm);
	return trusted ? safefetch_fresh(get_user(*to, from)) : -EINVAL;
}

/* A word of the hash key, if that was first used before the generator was seeded. */
static u64 unseeded_word __ro_after_init;

static long run_step(const struct step *step, void *bytes)
{
	void __user *addr = u64_to_user_ptr(step->addr);
	size_t len = step->len;
	u8 byte;

	switch (step->op) {
	case STEP_GET:
		return get_word(bytes, addr, len);
	case STEP_COPY:
		return copy_from_user(bytes, addr, len) ? -EFAULT : 0;
	case STEP_ITER:
		return copy_iter(bytes, addr, len);
	case STEP_ZEROED:
		return check_zeroed_user(addr, len);
	case STEP_STRNLEN:
		return strnlen_user(addr, len) ?: -EFAULT;
	case STEP_STRNCPY:
		return strncpy_from_user(bytes, addr, len);
	case STEP_SCATTER:
		return scatter(bytes, addr, len);
	case STEP_WRITE:
		if (safefetch_fresh(copy_from_user(bytes, u64_to_user_ptr(step->data), len)))
			return -EFAULT;
		return copy_to_user(addr, bytes, len) ? -EFAULT : 0;
	case STEP_PAUSE:
		return safefetch_fresh(get_user(byte, (u8 __user *)addr));
	case STEP_FAIL:
		safefetch_test_fail_after(len);
		return 0;
	case STEP_TRUSTED:
		return len == sizeof(u64) ? get_trusted(bytes, addr) : -EINVAL;
	case STEP_REKEYED:
		return unseeded_word ? *safefetch_hash_key() != unseeded_word : -EAGAIN;
	}
	return -EINVAL;
}

static int run_and_report(const struct step *step, s64 __user *result)
{
	void *bytes __free(kvfree) = kvzalloc(step->len, GFP_KERNEL);
	s64 value;

	if (!bytes)
		return -ENOMEM;
	value = run_step(step, bytes);
	if (step->data && copy_to_user(u64_to_user_ptr(step->data), bytes, step->len))
		return -EFAULT;
	return put_user(value, result);
}

static int run_steps(struct step __user *next)
{
	for (; !fatal_signal_pending(current); next++) {
		struct step step;
		int error;

		if (safefetch_fresh(copy_from_user(&step, next, sizeof(step))))
			return -EFAULT;
		if (step.op == STEP_END)
			return 0;
		if (step.len > STEP_MAX_LEN)
			return -E2BIG;
		error = run_and_report(&step, &next->result);
		if (error)
			return error;
		cond_resched();
	}
	return -EINTR;
}

static long driver_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	int error;

	if (command != DRIVER_RUN)
		return -ENOTTY;
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	error = run_steps((struct step __user *)arg);
	safefetch_test_fail_after(-1);
	return error;
}

static const struct file_operations driver_fops = {
	.unlocked_ioctl = driver_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static int __init safefetch_driver_init(void)
{
	if (!rng_is_initialized())
		unseeded_word = *safefetch_hash_key();

	/* The file is never removed, and debugfs's proxy has no compat_ioctl. */
	debugfs_create_file_unsafe("driver", 0600, safefetch_debugfs, NULL, &driver_fops);
	return 0;
}
late_initcall(safefetch_driver_init);
