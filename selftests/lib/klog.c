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

static int count_and_close(int log, const char *text)
{
	char line[2 * PAGE];
	ssize_t length;
	int count = 0;

	while ((length = read(log, line, sizeof(line))) > 0)
		count += !!memmem(line, length, text, strlen(text));
	close(log);
	return count;
}

int klog_count(const char *text)
{
	return count_and_close(open_log(SEEK_SET), text);
}

static bool gains(const char *text, void (*action)(void *arg), void *arg)
{
	int log = open_log(SEEK_END);

	action(arg);
	return count_and_close(log, text);
}

bool klog_gains(const char *text, void (*action)(void *arg), void *arg)
{
	if (gains(text, action, arg))
		return true;
	sleep(RATE_LIMIT_SECONDS + 1);
	return gains(text, action, arg);
}
