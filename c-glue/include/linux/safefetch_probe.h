/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: what <linux/tracepoint.h> needs. */
#ifndef _LINUX_SAFEFETCH_PROBE_H
#define _LINUX_SAFEFETCH_PROBE_H

#ifdef CONFIG_SAFEFETCH
#include <linux/sched.h>

/**
 * safefetch_probe() - call code that only looks on at the system call
 * @call: the call, whose value is discarded
 *
 * Its reads replay what is cached. They record nothing, so they can neither
 * spend the scope's room nor have it refused.
 *
 * Context: Any, NMI included.
 */
#define safefetch_probe(call)			\
do {						\
	current->safefetch.probes++;		\
	call;					\
	current->safefetch.probes--;		\
} while (0)
#else
#define safefetch_probe(call) call
#endif

#endif /* _LINUX_SAFEFETCH_PROBE_H */
