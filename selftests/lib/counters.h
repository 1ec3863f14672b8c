/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch's counters. They are machine-wide, and reading one makes fetches. */
#ifndef SELFTESTS_COUNTERS_H
#define SELFTESTS_COUNTERS_H

#include "util.h"

#define SAFEFETCH_DEBUGFS "/sys/kernel/debug/safefetch/"

static inline long counter(const char *name)
{
	return read_keyed(SAFEFETCH_DEBUGFS "stats", name);
}

/* Set peak_scope_bytes to zero. */
static inline void reset_peak(void)
{
	must(write_text(SAFEFETCH_DEBUGFS "stats", "0"));
}

/* What a call may hold at default settings, once it has fetched @payload different bytes. */
static inline long most_held_for(size_t payload)
{
	return 2 * MIB + payload / 100;
}

#endif /* SELFTESTS_COUNTERS_H */
