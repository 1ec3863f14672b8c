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

/* The values of safefetch_task::stage, which the core's Stage type describes. */
#define SAFEFETCH_RUNNING	0
#define SAFEFETCH_ENTERING	1

/* The bits of iov_iter::safefetch. */
#define SAFEFETCH_ITER_GRANTED	0x1	/* by the system call */
#define SAFEFETCH_ITER_AGREED	0x2	/* and by the sink, which has yet to read */
#define SAFEFETCH_ITER_ELIDED	0x4	/* all of it */
#define SAFEFETCH_ITER_MARKED	0x8	/* all but the segments in iov_iter::safefetch_marks */
#define SAFEFETCH_ITER_PIN	0x20	/* under safefetch_pinnable() */

/**
 * struct safefetch_task - a task's scope
 * @state: the phase of the scope, which Rust publishes
 * @stage: how far the call has got, as a tracer sees it
 * @watch_start: the first of the addresses at which a write must be reported
 * @watch_len: how many there are, which may wrap around
 * @workspace: Rust's own
 * @busy: Rust's own
 * @detached: whether the scope is a request that belongs to no system call
 * @probes: how many calls of safefetch_probe() are running
 * @charged: what the task holds beyond its allowance
 * @user: who is charged, while @charged is not zero
 * @test_allocs: for tests: if not zero, one more than the allocations that may succeed
 *
 * Only the task and what interrupts it use these fields, so there is no lock.
 * C changes none of the first seven, except as a call is entered and left.
 */
struct safefetch_task {
	u32 state, stage;
	u64 watch_start, watch_len;
	void *workspace;
	bool busy, detached;
	u32 probes;
	size_t charged;
	struct user_struct *user;
	u32 test_allocs;
};

/* Returned in two registers, so that get_user() takes no local's address. */
struct safefetch_word {
	u64 value;
	s64 error;
};

#endif /* _LINUX_SAFEFETCH_TYPES_H */
