/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_THREAD_H
#define SELFTESTS_THREAD_H

#include <err.h>
#include <errno.h>
#include <pthread.h>

static inline pthread_t start_thread(void *(*function)(void *arg), void *arg)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, arg);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

/* Wait for a thread, and return its result as a number. */
static inline long join_thread(pthread_t thread)
{
	void *result;

	errno = pthread_join(thread, &result);
	if (errno)
		err(1, "pthread_join");
	return (long)result;
}

#endif /* SELFTESTS_THREAD_H */
