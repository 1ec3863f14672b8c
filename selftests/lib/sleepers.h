/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that fetch, and then sleep in the same system call with all that it holds. */
#ifndef SELFTESTS_SLEEPERS_H
#define SELFTESTS_SLEEPERS_H

#include "steps.h"

#define NOBODY 65534

/* Change only the real id, which is what is charged, and only in this thread. */
void become(uid_t uid);

/* Returns once @count more threads of @uid have each done @step. They sleep until woken. */
void park(int count, uid_t uid, struct step step);

/* Wake every sleeper, and wait for it to end. For teardowns. */
void wake_all(void);

/* The bytes that the parameter @percent stands for. */
long cap_of(const char *percent);

#endif /* SELFTESTS_SLEEPERS_H */
