// SPDX-License-Identifier: GPL-2.0
/*
 * The raw copies. Any access to user memory may fault, and no two need agree.
 * Each proof follows one byte, at any offset, and so speaks for them all.
 */

#include "kernel.h"

#define REPEAT_BYTE(byte)	(~0UL / 0xff * (byte))
#define __ffs(word)		__builtin_ctzl(word)
#define _ASM_EXTABLE_TYPE(...)
#include "arch/x86/include/asm/word-at-a-time.h"

/* What the caller asks for, and the offset of the byte that is followed. */
static u64 start;
static size_t len, watched;
/* What the last read of that byte returned, or -1. */
static int seen = -1;
/* Whether SMAP is lifted, and whether an access has faulted. */
static bool open, faulted;

static void __uaccess_begin(void) { open = true; }

static void user_access_end(void)
{
	open = false;
}

/* A masked pointer points into this, and has @mapped bytes between it and the guard page. */
static u8 masked[1];
static size_t mapped;

static void *mask_user_address(const void *from)
{
	check((u64)from == start);
	mapped = USER_PTR_MAX - min(start, USER_PTR_MAX);
	return masked;
}

static void *masked_user_access_begin(const void *from)
{
	__uaccess_begin();
	return mask_user_address(from);
}

/* Starts to read @n bytes upwards, and returns how many come before a fault. */
static size_t arrive(const void *from, size_t n)
{
	const size_t offset = offset_of(from), done = part_of(n);

	check(__CPROVER_same_object(from, masked) && offset < mapped + PAGE_SIZE);
	check(offset <= len && n <= len - offset);
	assume(!done || offset + done <= mapped);
	faulted |= done < n;
	return done;
}

static bool load(u64 *word, const void *from, size_t size)
{
	const size_t at = watched - offset_of(from);

	check(open);
	if (arrive(from, size) < size)
		return false;
	*word = any(u64);
	if (at < size)
		seen = (u8)(*word >> 8 * at);
	return true;
}

#define raw_unsafe_get_user(x, p, label)				\
do {									\
	u64 unless_##label;						\
									\
	if (!load(&unless_##label, p, sizeof(*(p))))		\
		goto label;						\
	(x) = unless_##label;						\
} while (0)

/*
 * A buffer stands for @len bytes. Its first NEAR are there for the code to store to.
 * Only the mocks reach the others, so one more cell serves for the byte that is followed.
 */
#define NEAR 40
static u8 first[NEAR + 1], second[NEAR + 1];

static u8 *followed(const void *buffer)
{
	return (__CPROVER_same_object(buffer, first) ? first : second) + min(watched, NEAR);
}

/* Checks an access to a buffer, and returns whether it covers the byte that is followed. */
static bool reach(const void *p, size_t n)
{
	check(__CPROVER_same_object(p, first) || __CPROVER_same_object(p, second));
	check(offset_of(p) <= len && n <= len - offset_of(p));
	return watched - offset_of(p) < n;
}

static size_t copy_user_generic(void *to, const void *from, size_t n)
{
	const size_t done = arrive(from, n);

	check(offset_of(to) == offset_of(from));
	if (reach(to, done))
		seen = *followed(to) = any(u8);
	return n - done;
}

static void move(void *to, const void *from, size_t n)
{
	check(offset_of(to) == offset_of(from));
	if (reach(to, n) & reach(from, n))
		*followed(to) = *followed(from);
}

#define kasan_check_write	reach
#define __builtin_memcpy	move
/* This skips the file's one asm statement, and does what its "rep movsq" would. */
#define asm			for (move(to, from, 8 * n); false;) __asm__

#define __X32_SYSCALL_BIT	0x40000000
static int syscall_get_nr(struct task_struct *task, int regs) { return any(int); }
static int task_pt_regs(struct task_struct *task) { return 0; }
static bool in_ia32_syscall(void) { return either(); }
static u32 array_index_nospec(u32 index, u32 size) { return index < size ? index : 0; }

#include "c-glue/arch/x86/raw.c"

static u8 first_was, second_was;

static void any_request(size_t most)
{
	start = any(u64);
	len = up_to(most);
	watched = any(u32);
	first_was = *followed(first) = any(u8);
	second_was = *followed(second) = any(u8);
}

static void check_end(size_t done)
{
	check(!open && done <= len);
	check(watched < len || (*followed(first) == first_was && *followed(second) == second_was));
}

void copy(void)
{
	any_request(INT_MAX);
	safefetch_copy(second, first, len);
	check(*followed(first) == first_was);
	check(*followed(second) == (watched < len ? first_was : second_was));
	cover(len > 64 && len % 8, "many words and a tail");
}

void read_user(void)
{
	u8 *also = either() ? second : NULL;
	size_t done;

	any_request(INT_MAX);
	done = safefetch_read_user(first, start, len, also);
	check_end(done);
	check(done == len || faulted);
	if (watched < done)
		check(*followed(first) == seen && (!also || *followed(second) == seen));
	cover(also && len == 8 && done == 3, "a word that runs into a bad page");
	cover(start > USER_PTR_MAX && len, "a kernel address");
}

void read_string(void)
{
	u8 *also = either() ? second : NULL;
	size_t done;

	any_request(NEAR);
	done = safefetch_read_string(first, start, len, also);
	check_end(done);
	if (watched < done) {
		check(*followed(first) == seen && (seen || watched == done - 1));
		check(!seen || watched < done - 1 || faulted || done == round_down(len, 8));
	}
	if (watched < round_down(done + 7, 8)) {
		check(watched < done || !*followed(first));
		check(!also || *followed(second) == *followed(first));
	}
	cover(also && done == NEAR - 5, "a string that ends within a word");
}

void differs(void)
{
	const u8 *bytes;
	int result;

	any_request(72);
	bytes = any_bytes(len);
	result = safefetch_differs(bytes, start, len);
	check(!open && (faulted ? result == -EFAULT : result == 0 || result == 1));
	if (!result && watched < len)
		check(bytes[watched] == seen);
	cover(!result && len == 72, "the longest match");
}

void current_call(void)
{
	current->flags = any(u32);
	current->safefetch.detached = either();
	check(safefetch_current_call() < ARRAY_SIZE(safefetch_call_names));
}
