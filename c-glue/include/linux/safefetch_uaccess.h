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
#else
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

#endif /* _LINUX_SAFEFETCH_UACCESS_H */
