// SPDX-License-Identifier: GPL-2.0
/*
 * Calls openat() or execve() while a thread flips the last letter of an argument, with
 * SafeFetch on and then off. Writes the argument that each call used to a file.
 *
 * usage: racer openat|execve FILE
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/params.h"
#include "lib/spawn.h"
#include "lib/util.h"

/* Each phase goes on until this many calls have used another letter than the one before. */
#define TURNS 20

static char argument[sizeof("/tmp/raced-y")] = "/tmp/raced-y";
static char *const letter = &argument[sizeof(argument) - 2];

static void *flip(void *unused)
{
	for (unsigned int i = 0; ; i++)
		__atomic_store_n(letter, "yn"[i % 2], __ATOMIC_RELAXED);
	return NULL;
}

static char open_it(void)
{
	int fd = open(argument, O_PATH);

	return fd < 0 || close(fd) ? 'n' : 'y';
}

static char execute_it(void)
{
	const char *echoed = exec_self((char *[]){ ECHO_ARGUMENTS, argument, NULL }, NULL);

	if (!echoed)
		err(1, "execve");
	return echoed[letter - argument];
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int log;

	if (argc != 3)
		errx(1, "usage: racer openat|execve FILE");
	log = must(creat(argv[2], 0600));
	must(mknod(argument, 0600, 0));
	if (pthread_create(&thread, NULL, flip, NULL))
		errx(1, "cannot start a thread");

	for (int on = 1; on >= 0; on--) {
		char last = 'y';

		param_set("enabled", on ? "1" : "0");
		for (int turns = 0; turns < TURNS;) {
			const char used = strcmp(argv[1], "execve") ? open_it() : execute_it();

			dprintf(log, "%s %c\n", on ? "on" : "off", used);
			turns += used != last;
			last = used;
			/* Let the tracer empty its buffer. */
			usleep(10000);
		}
	}
	params_restore();
	return unlink("/tmp/raced-y");
}
