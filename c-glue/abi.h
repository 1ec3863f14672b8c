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
#define SAFEFETCH_PAGE_SIZE	(1 << CONFIG_PAGE_SHIFT)
#define SAFEFETCH_KEY_WORDS	(6 + SAFEFETCH_PAGE_SIZE / 8)
#define SAFEFETCH_NR_COUNTERS	47
#define SAFEFETCH_EFAULT	14
#define SAFEFETCH_NO_MARKS	0x80000000
#define SAFEFETCH_OBSERVED	0x100

struct safefetch_config {
#define SAFEFETCH_PARAM(name, ...) u32 name;
#include "params.h"
};

/*
 * Two parameters of most exports, which only safefetch_in() may supply. In task
 * context @context is zero, or for a probe's fetch SAFEFETCH_PROBE. It may also
 * be zero at a kprobe's breakpoint, where the helpers do as in any NMI. No export
 * takes a structure, since clang and rustc would disagree on its type and could
 * not inline it.
 *
 * The core may allocate under any export but those for pausing, resuming and
 * single reads. So the caller must be able to sleep, or have page faults disabled.
 */
#define SAFEFETCH_PROBE		1
#define SAFEFETCH_SELF()	struct safefetch_task *task, size_t context

/* A folio, or a struct iovec. */
struct safefetch_bytes {
	void *start;
	size_t len;
};

/* A user address, from a caller that may access its user memory, as copy_from_user() does. */
typedef u64 safefetch_user_t;

/*
 * Defined in Rust. User addresses are untagged, and need not have been checked.
 * A pointer is to @n bytes of kernel memory outside any workspace. As @to it is
 * writable, or is NULL to discard. As @from it is readable, or is NULL for zeros.
 *
 * These four return the number of bytes that are left, and have written all the
 * others. Iterator data starts a segment, or is the @rest of one. The sink of @page,
 * which is @to, has made the promise of safefetch_pinnable() for a segment of this length.
 */
size_t safefetch_scope_copy(void *to, size_t n, safefetch_user_t from, SAFEFETCH_SELF());
size_t safefetch_scope_control(void *to, size_t n, safefetch_user_t from, SAFEFETCH_SELF());
size_t safefetch_scope_iter(void *to, size_t n, safefetch_user_t from, bool rest, SAFEFETCH_SELF());
#ifdef CONFIG_SAFEFETCH_PIN
size_t safefetch_scope_pinnable(void *to, size_t n, safefetch_user_t from, bool rest,
				SAFEFETCH_SELF(), const void *page, size_t segment);
#endif

/* These return what get_user(), strncpy_from_user() and so on can, and have written as much. */
struct safefetch_word safefetch_scope_word(safefetch_user_t from, size_t size, SAFEFETCH_SELF());
s64 safefetch_scope_strncpy(void *to, size_t n, safefetch_user_t from, SAFEFETCH_SELF());
s64 safefetch_scope_strnlen(size_t len, safefetch_user_t from, SAFEFETCH_SELF());
s64 safefetch_scope_zeros(size_t len, safefetch_user_t from, SAFEFETCH_SELF());

/* Whether the call has itself written the bytes at @addr, named @from, that now go to @to. */
bool safefetch_scope_fill(u64 to, u64 from, u64 addr, size_t len, SAFEFETCH_SELF());

/* The core's Marks type describes @marks. @iov is not NULL, and does not change. */
bool safefetch_scope_elide_one(u64 from, size_t len, SAFEFETCH_SELF());
u32 safefetch_scope_elide(const struct safefetch_bytes *iov, size_t n, u64 untag, u32 marks,
			  SAFEFETCH_SELF());
bool safefetch_is_marked(u32 marks, u64 addr, size_t len);

/* The methods of the core's Scope and Gates types describe the rest. */
void safefetch_scope_will_write(safefetch_user_t to, size_t len, SAFEFETCH_SELF());
void safefetch_scope_wrote(u64 to, const void *from, size_t n, SAFEFETCH_SELF());
void safefetch_scope_close(SAFEFETCH_SELF());
void safefetch_scope_exit(SAFEFETCH_SELF());
void safefetch_scope_keep(SAFEFETCH_SELF());
void safefetch_scope_restart(SAFEFETCH_SELF());
u32 safefetch_scope_begin_request(SAFEFETCH_SELF());
void safefetch_scope_end_request(u32 outer, SAFEFETCH_SELF());
bool safefetch_scope_pause(bool fresh, SAFEFETCH_SELF());
void safefetch_scope_resume(SAFEFETCH_SELF());
bool safefetch_scope_set_once(bool once, SAFEFETCH_SELF());
const char *safefetch_counter_name(u32 counter);

/*
 * Defined in C. The first three are only for a caller that may access its user
 * memory. The others take any numbers, in any context.
 *
 * Reads live user memory, whatever @from is, and returns the number of bytes
 * that came before the first fault. Copies them to @also unless that is NULL.
 * Writes only within @n bytes at each.
 */
size_t safefetch_read_user(void *to, u64 from, size_t n, void *also);

/* The same, but in whole words, up to the one with a NUL. The bytes after that become zero. */
size_t safefetch_read_string(void *to, u64 from, size_t n, void *also);

/* Returns whether @n bytes differ from live user memory, whatever @from is, or -EFAULT. */
int safefetch_differs(const void *bytes, u64 from, size_t n);

/* memcpy(), but quicker for the sizes of most arguments. */
void safefetch_copy(void *to, const void *from, size_t n);

/* The core's Need type describes each. */
enum safefetch_need { SAFEFETCH_OPTIONAL, SAFEFETCH_WANTED, SAFEFETCH_ESSENTIAL };

/* Returns @size bytes, aligned to 8, or NULL. Freeing wipes the first @used, and may leak. */
void *safefetch_alloc(bool user_bytes, enum safefetch_need need, size_t size);
void safefetch_free(void *block, size_t size, size_t used);

#ifdef CONFIG_SAFEFETCH_PIN
/* Takes a reference to the folio of @page and returns that, if it can be pinned, or NULL. */
struct safefetch_bytes safefetch_pin(const void *page);
void safefetch_unpin(const void *page);
#endif

#if defined(CONFIG_SAFEFETCH_PIN) || defined(CONFIG_SAFEFETCH_SNAPSHOT)
/* Copies @n bytes from within a pinned or frozen page. Returns false after a memory error. */
bool safefetch_read_page(void *to, const void *from, size_t n);
#endif

/* The core's Usage type describes this. */
struct safefetch_usage {
	size_t user, total, ram, spare;
};

struct safefetch_usage safefetch_charge(s64 bytes);
bool safefetch_call_is_exempt(void);

/* Returns SAFEFETCH_KEY_WORDS words that never change again, or NULL. */
const u64 *safefetch_hash_key(void);

/* Logs a @refusal, or else that @n bytes were replayed at @addr and had changed, or else a bug. */
void safefetch_notice(const char *refusal, u64 addr, size_t n);

/* These follow the core's counters. Adding bytes counts a fetch, and the peak keeps the most. */
enum safefetch_stat {
	SAFEFETCH_FETCHES = SAFEFETCH_NR_COUNTERS, SAFEFETCH_BYTES, SAFEFETCH_MEMORY_BYTES,
	SAFEFETCH_PINNED_PAGES, SAFEFETCH_FROZEN_PAGES, SAFEFETCH_PEAK,
};

#ifdef CONFIG_SAFEFETCH_STATS
void safefetch_count(enum safefetch_stat stat, size_t amount);
#endif

#ifdef CONFIG_SAFEFETCH_SNAPSHOT
#include "snapshot/abi.h"
#endif

#ifdef CONFIG_SAFEFETCH_MONITOR
#include "monitor/abi.h"
#endif

#ifdef CONFIG_SAFEFETCH_DETECT
/* Returns what identifies the fetch that is about to be made, or zero. */
u32 safefetch_detect_tag(void);

/* The core's Overlap type describes this. */
struct safefetch_overlap {
	u64 addr;
	size_t len, offset;
	u32 first, second;
	bool iterator, string, pinned;
};

/* This reads user memory, to compare it with @bytes. A fetch has none only if they have changed. */
void safefetch_fetched_again(const struct safefetch_overlap *overlap, const u8 *bytes);

/* Defined in Rust. */
void safefetch_scope_take(safefetch_user_t from, size_t len, SAFEFETCH_SELF());
#endif

#ifdef CONFIG_SAFEFETCH_TEST
#include "testing/abi.h"
#endif

#endif /* _SAFEFETCH_ABI_H */
