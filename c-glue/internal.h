/* SPDX-License-Identifier: GPL-2.0 */
/* What the C shims share. */
#ifndef _SAFEFETCH_INTERNAL_H
#define _SAFEFETCH_INTERNAL_H

#undef pr_fmt
#define pr_fmt(fmt) "safefetch: " fmt

#include <linux/bits.h>
#include <linux/safefetch_scope.h>
#include <linux/uaccess.h>

#include "abi.h"
#include "stats.h"

/* An event of C's own: the fetch was not made, and must read live memory. */
#define SAFEFETCH_BYPASSED	(SAFEFETCH_UNTIED + 1)

/* The bits of safefetch_task::state that no hook outside this directory tests. */
#define SAFEFETCH_WATCHED	0x100	/* the profile or the detector is on */
#define SAFEFETCH_UNRECORDED	0x200	/* elided or streamed bytes, if FILLED */
#define SAFEFETCH_MONITORED	0x400	/* peeks may record */

/* While any of these is on, every scope starts on the slow path. */
enum safefetch_watcher {
	SAFEFETCH_WATCH_PROFILE	= BIT(0),
	SAFEFETCH_WATCH_DETECT	= BIT(1),
	SAFEFETCH_WATCH_MONITOR	= BIT(2),
};

/* params.c */
extern u32 safefetch_generation;
extern bool safefetch_enabled;
extern bool safefetch_elide_at_once;
extern bool safefetch_ablate_heads;
extern unsigned int safefetch_watchers;
void safefetch_set_watcher(enum safefetch_watcher watcher, bool on);
void safefetch_params_changed(void);
struct safefetch_limits safefetch_limits(void);
unsigned int safefetch_user_percent(void);

/* quota.c */
bool safefetch_charge(enum safefetch_class class, size_t size);
void safefetch_uncharge(size_t size);

/* syscalls.c. The 64-bit and x32 calls are numbered first, then the ia32 ones. */
#define SAFEFETCH_IA32_BASE	600
#define SAFEFETCH_NR_CALLS	(2 * SAFEFETCH_IA32_BASE)
extern const char *const safefetch_call_names[SAFEFETCH_NR_CALLS];
unsigned int safefetch_current_call(void);
const char *safefetch_syscall_name(void);

/* exempt.c */
bool safefetch_any_exempt(void);
bool safefetch_syscall_exempt(void);

/* scope.c */
u32 safefetch_prepare(u32 how);
void safefetch_handle_events(u32 events);

/* uaccess.c */
struct safefetch_result safefetch_fetch(void *to, const void __user *from,
					size_t n, u32 how, size_t pin_segment);
size_t safefetch_fetch_iter(void *to, const void __user *from, size_t n);

#ifdef CONFIG_SAFEFETCH_DETECT
/* detect.c: the tag for a fetch, which is zero unless the detector reports. */
u32 safefetch_detect_tag(void);
#else
static inline u32 safefetch_detect_tag(void) { return 0; }
#endif

#ifdef CONFIG_SAFEFETCH_PROFILE
/* profile.c */
void safefetch_profile_fetch(struct safefetch_result result);
void safefetch_profile_elided(size_t bytes);
void safefetch_profile_scope(struct safefetch_cache *cache);
#else
static inline void safefetch_profile_fetch(struct safefetch_result result) { }
static inline void safefetch_profile_elided(size_t bytes) { }
static inline void safefetch_profile_scope(struct safefetch_cache *cache) { }
#endif

/*
 * Rust may be called only between safefetch_enter() and safefetch_leave(), in
 * task context. Whatever interrupts it, or runs under one of its page faults,
 * sees SAFEFETCH_BUSY and keeps away, which makes Rust's reference unique.
 */
static __always_inline struct safefetch_cache *safefetch_enter(void)
{
	safefetch_change_state(0, SAFEFETCH_BUSY | SAFEFETCH_FILLED);
	return current->safefetch.cache;
}

static __always_inline void safefetch_leave(void)
{
	safefetch_change_state(SAFEFETCH_BUSY, 0);
}

/* True if an open scope's cache is in use by the scope, and may be entered. */
static __always_inline bool safefetch_ready(void)
{
	const u32 mask = SAFEFETCH_OPEN | SAFEFETCH_FILLED | SAFEFETCH_BUSY;

	return in_task() &&
	       (current->safefetch.state & mask) == (mask & ~SAFEFETCH_BUSY);
}

#endif /* _SAFEFETCH_INTERNAL_H */
