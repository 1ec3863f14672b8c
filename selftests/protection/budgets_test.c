// SPDX-License-Identifier: GPL-2.0
/* Whatever a call or its user has spent before, a second fetch gets the first bytes or an error. */

#include <sys/socket.h>

#include "lib/params.h"
#include "lib/protected.h"
#include "lib/sink.h"
#include "lib/sleepers.h"

#define SIZE	(2 * KIB)

/* More than the pages that a scope keeps of what it fingerprints. */
#define FILLER	(64 * KIB)

FIXTURE(spent) {
	struct sink sink;
	char *bytes, first[SIZE];
};

/* The call sends @earlier bytes first. With @sleepers, other threads hold all that the user may. */
FIXTURE_VARIANT(spent) {
	size_t earlier;
	bool sleepers;
};

FIXTURE_VARIANT_ADD(spent, copy_budget) { 2 * MIB };
FIXTURE_VARIANT_ADD(spent, every_budget) { 17 * MIB };
FIXTURE_VARIANT_ADD(spent, user_cap) { 128 * KIB, true };
FIXTURE_VARIANT_ADD(spent, user_cap_and_copy_budget) { 2 * MIB, true };

FIXTURE_SETUP(spent)
{
	self->sink = open_sink(SINK_UNIX_STREAM);
	self->bytes = memset(map_low(SIZE), 'o', SIZE);
	if (variant->sleepers) {
		param_set("user_percent", "1");
		park(cap_of("user_percent") / MIB, NOBODY, STEP(ITER, map_low(MIB), MIB, NULL));
	}
}

FIXTURE_TEARDOWN(spent)
{
	wake_all();
	params_restore();
}

static void rewrite(void *bytes)
{
	memset(bytes, 'n', SIZE);
}

static void skip(int fd, size_t size)
{
	static char discarded[FILLER];

	for (; size; size -= FILLER)
		read_all(fd, discarded, FILLER);
}

struct sender {
	int fd;
	struct msghdr message;
};

static void *send_all(void *arg)
{
	struct sender *sender = arg;

	become(NOBODY);
	must(sendmsg(sender->fd, &sender->message, 0));
	must(shutdown(sender->fd, SHUT_WR));
	return NULL;
}

TEST_F_TIMEOUT(spent, sendmsg, 120)
{
	struct sender sender = { self->sink.writer };
	struct iovec segments[] = {
		{ map_low(variant->earlier), variant->earlier },
		{ self->bytes, SIZE },
		{ map_low(FILLER), FILLER },
		{ map_low(FILLER), FILLER },
		{ self->bytes, SIZE },
	};
	char *rest = map_low(2 * FILLER + SIZE);
	long length;
	struct hold hold;
	pthread_t thread;

	/* Otherwise only the repeated segment would spend anything. */
	param_set("elide", "0");
	sender.message = (struct msghdr){ NULL, 0, segments, ARRAY_SIZE(segments) };
	hold_page(&hold, segments[3].iov_base, rewrite, self->bytes);
	ASSERT_EQ(0, pthread_create(&thread, NULL, send_all, &sender));

	skip(self->sink.reader, variant->earlier);
	read_all(self->sink.reader, self->first, SIZE);
	/* A refusal loses the rest of the socket's buffer too. */
	length = must(recv(self->sink.reader, rest, 2 * FILLER + SIZE, MSG_WAITALL));
	ASSERT_GT(length, FILLER);
	ASSERT_EQ(0, pthread_join(thread, NULL));
	ASSERT_TRUE(hold_end(&hold));
	ASSERT_TRUE(all_bytes_are(self->first, 'o', SIZE));

	EXPECT_PROTECTED(!memchr(rest, 'n', length));
}

TEST_F_TIMEOUT(spent, copy_from_user, 120)
{
	char *buffer = memset(map_low(PAGE), 'o', PAGE), *seen = map_low(PAGE);
	struct hold hold;
	struct step steps[] = {
		STEP(COPY, map_low(variant->earlier), variant->earlier, NULL),
		STEP(COPY, buffer, PAGE, NULL),
		STEP(COPY, map_low(FILLER), FILLER, NULL),
		pause_step(&hold, rewrite, buffer),
		STEP(GET, buffer + 8, 4, seen),
		{}
	};

	become(NOBODY);
	run_steps(ABI_NATIVE, steps);
	ASSERT_TRUE(hold_end(&hold));
	ASSERT_EQ(0, steps[0].result | steps[1].result | steps[2].result);
	EXPECT_PROTECTED(steps[4].result == -EFAULT || all_bytes_are(seen, 'o', 4));
}

TEST_HARNESS_MAIN
