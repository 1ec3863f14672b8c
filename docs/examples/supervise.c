// SPDX-License-Identifier: GPL-2.0
/*
 * A seccomp supervisor that decides on arguments in memory. The command may
 * connect() only to 127.0.0.1:PORT, and may not ask clone3() for a namespace.
 *
 * With --racy it reads with process_vm_readv(), as it would without SafeFetch,
 * and a second thread of the command can get anything past it.
 *
 * With --redirect a forbidden connect() goes to the allowed address instead.
 * process_vm_writev() cannot do that: the call would run on the bytes that
 * were read, and ignore the write.
 *
 * This is not a sandbox: sendto(), clone() and unshare() are left alone.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/safefetch_monitor.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "command.h"

#define NAMESPACES (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | \
		    CLONE_NEWPID | CLONE_NEWTIME | CLONE_NEWUSER | CLONE_NEWUTS)

static bool racy, redirect;
static unsigned long allowed_port;
static int listener;

/* Returns zero, or the negative error with which the call must fail. */
static int read_target(const struct seccomp_notif *call, __u64 addr, void *buf, size_t len)
{
	struct seccomp_notif_read request = {
		.id = call->id, .addr = addr, .buf = (unsigned long)buf, .len = len,
	};

	if (racy) {
		struct iovec local = { buf, len }, remote = { (void *)addr, len };

		return process_vm_readv(call->pid, &local, 1, &remote, 1, 0) == len ? 0 : -EFAULT;
	}

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_READ, &request) >= 0)
		return 0;
	if (errno == EFAULT || errno == ENOENT || errno == ESRCH)
		return -errno;
	warn("cannot read the arguments of task %u", call->pid);
	return -EPERM;
}

static int redirect_connect(const struct seccomp_notif *call)
{
	struct sockaddr_in to = { AF_INET, htons(allowed_port), { htonl(INADDR_LOOPBACK) } };
	struct seccomp_notif_write request = {
		.id = call->id, .addr = call->data.args[1],
		.buf = (unsigned long)&to, .len = sizeof(to),
	};

	return ioctl(listener, SECCOMP_IOCTL_NOTIF_WRITE, &request) < 0 ? -EPERM : 0;
}

/* An ioctl that can be used gets as far as its argument. */
static bool can_use(unsigned long command)
{
	return ioctl(listener, command, NULL) < 0 && errno == EFAULT;
}

static int judge_connect(const struct seccomp_notif *call)
{
	struct sockaddr_in to;
	int error;

	if ((int)call->data.args[2] < (int)sizeof(to))
		return -EPERM;
	error = read_target(call, call->data.args[1], &to, sizeof(to));
	if (error)
		return error;
	if (to.sin_family != AF_INET || ntohl(to.sin_addr.s_addr) != INADDR_LOOPBACK ||
	    ntohs(to.sin_port) != allowed_port)
		return redirect ? redirect_connect(call) : -EPERM;
	return 0;
}

static int judge_clone3(const struct seccomp_notif *call)
{
	__u64 flags, addr = call->data.args[0] + offsetof(struct clone_args, flags);
	int error = read_target(call, addr, &flags, sizeof(flags));

	if (error)
		return error;
	return flags & NAMESPACES ? -EPERM : 0;
}

/* ENOENT means that the task was interrupted. If it tries again, it asks again. */
static void answer_one_call(void)
{
	struct seccomp_notif call = {};
	struct seccomp_notif_resp reply = {};

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call)) {
		if (errno != ENOENT && errno != EINTR)
			err(FAILED, "receive");
		return;
	}

	reply.id = call.id;
	reply.error = call.data.nr == SYS_connect ? judge_connect(&call) : judge_clone3(&call);
	if (!reply.error)
		reply.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply) && errno != ENOENT)
		err(FAILED, "reply");
}

/*
 * The other ABIs number their calls differently, and are refused. So is a second
 * listener: once ours has closed, it could approve what we would have denied.
 */
static int install_filter(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 9),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, __X32_SYSCALL_BIT, 7, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 5, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 4, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, SECCOMP_FILTER_FLAG_NEW_LISTENER, 2, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };

	check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
	return check(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			     SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter), "seccomp");
}

/*
 * The child shares our descriptors, and we wait, until it executes the command.
 * The listener then stays with us alone, in the slot that we kept for it.
 */
static pid_t start(char **command)
{
	pid_t child;

	listener = check(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
	child = check(syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0), "clone");
	if (!child) {
		check(dup3(install_filter(), listener, O_CLOEXEC), "dup3");
		execute(command);
	}
	return child;
}

int main(int argc, char **argv)
{
	struct pollfd events[2] = { { .events = POLLIN }, { .events = POLLIN } };
	char *end = "";
	pid_t child;
	int status;

	racy = argc > 1 && !strcmp(argv[1], "--racy");
	redirect = argc > 1 && !strcmp(argv[1], "--redirect");
	argc -= racy || redirect;
	argv += racy || redirect;
	if (argc >= 3)
		allowed_port = strtoul(argv[1], &end, 10);
	if (*end || !allowed_port || allowed_port > 65535)
		errx(FAILED, "usage: supervise [--racy | --redirect] PORT COMMAND [ARGUMENT...]");

	child = start(argv + 2);
	if (redirect && !(can_use(SECCOMP_IOCTL_NOTIF_READ) && can_use(SECCOMP_IOCTL_NOTIF_WRITE))) {
		warn("this kernel cannot replace arguments");
		kill(child, SIGKILL);
		return FAILED;
	}
	events[0].fd = check(syscall(SYS_pidfd_open, child, 0), "pidfd_open");
	events[1].fd = listener;
	while (check(poll(events, 2, -1), "poll") && !events[0].revents)
		if (events[1].revents & POLLIN)
			answer_one_call();

	check(waitpid(child, &status, 0), "waitpid");
	return exit_status(status);
}
