/* SPDX-License-Identifier: GPL-2.0 */
/* What the C shims share. */
#ifndef _SAFEFETCH_INTERNAL_H
#define _SAFEFETCH_INTERNAL_H

#undef pr_fmt
#define pr_fmt(fmt) "safefetch: " fmt

#include <linux/export.h>
#include <linux/safefetch_scope.h>
#include <linux/tracepoint.h>
#include <asm/safefetch.h>

#include "abi.h"

#define safefetch_interrupted()	(in_nmi() | in_hardirq() | in_serving_softirq())

/* A read is surely the call's own if it may fault, and no tracepoint makes it. */
#define safefetch_surely_own() \
	likely(!(preempt_count() | current->pagefault_disabled | current->safefetch.probes))

/* uaccess.c. Returns @interrupted of SAFEFETCH_SELF() for any other read. */
size_t safefetch_context(void);

/* The arguments of Rust's exports. The first two make those of SAFEFETCH_SELF(). */
#define safefetch_in(context)	PARAMS(&current->safefetch, context)
#define safefetch_current()	safefetch_in(safefetch_interrupted())
#define safefetch_addr(p)	((__force u64)untagged_addr(p))

/* params.c. Called during boot, or with the lock of the built-in parameters held. */
void safefetch_set_param(enum safefetch_param param, u32 value);

/* Says what is wrong with the value of a parameter, and gives the error to return. */
#define safefetch_reject(kp, format, ...) \
	(pr_err("bad %s: " format "\n", (kp)->name, ##__VA_ARGS__), -EINVAL)

/* exempt.c */
extern unsigned long safefetch_exempt[];

static inline const char *safefetch_syscall_name(void)
{
	return safefetch_call_names[safefetch_current_call()] ?: "(none)";
}

/* snapshot/tables.c */
void safefetch_thaw(u64 start, size_t n);

/* stats.c. C keeps these five after the core's counters. */
enum safefetch_stat {
	SAFEFETCH_FETCHES = SAFEFETCH_NR_COUNTERS,
	SAFEFETCH_BYTES,
	SAFEFETCH_MEMORY_BYTES,
	SAFEFETCH_PINNED_PAGES,
	SAFEFETCH_FROZEN_PAGES,
	SAFEFETCH_NR_STATS
};

#ifdef CONFIG_SAFEFETCH_STATS
DECLARE_PER_CPU(long [SAFEFETCH_NR_STATS], safefetch_stats);
extern struct dentry *safefetch_debugfs;
const char *safefetch_stat_name(unsigned int stat);
long safefetch_stat(unsigned int stat);
#define safefetch_add(stat, n)	this_cpu_add(safefetch_stats[stat], n)
#else
static inline void safefetch_add(unsigned int stat, long n) { }
#endif

#endif /* _SAFEFETCH_INTERNAL_H */
