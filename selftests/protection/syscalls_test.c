// SPDX-License-Identifier: GPL-2.0
/* Real system calls that fetch twice, held between the fetches on a page that they read. */

#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/abi.h"
#include "lib/counters.h"
#include "lib/hold.h"
#include "lib/protected.h"
#include "lib/sink.h"
#include "lib/spawn.h"

/* @held is the middle one of three pages. */
FIXTURE(syscall) {
	void *held;
	struct hold hold;
	void *target;
	long value;
	size_t size;
};

FIXTURE_SETUP(syscall)
{
	self->held = map_low(3 * PAGE) + PAGE;
}

FIXTURE_TEARDOWN(syscall)
{
}

static void store(void *arg)
{
	struct _test_data_syscall *self = arg;

	memcpy(self->target, &self->value, self->size);
}

/* Make the assignment when a system call reaches the held page. */
#define ASSIGN_WHEN_HELD(lvalue, new)					\
do {									\
	self->target = &(lvalue);					\
	self->size = sizeof(lvalue);					\
	self->value = (long)(new);					\
	hold_page(&self->hold, self->held, store, self);		\
} while (0)

/* The kernel ignores its second copy of the size, so only a counter shows the replay. */
TEST_F(syscall, sched_setattr_size)
{
	__u32 *size = self->held - 128;
	long replays = counter("partial_hits");

	*size = 256;
	ASSIGN_WHEN_HELD(*size, 1);
	ASSERT_EQ(0, syscall(SYS_sched_setattr, 0, size, 0));
	ASSERT_TRUE(hold_end(&self->hold));
	EXPECT_PROTECTED(counter("partial_hits") > replays);
}

/* exec counts argv, counts envp, and then follows argv's pointers. */
TEST_F(syscall, exec_argument_pointer)
{
	char **argv = (char *[]){ ECHO_ARGUMENTS, "counted", NULL };
	const char *output;

	ASSIGN_WHEN_HELD(argv[1], "swapped");
	output = exec_self(argv, self->held);
	ASSERT_TRUE(hold_end(&self->hold));
	ASSERT_NE(NULL, output);
	EXPECT_PROTECTED(!strcmp(output, "counted"));
}

/* exec measures each string, and then copies it. */
TEST_F(syscall, exec_argument_string)
{
	char *string = memcpy(self->held - 4, "measured", sizeof("measured"));
	const char *output;

	ASSIGN_WHEN_HELD(string[1], '\0');
	output = exec_self((char *[]){ ECHO_ARGUMENTS, string, NULL }, NULL);
	ASSERT_TRUE(hold_end(&self->hold));
	ASSERT_NE(NULL, output);
	EXPECT_PROTECTED(!strcmp(output, "measured"));
}

/* The path is both arguments. Linux 6.12 also starts again on one so long. */
TEST_F(syscall, long_path)
{
	char *path = memset(self->held - 16, '/', PATH_MAX - 1);
	int result;

	path[0] = 'a';
	must(mkdir(path, 0700));
	ASSIGN_WHEN_HELD(path[0], 'b');
	result = rename(path, path);
	ASSERT_TRUE(hold_end(&self->hold));
	EXPECT_PROTECTED(result == 0 && access("b", F_OK));
}

/* The first pass adds up the lengths, and the second copies the messages. */
TEST_F(syscall, compat_control_messages)
{
	const __u32 two_files[] = { 20, SOL_SOCKET, SCM_RIGHTS, 0, 1 };
	const __u32 one_file[] = { 16, SOL_SOCKET, SCM_RIGHTS, 2 };
	__u32 *control = memcpy(self->held - sizeof(two_files), two_files, sizeof(two_files));
	struct {
		__u32 name, namelen, iov, iovlen, control, controllen, flags;
	} *header = self->held + PAGE;
	struct sink sink = open_sink(SINK_UNIX_DGRAM);
	struct msghdr received = { .msg_control = map_low(PAGE), .msg_controllen = PAGE };
	long result;

	memcpy(self->held, one_file, sizeof(one_file));
	header->control = (unsigned long)control;
	header->controllen = sizeof(two_files) + sizeof(one_file);
	ASSIGN_WHEN_HELD(control[0], 16);
	result = abi_syscall(ABI_INT80, IA32_NR_SENDMSG, sink.writer, (long)header, 0);
	ASSERT_TRUE(hold_end(&self->hold));
	EXPECT_PROTECTED(result == 0);

	ASSERT_EQ(0, recvmsg(sink.reader, &received, MSG_DONTWAIT));
	EXPECT_EQ(CMSG_LEN(3 * sizeof(int)), CMSG_FIRSTHDR(&received)->cmsg_len);
}

static void ignore(int signal)
{
}

/* pselect6() reads the pack, the time-out, and then the mask, which is the pack's size. */
TEST_F(syscall, pselect_argument_pack)
{
	struct {
		void *mask;
		size_t size;
	} pack = { &pack.size, sizeof(__u64) };
	sigset_t blocked;
	long result;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	must(sigprocmask(SIG_BLOCK, &blocked, NULL));
	signal(SIGUSR1, ignore);
	raise(SIGUSR1);

	ASSIGN_WHEN_HELD(pack.size, 1 << (SIGUSR1 - 1));
	result = syscall(SYS_pselect6, 0, NULL, NULL, NULL, self->held, &pack);
	ASSERT_TRUE(hold_end(&self->hold));
	EXPECT_PROTECTED(result == -1 && errno == EINTR);
}

TEST_HARNESS_MAIN
