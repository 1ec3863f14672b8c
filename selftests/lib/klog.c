// SPDX-License-Identifier: GPL-2.0

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "klog.h"
#include "util.h"

#define RATE_LIMIT_SECONDS 5

static int open_log(int whence)
{
	int log = must(open("/dev/kmsg", O_RDONLY | O_NONBLOCK));

	must(lseek(log, 0, whence));
	return log;
}

static bool search_and_close(int log, const char *text)
{
	char line[2 * PAGE];
	bool found = false;
	ssize_t length;

	while (!found && (length = read(log, line, sizeof(line))) > 0)
		found = memmem(line, length, text, strlen(text));
	close(log);
	return found;
}

bool klog_has(const char *text)
{
	return search_and_close(open_log(SEEK_SET), text);
}

static bool gains(const char *text, void (*action)(void *arg), void *arg)
{
	int log = open_log(SEEK_END);

	action(arg);
	return search_and_close(log, text);
}

bool klog_gains(const char *text, void (*action)(void *arg), void *arg)
{
	if (gains(text, action, arg))
		return true;
	sleep(RATE_LIMIT_SECONDS + 1);
	return gains(text, action, arg);
}
