// SPDX-License-Identifier: GPL-2.0
/* What the workloads share. measure.h describes it. */

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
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

void measure(const char *name, void (*operation)(void), long calls, long units)
{
	calls *= setting("SCALE");
	operation();
	for (long samples = setting("SAMPLES"); samples; samples--) {
		double start = now_ns();

		for (long i = 0; i < calls; i++)
			operation();
		report(name, (now_ns() - start) / calls / units);
	}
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
