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

/*
 * The core may call a helper in any context, so each asks. With interrupts off,
 * the caller may hold a raw or a scheduler lock, or one of the allocator's. On RT
 * the allocator's locks sleep.
 */
#define safefetch_may_lock()	likely(in_task() && !irqs_disabled())
#define safefetch_may_allocate() \
	(safefetch_may_lock() && (!IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible()))

/* A read is surely the call's own if it may fault, and no tracepoint makes it. */
#define safefetch_surely_own() \
	likely(!(preempt_count() | current->pagefault_disabled | current->safefetch.probes))

/* uaccess.c. Returns @context of SAFEFETCH_SELF() for any other read. */
size_t safefetch_context(void);

/* The arguments of Rust's exports. The first two make those of SAFEFETCH_SELF(). */
#define safefetch_in(context)	PARAMS(&current->safefetch, context)
#define safefetch_current()	safefetch_in(safefetch_interrupted())
#define safefetch_addr(p)	((__force u64)untagged_addr(p))

/* params.c. Set one during boot, or with the lock of the built-in parameters held. */
extern struct safefetch_config safefetch_params;
void __safefetch_set_param(u32 *param, u32 value);
#define safefetch_set_param(name, value) __safefetch_set_param(&safefetch_params.name, value)

/* Says what is wrong with the value of a parameter, and gives the error to return. */
#define safefetch_reject(kp, format, ...) \
	(pr_err("bad %s: " format "\n", (kp)->name, ##__VA_ARGS__), -EINVAL)

/* monitor/bpf.c. Returns a block from kmalloc() in any context, or NULL. */
#if defined(CONFIG_SAFEFETCH_MONITOR) && defined(CONFIG_BPF_EVENTS)
void *safefetch_take_spare(size_t size);
#else
static inline void *safefetch_take_spare(size_t size) { return NULL; }
#endif

/* notice.c. Logs and audits that @value weakens the protection, and fails if it may not. */
struct kernel_param;
int safefetch_weaken(const struct kernel_param *kp, const char *value);

/* site.c. Each needs safefetch_may_lock(). A site without a name is NULL, to hide its address. */
unsigned int safefetch_site_among(const unsigned long *frames, unsigned int depth, bool *named);
#ifdef CONFIG_STACKTRACE
void *safefetch_site(void);
#else
static inline void *safefetch_site(void) { return NULL; }
#endif

/* exempt.c */
extern unsigned long safefetch_exempt[];
bool safefetch_exempts_task(unsigned int call);

#define safefetch_is_observed() \
	((current->safefetch.state & SAFEFETCH_OBSERVED) || READ_ONCE(safefetch_params.observe))
#define safefetch_is_worker() \
	((current->safefetch.state & SAFEFETCH_OBSERVED) && (current->flags & PF_KTHREAD))

static inline const char *safefetch_syscall_name(void)
{
	return safefetch_call_names[safefetch_current_call()] ?:
	       safefetch_is_worker() ? "(worker)" : "(none)";
}

#ifdef CONFIG_SAFEFETCH_STATS
/* stats.c. All but the peak are kept for each CPU. */
#define SAFEFETCH_NR_STATS SAFEFETCH_PEAK
DECLARE_PER_CPU(long [SAFEFETCH_NR_STATS], safefetch_stats);
extern struct dentry *safefetch_debugfs;
const char *safefetch_stat_name(unsigned int stat);
long safefetch_stat(unsigned int stat);
void safefetch_note_peak(size_t held);
#define safefetch_add(stat, n)	this_cpu_add(safefetch_stats[stat], n)
#else
static inline void safefetch_add(unsigned int stat, long n) { }
#endif

#endif /* _SAFEFETCH_INTERNAL_H */
