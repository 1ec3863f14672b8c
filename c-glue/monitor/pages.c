// SPDX-License-Identifier: GPL-2.0
/*
 * Approved bytes, for a call that takes the user's pages instead of fetching.
 *
 * An iterator that is a source promises its sink only data, so a copy of a page
 * can stand in for it. Anyone else may depend on having the page that is mapped,
 * as KVM does when it leaves the rest to an MMU notifier, and is refused.
 */

#include "../internal.h"

#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/safefetch_pages.h>

static bool overlay(void *to, unsigned long addr, size_t len)
{
	bool any;

	/* Pages can be looked up under any lock. */
	pagefault_disable();
	any = safefetch_scope_overlay(to, len, untagged_addr(addr), safefetch_current());
	pagefault_enable();
	return any;
}

bool __safefetch_approves(unsigned long start, unsigned long nr_pages)
{
	return overlay(NULL, start, nr_pages << PAGE_SHIFT);
}

int safefetch_refuse_pages(void)
{
	pagefault_disable();
	safefetch_scope_refuse_pages(safefetch_current());
	pagefault_enable();
	return -EFAULT;
}

static void release(struct page **pages, int nr_pages, bool pin)
{
	if (pin)
		unpin_user_pages(pages, nr_pages);
	else
		release_pages(pages, nr_pages);
}

/* Replaces *@page, which is mapped at @addr, with a copy that has the approved bytes. */
static bool replace(struct page **page, unsigned long addr, bool pin)
{
	struct folio *copy = folio_alloc(GFP_KERNEL_ACCOUNT, 0);

	if (!copy)
		return false;
	if (copy_mc_highpage(&copy->page, *page)) {
		folio_put(copy);
		return false;
	}
	overlay(folio_address(copy), addr & PAGE_MASK, PAGE_SIZE);
	/* FUSE would move a clean page that vmsplice() gives it into the page cache. */
	folio_set_dirty(copy);
	if (pin) {
		folio_ref_add(copy, GUP_PIN_COUNTING_BIAS - 1);
		node_stat_mod_folio(copy, NR_FOLL_PIN_ACQUIRED, 1);
	}
	release(page, 1, pin);
	*page = &copy->page;
	return true;
}

/**
 * safefetch_approved_pages() - take pages to read from, with the approved bytes in them
 * @addr: the first byte that will be read
 * @len: how many will be, at most
 * @nr_pages: the most pages to take
 * @gup_flags: as for get_user_pages_fast(), without FOLL_WRITE
 * @pages: receives the pages
 * @pin: whether to take them as pin_user_pages_fast() does
 *
 * Return: The number of pages, or an error.
 */
int safefetch_approved_pages(unsigned long addr, size_t len, int nr_pages,
			     unsigned int gup_flags, struct page **pages, bool pin)
{
	const int taken = safefetch_fresh((pin ? pin_user_pages_fast : get_user_pages_fast)
					  (addr & PAGE_MASK, nr_pages, gup_flags, pages));

	for (int i = 0; i < taken; i++) {
		const size_t part = min(len, PAGE_SIZE - offset_in_page(addr));

		if (overlay(NULL, addr, part) && !replace(&pages[i], addr, pin)) {
			release(pages, taken, pin);
			return -ENOMEM;
		}
		addr += part;
		len -= part;
	}
	return taken;
}
