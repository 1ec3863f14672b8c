// SPDX-License-Identifier: GPL-2.0
/*
 * The raw copies, and the other helpers that every fetch calls. With
 * CONFIG_SAFEFETCH_INLINE the hooks and the Rust code are compiled into this
 * object, so that a __flatten hook takes in the head path and these helpers.
 */

#include "../../internal.h"

#include <linux/compat.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/word-at-a-time.h>

/*
 * Most arguments are a few words, for which a string instruction is slow to
 * start. Move 8 to 32 bytes with @move, as words from both ends that may overlap.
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

/* Calls nothing, so that its callers need save no register. */
__always_inline __flatten
void safefetch_copy(void *to, const void *from, size_t n)
{
#define copy_as(type, offset) __builtin_memcpy(to + (offset), from + (offset), sizeof(type))
#define copy_word(offset) copy_as(u64, offset)
	kasan_check_write(to, n);
	if (n >= 8 && n <= 32) {
		move_words(copy_word, n);
	} else if (n == 1) {
		copy_as(u8, 0);
	} else if (n > 32 && n <= 64) {
		copy_as(u64[4], 0);
		copy_as(u64[4], n - 32);
	} else if (n > 64) {
		copy_word(n - 8);
		n /= 8;
		asm volatile("rep movsq" : "+D" (to), "+S" (from), "+c" (n) : : "memory");
	} else if (n >= 4) {
		copy_as(u32, 0);
		copy_as(u32, n - 4);
	} else if (n) {
		copy_as(u16, 0);
		copy_as(u16, n - 2);
	}
}

#define store(type, offset, word) \
	(*(type *)((also ?: to) + (offset)) = *(type *)(to + (offset)) = (word))

/* A bad page is touched no more often than by the primitive itself, or twice. */
__always_inline __flatten size_t safefetch_read_user(void *to, u64 from, size_t n, void *also)
{
	const void __user *src = mask_user_address((const void __user *)from);

#define read_as(type, offset)						\
do {									\
	type word;							\
									\
	raw_unsafe_get_user(word, (type __user *)(src + (offset)), fault); \
	store(type, offset, word);					\
} while (0)
#define read_word(offset) read_as(u64, offset)
	/* Like get_user(), read a lone word in one access, so that it cannot tear. */
	__uaccess_begin();
	if (n > 8 && n <= 32)
		move_words(read_word, n);
	else if (n == 8)
		read_word(0);
	else if (n == 4)
		read_as(u32, 0);
	else if (n == 2)
		read_as(u16, 0);
	else
		goto bytes;
	user_access_end();
	return n;
fault:
	/* If there are two pages, the first may be good. */
	if (n <= PAGE_SIZE - from % PAGE_SIZE)
		goto nothing;
	raw_unsafe_get_user(*(u8 *)to, (u8 __user *)src, nothing);
	n = PAGE_SIZE - from % PAGE_SIZE;
bytes:
	user_access_end();
	kasan_check_write(to, n);
	n -= copy_user_generic(to, (__force const void *)src, n);
	if (also)
		safefetch_copy(also, to, n);
	return n;
nothing:
	user_access_end();
	return 0;
}

__always_inline __flatten size_t safefetch_read_string(void *to, u64 from, size_t n, void *also)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	const void __user *src = masked_user_access_begin((const void __user *)from);
	unsigned long word, zeros, done;

	for (done = 0; done < round_down(n, 8); done += 8) {
		raw_unsafe_get_user(word, (u64 __user *)(src + done), out);
		if (has_zero(word, &zeros, &constants)) {
			zeros = create_zero_mask(zeros);
			store(u64, done, word & zero_bytemask(zeros));
			done += find_zero(zeros) + 1;
			break;
		}
		store(u64, done, word);
	}
out:
	user_access_end();
	return done;
}

/* This must read upwards, so that it meets the guard page before any kernel address. */
__always_inline __flatten int safefetch_differs(const void *bytes, u64 from, size_t n)
{
	const void __user *src;
	u64 difference = 0;

#define compare_as(type, offset)					\
do {									\
	type word;							\
									\
	raw_unsafe_get_user(word, (type __user *)(src + (offset)), fault); \
	difference |= word ^ *(type *)(bytes + (offset));		\
} while (0)
#define compare_word(offset) compare_as(u64, offset)
	src = masked_user_access_begin((const void __user *)from);
	for (; n > 32; n -= 32, src += 32, bytes += 32)
		move_words(compare_word, 32);
	if (n >= 8) {
		move_words(compare_word, n);
	} else if (n >= 4) {
		compare_as(u32, 0);
		compare_as(u32, n - 4);
	} else if (n) {
		compare_as(u8, 0);
		compare_as(u8, n / 2);
		compare_as(u8, n - 1);
	}
	user_access_end();
	return difference != 0;
fault:
	user_access_end();
	return -EFAULT;
}

__always_inline __flatten unsigned int safefetch_current_call(void)
{
	unsigned int nr = syscall_get_nr(current, task_pt_regs(current)) & ~__X32_SYSCALL_BIT;

	if (nr >= SAFEFETCH_COMPAT_BASE || (current->flags & PF_KTHREAD) ||
	    current->safefetch.detached)
		return SAFEFETCH_NR_CALLS;
	nr = array_index_nospec(nr, SAFEFETCH_COMPAT_BASE);
	return in_ia32_syscall() ? nr + SAFEFETCH_COMPAT_BASE : nr;
}

__always_inline __flatten bool safefetch_call_is_exempt(void)
{
	const unsigned int call = safefetch_current_call();

	return arch_test_bit(call, safefetch_exempt) && safefetch_exempts_task(call);
}

#ifdef CONFIG_SAFEFETCH_STATS
__always_inline void safefetch_count(enum safefetch_stat stat, size_t amount)
{
	if (likely(stat == SAFEFETCH_BYTES)) {
		safefetch_add(SAFEFETCH_FETCHES, 1);
		safefetch_add(SAFEFETCH_BYTES, amount);
	} else if (stat < SAFEFETCH_NR_STATS) {
		safefetch_add(stat, amount);
	} else {
		safefetch_note_peak(amount);
	}
}
#endif
