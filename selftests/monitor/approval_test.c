// SPDX-License-Identifier: GPL-2.0
/* What a supervisor has read holds for the whole call, whatever that writes, issues or spends. */

#include <linux/aio_abi.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/hold.h"
#include "lib/params.h"
#include "lib/sink.h"
#include "target.h"
#include "transparency/ring.h"

FIXTURE(approved) {
	struct target target;
};

FIXTURE_SETUP(approved)
{
}

FIXTURE_TEARDOWN(approved)
{
	params_restore();
}

static void approve(const struct target *target, const void *from, size_t len)
{
	if (read_target(target, map_low(len), from, len, 0) != len)
		errx(1, "the supervisor could not read %zu bytes", len);
}

/* These calls have more arguments than a target does. */

static long send_messages(struct target *target)
{
	return syscall(SYS_sendmmsg, target->args[0], target->args[1], 2, 0);
}

static long submit_and_wait(struct target *target)
{
	return syscall(SYS_io_uring_enter, target->args[0], 1, 2,
		       IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, target->args[1],
		       sizeof(struct io_uring_getevents_arg));
}

/* An abstract address whose name is one integer. */
struct name {
	sa_family_t family;
	char abstract[2];
	unsigned int number;
};

static int bound_to(unsigned int number)
{
	int fd = must(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0));

	must(bind(fd, (void *)&(struct name){ AF_UNIX, "", number }, sizeof(struct name)));
	return fd;
}

/* The call stores the length of the first message on the second one's destination. */
TEST_F(approved, address_outlasts_the_calls_own_write)
{
	struct mmsghdr *messages = map_low(PAGE);
	struct name *name = (void *)&messages[0].msg_len - offsetof(struct name, number);
	struct iovec data = { "hi", 2 };
	int good = bound_to(1), bad = bound_to(data.iov_len);
	char byte;

	for (int i = 0; i < 2; i++)
		messages[i].msg_hdr = (struct msghdr){ name, sizeof(*name), &data, 1 };
	*name = (struct name){ AF_UNIX, "", 1 };
	self->target = (struct target){
		SYS_sendmmsg, { bound_to(0), (long)messages }, .instead = send_messages
	};
	intercept(&self->target);
	approve(&self->target, messages, 2 * sizeof(*messages));
	ASSERT_EQ(2, finish(&self->target));

	EXPECT_EQ(data.iov_len, messages[0].msg_len);
	EXPECT_EQ(-1, recv(bad, &byte, 1, 0));
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(1, recv(good, &byte, 1, 0));
}

/* The same for the data of the last message, which is otherwise elided. */
TEST_F(approved, data_outlasts_the_calls_own_write)
{
	struct mmsghdr messages[2] = { { .msg_len = 77 } };
	struct iovec data[] = { { "hi", 2 }, { &messages[0].msg_len, sizeof(int) } };
	struct sink sink = open_sink(SINK_UNIX_DGRAM);
	int received;

	for (int i = 0; i < 2; i++)
		messages[i].msg_hdr = (struct msghdr){ NULL, 0, &data[i], 1 };
	self->target = (struct target){
		SYS_sendmmsg, { sink.writer, (long)messages }, .instead = send_messages
	};
	intercept(&self->target);
	approve(&self->target, data[1].iov_base, data[1].iov_len);
	ASSERT_EQ(2, finish(&self->target));

	read_all(sink.reader, &received, data[0].iov_len);
	read_all(sink.reader, &received, data[1].iov_len);
	EXPECT_EQ(77, received);
}

TEST_F(approved, requests_of_io_submit_stay_fixed)
{
	struct sink pipe = open_sink(SINK_PIPE);
	struct iocb requests[4], *list[3];
	char letters[] = "abcd", written[4] = "";
	aio_context_t context = 0;

	must(syscall(SYS_io_setup, ARRAY_SIZE(list), &context));
	for (int i = 0; i < ARRAY_SIZE(requests); i++) {
		requests[i] = (struct iocb){
			.aio_lio_opcode = IOCB_CMD_PWRITE,
			.aio_fildes = pipe.writer,
			.aio_buf = (unsigned long)&letters[i],
			.aio_nbytes = 1,
		};
	}
	for (int i = 0; i < ARRAY_SIZE(list); i++)
		list[i] = &requests[i];
	self->target = (struct target){ SYS_io_submit, { context, ARRAY_SIZE(list), (long)list } };
	intercept(&self->target);
	approve(&self->target, list, sizeof(list));
	approve(&self->target, requests, sizeof(requests));
	approve(&self->target, letters, sizeof(letters));

	/* Each request is redirected at a different level. */
	letters[0] = 'x';
	requests[1].aio_buf = (unsigned long)"y";
	list[2] = &requests[3];
	ASSERT_EQ(ARRAY_SIZE(list), finish(&self->target));
	read_all(pipe.reader, written, ARRAY_SIZE(list));
	EXPECT_STREQ("abc", written);
}

static void nothing(void *unused)
{
}

/* The call fetches its time-out after it has issued a request. Both of these are zero. */
TEST_F(approved, argument_of_io_uring_enter_stays_fixed)
{
	struct io_uring_getevents_arg argument;
	struct ring ring = open_ring(0);
	struct hold good, bad;

	hold_page(&good, map_low(PAGE), nothing, NULL);
	hold_page(&bad, map_low(PAGE), nothing, NULL);
	argument = (struct io_uring_getevents_arg){ .ts = (unsigned long)good.page };
	ring_add(&ring, IORING_OP_NOP, -1, NULL, 0);
	*(__u32 *)(ring.queues + ring.params.sq_off.tail) = 1;
	self->target = (struct target){
		SYS_io_uring_enter, { ring.fd, (long)&argument }, .instead = submit_and_wait
	};
	intercept(&self->target);
	approve(&self->target, &argument, sizeof(argument));

	argument.ts = (unsigned long)bad.page;
	ASSERT_EQ(1, finish(&self->target));
	EXPECT_TRUE(hold_end(&good));
	EXPECT_FALSE(hold_end(&bad));
}

TEST_F(approved, bytes_are_copied_although_the_rest_is_fingerprinted)
{
	const size_t size = 256 * KIB, quarter = size / 4;
	char *bytes = memset(map_low(size), 'o', size), *written = map_low(size);
	long fingerprinted = counter("streamed_budget");
	struct sink file = open_sink(SINK_TMPFS);

	param_set("copy_budget", "0");
	self->target = (struct target){ SYS_write, { file.writer, (long)bytes, size } };
	intercept(&self->target);
	approve(&self->target, bytes + quarter, quarter);
	memset(bytes, 'n', size);
	ASSERT_EQ(size, finish(&self->target));

	read_all(file.reader, written, size);
	EXPECT_TRUE(all_bytes_are(written, 'n', quarter));
	EXPECT_TRUE(all_bytes_are(written + quarter, 'o', quarter));
	EXPECT_TRUE(all_bytes_are(written + 2 * quarter, 'n', 2 * quarter));
	EXPECT_GT(counter("streamed_budget"), fingerprinted);
}

TEST_HARNESS_MAIN
