/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface of the benchmark driver, shared with user space.
 *
 * One write() of an array of struct bench_fetch gives an open file its plan.
 * BENCH_RUN then makes those fetches, in order, and no others.
 */
#ifndef _SAFEFETCH_BENCH_PLAN_H
#define _SAFEFETCH_BENCH_PLAN_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define BENCH_FILE		"safefetch_bench"
#define BENCH_RUN		_IO('b', 0)
#define BENCH_MAX_FETCHES	(1 << 17)
#define BENCH_MAX_BYTES		(1 << 21)

struct bench_fetch {
	__u64 addr;
	__u64 len;
};

#endif /* _SAFEFETCH_BENCH_PLAN_H */
