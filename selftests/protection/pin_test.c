// SPDX-License-Identifier: GPL-2.0
/* At default settings, bytes are replayed from pinned pages that the reader has drained. */

#include <pthread.h>
#include <sys/uio.h>

#include "lib/counters.h"
#include "lib/protected.h"
#include "lib/sink.h"

#define SIZE (64 * KIB)

/* More than the sink holds, so the writer must wait for the reader before it goes on. */
#define FILLER (512 * KIB)

FIXTURE(pin) {
	struct sink sink;
	char *buffer;
};

FIXTURE_VARIANT(pin) {
	enum sink_kind kind;
};

FIXTURE_VARIANT_ADD(pin, pipe) { SINK_PIPE };
FIXTURE_VARIANT_ADD(pin, unix_stream) { SINK_UNIX_STREAM };

FIXTURE_SETUP(pin)
{
	self->sink = open_sink(variant->kind);
	self->buffer = memset(map_low(SIZE), 'o', SIZE);
}

FIXTURE_TEARDOWN(pin)
{
}

static void *write_twice(void *arg)
{
	struct _test_data_pin *self = arg;
	struct iovec buffer = { self->buffer, SIZE }, half = { map_low(FILLER / 2), FILLER / 2 };

	/* An iterator that is elided in part takes no pins, so name every byte twice. */
	must(writev(self->sink.writer, (struct iovec[]){ buffer, half, half, buffer }, 4));
	return NULL;
}

TEST_F(pin, outlives_the_reader)
{
	long pinned = counter("iter_pinned"), held;
	char *received = map_low(FILLER);
	pthread_t writer;

	ASSERT_EQ(0, pthread_create(&writer, NULL, write_twice, self));
	read_all(self->sink.reader, received, SIZE);
	ASSERT_TRUE(all_bytes_are(received, 'o', SIZE));
	held = counter("pinned_pages");
	memset(self->buffer, 'n', SIZE);

	/* The filler would land in the drained pages if they were free. */
	read_all(self->sink.reader, received, FILLER);
	read_all(self->sink.reader, received, SIZE);
	ASSERT_EQ(0, pthread_join(writer, NULL));
	EXPECT_PROTECTED(all_bytes_are(received, 'o', SIZE));

	EXPECT_GT(held, 0);
	EXPECT_GT(counter("iter_pinned"), pinned);
	EXPECT_EQ(0, counter("pinned_pages"));
}

TEST_HARNESS_MAIN
