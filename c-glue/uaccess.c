// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks behind the uaccess primitives, and the read that fills the cache.
 *
 * With CONFIG_SAFEFETCH_INLINE the Rust code is compiled into this object. The
 * two helpers that it calls here are then inlined into it, and __flatten gives
 * the commonest hooks a specialised copy of it. Those hooks have no arrays on
 * their stacks, and skip the canary.
 */

#include "internal.h"

#include <linux/export.h>

/*
 * Most arguments are a few words, for which a string instruction is slow to
 * start. Move 9 to 32 bytes with @move, as words from both ends that may overlap.
 */
#define move_words(move, n)						\
do {									\
	move(0);							\
	if ((n) > 16) {							\
		move(8);						\
		move((n) - 16);						\
	}								\
	move((n) - 8);							\
} while (0)

__always_inline __flatten
void safefetch_copy(void *to, const void *from, size_t n)
{
#define copy_word(offset) __builtin_memcpy(to + (offset), from + (offset), 8)
	if (n > 8 && n <= 32)
		move_words(copy_word, n);
	else if (n == 8)
		copy_word(0);
	else if (n == 4)
		__builtin_memcpy(to, from, 4);
	else
		__builtin_memcpy(to, from, n);
}

__always_inline __flatten
size_t safefetch_read_user(void *to, u64 from, size_t n)
{
	const void __user *src = mask_user_address((const void __user *)from);

#define read_as(type, offset) \
	unsafe_get_user(*(type *)(to + (offset)), (type __user *)(src + (offset)), bytes)
#define read_word(offset) read_as(u64, offset)
	if (n <= 32) {
		/* Like get_user(), read a lone word in one access, so that it cannot tear. */
		__uaccess_begin();
		if (n > 8)
			move_words(read_word, n);
		else if (n == 8)
			read_word(0);
		else if (n == 4)
			read_as(u32, 0);
		else if (n == 2)
			read_as(u16, 0);
		else
			goto bytes;
		user_access_end();
		return n;
bytes:
		/* After a fault, this finds out how many bytes come before it. */
		user_access_end();
	}
	return n - copy_user_generic(to, (__force const void *)src, n);
}

/* Count the event @usual inline if it is the only one. */
static __always_inline void handle_events(u32 events, enum safefetch_event usual)
{
	events &= ~BIT(SAFEFETCH_FOUND);
	if (likely(!events))
		return;
	if (events == BIT(usual))
		safefetch_count(usual, 1);
	else
		safefetch_handle_events(events);
}

static __always_inline __flatten struct safefetch_result
cached_fetch(void *to, const void __user *from, size_t n, u32 how,
	     size_t pin_segment, u32 tag)
{
	struct safefetch_result result;

	result = safefetch_cache_fetch(safefetch_enter(), to,
				       (__force u64)untagged_addr(from), n, how,
				       pin_segment, tag);
	safefetch_leave();
	safefetch_count(SAFEFETCH_FETCHES, 1);
	safefetch_count(SAFEFETCH_BYTES, result.done);
	handle_events(result.events, (how & SAFEFETCH_KIND_MASK) == SAFEFETCH_KIND_ITER ?
				     SAFEFETCH_COPIED : SAFEFETCH_HIT);
	return result;
}

static noinline struct safefetch_result
unusual_fetch(void *to, const void __user *from, size_t n, u32 how,
	      size_t pin_segment)
{
	u32 state = current->safefetch.state;
	struct safefetch_result result;

	if (state & SAFEFETCH_ONCE)
		how |= SAFEFETCH_HOW_ONCE;
	result = cached_fetch(to, from, n, how, pin_segment,
			      state & SAFEFETCH_WATCHED ? safefetch_detect_tag() : 0);
	if (state & SAFEFETCH_WATCHED)
		safefetch_profile_fetch(result);
	return result;
}

/**
 * safefetch_fetch() - make any fetch in an open scope
 * @to: room for @n bytes, unless @how has SAFEFETCH_HOW_DISCARD
 * @from: the user address, which need not have been checked
 * @n: the number of bytes
 * @how: the kind of fetch, and flags
 * @pin_segment: the length of the iterator segment if @to may be pinned, or 0
 *
 * Return: What was done. A scan that is SAFEFETCH_BYPASSED has read nothing.
 */
noinline __flatten __no_stack_protector struct safefetch_result
safefetch_fetch(void *to, const void __user *from, size_t n, u32 how,
		size_t pin_segment)
{
	if (unlikely(!safefetch_ready())) {
		struct safefetch_result result = { 0, safefetch_prepare(how) };

		if (result.events) {
			safefetch_handle_events(result.events);
			if ((result.events & BIT(SAFEFETCH_BYPASSED)) &&
			    (how & SAFEFETCH_KIND_MASK) < SAFEFETCH_KIND_STRING)
				result.done = safefetch_read_user(to, (__force u64)from, n);
			return result;
		}
		how |= SAFEFETCH_HOW_FIRST;
	}
	if (unlikely(current->safefetch.state & (SAFEFETCH_ONCE | SAFEFETCH_WATCHED)))
		return unusual_fetch(to, from, n, how, pin_segment);
	return cached_fetch(to, from, n, how & ~(SAFEFETCH_HOW_PEEK | SAFEFETCH_HOW_TRY),
			    pin_segment, 0);
}

/* Like safefetch_fetch(), with a copy of the cache's code for a constant @how. */
static __always_inline struct safefetch_result
fetch_as(void *to, const void __user *from, size_t n, u32 how)
{
	const u32 harmless = SAFEFETCH_RELEASE | SAFEFETCH_UNRECORDED | SAFEFETCH_DETACHED;

	if (unlikely(!in_task() || (current->safefetch.state & ~harmless) !=
				   (SAFEFETCH_OPEN | SAFEFETCH_FILLED)))
		return safefetch_fetch(to, from, n, how, 0);
	return cached_fetch(to, from, n, how, 0, 0);
}

/* Fetch iterator data that cannot be pinned. Returns the bytes that are left. */
__flatten __no_stack_protector
size_t safefetch_fetch_iter(void *to, const void __user *from, size_t n)
{
	return n - fetch_as(to, from, n, SAFEFETCH_KIND_ITER).done;
}

/*
 * Try the common case: a miss, in task context, that fits in the head buffers.
 * The state must be SAFEFETCH_OPEN alone if @first, and else with SAFEFETCH_FILLED.
 * Returns the number of bytes fetched, or zero if nothing was done.
 */
static __always_inline __flatten size_t
try_fetch(void *to, const void __user *from, size_t n, u32 how, bool first)
{
	const u32 before = SAFEFETCH_OPEN | (first ? 0 : SAFEFETCH_FILLED);
	struct safefetch_task *task = &current->safefetch;
	size_t done;

	if (unlikely(!in_task()) ||
	    unlikely(first && task->generation != READ_ONCE(safefetch_generation)))
		return 0;

	how |= SAFEFETCH_HOW_TRY | (first ? SAFEFETCH_HOW_FIRST : 0);
	done = safefetch_cache_fetch(safefetch_enter(), to,
				     (__force u64)untagged_addr(from), n, how, 0, 0).done;
	if (unlikely(!done)) {
		safefetch_change_state(~0U, before);
		return 0;
	}
	safefetch_leave();
	safefetch_count(SAFEFETCH_FETCHES, 1);
	safefetch_count(SAFEFETCH_BYTES, done);
	return done;
}

/* Each step is a function of its own, so that it saves only the registers it needs. */
static noinline __flatten __no_stack_protector
size_t copy_slowly(void *to, const void __user *from, size_t n)
{
	return n - fetch_as(to, from, n, SAFEFETCH_KIND_COPY).done;
}

static noinline __flatten __no_stack_protector
size_t copy_first(void *to, const void __user *from, size_t n)
{
	return try_fetch(to, from, n, SAFEFETCH_KIND_COPY, true) ? 0 : copy_slowly(to, from, n);
}

static noinline __flatten __no_stack_protector
size_t copy_next(void *to, const void __user *from, size_t n)
{
	return try_fetch(to, from, n, SAFEFETCH_KIND_COPY, false) ? 0 : copy_slowly(to, from, n);
}

size_t safefetch_copy_from_user(void *to, const void __user *from, size_t n)
{
	u32 state = current->safefetch.state;

	if (likely(state == SAFEFETCH_OPEN))
		return copy_first(to, from, n);
	if (likely(state == (SAFEFETCH_OPEN | SAFEFETCH_FILLED)))
		return copy_next(to, from, n);
	return copy_slowly(to, from, n);
}
EXPORT_SYMBOL(safefetch_copy_from_user);

static noinline __no_stack_protector struct safefetch_word
get_user_slowly(const void __user *from, size_t size)
{
	u64 value = 0;

	if (unlikely(copy_slowly(&value, from, size)))
		return (struct safefetch_word){ 0, -EFAULT };
	return (struct safefetch_word){ value, 0 };
}

/* With a constant @size, the word stays in a register. */
static __always_inline struct safefetch_word
get_user_sized(const void __user *from, size_t size)
{
	u32 state = current->safefetch.state;
	u64 value = 0;

	if (state == SAFEFETCH_OPEN ?
	    try_fetch(&value, from, size, SAFEFETCH_KIND_COPY, true) :
	    state == (SAFEFETCH_OPEN | SAFEFETCH_FILLED) &&
	    try_fetch(&value, from, size, SAFEFETCH_KIND_COPY, false))
		return (struct safefetch_word){ value, 0 };
	return get_user_slowly(from, size);
}

__flatten __no_stack_protector
struct safefetch_word safefetch_get_user(const void __user *from, size_t size)
{
	if (size == 8)
		return get_user_sized(from, 8);
	if (size == 4)
		return get_user_sized(from, 4);
	return get_user_slowly(from, size);
}
EXPORT_SYMBOL(safefetch_get_user);

/* Run a primitive's own code, from inside its hook. */
#define unhooked(primitive)						\
({									\
	safefetch_change_state(SAFEFETCH_OPEN, 0);			\
	__auto_type __ret = (primitive);				\
	safefetch_change_state(0, SAFEFETCH_OPEN);			\
	__ret;								\
})

static noinline long strncpy_slowly(char *to, const char __user *from, long count)
{
	struct safefetch_result result;

	result = safefetch_fetch(to, from, count, SAFEFETCH_KIND_STRING, 0);
	if (likely(result.events & BIT(SAFEFETCH_FOUND)))
		return result.done - 1;
	if (result.events & BIT(SAFEFETCH_BYPASSED))
		return unhooked(strncpy_from_user(to, from, count));
	return result.done == count ? count : -EFAULT;
}

__flatten __no_stack_protector
long safefetch_strncpy_from_user(char *to, const char __user *from, long count)
{
	size_t done = 0;

	if (likely(current->safefetch.state == SAFEFETCH_OPEN))
		done = try_fetch(to, from, count, SAFEFETCH_KIND_STRING, true);
	return done ? done - 1 : strncpy_slowly(to, from, count);
}

__flatten __no_stack_protector
long safefetch_strnlen_user(const char __user *from, long count)
{
	const u32 how = SAFEFETCH_KIND_STRING | SAFEFETCH_HOW_DISCARD;
	struct safefetch_result result = fetch_as(NULL, from, count, how);

	if (likely(result.events & BIT(SAFEFETCH_FOUND)))
		return result.done;
	if (result.events & BIT(SAFEFETCH_BYPASSED))
		return unhooked(strnlen_user(from, count));
	return result.done == count ? count + 1 : 0;
}

int safefetch_check_zeroed_user(const void __user *from, size_t size)
{
	const u32 how = SAFEFETCH_KIND_ZEROS | SAFEFETCH_HOW_DISCARD;
	struct safefetch_result result;

	if (!access_ok(from, size))
		return -EFAULT;
	result = safefetch_fetch(NULL, from, size, how, 0);
	if (result.events & BIT(SAFEFETCH_FOUND))
		return 0;
	if (result.events & BIT(SAFEFETCH_BYPASSED))
		return unhooked(check_zeroed_user(from, size));
	return result.done == size ? 1 : -EFAULT;
}

/* @from is NULL if zeros were written. */
__flatten __no_stack_protector
void __safefetch_wrote(void __user *to, const void *from, size_t n)
{
	u32 events;

	if (unlikely(!safefetch_ready()))
		return;
	events = safefetch_cache_write(safefetch_enter(),
				       (__force u64)untagged_addr(to), from, n);
	safefetch_leave();
	handle_events(events, SAFEFETCH_WROTE);
}
EXPORT_SYMBOL(__safefetch_wrote);

__no_stack_protector void __safefetch_wrote_word(void __user *to, u64 value,
						 size_t size)
{
	__safefetch_wrote(to, &value, size);
}
EXPORT_SYMBOL(__safefetch_wrote_word);

__flatten __no_stack_protector
size_t safefetch_copy_to_user(void __user *to, const void *from, size_t n)
{
	size_t left = copy_user_generic((__force void *)to, from, n);

	__safefetch_wrote(to, from, n - left);
	return left;
}
EXPORT_SYMBOL(safefetch_copy_to_user);

size_t safefetch_clear_user(void __user *to, size_t n)
{
	size_t left = raw_clear_user(to, n);

	__safefetch_wrote(to, NULL, n - left);
	return left;
}
EXPORT_SYMBOL(safefetch_clear_user);
