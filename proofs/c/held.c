// SPDX-License-Identifier: GPL-2.0
/* The pages that a snapshot holds. Any allocation may fail, and any page may have a memory error. */

#include "kernel.h"

#define PAGES 3

/* A page stands for its own bytes. A private copy is in the slab. */
struct folio { int references; bool slab, whole; };
struct page { int unused; };

static struct folio frozen[PAGES], copy;
static bool task, thawed;

static bool in_task(void) { return task; }
static bool irqs_disabled(void) { return false; }
static bool preemptible(void) { return true; }
static bool folio_test_slab(struct folio *folio) { return folio->slab; }
static void folio_put(struct folio *folio) { check(!folio->slab && folio->references-- == 1); }
static void *page_address(struct page *page) { return page; }

static struct folio *virt_to_folio(const void *p)
{
	return (void *)p - offset_of(p) % sizeof(struct folio);
}

/* Nothing but a private copy may be written, and a frozen page is not read this way (7). */
static void memcpy(void *to, const void *from, size_t n)
{
	check(__CPROVER_same_object(to, &copy) && copy.references && copy.whole);
	check(offset_of(to) + n <= PAGE_SIZE && __CPROVER_r_ok(from, n));
}

#include "c-glue/snapshot/pages.c"

void *safefetch_alloc(bool user_bytes, enum safefetch_need need, size_t size)
{
	check(size == PAGE_SIZE && current->pagefault_disabled && !copy.references);
	if (either())
		return NULL;
	copy = (struct folio){ .references = 1, .slab = true };
	return &copy;
}

void safefetch_free(void *block, size_t size, size_t used)
{
	check(block == &copy && used == PAGE_SIZE && copy.references-- == 1);
}

bool safefetch_read_page(void *to, const void *from, size_t n)
{
	check(to == &copy && n == PAGE_SIZE && virt_to_folio(from)->references);
	copy.whole = either();
	return copy.whole;
}

void safefetch_thaw(u64 start, size_t n)
{
	check(!frozen[up_to(PAGES - 1)].references); /* 5 */
	thawed = true;
}

void write_and_release(void)
{
	const size_t k = up_to(PAGES - 1), offset = up_to(PAGE_SIZE - 1);
	const size_t n = part_of(PAGE_SIZE - offset);
	void *pages[PAGES], *written = NULL;

	for (int i = 0; i < PAGES; i++) {
		frozen[i].references = either();
		pages[i] = frozen[i].references ? &frozen[i] : NULL;
	}
	/* As rust/ffi/user/frozen.rs does, which marks a lost page by its second byte. */
	for (int round = 0; round < 2 && pages[k] && offset_of(pages[k]) % 2 == 0; round++) {
		written = safefetch_write_frozen(pages[k], offset, any_bytes(n), n);
		pages[k] = written ?: pages[k] + 1;
		check(frozen[k].references == !written && copy.references == !!written);
	}

	task = either();
	safefetch_release(pages, PAGES, any(u64));
	check(thawed == task && !current->pagefault_disabled && (!task || !copy.references));
	cover(thawed && written, "a private copy is released");
	cover(thawed && copy.slab && !written, "a page with a memory error is released");
}
