// SPDX-License-Identifier: GPL-2.0
/* Call the FFI crate's exports, with every buffer against a guard page. */

#include <assert.h>
#include <kselftest_harness.h>
#include <sys/param.h>

#include "mock.h"

#define BUDGET		(1 << 20)
#define PARAMS(...)	__VA_ARGS__
#define IN_TASK		PARAMS(&task, false)
#define IN_INTERRUPT	PARAMS(&task, ~SAFEFETCH_PROBE)

static struct safefetch_task task;

/* What the scope has seen of each user byte, or POISON. */
static u8 seen[USER_SIZE];

enum how { COPY, CONTROL, ITER, STRING, PINNABLE };

static void set(enum safefetch_param param, u32 value)
{
	safefetch_params[param] = value;
	safefetch_params[SAFEFETCH_GENERATION]++;
}

static long count(const char *name)
{
	for (u32 counter = 0; safefetch_counter_name(counter); counter++)
		if (!strcmp(name, safefetch_counter_name(counter)))
			return mock.counts[counter];
	abort();
}

/* As the exit from one system call and the entry to the next do. */
static void new_scope(void)
{
	task.state &= ~SAFEFETCH_OPEN;
	if (task.state)
		safefetch_scope_close(IN_TASK);
	task.state = SAFEFETCH_OPEN;
	memset(seen, POISON, sizeof(seen));
}

static void boot(void)
{
	set(SAFEFETCH_ENABLED, true);
	set(SAFEFETCH_COMPARE, true);
	set(SAFEFETCH_TREE_THRESHOLD, 31);
	set(SAFEFETCH_DATA_BUFFER, PAGE);
	set(SAFEFETCH_META_BUFFER, PAGE);
	set(SAFEFETCH_CONTROL_BUDGET, BUDGET);
	set(SAFEFETCH_BULK_BUDGET, BUDGET);
	set(SAFEFETCH_ITER_BUDGET, BUDGET);
	set(SAFEFETCH_COPY_BUDGET, BUDGET);
	set(SAFEFETCH_USER_PERCENT, 100);
	set(SAFEFETCH_TOTAL_PERCENT, 100);
	set(SAFEFETCH_ELIDE, true);
	set(SAFEFETCH_PIN, true);
	set(SAFEFETCH_PIN_MIN, PAGE);
	mock.racing = true;
	new_scope();
}

FIXTURE(ffi) {
};

FIXTURE_VARIANT(ffi) {
	bool guard_before;
};

FIXTURE_VARIANT_ADD(ffi, guard_after) { false };
FIXTURE_VARIANT_ADD(ffi, guard_before) { true };

FIXTURE_SETUP(ffi)
{
	mock.guard_before = variant->guard_before;
	boot();
}

FIXTURE_TEARDOWN(ffi)
{
	safefetch_scope_exit(IN_TASK);
	EXPECT_EQ(NULL, task.workspace);
	EXPECT_FALSE(task.busy);
	EXPECT_EQ(0, mock.live);
	EXPECT_EQ(0, mock.pins);
	EXPECT_EQ(0, mock.frozen);
	EXPECT_EQ(0, mock.charged);
}

/* Returns the number of bytes that arrived, or for a string that faults none. */
static size_t call(enum how how, void *to, size_t n, u64 from)
{
	s64 len;

	switch (how) {
	case COPY:
		return n - safefetch_scope_copy(to, n, from, IN_TASK);
	case CONTROL:
		return n - safefetch_scope_control(to, n, from, IN_TASK);
	case ITER:
		return n - safefetch_scope_iter(to, n, from, IN_TASK);
	case PINNABLE:
		return n - safefetch_scope_pinnable(to, n, from, IN_TASK, to, n);
	default:
		len = safefetch_scope_strncpy(to, n, from, IN_TASK);
		return len < 0 ? 0 : MIN(len + 1, n);
	}
}

/* Fetch into an exact buffer, and check the bytes against what the scope has seen. */
static size_t fetch(struct __test_metadata *_metadata, size_t offset, size_t n, enum how how)
{
	u8 *to = guarded(n);
	size_t done = call(how, to, n, USER + offset);

	ASSERT_LE(done, n);
	for (size_t i = 0; i < done; i++) {
		ASSERT_NE(POISON, to[i]);
		ASSERT_TRUE(seen[offset + i] == POISON || seen[offset + i] == to[i]);
		seen[offset + i] = to[i];
	}
	if (how == PINNABLE && n == PAGE)
		put_page(to);
	else
		guarded_free(to, n);
	return done;
}

/* Zeros are written without a source, as clear_user() does. */
static void write_through(size_t offset, size_t n, u8 value)
{
	u8 *from = memset(guarded(n), value, n);

	safefetch_scope_will_write(USER + offset, n, IN_TASK);
	memset(mock.user + offset, value, n);
	safefetch_scope_wrote(USER + offset, value ? from : NULL, n, IN_TASK);
	for (size_t i = offset; i < offset + n; i++)
		if (seen[i] != POISON)
			seen[i] = value;
	guarded_free(from, n);
}

static bool is_sound(void)
{
	return safefetch_scope_check(SAFEFETCH_CORRUPT_NOTHING, 0, IN_TASK).sound;
}

static void random_scope(void)
{
	new_scope();
	set(SAFEFETCH_TREE_THRESHOLD, random() % 20);
	set(SAFEFETCH_DATA_BUFFER, 512 << random() % 5);
	set(SAFEFETCH_META_BUFFER, 512 << random() % 5);
	set(SAFEFETCH_COPY_BUDGET, random() % 3 ? BUDGET : 0);
	set(SAFEFETCH_STRICT, random() % 4 == 0);
	set(SAFEFETCH_DETECT, random() % 4 == 0);
	set(SAFEFETCH_SNAPSHOT, random() % 3 == 0);
	set(SAFEFETCH_SNAPSHOT_MIN, random() % 2 ? 1 : PAGE);
	mock.racing = random() % 2;
	mock.allocs_left = random() % 2 ? -1 : random() % 10;
	for (size_t i = 0; i < USER_SIZE; i++)
		mock.user[i] = random() % 128;
}

TEST_F(ffi, random_calls)
{
	static const char *const wanted[] = {
		"hits", "partial_hits", "conversions", "iter_pinned", "pins_ended",
		"write_throughs", "streamed_budget", "refused_nomem", "refused_changed", "refused_poisoned",
		"snapshots", "snapshot_declined_atomic", "snapshot_declined_locked",
		"snapshot_declined_mapping", "snapshot_declined_absent", "snapshot_declined_pinned",
		"snapshot_declined_shared", "snapshot_declined_no_room", "snapshot_declined_changed",
		"snapshot_declined_movable",
	};

	for (int step = 0; step < 20000; step++) {
		size_t n = random() % (random() % 8 ? 40 : 2 * PAGE);
		size_t offset = random() % (USER_SIZE - 2 * PAGE);

		if (step % 50 == 0)
			random_scope();
		mock.fault = random() % 4 ? USER_SIZE : offset + random() % (n + 1);
		if (random() % 6 == 0)
			write_through(offset, n, random() % 2);
		else if (random() % 8 == 0)
			fetch(_metadata, offset, PAGE, PINNABLE);
		else
			fetch(_metadata, offset, n, random() % (PINNABLE + 1));
		ASSERT_TRUE(is_sound());
	}
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		EXPECT_GT(count(wanted[i]), 0)
			TH_LOG("%s never happened", wanted[i]);
	}
	EXPECT_GT(mock.replayed, 0);
}

TEST_F(ffi, a_read_ends_at_each_fault)
{
	for (size_t fault = 0; fault < 3 * PAGE; fault += fault < 70 ? 1 : 97) {
		const size_t n = fault < 70 ? 70 : 3 * PAGE;

		new_scope();
		mock.fault = fault;
		ASSERT_EQ(fault, fetch(_metadata, 0, n, COPY));
		ASSERT_EQ(fault, fetch(_metadata, 0, n, COPY));
		mock.fault = 0;
		ASSERT_EQ(0, fetch(_metadata, 0, n, COPY));
	}
}

TEST_F(ffi, each_allocation_fails)
{
	long allowed = 0;

	set(SAFEFETCH_STRICT, true);
	for (size_t done = 0; done < USER_SIZE / 2; allowed++) {
		safefetch_scope_exit(IN_TASK);
		ASSERT_EQ(0, mock.live);
		new_scope();
		mock.allocs_left = allowed;
		done = 0;
		for (size_t offset = 0; offset < USER_SIZE; offset += 128)
			done += fetch(_metadata, offset, 64, COPY);
		ASSERT_TRUE(is_sound());
		ASSERT_EQ(done < USER_SIZE / 2, !!(task.state & SAFEFETCH_REFUSED));
	}
	EXPECT_GT(allowed, 4);
}

TEST_F(ffi, results_are_those_of_the_primitives)
{
	char *to = guarded(8);

	mock.racing = false;
	mock.fault = 24;
	memcpy(mock.user, "abc\0\0\0\0\0\0\0\0\0unterminated", 24);
	/* The first round reads, and the second replays. */
	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(3, safefetch_scope_strncpy(to, 8, USER, IN_TASK));
		EXPECT_STREQ("abc", to);
		EXPECT_EQ(0, safefetch_scope_strncpy(to, 8, USER + 3, IN_TASK));
		EXPECT_EQ(3, safefetch_scope_strncpy(to, 3, USER, IN_TASK));
		EXPECT_EQ(8, safefetch_scope_strncpy(to, 8, USER + 16, IN_TASK));
		EXPECT_EQ(-EFAULT, safefetch_scope_strncpy(to, 8, USER + 17, IN_TASK));

		EXPECT_EQ(4, safefetch_scope_strnlen(NULL, 4, USER, IN_TASK));
		EXPECT_EQ(9, safefetch_scope_strnlen(NULL, 8, USER + 12, IN_TASK));
		EXPECT_EQ(0, safefetch_scope_strnlen(NULL, PAGE, USER + 12, IN_TASK));

		EXPECT_EQ(1, safefetch_scope_zeros(NULL, 9, USER + 3, IN_TASK));
		EXPECT_EQ(0, safefetch_scope_zeros(NULL, PAGE, USER + 3, IN_TASK));
		EXPECT_EQ(-EFAULT, safefetch_scope_zeros(NULL, 1, USER + 24, IN_TASK));

		for (size_t size = 1; size <= 8; size *= 2) {
			struct safefetch_word word = safefetch_scope_word(USER + 12, size, IN_TASK);

			EXPECT_EQ(0, word.error);
			EXPECT_EQ(0, memcmp(&word.value, "untermin", size));
			EXPECT_EQ(0, word.value >> (8 * size - 1));
			word = safefetch_scope_word(USER + 25 - size, size, IN_TASK);
			EXPECT_EQ(-EFAULT, word.error);
			EXPECT_EQ(0, word.value);
		}
	}
}

TEST_F(ffi, no_user_byte_outlives_its_scope)
{
	static const char secret[] = "\x5a\x5a\x5a";
	size_t size;

	mock.racing = false;
	memset(mock.user, secret[0], USER_SIZE);
	fetch(_metadata, 0, 8, COPY);
	size = mock.last_size;
	ASSERT_NE(NULL, memmem(task.workspace, size, secret, strlen(secret)));

	/* The mock checks what is freed. A short string reads ahead of its end. */
	mock.user[4] = 0;
	for (size_t n = 1; n < USER_SIZE; n += 1 + n / 8) {
		for (enum how how = COPY; how <= STRING; how++) {
			fetch(_metadata, 0, n, how);
			new_scope();
			ASSERT_EQ(1, mock.live);
			ASSERT_EQ(NULL, memmem(task.workspace, size, secret, strlen(secret)));
		}
	}
}

/* None of these may reach the workspace, which the interrupted fetch is changing. */
static void reenter(void)
{
	u64 word = 0;

	assert(task.busy);
	assert(!safefetch_scope_copy(&word, 8, USER + PAGE, IN_TASK));
	assert(safefetch_scope_peek(&word, 8, USER, false, false, IN_INTERRUPT).status ==
	       SAFEFETCH_NO_SCOPE);
	assert(safefetch_scope_approve(&word, 8, USER, false, mock.user, 8, IN_TASK).status ==
	       SAFEFETCH_NO_SCOPE);
	safefetch_scope_wrote(USER, NULL, 8, IN_TASK);
	assert(task.busy);
}

TEST_F(ffi, there_is_one_guard)
{
	/* The first scope has no workspace yet, and the second takes the quick path. */
	for (int scope = 1; scope <= 2; scope++) {
		new_scope();
		mock.under_read = reenter;
		EXPECT_EQ(8, fetch(_metadata, 0, 8, COPY));
		EXPECT_FALSE(task.busy);
		EXPECT_EQ(scope, count("skipped_busy"));
		EXPECT_EQ(scope, count("bpf_untied_busy"));
		EXPECT_EQ(0, count("write_throughs"));
		EXPECT_EQ(8, safefetch_scope_check(SAFEFETCH_CORRUPT_NOTHING, 0, IN_TASK).bytes);
	}
}

TEST_F(ffi, an_interrupt_only_peeks)
{
	u8 *to = guarded(64);
	long live;

	EXPECT_EQ(0, safefetch_scope_copy(to, 64, USER, IN_INTERRUPT));
	EXPECT_EQ(1, count("skipped_interrupt"));
	EXPECT_EQ(NULL, task.workspace);

	set(SAFEFETCH_MONITOR, true);
	safefetch_scope_admit_tracers(true, IN_TASK);
	live = mock.live;
	ASSERT_EQ(64, safefetch_scope_peek(to, 64, USER, false, false, IN_INTERRUPT).done);
	EXPECT_EQ(live, mock.live);
	memcpy(seen, to, 64);
	safefetch_scope_start(IN_TASK);
	EXPECT_EQ(128, fetch(_metadata, 0, 128, COPY));
}

TEST_F(ffi, a_page_is_pinned_only_if_its_sink_allows_it)
{
	EXPECT_EQ(PAGE, fetch(_metadata, 0, PAGE, ITER));
	EXPECT_EQ(PAGE - 1, fetch(_metadata, PAGE, PAGE - 1, PINNABLE));
	EXPECT_EQ(0, safefetch_scope_pinnable(guarded(PAGE), PAGE, USER + 4 * PAGE, IN_TASK,
					      guarded(PAGE), PAGE));
	EXPECT_EQ(0, mock.pins);

	/* From here on the page is read-only, and only the pin keeps it mapped. */
	EXPECT_EQ(PAGE, fetch(_metadata, 2 * PAGE, PAGE, PINNABLE));
	EXPECT_EQ(1, mock.pins);
	EXPECT_EQ(3 * PAGE, fetch(_metadata, 0, 3 * PAGE, COPY));
	write_through(2 * PAGE + 8, 8, 1);
	EXPECT_EQ(1, count("pins_ended"));
	new_scope();
	EXPECT_EQ(0, mock.pins);
}

TEST_F(ffi, a_page_that_is_not_filled_is_not_pinned)
{
	mock.fault = PAGE - 1;
	EXPECT_EQ(PAGE - 1, fetch(_metadata, 0, PAGE, PINNABLE));
	EXPECT_EQ(0, mock.pins);
}

TEST_F(ffi, only_the_given_segments_are_read)
{
	struct safefetch_bytes *all = guarded(2 * sizeof(*all));
	static const u32 flags[] = {
		SAFEFETCH_ITER_ELIDED, SAFEFETCH_ITER_ELIDED, SAFEFETCH_ITER_PARTLY_ELIDED
	};

	all[0] = (struct safefetch_bytes){ (void *)USER, 8 };
	all[1] = (struct safefetch_bytes){ (void *)USER + 7, 8 };
	for (size_t n = 0; n <= 2; n++)
		EXPECT_EQ(flags[n], safefetch_scope_elide(all + 2 - n, n, ~0UL, IN_TASK));
}

/* The guards do fire, when C breaks a promise. */

TEST_SIGNAL(a_short_destination_is_caught, SIGSEGV)
{
	boot();
	safefetch_scope_copy(guarded(15), 16, USER, IN_TASK);
}

TEST_SIGNAL(a_freed_workspace_is_caught, SIGSEGV)
{
	struct safefetch_task before;

	boot();
	safefetch_scope_word(USER, 8, IN_TASK);
	before = task;
	safefetch_scope_exit(IN_TASK);
	task = before;
	safefetch_scope_word(USER, 8, IN_TASK);
}

TEST_HARNESS_MAIN
