// SPDX-License-Identifier: GPL-2.0
/* The pages that a snapshot holds: frozen ones, and the copies that the call's own writes need. */

#include "../internal.h"

#include <linux/mm.h>

bool safefetch_read_frozen(void *to, const void *from, size_t n)
{
	struct page *page = virt_to_page(from);

	if (PageHWPoison(page))
		return false;
	if (!copy_mc_to_kernel(to, from, n))
		return true;
	memory_failure_queue(page_to_pfn(page), 0);
	return false;
}

bool safefetch_maps(u64 addr, const void *page)
{
	struct page *mapped;

	if (!get_user_page_fast_only(addr, 0, &mapped))
		return false;
	put_page(mapped);
	return page_address(mapped) == page;
}

void *safefetch_unshare(void *page)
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
	if (!safefetch_read_frozen(copy, page, PAGE_SIZE)) {
		safefetch_free(copy, PAGE_SIZE, PAGE_SIZE);
		return NULL;
	}
	safefetch_add(SAFEFETCH_FROZEN_PAGES, -1);
	folio_put(folio);
	return copy;
}

void safefetch_release(void *const *pages, size_t n, u64 start)
{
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
