// SPDX-License-Identifier: GPL-2.0
/* Data past its budget is fingerprinted, or with safefetch.strict refused. */

#include <fcntl.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/klog.h"
#include "lib/params.h"
#include "lib/sink.h"
#include "lib/steps.h"

#define BUDGET	"32K"
#define SIZE	(128 * KIB)

FIXTURE(budget) {
	const struct _fixture_variant_budget *variant;
	char *bytes;
	long result;
};

static long copy(char *bytes, enum sink_kind unused)
{
	struct step steps[] = { STEP(COPY, bytes, SIZE, NULL), {} };

	run_steps(ABI_NATIVE, steps);
	return steps[0].result ?: SIZE;
}

/* Returns the size of a write, after checking that this many bytes arrived. */
static long write_to(char *bytes, enum sink_kind kind)
{
	struct sink sink = open_sink(kind);
	char *received = map_low(SIZE);
	long written;

	if (kind == SINK_PIPE)
		must(fcntl(sink.writer, F_SETPIPE_SZ, SIZE));
	written = write(sink.writer, bytes, SIZE);
	if (written < 0)
		return -errno;
	read_all(sink.reader, received, written);
	if (memcmp(received, bytes, written))
		errx(1, "the written bytes are wrong");
	return written;
}

FIXTURE_VARIANT(budget) {
	long (*transfer)(char *bytes, enum sink_kind kind);
	enum sink_kind kind;
};

/* A buffered write retries a short copy for as long as its buffer can be faulted in. */
FIXTURE_VARIANT_ADD(budget, ext4) { write_to, SINK_EXT4 };
FIXTURE_VARIANT_ADD(budget, tmpfs) { write_to, SINK_TMPFS };
FIXTURE_VARIANT_ADD(budget, pipe) { write_to, SINK_PIPE };
FIXTURE_VARIANT_ADD(budget, unix_stream) { write_to, SINK_UNIX_STREAM };

FIXTURE_VARIANT_ADD(budget, copy_from_user) { copy };

FIXTURE_SETUP(budget)
{
	self->variant = variant;
	self->bytes = memset(map_low(SIZE), 'o', SIZE);
	param_set("elide", "0");
	param_set("iter_budget", BUDGET);
	param_set("bulk_budget", BUDGET);
}

FIXTURE_TEARDOWN(budget)
{
	params_restore();
}

static void transfer(void *arg)
{
	struct _test_data_budget *self = arg;

	self->result = self->variant->transfer(self->bytes, self->variant->kind);
}

TEST_F(budget, fingerprints)
{
	long streamed = counter("streamed_budget");

	transfer(self);
	EXPECT_EQ(SIZE, self->result);
	EXPECT_GT(counter("streamed_budget"), streamed);
}

TEST_F(budget, strict_refuses)
{
	const bool bulk = variant->transfer == copy;
	const char *refusals = bulk ? "refused_bulk" : "refused_iter";
	const char *message = bulk ? "ioctl: fetch refused: safefetch.bulk_budget" :
				     "write: fetch refused: safefetch.iter_budget";
	long streamed = counter("streamed_budget"), refused = counter(refusals);

	param_set("strict", "1");
	EXPECT_TRUE(klog_gains(message, transfer, self));
	EXPECT_TRUE(self->result == -EFAULT || (self->result > 0 && self->result < SIZE));
	EXPECT_GT(counter(refusals), refused);
	EXPECT_EQ(streamed, counter("streamed_budget"));
}

/* A parameter is set by a write, which is iterator data too. */
TEST(harshest_settings_can_be_undone)
{
	param_set("tree_threshold", "0");
	param_set("iter_budget", "0");
	param_set("strict", "1");
	EXPECT_EQ(0, param_try("strict", "0"));
	params_restore();
}

TEST_HARNESS_MAIN
