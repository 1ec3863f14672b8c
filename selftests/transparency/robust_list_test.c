// SPDX-License-Identifier: GPL-2.0
/* When the owner of a robust futex exits or executes, the kernel marks it and wakes a waiter. */

#include "futex.h"
#include "meter.h"

struct lock {
	struct robust_list link;
	__u32 word;
};

FIXTURE(robust) {
};

FIXTURE_VARIANT(robust) {
	bool executes;
};

FIXTURE_VARIANT_ADD(robust, at_exit) { false };
FIXTURE_VARIANT_ADD(robust, at_exec) { true };

FIXTURE_SETUP(robust)
{
}

FIXTURE_TEARDOWN(robust)
{
}

static void own_and_leave(struct lock *lock, bool executes)
{
	struct robust_list_head head = { { &lock->link }, offsetof(struct lock, word) };

	lock->link.next = &head.list;
	must(syscall(SYS_set_robust_list, &head, sizeof(head)));
	__atomic_store_n(&lock->word, gettid() | FUTEX_WAITERS, __ATOMIC_RELEASE);
	await_sleeper(&lock->word);
	/*
	 * The word has a zero byte, so exec can fetch it as an argument. The program
	 * never ends, which shows that it was exec that walked the list.
	 */
	if (executes)
		must(execle("/bin/sleep", (char *)&lock->word, "infinity", NULL, NULL));
	_exit(0);
}

TEST_F(robust, owner_died)
{
	struct lock *lock = must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	pid_t owner = must(fork());

	if (!owner)
		own_and_leave(lock, variant->executes);
	while (!__atomic_load_n(&lock->word, __ATOMIC_ACQUIRE))
		sched_yield();

	EXPECT_EQ(0, (long)sleep_on(&lock->word));
	EXPECT_EQ(FUTEX_OWNER_DIED | FUTEX_WAITERS, lock->word);
	if (variant->executes)
		must(kill(owner, SIGKILL));
	EXPECT_EQ(variant->executes ? 128 + SIGKILL : 0, reap(owner));
}

TEST_HARNESS_MAIN
