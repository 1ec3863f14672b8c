// SPDX-License-Identifier: GPL-2.0
/* What the workloads share. measure.h describes it. */

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "measure.h"

long setting(const char *name)
{
	long value = atol(getenv(name) ?: "1");

	if (value < 1)
		errx(EXIT_FAILURE, "%s must be a positive number", name);
	return value;
}

double now_ns(void)
{
	struct timespec now;

	must(!clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1e9 + now.tv_nsec;
}

void report(const char *name, double value)
{
	must(dprintf(STDOUT_FILENO, "%s\t%.2f\n", name, value) > 0);
}

bool counts_events(void)
{
	return getenv("EVENTS");
}

static long faults(void)
{
	struct rusage usage;

	must(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_minflt;
}

/* The interrupts that one processor has sent another, to flush its TLB. */
static long shootdowns(void)
{
	static char text[1 << 16];
	int fd = open("/proc/interrupts", O_RDONLY);
	long got, len = 0, sum = 0;
	char *at;

	while ((got = read(fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += got;
	text[len] = '\0';
	must(!close(fd) && (at = strstr(text, "TLB:")));
	for (char *next = at + strlen("TLB:"); next != at;) {
		at = next;
		sum += strtol(at, &next, 10);
	}
	return sum;
}

static void count_events(const char *name, void (*operation)(void), long calls, long units)
{
	long flushed = shootdowns(), faulted = faults();
	char title[128];

	for (long i = 0; i < calls; i++)
		operation();
	faulted = faults() - faulted;
	flushed = shootdowns() - flushed;
	snprintf(title, sizeof(title), "faults/%s", name);
	report(title, 1.0 * faulted / calls / units);
	snprintf(title, sizeof(title), "shootdowns/%s", name);
	report(title, 1.0 * flushed / calls / units);
}

static void take_time(const char *name, void (*operation)(void), long calls, long units)
{
	double start = now_ns();

	for (long i = 0; i < calls; i++)
		operation();
	report(name, (now_ns() - start) / calls / units);
}

void measure(const char *name, void (*operation)(void), long calls, long units)
{
	operation();
	for (long samples = setting("SAMPLES"); samples; samples--)
		(counts_events() ? count_events : take_time)(name, operation, calls * setting("SCALE"),
							     units);
}

void reap(void)
{
	int status;

	must(wait(&status) > 0);
	if (status)
		errx(EXIT_FAILURE, "a child ended with wait status %#x", status);
}

void loopback_pair(int type, int fds[2])
{
	struct sockaddr_in in = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *address = (struct sockaddr *)&in;
	socklen_t size = sizeof(in);
	int server = socket(AF_INET, type, 0);

	fds[1] = socket(AF_INET, type, 0);
	must(!bind(server, address, size) && !getsockname(server, address, &size));
	must(type != SOCK_STREAM || !listen(server, 1));
	must(!connect(fds[1], address, size));
	fds[0] = type == SOCK_STREAM ? accept(server, NULL, NULL) : dup(server);
	must(fds[0] >= 0 && !close(server));
}

void read_all(int fd, void *buf, size_t size)
{
	while (size) {
		ssize_t got = read(fd, buf, size);

		must(got > 0);
		buf += got;
		size -= got;
	}
}

void copy_program(int program, const char *path)
{
	int copy = creat(path, 0700);

	must(sendfile(copy, program, NULL, 1 << 30) > 0 && !close(copy) && !close(program));
}
