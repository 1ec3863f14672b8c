/* SPDX-License-Identifier: GPL-2.0 */
/* The user's side of c-glue/testing/fetcher.c. */
#ifndef FETCHER_H
#define FETCHER_H

#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../../c-glue/testing/plan.h"
#include "measure.h"

static inline int open_plan(const struct bench_fetch *fetches, size_t count)
{
	int fd = open("/sys/kernel/debug/" BENCH_FILE, O_WRONLY);

	must(fd >= 0 && write(fd, fetches, count * sizeof(*fetches)) > 0);
	return fd;
}

static inline void run_plan(int fd)
{
	must(!ioctl(fd, BENCH_RUN));
}

#endif /* FETCHER_H */
