/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SafeFetch: what <asm/uaccess.h> needs. Nearly every file of the kernel
 * includes this one, so all else belongs in <linux/safefetch.h>.
 */
#ifndef _LINUX_SAFEFETCH_UACCESS_H
#define _LINUX_SAFEFETCH_UACCESS_H

#include <linux/jump_label.h>
#include <linux/sched.h>

#ifdef CONFIG_SAFEFETCH
DECLARE_STATIC_KEY_TRUE(safefetch_key);

static __always_inline bool safefetch_state(u32 bits)
{
	return static_branch_likely(&safefetch_key) && (current->safefetch.state & bits);
}

/* The gate of put_user(): whether a word at this untagged address may be cached. */
static __always_inline bool safefetch_watches(u64 addr)
{
	return static_branch_likely(&safefetch_key) &&
	       unlikely(addr - current->safefetch.watch_start < current->safefetch.watch_len);
}

/* unsafe_put_user() comes in long runs, and this is shorter than a test of the key as well. */
#define safefetch_filled() \
	(!__safefetch_raw && unlikely(current->safefetch.state & SAFEFETCH_FILLED))
#else
#define safefetch_filled() false
static __always_inline bool safefetch_state(u32 bits)
{
	return false;
}

static __always_inline bool safefetch_watches(u64 addr)
{
	return false;
}
#endif

/* The gate of every read primitive. */
static __always_inline bool safefetch_hooks_reads(void)
{
	return safefetch_state(SAFEFETCH_OPEN);
}

/* The gate of the other write primitives: closed until the scope has fetched. */
static __always_inline bool safefetch_hooks_writes(void)
{
	return unlikely(safefetch_state(SAFEFETCH_FILLED));
}

/* Each stands in for the primitive of the same name, behind its gate. */
struct safefetch_word safefetch_get_user(const void __user *from, size_t size);
size_t safefetch_copy_from_user(void *to, const void __user *from, size_t n);
size_t safefetch_copy_to_user(void __user *to, const void *from, size_t n);
size_t safefetch_clear_user(void __user *to, size_t n);
int __safefetch_put_user(void __user *to, u64 value, size_t size);

#define safefetch_put_user(x, to)					\
({									\
	u64 __sf_word = 0;						\
									\
	__builtin_memcpy(&__sf_word, (const void *)&(x), sizeof(x));	\
	__safefetch_put_user((void __user *)(to), __sf_word, sizeof(x));\
})

/* These two lie under safefetch_fresh(), in C and in Rust. */
bool __safefetch_pause(bool fresh);
void __safefetch_resume(void);

/**
 * safefetch_raw_block() - unhook unsafe_get_user() and unsafe_put_user() to the end of the block
 *
 * This declaration takes the place of safefetch_fresh() between user_access_begin() and
 * user_access_end(). Report a write with safefetch_wrote() if the call can fetch it again.
 */
#define safefetch_raw_block()	enum __safefetch_block { __safefetch_raw = true }
enum { __safefetch_raw = false };

#define safefetch_hooks_unsafe() (!__safefetch_raw && safefetch_hooks_reads())

/* Nothing may be called while user access is open, so close it for the time of @call. */
#define safefetch_outside(call)						\
({									\
	user_access_end();						\
	__auto_type __sf_result = (call);				\
	user_access_resume();						\
	__sf_result;							\
})

#define safefetch_unsafe_get_user(x, ptr, label)			\
do {									\
	if (safefetch_hooks_unsafe()) {					\
		const void __user *__sf_from = (const void __user *)(ptr); \
		struct safefetch_word __sf_got =			\
			safefetch_outside(safefetch_get_user(__sf_from, sizeof(*(ptr)))); \
									\
		if (__sf_got.error)					\
			goto label;					\
		(x) = (__force __typeof__(*(ptr)))(__inttype(*(ptr)))__sf_got.value; \
	} else {							\
		raw_unsafe_get_user(x, ptr, label);			\
	}								\
} while (0)

#define safefetch_unsafe_put_user(x, ptr, label)			\
do {									\
	__typeof__(*(ptr)) __sf_x = (__typeof__(*(ptr)))(x);		\
	__auto_type __sf_to = (ptr);					\
									\
	if (!safefetch_filled() ||					\
	    !safefetch_watches(untagged_addr((__force unsigned long)__sf_to))) \
		raw_unsafe_put_user(__sf_x, __sf_to, label);		\
	else if (safefetch_outside(safefetch_put_user(__sf_x, __sf_to))) \
		goto label;						\
} while (0)

#endif /* _LINUX_SAFEFETCH_UACCESS_H */
