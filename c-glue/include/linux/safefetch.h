/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SafeFetch: once a system call has fetched a user byte, it gets the same byte
 * again or an error.
 *
 * This header has the opt-outs and the hooks for single primitives. Scope
 * boundaries are in <linux/safefetch_scope.h>, and the hooks for iterator
 * data in <linux/safefetch_iter.h>.
 */
#ifndef _LINUX_SAFEFETCH_H
#define _LINUX_SAFEFETCH_H

#include <linux/safefetch_uaccess.h>

bool __safefetch_set_once(bool once);

/**
 * safefetch_fresh() - read live user memory
 * @fetch: one call of a read primitive, such as get_user(val, uaddr)
 *
 * For code that waits for user memory to change, or that reads it again in order
 * to validate it, and for reads that are not made on behalf of the system call.
 * The cache is neither searched nor changed.
 *
 * Context: Any, NMI included.
 * Return: The value of @fetch.
 */
#define safefetch_fresh(fetch)						\
({									\
	const bool __sf_paused = safefetch_hooks_reads() &&		\
				 __safefetch_pause(true);		\
	__auto_type __sf_ret = (fetch);					\
									\
	if (__sf_paused)						\
		__safefetch_resume();					\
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
			      !__safefetch_set_once(true);		\
	__auto_type __sf_ret = (fetch);					\
									\
	if (__sf_set)							\
		__safefetch_set_once(false);				\
	__sf_ret;							\
})

/* True if every fetch will fail until the scope closes. */
static __always_inline bool safefetch_refused(void)
{
	return unlikely(safefetch_state(SAFEFETCH_REFUSED));
}

/* Comes before a write that safefetch_wrote() will report, where it may fault. */
void safefetch_will_write(void __user *to, size_t n);

void __safefetch_wrote(void __user *to, const void *from, size_t n);

/**
 * safefetch_wrote() - report a write that no hook has seen
 * @to: where the write went
 * @from: the kernel's copy of what was written
 * @n: the number of bytes that were written
 *
 * Call it if the system call can fetch the bytes again, but not before user_access_end().
 *
 * Context: Any. It neither allocates nor sleeps.
 */
static __always_inline void safefetch_wrote(void __user *to, const void *from,
					    size_t n)
{
	if (safefetch_hooks_writes())
		__safefetch_wrote(to, from, n);
}

#ifdef CONFIG_SAFEFETCH_MONITOR
void __safefetch_unseen_write(const void __user *to, size_t n);
#endif

/**
 * safefetch_unseen_write() - report a write whose bytes are not at hand
 * @to: where the write goes
 * @n: the most bytes that it can change
 *
 * Tracers then read those bytes live. The system call does not.
 *
 * Context: Any, but not between user_access_begin() and user_access_end().
 */
static __always_inline void safefetch_unseen_write(const void __user *to, size_t n)
{
#ifdef CONFIG_SAFEFETCH_MONITOR
	if (safefetch_hooks_writes())
		__safefetch_unseen_write(to, n);
#endif
}

/* Each stands in for the primitive of the same name, behind the read gate. */
long safefetch_strncpy_from_user(char *to, const char __user *from, long count);
long safefetch_strnlen_user(const char __user *from, long count);
int safefetch_check_zeroed_user(const void __user *from, size_t size);

#endif /* _LINUX_SAFEFETCH_H */
