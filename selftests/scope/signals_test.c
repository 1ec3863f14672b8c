// SPDX-License-Identifier: GPL-2.0
/* A signal handler runs between scopes, and what it changes is seen. */

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>

#include "kselftest_harness.h"
#include "lib/sink.h"
#include "lib/steps.h"

static struct sink sink;
static struct iovec *segments;

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	must(sigaction(signal, &action, NULL));
}

static void interrupt_main_thread(void *unused)
{
	must(tgkill(getpid(), getpid(), SIGUSR1));
}

static void drain_and_redirect(int signal, siginfo_t *info, void *context)
{
	read_all(sink.reader, map_low(PAGE), PAGE);
	segments[0].iov_base = "new";
}

/* writev() fetches a segment, is signalled at the next, and finds the pipe full. */
static long interrupted_writev(int flags)
{
	struct hold hold;
	long result;

	sink = open_sink(SINK_PIPE);
	must(fcntl(sink.writer, F_SETPIPE_SZ, PAGE));
	must(write(sink.writer, map_low(PAGE), PAGE));
	segments = map_low(2 * PAGE) + PAGE - sizeof(*segments);
	segments[0] = (struct iovec){ "old", 4 };
	handle(SIGUSR1, drain_and_redirect, flags);
	hold_page(&hold, &segments[1], interrupt_main_thread, NULL);
	result = writev(sink.writer, segments, 2);
	if (!hold_end(&hold))
		errx(1, "writev() was not held");
	return result;
}

static const char *written(size_t size)
{
	char *text = map_low(PAGE);

	read_all(sink.reader, text, size);
	return text;
}

TEST(interrupted_call)
{
	ASSERT_EQ(-1, interrupted_writev(0));
	ASSERT_EQ(EINTR, errno);
	ASSERT_EQ(4, writev(sink.writer, segments, 2));
	EXPECT_STREQ("new", written(4));
}

TEST(restarted_call)
{
	ASSERT_EQ(4, interrupted_writev(SA_RESTART));
	EXPECT_STREQ("new", written(4));
}

static enum probe_result in_handler = PROBE_BROKEN;

static void edit_frame(int signal, siginfo_t *info, void *context)
{
	sigset_t *mask = &((ucontext_t *)context)->uc_sigmask;

	in_handler = probe(ABI_NATIVE);
	run_steps(ABI_NATIVE, (struct step[]){ STEP(GET, mask, 8, NULL), {} });
	sigaddset(mask, SIGUSR2);
}

TEST(handler_edits_its_frame)
{
	sigset_t mask;

	handle(SIGUSR1, edit_frame, 0);
	raise(SIGUSR1);
	must(sigprocmask(SIG_BLOCK, NULL, &mask));
	EXPECT_TRUE(sigismember(&mask, SIGUSR2));
	EXPECT_EQ(PROBE_PROTECTED, in_handler);
}

static char selector;

static void emulate(int signal, siginfo_t *info, void *context)
{
	__atomic_store_n(&selector, SYSCALL_DISPATCH_FILTER_ALLOW, __ATOMIC_SEQ_CST);
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = -EOWNERDEAD;
}

/* The kernel reads the selector on entry, and the call before has just fetched it. */
TEST(syscall_user_dispatch)
{
	handle(SIGSYS, emulate, 0);
	must(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector));
	run_steps(ABI_NATIVE, (struct step[]){ STEP(GET, &selector, 1, NULL), {} });
	__atomic_store_n(&selector, SYSCALL_DISPATCH_FILTER_BLOCK, __ATOMIC_SEQ_CST);
	EXPECT_EQ(-EOWNERDEAD, abi_syscall(ABI_NATIVE, SYS_getpid, 0, 0, 0));
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
}

TEST_HARNESS_MAIN
