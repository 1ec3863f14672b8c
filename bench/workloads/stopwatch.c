// SPDX-License-Identifier: GPL-2.0
/*
 * usage: stopwatch NAME UNITS COMMAND...
 *
 * Report the nanoseconds that a command takes, divided by UNITS. When
 * instructions are counted, leave out the time for which the processor was
 * idle: the clock runs on then, though nothing executes.
 */

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "measure.h"

/* Of the first processor, which is the only one of a counting guest. */
static double idle_ns(void)
{
	double idle = -1;
	char line[256];
	FILE *timers;

	if (!getenv("COUNTING"))
		return 0;
	timers = fopen("/proc/timer_list", "r");
	must(timers);
	while (fgets(line, sizeof(line), timers))
		if (sscanf(line, " .idle_sleeptime : %lf", &idle) == 1)
			break;
	/* Zero after a whole boot means that the kernel keeps no such account. */
	must(idle > 0 && !fclose(timers));
	return idle;
}

int main(int argc, char **argv)
{
	double idle, start, elapsed;

	if (argc < 4 || atol(argv[2]) < 1)
		errx(EXIT_FAILURE, "usage: stopwatch NAME UNITS COMMAND...");

	idle = idle_ns();
	start = now_ns();
	if (!fork()) {
		must(dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0);
		execvp(argv[3], &argv[3]);
		err(EXIT_FAILURE, "%s", argv[3]);
	}
	reap();
	elapsed = now_ns() - start;
	report(argv[1], (elapsed - (idle_ns() - idle)) / atol(argv[2]));
	return 0;
}
