// SPDX-License-Identifier: GPL-2.0
/* The table of read primitives. */

#include "readers.h"

#include <kunit/test-bug.h>
#include <linux/compat.h>
#include <linux/skbuff.h>

static size_t plain(void *to, const void __user *from, size_t n)
{
	return n - copy_from_user(to, from, n);
}

static size_t unchecked(void *to, const void __user *from, size_t n)
{
	return n - __copy_from_user(to, from, n);
}

static size_t inatomic(void *to, const void __user *from, size_t n)
{
	pagefault_disable();
	n -= __copy_from_user_inatomic(to, from, n);
	pagefault_enable();
	return n;
}

static size_t nontemporal(void *to, const void __user *from, size_t n)
{
	return n - copy_from_user_inatomic_nontemporal(to, from, n);
}

static size_t structure(void *to, const void __user *from, size_t n)
{
	return copy_struct_from_user(to, n, from, n) ? 0 : n;
}

static size_t string(void *to, const void __user *from, size_t n)
{
	long len = strncpy_from_user(to, from, n);

	if (len < 0)
		return 0;
	memset(to + len, 0, n - len);
	return n;
}

/* A scan that has no destination delivers its result in place of the bytes. */
static size_t deliver(void *to, size_t n, long result)
{
	memcpy_and_pad(to, n, &result, sizeof(result), 0);
	return n;
}

static size_t string_length(void *to, const void __user *from, size_t n)
{
	long len = strnlen_user(from, n);

	return len ? deliver(to, n, min_t(long, len, n + 1)) : 0;
}

static size_t zeroed(void *to, const void __user *from, size_t n)
{
	int result = check_zeroed_user(from, n);

	return result < 0 ? 0 : deliver(to, n, result);
}

static size_t iovecs(void *to, const void __user *from, size_t n)
{
	size_t count = n / sizeof(struct iovec);

	return IS_ERR(iovec_from_user(from, count, count, to, false)) ? 0 : n;
}

#ifdef CONFIG_COMPAT
static size_t compat_iovecs(void *to, const void __user *from, size_t n)
{
	struct compat_iovec *narrow = to;
	size_t count = n / sizeof(*narrow);
	struct iovec *wide = iovec_from_user(from, count, 0, NULL, true);

	if (IS_ERR(wide))
		return 0;
	for (size_t i = 0; i < count; i++) {
		narrow[i].iov_base = ptr_to_compat(wide[i].iov_base);
		narrow[i].iov_len = wide[i].iov_len;
	}
	kfree(wide);
	return n;
}

/* This reads both halves in one block, which the first one's hook must leave open. */
static struct safefetch_word compat_bitmap(const void __user *from, size_t width)
{
	unsigned long word = 0;
	const long error = compat_get_bitmap(&word, from, BITS_PER_LONG);

	return (struct safefetch_word){ error ? 0 : word, error };
}
#endif

static struct safefetch_word word(const void __user *from, size_t width)
{
	struct safefetch_word got;

	got.error = SFT_BY_WIDTH(get_user, got.value, from, width);
	return got;
}

static struct safefetch_word unchecked_word(const void __user *from, size_t width)
{
	struct safefetch_word got;

	got.error = SFT_BY_WIDTH(__get_user, got.value, from, width);
	return got;
}

#define checked_unsafe_get(x, ptr)						\
({										\
	__label__ out;								\
	int __error = -EFAULT;							\
										\
	(x) = 0;								\
	if (user_read_access_begin(ptr, sizeof(*(ptr)))) {			\
		unsafe_get_user(x, ptr, out);					\
		__error = 0;							\
out:										\
		user_read_access_end();						\
	}									\
	__error;								\
})

static struct safefetch_word unsafe_word(const void __user *from, size_t width)
{
	struct safefetch_word got;

	got.error = SFT_BY_WIDTH(checked_unsafe_get, got.value, from, width);
	return got;
}

/* This is a scoped_user_read_access() block. */
#ifdef get_user_inline
static struct safefetch_word inline_word(const void __user *from, size_t width)
{
	struct safefetch_word got;

	got.error = SFT_BY_WIDTH(get_user_inline, got.value, from, width);
	return got;
}
#endif

static struct safefetch_word rust_value(const void __user *from, size_t width)
{
	return sft_rust_read(from);
}

static struct safefetch_word rust_slice(const void __user *from, size_t width)
{
	return sft_rust_read_slice(from);
}

static size_t to_page(void *to, size_t n, struct iov_iter *iter)
{
	return copy_page_from_iter(virt_to_page(to), offset_in_page(to), n, iter);
}

static size_t to_folio_atomic(void *to, size_t n, struct iov_iter *iter)
{
	struct folio *folio = virt_to_folio(to);

#if LINUX_VERSION_MAJOR >= 7
	return copy_folio_from_iter_atomic(folio, offset_in_folio(folio, to), n, iter);
#else
	return copy_page_from_iter_atomic(&folio->page, offset_in_folio(folio, to), n, iter);
#endif
}

#ifdef CONFIG_NET
static size_t checksum(void *to, size_t n, struct iov_iter *iter)
{
	const __wsum seed = (__force __wsum)0x1234;
	__wsum sum = seed;

	if (!csum_and_copy_from_iter_full(to, n, &sum, iter))
		return 0;
	if (csum_fold(sum) != csum_fold(csum_partial(to, n, seed)))
		kunit_fail_current_test("the sum is not that of the bytes");
	return n;
}
#endif

const struct sft_reader sft_readers[] = {
	{ "copy_from_user", .copy = plain },
	{ "__copy_from_user", .copy = unchecked },
	{ "__copy_from_user_inatomic", .copy = inatomic },
	{ "copy_from_user_inatomic_nontemporal", .copy = nontemporal, .coarse = true },
	{ "copy_struct_from_user", .copy = structure },
	{ "get_user u8", .word = word, .width = 1 },
	{ "get_user u16", .word = word, .width = 2 },
	{ "get_user u32", .word = word, .width = 4 },
	{ "get_user u64", .word = word, .width = 8 },
	{ "__get_user u8", .word = unchecked_word, .width = 1 },
	{ "__get_user u16", .word = unchecked_word, .width = 2 },
	{ "__get_user u32", .word = unchecked_word, .width = 4 },
	{ "__get_user u64", .word = unchecked_word, .width = 8 },
	{ "unsafe_get_user u8", .word = unsafe_word, .width = 1 },
	{ "unsafe_get_user u16", .word = unsafe_word, .width = 2 },
	{ "unsafe_get_user u32", .word = unsafe_word, .width = 4 },
	{ "unsafe_get_user u64", .word = unsafe_word, .width = 8 },
#ifdef get_user_inline
	{ "get_user_inline u32", .word = inline_word, .width = 4 },
	{ "get_user_inline u64", .word = inline_word, .width = 8 },
#endif
	{ "strncpy_from_user", .copy = string, .extent = SFT_STRING },
	{ "strnlen_user", .copy = string_length, .extent = SFT_STRING },
	{ "check_zeroed_user", .copy = zeroed, .extent = SFT_ZEROS },
	{ "iovec_from_user", .copy = iovecs },
#ifdef CONFIG_COMPAT
	{ "iovec_from_user compat", .copy = compat_iovecs },
	{ "compat_get_bitmap", .word = compat_bitmap, .width = 8 },
#endif
	{ "copy_from_iter", .iter = copy_from_iter },
	{ "copy_from_iter iovec", .iter = copy_from_iter, .split = true },
	{ "copy_page_from_iter", .iter = to_page },
	{ "copy_folio_from_iter_atomic", .iter = to_folio_atomic, .split = true },
	{ "copy_from_iter_nocache", .iter = copy_from_iter_nocache, .coarse = true },
#ifdef CONFIG_ARCH_HAS_UACCESS_FLUSHCACHE
	{ "_copy_from_iter_flushcache", .iter = _copy_from_iter_flushcache, .coarse = true },
#endif
#ifdef CONFIG_NET
	{ "csum_and_copy_from_iter_full", .iter = checksum },
	{ "csum_and_copy_from_iter_full iovec", .iter = checksum, .split = true },
#endif
	{ "UserSliceReader::read", .word = rust_value, .width = 8 },
	{ "UserSliceReader::read_slice", .word = rust_slice, .width = 8 },
	{}
};

SFT_GENERATOR(sft_each_reader)
{
	const struct sft_reader *reader = prev;

	reader = reader ? reader + 1 : sft_readers;
	if (!reader->name)
		return NULL;
	strscpy(desc, reader->name, KUNIT_PARAM_DESC_SIZE);
	return reader;
}

const struct sft_reader *sft_reader(struct sft *f, const char *name)
{
	const struct sft_reader *reader = sft_readers;

	while (reader->name && strcmp(reader->name, name))
		reader++;
	KUNIT_ASSERT_NOT_NULL_MSG(f->test, reader->name, "no reader is named %s", name);
	return reader;
}

/*
 * @to must be contiguous. Returns the number of bytes delivered, which is zero
 * after any failure of a primitive that gives no count.
 */
size_t sft_call(const struct sft_reader *reader, void *to, const void __user *from, size_t n)
{
	void __user *base = (void __user *)from;
	const struct iovec segments[] = { { base, 3 }, { base + 3, 0 }, { base + 3, n - 3 } };
	struct iov_iter iter = sft_source(from, n);
	size_t done;

	if (reader->copy)
		return reader->copy(to, from, n);
	if (reader->split)
		iov_iter_init(&iter, ITER_SOURCE, segments, ARRAY_SIZE(segments), n);
	if (reader->iter)
		return reader->iter(to, n, &iter);

	for (done = 0; done < n; done += reader->width) {
		struct safefetch_word got = reader->word(from + done, reader->width);

		if (got.error && got.error != -EFAULT)
			kunit_fail_current_test("%s returned %lld", reader->name, got.error);
		if (got.error)
			break;
		memcpy(to + done, &got.value, reader->width);
	}
	return done;
}

/*
 * Have @reader fetch @len bytes, none of which ends its scan, and return whether
 * it got them all. The caller decides whether to sft_freeze() them.
 */
bool sft_read(struct sft *f, const struct sft_reader *reader, size_t at, size_t len)
{
	size_t done;

	if (reader->extent == SFT_ZEROS)
		memset(f->live + at, 0, len);
	done = sft_call(reader, f->got, f->user + at, len);
	if (reader->extent == SFT_ALL)
		sft_verify(f, at, f->got, done);
	sft_check(f);
	return done == len;
}
