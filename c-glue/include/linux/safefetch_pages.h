/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SafeFetch: the hooks for code that reaches user memory past the cache, by taking
 * its pages or borrowing its address space. They serve monitors and the detector.
 */
#ifndef _LINUX_SAFEFETCH_PAGES_H
#define _LINUX_SAFEFETCH_PAGES_H

#include <linux/mm.h>
#include <linux/safefetch_scope.h>

bool __safefetch_approves(unsigned long start, unsigned long nr_pages);
int safefetch_refuse_pages(void);
void safefetch_detect_pin(unsigned long addr, size_t len);
void safefetch_detect_worker(void);

/* True if a monitor or the detector may be watching the call. */
#define safefetch_watched() unlikely(safefetch_state(SAFEFETCH_ANNOUNCE))
#define safefetch_detects() (IS_ENABLED(CONFIG_SAFEFETCH_DETECT) && safefetch_watched())

/* True if these user pages hold bytes that a supervisor has approved for the call. */
static __always_inline bool safefetch_approves(unsigned long start, unsigned long nr_pages)
{
	return IS_ENABLED(CONFIG_SAFEFETCH_MONITOR) && safefetch_watched() &&
	       __safefetch_approves(start, nr_pages);
}

/* Behind that gate, this stands in for taking the pages to read from them. */
int safefetch_approved_pages(unsigned long addr, size_t len, int nr_pages,
			     unsigned int gup_flags, struct page **pages, bool pin);

/* Comes before pages of the current address space are taken. Returns whether they may not be. */
static __always_inline bool safefetch_denies_pages(unsigned long start, unsigned long nr_pages,
						   unsigned int gup_flags, bool own_read)
{
	if (gup_flags & FOLL_WRITE)
		safefetch_unseen_write((void __user *)start, nr_pages << PAGE_SHIFT);
	if (own_read && safefetch_detects())
		safefetch_detect_pin(start, nr_pages << PAGE_SHIFT);
	return own_read && !(gup_flags & FOLL_WRITE) && safefetch_approves(start, nr_pages) &&
	       safefetch_refuse_pages();
}

/* Tells the detector that the caller does not read all of the pages that @take gets. */
#define safefetch_unsuspected(take) (safefetch_detects() ? safefetch_once(take) : (take))

/* An iterator knows which of their bytes it reads. */
#define safefetch_iter_take(i, addr, len, take)				\
({									\
	if (safefetch_detects() && (i)->data_source)			\
		safefetch_detect_pin(addr, len);			\
	safefetch_unsuspected(take);					\
})

/* A kernel thread's use of an address space is a scope for the detector, and is not protected. */
static inline void safefetch_use_mm(void)
{
	if (IS_ENABLED(CONFIG_SAFEFETCH_DETECT))
		safefetch_detect_worker();
}

static inline void safefetch_unuse_mm(void)
{
	if (IS_ENABLED(CONFIG_SAFEFETCH_DETECT))
		safefetch_close();
}

#endif /* _LINUX_SAFEFETCH_PAGES_H */
