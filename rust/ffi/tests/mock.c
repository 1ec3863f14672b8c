// SPDX-License-Identifier: GPL-2.0

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "mock.h"

struct mock mock = { .fault = USER_SIZE, .allocs_left = -1 };

/* The page that was pinned since the last put_page(). */
static const void *pinned;

void *guarded(size_t size)
{
	size_t whole = roundup(size, PAGE);
	char *start = mmap(NULL, whole + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert(start != MAP_FAILED);
	start += PAGE;
	assert(!mprotect(start, whole, PROT_READ | PROT_WRITE));
	memset(start, POISON, whole);
	return mock.guard_before ? start : start + whole - size;
}

void guarded_free(void *buffer, size_t size)
{
	u8 *first = buffer, *start = first - (size_t)first % PAGE;
	size_t whole = roundup(size, PAGE);

	/* Where there is no guard page, a write shows in the poison. */
	for (u8 *byte = start; byte < first; byte++)
		assert(*byte == POISON);
	for (u8 *byte = first + size; byte < start + whole; byte++)
		assert(*byte == POISON);
	assert(!whole || mmap(start, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
			      -1, 0) == start);
}

void *safefetch_alloc(enum safefetch_pool pool, enum safefetch_class class, size_t size)
{
	assert(pool < SAFEFETCH_NR_POOLS && class < SAFEFETCH_NR_CLASSES && size);
	if (!mock.allocs_left)
		return NULL;
	mock.allocs_left--;
	mock.live++;
	return guarded(roundup(size, 8));
}

void safefetch_free(void *block, size_t size)
{
	/* This faults if the block is already free. */
	memset(block, POISON, size);
	guarded_free(block, roundup(size, 8));
	mock.live--;
}

/* Every read finds other bytes, as if a thread had won each race. */
size_t safefetch_read_user(void *to, u64 from, size_t n)
{
	size_t done = from - USER < mock.fault ? MIN(n, mock.fault - (from - USER)) : 0;

	for (size_t i = 0; i < done; i++)
		((u8 *)to)[i] = random() % 128;
	return done;
}

void safefetch_copy(void *to, const void *from, size_t n)
{
	assert(to + n <= from || from + n <= to);
	memcpy(to, from, n);
}

struct safefetch_backing safefetch_pin(const void *page)
{
	assert(!pinned && !((size_t)page % PAGE));
	pinned = page;
	mock.pins++;
	return (struct safefetch_backing){ (void *)page, PAGE };
}

void safefetch_unpin(void *folio)
{
	/* This faults if the reference is already gone. */
	__atomic_load_n((char *)folio, __ATOMIC_ACQUIRE);
	mock.pins--;
	if (folio == pinned)
		pinned = NULL;
	else
		guarded_free(folio, PAGE);
}

void put_page(void *page)
{
	if (page == pinned)
		assert(!mprotect(page, PAGE, PROT_READ));
	else
		guarded_free(page, PAGE);
	pinned = NULL;
}

void safefetch_replayed(u64 addr, const void *bytes, size_t n, u32 first, u32 second)
{
	assert(first && second && !memchr(bytes, POISON, n));
	mock.replayed += n;
}
