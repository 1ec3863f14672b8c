/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that passes between C and Rust. bindgen reads this file, and the
 * Rust side does not compile unless its exports have these types.
 */
#ifndef _SAFEFETCH_ABI_H
#define _SAFEFETCH_ABI_H

#include <linux/types.h>

/* The highest tree threshold, and the largest buffer. */
#ifdef CONFIG_SAFEFETCH_LIST_CAPACITY
#define SAFEFETCH_LIST_CAPACITY	CONFIG_SAFEFETCH_LIST_CAPACITY
#else
#define SAFEFETCH_LIST_CAPACITY	63
#endif
#define SAFEFETCH_MAX_BUFFER	32768

struct safefetch_cache;

enum safefetch_pool {
	SAFEFETCH_POOL_DATA,
	SAFEFETCH_POOL_META,
	SAFEFETCH_NR_POOLS
};

enum safefetch_class {
	SAFEFETCH_CLASS_CONTROL,
	SAFEFETCH_CLASS_BULK,
	SAFEFETCH_CLASS_ITER,
	SAFEFETCH_NR_CLASSES
};

/* How to fetch: one kind, and any of the flags. */
enum safefetch_how {
	SAFEFETCH_KIND_COPY,		/* classed by its length */
	SAFEFETCH_KIND_CONTROL,		/* control data at any length */
	SAFEFETCH_KIND_ITER,		/* iterator data */
	SAFEFETCH_KIND_STRING,		/* through the first NUL */
	SAFEFETCH_KIND_ZEROS,		/* through the first other byte */
	SAFEFETCH_KIND_MASK	= 0x07,
	SAFEFETCH_HOW_FIRST	= 0x08,	/* forget the last scope beforehand */
	SAFEFETCH_HOW_ONCE	= 0x10,	/* replay, but do not record */
	SAFEFETCH_HOW_DISCARD	= 0x20,	/* there is no destination */
	SAFEFETCH_HOW_PEEK	= 0x40,	/* for a monitor: never allocate */
	SAFEFETCH_HOW_TRY	= 0x80,	/* do nothing unless it is quick */
};

/* Bit numbers in a set of events. The core's Events type describes each. */
enum safefetch_event {
	SAFEFETCH_HIT,
	SAFEFETCH_PARTIAL_HIT,
	SAFEFETCH_CONVERTED,
	SAFEFETCH_COPIED,
	SAFEFETCH_PINNED,
	SAFEFETCH_WROTE,
	SAFEFETCH_PIN_ENDED,
	SAFEFETCH_SKIPPED_ONCE,
	SAFEFETCH_STREAMED_BUDGET,
	SAFEFETCH_STREAMED_NOMEM,
	SAFEFETCH_REFUSED_CONTROL,
	SAFEFETCH_REFUSED_BULK,
	SAFEFETCH_REFUSED_ITER,
	SAFEFETCH_REFUSED_NOMEM,
	SAFEFETCH_REFUSED_AGAIN,
	SAFEFETCH_BROKEN,
	SAFEFETCH_SPILLED,
	SAFEFETCH_FOUND,
	SAFEFETCH_UNTIED,
};

/* The core's Limits type describes each field. */
struct safefetch_limits {
	size_t threshold;
	size_t data_buffer;
	size_t meta_buffer;
	size_t budgets[SAFEFETCH_NR_CLASSES];
	size_t pin_min;
	bool elide;
	bool strict;
	bool wipe;
	u8 wipe_with;
	bool peek_room;
	bool per_range;
};

/* With padding, clang and rustc would type a call differently, and not inline it. */
struct safefetch_result {
	size_t done;
	u64 events;
};

/* Laid out like struct iovec. */
struct safefetch_segment {
	u64 addr;
	size_t len;
};

/* The allocation that a pinned page belongs to. */
struct safefetch_backing {
	void *folio;
	size_t size;
};

/*
 * Defined in Rust. From the call until it returns, nothing else may use the
 * cache: C sets SAFEFETCH_BUSY around each one. User addresses are untagged.
 */
struct safefetch_cache *safefetch_cache_new(enum safefetch_class class);
void safefetch_cache_free(struct safefetch_cache *cache);
size_t safefetch_cache_release(struct safefetch_cache *cache, bool configure,
			       struct safefetch_limits limits);
struct safefetch_result safefetch_cache_fetch(struct safefetch_cache *cache,
					      void *to, u64 from, size_t n,
					      u32 how, size_t pin_segment,
					      u32 tag);
u32 safefetch_cache_write(struct safefetch_cache *cache, u64 to,
			  const void *from, size_t n);
bool safefetch_cache_can_elide(struct safefetch_cache *cache, u32 how,
			       const struct safefetch_segment *segments,
			       size_t count, u64 untag_mask);

/* Returns @size bytes, aligned to 8, or NULL. */
void *safefetch_alloc(enum safefetch_pool pool, enum safefetch_class class,
		      size_t size);
void safefetch_free(void *block, size_t size);

/*
 * Reads live user memory, whatever @from is, and returns the number of bytes
 * that came before the first fault. Writes only within @n bytes at @to.
 */
size_t safefetch_read_user(void *to, u64 from, size_t n);

/* memcpy(), but quicker for the sizes of most arguments. */
void safefetch_copy(void *to, const void *from, size_t n);

/* Takes a reference if @page is a page that can be pinned, or returns NULL. */
struct safefetch_backing safefetch_pin(const void *page);
void safefetch_unpin(void *folio);

#ifdef CONFIG_SAFEFETCH_DETECT
/*
 * The fetch with the tag @second has replayed @n bytes that the one with the tag
 * @first recorded at @addr. Neither tag is zero. Only reads @bytes.
 */
void safefetch_replayed(u64 addr, const void *bytes, size_t n, u32 first,
			u32 second);
#endif

#ifdef CONFIG_SAFEFETCH_TEST
enum safefetch_corruption {
	SAFEFETCH_CORRUPT_NOTHING,
	SAFEFETCH_CORRUPT_ORDER,	/* move a range past all others */
	SAFEFETCH_CORRUPT_EMPTY,	/* take its bytes away */
	SAFEFETCH_CORRUPT_STORAGE,	/* point it at no buffer */
	SAFEFETCH_CORRUPT_LENGTH,	/* make it a byte longer */
};

struct safefetch_summary {
	bool sound;			/* if not, the rest is zero */
	size_t ranges;
	size_t bytes;
	size_t pins;
	size_t height;			/* of the tree, or zero for the list */
	size_t spent[SAFEFETCH_NR_CLASSES];
};

/* Damages the range at @addr as asked, then checks every invariant. */
struct safefetch_summary safefetch_cache_check(struct safefetch_cache *cache,
					       enum safefetch_corruption how,
					       u64 addr);
#endif

#endif /* _SAFEFETCH_ABI_H */
