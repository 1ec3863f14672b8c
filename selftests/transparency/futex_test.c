// SPDX-License-Identifier: GPL-2.0
/* Futex operations read live memory. */

#include "futex.h"
#include "lib/hold.h"
#include "meter.h"
#include "ring.h"
#include "thread.h"

/* Newer than some systems' headers. */
#define URING_FUTEX_WAIT	51
#define URING_FUTEX_WAKE	52
#define URING_FUTEX_WAITV	53

#define LOCKERS	3
#define ROUNDS	300

static __u32 first, second;

FIXTURE(futex) {
	struct meter fresh;
};

FIXTURE_SETUP(futex)
{
	self->fresh = start_meter("skipped_fresh");
}

FIXTURE_TEARDOWN(futex)
{
	expect_counted(_metadata, self->fresh, 1);
}

static pthread_t start_sleeper(__u32 *word)
{
	pthread_t thread = start_thread(sleep_on, word);

	await_sleeper(word);
	return thread;
}

static long wake(__u32 *word)
{
	return futex(word, FUTEX_WAKE, 1, 0, NULL, 0);
}

static struct futex_waitv waiter(__u32 *word)
{
	return (struct futex_waitv){ *word, (unsigned long)word, FUTEX_32 };
}

TEST_F(futex, wait_and_wake)
{
	pthread_t sleeper = start_sleeper(&first);

	first = 1;
	EXPECT_EQ(-EAGAIN, futex(&first, FUTEX_WAIT, 0, 0, NULL, 0));
	EXPECT_EQ(1, wake(&first));
	EXPECT_EQ(0, join_thread(sleeper));
}

TEST_F(futex, requeue)
{
	pthread_t sleeper = start_sleeper(&first);

	first = 1;
	EXPECT_EQ(-EAGAIN, futex(&first, FUTEX_CMP_REQUEUE, 0, 1, &second, 0));
	EXPECT_EQ(1, futex(&first, FUTEX_CMP_REQUEUE, 0, 1, &second, 1));
	EXPECT_EQ(0, wake(&first));
	EXPECT_EQ(1, wake(&second));
	EXPECT_EQ(0, join_thread(sleeper));
}

TEST_F(futex, wake_op)
{
	const __u32 add_5_wake_if_5 = FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_EQ, 5);
	pthread_t sleeper = start_sleeper(&second);

	EXPECT_EQ(0, futex(&first, FUTEX_WAKE_OP, 1, 1, &second, add_5_wake_if_5));
	EXPECT_EQ(1, futex(&first, FUTEX_WAKE_OP, 1, 1, &second, add_5_wake_if_5));
	EXPECT_EQ(10, second);
	EXPECT_EQ(0, join_thread(sleeper));
}

/* Count in @second under the lock @first, which is only ever taken and released in the kernel. */
static void *count_under_lock(void *unused)
{
	long error = 0;

	for (int i = 0; i < ROUNDS && !error; i++) {
		__u32 count;

		error = futex(&first, FUTEX_LOCK_PI, 0, 0, NULL, 0);
		count = second;
		sched_yield();
		second = count + 1;
		error = error ?: futex(&first, FUTEX_UNLOCK_PI, 0, 0, NULL, 0);
	}
	return (void *)error;
}

TEST_F_TIMEOUT(futex, pi_under_contention, 300)
{
	pthread_t lockers[LOCKERS];

	first = gettid();
	for (int i = 0; i < LOCKERS; i++)
		lockers[i] = start_thread(count_under_lock, NULL);
	while (!(__atomic_load_n(&first, __ATOMIC_RELAXED) & FUTEX_WAITERS))
		sched_yield();
	ASSERT_EQ(0, futex(&first, FUTEX_UNLOCK_PI, 0, 0, NULL, 0));

	for (int i = 0; i < LOCKERS; i++)
		EXPECT_EQ(0, join_thread(lockers[i]));
	EXPECT_EQ(LOCKERS * ROUNDS, second);
	EXPECT_EQ(0, first);
}

/* Unlocking succeeds only if the requeue made this thread the owner. */
static void *wait_for_the_lock(void *unused)
{
	return (void *)(futex(&first, FUTEX_WAIT_REQUEUE_PI, 0, 0, &second, 0) ?:
			futex(&second, FUTEX_UNLOCK_PI, 0, 0, NULL, 0));
}

TEST_F(futex, requeue_pi)
{
	pthread_t sleeper = start_thread(wait_for_the_lock, NULL);
	long moved;

	second = gettid();
	while (!(moved = futex(&first, FUTEX_CMP_REQUEUE_PI, 1, 1, &second, 0)))
		sched_yield();
	ASSERT_EQ(1, moved);
	EXPECT_EQ(gettid() | FUTEX_WAITERS, second);
	ASSERT_EQ(0, futex(&second, FUTEX_UNLOCK_PI, 0, 0, NULL, 0));
	EXPECT_EQ(0, join_thread(sleeper));
	EXPECT_EQ(0, second);
}

static void *wake_once_asleep(void *word)
{
	await_sleeper(word);
	return (void *)wake(word);
}

TEST_F(futex, waitv)
{
	struct futex_waitv waiters[] = { waiter(&first), waiter(&second) };
	pthread_t waker = start_thread(wake_once_asleep, &second);

	EXPECT_EQ(1, syscall(SYS_futex_waitv, waiters, 2, 0, NULL, 0));
	EXPECT_EQ(1, join_thread(waker));
}

static void increment(void *word)
{
	++*(__u32 *)word;
}

/*
 * After a fault on the second word, the kernel compares the first again. A replayed
 * value would put the caller to sleep. Private futexes are not faulted in beforehand.
 */
static void hold_between_compares(struct hold *hold, struct futex_waitv waiters[2])
{
	__u32 *held = map_low(PAGE);

	waiters[0] = waiter(&first);
	waiters[1] = waiter(held);
	waiters[1].flags |= FUTEX_PRIVATE_FLAG;
	hold_page(hold, held, increment, &first);
}

TEST_F(futex, waitv_compares_again)
{
	struct futex_waitv waiters[2];
	struct hold hold;

	hold_between_compares(&hold, waiters);
	EXPECT_EQ(-1, syscall(SYS_futex_waitv, waiters, 2, 0, NULL, 0));
	EXPECT_EQ(EAGAIN, errno);
	EXPECT_TRUE(hold_end(&hold));
}

TEST_F(futex, io_uring_waitv_compares_again)
{
	struct ring ring = open_ring(0);
	struct futex_waitv waiters[2];
	int results[RING_ENTRIES];
	struct hold hold;

	hold_between_compares(&hold, waiters);
	ring_add(&ring, URING_FUTEX_WAITV, 0, waiters, 2);
	ring_run(&ring, results);
	EXPECT_EQ(-EAGAIN, results[0]);
	EXPECT_TRUE(hold_end(&hold));
}

TEST_F(futex, io_uring_wait_and_wake)
{
	static const struct {
		int opcode, value, result;
	} steps[] = {
		{ URING_FUTEX_WAIT, 1, -EAGAIN },
		{ URING_FUTEX_WAIT, 0, 0 },
		{ URING_FUTEX_WAKE, 1, 1 },
	};
	struct ring ring = open_ring(0);
	int results[RING_ENTRIES];

	for (int i = 0; i < ARRAY_SIZE(steps); i++) {
		struct io_uring_sqe *sqe = ring_add(&ring, steps[i].opcode, FUTEX_32, &first, 0);

		sqe->addr2 = steps[i].value;
		sqe->addr3 = FUTEX_BITSET_MATCH_ANY;
	}
	ring_run(&ring, results);
	for (int i = 0; i < ARRAY_SIZE(steps); i++)
		EXPECT_EQ(steps[i].result, results[i]);
}

TEST_HARNESS_MAIN
