/* SPDX-License-Identifier: GPL-2.0 */
/* What the workloads share: timing an operation, and failing loudly. */
#ifndef MEASURE_H
#define MEASURE_H

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define must(condition)							\
	do {								\
		if (!(condition))					\
			err(EXIT_FAILURE, "%s", #condition);		\
	} while (0)

/* Reads a positive number from the environment. The default is 1. */
long setting(const char *name);

double now_ns(void);
bool counts_events(void);

/* Prints one sample, in the form that the harness reads. */
void report(const char *name, double value);

/*
 * Reports $SAMPLES samples of the nanoseconds that @operation takes, divided by
 * @units. Each is the mean of @calls * $SCALE calls, after one call to warm up.
 * With $EVENTS, the samples are of page faults and of TLB shootdowns.
 */
void measure(const char *name, void (*operation)(void), long calls, long units);

/* Waits for any child, which must have succeeded. */
void reap(void);

/* Connects @fds[1] to @fds[0] over the loopback interface. */
void loopback_pair(int type, int fds[2]);

/* Reads exactly @size bytes. */
void read_all(int fd, void *buf, size_t size);

/* Copies an open program to @path, and closes it. */
void copy_program(int program, const char *path);

#endif /* MEASURE_H */
