/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: the state that every task carries, and the other types that Rust shares. */
#ifndef _LINUX_SAFEFETCH_TYPES_H
#define _LINUX_SAFEFETCH_TYPES_H

#include <linux/types.h>

/* The bits of safefetch_task::state that the inline gates test. */
#define SAFEFETCH_OPEN		0x1	/* reads go through the scope */
#define SAFEFETCH_FILLED	0x2	/* writes must be reported */
#define SAFEFETCH_ANNOUNCE	0x4	/* and announced beforehand */
#define SAFEFETCH_REFUSED	0x8	/* every fetch fails */

/* The bits of iov_iter::safefetch. */
#define SAFEFETCH_ITER_GRANTED		0x1
#define SAFEFETCH_ITER_ELIDED		0x2
#define SAFEFETCH_ITER_PIN		0x4
#define SAFEFETCH_ITER_PARTLY_ELIDED	0x8

/**
 * struct safefetch_task - a task's scope
 * @state: the phase of the scope, which Rust publishes
 * @detached: whether the scope is a request that belongs to no system call
 * @watch_start: the first of the addresses at which a write must be reported
 * @watch_len: how many there are, which may wrap around
 * @workspace: Rust's own
 * @busy: Rust's own
 * @probes: how many calls of safefetch_probe() are running
 * @charged: what the task holds beyond its allowance
 * @user: who is charged, while @charged is not zero
 * @test_allocs: if not zero, one more than the allocations that may succeed
 *
 * Only the task and what interrupts it use these fields, so there is no lock.
 * C changes none of the first six, but for the opening and closing of a scope.
 */
struct safefetch_task {
	u32 state;
	bool detached;
	u64 watch_start, watch_len;
	void *workspace;
	bool busy;
	u32 probes;
	size_t charged;
	struct user_struct *user;
#ifdef CONFIG_SAFEFETCH_TEST
	u32 test_allocs;
#endif
};

/* Returned in two registers, so that get_user() takes no local's address. */
struct safefetch_word {
	u64 value;
	s64 error;
};

#endif /* _LINUX_SAFEFETCH_TYPES_H */
