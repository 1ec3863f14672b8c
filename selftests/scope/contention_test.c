// SPDX-License-Identifier: GPL-2.0
/* A contended futex neither loses a wake-up nor lets two threads in. */

#include <pthread.h>
#include <sched.h>

#include "kselftest_harness.h"
#include "lib/counters.h"

#define THREADS 4
#define TURNS 200

static pthread_mutex_t mutex;
static int turns;

static void *take_turns(void *unused)
{
	for (int i = 0; i < TURNS; i++) {
		int taken;

		pthread_mutex_lock(&mutex);
		taken = turns;
		sched_yield();
		turns = taken + 1;
		pthread_mutex_unlock(&mutex);
	}
	return NULL;
}

FIXTURE(contended) {
	pthread_t threads[THREADS];
};

FIXTURE_VARIANT(contended) {
	int protocol;
};

FIXTURE_VARIANT_ADD(contended, plain) { PTHREAD_PRIO_NONE };
FIXTURE_VARIANT_ADD(contended, priority_inheriting) { PTHREAD_PRIO_INHERIT };

FIXTURE_SETUP(contended)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	ASSERT_EQ(0, pthread_mutexattr_setprotocol(&attributes, variant->protocol));
	ASSERT_EQ(0, pthread_mutex_init(&mutex, &attributes));
}

FIXTURE_TEARDOWN(contended)
{
}

TEST_F(contended, mutex)
{
	long fresh = counter("skipped_fresh");

	pthread_mutex_lock(&mutex);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&self->threads[i], NULL, take_turns, NULL));
	pthread_mutex_unlock(&mutex);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(self->threads[i], NULL));
	EXPECT_EQ(THREADS * TURNS, turns);
	EXPECT_GT(counter("skipped_fresh"), fresh);
}

TEST_HARNESS_MAIN
