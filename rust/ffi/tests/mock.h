/* SPDX-License-Identifier: GPL-2.0 */
/* The helpers of abi.h, for a host program. They abort if they are misused. */
#ifndef FFI_TESTS_MOCK_H
#define FFI_TESTS_MOCK_H

#include "abi.h"

#define PAGE		4096UL
#define USER		0x7f0000000000UL
#define USER_SIZE	(8 * PAGE)

/* What fresh memory is filled with. User memory never holds this byte. */
#define POISON		0xa5

/**
 * struct mock - what a test sets, and what the helpers count
 * @user: the user memory at USER
 * @racing: give every read other bytes, as if a thread had won each race
 * @guard_before: put each new buffer against the guard page before it, not after
 * @fault: the offset from USER at which reads fault
 * @allocs_left: the allocations that succeed before all fail, or -1
 * @under_read: called once, from under the next read, as a page fault would be
 * @live: the blocks that have not been freed
 * @last_size: the size of the newest block
 * @pins: the references that have not been given up
 * @frozen: the pages of snapshots that have not been given up
 * @charged: the bytes that have not been refunded
 * @replayed: the bytes that have been reported to the detector
 * @counts: the core's counters
 */
extern struct mock {
	u8 user[USER_SIZE];
	bool racing;
	bool guard_before;
	size_t fault;
	long allocs_left;
	void (*under_read)(void);
	long live;
	size_t last_size;
	long pins;
	long frozen;
	long charged;
	size_t replayed;
	long counts[SAFEFETCH_NR_COUNTERS];
} mock;

/* Poisoned bytes between two guard pages. Once freed, they fault for good. */
void *guarded(size_t size);
void guarded_free(void *buffer, size_t size);

/* A sink is done with its page. It is now read-only, and goes with its last pin. */
void put_page(void *page);

#endif /* FFI_TESTS_MOCK_H */
