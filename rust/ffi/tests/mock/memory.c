// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel memory. Each allocation has a slot between two guard pages, and lies
 * against one of them. The sanitisers watch the rest of the slot, and a free one.
 */

#include <sanitizer/asan_interface.h>
#include <sanitizer/msan_interface.h>
#include <sys/mman.h>

#include "mock.h"

#if !__has_feature(memory_sanitizer)
#define __msan_allocated_memory		mock_ignore
#define __msan_check_mem_is_initialized	mock_ignore
#define __msan_unpoison			mock_ignore
#endif

#define SLOTS		2048
#define SLOT_SIZE	(9 * PAGE_SIZE)
#define STRIDE		(SLOT_SIZE + PAGE_SIZE)

static void *arena;
static struct folio folios[SLOTS];
static size_t next_slot, used_slots;

static void *slot_of(const struct page *page)
{
	return arena + PAGE_SIZE + (page_folio(page) - folios) * STRIDE;
}

static void protect(const struct page *page, int access)
{
	require(!mprotect(slot_of(page), SLOT_SIZE, access), "mprotect() failed");
}

static void map_arena(void)
{
	arena = mmap(NULL, SLOTS * STRIDE + PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	require(arena != MAP_FAILED, "mmap() failed");
	for (size_t i = 0; i < SLOTS; i++) {
		protect(&folios[i].page, PROT_READ | PROT_WRITE);
		ASAN_POISON_MEMORY_REGION(slot_of(&folios[i].page), SLOT_SIZE);
	}
}

/* Slots are taken in turn, so one that is freed stays free for as long as can be. */
static struct page *allocate(size_t size, size_t align)
{
	struct page *page;
	void *start;

	require(size <= SLOT_SIZE && used_slots++ < SLOTS, "the arena is full");
	do {
		page = &folios[next_slot++ % SLOTS].page;
	} while (page->refs);
	start = slot_of(page) + (draw(2) ? 0 : round_down(SLOT_SIZE - size, align));
	/* A slab that is being debugged aligns even a page only to a word. */
	if (align == 8 && size == PAGE_SIZE && start == slot_of(page))
		start += 8;
	*page_folio(page) = (struct folio){ .page = { start, size, .refs = 1 } };
	ASAN_UNPOISON_MEMORY_REGION(start, size);
	memset(start, POISON, size);
	__msan_allocated_memory(start, size);
	return page;
}

static void release(struct page *page)
{
	const size_t skew = (size_t)page->start % 8;

	if (page->read_only)
		protect(page, PROT_READ | PROT_WRITE);
	__msan_allocated_memory(page->start, page->size);
	ASAN_POISON_MEMORY_REGION(page->start - skew, round_down(skew + page->size + 7, 8));
	page->refs = 0;
	used_slots--;
}

void free_everything(void)
{
	if (!arena)
		map_arena();
	for (size_t i = 0; used_slots; i++)
		if (folios[i].page.refs)
			release(&folios[i].page);
	next_slot = 0;
}

void make_read_only(struct page *page)
{
	page->read_only = true;
	protect(page, PROT_READ);
}

static struct page *page_near(const void *addr)
{
	return &folios[(size_t)(addr - arena - PAGE_SIZE) / STRIDE].page;
}

bool virt_addr_valid(const void *addr)
{
	return (size_t)(addr - arena - PAGE_SIZE) < SLOTS * STRIDE;
}

/* The structure of any other page is not the caller's to read, and need not exist. */
struct page *virt_to_page(const void *addr)
{
	struct page *page = virt_addr_valid(addr) ? page_near(addr) : NULL;

	require(page && page->refs && (size_t)(addr - page->start) < page->size,
		"virt_to_page() of a page that is not held");
	return page;
}

void *guarded(size_t size)
{
	return allocate(size, 1)->start;
}

void guarded_free(void *buffer)
{
	if (!--page_near(buffer)->refs)
		release(page_near(buffer));
}

void consume(const void *bytes, size_t n)
{
	static u8 sink[SLOT_SIZE];

	require(n <= SLOT_SIZE, "%zu bytes are more than any buffer has", n);
	memcpy(sink, bytes, n);
	__asm__("" : : "r" (sink) : "memory");
	__msan_check_mem_is_initialized(bytes, n);
}

static struct page *try_to_allocate(const char *who, size_t size, size_t align, gfp_t gfp)
{
	might_allocate(who);
	if (gfp & __GFP_DIRECT_RECLAIM)
		might_sleep(who);
	meddle(UNDER_ALLOCATION);
	if (size > SLOT_SIZE || used_slots > SLOTS / 2 || (mock.flaky && one_in(16)))
		return NULL;
	return allocate(size, align);
}

void *kmalloc(size_t size, gfp_t gfp)
{
	struct page *page = try_to_allocate(__func__, size, 8, gfp);

	require(size, "kmalloc() of nothing");
	if (!page)
		return NULL;
	page->slab = true;
	mock.blocks++;
	return page->start;
}

void kfree(void *block)
{
	struct page *page = virt_to_page(block);

	might_allocate(__func__);
	meddle(UNDER_ALLOCATION);
	require(page->slab && page->start == block, "kfree() of what kmalloc() did not return");
	__msan_unpoison(block, page->size);
	for (u8 *byte = block; byte < (u8 *)block + page->size; byte++)
		require(!*byte || *byte == POISON, "kfree() of bytes that were not wiped");
	mock.blocks--;
	release(page);
}

struct folio *folio_alloc(gfp_t gfp, unsigned int order)
{
	return page_folio(try_to_allocate(__func__, PAGE_SIZE, PAGE_SIZE, gfp));
}

void folio_get(struct folio *folio)
{
	require(folio->page.refs && !folio->page.slab, "folio_get() keeps nothing alive");
	/* References that cannot be given back could be taken until their count wraps. */
	might_allocate("the folio_put() for this folio_get");
	folio->page.refs++;
}

void put_page(struct page *page)
{
	if (!page->looked_up)
		might_allocate("folio_put");
	page->looked_up = false;
	require(page->refs && !page->slab, "folio_put() without a reference");
	if (!--page->refs)
		release(page);
}

void put_pages(struct page **pages, int n, long refs)
{
	for (int i = 0; i < n; i++) {
		require(pages[i]->refs == refs, "a page has the wrong count");
		pages[i]->refs = 1;
		put_page(pages[i]);
	}
}

/* After a memory error, only some of the bytes have been copied. */
size_t copy_mc_to_kernel(void *to, const void *from, size_t n)
{
	const size_t left = n && mock.flaky && one_in(16) ? 1 + draw(n) : 0;

	memcpy(to, from, n - left);
	return left;
}

void memory_failure_queue(unsigned long pfn, int flags)
{
	might_lock(__func__);
}
