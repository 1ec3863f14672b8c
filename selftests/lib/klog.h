/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel log. */
#ifndef SELFTESTS_KLOG_H
#define SELFTESTS_KLOG_H

#include <stdbool.h>

/* How many lines since boot contain @text. */
int klog_count(const char *text);

static inline bool klog_has(const char *text)
{
	return klog_count(text);
}

/* Whether @action logs @text. It is run again if the rate limit may have hidden the line. */
bool klog_gains(const char *text, void (*action)(void *arg), void *arg);

#endif /* SELFTESTS_KLOG_H */
