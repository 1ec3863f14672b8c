/* SPDX-License-Identifier: GPL-2.0 */
/* What a test sees of the mock kernel, which aborts when it is misused. */
#ifndef MOCK_MOCK_H
#define MOCK_MOCK_H

#include <stdio.h>

#include <internal.h>
#include <linux/safefetch_iter.h>
#include <linux/safefetch_monitor.h>
#include <linux/safefetch_pages.h>

/* User memory ends at the top of the user's address space. */
#define USER_PAGES	8
#define USER_SIZE	(USER_PAGES * PAGE_SIZE)
#define USER		(USER_PTR_MAX - USER_SIZE)

/* What new kernel memory is filled with. The tests keep this byte out of user memory. */
#define POISON		0xa5

/* Where something else can run on the task: only the first has room for a page fault. */
enum place { UNDER_READ, UNDER_ALLOCATION, ANYWHERE };

/**
 * struct mock - what a test sets, and what the mock kernel counts
 * @user: the user memory at USER
 * @unmapped: a bit for each page of it that faults
 * @racing: give every read other bytes, as if a thread had won each race
 * @flaky: now and then fail an allocation, fault on a mapped page or have a memory error
 * @meddle: called wherever an interrupt, a probe or a page fault can run
 * @blocks: the slab objects that have not been freed
 * @replayed: the bytes that have been reported to the detector
 */
extern struct mock {
	u8 user[USER_SIZE];
	u32 unmapped;
	bool racing, flaky;
	void (*meddle)(enum place place);
	long blocks;
	size_t replayed;
} mock;

#define require(condition, ...)	((condition) ? (void)0 : fail(__VA_ARGS__))

/* choices.c. Every choice of a run comes from its seed, or from a fuzzer's script. */
void choose_by_seed(u64 seed);
void choose_by_script(const u8 *bytes, size_t n);
bool choices_are_left(void);
u64 draw(u64 below);
bool one_in(u64 n);
u8 noise(void);

/* context.c */
void mock_boot(void);
void mock_change_user(void);
_Noreturn void fail(const char *format, ...);
bool can_sleep(void);
void might_lock(const char *who);
void might_allocate(const char *who);
void meddle(enum place place);

/* memory.c. These bytes have no value yet, and lie against a guard page. */
void *guarded(size_t size);
void guarded_free(void *buffer);
void make_read_only(struct page *page);
void free_everything(void);

/* Reads every byte, so that a sanitiser reports one that is out of bounds or was never written. */
void consume(const void *bytes, size_t n);

/* primitives.c. Has the current task serve a supervisor, whose buffer is a plain pointer. */
long supervise(unsigned int cmd, const struct seccomp_notif_read *args);

#endif /* MOCK_MOCK_H */
