/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the racer share. */
#ifndef STRESS_STRESS_H
#define STRESS_STRESS_H

#include <stdatomic.h>
#include <stdlib.h>

#include "lib/util.h"

#define ARENA_SIZE (64 * PAGE)

/* In shared memory, so that it outlasts the workers, which are killed. */
struct tally {
	atomic_long compared;	/* calls in which both fetches arrived */
	atomic_long changed;	/* those in which they differed */
	atomic_long failed;	/* calls in which one did not arrive */
};

/* The memory that a worker fetches from and changes. Its second half is private. */
extern char *arena;
extern int arena_fd;
extern struct tally *tally;

static inline size_t below(size_t bound)
{
	return random() % bound;
}

/* check.c */
void check_double_fetch(int driver);

/* disturb.c */
void disturb_bytes(void);
void disturb_mapping(void);
void send_aliased(void);
void start_interrupts(void);

#endif /* STRESS_STRESS_H */
