/* SPDX-License-Identifier: GPL-2.0 */
/* Set-up steps. Each ends the test, as a failure, if it cannot be done. */
#ifndef SELFTESTS_UTIL_H
#define SELFTESTS_UTIL_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define PAGE	4096UL
#define KIB	1024UL
#define MIB	(KIB * KIB)

/* The value of a call that returns a negative number and sets errno on failure. */
#define must(call)							\
({									\
	__auto_type __result = (call);					\
									\
	if ((unsigned long)__result > -PAGE)				\
		err(1, "%s:%d: %s", __FILE__, __LINE__, #call);		\
	__result;							\
})

/* Private zeroed pages below 2 GiB, where every ABI can address them. */
void *map_low(size_t size);

/* The same, starting with a copy of @text. */
char *map_text(const char *text, size_t size);

/* Read a whole file of fewer than @size bytes, as a string. */
char *read_text(const char *path, char *text, size_t size);

/* Returns zero, or the negative error of the write. */
int write_text(const char *path, const char *text);

/* The number after @key, in a file with lines of the form "key number". */
long read_keyed(const char *path, const char *key);

/* Read exactly @size bytes. */
void read_all(int fd, void *buffer, size_t size);

/* Like fork(), which in some C libraries makes a call that fetches in the child. */
pid_t bare_fork(void);

/* Wait for a child. Returns its exit status, or 128 plus the fatal signal. */
int reap(pid_t child);

bool all_bytes_are(const void *bytes, int value, size_t size);

#endif /* SELFTESTS_UTIL_H */
