/* SPDX-License-Identifier: GPL-2.0 */
/* New tasks that share the caller's memory, and so its held pages. */
#ifndef SELFTESTS_SPAWN_H
#define SELFTESTS_SPAWN_H

#include <stddef.h>

/* Call @function in a task that has never fetched. Returns its exit status. */
int run_in_new_task(int (*function)(void *arg), void *arg);

/* The test program. Using this links in the code that acts on the two names below. */
extern const char *const own_path;

/* As argv[0], makes the test program print its other arguments back to back. */
#define ECHO_ARGUMENTS "echo"

/* As argv[0], makes it execute ECHO_ARGUMENTS with its two arguments swapped. */
#define SWAP_ARGUMENTS "swap"

/*
 * Execute the test program, and wait for it. Returns what it printed, which lasts
 * until the next call, or NULL with errno set by execve().
 */
const char *exec_self(char *const argv[], char *const envp[]);

#endif /* SELFTESTS_SPAWN_H */
