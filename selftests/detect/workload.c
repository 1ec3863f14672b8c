// SPDX-License-Identifier: GPL-2.0
/* System calls for the detector to find, or not to find. Each argument names one. */

#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/counters.h"
#include "lib/hold.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Forget what starting this program fetched. */
static void forget(void)
{
	must(write_text(SAFEFETCH_DEBUGFS "double_fetches", "0"));
}

/* The argument is fetched before the file system is found not to support the call. */
static void dedupe(void)
{
	struct file_dedupe_range range = {};
	int file = must(open("/tmp", O_TMPFILE | O_RDWR, 0600));

	ioctl(file, FIDEDUPERANGE, &range);
	close(file);
}

static void sched(void)
{
	/* The first version of struct sched_attr, asking for SCHED_OTHER at nice 0. */
	__u32 attr[12] = { sizeof(attr) };

	must(syscall(SYS_sched_setattr, 0, attr, 0));
}

static void execute(void)
{
	/* The linker would merge "true" into the path, and make a third pair. */
	must(execle("/bin/true", "zero", "one", "two", NULL, (char *[]){ NULL }));
}

static bool use_pwritev2;

/* Reach the same code through another system call, from now on. */
static void other_call(void)
{
	use_pwritev2 = true;
}

/* Returns the last byte that came through the pipe. */
static char send_segments(const struct iovec *segments, int count)
{
	char received[64];
	ssize_t size;
	int ends[2];

	must(pipe(ends));
	size = must(use_pwritev2 ? pwritev2(ends[1], segments, count, -1, 0) :
				   writev(ends[1], segments, count));
	read_all(ends[0], received, size);
	close(ends[0]);
	close(ends[1]);
	return received[size - 1];
}

static void send_halves(int shared)
{
	char bytes[16] = {};

	send_segments((struct iovec[]){ { bytes, 5 + shared }, { bytes + 5, 11 } }, 2);
}

static void adjacent(void)
{
	send_halves(0);
}

static void overlap(void)
{
	send_halves(1);
}

static void change(void *byte)
{
	*(char *)byte = 'n';
}

/* Send a byte twice, and change it while the call waits for the page in between. */
static void race(void)
{
	char *page = map_low(PAGE), byte = 'o';
	struct hold hold;
	char second;

	hold_page(&hold, page, change, &byte);
	second = send_segments((struct iovec[]){ { &byte, 1 }, { page, 1 }, { &byte, 1 } }, 3);
	if (!hold_end(&hold) || second != 'o')
		errx(1, "the byte did not change during the call, or the call saw it change");
}

static const struct {
	const char *name;
	void (*run)(void);
} steps[] = {
	{ "forget", forget }, { "dedupe", dedupe }, { "sched", sched }, { "exec", execute },
	{ "adjacent", adjacent }, { "overlap", overlap }, { "race", race },
	{ "pwritev2", other_call },
};

static void run(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		if (!strcmp(name, steps[i].name))
			return steps[i].run();
	}
	errx(2, "no step is named %s", name);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run(argv[i]);
	return 0;
}
