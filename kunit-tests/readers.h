/* SPDX-License-Identifier: GPL-2.0 */
/* Every read primitive, behind one interface. */
#ifndef _SAFEFETCH_KUNIT_READERS_H
#define _SAFEFETCH_KUNIT_READERS_H

#include "fixture.h"

/* Every reader takes any multiple of this length, up to 8 KiB. */
#define SFT_UNIT	sizeof(struct iovec)

enum sft_extent {
	SFT_ALL,	/* reads every byte */
	SFT_STRING,	/* stops after a NUL */
	SFT_ZEROS,	/* stops after any other byte */
};

/**
 * struct sft_reader - a read primitive
 * @name: what it is called in the results
 * @copy: one of three ways to call it: on a buffer,
 * @word: on each @width bytes in turn,
 * @iter: or on an iterator
 * @width: for @word
 * @split: for @iter: make it of three segments, not of one buffer
 * @extent: how far it reads
 * @coarse: without SafeFetch, it may stop up to a word before a fault
 */
struct sft_reader {
	const char *name;
	size_t (*copy)(void *to, const void __user *from, size_t n);
	struct safefetch_word (*word)(const void __user *from, size_t width);
	size_t (*iter)(void *to, size_t n, struct iov_iter *iter);
	size_t width;
	bool split;
	enum sft_extent extent;
	bool coarse;
};

/* Ends with an entry that has no name. */
extern const struct sft_reader sft_readers[];

SFT_GENERATOR(sft_each_reader);
const struct sft_reader *sft_reader(struct sft *f, const char *name);
size_t sft_call(const struct sft_reader *reader, void *to, const void __user *from, size_t n);
bool sft_read(struct sft *f, const struct sft_reader *reader, size_t at, size_t len);

/* Apply get_user(), put_user() or one of their variants to @width bytes. */
#define SFT_BY_WIDTH(access, value, addr, width)			\
	((width) == 1 ? access(value, (u8 __user *)(addr)) :		\
	 (width) == 2 ? access(value, (u16 __user *)(addr)) :		\
	 (width) == 4 ? access(value, (u32 __user *)(addr)) :		\
			access(value, (u64 __user *)(addr)))

/* user_slice.rs */
struct safefetch_word sft_rust_read(const void __user *from);
struct safefetch_word sft_rust_read_slice(const void __user *from);
struct safefetch_word sft_rust_read_fresh(const void __user *from);
bool sft_rust_write(void __user *to, u64 value);

#endif /* _SAFEFETCH_KUNIT_READERS_H */
