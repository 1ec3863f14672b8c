// SPDX-License-Identifier: GPL-2.0
/*
 * SECCOMP_IOCTL_NOTIF_READ and _WRITE: a supervisor reads through its target's
 * cache. A write is such a read, after which the cached bytes are replaced.
 *
 * A cache has one owner, so the target makes the fetch. User space can stall
 * that for as long as it likes. It is therefore made without notify_lock, into
 * a request that either side may be the last to hold.
 */

#include "../internal.h"

#include <linux/completion.h>
#include <linux/kref.h>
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
 * @result: the number of bytes in @bytes, or an error
 * @bytes: room for @args.len bytes
 */
struct read_request {
	struct kref ref;
	struct list_head queued;
	struct completion done;
	struct seccomp_notif_read args;
	bool write;
	long result;
	u8 bytes[];
};

static void free_request(struct kref *ref)
{
	struct read_request *request = container_of(ref, struct read_request, ref);

	kvfree_sensitive(request, struct_size(request, bytes, request->args.len));
}

static long fetch(struct read_request *request)
{
	const void __user *from = u64_to_user_ptr(request->args.addr);
	const bool string = request->args.flags & SECCOMP_READ_FLAG_STRING;
	struct safefetch_answer answer;

	answer = safefetch_scope_approve(request->write ? NULL : request->bytes, request->args.len,
					 safefetch_addr(from), string, safefetch_current());
	/* An emulated vsyscall meets seccomp outside any scope. */
	if (answer.status == SAFEFETCH_NO_SCOPE)
		return -ENODATA;
	if (answer.status == SAFEFETCH_NO_ROOM)
		return -ENOBUFS;
	if (answer.status == SAFEFETCH_FOUND)
		return answer.done;
	if (answer.done < request->args.len)
		return fatal_signal_pending(current) ? -ESRCH : -EFAULT;
	if (request->write)
		safefetch_scope_rewrite(safefetch_addr(from), request->bytes, request->args.len,
					safefetch_current());
	return string ? -ENAMETOOLONG : answer.done;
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

	err = check_access(task);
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

	if (!READ_ONCE(safefetch_params[SAFEFETCH_ENABLED]) ||
	    READ_ONCE(safefetch_params[SAFEFETCH_OBSERVE]))
		return -EOPNOTSUPP;
	if (copy_from_user(&args, arg, sizeof(args)))
		return -EFAULT;
	if (!args.len || (args.flags & ~(write ? 0 : SECCOMP_READ_FLAG_STRING)))
		return -EINVAL;
	if (args.len > SECCOMP_READ_MAX)
		return -E2BIG;

	request = kvmalloc(struct_size(request, bytes, args.len), GFP_KERNEL_ACCOUNT);
	if (!request)
		return -ENOMEM;
	kref_init(&request->ref);
	init_completion(&request->done);
	request->args = args;
	request->write = write;

	if (write && copy_from_user(request->bytes, u64_to_user_ptr(args.buf), args.len))
		ret = -EFAULT;
	else
		ret = submit(filter, lock, find, request) ?: await(request, lock);
	if (ret > 0 && !write && copy_to_user(u64_to_user_ptr(args.buf), request->bytes, ret))
		ret = -EFAULT;
	kref_put(&request->ref, free_request);
	return ret;
}
