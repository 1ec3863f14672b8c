// SPDX-License-Identifier: GPL-2.0
/* One 200 MiB write to a pipe holds no more memory at its end than its budget allows. */

#include <fcntl.h>

#include "lib/sink.h"
#include "meter.h"
#include "thread.h"

#define SIZE		(200 * MIB)
#define PIPE_SIZE	MIB
/* What the writer has yet to send when memory is measured. It does not fit in the pipe. */
#define TAIL		(2 * PIPE_SIZE)

FIXTURE(big_write) {
	struct meter meter;
};

FIXTURE_VARIANT(big_write) {
	const char *elide, *pin, *path;
	long most_held;
};

FIXTURE_VARIANT_ADD(big_write, elided) { "1", "1", "iter_elided", MIB };
FIXTURE_VARIANT_ADD(big_write, pinned) { "0", "1", "iter_pinned", 20 * MIB };
FIXTURE_VARIANT_ADD(big_write, copied) { "0", "0", "iter_copied", 20 * MIB };

FIXTURE_SETUP(big_write)
{
	tune("elide", variant->elide);
	tune("pin", variant->pin);
	if (has_safefetch())
		reset_peak();
	self->meter = start_meter(variant->path);
}

FIXTURE_TEARDOWN(big_write)
{
	params_restore();
}

static void *write_everything(void *arg)
{
	void *zeros = must(mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
				-1, 0));

	return (void *)write(*(int *)arg, zeros, SIZE);
}

static void discard(int pipe, size_t size)
{
	int null = must(open("/dev/null", O_WRONLY));

	while (size)
		size -= must(splice(pipe, NULL, null, NULL, size, 0));
	close(null);
}

TEST_F_TIMEOUT(big_write, memory_stays_flat, 300)
{
	struct meter memory = start_meter("memory_bytes"), pins = start_meter("pinned_pages");
	struct sink pipe = open_sink(SINK_PIPE);
	pthread_t writer;

	must(fcntl(pipe.writer, F_SETPIPE_SZ, PIPE_SIZE));

	writer = start_thread(write_everything, &pipe.writer);
	discard(pipe.reader, SIZE - TAIL);
	EXPECT_LT(read_meter(memory) + read_meter(pins) * (long)PAGE, variant->most_held);
	discard(pipe.reader, TAIL);
	EXPECT_EQ(SIZE, join_thread(writer));

	expect_counted(_metadata, self->meter, 1);
	EXPECT_LT(start_meter("peak_scope_bytes").start, variant->most_held);
	EXPECT_LT(read_meter(memory), (long)MIB);
	EXPECT_EQ(0, read_meter(pins));
}

TEST_HARNESS_MAIN
