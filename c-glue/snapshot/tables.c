// SPDX-License-Identifier: GPL-2.0
/*
 * Freezing private anonymous pages, and thawing them.
 *
 * A page is frozen while we hold a reference to it and it is neither writable
 * nor exclusive. A write fault or a pin then gives the program a new page, since
 * the kernel reuses only one whose references it can account for.
 *
 * Both directions have one rule: every reference to the folio is a mapping under
 * the page-table lock that we hold, or is ours. A comparison with the mapcount
 * would race with fork() and exit() in any other process that maps the folio.
 */

#include "../compat.h"
#include "../internal.h"

#include <linux/hugetlb.h>
#include <linux/mmu_notifier.h>
#include <linux/pagewalk.h>
#include <linux/rmap.h>
#include <linux/swap.h>

/* The last large folio that a walk has met in a page table. */
struct large {
	struct folio *folio;
	int refs;
	bool held;
};

struct freezer {
	struct safefetch_frozen result;
	unsigned long start;
	void **pages;
};

/* Returns how many references to @folio are explained, given that @ptep maps its @page. */
static __always_inline int explained(struct large *large, struct folio *folio, struct page *page,
				     pte_t *ptep, unsigned long addr)
{
	long here = pte_index(addr), first, end;

	if (!folio_test_large(folio))
		return 1;
	if (folio == large->folio)
		return large->refs;

	*large = (struct large){ .folio = folio };
	first = here - folio_page_idx(folio, page);
	end = min_t(long, first + folio_nr_pages(folio), PTRS_PER_PTE);
	for (long i = max(first, 0L); i < end; i++) {
		pte_t pte = ptep_get(ptep + i - here);

		large->refs += pte_present(pte) && pte_pfn(pte) == folio_pfn(folio) + i - first;
	}
	return large->refs;
}

static __always_inline struct folio *anon_folio(struct page *page)
{
	struct folio *folio = page ? page_folio(page) : NULL;

	return folio && folio_test_anon(folio) && !folio_is_zone_device(folio) ? folio : NULL;
}

/* A call can sleep for ever, so it must not hold memory that has to stay movable. */
static __always_inline bool may_hold(struct freezer *f, struct folio *folio)
{
	if (folio && folio_is_longterm_pinnable(folio))
		return true;
	f->result.declined |= folio ? SAFEFETCH_DECLINED_MOVABLE : SAFEFETCH_DECLINED_ABSENT;
	return false;
}

static u32 why_busy(struct folio *folio)
{
	return folio_maybe_dma_pinned(folio) ? SAFEFETCH_DECLINED_PINNED : SAFEFETCH_DECLINED_SHARED;
}

static void freeze_ptes(struct freezer *f, struct vm_area_struct *vma, pte_t *ptep,
			unsigned long addr, unsigned long end)
{
	void **slot = f->pages + PHYS_PFN(addr - f->start);
	struct large large = {};

	for (; addr < end; addr += PAGE_SIZE, ptep++, slot++) {
		pte_t pte = ptep_get(ptep);
		struct page *page = pte_access_permitted(pte, false) ?
				    vm_normal_page(vma, addr, pte) : NULL;
		struct folio *folio = anon_folio(page);
		int refs;

		if (!may_hold(f, folio))
			continue;
		refs = explained(&large, folio, page, ptep, addr) + 1;

		/* Either GUP-fast sees the entry go, or this fully ordered count sees GUP-fast. */
		pte = ptep_get_and_clear(vma->vm_mm, addr, ptep);
		if (folio_ref_inc_return(folio) != refs ||
		    (PageAnonExclusive(page) && folio_try_share_anon_rmap_pte(folio, page))) {
			folio_ref_dec(folio);
			f->result.declined |= why_busy(folio);
		} else {
			pte = pte_wrprotect(pte);
			*slot = page_address(page);
			safefetch_add(SAFEFETCH_FROZEN_PAGES, 1);
			if (folio != large.folio || !large.held)
				f->result.held += folio_size(folio);
			if (folio == large.folio)
				large = (struct large){ folio, refs, true };
		}
		set_pte_at(vma->vm_mm, addr, ptep, pte);
	}
}

static void freeze_huge(struct freezer *f, struct vm_area_struct *vma, pmd_t *pmdp,
			unsigned long addr, unsigned long end)
{
	const unsigned long base = addr & PMD_MASK;
	pmd_t pmd = pmdp_get(pmdp);
	struct page *head = pmd_access_permitted(pmd, false) ?
			    vm_normal_page_pmd(vma, base, pmd) : NULL;
	struct folio *folio = anon_folio(head);

	if (!may_hold(f, folio))
		return;

	/* As for a PTE, except that lockless walkers must not find the entry empty. */
	pmd = pmdp_invalidate_ad(vma, base, pmdp);
	smp_mb(); /* Pairs with the reference that GUP-fast takes. */
	if (folio_ref_count(folio) != 1 ||
	    (PageAnonExclusive(head) && folio_try_share_anon_rmap_pmd(folio, head))) {
		f->result.declined |= why_busy(folio);
	} else {
		pmd = pmd_wrprotect(pmd);
		folio_ref_add(folio, PHYS_PFN(end - addr));
		safefetch_add(SAFEFETCH_FROZEN_PAGES, PHYS_PFN(end - addr));
		for (; addr < end; addr += PAGE_SIZE)
			f->pages[PHYS_PFN(addr - f->start)] = page_address(head) + (addr - base);
		f->result.held += folio_size(folio);
		f->result.huge = true;
	}
	set_pmd_at(vma->vm_mm, base, pmdp, pmd);
}

static int freeze_table(pmd_t *pmdp, unsigned long addr, unsigned long end, struct mm_walk *walk)
{
	const bool huge = pmd_trans_huge(pmdp_get_lockless(pmdp));
	struct freezer *f = walk->private;
	const size_t held = f->result.held;
	struct mmu_notifier_range range;
	pte_t *ptep = NULL;
	spinlock_t *ptl;

	mmu_notifier_range_init(&range, MMU_NOTIFY_PROTECTION_PAGE, 0, walk->mm,
				huge ? addr & PMD_MASK : addr, huge ? ALIGN(end, PMD_SIZE) : end);
	mmu_notifier_invalidate_range_start(&range);
	if (huge) {
		ptl = pmd_trans_huge_lock(pmdp, walk->vma);
		if (ptl)
			freeze_huge(f, walk->vma, pmdp, addr, end);
	} else {
		ptep = pte_offset_map_lock(walk->mm, pmdp, addr, &ptl);
		if (ptep)
			freeze_ptes(f, walk->vma, ptep, addr, end);
	}

	/* Under the lock, or a fault could copy a page that a stale TLB entry still writes. */
	if (f->result.held != held)
		flush_tlb_range(walk->vma, huge ? addr & PMD_MASK : addr,
				huge ? ALIGN(end, PMD_SIZE) : end);
	if (ptep)
		pte_unmap_unlock(ptep, ptl);
	else if (huge && ptl)
		spin_unlock(ptl);
	else
		f->result.declined |= SAFEFETCH_DECLINED_ABSENT;
	mmu_notifier_invalidate_range_end(&range);
	return 0;
}

static int note_hole(unsigned long addr, unsigned long end, int depth, struct mm_walk *walk)
{
	((struct freezer *)walk->private)->result.declined |= SAFEFETCH_DECLINED_ABSENT;
	return 0;
}

static int skip_vma(unsigned long addr, unsigned long end, struct mm_walk *walk)
{
	if (vma_is_anonymous(walk->vma))
		return 0;
	((struct freezer *)walk->private)->result.declined |= SAFEFETCH_DECLINED_MAPPING;
	return 1;
}

/* Within a call, the caller may hold any lock. Once the scope has closed, it holds none. */
static void walk_pages(struct freezer *f, size_t n, const struct mm_walk_ops *ops)
{
	struct mm_struct *mm = current->mm;

	if (!mm || faulthandler_disabled() || irqs_disabled()) {
		f->result.declined = SAFEFETCH_DECLINED_ATOMIC;
	} else if (safefetch_hooks_reads() ? !mmap_read_trylock(mm) : mmap_read_lock_killable(mm)) {
		f->result.declined = SAFEFETCH_DECLINED_LOCKED;
	} else {
		/* A new page has one more reference until it reaches the LRU. */
		lru_add_drain();
		walk_page_range(mm, f->start, f->start + n * PAGE_SIZE, ops, f);
		mmap_read_unlock(mm);
	}
}

struct safefetch_frozen safefetch_freeze(void **pages, size_t n, u64 start)
{
	static const struct mm_walk_ops ops = {
		.test_walk = skip_vma, .pmd_entry = freeze_table, .pte_hole = note_hole,
	};
	struct freezer f = { .start = start & PAGE_MASK, .pages = pages };

	walk_pages(&f, n, &ops);
	return f.result;
}

/* Does what a write fault would, so that the program takes none. */
static void thaw_ptes(struct vm_area_struct *vma, pte_t *ptep, unsigned long addr,
		      unsigned long end)
{
	struct large large = {};

	for (; addr < end; addr += PAGE_SIZE, ptep++) {
		pte_t pte = ptep_get(ptep);
		struct page *page = pte_present(pte) && !pte_write(pte) ?
				    vm_normal_page(vma, addr, pte) : NULL;
		struct folio *folio = anon_folio(page);

		if (!folio || folio_ref_count(folio) != explained(&large, folio, page, ptep, addr))
			continue;
		smp_rmb(); /* KSM marks a folio before it drops its reference. */
		if (folio_test_ksm(folio))
			continue;
		SetPageAnonExclusive(page);
		if ((vma->vm_flags & VM_WRITE) && can_change_pte_writable(vma, addr, pte))
			ptep_set_access_flags(vma, addr, ptep, pte_mkwrite(pte, vma), true);
	}
}

static int thaw_table(pmd_t *pmdp, unsigned long addr, unsigned long end, struct mm_walk *walk)
{
	spinlock_t *ptl = pmd_trans_huge_lock(pmdp, walk->vma);
	pte_t *ptep;

	if (ptl) {
		struct page *head = pmd_present(*pmdp) ?
				    vm_normal_page_pmd(walk->vma, addr & PMD_MASK, *pmdp) : NULL;

		/* One fault makes all of it writable. */
		if (anon_folio(head) && page_count(head) == 1)
			SetPageAnonExclusive(head);
		spin_unlock(ptl);
		return 0;
	}
	ptep = pte_offset_map_lock(walk->mm, pmdp, addr, &ptl);
	if (ptep) {
		thaw_ptes(walk->vma, ptep, addr, end);
		pte_unmap_unlock(ptep, ptl);
	}
	return 0;
}

void safefetch_thaw(u64 start, size_t n, bool huge)
{
	static const struct mm_walk_ops ops = { .test_walk = skip_vma, .pmd_entry = thaw_table };
	struct freezer f = { .start = start & (huge ? PMD_MASK : PAGE_MASK) };

	/* A huge page is frozen whole, and a write may since have split its mapping. */
	walk_pages(&f, huge ? PTRS_PER_PTE : n, &ops);
}
