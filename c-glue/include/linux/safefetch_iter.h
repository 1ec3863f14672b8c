/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: iovec arrays, and the data that an iov_iter reads. */
#ifndef _LINUX_SAFEFETCH_ITER_H
#define _LINUX_SAFEFETCH_ITER_H

#include <linux/safefetch.h>
#include <linux/uio.h>

#ifdef CONFIG_SAFEFETCH

void __safefetch_iter_elide(struct iov_iter *i);
bool __safefetch_iter_mark(struct iov_iter *i);

/* The gate of every read from an iterator. A long vector is not searched until its first. */
static __always_inline bool safefetch_hooks_iter(struct iov_iter *i)
{
	return static_branch_likely(&safefetch_key) &&
	       unlikely(!(i->safefetch & SAFEFETCH_ITER_ELIDED)) &&
	       user_backed_iter(i) &&
	       (current->safefetch.state & SAFEFETCH_OPEN) &&
	       (!(i->safefetch & SAFEFETCH_ITER_AGREED) || __safefetch_iter_mark(i));
}

/**
 * safefetch_iter_grant() - the system call's half of an elision
 * @i: an iterator over user memory
 *
 * The caller promises to pass @i to one sink, and to fetch nothing more in this item.
 */
static __always_inline void safefetch_iter_grant(struct iov_iter *i)
{
	i->safefetch = SAFEFETCH_ITER_GRANTED;
}

/**
 * safefetch_iter_elide() - the sink's half of an elision
 * @i: the iterator that the sink is about to read
 *
 * The caller promises to read no other user memory, and to read a byte of @i
 * again only after it has discarded the first copy. If @i is granted, only
 * segments that share bytes with another, or with the cache, need recording.
 *
 * Context: May sleep.
 */
static __always_inline void safefetch_iter_elide(struct iov_iter *i)
{
	if (static_branch_likely(&safefetch_key) &&
	    i->safefetch == SAFEFETCH_ITER_GRANTED)
		__safefetch_iter_elide(i);
}

#else /* !CONFIG_SAFEFETCH */

static __always_inline bool safefetch_hooks_iter(struct iov_iter *i)
{
	return false;
}

static inline void safefetch_iter_grant(struct iov_iter *i) { }
static inline void safefetch_iter_elide(struct iov_iter *i) { }

#endif /* CONFIG_SAFEFETCH */

/**
 * safefetch_pinnable() - let the cache keep a copy's destination pages
 * @i: the iterator that @copy reads
 * @copy: a copy from @i into pages of the page allocator
 *
 * The caller promises that a page which @copy fills whole is never written
 * again while anyone else holds a reference to it.
 *
 * Return: The value of @copy.
 */
#ifdef CONFIG_SAFEFETCH_PIN
#define safefetch_pinnable(i, copy)					\
({									\
	struct iov_iter *__sf_iter = (i);				\
									\
	__sf_iter->safefetch |= SAFEFETCH_ITER_PIN;			\
	__auto_type __sf_ret = (copy);					\
	__sf_iter->safefetch &= ~SAFEFETCH_ITER_PIN;			\
	__sf_ret;							\
})
#else
#define safefetch_pinnable(i, copy) ((void)(i), (copy))
#endif

/* Each stands in for the primitive of the same name, behind its gate. */
size_t safefetch_copy_from_iter(void *to, size_t bytes, struct iov_iter *i);
int safefetch_copy_iovec_from_user(struct iovec *iov, const void __user *from,
				   unsigned long nr_segs, bool compat);

#endif /* _LINUX_SAFEFETCH_ITER_H */
