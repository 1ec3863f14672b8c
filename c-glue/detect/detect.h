/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the double-fetch detector, and its tests, share. */
#ifndef _SAFEFETCH_DETECT_H
#define _SAFEFETCH_DETECT_H

#include <linux/param.h>
#include <linux/types.h>

/* The rate limit of the reports. */
#define SAFEFETCH_REPORT_BURST		50
#define SAFEFETCH_REPORT_INTERVAL	(10 * HZ)

/* The values of safefetch.report. */
enum safefetch_report_mode {
	SAFEFETCH_REPORT_OFF,
	SAFEFETCH_REPORT_CHANGED,
	SAFEFETCH_REPORT_ALL,
};

/* A stack without its uaccess helpers. The first frame is the fetch's site. */
struct safefetch_stack {
	const unsigned long *frames;
	unsigned int depth;
};

/**
 * struct safefetch_double_fetch - user bytes that one scope has fetched again
 * @addr: the first of the bytes
 * @len: how many there are
 * @offset: how far they lie into whichever fetch began at the lower address
 * @aliased: whether the program seems to have passed them twice
 * @pinned: whether the second site takes their pages, in place of a fetch
 * @compared: how many of them were resident, and so could be compared
 * @changed: how many of those differ from what the first fetch got
 * @first: the fetch that recorded them
 * @second: the fetch that replayed them
 */
struct safefetch_double_fetch {
	u64 addr;
	size_t len;
	size_t offset;
	bool aliased, pinned;
	size_t compared;
	size_t changed;
	struct safefetch_stack first;
	struct safefetch_stack second;
};

/* report.c */
const char *safefetch_frame_name(char *symbol, unsigned long frame);
int safefetch_report_prepare(void);
void safefetch_report(const struct safefetch_double_fetch *found,
		      enum safefetch_report_mode mode);
void safefetch_report_lost(void);
void safefetch_report_clear(void);

#endif /* _SAFEFETCH_DETECT_H */
