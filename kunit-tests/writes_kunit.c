// SPDX-License-Identifier: GPL-2.0
/* The call's own writes go through to the cache. */

#include "readers.h"

#include <linux/socket.h>
#include <net/checksum.h>

static size_t plain(void __user *to, const void *from, size_t n)
{
	return n - copy_to_user(to, from, n);
}

static size_t unchecked(void __user *to, const void *from, size_t n)
{
	return n - __copy_to_user(to, from, n);
}

static size_t inatomic(void __user *to, const void *from, size_t n)
{
	pagefault_disable();
	n -= __copy_to_user_inatomic(to, from, n);
	pagefault_enable();
	return n;
}

static size_t nofault(void __user *to, const void *from, size_t n)
{
	return copy_to_user_nofault(to, from, n) ? 0 : n;
}

static size_t clear(void __user *to, const void *from, size_t n)
{
	return n - clear_user(to, n);
}

static size_t unchecked_clear(void __user *to, const void *from, size_t n)
{
	return n - __clear_user(to, n);
}

static size_t checksum(void __user *to, const void *from, size_t n)
{
	return csum_and_copy_to_user(from, to, n) ? n : 0;
}

#ifdef CONFIG_ARCH_HAS_COPY_MC
static size_t machine_check(void __user *to, const void *from, size_t n)
{
	return n - copy_mc_to_user(to, from, n);
}
#endif

#ifdef CONFIG_NET
static size_t control_message(void __user *to, const void *from, size_t n)
{
	const struct cmsghdr *header = from;
	struct msghdr msg = {
		.msg_control_user = to,
		.msg_control_is_user = true,
		.msg_controllen = n,
	};

	return put_cmsg(&msg, header->cmsg_level, header->cmsg_type, n - sizeof(*header),
			CMSG_DATA(header)) ? 0 : n;
}
#endif

static size_t unsafe_copy(void __user *to, const void *from, size_t n)
{
	size_t done = 0;

	if (!user_write_access_begin(to, n))
		return 0;
	unsafe_copy_to_user(to, from, n, out);
	done = n;
out:
	user_write_access_end();
	return done;
}

/* Each size in turn, in one block. Most writes are hooked for only some of these. */
static size_t unsafe_words(void __user *to, const void *from, size_t n)
{
	size_t done = 0;

	if (!user_write_access_begin(to, n))
		return 0;
#define put_as(type, at) unsafe_put_user(*(type *)(from + (at)), (type __user *)(to + (at)), out)
	for (; done < n; done += 8) {
		if (done % 16) {
			put_as(u64, done);
			continue;
		}
		put_as(u8, done);
		put_as(u8, done + 1);
		put_as(u16, done + 2);
		put_as(u32, done + 4);
	}
out:
	user_write_access_end();
	return done;
}

static bool word(void __user *to, u64 value, size_t width)
{
	return !SFT_BY_WIDTH(put_user, value, to, width);
}

static bool unchecked_word(void __user *to, u64 value, size_t width)
{
	return !SFT_BY_WIDTH(__put_user, value, to, width);
}

#ifdef put_user_inline
static bool inline_word(void __user *to, u64 value, size_t width)
{
	return !SFT_BY_WIDTH(put_user_inline, value, to, width);
}
#endif

static bool rust_value(void __user *to, u64 value, size_t width)
{
	return sft_rust_write(to, value);
}

static size_t from_page(const void *from, size_t n, struct iov_iter *iter)
{
	return copy_page_to_iter(virt_to_page(from), offset_in_page(from), n, iter);
}

static size_t from_page_nofault(const void *from, size_t n, struct iov_iter *iter)
{
	return copy_page_to_iter_nofault(virt_to_page(from), offset_in_page(from), n, iter);
}

static size_t zero_iter(const void *from, size_t n, struct iov_iter *iter)
{
	return iov_iter_zero(n, iter);
}

/*
 * Like struct sft_reader. An @unchecked writer leaves access_ok() to its caller.
 * An @unannounced one tells the cache of its write only afterwards.
 */
static const struct writer {
	const char *name;
	size_t (*copy)(void __user *to, const void *from, size_t n);
	bool (*word)(void __user *to, u64 value, size_t width);
	size_t (*iter)(const void *from, size_t n, struct iov_iter *iter);
	size_t width;
	bool zeros, unchecked, unannounced;
} writers[] = {
	{ "copy_to_user", .copy = plain },
	{ "__copy_to_user", .copy = unchecked, .unchecked = true },
	{ "__copy_to_user_inatomic", .copy = inatomic, .unchecked = true },
	{ "copy_to_user_nofault", .copy = nofault },
	{ "clear_user", .copy = clear, .zeros = true },
	{ "__clear_user", .copy = unchecked_clear, .zeros = true, .unchecked = true },
	/* With KASAN, this is the generic one, which calls copy_to_user(). */
	{ "csum_and_copy_to_user", .copy = checksum,
	  .unannounced = !IS_ENABLED(CONFIG_GENERIC_CSUM) },
#ifdef CONFIG_ARCH_HAS_COPY_MC
	{ "copy_mc_to_user", .copy = machine_check, .unchecked = true, .unannounced = true },
	{ "_copy_mc_to_iter", .iter = _copy_mc_to_iter, .unannounced = true },
#endif
#ifdef CONFIG_NET
	{ "put_cmsg", .copy = control_message },
#endif
	{ "unsafe_copy_to_user", .copy = unsafe_copy },
	{ "unsafe_put_user", .copy = unsafe_words },
	{ "put_user u8", .word = word, .width = 1 },
	{ "put_user u16", .word = word, .width = 2 },
	{ "put_user u32", .word = word, .width = 4 },
	{ "put_user u64", .word = word, .width = 8 },
	{ "__put_user u8", .word = unchecked_word, .width = 1, .unchecked = true },
	{ "__put_user u16", .word = unchecked_word, .width = 2, .unchecked = true },
	{ "__put_user u32", .word = unchecked_word, .width = 4, .unchecked = true },
	{ "__put_user u64", .word = unchecked_word, .width = 8, .unchecked = true },
#ifdef put_user_inline
	{ "put_user_inline u32", .word = inline_word, .width = 4 },
	{ "put_user_inline u64", .word = inline_word, .width = 8 },
#endif
	{ "copy_to_iter", .iter = copy_to_iter },
	{ "copy_page_to_iter", .iter = from_page },
	{ "copy_page_to_iter_nofault", .iter = from_page_nofault },
	{ "iov_iter_zero", .iter = zero_iter, .zeros = true },
	{ "UserSliceWriter::write", .word = rust_value, .width = 8 },
};
KUNIT_ARRAY_PARAM_DESC(writer, writers, name);

/* Returns @n bytes that every writer can write, and that sft_change() does not. */
static const u8 *payload(struct sft *f, size_t n)
{
	const struct writer *writer = f->test->param_value;
	u8 *bytes = page_address(sft_alloc_pages(f, n));

	for (size_t i = 0; i < n; i++)
		bytes[i] = writer->zeros ? 0 : 0x80 | i % 113;
	if (!writer->zeros)
		((struct cmsghdr *)bytes)->cmsg_len = n;
	return bytes;
}

/* @n is a multiple of 8, and more than a struct cmsghdr. Returns the bytes written. */
static size_t call(struct sft *f, void __user *to, const u8 *from, size_t n)
{
	const struct writer *writer = f->test->param_value;
	struct iov_iter iter;
	size_t done;

	if (writer->copy)
		return writer->copy(to, from, n);
	if (writer->iter) {
		iov_iter_ubuf(&iter, ITER_DEST, to, n);
		return writer->iter(from, n, &iter);
	}
	for (done = 0; done < n; done += writer->width) {
		u64 value = 0;

		memcpy(&value, from + done, writer->width);
		if (!writer->word(to + done, value, writer->width))
			break;
	}
	return done;
}

/* Write @n bytes at @at, and tell the model that those which are cached have changed. */
static void write_calmly(struct sft *f, size_t at, size_t n)
{
	const u8 *bytes = payload(f, n);

	sft_mark(f);
	KUNIT_ASSERT_EQ(f->test, call(f, f->user + at, bytes, n), n);
	KUNIT_ASSERT_FALSE(f->test, memcmp(f->live + at, bytes, n));
	SFT_EXPECT_COUNTED(f, "memory_bytes", 0);
	memcpy(f->frozen + at, bytes, n);
	sft_check(f);
}

static void write_through(struct sft *f, size_t at, size_t n)
{
	write_calmly(f, at, n);
	sft_change(f);
}

static void write_inside_a_range(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	sft_fetch(f, 100, 100);
	write_through(f, 121, 40);
	KUNIT_EXPECT_GT(test, sft_counted(f, "write_throughs"), 0);
	sft_fetch(f, 100, 100);
}

/* Ranges straddle both ends of the write. The gaps between them are not recorded. */
static void write_over_ranges_and_gaps(struct kunit *test)
{
	struct sft *f = test->priv;

	for (int tree = 0; tree <= 1; tree++) {
		sft_set(f, "tree_threshold", tree ? "0" : "63");
		sft_open(f);
		for (size_t at = 90; at < 400; at += 37)
			sft_fetch(f, at, 21);
		write_through(f, 101, 256);
		sft_fetch(f, 0, 2 * PAGE_SIZE);

		/* Now the bytes are in several buffers. */
		write_through(f, 3, PAGE_SIZE + 512);
		sft_fetch(f, 0, 3 * PAGE_SIZE);
	}
}

static void write_records_nothing(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	write_through(f, 64, 32);
	sft_fetch(f, 56, 8);
	sft_fetch(f, 96, 8);
	write_through(f, 64, 32);
	SFT_EXPECT_COUNTED(f, "write_throughs", 0);
	sft_fetch(f, 0, 128);
}

/*
 * A write runs from cached bytes into others, whose page has gone. Nothing races
 * for the former, so the cache must agree with memory however much was written.
 */
static void partial_write(struct kunit *test)
{
	struct sft *f = test->priv;
	const size_t good = 44, len = 96, at = PAGE_SIZE - good;
	const u8 *bytes = payload(f, len);
	size_t stock = call(f, f->user + f->size - good, bytes, len);

	KUNIT_ASSERT_LE(test, stock, good);
	sft_open(f);
	sft_fetch(f, at, len);
	memcpy(f->live + at, f->frozen + at, good);
	sft_mmap(f, f->user + PAGE_SIZE, PAGE_SIZE, PROT_NONE);

	KUNIT_EXPECT_EQ(test, call(f, f->user + at, bytes, len), stock);
	memcpy(f->frozen + at, f->live + at, good);
	sft_mmap(f, f->user + PAGE_SIZE, PAGE_SIZE, PROT_READ);
	sft_change(f);
	sft_fetch(f, at, len);
}

static void failed_write_changes_nothing(struct kunit *test)
{
	const struct writer *writer = test->param_value;
	struct sft *f = test->priv;
	const u8 *bytes = payload(f, 32);

	sft_open(f);
	sft_fetch(f, 0, 32);
	sft_mmap(f, f->user, PAGE_SIZE, PROT_READ);
	KUNIT_EXPECT_EQ(test, call(f, f->user, bytes, 32), 0);

	if (!writer->unchecked) {
		memset(f->got, 0x55, 32);
		KUNIT_EXPECT_EQ(test, call(f, (void __force __user *)f->got, bytes, 32), 0);
		KUNIT_EXPECT_NULL(test, memchr_inv(f->got, 0x55, 32));
	}
	sft_fetch(f, 0, 32);
}

/* Begin a scope that has only fingerprints of the first three pages. */
static void fingerprint(struct sft *f)
{
	sft_open_full(f);
	sft_fetch_calmly(f, 0, 3 * PAGE_SIZE);
	sft_fold(f);
}

/* Inside one block, across two, and over one with both of its neighbours in part. */
static void write_over_fingerprints(struct kunit *test)
{
	static const size_t writes[][2] = {
		{ PAGE_SIZE + 121, 40 }, { PAGE_SIZE - 13, 40 }, { PAGE_SIZE - 13, PAGE_SIZE + 40 },
	};
	const struct writer *writer = test->param_value;
	struct sft *f = test->priv;

	for (int i = 0; i < ARRAY_SIZE(writes); i++) {
		fingerprint(f);
		write_calmly(f, writes[i][0], writes[i][1]);
		sft_fold(f);
		if (writer->unannounced) {
			sft_expect_changed(f, 0, 3 * PAGE_SIZE);
		} else {
			sft_fetch_calmly(f, 0, 3 * PAGE_SIZE);
			sft_fold(f);
			f->live[PAGE_SIZE + 7]++;
			sft_expect_changed(f, 0, 3 * PAGE_SIZE);
		}
		sft_change(f);
	}
}

static void write_does_not_hide_a_change(struct kunit *test)
{
	struct sft *f = test->priv;

	fingerprint(f);
	f->live[PAGE_SIZE + 7]++;
	write_calmly(f, PAGE_SIZE + 121, 40);
	sft_expect_changed(f, PAGE_SIZE, 8);
}

static struct kunit_case writes_cases[] = {
	KUNIT_CASE_PARAM(write_inside_a_range, writer_gen_params),
	KUNIT_CASE_PARAM(write_over_ranges_and_gaps, writer_gen_params),
	KUNIT_CASE_PARAM(write_records_nothing, writer_gen_params),
	KUNIT_CASE_PARAM(partial_write, writer_gen_params),
	KUNIT_CASE_PARAM(failed_write_changes_nothing, writer_gen_params),
	KUNIT_CASE_PARAM(write_over_fingerprints, writer_gen_params),
	KUNIT_CASE_PARAM(write_does_not_hide_a_change, writer_gen_params),
	{}
};
SFT_SUITE(writes);
