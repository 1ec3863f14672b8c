// SPDX-License-Identifier: GPL-2.0

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pages.h"

/* Older headers lack this. */
#ifndef UFFD_FEATURE_WP_ASYNC
#define UFFD_FEATURE_WP_ASYNC (1 << 15)
#endif

char *map_backed(enum backing backing, int value)
{
	char *start = map_low(2 * HUGE_PAGE);
	long huge = read_keyed("/proc/self/smaps_rollup", "AnonHugePages:");

	start += -(size_t)start % HUGE_PAGE;
	must(madvise(start, HUGE_PAGE, backing == BASE_PAGES ? MADV_NOHUGEPAGE : MADV_HUGEPAGE));
	memset(start, value, HUGE_PAGE);
	if (backing != BASE_PAGES &&
	    read_keyed("/proc/self/smaps_rollup", "AnonHugePages:") == huge)
		errx(1, "there is no huge page");
	if (backing == SPLIT_MAPPING) {
		must(mprotect(start, PAGE, PROT_READ));
		must(mprotect(start, PAGE, PROT_READ | PROT_WRITE));
	}
	return start;
}

void settle_pages(void)
{
	/* Moving no pages drains the batches of every CPU. */
	must(syscall(SYS_move_pages, 0, 0, NULL, &(int){ 0 }, NULL, 0));
}

__u64 pagemap_entry(const void *addr)
{
	int pagemap = must(open("/proc/self/pagemap", O_RDONLY));
	__u64 entry = 0;

	must(pread(pagemap, &entry, sizeof(entry), (size_t)addr / PAGE * sizeof(entry)));
	close(pagemap);
	return entry;
}

void track_writes(void *addr, size_t len)
{
	struct uffdio_api api = { .api = UFFD_API, .features = UFFD_FEATURE_WP_ASYNC };
	struct uffdio_register range = { { (size_t)addr, len }, UFFDIO_REGISTER_MODE_WP };
	struct uffdio_writeprotect protect = { range.range, UFFDIO_WRITEPROTECT_MODE_WP };
	int uffd = must(syscall(SYS_userfaultfd, O_CLOEXEC));

	must(ioctl(uffd, UFFDIO_API, &api));
	must(ioctl(uffd, UFFDIO_REGISTER, &range));
	must(ioctl(uffd, UFFDIO_WRITEPROTECT, &protect));
}
