// SPDX-License-Identifier: GPL-2.0
/* The preparation and the issue of an io_uring request are each protected, on any thread. */

#include <linux/io_uring.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "lib/hold.h"
#include "lib/protected.h"
#include "lib/sink.h"

/* Run one request on a new ring, and return its result. */
static int run_request(struct io_uring_sqe request)
{
	struct io_uring_params params = {};
	int ring = must(syscall(SYS_io_uring_setup, 1, &params));
	void *queues = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring,
				 IORING_OFF_SQ_RING));
	struct io_uring_sqe *entry = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
					       ring, IORING_OFF_SQES));

	*entry = request;
	*(__u32 *)(queues + params.sq_off.tail) = 1;
	must(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	return ((struct io_uring_cqe *)(queues + params.cq_off.cqes))->res;
}

static void advance_name(void *header)
{
	((struct msghdr *)header)->msg_name += sizeof(struct sockaddr_in);
}

/*
 * The iovec array starts on the held page and runs into the header, whose name
 * and its length are so fetched again as the second segment.
 */
TEST(sendmsg_header)
{
	struct msghdr *header = map_low(2 * PAGE) + PAGE;
	struct sockaddr_in names[2] = {}, sent;
	struct sink udp = open_sink(SINK_UDP);
	socklen_t length = sizeof(sent);
	struct hold hold;

	must(getsockname(udp.reader, &names[0], &length));
	*header = (struct msghdr){ names, length, (struct iovec *)header - 1, 2 };
	hold_page(&hold, (void *)header - PAGE, advance_name, header);
	ASSERT_EQ(length, run_request((struct io_uring_sqe){
		.opcode = IORING_OP_SENDMSG,
		.fd = udp.writer,
		.addr = (unsigned long)header,
	}));
	ASSERT_TRUE(hold_end(&hold));
	read_all(udp.reader, &sent, length);
	EXPECT_PROTECTED(!memcmp(&sent, &names[0], length));
}

static void rewrite(void *byte)
{
	*(char *)byte = 'n';
}

static void expect_replay(struct __test_metadata *_metadata, int flags)
{
	char byte = 'o', written[3];
	struct iovec segments[] = { { &byte, 1 }, { map_low(PAGE), 1 }, { &byte, 1 } };
	struct sink sink = open_sink(SINK_UNIX_STREAM);
	struct hold hold;

	hold_page(&hold, segments[1].iov_base, rewrite, &byte);
	ASSERT_EQ(3, run_request((struct io_uring_sqe){
		.opcode = IORING_OP_WRITEV,
		.flags = flags,
		.fd = sink.writer,
		.addr = (unsigned long)segments,
		.len = ARRAY_SIZE(segments),
	}));
	ASSERT_TRUE(hold_end(&hold));
	read_all(sink.reader, written, 3);
	ASSERT_EQ('o', written[0]);
	EXPECT_PROTECTED(written[2] == 'o');
}

TEST(aliased_writev_inline)
{
	expect_replay(_metadata, 0);
}

/* A worker makes no system call, so the request is its only scope. */
TEST(aliased_writev_on_io_wq)
{
	expect_replay(_metadata, IOSQE_ASYNC);
}

TEST_HARNESS_MAIN
