/* SPDX-License-Identifier: GPL-2.0 */
/* Running the command that an example watches. Statuses are those of a shell. */
#ifndef EXAMPLES_COMMAND_H
#define EXAMPLES_COMMAND_H

#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

/* The status for a failure of the example itself. */
#define FAILED 125

static inline long check(long result, const char *what)
{
	if (result < 0)
		err(FAILED, "%s", what);
	return result;
}

static inline void execute(char **command)
{
	execvp(command[0], command);
	err(127, "%s", command[0]);
}

static inline int exit_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

#endif /* EXAMPLES_COMMAND_H */
