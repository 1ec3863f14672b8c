// SPDX-License-Identifier: GPL-2.0
/* A send bundle takes a buffer from its ring again, after the program has refilled it. */

#include "lib/hold.h"
#include "lib/sink.h"
#include "meter.h"
#include "ring.h"

#ifndef IORING_RECVSEND_BUNDLE
#define IORING_RECVSEND_BUNDLE (1U << 4)
#endif

/* More than one socket buffer, so that the peer has all that came before it. */
#define FILLER		(64 * KIB)
#define FIRST_ROUND	(PAGE + FILLER + PAGE)

FIXTURE(bundle) {
	struct io_uring_buf_ring *buffers;
	struct sink sink;
	char *buffer, first[PAGE];
};

FIXTURE_VARIANT(bundle) {
	const char *elide;
};

FIXTURE_VARIANT_ADD(bundle, elided) { "1" };
FIXTURE_VARIANT_ADD(bundle, recorded) { "0" };

FIXTURE_SETUP(bundle)
{
	tune("elide", variant->elide);
	self->buffers = map_low(PAGE);
	self->sink = open_sink(SINK_UNIX_STREAM);
	self->buffer = memset(map_low(PAGE), 'o', PAGE);
}

FIXTURE_TEARDOWN(bundle)
{
	params_restore();
}

static void provide(struct io_uring_buf_ring *buffers, void *address, size_t size)
{
	struct io_uring_buf *entry = &buffers->bufs[buffers->tail];

	entry->addr = (unsigned long)address;
	entry->len = size;
	entry->bid = buffers->tail;
	__atomic_store_n(&buffers->tail, buffers->tail + 1, __ATOMIC_RELEASE);
}

static void receive_and_refill(void *arg)
{
	struct _test_data_bundle *self = arg;

	read_all(self->sink.reader, self->first, PAGE);
	provide(self->buffers, memset(self->buffer, 'n', PAGE), PAGE);
}

TEST_F(bundle, sends_the_new_contents)
{
	struct io_uring_buf_reg group = { (unsigned long)self->buffers, RING_ENTRIES };
	char *held = map_low(PAGE), *rest = map_low(FIRST_ROUND);
	struct ring ring = open_ring(0);
	struct io_uring_sqe *request;
	struct hold hold;

	must(syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PBUF_RING, &group, 1));
	provide(self->buffers, self->buffer, PAGE);
	provide(self->buffers, map_low(FILLER), FILLER);
	provide(self->buffers, held, PAGE);
	/* There is a second round only if the first leaves something in the ring. */
	provide(self->buffers, map_low(PAGE), PAGE);

	request = ring_add(&ring, IORING_OP_SEND, self->sink.writer, NULL, FIRST_ROUND);
	request->flags = IOSQE_BUFFER_SELECT;
	request->ioprio = IORING_RECVSEND_BUNDLE;
	hold_page(&hold, held, receive_and_refill, self);
	ASSERT_EQ(2, ring_submit(&ring));
	ASSERT_TRUE(hold_end(&hold));

	EXPECT_TRUE(all_bytes_are(self->first, 'o', PAGE));
	read_all(self->sink.reader, rest, FIRST_ROUND);
	read_all(self->sink.reader, rest, PAGE);
	EXPECT_TRUE(all_bytes_are(rest, 'n', PAGE));
}

TEST_HARNESS_MAIN
