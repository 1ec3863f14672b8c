// SPDX-License-Identifier: GPL-2.0
/* One user's threads cannot fill memory by sleeping on full caches. */

#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "kselftest_harness.h"
#include "lib/counters.h"
#include "lib/params.h"
#include "lib/spawn.h"
#include "lib/steps.h"

#define NOBODY		65534
#define THREADS		1000
#define ALLOWANCE	(64 * KIB)
/* Together the threads ask for twice the guest's memory. */
#define APPETITE	(2 * MIB)

FIXTURE(user) {
	pthread_t threads[THREADS];
	int started;
	struct hold hold;
	pthread_barrier_t wake;
	char *text;
	enum step_op op;
	char asleep;
	long cap, before;
};

/* Only the real id, which is what is charged, and only in this thread. */
static void become(uid_t uid)
{
	must(syscall(SYS_setresuid, uid, -1, -1));
}

static void wait_for_wake(void *wake)
{
	pthread_barrier_wait(wake);
}

static void *fill_and_sleep(void *arg)
{
	struct _test_data_user *self = arg;
	char yes = 1;

	become(NOBODY);
	run_steps(ABI_NATIVE, (struct step[]){
		{ self->op, APPETITE, (unsigned long)self->text },
		STEP(WRITE, &self->asleep, 1, &yes),
		STEP(PAUSE, self->hold.page, 0, NULL),
		{} });
	return NULL;
}

static void park(struct _test_data_user *self, int count, enum step_op op)
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 * KIB);
	for (self->op = op; self->started < count; self->started++) {
		self->asleep = 0;
		if (pthread_create(&self->threads[self->started], &small, fill_and_sleep, self))
			errx(1, "cannot start thread %d", self->started);
		while (!__atomic_load_n(&self->asleep, __ATOMIC_ACQUIRE))
			usleep(2000);
	}
}

static void wake_all(struct _test_data_user *self)
{
	if (!self->started)
		return;
	pthread_barrier_wait(&self->wake);
	while (self->started)
		pthread_join(self->threads[--self->started], NULL);
	hold_end(&self->hold);
}

static bool can_fetch_control_data(struct _test_data_user *self)
{
	struct step steps[] = { STEP(STRNLEN, self->text, APPETITE, NULL), {} };

	run_steps(ABI_NATIVE, steps);
	return steps[0].result > 0;
}

FIXTURE_SETUP(user)
{
	struct sysinfo info;

	must(sysinfo(&info));
	self->cap = info.totalram * atol(param_get("user_percent")) / 100;
	self->text = memset(map_low(APPETITE), 'o', APPETITE);
	self->before = counter("memory_bytes");
	pthread_barrier_init(&self->wake, NULL, 2);
	hold_page(&self->hold, map_low(PAGE), wait_for_wake, &self->wake);
}

FIXTURE_TEARDOWN(user)
{
	wake_all(self);
}

TEST_F_TIMEOUT(user, thousand_sleepers, 900)
{
	long capped = counter("user_capped"), held;

	park(self, THREADS, STEP_STRNLEN);
	held = counter("memory_bytes") - self->before;
	EXPECT_GT(counter("user_capped"), capped);
	EXPECT_GT(held, self->cap);
	EXPECT_LE(held, self->cap + (THREADS + 8) * ALLOWANCE);

	/* Another user notices nothing, and this one can still run programs. */
	EXPECT_TRUE(can_fetch_control_data(self));
	become(NOBODY);
	EXPECT_FALSE(can_fetch_control_data(self));
	EXPECT_EQ(PROBE_PROTECTED, probe(ABI_NATIVE));
	EXPECT_STREQ("hi", exec_self((char *[]){ ECHO_ARGUMENTS, "hi", NULL }, NULL));

	wake_all(self);
	EXPECT_TRUE(can_fetch_control_data(self));
}

TEST_F_TIMEOUT(user, iterator_data_leaves_room, 900)
{
	long streamed = counter("streamed_nomem");

	park(self, self->cap / APPETITE + 8, STEP_ITER);
	EXPECT_GT(counter("streamed_nomem"), streamed);
	become(NOBODY);
	EXPECT_TRUE(can_fetch_control_data(self));
}

TEST_HARNESS_MAIN
