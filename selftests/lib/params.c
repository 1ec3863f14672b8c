// SPDX-License-Identifier: GPL-2.0

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "params.h"
#include "util.h"

#define MAX_CHANGES 64

/* Shared, so that the harness can clean up after a test that crashed. */
static struct {
	pid_t harness;
	int count;
	struct {
		char name[NAME_MAX], value[PAGE];
	} old[MAX_CHANGES];
} *changes;

static const char *path_of(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/safefetch/parameters/%s", name);
	return path;
}

const char *param_get(const char *name)
{
	static char value[PAGE];

	read_text(path_of(name), value, sizeof(value));
	*strchrnul(value, '\n') = '\0';
	return value;
}

int param_try(const char *name, const char *value)
{
	int slot = changes->count;

	if (slot == MAX_CHANGES)
		errx(1, "too many parameter changes");
	snprintf(changes->old[slot].name, NAME_MAX, "%s", name);
	read_text(path_of(name), changes->old[slot].value, PAGE);
	changes->count++;
	return write_text(path_of(name), value);
}

void param_set(const char *name, const char *value)
{
	int error = param_try(name, value);

	if (error)
		errx(1, "safefetch.%s=%s: %s", name, value, strerror(-error));
}

void params_restore(void)
{
	while (changes->count) {
		int slot = --changes->count;

		must(write_text(path_of(changes->old[slot].name), changes->old[slot].value));
	}
}

static void __attribute__((constructor)) params_init(void)
{
	changes = must(mmap(NULL, sizeof(*changes), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	changes->harness = getpid();
}

static void __attribute__((destructor)) params_exit(void)
{
	if (getpid() == changes->harness)
		params_restore();
}
