/* SPDX-License-Identifier: GPL-2.0 */
/* Change a path after sys_enter, and before the call fetches it. */
#ifndef SELFTESTS_SWAP_H
#define SELFTESTS_SWAP_H

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>

#include "lib/hold.h"
#include "text.h"
#include "tracer.h"

#define PRESENT	"/proc"
#define MISSING	"/none"

static inline void swap_path(void *path)
{
	put_text(path, MISSING);
}

/*
 * Open @path, which holds PRESENT as the call starts and MISSING once openat2()
 * has its struct open_how. Returns whether the call used the first.
 */
static inline bool opens_first_path(struct tracer tracer, char *path)
{
	struct open_how *how = map_low(PAGE);
	struct hold hold;
	int fd;

	put_text(path, PRESENT);
	hold_page(&hold, how, swap_path, path);
	arm(tracer);
	fd = syscall(SYS_openat2, AT_FDCWD, path, how, sizeof(*how));
	if (!hold_end(&hold) || (fd < 0 && errno != ENOENT))
		err(1, "openat2");
	return fd >= 0;
}

#endif /* SELFTESTS_SWAP_H */
