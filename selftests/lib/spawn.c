// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spawn.h"
#include "util.h"

const char *const own_path = "/proc/self/exe";

int run_in_new_task(int (*function)(void *arg), void *arg)
{
	static _Alignas(16) char stack[64 * KIB];

	return reap(must(clone(function, stack + sizeof(stack),
			       CLONE_VM | CLONE_VFORK | SIGCHLD, arg)));
}

struct command {
	char *const *argv, *const *envp;
	int output;
};

static int execute(void *arg)
{
	const struct command *command = arg;

	dup2(command->output, STDOUT_FILENO);
	execve(own_path, command->argv, command->envp);
	return errno;
}

const char *exec_self(char *const argv[], char *const envp[])
{
	struct command command = { argv, envp, must(memfd_create("output", 0)) };
	int status = run_in_new_task(execute, &command);
	static char text[64 * KIB];

	text[must(pread(command.output, text, sizeof(text) - 1, 0))] = '\0';
	close(command.output);
	errno = status;
	return status ? NULL : text;
}

/* The C library passes main()'s arguments to constructors too. */
static void __attribute__((constructor)) act_on_name(int argc, char **argv)
{
	if (!strcmp(argv[0], SWAP_ARGUMENTS)) {
		execl(own_path, ECHO_ARGUMENTS, argv[2], argv[1], NULL);
		_exit(errno);
	}
	if (!strcmp(argv[0], ECHO_ARGUMENTS)) {
		for (int i = 1; i < argc; i++)
			dprintf(STDOUT_FILENO, "%s", argv[i]);
		_exit(0);
	}
}
