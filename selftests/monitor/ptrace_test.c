// SPDX-License-Identifier: GPL-2.0
/* A ptrace tracer rewrites a call, and both kinds of monitor see what then runs. */

#include <sys/ptrace.h>
#include <sys/user.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/sink.h"
#include "target.h"
#include "text.h"
#include "tracer.h"

FIXTURE(rewrite) {
};

FIXTURE_VARIANT(rewrite) {
	enum __ptrace_request resume;
	int stop;
};

FIXTURE_VARIANT_ADD(rewrite, entry_stop) { PTRACE_SYSCALL, SIGTRAP | 0x80 };
FIXTURE_VARIANT_ADD(rewrite, seccomp_stop) { PTRACE_CONT, SIGTRAP | PTRACE_EVENT_SECCOMP << 8 };

FIXTURE_SETUP(rewrite)
{
}

FIXTURE_TEARDOWN(rewrite)
{
}

static long make_traced_call(struct target *target)
{
	ptrace(PTRACE_TRACEME, 0, 0, 0);
	kill(getpid(), SIGSTOP);
	return abi_syscall(ABI_NATIVE, TRACED_CALL, 0, 0, 0);
}

static int next_stop(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0));
	return status >> 8;
}

TEST_F(rewrite, is_what_the_monitors_and_the_call_see)
{
	char *buffer = put_text(map_low(PAGE), "initial"), seen[8] = {}, written[8];
	struct bpf_read read = { BPF_FUNC_probe_read_user, buffer, 8 };
	struct target target = { SYS_write, .instead = make_traced_call };
	struct sink pipe = open_sink(SINK_PIPE);
	struct user_regs_struct regs;
	struct tracer tracer;
	long word, tied;

	start_target(&target);
	ASSERT_EQ(SIGSTOP, next_stop(target.pid));
	tracer = attach_tracer("sys_enter", target.pid, &read, 1);
	arm(tracer);
	tied = counter("bpf_tied");
	must(ptrace(PTRACE_SETOPTIONS, target.pid, 0,
		    PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP));
	must(ptrace(variant->resume, target.pid, 0, 0));
	ASSERT_EQ(variant->stop, next_stop(target.pid));

	memcpy(&word, "rewrite", sizeof(word));
	must(ptrace(PTRACE_POKEDATA, target.pid, buffer, word));
	must(ptrace(PTRACE_GETREGS, target.pid, 0, &regs));
	regs.orig_rax = SYS_write;
	regs.rdi = pipe.writer;
	regs.rsi = (unsigned long)buffer;
	regs.rdx = sizeof(written);
	must(ptrace(PTRACE_SETREGS, target.pid, 0, &regs));
	must(ptrace(PTRACE_CONT, target.pid, 0, 0));

	/* The supervisor fixes the first two bytes, and the BPF program the rest. */
	receive(&target);
	ASSERT_EQ(2, read_target(&target, seen, buffer, 2, 0));
	EXPECT_STREQ("re", seen);
	memset(buffer, '!', 2);
	ASSERT_EQ(sizeof(written), finish(&target));

	read_all(pipe.reader, written, sizeof(written));
	EXPECT_STREQ("rewrite", written);
	EXPECT_STREQ("rewrite", tracer.trace->bytes[0]);
	EXPECT_EQ(tied + 1, counter("bpf_tied"));
}

TEST_HARNESS_MAIN
