// SPDX-License-Identifier: GPL-2.0

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "mock.h"

struct mock mock = { .fault = USER_SIZE, .allocs_left = -1 };

u32 safefetch_params[SAFEFETCH_NR_PARAMS];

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

void *safefetch_alloc(bool user_bytes, enum safefetch_need need, size_t size)
{
	assert(need <= SAFEFETCH_ESSENTIAL && size);
	if (!mock.allocs_left)
		return NULL;
	mock.allocs_left--;
	mock.live++;
	mock.last_size = size;
	return guarded(roundup(size, 8));
}

void safefetch_free(void *block, size_t size, size_t used)
{
	/* The kernel wipes only what is said to be used, so the rest must be untouched. */
	assert(used <= size);
	for (size_t i = used; i < size; i++)
		assert(((u8 *)block)[i] == POISON);
	/* This faults if the block is already free. */
	memset(block, POISON, size);
	guarded_free(block, roundup(size, 8));
	mock.live--;
}

size_t safefetch_read_user(void *to, u64 from, size_t n, void *also)
{
	const size_t offset = from - USER;
	const size_t done = offset < mock.fault ? MIN(n, mock.fault - offset) : 0;
	void (*under_read)(void) = mock.under_read;

	mock.under_read = NULL;
	if (under_read)
		under_read();
	/* A read that faults may leave anything in the rest of its buffer. */
	memset(to, POISON, n);
	for (size_t i = 0; i < done; i++) {
		if (mock.racing)
			mock.user[offset + i] = random() % 128;
		((u8 *)to)[i] = mock.user[offset + i];
	}
	if (also)
		safefetch_copy(also, to, done);
	return done;
}

size_t safefetch_read_string(void *to, u64 from, size_t n, void *also)
{
	size_t done = safefetch_read_user(to, from, n, NULL);

	done = MIN(strnlen(to, done) + 1, done);
	memset(to + done, 0, n - done);
	if (also)
		safefetch_copy(also, to, roundup(done, 8));
	return done;
}

void safefetch_copy(void *to, const void *from, size_t n)
{
	assert(to + n <= from || from + n <= to);
	memcpy(to, from, n);
}

struct safefetch_bytes safefetch_pin(const void *page)
{
	assert(!pinned && !((size_t)page % PAGE));
	pinned = page;
	mock.pins++;
	return (struct safefetch_bytes){ (void *)page, PAGE };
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

/* A frozen page is read-only. Some are declined, and all of those that would fault. */
struct safefetch_frozen safefetch_freeze(void **pages, size_t n, u64 start)
{
	struct safefetch_frozen found = {};

	for (size_t i = 0; i < n; i++) {
		assert(!pages[i]);
		if (start - USER + (i + 1) * PAGE > mock.fault || random() % 4 == 0) {
			found.declined |= 1 << random() % 7;
			continue;
		}
		pages[i] = guarded(PAGE);
		safefetch_read_user(pages[i], start + i * PAGE, PAGE, NULL);
		assert(!mprotect(pages[i], PAGE, PROT_READ));
		found.held += PAGE;
		mock.frozen++;
	}
	return found;
}

/* Now and then there is a memory error. */
bool safefetch_read_frozen(void *to, const void *from, size_t n)
{
	memcpy(to, from, n);
	return random() % 64;
}

bool safefetch_maps(u64 addr, const void *page)
{
	return addr - USER + PAGE <= mock.fault && !memcmp(page, mock.user + (addr - USER), PAGE);
}

/* A copy comes from the slab, which aligns it to no page when it is being debugged. */
#define SKEW 8

static void free_page(void *page)
{
	size_t offset = (size_t)page % PAGE;

	guarded_free(page - offset, offset < SKEW ? PAGE : 2 * PAGE);
}

/* Each call moves the page, so that a stale pointer faults. */
void *safefetch_unshare(void *page)
{
	void *copy = mock.allocs_left ? memcpy(guarded(2 * PAGE) + SKEW, page, PAGE) : NULL;

	if (copy)
		free_page(page);
	return copy;
}

void safefetch_release(void *const *pages, size_t n, u64 start)
{
	for (size_t i = 0; i < n; i++) {
		if (pages[i]) {
			assert(*(u8 *)pages[i] != POISON);
			free_page(pages[i]);
			mock.frozen--;
		}
	}
}

struct safefetch_usage safefetch_charge(s64 bytes)
{
	mock.charged += bytes;
	assert(mock.charged >= 0);
	return (struct safefetch_usage){ mock.charged, mock.charged, 1UL << 30 };
}

const u64 *safefetch_hash_key(void)
{
	static u64 *key;

	if (!key) {
		key = guarded(SAFEFETCH_KEY_WORDS * sizeof(*key));
		for (int i = 0; i < SAFEFETCH_KEY_WORDS; i++)
			key[i] = (u64)mrand48() << 32 ^ mrand48();
	}
	return key;
}

bool safefetch_call_is_exempt(void)
{
	return false;
}

void safefetch_refusal(const char *why)
{
	assert(why && strlen(why));
}

/* Either answer must be safe. */
int safefetch_differs(const void *bytes, u64 from, size_t n)
{
	assert(!memchr(bytes, POISON, n));
	return from - USER + n > mock.fault ? -EFAULT : random() % 2;
}

void safefetch_prevented(u64 addr, size_t n)
{
	assert(n);
}

void safefetch_count(u32 counter)
{
	assert(counter < SAFEFETCH_NR_COUNTERS);
	mock.counts[counter]++;
}

void safefetch_count_fetch(size_t bytes)
{
}

void safefetch_count_scope(size_t bytes)
{
}

u32 safefetch_detect_tag(void)
{
	return 1 + random() % 2;
}

void safefetch_fetched_again(const struct safefetch_overlap *overlap)
{
	assert(overlap->first && overlap->second);
	assert(!overlap->bytes || !memchr(overlap->bytes, POISON, overlap->len));
	mock.replayed += overlap->len;
}
