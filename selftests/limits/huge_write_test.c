// SPDX-License-Identifier: GPL-2.0
/* The largest write that Linux allows succeeds in bounded memory, on every path. */

#include <fcntl.h>
#include <sys/uio.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/sink.h"

#define GIB		(KIB * MIB)
#define MAX_RW_COUNT	(2 * GIB - PAGE)

static const char *const paths[] = { "iter_elided", "iter_pinned", "iter_copied" };

FIXTURE(huge) {
	struct sink pipe;
	pid_t reader;
	void *zeros;
};

/* Two segments over the same bytes cannot be elided. */
FIXTURE_VARIANT(huge) {
	const char *path;
	const char *elide, *pin;
	bool aliased;
};

FIXTURE_VARIANT_ADD(huge, elided) { "iter_elided", "1", "1" };
FIXTURE_VARIANT_ADD(huge, pinned) { "iter_pinned", "1", "1", .aliased = true };
FIXTURE_VARIANT_ADD(huge, copied) { "iter_copied", "0", "0" };

static int discard(struct sink pipe)
{
	int null = must(open("/dev/null", O_WRONLY));
	size_t total = 0, moved;

	close(pipe.writer);
	while ((moved = must(splice(pipe.reader, NULL, null, NULL, MIB, 0))))
		total += moved;
	return total != MAX_RW_COUNT;
}

FIXTURE_SETUP(huge)
{
	param_set("elide", variant->elide);
	param_set("pin", variant->pin);
	self->zeros = must(mmap(NULL, 2 * GIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	must(madvise(self->zeros, 2 * GIB, MADV_HUGEPAGE));
	self->pipe = open_sink(SINK_PIPE);
	must(fcntl(self->pipe.writer, F_SETPIPE_SZ, MIB));
	self->reader = must(fork());
	if (!self->reader)
		_exit(discard(self->pipe));
}

FIXTURE_TEARDOWN(huge)
{
	params_restore();
}

TEST_F_TIMEOUT(huge, write, 900)
{
	const size_t distinct = MAX_RW_COUNT / (1 + variant->aliased);
	const bool recorded = strcmp(variant->path, "iter_elided");
	struct iovec halves[] = { { self->zeros, distinct }, { self->zeros, distinct } };
	long before[ARRAY_SIZE(paths)], streamed = counter("streamed_budget");

	reset_peak();
	for (int i = 0; i < ARRAY_SIZE(paths); i++)
		before[i] = counter(paths[i]);
	ASSERT_EQ(MAX_RW_COUNT, variant->aliased ? writev(self->pipe.writer, halves, 2) :
						   write(self->pipe.writer, self->zeros, 2 * GIB));
	for (int i = 0; i < ARRAY_SIZE(paths); i++) {
		EXPECT_EQ(!strcmp(paths[i], variant->path), counter(paths[i]) > before[i])
			TH_LOG("%s", paths[i]);
	}

	TH_LOG("held %ld bytes", counter("peak_scope_bytes"));
	EXPECT_LE(counter("peak_scope_bytes"), most_held_for(distinct));
	EXPECT_EQ(recorded, counter("peak_scope_bytes") > MIB);
	EXPECT_EQ(recorded, counter("streamed_budget") > streamed);
	EXPECT_EQ(0, counter("pinned_pages"));
	close(self->pipe.writer);
	EXPECT_EQ(0, reap(self->reader));
}

TEST_HARNESS_MAIN
