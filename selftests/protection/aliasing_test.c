// SPDX-License-Identifier: GPL-2.0
/* One call writes a buffer, a held page during which the buffer changes, and the buffer again. */

#include <sys/socket.h>
#include <sys/uio.h>

#include "lib/hold.h"
#include "lib/protected.h"
#include "lib/sink.h"

FIXTURE(aliased) {
	struct sink sink;
	struct iovec segments[3];
	struct hold hold;
};

FIXTURE_VARIANT(aliased) {
	enum sink_kind kind;
	size_t size;
	enum { WRITEV, SENDMSG, SENDMMSG } call;
};

/*
 * A buffered write faults in up to a huge page before it copies, so that much
 * comes first. Not all of it is copied, and the write ends at a fingerprint.
 */
FIXTURE_VARIANT_ADD(aliased, writev_ext4) { SINK_EXT4, 2 * MIB, WRITEV };
FIXTURE_VARIANT_ADD(aliased, writev_tmpfs) { SINK_TMPFS, 2 * MIB, WRITEV };
FIXTURE_VARIANT_ADD(aliased, writev_pipe_small) { SINK_PIPE, 100, WRITEV };
FIXTURE_VARIANT_ADD(aliased, writev_pipe) { SINK_PIPE, 2 * PAGE, WRITEV };
FIXTURE_VARIANT_ADD(aliased, writev_unix_stream) { SINK_UNIX_STREAM, 4 * PAGE, WRITEV };
FIXTURE_VARIANT_ADD(aliased, writev_tcp) { SINK_TCP, PAGE, WRITEV };
FIXTURE_VARIANT_ADD(aliased, sendmsg_unix_stream) { SINK_UNIX_STREAM, 100, SENDMSG };
FIXTURE_VARIANT_ADD(aliased, sendmsg_unix_dgram) { SINK_UNIX_DGRAM, 2 * PAGE, SENDMSG };
FIXTURE_VARIANT_ADD(aliased, sendmsg_tcp) { SINK_TCP, 100, SENDMSG };
FIXTURE_VARIANT_ADD(aliased, sendmsg_udp) { SINK_UDP, PAGE, SENDMSG };
FIXTURE_VARIANT_ADD(aliased, sendmmsg_unix_stream) { SINK_UNIX_STREAM, 4 * PAGE, SENDMMSG };
FIXTURE_VARIANT_ADD(aliased, sendmmsg_unix_dgram) { SINK_UNIX_DGRAM, 100, SENDMMSG };
FIXTURE_VARIANT_ADD(aliased, sendmmsg_tcp) { SINK_TCP, PAGE, SENDMMSG };
FIXTURE_VARIANT_ADD(aliased, sendmmsg_udp) { SINK_UDP, 100, SENDMMSG };

static void rewrite(void *arg)
{
	const struct iovec *buffer = arg;

	memset(buffer->iov_base, 'n', buffer->iov_len);
}

FIXTURE_SETUP(aliased)
{
	struct iovec buffer = { memset(map_low(variant->size), 'o', variant->size), variant->size };

	self->sink = open_sink(variant->kind);
	self->segments[0] = buffer;
	self->segments[1] = (struct iovec){ map_low(PAGE), PAGE };
	self->segments[2] = buffer;
	hold_page(&self->hold, self->segments[1].iov_base, rewrite, self->segments);
}

FIXTURE_TEARDOWN(aliased)
{
}

TEST_F(aliased, replays)
{
	const size_t size = variant->size, total = 2 * size + PAGE;
	struct msghdr message = { .msg_iov = self->segments, .msg_iovlen = 3 };
	char *written = map_low(total);
	ssize_t sent;

	if (variant->call == WRITEV)
		sent = writev(self->sink.writer, self->segments, 3);
	else if (variant->call == SENDMSG)
		sent = sendmsg(self->sink.writer, &message, 0);
	else
		sent = sendmmsg(self->sink.writer, &(struct mmsghdr){ message }, 1, 0);
	if (variant->call == SENDMMSG && sent == 1)
		sent = total;
	ASSERT_GE(sent, (ssize_t)(size > MIB ? size + PAGE + MIB / 2 : total));
	ASSERT_TRUE(hold_end(&self->hold));

	read_all(self->sink.reader, written, sent);
	ASSERT_TRUE(all_bytes_are(written, 'o', size));
	EXPECT_PROTECTED(all_bytes_are(written + size + PAGE, 'o', sent - size - PAGE));
}

TEST_HARNESS_MAIN
