// SPDX-License-Identifier: GPL-2.0
/*
 * The callers of the hooks. Each trusts a result as far as the kernel's do, and
 * reads every byte that it is told has arrived. Few test a gate, since the core
 * can open any.
 */

#include "hostile.h"

static size_t any_len(void)
{
	switch (draw(4)) {
	case 0:
		return 1 << draw(7);
	case 1:
		return (1 + draw(2)) * PAGE_SIZE;
	case 2:
		return draw(2 * PAGE_SIZE);
	default:
		return draw(80);
	}
}

/* An address that has passed access_ok(), as far as its first byte. */
static void __user *user_addr(void)
{
	const size_t offset = draw(2) ? draw(USER_SIZE) : draw(USER_PAGES + 1) * PAGE_SIZE;

	return u64_to_user_ptr(USER + offset);
}

/* Some primitives leave the check of the address to the hook. */
static void __user *any_addr(void)
{
	return one_in(8) ? u64_to_user_ptr(-draw(2 * PAGE_SIZE)) : user_addr();
}

static void *written(size_t n)
{
	return memset(guarded(n), 'w', n);
}

/* @len is the result of strncpy_from_user(). */
static void use_string(const char *text, long len, long count)
{
	require(len == -EFAULT || (len >= 0 && len <= count), "a string of %ld in %ld", len, count);
	if (len >= 0)
		consume(text, min(len + 1, count));
	if (len >= 0 && len < count)
		require(strlen(text) <= len, "a string has no end");
}

static void call_copy_from_user(void)
{
	const size_t n = any_len();
	void *to = guarded(n);
	const size_t left = safefetch_copy_from_user(to, any_addr(), n);

	memset(to + (n - left), 0, left);
	consume(to, n);
	guarded_free(to);
}

static void call_get_user(void)
{
	const struct safefetch_word word = safefetch_get_user(any_addr(), 1 << draw(4));

	consume(&word, sizeof(word));
	require(!word.error || (word.error == -EFAULT && !word.value), "a bad get_user()");
}

static void call_strncpy_from_user(void)
{
	const long count = 1 + any_len();
	char *to = guarded(count);

	use_string(to, safefetch_strncpy_from_user(to, any_addr(), count), count);
	guarded_free(to);
}

static void call_scans(void)
{
	const long count = 1 + any_len(), len = safefetch_strnlen_user(any_addr(), count);
	const int zeroed = safefetch_check_zeroed_user(any_addr(), count);

	require(len >= 0 && len <= count + 1, "a bad result of strnlen_user()");
	require(zeroed == -EFAULT || zeroed == !!zeroed, "a bad result of check_zeroed_user()");
}

static void call_import_iovec(void)
{
	const size_t n = 1 + draw(12);
	struct iovec *iov = guarded(n * sizeof(*iov));

	if (!safefetch_copy_iovec_from_user(iov, any_addr(), n, draw(2))) {
		reached("a whole iovec array");
		consume(iov, n * sizeof(*iov));
		for (size_t i = 0; i < n; i++)
			require((ssize_t)iov[i].iov_len >= 0, "a segment has a negative length");
	}
	guarded_free(iov);
}

/* A sink's buffer is a slab object, pages of its own, or pages that programs can map. */
static void read_iter(struct iov_iter *i)
{
	const bool pinnable = draw(2);
	const size_t n = pinnable && draw(2) ? PAGE_SIZE : 1 + any_len();
	void *to = guarded(n);
	struct page *page = virt_to_page(to);
	size_t done;

	page->slab = one_in(4);
	page->anon = !page->slab && one_in(3);
	if (pinnable)
		done = safefetch_pinnable(i, safefetch_copy_from_iter(to, n, i));
	else
		done = safefetch_copy_from_iter(to, n, i);
	require(done <= n, "an iterator gave %zu of %zu bytes", done, n);
	require(pinnable || page->refs == 1, "a page is pinned without a promise");
	consume(to, done);
	guarded_free(to);
}

static void call_copy_from_iter(void)
{
	const size_t n = 1 + draw(4);
	struct iovec *iov = guarded(n * sizeof(*iov));
	struct iov_iter i = { .is_ubuf = n == 1, .nr_segs = n, .__iov = iov };

	for (size_t k = 0; k < n; k++) {
		iov[k].iov_base = user_addr();
		iov[k].iov_len = any_len();
		i.count += iov[k].iov_len;
	}
	i.ubuf = iov->iov_base;
	if (can_sleep() && one_in(3)) {
		safefetch_iter_grant(&i);
		safefetch_iter_elide(&i);
		safefetch_hooks_iter(&i);
	}
	for (int reads = 1 + draw(2); reads--;)
		read_iter(&i);
	guarded_free(iov);
}

static void call_writes(void)
{
	void __user *to = user_addr();
	const size_t n = any_len();
	void *from = written(n);
	const u32 word = n;

	require(safefetch_copy_to_user(to, from, n) <= n, "a bad result of copy_to_user()");
	if (draw(2)) {
		require(safefetch_clear_user(to, n) <= n, "a bad result of clear_user()");
	} else {
		const int error = safefetch_put_user(word, to);

		require(!error || error == -EFAULT, "a bad result of put_user()");
	}
	guarded_free(from);
}

static void call_reports(void)
{
	const size_t n = any_len();
	void *from = written(n);

	__safefetch_wrote(user_addr(), from, n);
	__safefetch_unseen_write(user_addr(), n);
	guarded_free(from);
}

static void call_opt_outs(void)
{
	safefetch_fresh(0);
	safefetch_once(0);
	safefetch_resume(safefetch_suspend());
}

static void call_gup_gate(void)
{
	if (__safefetch_approves((u64)any_addr(), any_len()))
		safefetch_refuse_pages();
}

/* As safefetch_detect_pin() does. */
static void call_pin_report(void)
{
	pagefault_disable();
	safefetch_scope_take((u64)any_addr(), any_len(), safefetch_in(safefetch_context()));
	pagefault_enable();
}

/* These are used with any address space loaded, and disable page faults themselves. */
static void call_bpf_probe_read(void)
{
	const size_t n = any_len();
	char *to = guarded(n);
	long len;

	cpu.accesses_user = true;
	if (draw(2)) {
		if (!safefetch_peek(to, any_addr(), n))
			consume(to, n);
	} else {
		len = safefetch_peek_string(to, any_addr(), n);
		require(len <= (long)n, "a string of %ld in %zu", len, n);
		if (n && len >= 0)
			use_string(to, max(len - 1, 0), n);
	}
	guarded_free(to);
}

static void call_bpf_copy_from_user(void)
{
	const size_t n = any_len();
	char *to = guarded(n);

	cpu.accesses_user = true;
	if (draw(2)) {
		use_string(to, safefetch_strncpy_for_bpf(to, any_addr(), n), n);
	} else {
		require(safefetch_copy_for_bpf(to, any_addr(), n) <= n, "a bad result for BPF");
		consume(to, n);
	}
	guarded_free(to);
}

static void call_supervisor(void)
{
	const bool write = one_in(3);
	struct seccomp_notif_read args = { .addr = (u64)any_addr(), .len = 1 + any_len() };
	char *buffer = write ? written(args.len) : guarded(args.len);
	long len;

	cpu.accesses_user = true;
	args.buf = (u64)buffer;
	args.flags = !write && draw(2) ? SECCOMP_READ_FLAG_STRING : 0;
	current->ptrace = draw(2);
	len = supervise(write ? SECCOMP_IOCTL_NOTIF_WRITE : SECCOMP_IOCTL_NOTIF_READ, &args);
	require(len <= (long)args.len, "a supervisor got %ld of %u bytes", len, args.len);
	if (len > 0 && args.flags) {
		reached("a supervisor's string");
		use_string(buffer, len - 1, args.len);
	}
	guarded_free(buffer);
}

static void call_extract_pages(void)
{
	const int n = 1 + draw(3);
	const bool pin = draw(2);
	struct page **pages = guarded(n * sizeof(*pages));
	const int taken = safefetch_approved_pages((u64)any_addr(), any_len(), n, 0, pages, pin);

	for (int i = 0; i < taken; i++)
		consume(page_address(pages[i]), PAGE_SIZE);
	put_pages(pages, taken, pin ? GUP_PIN_COUNTING_BIAS : 1);
	guarded_free(pages);
}

static void call_entry(void)
{
	safefetch_close();
	safefetch_open();
	current->syscall = draw(2) ? draw(64) : -draw(2 * SAFEFETCH_NR_CALLS) % SAFEFETCH_NR_CALLS;
	safefetch_entering(draw(2));
}

static void call_rarities(void)
{
	struct safefetch_summary summary;

	__safefetch_keep();
	safefetch_request_end(safefetch_request_begin());
	safefetch_restart();
	if (one_in(4))
		safefetch_task_exit();
	mock_change_user();
	summary = safefetch_scope_check(draw(6), (u64)any_addr(), safefetch_current());
	consume(&summary.spent, sizeof(summary.spent));
	require(strlen(safefetch_counter_name(draw(2 * SAFEFETCH_NR_COUNTERS))) < 64, "a bad name");
}

const struct caller callers[] = {
	{ call_copy_from_user, ACCESSES_USER },
	{ call_get_user, ACCESSES_USER },
	{ call_strncpy_from_user, ACCESSES_USER },
	{ call_scans, ACCESSES_USER },
	{ call_import_iovec, ACCESSES_USER },
	{ call_copy_from_iter, ACCESSES_USER },
	{ call_copy_from_iter, ACCESSES_USER },
	{ call_copy_from_iter, ACCESSES_USER },
	{ call_writes, ACCESSES_USER },
	{ call_reports, NEEDS_NOTHING },
	{ call_opt_outs, NEEDS_NOTHING },
	{ call_gup_gate, NEEDS_NOTHING },
	{ call_pin_report, ACCESSES_USER },
	{ call_bpf_probe_read, NEEDS_NOTHING },
	{ call_bpf_copy_from_user, SLEEPS },
	{ call_extract_pages, SLEEPS },
	{ call_supervisor, OUTERMOST },
	{ call_entry, OUTERMOST },
	{ call_rarities, OUTERMOST },
};

const size_t nr_callers = ARRAY_SIZE(callers);
