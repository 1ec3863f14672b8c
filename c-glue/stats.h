/* SPDX-License-Identifier: GPL-2.0 */
/* The counters. */
#ifndef _SAFEFETCH_STATS_H
#define _SAFEFETCH_STATS_H

#include <linux/percpu.h>

#include "abi.h"

/* Each event up to SAFEFETCH_BROKEN is also the number of its counter. */
enum safefetch_stat {
	SAFEFETCH_FETCHES = SAFEFETCH_BROKEN + 1,
	SAFEFETCH_BYTES,
	SAFEFETCH_ELIDED,
	SAFEFETCH_SKIPPED_FRESH,
	SAFEFETCH_SKIPPED_SUSPENDED,
	SAFEFETCH_SKIPPED_INTERRUPT,
	SAFEFETCH_SKIPPED_BUSY,
	SAFEFETCH_SKIPPED_EXEMPT,
	SAFEFETCH_USER_CAPPED,
	SAFEFETCH_TIED,
	SAFEFETCH_UNTIED_NO_ROOM,
	SAFEFETCH_UNTIED_FAULT,
	SAFEFETCH_UNTIED_UNRECORDED,
	SAFEFETCH_UNTIED_BUSY,
	SAFEFETCH_UNTIED_NO_SCOPE,
	SAFEFETCH_MEMORY_BYTES,
	SAFEFETCH_PINNED_PAGES,
	SAFEFETCH_NR_STATS
};

#ifdef CONFIG_SAFEFETCH_STATS
DECLARE_PER_CPU(long [SAFEFETCH_NR_STATS], safefetch_stats);
extern struct dentry *safefetch_debugfs;

static __always_inline void safefetch_count(unsigned int stat, long n)
{
	this_cpu_add(safefetch_stats[stat], n);
}

long safefetch_stat(unsigned int stat);
void safefetch_count_scope(size_t held);
#else
static inline void safefetch_count(unsigned int stat, long n) { }
static inline void safefetch_count_scope(size_t held) { }
#endif

#endif /* _SAFEFETCH_STATS_H */
