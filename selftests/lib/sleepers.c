// SPDX-License-Identifier: GPL-2.0

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "params.h"
#include "sleepers.h"

#define MAX_SLEEPERS 1000

static pthread_t threads[MAX_SLEEPERS];
static int started;
static struct hold hold;
static pthread_barrier_t wake;

struct order {
	uid_t uid;
	struct step step;
	char asleep;
};

void become(uid_t uid)
{
	must(syscall(SYS_setresuid, uid, -1, -1));
}

static void wait_for_wake(void *unused)
{
	pthread_barrier_wait(&wake);
}

static void *fetch_and_sleep(void *arg)
{
	struct order *order = arg;
	char yes = 1;

	become(order->uid);
	run_steps(ABI_NATIVE, (struct step[]){
		order->step,
		STEP(WRITE, &order->asleep, 1, &yes),
		STEP(PAUSE, hold.page, 0, NULL),
		{} });
	return NULL;
}

void park(int count, uid_t uid, struct step step)
{
	pthread_attr_t small;

	if (!started) {
		pthread_barrier_init(&wake, NULL, 2);
		hold_page(&hold, map_low(PAGE), wait_for_wake, NULL);
	}
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 * KIB);
	for (; count; count--, started++) {
		struct order order = { uid, step };

		if (started == MAX_SLEEPERS)
			errx(1, "too many sleepers");
		if (pthread_create(&threads[started], &small, fetch_and_sleep, &order))
			errx(1, "cannot start thread %d", started);
		while (!__atomic_load_n(&order.asleep, __ATOMIC_ACQUIRE))
			usleep(2000);
	}
}

void wake_all(void)
{
	if (!started)
		return;
	pthread_barrier_wait(&wake);
	while (started)
		pthread_join(threads[--started], NULL);
	hold_end(&hold);
}

long cap_of(const char *percent)
{
	struct sysinfo info;

	must(sysinfo(&info));
	return info.totalram / 100 * atol(param_get(percent));
}
