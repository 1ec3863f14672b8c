/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel log. */
#ifndef SELFTESTS_KLOG_H
#define SELFTESTS_KLOG_H

#include <stdbool.h>

/* Whether a line since boot contains @text. */
bool klog_has(const char *text);

/* Whether @action logs @text. It is run again if the rate limit may have hidden the line. */
bool klog_gains(const char *text, void (*action)(void *arg), void *arg);

#endif /* SELFTESTS_KLOG_H */
