// SPDX-License-Identifier: GPL-2.0
/* Each message and each string is protected within itself, and so is what the call read before. */

#include <sys/socket.h>

#include "lib/hold.h"
#include "lib/protected.h"
#include "lib/sink.h"
#include "lib/spawn.h"

struct change {
	void *at;
	const void *to;
	size_t size;
};

static void make_change(void *arg)
{
	const struct change *change = arg;

	memcpy(change->at, change->to, change->size);
}

/* The strings are copied last to first, so the pointer changes between its count and its use. */
TEST(execve_uses_the_pointers_that_it_has_counted)
{
	char *other = "new", *argv[] = { ECHO_ARGUMENTS, "old", map_text("!", PAGE), NULL };
	struct change change = { &argv[1], &other, sizeof(other) };
	const char *printed;
	struct hold hold;

	hold_page(&hold, argv[2], make_change, &change);
	printed = exec_self(argv, NULL);
	ASSERT_TRUE(hold_end(&hold));
	ASSERT_NE(NULL, printed);
	EXPECT_PROTECTED(!strcmp(printed, "old!"));
}

TEST(a_later_message_replays_its_own_bytes)
{
	struct iovec twice = { map_text("old", PAGE), 4 }, first = { "1", 1 };
	struct iovec vector[] = { twice, { map_low(PAGE), 4 }, twice };
	struct mmsghdr messages[] = { { { NULL, 0, &first, 1 } }, { { NULL, 0, vector, 3 } } };
	struct change change = { twice.iov_base, "new", 4 };
	struct sink sink = open_sink(SINK_UNIX_STREAM);
	struct hold hold;
	char sent[13];

	hold_page(&hold, vector[1].iov_base, make_change, &change);
	ASSERT_EQ(2, sendmmsg(sink.writer, messages, 2, 0));
	ASSERT_TRUE(hold_end(&hold));
	read_all(sink.reader, sent, sizeof(sent));
	ASSERT_STREQ("1old", sent);
	EXPECT_PROTECTED(!strcmp(sent + 9, "old"));
}

/* The first message's buffer is held, so the timeout changes before the second names it. */
TEST(recvmmsg_replays_its_timeout)
{
	char *old = map_low(PAGE), *new = map_low(PAGE);
	union {
		struct timespec timeout;
		struct iovec iovec;
	} both = { .iovec = { old, 4 } };
	struct iovec first = { map_low(PAGE), 4 };
	struct mmsghdr messages[] = { { { NULL, 0, &first, 1 } }, { { NULL, 0, &both.iovec, 1 } } };
	struct change change = { &both.iovec.iov_base, &new, sizeof(new) };
	struct sink sink = open_sink(SINK_UNIX_DGRAM);
	struct hold hold;

	must(write(sink.writer, "one", 4));
	must(write(sink.writer, "two", 4));
	hold_page(&hold, first.iov_base, make_change, &change);
	ASSERT_EQ(2, recvmmsg(sink.reader, messages, 2, 0, &both.timeout));
	ASSERT_TRUE(hold_end(&hold));
	EXPECT_PROTECTED(!strcmp(old, "two"));
}

TEST_HARNESS_MAIN
