/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that passes between C and Rust. bindgen reads this file, and the
 * Rust side does not compile unless its exports have these types.
 */
#ifndef _SAFEFETCH_ABI_H
#define _SAFEFETCH_ABI_H

#include <linux/safefetch_types.h>

/* The highest tree threshold. */
#ifdef CONFIG_SAFEFETCH_LIST_CAPACITY
#define SAFEFETCH_LIST_CAPACITY	CONFIG_SAFEFETCH_LIST_CAPACITY
#else
#define SAFEFETCH_LIST_CAPACITY	63
#endif

/* Each side asserts that these are its own values. */
#define SAFEFETCH_MAX_BUFFER	32768
#define SAFEFETCH_PAGE_SIZE	4096
#define SAFEFETCH_KEY_WORDS	518
#define SAFEFETCH_NR_COUNTERS	32
#define SAFEFETCH_EFAULT	14

/* The core's Param type describes each. */
enum safefetch_param {
	SAFEFETCH_GENERATION, SAFEFETCH_ENABLED, SAFEFETCH_ANY_EXEMPT,
	SAFEFETCH_TREE_THRESHOLD, SAFEFETCH_DATA_BUFFER, SAFEFETCH_META_BUFFER,
	SAFEFETCH_CONTROL_BUDGET, SAFEFETCH_BULK_BUDGET, SAFEFETCH_ITER_BUDGET,
	SAFEFETCH_COPY_BUDGET, SAFEFETCH_USER_PERCENT, SAFEFETCH_TOTAL_PERCENT,
	SAFEFETCH_STRICT, SAFEFETCH_ELIDE, SAFEFETCH_PIN, SAFEFETCH_PIN_MIN,
	SAFEFETCH_DETECT, SAFEFETCH_MONITOR,
#ifdef CONFIG_SAFEFETCH_TEST
	SAFEFETCH_PROFILE, SAFEFETCH_POISON, SAFEFETCH_ABLATE_HEADS, SAFEFETCH_ABLATE_REGIONS,
#endif
	SAFEFETCH_NR_PARAMS
};

extern u32 safefetch_params[SAFEFETCH_NR_PARAMS];

/* Only safefetch_current() makes one. @interrupted is zero in task context. */
struct safefetch_current {
	struct safefetch_task *task;
	size_t interrupted;
};

/*
 * Kernel memory outside any workspace. As a destination it is writable, or is
 * NULL to discard. As a source it is readable, or is NULL for zeros.
 */
struct safefetch_bytes {
	void *start;
	size_t len;
};

/* Set in a destination's length if its sink has made the promise of safefetch_pinnable(). */
#define SAFEFETCH_PINNABLE_BIT	63

/* An array of struct iovec that does not change. @first is never NULL. */
struct safefetch_segments {
	const struct safefetch_bytes *first;
	size_t count;
};

/*
 * Defined in Rust. User addresses are untagged, and need not have been checked.
 *
 * These four return the number of bytes that are left. @pinnable is the length
 * of the iterator's segment if its sink allows pins, and otherwise zero.
 */
size_t safefetch_scope_copy(struct safefetch_bytes to, u64 from, struct safefetch_current self);
size_t safefetch_scope_control(struct safefetch_bytes to, u64 from, struct safefetch_current self);
size_t safefetch_scope_sparing(struct safefetch_bytes to, u64 from, struct safefetch_current self);
size_t safefetch_scope_iter(struct safefetch_bytes to, u64 from, struct safefetch_current self,
			    size_t pinnable);

/* These return what get_user(), strncpy_from_user() and so on do. */
struct safefetch_word safefetch_scope_word(u64 from, size_t size, struct safefetch_current self);
s64 safefetch_scope_strncpy(struct safefetch_bytes to, u64 from, struct safefetch_current self);
s64 safefetch_scope_strnlen(struct safefetch_bytes to, u64 from, struct safefetch_current self);
s64 safefetch_scope_zeros(struct safefetch_bytes to, u64 from, struct safefetch_current self);

/* These return the new value of iov_iter::safefetch. */
u32 safefetch_scope_elide_one(u64 from, size_t len, struct safefetch_current self);
u32 safefetch_scope_elide(struct safefetch_segments segments, u64 untag_mask,
			  struct safefetch_current self);

/* The methods of the core's Scope type describe the rest. */
void safefetch_scope_will_write(u64 to, size_t len, struct safefetch_current self);
void safefetch_scope_wrote(u64 to, struct safefetch_bytes from, struct safefetch_current self);
void safefetch_scope_close(struct safefetch_current self);
void safefetch_scope_exit(struct safefetch_current self);
u32 safefetch_scope_begin_request(struct safefetch_current self);
void safefetch_scope_end_request(u32 outer, struct safefetch_current self);
bool safefetch_scope_pause(bool fresh, struct safefetch_current self);
void safefetch_scope_resume(struct safefetch_current self);
bool safefetch_scope_set_once(bool once, struct safefetch_current self);

const char *safefetch_counter_name(u32 counter);

/*
 * Defined in C.
 *
 * Reads live user memory, whatever @from is, and returns the number of bytes
 * that came before the first fault. Writes only within @n bytes at @to.
 */
size_t safefetch_read_user(void *to, u64 from, size_t n);

/* The same into @cache, and then copies what arrived to @to. */
size_t safefetch_read_through(void *to, u64 from, size_t n, void *cache);

/* Like safefetch_read_user(), but reads only whole words, and counts no byte past a NUL. */
size_t safefetch_read_string(void *to, u64 from, size_t n);

/* memcpy(), but quicker for the sizes of most arguments. */
void safefetch_copy(void *to, const void *from, size_t n);

/* The core's Need type describes each. */
enum safefetch_need { SAFEFETCH_OPTIONAL, SAFEFETCH_WANTED, SAFEFETCH_ESSENTIAL };

/* Returns @size bytes, aligned to 8, or NULL. Freeing wipes the first @used. */
void *safefetch_alloc(bool user_bytes, enum safefetch_need need, size_t size);
void safefetch_free(void *block, size_t size, size_t used);

/* Returns a reference to the folio of @page if that can be pinned, or NULL. */
struct safefetch_bytes safefetch_pin(const void *page);
void safefetch_unpin(void *folio);

/* What the current user and the whole machine hold. */
struct safefetch_usage {
	size_t user, total;
};

struct safefetch_usage safefetch_charge(s64 bytes);
size_t safefetch_ram(void);
const u64 *safefetch_hash_key(void);
bool safefetch_call_is_exempt(void);

/* Logs a refusal. Without a reason it is a bug. */
void safefetch_refusal(const char *why);

#ifdef CONFIG_SAFEFETCH_STATS
void safefetch_count(u32 counter);
void safefetch_count_fetch(size_t bytes);
void safefetch_count_scope(size_t bytes);
#endif

#ifdef CONFIG_SAFEFETCH_MONITOR
#include "monitor/abi.h"
#endif

#ifdef CONFIG_SAFEFETCH_DETECT
/* Returns what identifies the fetch that is about to be made, or zero. */
u32 safefetch_detect_tag(void);

/*
 * The fetch tagged @second has met @n bytes at @addr that the one tagged @first
 * recorded. They were @bytes, or if that is NULL they have changed.
 */
void safefetch_fetched_again(u64 addr, const void *bytes, size_t n, u32 first, u32 second);
#endif

#ifdef CONFIG_SAFEFETCH_TEST
#include "testing/abi.h"
#endif

#endif /* _SAFEFETCH_ABI_H */
