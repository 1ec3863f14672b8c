// SPDX-License-Identifier: GPL-2.0
/* The pages that a snapshot holds: frozen ones, and the copies that the call's own writes need. */

#include "../internal.h"

#include <linux/mm.h>

bool safefetch_maps(u64 addr, const void *page)
{
	struct page *mapped;

	if (!current->mm || !safefetch_may_allocate() || !get_user_page_fast_only(addr, 0, &mapped))
		return false;
	put_page(mapped);
	return page_address(mapped) == page;
}

static void *unshare(void *page)
{
	struct folio *folio = virt_to_folio(page);
	void *copy;

	if (folio_test_slab(folio))
		return page;

	/* A write may be reported from under any lock, so the allocator must not sleep. */
	pagefault_disable();
	copy = safefetch_alloc(true, SAFEFETCH_ESSENTIAL, PAGE_SIZE);
	pagefault_enable();
	/* Where nothing can be allocated, it may not be safe to free either. */
	if (!copy)
		return NULL;
	if (!safefetch_read_page(copy, page, PAGE_SIZE)) {
		safefetch_free(copy, PAGE_SIZE, PAGE_SIZE);
		return NULL;
	}
	safefetch_add(SAFEFETCH_FROZEN_PAGES, -1);
	folio_put(folio);
	return copy;
}

void *safefetch_write_frozen(void *page, size_t offset, const void *from, size_t n)
{
	void *copy = unshare(page);

	if (copy)
		memcpy(copy + offset, from, n);
	return copy;
}

void safefetch_release(void *const *pages, size_t n, u64 start)
{
	if (!safefetch_may_allocate())
		return;
	for (size_t i = 0; i < n; i++) {
		struct folio *folio = pages[i] ? virt_to_folio(pages[i]) : NULL;

		if (folio && folio_test_slab(folio)) {
			safefetch_free(pages[i], PAGE_SIZE, PAGE_SIZE);
		} else if (folio) {
			safefetch_add(SAFEFETCH_FROZEN_PAGES, -1);
			folio_put(folio);
		}
	}
	safefetch_thaw(start, n);
}
