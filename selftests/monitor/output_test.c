// SPDX-License-Identifier: GPL-2.0
/* Without a race, a tracer at sys_exit reads what the call has left in memory, by any means. */

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/abi.h"
#include "lib/sink.h"
#include "text.h"
#include "tracer.h"

#define IA32_NR_OLD_SELECT	82
#define IA32_NR_OLD_MMAP	90
#define IA32_NR_STAT64		195

#define WATCHED		64
#define PROTECTION	(PROT_READ | PROT_WRITE)
#define MAP_OVER	(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE)

struct call {
	long nr, args[6];
	enum abi abi;
	int error;
};

/* Each of these sets up a call that changes the start of @page, which is full of zeros. */

static struct call ia32_select(void *page)
{
	struct sink idle = open_sink(SINK_PIPE);
	__u32 *args = map_low(PAGE);

	/* Only the writing end is ready. */
	*(__u32 *)page = 1 << idle.reader | 1 << idle.writer;
	args[0] = 32;
	args[2] = (long)page;
	return (struct call){ IA32_NR_OLD_SELECT, { (long)args }, ABI_INT80 };
}

static struct call poll_that_faults(void *page)
{
	struct pollfd *entries = page;

	entries[0] = (struct pollfd){ open_sink(SINK_PIPE).writer, POLLOUT };
	must(mprotect(page + PAGE, PAGE, PROT_READ));
	return (struct call){
		SYS_poll, { (long)page, PAGE / sizeof(*entries) + 1 }, .error = EFAULT
	};
}

static struct call ia32_stat_over_path(void *page)
{
	put_text(page, "/proc");
	return (struct call){ IA32_NR_STAT64, { (long)page, (long)page }, ABI_INT80 };
}

static struct call futex_lock(void *page)
{
	return (struct call){ SYS_futex, { (long)page, FUTEX_LOCK_PI_PRIVATE } };
}

static struct call futex_lock_over_timeout(void *page)
{
	return (struct call){ SYS_futex, { (long)page, FUTEX_LOCK_PI_PRIVATE, 0, (long)page } };
}

static struct call futex_wake_op(void *page)
{
	return (struct call){ SYS_futex, {
		(long)page, FUTEX_WAKE_OP_PRIVATE, 1, 1, (long)page,
		FUTEX_OP(FUTEX_OP_ADD, 7, FUTEX_OP_CMP_EQ, 0),
	} };
}

static struct call list_directory(void *page)
{
	return (struct call){ SYS_getdents64, { must(open(".", O_RDONLY)), (long)page, PAGE } };
}

static struct call wait_for_child(void *page)
{
	pid_t child = must(fork());

	if (!child)
		_exit(0);
	return (struct call){ SYS_waitid, { P_PID, child, (long)page, WEXITED } };
}

static int open_direct(void)
{
	int fd = must(open(".", O_TMPFILE | O_RDWR | O_DIRECT, 0600));

	must(pwrite(fd, memset(map_low(PAGE), 'n', PAGE), PAGE, 0));
	return fd;
}

static struct call direct_read(void *page)
{
	return (struct call){ SYS_read, { open_direct(), (long)page, PAGE } };
}

static struct call direct_readv_over_iovec(void *page)
{
	*(struct iovec *)page = (struct iovec){ page, PAGE };
	return (struct call){ SYS_readv, { open_direct(), (long)page, 1 } };
}

/* O_DIRECT pins its pages the fast way, and this call the slow way. */
static struct call remote_write_over_iovec(void *page)
{
	static struct iovec from = { "something else", sizeof("something else") };

	*(struct iovec *)page = (struct iovec){ page, from.iov_len };
	return (struct call){ SYS_process_vm_writev, { getpid(), (long)&from, 1, (long)page, 1 } };
}

static struct call map_over(void *page)
{
	put_text(page, "old");
	return (struct call){ SYS_mmap, { (long)page, PAGE, PROTECTION, MAP_OVER, -1 } };
}

static struct call ia32_map_over_arguments(void *page)
{
	const __u32 args[6] = { (long)page, PAGE, PROTECTION, MAP_OVER, -1 };

	memcpy(page, args, sizeof(args));
	return (struct call){ IA32_NR_OLD_MMAP, { (long)page }, ABI_INT80 };
}

FIXTURE(output) {
	struct call call;
	struct bpf_read read;
	char before[WATCHED];
};

FIXTURE_VARIANT(output) {
	struct call (*prepare)(void *page);
};

FIXTURE_VARIANT_ADD(output, ia32_select) { ia32_select };
FIXTURE_VARIANT_ADD(output, poll_that_faults) { poll_that_faults };
FIXTURE_VARIANT_ADD(output, ia32_stat_over_path) { ia32_stat_over_path };
FIXTURE_VARIANT_ADD(output, futex_lock) { futex_lock };
FIXTURE_VARIANT_ADD(output, futex_lock_over_timeout) { futex_lock_over_timeout };
FIXTURE_VARIANT_ADD(output, futex_wake_op) { futex_wake_op };
FIXTURE_VARIANT_ADD(output, getdents) { list_directory };
FIXTURE_VARIANT_ADD(output, waitid) { wait_for_child };
FIXTURE_VARIANT_ADD(output, direct_read) { direct_read };
FIXTURE_VARIANT_ADD(output, direct_readv_over_iovec) { direct_readv_over_iovec };
FIXTURE_VARIANT_ADD(output, remote_write_over_iovec) { remote_write_over_iovec };
FIXTURE_VARIANT_ADD(output, map_over) { map_over };
FIXTURE_VARIANT_ADD(output, ia32_map_over_arguments) { ia32_map_over_arguments };

FIXTURE_SETUP(output)
{
	void *page = map_low(2 * PAGE);

	/* A tracer cannot fault the page in. */
	self->call = variant->prepare(page);
	must(madvise(page, PAGE, MADV_POPULATE_WRITE));
	self->read = (struct bpf_read){ BPF_FUNC_probe_read_user, page, WATCHED };
	memcpy(self->before, page, WATCHED);
}

FIXTURE_TEARDOWN(output)
{
}

/* Returns the call's error, or zero. */
static int make_call(const struct call *call)
{
	const long *args = call->args;
	long result;

	if (call->abi == ABI_NATIVE)
		return syscall(call->nr, args[0], args[1], args[2], args[3], args[4],
			       args[5]) < 0 ? errno : 0;
	result = abi_syscall(call->abi, call->nr, args[0], args[1], args[2]);
	return result < 0 ? -result : 0;
}

static void expect_output(struct __test_metadata *_metadata, FIXTURE_DATA(output) * self,
			  struct tracer at_exit)
{
	arm(at_exit);
	ASSERT_EQ(self->call.error, make_call(&self->call));
	ASSERT_NE(0, memcmp(self->before, self->read.from, WATCHED));
	ASSERT_EQ(0, at_exit.trace->runs);
	ASSERT_EQ(0, at_exit.trace->results[0]);
	EXPECT_EQ(0, memcmp(at_exit.trace->bytes[0], self->read.from, WATCHED));
}

TEST_F(output, at_exit)
{
	expect_output(_metadata, self, attach_tracer("sys_exit", gettid(), &self->read, 1));
}

TEST_F(output, at_exit_after_a_read_at_entry)
{
	struct tracer at_entry = attach_tracer("sys_enter", gettid(), &self->read, 1);
	struct tracer at_exit = attach_tracer("sys_exit", gettid(), &self->read, 1);

	arm(at_entry);
	expect_output(_metadata, self, at_exit);
	EXPECT_EQ(0, at_entry.trace->runs);
	EXPECT_EQ(0, memcmp(at_entry.trace->bytes[0], self->before, WATCHED));
}

TEST_HARNESS_MAIN
