// SPDX-License-Identifier: GPL-2.0
/* The real core behind the real boundary, with every buffer against a guard page. */

#include <sys/wait.h>
#include <unistd.h>

#include "mock/mock.h"

#define BUDGET			BIT(20)
#define AT(offset)		u64_to_user_ptr(USER + (offset))
#define check(condition)	require(condition, "line %d: %s", __LINE__, #condition)
#define set(name, value)	(safefetch_params.name = (value), safefetch_params.generation++)

enum how { COPY, CONTROL, ITER, STRING, PINNABLE };

/* What the scope has seen of each user byte, or POISON. */
static u8 seen[USER_SIZE];

static long count(const char *name)
{
	u32 counter = 0;

	while (strcmp(name, safefetch_counter_name(counter)))
		check(++counter < SAFEFETCH_NR_COUNTERS);
	return safefetch_stats[counter];
}

static long pins(void)
{
	return safefetch_stats[SAFEFETCH_PINNED_PAGES];
}

static struct safefetch_summary summary(void)
{
	return safefetch_scope_check(SAFEFETCH_CORRUPT_NOTHING, 0, safefetch_current());
}

/* As the exit from one system call and the entry to the next do. */
static void new_scope(void)
{
	safefetch_close();
	safefetch_open();
	memset(seen, POISON, sizeof(seen));
}

static void fault_from_page(size_t page)
{
	mock.unmapped = -BIT(page);
}

/* Returns the number of bytes that arrived, or for a string that faults none. */
static size_t call(enum how how, void *to, size_t n, void __user *from)
{
	struct iovec segment = { from, n };
	struct iov_iter i = { .is_ubuf = true, .count = n, .__iov = &segment };
	long len;

	switch (how) {
	case COPY:
		return n - safefetch_copy_from_user(to, from, n);
	case CONTROL:
		return n - safefetch_scope_control(to, n, (u64)from, safefetch_current());
	case ITER:
		return safefetch_copy_from_iter(to, n, &i);
	case PINNABLE:
		return safefetch_pinnable(&i, safefetch_copy_from_iter(to, n, &i));
	default:
		len = strncpy_from_user(to, from, n);
		return len < 0 ? 0 : min(len + 1, n);
	}
}

/* Fetches into an exact buffer, and checks the bytes against what the scope has seen. */
static size_t fetch(size_t offset, size_t n, enum how how)
{
	u8 *to = guarded(n);
	const size_t done = call(how, to, n, AT(offset));

	check(done <= n);
	for (size_t i = 0; i < done; i++) {
		check(to[i] != POISON);
		check(seen[offset + i] == POISON || seen[offset + i] == to[i]);
		seen[offset + i] = to[i];
	}
	/* The sink is done with its page, which goes with its last pin. */
	if (n && virt_to_page(to)->refs > 1)
		make_read_only(virt_to_page(to));
	guarded_free(to);
	return done;
}

static void write_through(size_t offset, size_t n, u8 value)
{
	u8 *from = memset(guarded(n), value, n);

	n -= value ? safefetch_copy_to_user(AT(offset), from, n) :
		     safefetch_clear_user(AT(offset), n);
	for (size_t i = offset; i < offset + n; i++)
		if (seen[i] != POISON)
			seen[i] = value;
	guarded_free(from);
}

static void random_scope(void)
{
	new_scope();
	set(tree_threshold, draw(20));
	set(data_buffer, 512 << draw(5));
	set(meta_buffer, 512 << draw(5));
	set(copy_budget, draw(3) ? BUDGET : 0);
	set(strict, one_in(4));
	set(detect, one_in(4));
	set(snapshot, one_in(3));
	set(snapshot_min, draw(2) ? 1 : PAGE_SIZE);
	mock.racing = draw(2);
	mock.flaky = one_in(3);
	current->safefetch.test_allocs = draw(2) ? 0 : 1 + draw(10);
	for (size_t i = 0; i < USER_SIZE; i++)
		mock.user[i] = noise();
}

static void random_calls(void)
{
	static const char *const wanted[] = {
		"hits", "partial_hits", "conversions", "iter_pinned", "pins_ended",
		"write_throughs", "streamed_budget", "refused_nomem", "refused_changed",
		"refused_poisoned", "snapshots", "snapshot_declined_atomic",
		"snapshot_declined_locked", "snapshot_declined_mapping", "snapshot_declined_absent",
		"snapshot_declined_pinned", "snapshot_declined_shared", "snapshot_declined_no_room",
		"snapshot_declined_changed", "snapshot_declined_movable",
	};

	for (int step = 0; step < 40000; step++) {
		const size_t n = draw(one_in(8) ? 2 * PAGE_SIZE : 40);
		const size_t near = (1 + draw(USER_PAGES - 2)) * PAGE_SIZE - draw(40);
		const size_t offset = one_in(8) ? near : draw(USER_SIZE - 2 * PAGE_SIZE);

		if (step % 50 == 0)
			random_scope();
		mock.unmapped = one_in(4) ? BIT((offset + draw(n + 1)) / PAGE_SIZE) : 0;
		if (one_in(6))
			write_through(offset, n, draw(2));
		else if (one_in(8))
			fetch(offset, PAGE_SIZE, PINNABLE);
		else
			fetch(offset, n, draw(PINNABLE + 1));
		check(summary().sound);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		require(count(wanted[i]), "%s never happened", wanted[i]);
	check(mock.replayed);
}

static void a_read_ends_at_each_fault(void)
{
	for (size_t good = 0; good < 3 * PAGE_SIZE; good += good < 70 ? 1 : 97) {
		const size_t offset = 3 * PAGE_SIZE - good, n = good + 1 + draw(good + 1);

		new_scope();
		fault_from_page(3);
		check(fetch(offset, n, COPY) == good);
		check(fetch(offset, n, COPY) == good);
		fault_from_page(0);
		check(fetch(offset, n, COPY) == 0);
	}
}

static void each_allocation_fails(void)
{
	u32 allowed = 0;

	set(strict, true);
	for (size_t done = 0; done < USER_SIZE / 2; allowed++) {
		safefetch_task_exit();
		check(!mock.blocks);
		new_scope();
		current->safefetch.test_allocs = allowed + 1;
		done = 0;
		for (size_t offset = 0; offset < USER_SIZE; offset += 128)
			done += fetch(offset, 64, COPY);
		check(summary().sound);
		check(safefetch_refused() == (done < USER_SIZE / 2));
	}
	check(allowed > 4);
}

static void results_are_those_of_the_primitives(void)
{
	const char __user *text = AT(USER_SIZE - 24);
	char *to = guarded(8);

	mock.racing = false;
	memcpy(mock.user + USER_SIZE - 24, "abc\0\0\0\0\0\0\0\0\0unterminated", 24);
	/* The first round reads, and the second replays. */
	for (int round = 0; round < 2; round++) {
		check(strncpy_from_user(to, text, 8) == 3 && !strcmp(to, "abc"));
		check(strncpy_from_user(to, text + 3, 8) == 0);
		check(strncpy_from_user(to, text, 3) == 3);
		check(strncpy_from_user(to, text + 16, 8) == 8);
		check(strncpy_from_user(to, text + 17, 8) == -EFAULT);

		check(safefetch_strnlen_user(text, 4) == 4);
		check(safefetch_strnlen_user(text + 12, 8) == 9);
		check(safefetch_strnlen_user(text + 12, PAGE_SIZE) == 0);

		check(safefetch_check_zeroed_user(text + 3, 9) == 1);
		check(safefetch_check_zeroed_user(text + 3, 21) == 0);
		check(safefetch_check_zeroed_user(AT(-1), 1) == -EFAULT);

		for (size_t size = 1; size <= 8; size *= 2) {
			struct safefetch_word word = safefetch_get_user(text + 12, size);

			check(!word.error && !memcmp(&word.value, "untermin", size));
			check(!(word.value >> (8 * size - 1)));
			word = safefetch_get_user(text + 25 - size, size);
			check(word.error == -EFAULT && !word.value);
		}
	}
}

static bool workspace_holds(const char *secret)
{
	const struct page *page = virt_to_page(current->safefetch.workspace);

	return memmem(page->start, page->size, secret, strlen(secret));
}

static void no_user_byte_outlives_its_scope(void)
{
	mock.racing = false;
	memset(mock.user, 'Z', USER_SIZE);
	fetch(0, 8, COPY);
	check(workspace_holds("ZZZ"));

	/* The mock checks what is freed. A short string reads ahead of its end. */
	mock.user[4] = 0;
	for (size_t n = 1; n < USER_SIZE; n += 1 + n / 8) {
		for (enum how how = COPY; how <= STRING; how++) {
			fetch(0, n, how);
			new_scope();
			check(mock.blocks == 1 && !workspace_holds("ZZZ"));
		}
	}
}

/* None of these may reach the workspace, which the interrupted fetch is changing. */
static void reenter(enum place place)
{
	u64 word = 0;

	if (place != UNDER_READ)
		return;
	mock.meddle = NULL;
	check(current->safefetch.busy);
	check(!safefetch_copy_from_user(&word, AT(PAGE_SIZE), 8));
	check(safefetch_scope_peek(&word, 8, USER, false, false, false,
				   safefetch_in(NMI_OFFSET)).status ==
	      SAFEFETCH_NO_SCOPE);
	check(safefetch_scope_approve(&word, 8, USER, false, mock.user, 8,
				      safefetch_current()).status == SAFEFETCH_NO_SCOPE);
	safefetch_scope_wrote(USER, NULL, 8, safefetch_current());
	check(current->safefetch.busy);
}

static void there_is_one_guard(void)
{
	/* The first scope has no workspace yet, and the second takes the head path. */
	for (int scope = 1; scope <= 2; scope++) {
		new_scope();
		mock.meddle = reenter;
		check(fetch(0, 8, COPY) == 8);
		check(!current->safefetch.busy);
		check(count("skipped_busy") == scope && count("bpf_untied_busy") == scope);
		check(!count("write_throughs") && summary().bytes == 8);
	}
}

static void an_interrupt_only_peeks(void)
{
	u8 *to = guarded(64);

	cpu.preempt_count = NMI_OFFSET;
	check(!safefetch_copy_from_user(to, AT(0), 64));
	check(count("skipped_interrupt") == 1 && !current->safefetch.workspace);

	cpu.preempt_count = 0;
	check(!safefetch_peek(to, AT(PAGE_SIZE), 8) && count("bpf_tied") == 1);
	cpu.preempt_count = NMI_OFFSET;
	check(!safefetch_peek(to, AT(0), 64) && count("bpf_tied") == 2);
	memcpy(seen, to, 64);

	cpu.preempt_count = 0;
	check(fetch(0, 128, COPY) == 128);
}

static void a_page_is_pinned_only_if_its_sink_allows_it(void)
{
	check(fetch(0, PAGE_SIZE, ITER) == PAGE_SIZE);
	check(fetch(PAGE_SIZE, PAGE_SIZE - 1, PINNABLE) == PAGE_SIZE - 1);
	check(!safefetch_scope_pinnable(guarded(PAGE_SIZE), PAGE_SIZE, USER + 4 * PAGE_SIZE, false,
					safefetch_current(), guarded(PAGE_SIZE), PAGE_SIZE));
	check(!pins());

	check(fetch(2 * PAGE_SIZE, PAGE_SIZE, PINNABLE) == PAGE_SIZE && pins() == 1);
	check(fetch(0, 3 * PAGE_SIZE, COPY) == 3 * PAGE_SIZE);
	write_through(2 * PAGE_SIZE + 8, 8, 1);
	check(count("pins_ended") == 1);
	new_scope();
	check(!pins());
}

static void a_page_that_is_not_filled_is_not_pinned(void)
{
	fault_from_page(1);
	check(fetch(1, PAGE_SIZE, PINNABLE) == PAGE_SIZE - 1 && !pins());
}

static void only_the_given_segments_are_read(void)
{
	struct safefetch_bytes *all = guarded(2 * sizeof(*all));

	all[0] = (struct safefetch_bytes){ AT(0), 8 };
	all[1] = (struct safefetch_bytes){ AT(7), 8 };
	for (size_t n = 0; n <= 2; n++) {
		const u32 marks = safefetch_scope_elide(all + 2 - n, n, ~0UL, 0, safefetch_current());

		check((marks == SAFEFETCH_NO_MARKS) == (n < 2));
	}
}

/* Runs @test in a process of its own, and checks that its task leaves nothing behind. */
static void run(const char *name, void (*test)(void))
{
	int status;

	fflush(stdout);
	if (!fork()) {
		mock_boot();
		cpu.accesses_user = true;
		mock.racing = true;
		new_scope();
		test();
		safefetch_task_exit();
		check(!current->safefetch.workspace && !current->safefetch.busy && !mock.blocks);
		check(!pins() && !safefetch_stats[SAFEFETCH_FROZEN_PAGES]);
		check(!current->safefetch.charged && current_user()->refs == 1);
		_exit(0);
	}
	printf("%s %s\n", wait(&status) > 0 && !status ? "ok" : "not ok", name);
}

int main(void)
{
#define RUN(test) run(#test, test)
	RUN(random_calls);
	RUN(a_read_ends_at_each_fault);
	RUN(each_allocation_fails);
	RUN(results_are_those_of_the_primitives);
	RUN(no_user_byte_outlives_its_scope);
	RUN(there_is_one_guard);
	RUN(an_interrupt_only_peeks);
	RUN(a_page_is_pinned_only_if_its_sink_allows_it);
	RUN(a_page_that_is_not_filled_is_not_pinned);
	RUN(only_the_given_segments_are_read);
	return 0;
}
