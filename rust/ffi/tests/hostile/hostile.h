/* SPDX-License-Identifier: GPL-2.0 */
/* What the C files around the hostile core share. */
#ifndef HOSTILE_HOSTILE_H
#define HOSTILE_HOSTILE_H

#include "../mock/mock.h"

/* What a hook asks of its caller's context. */
enum demand {
	NEEDS_NOTHING,
	ACCESSES_USER,	/* its own address space, and page faults disabled unless it can sleep */
	SLEEPS,
	OUTERMOST,	/* it can sleep, and runs under no other hook */
};

struct caller {
	void (*call)(void);
	enum demand demand;
};

extern const struct caller callers[];
extern const size_t nr_callers;

/* Boots the mock kernel, and calls @steps hooks or as many as there are choices for. */
void run_task(int steps);

/* Notes that something has happened. The test fails if a name in its source never does. */
void reached(const char *name);

#endif /* HOSTILE_HOSTILE_H */
