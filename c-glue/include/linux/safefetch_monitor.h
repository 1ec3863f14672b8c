/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: the hooks for BPF tracers and seccomp supervisors. */
#ifndef _LINUX_SAFEFETCH_MONITOR_H
#define _LINUX_SAFEFETCH_MONITOR_H

#include <linux/list.h>
#include <linux/uaccess.h>
#include <uapi/linux/safefetch_monitor.h>

struct completion;
struct mutex;
struct seccomp_filter;

#if defined(CONFIG_SAFEFETCH_MONITOR) && defined(CONFIG_BPF_EVENTS)

/* This comes before and after the sys_enter tracepoint. */
static inline void safefetch_entering(bool entering)
{
	WRITE_ONCE(current->safefetch.stage, entering ? SAFEFETCH_ENTERING : SAFEFETCH_RUNNING);
}

/* These stand in for the two nofault reads, copy_from_user() and strncpy_from_user(). */
long safefetch_peek(void *to, const void __user *from, size_t n);
long safefetch_peek_string(char *to, const void __user *from, long count);
unsigned long safefetch_copy_for_bpf(void *to, const void __user *from, unsigned long n);
long safefetch_strncpy_for_bpf(char *to, const char __user *from, long count);

#else

static inline void safefetch_entering(bool entering) { }

#define safefetch_peek			copy_from_user_nofault
#define safefetch_peek_string		strncpy_from_user_nofault
#define safefetch_copy_for_bpf		copy_from_user
#define safefetch_strncpy_for_bpf	strncpy_from_user

#endif

/**
 * struct safefetch_target - a task that waits for its seccomp supervisor
 * @task: the task
 * @wake: completed once for each read that is queued
 * @reads: the reads that it has yet to start, under the filter's notify_lock
 */
struct safefetch_target {
#ifdef CONFIG_SAFEFETCH_MONITOR
	struct task_struct *task;
	struct completion *wake;
	struct list_head reads;
#endif
};

/* Called with notify_lock held. Returns an ERR_PTR() unless @id awaits its reply. */
typedef struct safefetch_target *(*safefetch_find_t)(struct seccomp_filter *filter, u64 id);

#ifdef CONFIG_SAFEFETCH_MONITOR

static inline void safefetch_target_init(struct safefetch_target *target,
					 struct completion *wake)
{
	target->task = current;
	target->wake = wake;
	INIT_LIST_HEAD(&target->reads);
}

void safefetch_target_serve(struct safefetch_target *target, struct mutex *lock);
void safefetch_target_leave(struct safefetch_target *target);
long safefetch_notif_ioctl(struct seccomp_filter *filter, struct mutex *lock,
			   safefetch_find_t find, unsigned int cmd, const void __user *arg);

#else

static inline void safefetch_target_init(struct safefetch_target *target,
					 struct completion *wake)
{
}

static inline void safefetch_target_serve(struct safefetch_target *target,
					  struct mutex *lock)
{
}

static inline void safefetch_target_leave(struct safefetch_target *target) { }

static inline long safefetch_notif_ioctl(struct seccomp_filter *filter, struct mutex *lock,
					 safefetch_find_t find, unsigned int cmd,
					 const void __user *arg)
{
	return -EINVAL;
}

#endif

#endif /* _LINUX_SAFEFETCH_MONITOR_H */
