// SPDX-License-Identifier: GPL-2.0
/* SECCOMP_IOCTL_NOTIF_READ: what it fixes, and each way in which it fails. */

#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/hold.h"
#include "lib/params.h"
#include "lib/sink.h"
#include "target.h"
#include "text.h"

#define STRING		SECCOMP_READ_FLAG_STRING
#define NOBODY		65534
#define IA32_NR_WRITE	4
#define VSYSCALL_TIME	0xffffffffff600400

/* A target that writes the first four bytes of @page to a pipe. */
FIXTURE(call) {
	struct target target;
	struct sink pipe;
	char *page, seen[PAGE];
};

FIXTURE_SETUP(call)
{
	self->pipe = open_sink(SINK_PIPE);
	self->page = put_text(map_low(2 * PAGE), "old");
	must(mprotect(self->page + PAGE, PAGE, PROT_NONE));
	self->target = (struct target){ SYS_write, { self->pipe.writer, (long)self->page, 4 } };
}

FIXTURE_TEARDOWN(call)
{
	params_restore();
}

static long read_at(FIXTURE_DATA(call) * self, const void *from, size_t len, __u32 flags)
{
	return read_target(&self->target, self->seen, from, len, flags);
}

static long read_page(FIXTURE_DATA(call) * self)
{
	return read_at(self, self->page, 4, 0);
}

static long read_the_old_way(FIXTURE_DATA(call) * self)
{
	struct iovec local = { self->seen, 4 }, remote = { self->page, 4 };

	return process_vm_readv(self->target.pid, &local, 1, &remote, 1, 0) < 0 ? -errno : 4;
}

/* Change the buffer behind the supervisor's back. Returns what the call then writes. */
static const char *swap_and_finish(FIXTURE_DATA(call) * self)
{
	static char written[4];

	put_text(self->page, "new");
	must(finish(&self->target));
	read_all(self->pipe.reader, written, sizeof(written));
	return written;
}

TEST_F(call, runs_on_the_bytes_that_were_read)
{
	intercept(&self->target);
	ASSERT_EQ(4, read_page(self));
	EXPECT_STREQ("old", self->seen);
	EXPECT_STREQ("old", swap_and_finish(self));
}

TEST_F(call, of_ia32_runs_on_the_bytes_that_were_read)
{
	self->target.abi = ABI_INT80;
	self->target.nr = IA32_NR_WRITE;
	intercept(&self->target);
	ASSERT_EQ(4, read_page(self));
	EXPECT_STREQ("old", swap_and_finish(self));
}

TEST_F(call, fools_process_vm_readv)
{
	intercept(&self->target);
	ASSERT_EQ(4, read_the_old_way(self));
	EXPECT_STREQ("old", self->seen);
	EXPECT_STREQ("new", swap_and_finish(self));
}

TEST_F(call, shows_the_same_bytes_twice)
{
	intercept(&self->target);
	ASSERT_EQ(2, read_at(self, self->page, 2, 0));
	put_text(self->page, "new");
	ASSERT_EQ(4, read_page(self));
	EXPECT_STREQ("olw", self->seen);
	EXPECT_STREQ("olw", swap_and_finish(self));
}

TEST_F(call, opens_the_path_that_was_read)
{
	char *path = put_text(self->page + PAGE - sizeof("/proc"), "/proc");

	self->target = (struct target){ SYS_access, { (long)path, F_OK } };
	intercept(&self->target);
	ASSERT_EQ(sizeof("/proc"), read_at(self, path, PAGE, STRING));
	EXPECT_STREQ("/proc", self->seen);
	memcpy(path, "/none!", sizeof("/proc"));
	EXPECT_EQ(0, finish(&self->target));
}

TEST_F(call, is_not_a_double_fetch)
{
	char before[PAGE], after[PAGE];

	intercept(&self->target);
	read_text(SAFEFETCH_DEBUGFS "double_fetches", before, sizeof(before));
	param_set("report", "all");
	ASSERT_EQ(4, read_page(self));
	EXPECT_STREQ("old", swap_and_finish(self));
	params_restore();
	EXPECT_STREQ(before, read_text(SAFEFETCH_DEBUGFS "double_fetches", after, sizeof(after)));
}

static long call_twice(struct target *target)
{
	make_call(target);
	return make_call(target);
}

TEST_F(call, needs_the_id_of_a_received_notification)
{
	self->target.instead = call_twice;
	intercept(&self->target);
	ASSERT_EQ(4, read_page(self));
	put_text(self->page, "new");
	let_continue(&self->target);
	must(poll(&(struct pollfd){ self->target.listener, POLLIN }, 1, -1));
	EXPECT_EQ(-ENOENT, read_page(self));

	self->target.id++;
	EXPECT_EQ(-EINPROGRESS, read_page(self));
	receive(&self->target);
	ASSERT_EQ(4, read_page(self));
	EXPECT_STREQ("new", self->seen);
	EXPECT_EQ(4, finish(&self->target));
}

TEST_F(call, of_a_dead_target)
{
	intercept(&self->target);
	must(kill(self->target.pid, SIGKILL));
	ASSERT_EQ(128 + SIGKILL, reap(self->target.pid));
	EXPECT_EQ(-ENOENT, read_page(self));
}

static void ignore(int signal)
{
}

static void catch(int signal, int flags)
{
	must(sigaction(signal, &(struct sigaction){ .sa_handler = ignore, .sa_flags = flags },
		       NULL));
}

TEST_F(call, that_restarts_is_read_afresh)
{
	struct target interrupted;

	catch(SIGUSR1, SA_RESTART);
	intercept(&self->target);
	ASSERT_EQ(4, read_page(self));
	interrupted = self->target;
	put_text(self->page, "mid");
	must(kill(self->target.pid, SIGUSR1));
	receive(&self->target);

	EXPECT_EQ(-ENOENT, read_target(&interrupted, self->seen, self->page, 4, 0));
	ASSERT_EQ(4, read_page(self));
	EXPECT_STREQ("mid", self->seen);
	EXPECT_STREQ("mid", swap_and_finish(self));
}

TEST_F(call, survives_bad_addresses)
{
	const void *bad[] = {
		NULL, self->page + PAGE, self->page + PAGE - 2, (void *)(1UL << 47) - 2,
		(void *)(1UL << 63), (void *)0xffffffff81000000, (void *)-2,
	};

	memset(self->page + PAGE - 2, 'x', 2);
	intercept(&self->target);
	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EFAULT, read_at(self, bad[i], 8, 0));
		EXPECT_EQ(-EFAULT, read_at(self, bad[i], 8, STRING));
	}
	EXPECT_TRUE(all_bytes_are(self->seen, 0, PAGE));
	EXPECT_EQ(-EFAULT, read_target(&self->target, self->page + PAGE, self->page, 4, 0));
	EXPECT_EQ(-EFAULT, abi_syscall(ABI_NATIVE, SYS_ioctl, self->target.listener,
				       SECCOMP_IOCTL_NOTIF_READ, 0));
	EXPECT_EQ(4, finish(&self->target));
}

TEST_F(call, checks_lengths_and_flags)
{
	char *large = memset(map_low(SECCOMP_READ_MAX), 'x', SECCOMP_READ_MAX);
	char *copy = map_low(SECCOMP_READ_MAX);

	intercept(&self->target);
	EXPECT_EQ(-EINVAL, read_at(self, self->page, 0, 0));
	EXPECT_EQ(-EINVAL, read_at(self, self->page, 4, STRING << 1));
	EXPECT_EQ(-E2BIG, read_at(self, large, SECCOMP_READ_MAX + 1, 0));
	EXPECT_EQ(-E2BIG, read_at(self, large, ~0U, STRING));
	EXPECT_EQ(-ENAMETOOLONG, read_at(self, self->page, 3, STRING));
	EXPECT_TRUE(all_bytes_are(self->seen, 0, PAGE));

	EXPECT_EQ(4, read_at(self, self->page, 4, STRING));
	EXPECT_EQ(SECCOMP_READ_MAX, read_target(&self->target, copy, large, SECCOMP_READ_MAX, 0));
	EXPECT_TRUE(all_bytes_are(copy, 'x', SECCOMP_READ_MAX));
	EXPECT_EQ(4, finish(&self->target));
}

TEST_F(call, past_the_budget_fails_and_leaves_the_call_alone)
{
	char *large = map_low(2 * SECCOMP_READ_MAX), *copy = map_low(SECCOMP_READ_MAX);

	param_set("control_budget", "128K");
	intercept(&self->target);
	ASSERT_EQ(4, read_page(self));
	ASSERT_EQ(PAGE * 16, read_target(&self->target, copy, large, PAGE * 16, 0));
	EXPECT_EQ(-ENOBUFS, read_target(&self->target, copy, large + SECCOMP_READ_MAX,
					SECCOMP_READ_MAX, 0));
	EXPECT_EQ(4, read_at(self, self->page + 64, 4, 0));
	EXPECT_STREQ("old", swap_and_finish(self));
}

TEST_F(call, that_is_exempt)
{
	param_set("exempt", "write");
	intercept(&self->target);
	EXPECT_EQ(-ENODATA, read_page(self));
	EXPECT_EQ(-ENODATA, read_at(self, self->page, 4, STRING));
	EXPECT_STREQ("", self->seen);
	EXPECT_STREQ("new", swap_and_finish(self));
}

static long call_vsyscall(struct target *target)
{
	return ((long (*)(long *))VSYSCALL_TIME)(NULL);
}

TEST_F(call, through_the_vsyscall_page_has_no_scope)
{
	self->target = (struct target){ SYS_time, .instead = call_vsyscall };
	intercept(&self->target);
	EXPECT_EQ(-ENODATA, read_page(self));
	EXPECT_LT(0, finish(&self->target));
}

TEST_F(call, with_safefetch_switched_off)
{
	param_set("enabled", "0");
	intercept(&self->target);
	EXPECT_EQ(-EOPNOTSUPP, read_page(self));
	EXPECT_STREQ("", self->seen);
	EXPECT_STREQ("new", swap_and_finish(self));
}

/* Returns the error of both ways to read as NOBODY, or -1 if they differ. */
static int error_for_nobody(FIXTURE_DATA(call) * self)
{
	pid_t child = must(fork());

	if (!child) {
		long result;

		must(setresgid(NOBODY, NOBODY, NOBODY));
		must(setresuid(NOBODY, NOBODY, NOBODY));
		result = read_page(self);
		_exit(result != read_the_old_way(self) ? -1 : result < 0 ? -result : 0);
	}
	return (signed char)reap(child);
}

static long call_with_less_and_less_protection(struct target *target)
{
	make_call(target);
	syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY);
	syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY);
	prctl(PR_SET_DUMPABLE, 0);
	make_call(target);
	prctl(PR_SET_DUMPABLE, 1);
	return make_call(target);
}

TEST_F(call, needs_the_access_of_process_vm_readv)
{
	self->target.own_memory = true;
	self->target.instead = call_with_less_and_less_protection;
	intercept(&self->target);
	EXPECT_EQ(EPERM, error_for_nobody(self));

	let_continue(&self->target);
	receive(&self->target);
	EXPECT_EQ(EPERM, error_for_nobody(self));
	EXPECT_EQ(4, read_page(self));

	let_continue(&self->target);
	receive(&self->target);
	EXPECT_EQ(0, error_for_nobody(self));
	EXPECT_EQ(4, finish(&self->target));
}

/* In the remaining tests the target's fetch is stalled while an action runs. */
struct stall {
	FIXTURE_DATA(call) * call;
	struct hold hold;
	pid_t reader;
	long result;
};

static void start_stall(struct stall *stall, FIXTURE_DATA(call) * self, void (*action)(void *arg))
{
	stall->call = self;
	intercept(&self->target);
	hold_page(&stall->hold, self->page, action, stall);
}

/* A second supervisor, whose status is its error. This returns once it is waiting. */
static pid_t fork_reader(FIXTURE_DATA(call) * self)
{
	pid_t child = must(fork());
	char path[64], text[PAGE];

	if (!child)
		_exit(-read_page(self));
	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	while (!strstr(read_text(path, text, sizeof(text)), ") S "))
		sched_yield();
	return child;
}

static void kill_target(void *arg)
{
	struct stall *stall = arg;

	stall->reader = fork_reader(stall->call);
	must(kill(stall->call->target.pid, SIGKILL));
	stall->result = reap(stall->call->target.pid);
}

TEST_F(call, whose_target_dies_during_the_read)
{
	struct stall stall;

	start_stall(&stall, self, kill_target);
	EXPECT_EQ(-ESRCH, read_page(self));
	ASSERT_TRUE(hold_end(&stall.hold));
	EXPECT_EQ(128 + SIGKILL, stall.result);
	EXPECT_EQ(ESRCH, reap(stall.reader));
}

static void kill_readers(void *arg)
{
	struct stall *stall = arg;
	pid_t queued = fork_reader(stall->call), running;

	while (!(running = __atomic_load_n(&stall->reader, __ATOMIC_ACQUIRE)))
		sched_yield();
	must(kill(queued, SIGKILL));
	must(kill(running, SIGKILL));
	stall->result = reap(queued) == 128 + SIGKILL && reap(running) == 128 + SIGKILL;
}

TEST_F(call, outlives_killed_supervisors)
{
	struct stall stall = {};
	pid_t child;

	start_stall(&stall, self, kill_readers);
	child = must(fork());
	if (!child)
		_exit(read_page(self));
	__atomic_store_n(&stall.reader, child, __ATOMIC_RELEASE);
	while (!__atomic_load_n(&stall.hold.held, __ATOMIC_ACQUIRE))
		sched_yield();
	ASSERT_TRUE(hold_end(&stall.hold));
	EXPECT_TRUE(stall.result);

	ASSERT_EQ(4, read_page(self));
	EXPECT_STREQ("old", swap_and_finish(self));
}

/* Interrupt the supervisor, and wait until it has seen that. */
static void interrupt_reader(struct stall *stall)
{
	must(tgkill(getpid(), getpid(), SIGUSR1));
	while (!__atomic_load_n(&stall->result, __ATOMIC_ACQUIRE))
		sched_yield();
}

static void interrupt_and_close(void *arg)
{
	struct stall *stall = arg;

	interrupt_reader(stall);
	must(close(stall->call->target.listener));
}

TEST_F(call, outlives_the_listener)
{
	struct stall stall = {};

	catch(SIGUSR1, 0);
	start_stall(&stall, self, interrupt_and_close);
	__atomic_store_n(&stall.result, read_page(self), __ATOMIC_RELEASE);
	ASSERT_TRUE(hold_end(&stall.hold));
	EXPECT_EQ(-EINTR, stall.result);
	/* Without a listener, the call fails like one that does not exist. */
	EXPECT_EQ(abi_syscall(ABI_NATIVE, -1, 0, 0, 0), outcome(&self->target));
}

static void reply_meanwhile(void *arg)
{
	struct stall *stall = arg;

	let_continue(&stall->call->target);
	stall->result = read_page(stall->call);
}

TEST_F(call, can_be_answered_during_a_read)
{
	struct stall stall;

	start_stall(&stall, self, reply_meanwhile);
	EXPECT_EQ(4, read_page(self));
	ASSERT_TRUE(hold_end(&stall.hold));
	EXPECT_EQ(-EINPROGRESS, stall.result);
	EXPECT_STREQ("old", self->seen);
	EXPECT_EQ(4, outcome(&self->target));
}

static void send_descriptor(void *arg)
{
	struct stall *stall = arg;
	struct target *target = &stall->call->target;
	struct seccomp_notif_addfd addfd = {
		target->id, SECCOMP_ADDFD_FLAG_SEND, stall->call->pipe.reader
	};

	stall->reader = must(fork());
	if (!stall->reader)
		_exit(ioctl(target->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addfd));
	while (!ioctl(target->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &target->id))
		sched_yield();
}

TEST_F(call, can_be_answered_with_a_descriptor_during_a_read)
{
	struct stall stall;
	long descriptor;

	start_stall(&stall, self, send_descriptor);
	EXPECT_EQ(4, read_page(self));
	ASSERT_TRUE(hold_end(&stall.hold));
	descriptor = outcome(&self->target);
	EXPECT_EQ(descriptor, reap(stall.reader));
	EXPECT_EQ(O_RDONLY, fcntl(descriptor, F_GETFL));
}

TEST_HARNESS_MAIN
