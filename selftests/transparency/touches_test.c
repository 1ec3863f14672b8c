// SPDX-License-Identifier: GPL-2.0
/*
 * A read is not repeated. Each touch of poisoned memory is a machine check, and
 * Linux panics if one call causes too many.
 */

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "lib/hold.h"
#include "lib/sink.h"
#include "meter.h"

/* Stands for the address under test, and for a connected socket. */
#define ADDRESS	-1000
#define SOCKET	-1001

/* Count an event that this thread causes in the kernel. */
static int open_event(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.exclude_user = 1;
	return must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
}

static int open_faults(void)
{
	return open_event((struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
	});
}

static long read_event(int event)
{
	static long count;

	read_all(event, &count, sizeof(count));
	return count;
}

FIXTURE(bad_page) {
	char *page;
	int faults, socket;
};

/* The call reads @size bytes, none of which ends it if they are all @filler. */
FIXTURE_VARIANT(bad_page) {
	size_t size;
	long nr, args[5];
	char filler;
};

FIXTURE_VARIANT_ADD(bad_page, word) { 4, SYS_ioctl, { SOCKET, FIONBIO, ADDRESS } };
FIXTURE_VARIANT_ADD(bad_page, copy_of_8) { 8, SYS_rt_sigprocmask, { SIG_BLOCK, ADDRESS, 0, 8 } };
FIXTURE_VARIANT_ADD(bad_page, copy_of_16) { 16, SYS_nanosleep, { ADDRESS } };
FIXTURE_VARIANT_ADD(bad_page, copy_of_56) { 56, SYS_sendmsg, { SOCKET, ADDRESS } };
FIXTURE_VARIANT_ADD(bad_page, copy_of_128) { 128, SYS_connect, { SOCKET, ADDRESS, 128 } };
FIXTURE_VARIANT_ADD(bad_page, iovec) { 16, SYS_writev, { SOCKET, ADDRESS, 1 } };
FIXTURE_VARIANT_ADD(bad_page, iovec_array) { 3200, SYS_writev, { SOCKET, ADDRESS, 200 } };
FIXTURE_VARIANT_ADD(bad_page, string) { 3000, SYS_access, { ADDRESS }, 'x' };
FIXTURE_VARIANT_ADD(bad_page, zeros) { 3000, SYS_openat2, { AT_FDCWD, 0, ADDRESS, 3000 } };

/* The time-out or the name is fetched first. */
FIXTURE_VARIANT_ADD(bad_page, later_copy) {
	8, SYS_ppoll, { ADDRESS, 1, (long)&(struct timespec){} }
};

FIXTURE_VARIANT_ADD(bad_page, later_bulk_copy) {
	PAGE, SYS_fsetxattr, { SOCKET, (long)"user.name", ADDRESS, PAGE }
};

FIXTURE_SETUP(bad_page)
{
	self->page = memset(map_low(2 * PAGE), variant->filler, PAGE) + PAGE;
	must(mprotect(self->page, PAGE, PROT_NONE));
	self->socket = open_sink(SINK_UNIX_DGRAM).writer;
	self->faults = open_faults();
}

FIXTURE_TEARDOWN(bad_page)
{
}

TEST_F(bad_page, is_touched_twice_at_most)
{
	const size_t goods[] = { 0, 1, variant->size / 2, variant->size - 1 };

	for (int i = 0; i < ARRAY_SIZE(goods); i++) {
		long args[ARRAY_SIZE(variant->args)], touches;

		for (int j = 0; j < ARRAY_SIZE(args); j++) {
			args[j] = variant->args[j] == SOCKET ? self->socket : variant->args[j];
			if (args[j] == ADDRESS)
				args[j] = (long)self->page - goods[i];
		}
		/* The first call faults in the good pages. */
		for (int pass = 0; pass < 2; pass++) {
			touches = -read_event(self->faults);
			ASSERT_EQ(-1, syscall(variant->nr, args[0], args[1], args[2], args[3],
					      args[4]));
			ASSERT_EQ(EFAULT, errno);
			touches += read_event(self->faults);
		}
		EXPECT_TRUE(touches == 1 || touches == 2)
			TH_LOG("%ld touches after %zu good bytes", touches, goods[i]);
	}
}

static void make_bad(void *page)
{
	must(mprotect(page, PAGE, PROT_NONE));
}

/* Every segment but the second names one byte, whose page is bad after that. */
TEST(replay_of_a_bad_page_ends_the_call)
{
	struct iovec byte = { memset(map_low(PAGE), 1, PAGE), 1 }, vector[30];
	struct sink sink = open_sink(SINK_UNIX_STREAM);
	int faults = open_faults();
	struct hold hold;
	long touches;

	for (int i = 0; i < ARRAY_SIZE(vector); i++)
		vector[i] = i == 1 ? (struct iovec){ map_low(PAGE), 1 } : byte;
	hold_page(&hold, vector[1].iov_base, make_bad, byte.iov_base);
	touches = -read_event(faults);
	EXPECT_EQ(-1, writev(sink.writer, vector, ARRAY_SIZE(vector)));
	touches += read_event(faults);
	ASSERT_TRUE(hold_end(&hold));
	/* One is for the page that was held. */
	EXPECT_LE(touches, 3);
}

TEST(long_path_is_read_once)
{
	static const size_t watched[] = { 0, 63, 64, 200, 1000, 2999 };
	char *path = memset(map_low(PAGE), '/', 3000);

	/* A watchpoint does not see a read of a frozen page. */
	tune("snapshot", "0");
	for (int i = 0; i < ARRAY_SIZE(watched); i++) {
		int reads = open_event((struct perf_event_attr){
			.type = PERF_TYPE_BREAKPOINT,
			.bp_type = HW_BREAKPOINT_RW,
			.bp_addr = (unsigned long)path + watched[i],
			.bp_len = HW_BREAKPOINT_LEN_1,
		});

		ASSERT_EQ(0, access(path, F_OK));
		EXPECT_EQ(1, read_event(reads))
			TH_LOG("of byte %zu", watched[i]);
		close(reads);
	}
}

TEST_HARNESS_MAIN
