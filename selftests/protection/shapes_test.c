// SPDX-License-Identifier: GPL-2.0
/* The fetches of real double-fetch bugs, with all their bytes rewritten in between. */

#include "lib/counters.h"
#include "lib/params.h"
#include "lib/protected.h"
#include "lib/spawn.h"
#include "lib/steps.h"

#define MAX_FETCHES	6
#define MAX_STEPS	(2 * MAX_FETCHES + 4)
#define WIDE		(8 * KIB)

struct fetch {
	enum step_op op;
	size_t offset, len;
};

/* @view is what the call must see: @old where it has fetched, and @new elsewhere. */
FIXTURE(shape) {
	size_t size;
	char *user, *old, *new, *view, *seen;
	struct step steps[MAX_STEPS];
	int count;
};

FIXTURE_VARIANT(shape) {
	struct fetch before[MAX_FETCHES], after[MAX_FETCHES];
	/* The only bytes that are ever zero, until they are rewritten. */
	size_t zeros_at, zeros;
};

/* CVE-2016-6516 */
FIXTURE_VARIANT_ADD(shape, scalar_then_block) {
	.before = { { STEP_GET, 16, 2 } },
	.after = { { STEP_COPY, 0, 88 } },
};

/* sched_copy_attr(), perf_copy_attr() */
FIXTURE_VARIANT_ADD(shape, zero_checked_tail) {
	.before = { { STEP_GET, 0, 4 }, { STEP_ZEROED, 56, 75 } },
	.after = { { STEP_ZEROED, 56, 75 }, { STEP_COPY, 0, 140 } },
	.zeros_at = 56, .zeros = 75,
};

/* CVE-2016-6480, CVE-2016-6156, CVE-2016-5728 */
FIXTURE_VARIANT_ADD(shape, header_then_superset) {
	.before = { { STEP_COPY, 0, 32 } },
	.after = { { STEP_COPY, 0, 512 } },
};

/* CVE-2016-6130 */
FIXTURE_VARIANT_ADD(shape, behind_a_pointer) {
	.before = { { STEP_COPY, 3 * PAGE, 16 }, { STEP_COPY, 100, 8 } },
	.after = { { STEP_COPY, 100, PAGE }, { STEP_COPY, 3 * PAGE, 16 } },
};

/* nvdimm's ND_CMD_CALL */
FIXTURE_VARIANT_ADD(shape, huge_superset) {
	.before = { { STEP_COPY, 0, 64 } },
	.after = { { STEP_COPY, 0, 4 * MIB } },
};

/* CVE-2020-12652. The pause is the sleep on the mutex. */
FIXTURE_VARIANT_ADD(shape, across_a_sleep) {
	.before = { { STEP_COPY, PAGE - 6, 12 } },
	.after = { { STEP_COPY, PAGE - 6, 96 } },
};

/* The conversion of compat control messages */
FIXTURE_VARIANT_ADD(shape, two_passes_over_a_chain) {
	.before = { { STEP_GET, 0, 4 }, { STEP_GET, 20, 4 }, { STEP_GET, 44, 4 } },
	.after = { { STEP_COPY, 0, 12 }, { STEP_COPY, 12, 8 },
		   { STEP_COPY, 20, 12 }, { STEP_COPY, 32, 12 },
		   { STEP_COPY, 44, 12 }, { STEP_COPY, 56, 4 } },
};

/* CVE-2016-6136 */
FIXTURE_VARIANT_ADD(shape, string_length_then_chunks) {
	.before = { { STEP_STRNLEN, 3, 3 * PAGE } },
	.after = { { STEP_COPY, 3, 7500 }, { STEP_COPY, 7503, 1600 },
		   { STEP_STRNCPY, 3, 5000 }, { STEP_STRNCPY, 5003, 5000 },
		   { STEP_STRNLEN, 3, 3 * PAGE } },
	.zeros_at = 9000, .zeros = 1,
};

static void fill(char *bytes, size_t size, char first)
{
	const size_t period = 23;

	for (size_t i = 0; i < period; i++)
		bytes[i] = first + i;
	for (size_t done = period; done < size; done *= 2)
		memcpy(bytes + done, bytes, done < size - done ? done : size - done);
}

FIXTURE_SETUP(shape)
{
	self->size = 4 * PAGE + variant->after[0].len;
	self->user = map_low(self->size);
	self->old = map_low(self->size);
	self->new = map_low(self->size);
	self->view = map_low(self->size);
	self->seen = map_low(4 * self->size);
	fill(self->old, self->size, 'a');
	fill(self->new, self->size, 'A');
	memset(self->old + variant->zeros_at, 0, variant->zeros);
}

FIXTURE_TEARDOWN(shape)
{
	params_restore();
}

static void rewrite(void *arg)
{
	struct _test_data_shape *self = arg;

	memcpy(self->user, self->new, self->size);
}

static void add_fetches(struct _test_data_shape *self, const struct fetch *fetches, char **seen)
{
	for (const struct fetch *f = fetches; f < fetches + MAX_FETCHES && f->op; f++) {
		self->steps[self->count] = STEP(END, self->user + f->offset, f->len, *seen);
		self->steps[self->count++].op = f->op;
		*seen += f->len;
	}
}

static int call_driver(void *steps)
{
	run_steps(ABI_NATIVE, steps);
	return 0;
}

/* Whether @step behaved as if memory held @bytes. Sets *@extent to how many it read. */
static bool saw(const struct step *step, const char *bytes, size_t *extent)
{
	bool string = step->op == STEP_STRNLEN || step->op == STEP_STRNCPY;
	long length = string ? strnlen(bytes, step->len) : 0;

	*extent = string && length < step->len ? length + 1 : step->len;
	if (step->op == STEP_ZEROED)
		return step->result == all_bytes_are(bytes, 0, step->len);
	if (step->op == STEP_STRNLEN)
		return step->result == length + 1;
	return step->result == length && !memcmp((void *)step->data, bytes, *extent);
}

/*
 * Run the step @prefix, if it is not STEP_END, and then the shape, in a task with
 * no cache yet. Returns the number of fetches that failed.
 */
static int race(struct __test_metadata *_metadata, struct _test_data_shape *self,
		const struct _fixture_variant_shape *variant, struct step prefix)
{
	char *seen = self->seen + WIDE;
	bool rewritten = false;
	struct hold hold;
	int failed = 0;

	memcpy(self->user, self->old, self->size);
	memcpy(self->view, self->new, self->size);
	self->steps[0] = prefix;
	self->count = prefix.op != STEP_END;
	add_fetches(self, variant->before, &seen);
	self->steps[self->count++] = pause_step(&hold, rewrite, self);
	add_fetches(self, variant->after, &seen);

	ASSERT_EQ(0, run_in_new_task(call_driver, self->steps));
	ASSERT_TRUE(hold_end(&hold));

	for (struct step *step = self->steps; step->op; step++) {
		size_t offset = step->addr - (unsigned long)self->user, extent;

		if (step->result == -EFAULT) {
			/* It may have fetched a part of its range before it failed. */
			if (!rewritten)
				memcpy(self->view + offset, self->old + offset, step->len);
			failed++;
		} else if (step->op == STEP_PAUSE) {
			rewritten = true;
		} else if (rewritten) {
			EXPECT_PROTECTED(saw(step, self->view + offset, &extent));
		} else if (step->data) {
			EXPECT_TRUE(saw(step, self->old + offset, &extent));
			memcpy(self->view + offset, self->old + offset, extent);
		}
	}
	return failed;
}

TEST_F(shape, plain)
{
	EXPECT_EQ(0, race(_metadata, self, variant, STEP(END, NULL, 0, NULL)));
}

TEST_F(shape, wide_first_fetch)
{
	EXPECT_EQ(0, race(_metadata, self, variant, STEP(COPY, self->user, WIDE, self->seen)));
}

TEST_F(shape, iterator_budget_spent)
{
	struct step spend = STEP(ITER, map_low(128 * KIB), 128 * KIB, NULL);
	long streamed = counter("streamed_budget");

	param_set("iter_budget", "64K");
	EXPECT_EQ(0, race(_metadata, self, variant, spend));
	EXPECT_GT(counter("streamed_budget"), streamed);
}

/* Each fetch gives the first bytes or an error, wherever memory runs out. */
TEST_F_TIMEOUT(shape, allocations_fail, 300)
{
	unsigned int allowed = 0;

	while (race(_metadata, self, variant, STEP(FAIL, NULL, allowed, NULL))) {
		allowed = allowed < 4 ? allowed + 1 : allowed * 32;
		ASSERT_LT(allowed, MIB);
	}
	EXPECT_GT(allowed, 0);
}

TEST_HARNESS_MAIN
