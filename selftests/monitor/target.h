/* SPDX-License-Identifier: GPL-2.0 */
/* A task that makes one system call under seccomp, and its supervisor's ioctls. */
#ifndef SELFTESTS_TARGET_H
#define SELFTESTS_TARGET_H

#include <errno.h>
#include <linux/filter.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/safefetch_monitor.h>
#include "lib/abi.h"
#include "lib/util.h"

/* The filter stops this call for a ptrace tracer. */
#define TRACED_CALL SYS_getppid

struct target {
	/* Set by the test. The filter asks the supervisor about each call numbered @nr. */
	long nr, args[3];
	enum abi abi;
	long (*instead)(struct target *target);
	bool own_memory;

	pid_t pid;
	int listener;
	__u64 id;
	/* Written by the target, which may have memory of its own. */
	struct {
		long listener, result;
	} *shared;
};

static inline long make_call(struct target *target)
{
	return abi_syscall(target->abi, target->nr, target->args[0], target->args[1],
			   target->args[2]);
}

static inline int target_main(void *arg)
{
	struct target *target = arg;
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, target->nr, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TRACED_CALL, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };
	long listener;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	listener = abi_syscall(ABI_NATIVE, SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			       SECCOMP_FILTER_FLAG_NEW_LISTENER, (long)&filter);
	__atomic_store_n(&target->shared->listener, listener, __ATOMIC_RELEASE);
	target->shared->result = (target->instead ?: make_call)(target);
	return 0;
}

/* The target shares the caller's descriptors. */
static inline void start_target(struct target *target)
{
	const int flags = CLONE_FILES | SIGCHLD | (target->own_memory ? 0 : CLONE_VM);

	target->shared = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	target->pid = must(clone(target_main, map_low(64 * KIB) + 64 * KIB, flags, target));
	while (!__atomic_load_n(&target->shared->listener, __ATOMIC_ACQUIRE))
		sched_yield();
	target->listener = must(target->shared->listener);
}

static inline void receive(struct target *target)
{
	struct seccomp_notif call = {};

	must(ioctl(target->listener, SECCOMP_IOCTL_NOTIF_RECV, &call));
	target->id = call.id;
}

/* Start the target, and wait until it is stopped in its call. */
static inline void intercept(struct target *target)
{
	start_target(target);
	receive(target);
}

/* Returns the number of bytes, or a negative error. */
static inline long read_target(const struct target *target, void *to, const void *from,
			       size_t len, __u32 flags)
{
	struct seccomp_notif_read request = {
		target->id, (unsigned long)from, (unsigned long)to, len, flags
	};

	return abi_syscall(ABI_NATIVE, SYS_ioctl, target->listener, SECCOMP_IOCTL_NOTIF_READ,
			   (long)&request);
}

static inline long write_target(const struct target *target, const void *to, const void *from,
				size_t len, __u32 flags)
{
	struct seccomp_notif_write request = {
		target->id, (unsigned long)to, (unsigned long)from, len, flags
	};

	return abi_syscall(ABI_NATIVE, SYS_ioctl, target->listener, SECCOMP_IOCTL_NOTIF_WRITE,
			   (long)&request);
}

static inline void let_continue(const struct target *target)
{
	struct seccomp_notif_resp reply = { target->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	must(ioctl(target->listener, SECCOMP_IOCTL_NOTIF_SEND, &reply));
}

/* Wait for the target to end. Returns the result of its call. */
static inline long outcome(const struct target *target)
{
	if (reap(target->pid))
		errx(1, "the target did not exit cleanly");
	return target->shared->result;
}

static inline long finish(const struct target *target)
{
	let_continue(target);
	return outcome(target);
}

#endif /* SELFTESTS_TARGET_H */
