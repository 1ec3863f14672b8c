/* SPDX-License-Identifier: GPL-2.0 */
/* A system call in another thread that fetches some bytes, waits, and fetches them again. */
#ifndef SELFTESTS_REFETCH_H
#define SELFTESTS_REFETCH_H

#include <semaphore.h>

#include "steps.h"

/* @frozen is the number of pages that the first fetch has frozen. */
struct refetch {
	long frozen;
	char *first, *second;
	struct step steps[4];
	struct hold hold;
	sem_t paused, resumed;
	pthread_t thread;
};

/* Returns once the first fetch is done. */
struct refetch *refetch_begin(void *addr, size_t len);

/* Ends the call. Returns whether both fetches gave the same bytes. */
bool refetch_end(struct refetch *call);

#endif /* SELFTESTS_REFETCH_H */
