// SPDX-License-Identifier: GPL-2.0
/* Large data that cannot be elided arrives as without SafeFetch, and takes little memory. */

#include <fcntl.h>
#include <sched.h>
#include <sys/msg.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/sink.h"

FIXTURE(payload) {
};

FIXTURE_SETUP(payload)
{
	reset_peak();
}

FIXTURE_TEARDOWN(payload)
{
	params_restore();
}

/* Each page has its number at a place of its own. */
static char *numbered_pages(size_t size)
{
	char *bytes = map_low(size);

	for (size_t page = 0; page < size / PAGE; page++)
		((size_t *)(bytes + page * PAGE))[page % (PAGE / sizeof(page))] = ~page;
	return bytes;
}

/* Start a process whose status is zero if it receives the @size bytes, @times over. */
static pid_t fork_reader(struct sink sink, const char *bytes, size_t size, int times)
{
	static char received[64 * KIB];
	pid_t child = must(fork());

	if (child)
		return child;
	close(sink.writer);
	for (size_t at = 0; at < times * size; at += sizeof(received)) {
		read_all(sink.reader, received, sizeof(received));
		if (memcmp(received, bytes + at % size, sizeof(received)))
			_exit(1);
	}
	_exit(0);
}

TEST_F_TIMEOUT(payload, same_100_mib_twice, 300)
{
	const size_t size = 100 * MIB;
	struct iovec buffer = { numbered_pages(size), size };
	struct sink pipe = open_sink(SINK_PIPE);
	pid_t reader = fork_reader(pipe, buffer.iov_base, size, 2);

	close(pipe.reader);
	must(fcntl(pipe.writer, F_SETPIPE_SZ, MIB));
	ASSERT_EQ(2 * size, writev(pipe.writer, (struct iovec[]){ buffer, buffer }, 2));
	EXPECT_EQ(0, reap(reader));
	EXPECT_LE(counter("peak_scope_bytes"), most_held_for(size));
}

/* It is fetched in pieces just under a page, which count as control data. */
TEST_F(payload, message_beyond_the_control_budget)
{
	const size_t size = 8 * MIB;
	char *sent = numbered_pages(size + PAGE), *received = map_low(size + PAGE);
	int queue;

	must(unshare(CLONE_NEWIPC));
	must(write_text("/proc/sys/kernel/msgmax", "100000000"));
	must(write_text("/proc/sys/kernel/msgmnb", "100000000"));
	queue = must(msgget(IPC_PRIVATE, 0600));
	param_set("control_budget", "2M");

	*(long *)sent = 1;
	ASSERT_EQ(0, msgsnd(queue, sent, size, IPC_NOWAIT));
	ASSERT_EQ(size, msgrcv(queue, received, size, 0, IPC_NOWAIT));
	EXPECT_EQ(0, memcmp(sent, received, sizeof(long) + size));
}

/* The socket's folios have eight pages. Charged for each, the first segment would reach the cap. */
TEST_F(payload, pins_are_charged_once_for_each_folio)
{
	const size_t size = 832 * KIB;
	struct iovec buffer = { numbered_pages(size), size };
	long pinned = counter("iter_pinned"), capped = counter("user_capped");
	long fingerprinted = counter("streamed_budget") + counter("streamed_nomem");
	struct sink socket = open_sink(SINK_UNIX_STREAM);
	pid_t reader = fork_reader(socket, buffer.iov_base, size, 2);

	param_set("user_percent", "1");
	ASSERT_EQ(2 * size, writev(socket.writer, (struct iovec[]){ buffer, buffer }, 2));
	EXPECT_EQ(0, reap(reader));
	EXPECT_GT(counter("iter_pinned") - pinned, size / PAGE / 2);
	EXPECT_EQ(capped, counter("user_capped"));
	EXPECT_EQ(fingerprinted, counter("streamed_budget") + counter("streamed_nomem"));
	EXPECT_LE(counter("peak_scope_bytes"), size + size / 4);
}

TEST_HARNESS_MAIN
