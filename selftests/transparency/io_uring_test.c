// SPDX-License-Identifier: GPL-2.0
/* Requests of one submission share a buffer, which is refilled between them. */

#include <poll.h>
#include <sys/uio.h>

#include "lib/sink.h"
#include "meter.h"
#include "ring.h"
#include "thread.h"

#define SIZE 4

static struct ring ring;
static struct sink out, in;
static char buffer[SIZE];

FIXTURE(uring) {
};

FIXTURE_VARIANT(uring) {
	unsigned int setup_flags, request_flags;
};

/* The first request of a chain is issued inline, and the others by task work. */
FIXTURE_VARIANT_ADD(uring, task_work) { 0, IOSQE_IO_LINK };
FIXTURE_VARIANT_ADD(uring, io_wq) { 0, IOSQE_IO_LINK | IOSQE_ASYNC };
FIXTURE_VARIANT_ADD(uring, sqpoll) { IORING_SETUP_SQPOLL, IOSQE_IO_LINK };
FIXTURE_VARIANT_ADD(uring, deferred_task_work) {
	IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN, IOSQE_IO_LINK
};

/* Unlinked requests that need not wait are issued inline, in order. */
FIXTURE_VARIANT_ADD(uring, issued_inline) {};

FIXTURE_SETUP(uring)
{
	struct iovec fixed = { buffer, SIZE };

	tune("elide", "0");
	ring = open_ring(variant->setup_flags);
	out = open_sink(SINK_UNIX_STREAM);
	in = open_sink(SINK_PIPE);
	memcpy(buffer, "old.", SIZE);
	must(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_BUFFERS, &fixed, 1));
}

FIXTURE_TEARDOWN(uring)
{
	params_restore();
}

/* Send the buffer with @opcode, before and after a read of the pipe into @destination. */
static void expect_old_then_new(struct __test_metadata *_metadata, int flags, int opcode,
				int read_opcode, void *destination)
{
	struct meter copied = start_meter("iter_copied");
	char sent[2 * SIZE + 1] = {};
	int results[RING_ENTRIES];

	ring_add(&ring, opcode, out.writer, buffer, SIZE)->flags = flags;
	ring_add(&ring, read_opcode, in.reader, destination, SIZE)->flags = flags;
	ring_add(&ring, opcode, out.writer, buffer, SIZE)->flags = flags & IOSQE_ASYNC;
	ring_run(&ring, results);
	for (int i = 0; i < ring.queued; i++)
		ASSERT_EQ(SIZE, results[i]);

	expect_counted(_metadata, copied, 2);
	read_all(out.reader, sent, 2 * SIZE);
	EXPECT_STREQ("old.new.", sent);
}

TEST_F(uring, write_read_write)
{
	must(write(in.writer, "new.", SIZE));
	expect_old_then_new(_metadata, variant->request_flags, IORING_OP_WRITE,
			    IORING_OP_READ, buffer);
}

/* A read into a registered buffer goes through the kernel's mapping, which no hook sees. */
TEST_F(uring, write_read_fixed_write)
{
	must(write(in.writer, "new.", SIZE));
	expect_old_then_new(_metadata, variant->request_flags, IORING_OP_WRITE,
			    IORING_OP_READ_FIXED, buffer);
}

static void *refill_after_first_send(void *unused)
{
	must(poll(&(struct pollfd){ out.reader, POLLIN }, 1, -1));
	memcpy(buffer, "new.", SIZE);
	return (void *)must(write(in.writer, "done", SIZE));
}

TEST_F(uring, send_wait_send)
{
	pthread_t thread = start_thread(refill_after_first_send, NULL);
	char signal[SIZE];

	/* Only a link makes a request wait for another. */
	expect_old_then_new(_metadata, variant->request_flags | IOSQE_IO_LINK,
			    IORING_OP_SEND, IORING_OP_READ, signal);
	join_thread(thread);
}

TEST_HARNESS_MAIN
