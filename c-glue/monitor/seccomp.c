// SPDX-License-Identifier: GPL-2.0
/*
 * SECCOMP_IOCTL_NOTIF_READ and _WRITE: a supervisor reads through its target's
 * cache. A write is such a read, after which the cached bytes are replaced.
 *
 * A cache has one owner, so the target makes the fetch. User space can stall
 * that for as long as it likes. It is therefore made without notify_lock, into
 * a request that either side may be the last to hold.
 *
 * Neither ioctl may do more than its caller could do without it. So the target
 * reaches its memory as process_vm_readv() would, not as its call will.
 */

#include "../internal.h"

#include <linux/completion.h>
#include <linux/highmem.h>
#include <linux/kref.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/ptrace.h>
#include <linux/safefetch_monitor.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

/**
 * struct read_request - one read on its way to the target and back
 * @ref: held by the supervisor, and by the target while it fetches
 * @queued: in safefetch_target::reads until either side takes it out
 * @done: completed once @result is set
 * @args: what the supervisor asked for
 * @write: whether @bytes are the supervisor's
 * @gup_flags: if not zero, the access that the target must also have to its own
 * @result: the number of bytes in @bytes, or an error
 * @bytes: room for @args.len bytes, and then as many of live memory
 */
struct read_request {
	struct kref ref;
	struct list_head queued;
	struct completion done;
	struct seccomp_notif_read args;
	bool write;
	unsigned int gup_flags;
	long result;
	u8 bytes[];
};

static void free_request(struct kref *ref)
{
	struct read_request *request = container_of(ref, struct read_request, ref);

	kvfree_sensitive(request, struct_size(request, bytes, 2 * request->args.len));
}

/* Copies @n bytes within a page of the current task, if it has this access to that. */
static bool copy_page_part(void *to, u64 addr, size_t n, unsigned int gup_flags)
{
	struct page *page;

	if (safefetch_fresh(get_user_pages_unlocked(addr, 1, &page, gup_flags)) != 1)
		return false;
	memcpy_from_page(to, page, offset_in_page(addr), n);
	put_page(page);
	return true;
}

static long fetch(struct read_request *request)
{
	const u64 start = safefetch_addr(u64_to_user_ptr(request->args.addr));
	const bool string = request->args.flags & SECCOMP_READ_FLAG_STRING;
	const size_t len = request->args.len;
	u8 *const live = request->bytes + len;

	for (size_t done = 0, part; done < len; done += part) {
		const u64 addr = start + done;
		struct safefetch_answer answer;

		part = min(len - done, PAGE_SIZE - offset_in_page(addr));
		if (!copy_page_part(live, addr, part, 0))
			return fatal_signal_pending(current) ? -ESRCH : -EFAULT;
		if (request->gup_flags && !copy_page_part(live, addr, part, request->gup_flags))
			return -EPERM;
		answer = safefetch_scope_approve(request->write ? NULL : request->bytes + done, part,
						 addr, string, live, part, safefetch_current());
		/* An emulated vsyscall meets seccomp outside any scope. */
		if (answer.status == SAFEFETCH_NO_SCOPE)
			return -ENODATA;
		if (answer.status == SAFEFETCH_FOUND)
			return done + answer.done;
		if (answer.done < part)
			return -ENOBUFS;
	}
	if (request->write)
		safefetch_scope_rewrite(start, request->bytes, len, safefetch_current());
	return string ? -ENAMETOOLONG : len;
}

/**
 * safefetch_target_serve() - make the oldest read that is queued, if any
 * @target: the current task
 * @lock: the filter's notify_lock, which is held, and is dropped meanwhile
 */
void safefetch_target_serve(struct safefetch_target *target, struct mutex *lock)
{
	struct read_request *request;

	lockdep_assert_held(lock);
	request = list_first_entry_or_null(&target->reads, struct read_request, queued);
	if (!request)
		return;
	list_del_init(&request->queued);
	kref_get(&request->ref);
	mutex_unlock(lock);

	request->result = fetch(request);
	complete(&request->done);
	kref_put(&request->ref, free_request);

	mutex_lock(lock);
}

/* Fail the reads that are still queued. Called with notify_lock held. */
void safefetch_target_leave(struct safefetch_target *target)
{
	struct read_request *request, *next;

	list_for_each_entry_safe(request, next, &target->reads, queued) {
		list_del_init(&request->queued);
		request->result = -ESRCH;
		complete(&request->done);
	}
}

/* On success, @lock is held. */
static struct safefetch_target *lock_target(struct seccomp_filter *filter, struct mutex *lock,
					    safefetch_find_t find, u64 id)
{
	struct safefetch_target *target;

	if (mutex_lock_interruptible(lock))
		return ERR_PTR(-EINTR);
	target = find(filter, id);
	if (IS_ERR(target))
		mutex_unlock(lock);
	return target;
}

/* The check of process_vm_readv(). It can wait for an exec, so no lock is held. */
static int check_access(struct task_struct *task)
{
	struct mm_struct *mm = mm_access(task, PTRACE_MODE_ATTACH_REALCREDS);

	if (IS_ERR_OR_NULL(mm))
		return PTR_ERR(mm) == -EACCES ? -EPERM : PTR_ERR(mm) ?: -ESRCH;
	mmput(mm);
	return 0;
}

/* Whether @task is under a policy other than that of the listener's own @filter. */
static bool is_confined(struct task_struct *task, struct seccomp_filter *filter)
{
	return task->ptrace || atomic_read(&task->seccomp.filter_count) >
			       (READ_ONCE(task->seccomp.filter) == filter);
}

/*
 * Another filter may have allowed the call because its argument cannot change,
 * and a tracer because of what that held. Only someone who is free to use
 * ptrace can overrule them. Anyone else can replace no more than the target can
 * write, and nothing once another process has seen the call as its tracer.
 */
static int limit_write(struct read_request *request, struct task_struct *task,
		       struct seccomp_filter *filter)
{
	struct task_struct *tracer;

	if (!request->write || !is_confined(task, filter))
		return 0;
	request->gup_flags = FOLL_WRITE;
	if (!is_confined(current, filter)) {
		request->gup_flags |= FOLL_FORCE;
		return 0;
	}
	guard(rcu)();
	tracer = ptrace_parent(task);
	return tracer && !same_thread_group(tracer, current) ? -EPERM : 0;
}

static int submit(struct seccomp_filter *filter, struct mutex *lock,
		  safefetch_find_t find, struct read_request *request)
{
	struct safefetch_target *target;
	struct task_struct *task;
	int err;

	target = lock_target(filter, lock, find, request->args.id);
	if (IS_ERR(target))
		return PTR_ERR(target);
	task = get_task_struct(target->task);
	mutex_unlock(lock);

	err = check_access(task) ?: limit_write(request, task, filter);
	put_task_struct(task);
	if (err)
		return err;

	/*
	 * If the notification is still there, the task has been waiting all along.
	 * Only it can change its credentials or its mm, so it fetches with those
	 * that were checked.
	 */
	target = lock_target(filter, lock, find, request->args.id);
	if (IS_ERR(target))
		return PTR_ERR(target);
	list_add_tail(&request->queued, &target->reads);
	complete(target->wake);
	mutex_unlock(lock);
	return 0;
}

static long await(struct read_request *request, struct mutex *lock)
{
	if (!wait_for_completion_interruptible(&request->done))
		return request->result;

	mutex_lock(lock);
	list_del_init(&request->queued);
	mutex_unlock(lock);
	/* A read that the target has started is replayed when it is asked for again. */
	return -ERESTARTSYS;
}

/**
 * safefetch_notif_ioctl() - SECCOMP_IOCTL_NOTIF_READ or SECCOMP_IOCTL_NOTIF_WRITE
 * @filter: the listener's filter, which is only passed to @find
 * @lock: its notify_lock
 * @find: looks up a notification
 * @cmd: which of the two
 * @arg: its structure; both have one layout
 *
 * Return: The number of bytes, or an error. Nothing is read or written in part.
 */
long safefetch_notif_ioctl(struct seccomp_filter *filter, struct mutex *lock,
			   safefetch_find_t find, unsigned int cmd, const void __user *arg)
{
	const bool write = cmd == SECCOMP_IOCTL_NOTIF_WRITE;
	struct seccomp_notif_read args;
	struct read_request *request;
	long ret;

	if (!READ_ONCE(safefetch_params.enabled) ||
	    READ_ONCE(safefetch_params.observe))
		return -EOPNOTSUPP;
	if (copy_from_user(&args, arg, sizeof(args)))
		return -EFAULT;
	if (!args.len || (args.flags & ~(write ? 0 : SECCOMP_READ_FLAG_STRING)))
		return -EINVAL;
	if (args.len > SECCOMP_READ_MAX)
		return -E2BIG;

	request = kvmalloc(struct_size(request, bytes, 2 * args.len), GFP_KERNEL_ACCOUNT);
	if (!request)
		return -ENOMEM;
	kref_init(&request->ref);
	init_completion(&request->done);
	request->args = args;
	request->write = write;
	request->gup_flags = 0;

	if (write && copy_from_user(request->bytes, u64_to_user_ptr(args.buf), args.len))
		ret = -EFAULT;
	else
		ret = submit(filter, lock, find, request) ?: await(request, lock);
	if (ret > 0 && !write && copy_to_user(u64_to_user_ptr(args.buf), request->bytes, ret))
		ret = -EFAULT;
	kref_put(&request->ref, free_request);
	return ret;
}
