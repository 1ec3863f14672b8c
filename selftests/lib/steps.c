// SPDX-License-Identifier: GPL-2.0

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "counters.h"
#include "steps.h"

static int driver = -1;

/* Opened early, so that run_steps() makes no other fetch. */
static void __attribute__((constructor)) open_driver(void)
{
	driver = open(SAFEFETCH_DEBUGFS "driver", O_RDWR | O_CLOEXEC);
}

void run_steps(enum abi abi, struct step *steps)
{
	static const long numbers[] = {
		[ABI_NATIVE] = SYS_ioctl,
		[ABI_INT80] = IA32_NR_IOCTL,
		[ABI_X32] = X32_NR_IOCTL,
	};
	long error = abi_syscall(abi, numbers[abi], driver, DRIVER_RUN, (long)steps);

	if (error)
		errx(1, SAFEFETCH_DEBUGFS "driver: %s", strerror(-error));
}

struct step pause_step(struct hold *hold, void (*action)(void *arg), void *arg)
{
	hold_page(hold, map_low(PAGE), action, arg);
	return STEP(PAUSE, hold->page, 0, NULL);
}

static void change(void *byte)
{
	*(char *)byte = 'n';
}

enum probe_result probe(enum abi abi)
{
	struct step *steps = map_low(PAGE);
	char *byte = map_low(PAGE), *seen = byte + 1;
	struct hold hold;

	*byte = 'o';
	steps[0] = STEP(GET, byte, 1, &seen[0]);
	steps[1] = pause_step(&hold, change, byte);
	steps[2] = STEP(COPY, byte, 1, &seen[1]);
	steps[4] = STEP(GET, byte, 1, &seen[2]);

	/* No system call may come between these two. */
	run_steps(abi, &steps[0]);
	run_steps(abi, &steps[4]);

	if (!hold_end(&hold))
		return PROBE_BROKEN;
	if (!strcmp(seen, "oon"))
		return PROBE_PROTECTED;
	return strcmp(seen, "onn") ? PROBE_BROKEN : PROBE_UNPROTECTED;
}
