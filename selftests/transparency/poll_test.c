// SPDX-License-Identifier: GPL-2.0
/* poll() stores its results over the array that it fetched. */

#include <poll.h>

#include "lib/sink.h"
#include "meter.h"

FIXTURE(results) {
};

FIXTURE_VARIANT(results) {
	int count, pieces;
};

/* The kernel keeps the first 30 entries on its stack, and 510 in each page after that. */
FIXTURE_VARIANT_ADD(results, on_the_stack) { 3, 1 };
FIXTURE_VARIANT_ADD(results, in_pages) { 1000, 3 };

FIXTURE_SETUP(results)
{
}

FIXTURE_TEARDOWN(results)
{
}

TEST_F(results, follow_the_events)
{
	struct pollfd *entries = map_low(variant->count * sizeof(*entries));
	int writable = open_sink(SINK_PIPE).writer;

	/* Each round asks other entries for POLLOUT, and must clear the last round's results. */
	for (int round = 0; round < 3; round++) {
		struct meter written;
		int ready = 0;

		for (int i = 0; i < variant->count; i++) {
			entries[i].fd = writable;
			entries[i].events = i % 3 == round ? POLLOUT : POLLIN;
			ready += i % 3 == round;
		}
		written = start_meter("write_throughs");
		ASSERT_EQ(ready, poll(entries, variant->count, -1));
		expect_counted(_metadata, written, variant->pieces);
		for (int i = 0; i < variant->count; i++)
			ASSERT_EQ(entries[i].events & POLLOUT, entries[i].revents);
	}
}

TEST_HARNESS_MAIN
