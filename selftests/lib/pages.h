/* SPDX-License-Identifier: GPL-2.0 */
/* The pages behind this program's memory. */
#ifndef SELFTESTS_PAGES_H
#define SELFTESTS_PAGES_H

#include <linux/types.h>

#include "util.h"

#define HUGE_PAGE (2 * MIB)

enum backing {
	BASE_PAGES,
	HUGE_PAGES,
	SPLIT_MAPPING,	/* a huge page that is mapped by a table of base pages */
};

/* HUGE_PAGE bytes of @value, aligned to that size, in private memory. */
char *map_backed(enum backing backing, int value);

/* Release the reference that a CPU keeps to a new page, which stops freezing and reclaim. */
void settle_pages(void);

/* The bits of /proc/self/pagemap. */
#define PAGEMAP_FRAME		((1ULL << 55) - 1)
#define PAGEMAP_SOFT_DIRTY	(1ULL << 55)
#define PAGEMAP_PROTECTED	(1ULL << 57)
#define PAGEMAP_SWAPPED		(1ULL << 62)

__u64 pagemap_entry(const void *addr);

/* Write-protect pages with userfaultfd, in the mode in which a write only clears their bit. */
void track_writes(void *addr, size_t len);

#endif /* SELFTESTS_PAGES_H */
