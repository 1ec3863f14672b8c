/* SPDX-License-Identifier: GPL-2.0 */
/* What passes between C and Rust for snapshots. A page is named by its kernel address. */
#ifndef _SAFEFETCH_SNAPSHOT_ABI_H
#define _SAFEFETCH_SNAPSHOT_ABI_H

/* The core's Counter type describes each. */
enum safefetch_declined {
	SAFEFETCH_DECLINED_ATOMIC	= 0x01,
	SAFEFETCH_DECLINED_LOCKED	= 0x02,
	SAFEFETCH_DECLINED_MAPPING	= 0x04,
	SAFEFETCH_DECLINED_ABSENT	= 0x08,
	SAFEFETCH_DECLINED_PINNED	= 0x10,
	SAFEFETCH_DECLINED_SHARED	= 0x20,
	SAFEFETCH_DECLINED_MOVABLE	= 0x40,
};

/**
 * struct safefetch_frozen - the result of safefetch_freeze()
 * @held: the bytes of the frozen pages
 * @declined: each reason for which a page was left out
 */
struct safefetch_frozen {
	size_t held;
	u32 declined;
};

/* Defined in Rust. The core's Scope type describes it. */
void safefetch_scope_expect(u64 from, size_t len, SAFEFETCH_SELF());

/*
 * Defined in C, for any context.
 *
 * Freezes what it can of the @n user pages at @start, whatever that is, and puts
 * each in its element of @pages. Such a page stays alive and does not change.
 * Here and below, @n is not zero.
 */
struct safefetch_frozen safefetch_freeze(void **pages, size_t n, u64 start);

/* Returns whether a read of user memory at @addr would reach @page, whatever those are. */
bool safefetch_maps(u64 addr, const void *page);

/* Puts @n bytes at @offset in a private copy of @page, which then replaces it, or returns NULL. */
void *safefetch_write_frozen(void *page, size_t offset, const void *from, size_t n);

/* Gives up each page that @pages point into, and thaws what safefetch_freeze() froze at @start. */
void safefetch_release(void *const *pages, size_t n, u64 start);
void safefetch_thaw(u64 start, size_t n);

#endif /* _SAFEFETCH_SNAPSHOT_ABI_H */
