// SPDX-License-Identifier: GPL-2.0
/* A program may reuse what a call has sent, while the call still sends the bytes beside it. */

#include <sys/socket.h>
#include <sys/uio.h>

#include "lib/hold.h"
#include "lib/sink.h"
#include "meter.h"

#define HEADER	16
#define PIECE	(8 * KIB)

/* More than a scope keeps at hand of what it fingerprints. */
#define FILLER	(32 * KIB)

FIXTURE(recycled) {
	struct sink sink;
	struct iovec vector[6];
	struct hold hold;
};

FIXTURE_VARIANT(recycled) {
	const char *elide;
};

FIXTURE_VARIANT_ADD(recycled, elided) { "1" };
FIXTURE_VARIANT_ADD(recycled, fingerprinted) { "0" };

static void recycle(void *piece)
{
	memset(piece, 'n', PIECE);
}

/* The first segment fills the head. The piece changes while the fifth is read. */
FIXTURE_SETUP(recycled)
{
	char *frame = memset(map_low(HEADER + PIECE), 'o', HEADER + PIECE);

	for (int i = 0; i < 2; i++)
		self->vector[3 * i] = (struct iovec){ map_low(FILLER), i ? FILLER : 1720 };
	self->vector[1] = self->vector[5] = (struct iovec){ frame, HEADER };
	self->vector[2] = (struct iovec){ frame + HEADER, PIECE };
	self->vector[4] = (struct iovec){ map_low(PAGE), 1 };
	self->sink = open_sink(SINK_UNIX_STREAM);
	hold_page(&self->hold, self->vector[4].iov_base, recycle, frame + HEADER);
	tune("elide", variant->elide);
	tune("iter_budget", "0");
}

FIXTURE_TEARDOWN(recycled)
{
	if (has_safefetch())
		params_restore();
}

static ssize_t total(const struct iovec *vector, int count)
{
	return count ? vector->iov_len + total(vector + 1, count - 1) : 0;
}

TEST_F(recycled, neighbour_does_not_fail_a_vector)
{
	struct meter prevented = start_meter("prevented");

	/* The vector itself takes some of the head. */
	self->vector[0].iov_len -= sizeof(self->vector);
	EXPECT_EQ(total(self->vector, 6), writev(self->sink.writer, self->vector, 6));
	ASSERT_TRUE(hold_end(&self->hold));
	EXPECT_EQ(0, read_meter(prevented));
}

TEST_F(recycled, buffer_is_sent_afresh_in_a_later_message)
{
	struct mmsghdr messages[] = {
		{ { NULL, 0, &self->vector[2], 1 } },
		{ { NULL, 0, &self->vector[4], 1 } },
		{ { NULL, 0, &self->vector[1], 2 } },
	};
	struct meter prevented = start_meter("prevented");
	char *sent = map_low(2 * PIECE + 1 + HEADER);

	ASSERT_EQ(3, sendmmsg(self->sink.writer, messages, 3, 0));
	ASSERT_TRUE(hold_end(&self->hold));
	read_all(self->sink.reader, sent, 2 * PIECE + 1 + HEADER);
	EXPECT_TRUE(all_bytes_are(sent, 'o', PIECE));
	EXPECT_TRUE(all_bytes_are(sent + PIECE + 1 + HEADER, 'n', PIECE));
	EXPECT_EQ(0, read_meter(prevented));
}

TEST_HARNESS_MAIN
