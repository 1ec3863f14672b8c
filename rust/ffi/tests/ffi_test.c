// SPDX-License-Identifier: GPL-2.0
/* Call the FFI crate's exports, with every buffer against a guard page. */

#include <kselftest_harness.h>
#include <sys/param.h>

#include "mock.h"

#define BUDGET		(1 << 20)
#define FFI_DATA	FIXTURE_DATA(ffi)

FIXTURE(ffi) {
	struct safefetch_cache *cache;
	/* What the scope has seen of each user byte, or POISON. */
	u8 seen[USER_SIZE];
	u64 events;
};

FIXTURE_VARIANT(ffi) {
	bool guard_before;
};

FIXTURE_VARIANT_ADD(ffi, guard_after) { false };
FIXTURE_VARIANT_ADD(ffi, guard_before) { true };

/* Strict limits, so that every byte that arrives has been recorded. */
static void new_scope(FFI_DATA *self)
{
	safefetch_cache_release(self->cache, true, (struct safefetch_limits){
		.threshold = random() % 20,
		.data_buffer = 512 << random() % 5,
		.meta_buffer = 512 << random() % 5,
		.budgets = { BUDGET, BUDGET, BUDGET },
		.pin_min = PAGE,
		.elide = true,
		.strict = true,
		.wipe = random() % 2,
		.wipe_with = POISON,
	});
	memset(self->seen, POISON, sizeof(self->seen));
}

FIXTURE_SETUP(ffi)
{
	mock.guard_before = variant->guard_before;
	self->cache = safefetch_cache_new(SAFEFETCH_CLASS_CONTROL);
	ASSERT_NE(NULL, self->cache);
	new_scope(self);
}

FIXTURE_TEARDOWN(ffi)
{
	safefetch_cache_free(self->cache);
	EXPECT_EQ(0, mock.live);
	EXPECT_EQ(0, mock.pins);
}

/* Fetch into an exact buffer, and check the bytes against what the scope has seen. */
static size_t fetch(struct __test_metadata *_metadata, FFI_DATA *self,
		    size_t offset, size_t n, u32 how, bool pin)
{
	u8 *to = guarded(n), *seen = self->seen + offset;
	struct safefetch_result result;

	result = safefetch_cache_fetch(self->cache, to, USER + offset, n, how, pin ? PAGE : 0,
				       random() % 3);
	self->events |= result.events;
	ASSERT_LE(result.done, n);
	for (size_t i = 0; i < result.done; i++) {
		ASSERT_NE(POISON, to[i]);
		ASSERT_TRUE(seen[i] == POISON || seen[i] == to[i]);
		seen[i] = to[i];
	}
	if (pin)
		put_page(to);
	else
		guarded_free(to, n);
	return result.done;
}

static void write_through(FFI_DATA *self, size_t offset, size_t n, u8 value)
{
	u8 *from = memset(guarded(n), value, n);
	u32 events = safefetch_cache_write(self->cache, USER + offset, value ? from : NULL, n);

	self->events |= events;
	for (size_t i = offset; i < offset + n; i++)
		if (self->seen[i] != POISON)
			self->seen[i] = value;
	if (events & 1 << SAFEFETCH_PIN_ENDED)
		memset(self->seen, POISON, sizeof(self->seen));
	guarded_free(from, n);
}

static bool is_sound(FFI_DATA *self)
{
	return safefetch_cache_check(self->cache, SAFEFETCH_CORRUPT_NOTHING, 0).sound;
}

TEST_F(ffi, random_calls)
{
	static const u64 wanted = 1 << SAFEFETCH_PARTIAL_HIT | 1 << SAFEFETCH_CONVERTED |
				  1 << SAFEFETCH_PINNED | 1 << SAFEFETCH_PIN_ENDED |
				  1 << SAFEFETCH_WROTE | 1 << SAFEFETCH_REFUSED_NOMEM;

	for (int step = 0; step < 20000; step++) {
		size_t n = random() % (random() % 8 ? 40 : 2 * PAGE);
		size_t offset = random() % (USER_SIZE - 2 * PAGE);

		if (step % 50 == 0) {
			new_scope(self);
			mock.allocs_left = random() % 2 ? -1 : random() % 10;
		}
		mock.fault = random() % 4 ? USER_SIZE : offset + random() % (n + 1);
		if (random() % 6 == 0)
			write_through(self, offset, n, random() % 2);
		else if (random() % 8 == 0)
			fetch(_metadata, self, offset, PAGE, SAFEFETCH_KIND_ITER, true);
		else
			fetch(_metadata, self, offset, n,
			      random() % 5 | (random() % 4 ? 0 : SAFEFETCH_HOW_TRY), false);
		ASSERT_TRUE(is_sound(self));
	}
	EXPECT_EQ(wanted, self->events & (wanted | 1 << SAFEFETCH_BROKEN));
	EXPECT_GT(mock.replayed, 0);
}

TEST_F(ffi, a_read_ends_at_each_fault)
{
	for (size_t fault = 0; fault < 3 * PAGE; fault += fault < 70 ? 1 : 97) {
		new_scope(self);
		mock.fault = fault;
		ASSERT_EQ(fault, fetch(_metadata, self, 0, 3 * PAGE, SAFEFETCH_KIND_COPY, false));
		mock.fault = 0;
		ASSERT_EQ(fault, fetch(_metadata, self, 0, 3 * PAGE, SAFEFETCH_KIND_COPY, false));
	}
}

TEST_F(ffi, each_allocation_fails)
{
	long allowed = 0;

	for (size_t done = 0; done < USER_SIZE / 2; allowed++) {
		srandom(1);
		new_scope(self);
		ASSERT_EQ(1, mock.live);
		mock.allocs_left = allowed;
		done = 0;
		for (size_t offset = 0; offset < USER_SIZE; offset += 128)
			done += fetch(_metadata, self, offset, 64, SAFEFETCH_KIND_COPY, false);
		ASSERT_TRUE(is_sound(self));
	}
	EXPECT_GT(allowed, 4);
	mock.allocs_left = 0;
	EXPECT_EQ(NULL, safefetch_cache_new(SAFEFETCH_CLASS_ITER));
	safefetch_cache_free(NULL);
}

TEST_F(ffi, streamed_bytes_stay_in_the_destination)
{
	struct safefetch_result result;
	u8 *to = guarded(3 * PAGE + 1);

	safefetch_cache_release(self->cache, true, (struct safefetch_limits){});
	result = safefetch_cache_fetch(self->cache, to, USER, 3 * PAGE + 1,
				       SAFEFETCH_KIND_ITER, 0, 0);
	EXPECT_EQ(3 * PAGE + 1, result.done);
	EXPECT_NE(0, result.events & 1 << SAFEFETCH_STREAMED_BUDGET);
	EXPECT_EQ(NULL, memchr(to, POISON, result.done));
	guarded_free(to, 3 * PAGE + 1);
}

TEST_F(ffi, a_discarded_scan_has_no_destination)
{
	const u32 how = SAFEFETCH_KIND_STRING | SAFEFETCH_HOW_DISCARD;
	size_t done = safefetch_cache_fetch(self->cache, NULL, USER, PAGE, how, 0, 0).done;

	EXPECT_GT(done, 0);
	EXPECT_EQ(done, fetch(_metadata, self, 0, PAGE, SAFEFETCH_KIND_STRING, false));
}

TEST_F(ffi, only_the_given_segments_are_read)
{
	struct safefetch_segment *segments = guarded(2 * sizeof(*segments));

	segments[0] = (struct safefetch_segment){ USER, 8 };
	segments[1] = (struct safefetch_segment){ USER + 7, 8 };
	EXPECT_TRUE(safefetch_cache_can_elide(self->cache, 0, segments + 2, 0, ~0UL));
	EXPECT_TRUE(safefetch_cache_can_elide(self->cache, 0, segments + 1, 1, ~0UL));
	EXPECT_FALSE(safefetch_cache_can_elide(self->cache, 0, segments, 2, ~0UL));
}

/* The guards do fire, when C breaks a promise. */

TEST_SIGNAL(a_short_destination_is_caught, SIGSEGV)
{
	struct safefetch_cache *cache = safefetch_cache_new(SAFEFETCH_CLASS_CONTROL);

	safefetch_cache_release(cache, true, (struct safefetch_limits){ .threshold = 1 });
	safefetch_cache_fetch(cache, guarded(15), USER, 16, SAFEFETCH_KIND_COPY, 0, 0);
}

TEST_SIGNAL(a_freed_cache_is_caught, SIGSEGV)
{
	struct safefetch_cache *cache = safefetch_cache_new(SAFEFETCH_CLASS_CONTROL);

	safefetch_cache_free(cache);
	safefetch_cache_write(cache, USER, NULL, 1);
}

TEST_HARNESS_MAIN
