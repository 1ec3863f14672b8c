// SPDX-License-Identifier: GPL-2.0
/*
 * Freezing private anonymous pages, and thawing them.
 *
 * A page is frozen while we hold a reference to it and it is neither writable
 * nor exclusive. A write fault or a pin then gives the program a new page, since
 * the kernel reuses only one whose references it can account for.
 *
 * Both directions have one rule: the page's only reference is its mapping, under
 * the page-table lock that we hold. Large folios are left alone, since a write to
 * any part of a frozen one would split its mapping, and keep all of it alive.
 */

#include "../internal.h"

#include <linux/hugetlb.h>
#include <linux/mmu_notifier.h>
#include <linux/rmap.h>
#include <linux/swap.h>

#include "../../../../mm/internal.h"

struct walker {
	struct safefetch_frozen result;
	unsigned long start;
	void **pages;
};

typedef void visit_t(struct walker *w, struct vm_area_struct *vma, pmd_t *pmdp,
		     unsigned long addr, unsigned long end);

/* Returns why the page of @pte cannot be frozen, whoever else refers to it, or zero. */
static __always_inline u32 objection(pte_t pte)
{
	struct folio *folio;

	if (unlikely(!pte_present(pte) || pte_special(pte)))
		return SAFEFETCH_DECLINED_ABSENT;
	folio = page_folio(pte_page(pte));
	if (unlikely(!folio_test_anon(folio) || folio_is_zone_device(folio)))
		return SAFEFETCH_DECLINED_ABSENT;
	return unlikely(folio_test_large(folio)) ? SAFEFETCH_DECLINED_MAPPING : 0;
}

/* Returns why the page has not been frozen, or zero. */
static __always_inline u32 freeze_pte(struct mm_struct *mm, pte_t *ptep, unsigned long addr,
				      void **slot)
{
	pte_t pte = ptep_get(ptep);
	const u32 why = pte_access_permitted(pte, false) ? objection(pte) :
			SAFEFETCH_DECLINED_ABSENT;
	struct folio *folio;

	if (why)
		return why;
	folio = page_folio(pte_page(pte));
	/* A call can sleep for ever, so it must not hold memory that has to stay movable. */
	if (unlikely(!folio_is_longterm_pinnable(folio)))
		return SAFEFETCH_DECLINED_MOVABLE;

	/* Either GUP-fast sees the entry go, or this fully ordered count sees GUP-fast. */
	pte = ptep_get_and_clear(mm, addr, ptep);
	if (unlikely(folio_ref_inc_return(folio) != 2 ||
		     (PageAnonExclusive(&folio->page) &&
		      folio_try_share_anon_rmap_pte(folio, &folio->page)))) {
		folio_ref_dec(folio);
		set_pte_at(mm, addr, ptep, pte);
		return folio_maybe_dma_pinned(folio) ? SAFEFETCH_DECLINED_PINNED :
						       SAFEFETCH_DECLINED_SHARED;
	}
	/* The call reads the page, but not through this entry. */
	set_pte_at(mm, addr, ptep, pte_mkyoung(pte_wrprotect(pte)));
	*slot = folio_address(folio);
	return 0;
}

static void freeze_table(struct walker *w, struct vm_area_struct *vma, pmd_t *pmdp,
			 unsigned long start, unsigned long end)
{
	void **slots = w->pages + PHYS_PFN(start - w->start);
	struct mmu_notifier_range range;
	size_t frozen = 0;
	spinlock_t *ptl;
	pte_t *ptep;

	mmu_notifier_range_init(&range, MMU_NOTIFY_PROTECTION_PAGE, 0, vma->vm_mm, start, end);
	mmu_notifier_invalidate_range_start(&range);
	ptep = pte_offset_map_lock(vma->vm_mm, pmdp, start, &ptl);
	if (ptep) {
		for (size_t i = 0; i < PHYS_PFN(end - start); i++) {
			u32 why = freeze_pte(vma->vm_mm, ptep + i, start + i * PAGE_SIZE,
					     slots + i);

			w->result.declined |= why;
			frozen += !why;
		}
		/* Under the lock, or a fault could copy a page that a stale TLB entry writes. */
		if (frozen)
			flush_tlb_range(vma, start, end);
		pte_unmap_unlock(ptep, ptl);
	} else {
		w->result.declined |= SAFEFETCH_DECLINED_ABSENT;
	}
	mmu_notifier_invalidate_range_end(&range);
	w->result.held += frozen * PAGE_SIZE;
	safefetch_add(SAFEFETCH_FROZEN_PAGES, frozen);
}

/* Does what a write fault would, so that the program takes none. */
static void thaw_table(struct walker *w, struct vm_area_struct *vma, pmd_t *pmdp,
		       unsigned long addr, unsigned long end)
{
	pgprot_t writable = __pgprot(0);
	spinlock_t *ptl;
	pte_t *first = pte_offset_map_lock(vma->vm_mm, pmdp, addr, &ptl);

	if (!first)
		return;
	for (pte_t *ptep = first; addr < end; addr += PAGE_SIZE, ptep++) {
		pte_t pte = ptep_get(ptep);
		struct folio *folio;

		if (unlikely(objection(pte) || pte_write(pte)))
			continue;
		folio = page_folio(pte_page(pte));
		if (folio_ref_count(folio) != 1)
			continue;
		smp_rmb(); /* KSM marks a folio before it drops its reference. */
		if (unlikely(folio_test_ksm(folio)))
			continue;
		SetPageAnonExclusive(&folio->page);

		/* For an exclusive page the answer depends only on the entry's flags. */
		if (unlikely(pgprot_val(pte_pgprot(pte)) != pgprot_val(writable))) {
			if (!(vma->vm_flags & VM_WRITE) || !can_change_pte_writable(vma, addr, pte))
				continue;
			writable = pte_pgprot(pte);
		}
		pte = ptep_modify_prot_start(vma, addr, ptep);
		ptep_modify_prot_commit(vma, addr, ptep, pte, pte_mkwrite(pte, vma));
	}
	pte_unmap_unlock(first, ptl);
}

/*
 * Visits each mapping of the @n pages at @w->start that lie in its page table. It never waits for
 * one: the caller may hold any lock, and the lock's owner may have a lower priority.
 */
static void walk_pages(struct walker *w, size_t n, visit_t *visit)
{
	const unsigned long end = pmd_addr_end(w->start,
					       w->start + min(n, PTRS_PER_PTE) * PAGE_SIZE);
	struct mm_struct *mm = current->mm;

	if (!mm || faulthandler_disabled() || irqs_disabled()) {
		w->result.declined = SAFEFETCH_DECLINED_ATOMIC;
		return;
	}
	/* A new page has one more reference until it reaches the LRU. */
	lru_add_drain();
	for (unsigned long addr = w->start, next; addr < end; addr = next) {
		struct vm_area_struct *vma = lock_vma_under_rcu(mm, addr);
		pmd_t *pmdp;

		if (!vma) {
			w->result.declined |= SAFEFETCH_DECLINED_LOCKED;
			return;
		}
		next = min(end, vma->vm_end);
		pmdp = vma_is_anonymous(vma) ? mm_find_pmd(mm, addr) : NULL;
		if (!vma_is_anonymous(vma) || (pmdp && pmd_trans_huge(pmdp_get_lockless(pmdp))))
			w->result.declined |= SAFEFETCH_DECLINED_MAPPING;
		else if (!pmdp)
			w->result.declined |= SAFEFETCH_DECLINED_ABSENT;
		else
			visit(w, vma, pmdp, addr, next);
		vma_end_read(vma);
	}
}

struct safefetch_frozen safefetch_freeze(void **pages, size_t n, u64 start)
{
	struct walker w = { .start = start & PAGE_MASK, .pages = pages };

	walk_pages(&w, n, freeze_table);
	return w.result;
}

void safefetch_thaw(u64 start, size_t n)
{
	walk_pages(&(struct walker){ .start = start & PAGE_MASK }, n, thaw_table);
}
