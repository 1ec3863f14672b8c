// SPDX-License-Identifier: GPL-2.0
/* A driver with each way of reading that a scan could miss. The size of a write picks one. */

#include <linux/kthread.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/safefetch.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

static int in_one_block(const char __user *from)
{
	char first, second;

	if (!user_read_access_begin(from, 1))
		return -EFAULT;
	unsafe_get_user(first, from, fault);
	unsafe_get_user(second, from, fault);
	user_read_access_end();
	return first != second;
fault:
	user_read_access_end();
	return -EFAULT;
}

static int then_pin(const char __user *from)
{
	struct page *page;
	char checked;

	if (get_user(checked, from))
		return -EFAULT;
	if (pin_user_pages_fast((unsigned long)from, 1, 0, &page) != 1)
		return -EFAULT;
	unpin_user_page(page);
	return 0;
}

struct job {
	struct work_struct work;
	struct mm_struct *mm;
	const char __user *from;
	int error;
};

static void run_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);
	char early, late;

	kthread_use_mm(job->mm);
	job->error = get_user(early, job->from);
	job->error |= -!!copy_from_user(&late, job->from, 1);
	kthread_unuse_mm(job->mm);
}

static int in_a_worker(const char __user *from)
{
	struct job job = { .mm = current->mm, .from = from };

	INIT_WORK_ONSTACK(&job.work, run_job);
	schedule_work(&job.work);
	flush_work(&job.work);
	destroy_work_on_stack(&job.work);
	return job.error;
}

static int live(const char __user *from)
{
	char flag;

	return safefetch_fresh(get_user(flag, from));
}

static int at_the_end(const char __user *from)
{
	static char sink[64];

	return strncpy_from_user(sink, from, 1) < 0;
}

static ssize_t blind_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	static int (*const ways[])(const char __user *) = {
		in_one_block, then_pin, in_a_worker, live, at_the_end,
	};

	return count - 1 >= ARRAY_SIZE(ways) || ways[count - 1](buf) ? -EIO : (ssize_t)count;
}

/* A compiler would make one call of these, and one of them would then stand for all. */
static long blind_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	static char one[8], two[8], three[8];

	switch (command) {
	case 1:
		return _copy_from_user(one, (void __user *)arg, sizeof(one));
	case 20:
		return _copy_from_user(two, (void __user *)arg, sizeof(two));
	case 300:
		return _copy_from_user(three, (void __user *)arg, sizeof(three));
	}
	return -ENOTTY;
}

static int blind_mmap(struct file *file, struct vm_area_struct *vma)
{
	return vm_insert_page(vma, vma->vm_start, ZERO_PAGE(0));
}

static const struct file_operations blind_fops = {
	.owner = THIS_MODULE,
	.write = blind_write,
	.unlocked_ioctl = blind_ioctl,
	.mmap = blind_mmap,
};

static struct miscdevice blind_device = { MISC_DYNAMIC_MINOR, KBUILD_MODNAME, &blind_fops };
module_misc_device(blind_device);

MODULE_DESCRIPTION("Reads that a scan could miss");
MODULE_LICENSE("GPL");
