/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_FUTEX_H
#define SELFTESTS_FUTEX_H

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util.h"

/* Returns a negative error on failure. */
static inline long futex(__u32 *word, int op, __u32 value, long value2, __u32 *word2, __u32 value3)
{
	long result = syscall(SYS_futex, word, op, value, value2, word2, value3);

	return result < 0 ? -errno : result;
}

/* A thread's function: sleep on @word, whose value must not change until it does. */
static inline void *sleep_on(void *word)
{
	return (void *)futex(word, FUTEX_WAIT, *(__u32 *)word, 0, NULL, 0);
}

/* Requeueing a futex onto itself counts its waiters, and wakes none. */
static inline void await_sleeper(__u32 *word)
{
	while (!must(syscall(SYS_futex, word, FUTEX_REQUEUE, 0, 1, word)))
		sched_yield();
}

#endif /* SELFTESTS_FUTEX_H */
