// SPDX-License-Identifier: GPL-2.0
/*
 * The raw copies, and the other helpers that every fetch calls. With
 * CONFIG_SAFEFETCH_INLINE the Rust code is compiled into this object, and these
 * are inlined into it.
 */

#include "../../internal.h"

/*
 * Most arguments are a few words, for which a string instruction is slow to
 * start. Move 9 to 32 bytes with @move, as words from both ends that may overlap.
 */
#define move_words(move, n)						\
do {									\
	move(0);							\
	if ((n) > 16) {							\
		move(8);						\
		move((n) - 16);						\
	}								\
	move((n) - 8);							\
} while (0)

__always_inline __flatten
void safefetch_copy(void *to, const void *from, size_t n)
{
#define copy_word(offset) __builtin_memcpy(to + (offset), from + (offset), 8)
	if (n > 8 && n <= 32) {
		move_words(copy_word, n);
	} else if (n == 8) {
		copy_word(0);
	} else if (n == 4) {
		__builtin_memcpy(to, from, 4);
	} else if (n < 128) {
		__builtin_memcpy(to, from, n);
	} else {
		/* Without FSRM, memcpy() would be a loop at any size. */
		copy_word(n - 8);
		n /= 8;
		asm volatile("rep movsq" : "+D" (to), "+S" (from), "+c" (n) : : "memory");
	}
}

/* A bad page is touched no more often than by the primitive itself, or twice. */
__always_inline __flatten
size_t safefetch_read_user(void *to, u64 from, size_t n)
{
	const void __user *src = mask_user_address((const void __user *)from);

#define read_as(type, offset) \
	unsafe_get_user(*(type *)(to + (offset)), (type __user *)(src + (offset)), fault)
#define read_word(offset) read_as(u64, offset)
	while (n <= 32 && (n >= 8 || n == 4 || n == 2)) {
		/* Like get_user(), read a lone word in one access, so that it cannot tear. */
		__uaccess_begin();
		if (n > 8)
			move_words(read_word, n);
		else if (n == 8)
			read_word(0);
		else if (n == 4)
			read_as(u32, 0);
		else
			read_as(u16, 0);
		user_access_end();
		return n;
fault:
		user_access_end();
		/* If there are two pages, the first may be good. */
		if (n <= PAGE_SIZE - from % PAGE_SIZE)
			return 0;
		n = PAGE_SIZE - from % PAGE_SIZE;
	}
	return n - copy_user_generic(to, (__force const void *)src, n);
}

__always_inline __flatten
size_t safefetch_read_through(void *to, u64 from, size_t n, void *cache)
{
	n = safefetch_read_user(cache, from, n);
	safefetch_copy(to, cache, n);
	return n;
}

#ifdef CONFIG_SAFEFETCH_STATS
__always_inline void safefetch_count(u32 counter)
{
	if (counter < SAFEFETCH_NR_COUNTERS)
		safefetch_add(counter, 1);
}

__always_inline void safefetch_count_fetch(size_t bytes)
{
	safefetch_add(SAFEFETCH_FETCHES, 1);
	safefetch_add(SAFEFETCH_BYTES, bytes);
}
#endif
