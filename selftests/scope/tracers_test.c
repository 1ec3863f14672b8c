// SPDX-License-Identifier: GPL-2.0
/* A call sees what its tracer wrote at a stop, and a traced call is still protected. */

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "lib/steps.h"

/* The tracer adds one at each stop of the chosen kind in an ioctl of the driver. */
static long word;

FIXTURE(tracer) {
	/* What the tracee's first two calls fetched from the word. */
	long *seen;
};

FIXTURE_VARIANT(tracer) {
	int resume, stop;
	long first;
};

FIXTURE_VARIANT_ADD(tracer, entry_stop) { PTRACE_SYSCALL, PTRACE_SYSCALL_INFO_ENTRY, 1 };
FIXTURE_VARIANT_ADD(tracer, exit_stop) { PTRACE_SYSCALL, PTRACE_SYSCALL_INFO_EXIT, 0 };
FIXTURE_VARIANT_ADD(tracer, seccomp_stop) { PTRACE_CONT, PTRACE_SYSCALL_INFO_SECCOMP, 1 };

FIXTURE_SETUP(tracer)
{
	self->seen = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

FIXTURE_TEARDOWN(tracer)
{
}

static void stop_at_the_driver(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, DRIVER_RUN, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
}

static int tracee(long *seen, bool seccomp)
{
	must(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	raise(SIGSTOP);
	if (seccomp)
		stop_at_the_driver();
	for (int i = 0; i < 2; i++)
		run_steps(ABI_NATIVE, (struct step[]){ STEP(GET, &word, 8, &seen[i]), {} });
	return probe(ABI_NATIVE);
}

TEST_F(tracer, rewrites_an_argument)
{
	pid_t child = must(fork());
	bool in_driver = false;
	int status;

	if (!child)
		_exit(tracee(self->seen, variant->stop == PTRACE_SYSCALL_INFO_SECCOMP));
	must(waitpid(child, &status, 0));
	must(ptrace(PTRACE_SETOPTIONS, child, NULL,
		    PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL));

	for (;;) {
		struct __ptrace_syscall_info info;

		must(ptrace(variant->resume, child, NULL, NULL));
		must(waitpid(child, &status, 0));
		if (!WIFSTOPPED(status))
			break;
		must(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(info), &info));
		if (info.op != PTRACE_SYSCALL_INFO_EXIT)
			in_driver = info.entry.args[1] == DRIVER_RUN;
		if (in_driver && info.op == variant->stop)
			must(ptrace(PTRACE_POKEDATA, child, &word, ++word));
	}

	ASSERT_TRUE(WIFEXITED(status));
	EXPECT_EQ(PROBE_PROTECTED, WEXITSTATUS(status));
	EXPECT_EQ(variant->first, self->seen[0]);
	EXPECT_EQ(variant->first + 1, self->seen[1]);
}

TEST_HARNESS_MAIN
