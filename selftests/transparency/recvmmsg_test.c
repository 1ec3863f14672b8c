// SPDX-License-Identifier: GPL-2.0
/*
 * Two headers of one recvmmsg() share an iovec, and the first message lands on it.
 * It is also the timeout, so the call remembers it from one message to the next.
 */

#include <sys/socket.h>

#include "lib/sink.h"
#include "meter.h"

/* Long enough that UDP verifies the checksum only as it copies the datagram out. */
#define SIZE 256

struct layout {
	struct cmsghdr before;
	union {
		struct iovec iovec;
		char datagram[SIZE];
	};
	char old[SIZE], new[SIZE];
};

static void send_filled(struct sink sink, char value)
{
	char bytes[SIZE];

	must(send(sink.writer, memset(bytes, value, SIZE), SIZE, 0));
}

/* Receive two messages, the first with room at @control for one int. Returns the second's size. */
static int receive(struct __test_metadata *_metadata, struct sink sink, struct layout *layout,
		   void *control)
{
	struct msghdr header = { .msg_iov = &layout->iovec, .msg_iovlen = 1 };
	struct mmsghdr messages[] = { { header }, { header } };
	struct meter hits = start_meter("hits");

	messages[0].msg_hdr.msg_control = control;
	messages[0].msg_hdr.msg_controllen = control ? CMSG_LEN(sizeof(int)) : 0;
	ASSERT_EQ(2, recvmmsg(sink.reader, messages, 2, 0, (void *)&layout->iovec));
	expect_counted(_metadata, hits, 1);
	return messages[1].msg_len;
}

FIXTURE(payload) {
};

FIXTURE_VARIANT(payload) {
	enum sink_kind kind;
	/* A corked datagram gets a real checksum, even on the loopback interface. */
	int flags;
};

FIXTURE_VARIANT_ADD(payload, unix_datagram) { SINK_UNIX_DGRAM };
FIXTURE_VARIANT_ADD(payload, unix_stream) { SINK_UNIX_STREAM };
FIXTURE_VARIANT_ADD(payload, tcp) { SINK_TCP };
FIXTURE_VARIANT_ADD(payload, udp) { SINK_UDP };
FIXTURE_VARIANT_ADD(payload, checksummed_udp) { SINK_UDP, MSG_MORE };

FIXTURE_SETUP(payload)
{
}

FIXTURE_TEARDOWN(payload)
{
}

TEST_F(payload, redirects_the_next_message)
{
	struct layout *layout = map_low(PAGE), first = { .iovec = { layout->new, SIZE } };
	struct sink sink = open_sink(variant->kind);

	layout->iovec = (struct iovec){ layout->datagram, SIZE };
	must(send(sink.writer, first.datagram, SIZE, variant->flags));
	if (variant->flags & MSG_MORE)
		must(send(sink.writer, NULL, 0, 0));
	send_filled(sink, 'b');

	EXPECT_EQ(SIZE, receive(_metadata, sink, layout, NULL));
	EXPECT_TRUE(all_bytes_are(layout->new, 'b', SIZE));
}

/* Queue two datagrams whose control message is a mark with the address of layout->new. */
static struct sink queue_marked(struct layout *layout)
{
	struct sink sink = open_sink(SINK_UDP);
	int on = 1, mark = (long)layout->new;

	layout->iovec = (struct iovec){ layout->old, SIZE };
	must(setsockopt(sink.reader, SOL_SOCKET, SO_RCVMARK, &on, sizeof(on)));
	must(setsockopt(sink.writer, SOL_SOCKET, SO_MARK, &mark, sizeof(mark)));
	send_filled(sink, 'a');
	send_filled(sink, 'b');
	return sink;
}

TEST(cmsg_data_becomes_the_address)
{
	struct layout *layout = map_low(PAGE);

	EXPECT_EQ(SIZE, receive(_metadata, queue_marked(layout), layout, &layout->before));
	EXPECT_TRUE(all_bytes_are(layout->old, 'a', SIZE));
	EXPECT_TRUE(all_bytes_are(layout->new, 'b', SIZE));
}

TEST(cmsg_len_becomes_the_length)
{
	const size_t length = CMSG_LEN(sizeof(int));
	struct layout *layout = map_low(PAGE);

	EXPECT_EQ(length, receive(_metadata, queue_marked(layout), layout, &layout->iovec.iov_len));
	EXPECT_TRUE(all_bytes_are(layout->old, 'b', length));
	EXPECT_TRUE(all_bytes_are(layout->old + length, 'a', SIZE - length));
}

TEST_HARNESS_MAIN
