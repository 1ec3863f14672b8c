// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

void *map_low(size_t size)
{
	return must(mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0));
}

char *map_text(const char *text, size_t size)
{
	return memcpy(map_low(size), text, strlen(text) + 1);
}

char *read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY);
	size_t done = 0, got;

	if (fd < 0)
		err(1, "%s", path);
	while ((got = must(read(fd, text + done, size - done))))
		done += got;
	if (done == size)
		errx(1, "%s is too long", path);
	close(fd);
	text[done] = '\0';
	return text;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int error;

	if (fd < 0)
		err(1, "%s", path);
	error = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return error;
}

long read_keyed(const char *path, const char *key)
{
	size_t length = strlen(key);
	char text[4 * PAGE], *rest = read_text(path, text, sizeof(text));

	for (char *line; (line = strsep(&rest, "\n"));)
		if (!strncmp(line, key, length) && line[length] == ' ')
			return atol(line + length);
	errx(1, "%s has no %s", path, key);
}

void read_all(int fd, void *buffer, size_t size)
{
	for (size_t got; size; buffer += got, size -= got) {
		got = must(read(fd, buffer, size));
		if (!got)
			errx(1, "the input ended %zu bytes early", size);
	}
}

pid_t bare_fork(void)
{
	return must(syscall(SYS_fork));
}

int reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool all_bytes_are(const void *bytes, int value, size_t size)
{
	const unsigned char *first = bytes;

	return !size || (*first == value && !memcmp(first, first + 1, size - 1));
}
