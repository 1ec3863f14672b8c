/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SafeFetch: once a system call has fetched a user byte, it reads the same
 * value there until it returns.
 *
 * This header has the opt-outs and the hooks for single primitives. Scope
 * boundaries are in <linux/safefetch_scope.h>, and the hooks for iterator
 * data in <linux/safefetch_iter.h>.
 */
#ifndef _LINUX_SAFEFETCH_H
#define _LINUX_SAFEFETCH_H

#include <linux/safefetch_uaccess.h>

/* The other bits of safefetch_task::state. */
#define SAFEFETCH_RELEASE	0x04	/* closing the scope has work to do */
#define SAFEFETCH_BUSY		0x08	/* Rust holds a reference to the cache */
#define SAFEFETCH_ONCE		0x10	/* inside safefetch_once() */
#define SAFEFETCH_REFUSED	0x20	/* a fetch could not be recorded */
#define SAFEFETCH_EXEMPT	0x40	/* the system call is left unprotected */
#define SAFEFETCH_DETACHED	0x80	/* a request outside any system call */

/* Change the current task's state, in order with the accesses around it. */
static __always_inline void safefetch_change_state(u32 clear, u32 set)
{
#ifdef CONFIG_SAFEFETCH
	barrier();
	current->safefetch.state = (current->safefetch.state & ~clear) | set;
	barrier();
#endif
}

void __safefetch_fresh_begin(void);

/**
 * safefetch_fresh() - read live user memory
 * @fetch: one call of a read primitive, such as get_user(val, uaddr)
 *
 * For code that waits for user memory to change, and for reads that are not
 * made on behalf of the system call. The cache is neither searched nor changed.
 *
 * Context: Any, NMI included.
 * Return: The value of @fetch.
 */
#define safefetch_fresh(fetch)						\
({									\
	const bool __sf_open = safefetch_hooks_reads();			\
									\
	if (__sf_open)							\
		__safefetch_fresh_begin();				\
	__auto_type __sf_ret = (fetch);					\
	if (__sf_open)							\
		safefetch_change_state(0, SAFEFETCH_OPEN);		\
	__sf_ret;							\
})

/**
 * safefetch_once() - fetch bytes that the system call will not fetch again
 * @fetch: one call of a read primitive
 *
 * For loops that read each of an unbounded number of items a single time.
 * Bytes that are already cached are replayed, and the rest are not recorded.
 *
 * Return: The value of @fetch.
 */
#define safefetch_once(fetch)						\
({									\
	const bool __sf_set = safefetch_hooks_reads() &&		\
			      !safefetch_state(SAFEFETCH_ONCE);		\
									\
	if (__sf_set)							\
		safefetch_change_state(0, SAFEFETCH_ONCE);		\
	__auto_type __sf_ret = (fetch);					\
	if (__sf_set)							\
		safefetch_change_state(SAFEFETCH_ONCE, 0);		\
	__sf_ret;							\
})

/* True if every fetch of uncached bytes will fail until the scope closes. */
static __always_inline bool safefetch_refused(void)
{
	return unlikely(safefetch_state(SAFEFETCH_REFUSED));
}

void __safefetch_wrote(void __user *to, const void *from, size_t n);

/**
 * safefetch_wrote() - report a write that no hook has seen
 * @to: where the write went
 * @from: the kernel's copy of what was written
 * @n: the number of bytes that were written
 *
 * Call it after user_access_end() if the system call can fetch the bytes again.
 *
 * Context: Any. It neither allocates nor sleeps.
 */
static __always_inline void safefetch_wrote(void __user *to, const void *from,
					    size_t n)
{
	if (safefetch_hooks_writes())
		__safefetch_wrote(to, from, n);
}

/* Report a write whose bytes are not at hand, so that tracers read them live. */
static inline void safefetch_unseen_write(const void __user *to, size_t n)
{
}

/* Each stands in for the primitive of the same name, behind the read gate. */
long safefetch_strncpy_from_user(char *to, const char __user *from, long count);
long safefetch_strnlen_user(const char __user *from, long count);
int safefetch_check_zeroed_user(const void __user *from, size_t size);

#ifdef CONFIG_SAFEFETCH_TEST
void safefetch_test_dedupe(u16 first, u16 second, const u16 __user *live);
#else
static inline void safefetch_test_dedupe(u16 first, u16 second,
					 const u16 __user *live)
{
}
#endif

#endif /* _LINUX_SAFEFETCH_H */
