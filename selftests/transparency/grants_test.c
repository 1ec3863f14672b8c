// SPDX-License-Identifier: GPL-2.0
/* Each request that has one iterator has its data elided, and delivers it. */

#include <linux/aio_abi.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "lib/sink.h"
#include "meter.h"
#include "ring.h"

#define SIZE	(2 * PAGE)
#define LARGE	MIB

static char data[LARGE], received[LARGE];
static struct iovec halves[] = { { data, SIZE / 2 }, { data + SIZE / 2, SIZE / 2 } };
static struct msghdr message = { .msg_iov = halves, .msg_iovlen = ARRAY_SIZE(halves) };

/* Each of these sends SIZE bytes of the data. */

static void by_aio(int fd, int opcode)
{
	struct iocb request = {
		.aio_lio_opcode = opcode,
		.aio_fildes = fd,
		.aio_buf = opcode == IOCB_CMD_PWRITE ? (unsigned long)data : (unsigned long)halves,
		.aio_nbytes = opcode == IOCB_CMD_PWRITE ? SIZE : ARRAY_SIZE(halves),
	};
	aio_context_t context = 0;

	must(syscall(SYS_io_setup, 1, &context));
	must(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request }));
}

static void by_ring(int fd, int opcode)
{
	struct ring ring = open_ring(0);

	if (opcode == IORING_OP_WRITEV)
		ring_add(&ring, opcode, fd, halves, ARRAY_SIZE(halves));
	else if (opcode == IORING_OP_SENDMSG || opcode == IORING_OP_SENDMSG_ZC)
		ring_add(&ring, opcode, fd, &message, 1);
	else
		ring_add(&ring, opcode, fd, data, SIZE);
	ring_submit(&ring);
}

static void by_sendmmsg(int fd, int count)
{
	struct mmsghdr messages[ARRAY_SIZE(halves)];

	for (int i = 0; i < count; i++)
		messages[i].msg_hdr = (struct msghdr){
			.msg_iov = &halves[i],
			.msg_iovlen = ARRAY_SIZE(halves) / count,
		};
	must(sendmmsg(fd, messages, count, 0));
}

FIXTURE(grant) {
};

FIXTURE_VARIANT(grant) {
	void (*send)(int fd, int how);
	int how;
	enum sink_kind kind;
};

FIXTURE_VARIANT_ADD(grant, aio_write) { by_aio, IOCB_CMD_PWRITE, SINK_EXT4 };
FIXTURE_VARIANT_ADD(grant, aio_writev) { by_aio, IOCB_CMD_PWRITEV, SINK_EXT4 };
FIXTURE_VARIANT_ADD(grant, ring_write) { by_ring, IORING_OP_WRITE, SINK_PIPE };
FIXTURE_VARIANT_ADD(grant, ring_writev) { by_ring, IORING_OP_WRITEV, SINK_PIPE };
FIXTURE_VARIANT_ADD(grant, ring_write_on_io_wq) { by_ring, IORING_OP_WRITE, SINK_EXT4 };
FIXTURE_VARIANT_ADD(grant, ring_send) { by_ring, IORING_OP_SEND, SINK_TCP };
FIXTURE_VARIANT_ADD(grant, ring_sendmsg) { by_ring, IORING_OP_SENDMSG, SINK_TCP };
FIXTURE_VARIANT_ADD(grant, ring_send_zc) { by_ring, IORING_OP_SEND_ZC, SINK_UDP };
FIXTURE_VARIANT_ADD(grant, ring_sendmsg_zc) { by_ring, IORING_OP_SENDMSG_ZC, SINK_UDP };
FIXTURE_VARIANT_ADD(grant, only_message) { by_sendmmsg, 1, SINK_UDP };
FIXTURE_VARIANT_ADD(grant, every_message) { by_sendmmsg, 2, SINK_UDP };

static void fill_data(void)
{
	for (size_t i = 0; i < LARGE; i++)
		data[i] = 1 + i % 251;
}

FIXTURE_SETUP(grant)
{
	fill_data();
}

FIXTURE_TEARDOWN(grant)
{
}

TEST_F(grant, elides)
{
	struct sink sink = open_sink(variant->kind);
	struct meter elided = start_meter("iter_elided");

	variant->send(sink.writer, variant->how);
	expect_counted(_metadata, elided, variant->send == by_sendmmsg ? variant->how : 1);
	read_all(sink.reader, received, SIZE);
	EXPECT_EQ(0, memcmp(data, received, SIZE));
}

TEST(process_vm_writev_elides)
{
	struct meter elided = start_meter("iter_elided");

	fill_data();
	ASSERT_EQ(SIZE, process_vm_writev(getpid(), halves, ARRAY_SIZE(halves),
					  &(struct iovec){ received, SIZE }, 1, 0));
	expect_counted(_metadata, elided, 1);
	EXPECT_EQ(0, memcmp(data, received, SIZE));
}

/* The socket has no room for all of the data, so the first issue sends only a part. */
TEST(each_issue_is_decided_afresh)
{
	struct sink sink = open_sink(SINK_UNIX_STREAM);
	struct meter elided = start_meter("iter_elided");
	struct ring ring = open_ring(0);

	fill_data();
	ring_add(&ring, IORING_OP_SEND, sink.writer, data, LARGE)->msg_flags = MSG_WAITALL;
	*(__u32 *)(ring.queues + ring.params.sq_off.tail) = 1;
	ASSERT_EQ(1, syscall(SYS_io_uring_enter, ring.fd, 1, 0, 0, NULL, 0));
	read_all(sink.reader, received, LARGE);
	expect_counted(_metadata, elided, 2);
	EXPECT_EQ(0, memcmp(data, received, LARGE));
}

TEST_HARNESS_MAIN
