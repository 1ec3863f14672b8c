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

struct walker {
	struct safefetch_frozen result;
	unsigned long start;
	void **pages;
	/* The last large folio in this table, its mappings there, and our references to it. */
	struct folio *large;
	int mappings, ours;
};

static noinline void count_mappings(struct walker *w, struct page *page, pte_t *ptep,
				    unsigned long addr)
{
	struct folio *folio = page_folio(page);
	const long here = pte_index(addr), first = here - folio_page_idx(folio, page);

	w->large = folio;
	w->mappings = w->ours = 0;
	for (long i = max(first, 0L); i < min_t(long, first + folio_nr_pages(folio), PTRS_PER_PTE); i++) {
		pte_t pte = ptep_get(ptep + i - here);

		w->mappings += pte_present(pte) && pte_pfn(pte) == folio_pfn(folio) + i - first;
	}
}

/* Returns how many references to @folio are explained, given that @ptep maps its @page. */
static __always_inline int explained(struct walker *w, struct folio *folio, struct page *page,
				     pte_t *ptep, unsigned long addr)
{
	if (likely(!folio_test_large(folio)))
		return 1;
	if (folio != w->large)
		count_mappings(w, page, ptep, addr);
	return w->mappings + w->ours;
}

static __always_inline bool is_plain(struct folio *folio)
{
	return likely(folio_test_anon(folio) && !folio_is_zone_device(folio));
}

/* A call can sleep for ever, so it must not hold memory that has to stay movable. */
static __always_inline bool may_hold(struct walker *w, struct folio *folio)
{
	if (is_plain(folio) && likely(folio_is_longterm_pinnable(folio)))
		return true;
	w->result.declined |= is_plain(folio) ? SAFEFETCH_DECLINED_MOVABLE : SAFEFETCH_DECLINED_ABSENT;
	return false;
}

static u32 why_busy(struct folio *folio)
{
	return folio_maybe_dma_pinned(folio) ? SAFEFETCH_DECLINED_PINNED : SAFEFETCH_DECLINED_SHARED;
}

static noinline void freeze_ptes(struct walker *w, struct mm_struct *mm, pte_t *ptep,
				 unsigned long addr, unsigned long end)
{
	void **slot = w->pages + PHYS_PFN(addr - w->start);

	for (w->large = NULL; addr < end; addr += PAGE_SIZE, ptep++, slot++) {
		pte_t pte = ptep_get(ptep);
		struct folio *folio;
		struct page *page;
		int refs;

		if (unlikely(!pte_access_permitted(pte, false) || pte_special(pte))) {
			w->result.declined |= SAFEFETCH_DECLINED_ABSENT;
			continue;
		}
		page = pte_page(pte);
		folio = page_folio(page);
		if (!may_hold(w, folio))
			continue;
		refs = explained(w, folio, page, ptep, addr);

		/* Either GUP-fast sees the entry go, or this fully ordered count sees GUP-fast. */
		pte = ptep_get_and_clear(mm, addr, ptep);
		if (unlikely(folio_ref_inc_return(folio) != refs + 1 ||
			     (PageAnonExclusive(page) && folio_try_share_anon_rmap_pte(folio, page)))) {
			folio_ref_dec(folio);
			set_pte_at(mm, addr, ptep, pte);
			w->result.declined |= why_busy(folio);
			continue;
		}
		set_pte_at(mm, addr, ptep, pte_wrprotect(pte));
		*slot = page_address(page);
		safefetch_add(SAFEFETCH_FROZEN_PAGES, 1);
		if (likely(folio != w->large))
			w->result.held += PAGE_SIZE;
		else if (!w->ours++)
			w->result.held += folio_size(folio);
	}
}

static void freeze_huge(struct walker *w, struct vm_area_struct *vma, pmd_t *pmdp,
			unsigned long addr, unsigned long end)
{
	const unsigned long base = addr & PMD_MASK;
	pmd_t pmd = pmdp_get(pmdp);
	struct folio *folio;

	if (!pmd_access_permitted(pmd, false)) {
		w->result.declined |= SAFEFETCH_DECLINED_ABSENT;
		return;
	}
	folio = pmd_folio(pmd);
	if (!may_hold(w, folio))
		return;

	/* As for a PTE, except that lockless walkers must not find the entry empty. */
	pmd = pmdp_invalidate_ad(vma, base, pmdp);
	smp_mb(); /* Pairs with the reference that GUP-fast takes. */
	if (folio_ref_count(folio) != 1 || (PageAnonExclusive(&folio->page) &&
					    folio_try_share_anon_rmap_pmd(folio, &folio->page))) {
		set_pmd_at(vma->vm_mm, base, pmdp, pmd);
		w->result.declined |= why_busy(folio);
		return;
	}
	set_pmd_at(vma->vm_mm, base, pmdp, pmd_wrprotect(pmd));
	folio_ref_add(folio, PHYS_PFN(end - addr));
	safefetch_add(SAFEFETCH_FROZEN_PAGES, PHYS_PFN(end - addr));
	for (; addr < end; addr += PAGE_SIZE)
		w->pages[PHYS_PFN(addr - w->start)] = folio_address(folio) + (addr - base);
	w->result.held += folio_size(folio);
	w->result.huge = true;
}

static int freeze_table(pmd_t *pmdp, unsigned long addr, unsigned long end, struct mm_walk *walk)
{
	const bool huge = pmd_trans_huge(pmdp_get_lockless(pmdp));
	const unsigned long from = huge ? addr & PMD_MASK : addr, to = huge ? from + PMD_SIZE : end;
	struct walker *w = walk->private;
	const size_t held = w->result.held;
	struct mmu_notifier_range range;
	spinlock_t *ptl = NULL;
	pte_t *ptep = NULL;

	mmu_notifier_range_init(&range, MMU_NOTIFY_PROTECTION_PAGE, 0, walk->mm, from, to);
	mmu_notifier_invalidate_range_start(&range);
	if (huge)
		ptl = pmd_trans_huge_lock(pmdp, walk->vma);
	else
		ptep = pte_offset_map_lock(walk->mm, pmdp, addr, &ptl);

	if (ptep)
		freeze_ptes(w, walk->mm, ptep, addr, end);
	else if (huge && ptl)
		freeze_huge(w, walk->vma, pmdp, addr, end);
	else
		w->result.declined |= SAFEFETCH_DECLINED_ABSENT;

	/* Under the lock, or a fault could copy a page that a stale TLB entry still writes. */
	if (w->result.held != held)
		flush_tlb_range(walk->vma, from, to);
	if (ptep)
		pte_unmap_unlock(ptep, ptl);
	else if (huge && ptl)
		spin_unlock(ptl);
	mmu_notifier_invalidate_range_end(&range);
	return 0;
}

/* Does what a write fault would, so that the program takes none. */
static noinline void thaw_ptes(struct walker *w, struct vm_area_struct *vma, pte_t *ptep,
			       unsigned long addr, unsigned long end)
{
	pgprot_t writable = __pgprot(0);

	for (w->large = NULL; addr < end; addr += PAGE_SIZE, ptep++) {
		pte_t pte = ptep_get(ptep);
		struct folio *folio;
		struct page *page;

		if (unlikely(!pte_present(pte) || pte_write(pte) || pte_special(pte)))
			continue;
		page = pte_page(pte);
		folio = page_folio(page);
		if (!is_plain(folio) || folio_ref_count(folio) != explained(w, folio, page, ptep, addr))
			continue;
		smp_rmb(); /* KSM marks a folio before it drops its reference. */
		if (unlikely(folio_test_ksm(folio)))
			continue;
		SetPageAnonExclusive(page);

		/* For an exclusive page the answer depends only on the entry's flags. */
		if (unlikely(pgprot_val(pte_pgprot(pte)) != pgprot_val(writable))) {
			if (!(vma->vm_flags & VM_WRITE) || !can_change_pte_writable(vma, addr, pte))
				continue;
			writable = pte_pgprot(pte);
		}
		pte = ptep_modify_prot_start(vma, addr, ptep);
		ptep_modify_prot_commit(vma, addr, ptep, pte, pte_mkwrite(pte, vma));
	}
}

static int thaw_table(pmd_t *pmdp, unsigned long addr, unsigned long end, struct mm_walk *walk)
{
	spinlock_t *ptl = pmd_trans_huge_lock(pmdp, walk->vma);
	pte_t *ptep;

	if (ptl) {
		struct folio *folio = pmd_present(*pmdp) ? pmd_folio(*pmdp) : NULL;

		/* One fault makes all of it writable. */
		if (folio && is_plain(folio) && folio_ref_count(folio) == 1)
			SetPageAnonExclusive(&folio->page);
		spin_unlock(ptl);
		return 0;
	}
	ptep = pte_offset_map_lock(walk->mm, pmdp, addr, &ptl);
	if (ptep) {
		thaw_ptes(walk->private, walk->vma, ptep, addr, end);
		pte_unmap_unlock(ptep, ptl);
	}
	return 0;
}

static int note_hole(unsigned long addr, unsigned long end, int depth, struct mm_walk *walk)
{
	((struct walker *)walk->private)->result.declined |= SAFEFETCH_DECLINED_ABSENT;
	return 0;
}

static int skip_vma(unsigned long addr, unsigned long end, struct mm_walk *walk)
{
	if (vma_is_anonymous(walk->vma))
		return 0;
	((struct walker *)walk->private)->result.declined |= SAFEFETCH_DECLINED_MAPPING;
	return 1;
}

/* Within a call, the caller may hold any lock. Once the scope has closed, it holds none. */
static void walk_pages(struct walker *w, size_t n, const struct mm_walk_ops *ops)
{
	struct mm_struct *mm = current->mm;

	if (!mm || faulthandler_disabled() || irqs_disabled()) {
		w->result.declined = SAFEFETCH_DECLINED_ATOMIC;
	} else if (safefetch_hooks_reads() ? !mmap_read_trylock(mm) : mmap_read_lock_killable(mm)) {
		w->result.declined = SAFEFETCH_DECLINED_LOCKED;
	} else {
		/* A new page has one more reference until it reaches the LRU. */
		lru_add_drain();
		walk_page_range(mm, w->start, w->start + n * PAGE_SIZE, ops, w);
		mmap_read_unlock(mm);
	}
}

struct safefetch_frozen safefetch_freeze(void **pages, size_t n, u64 start)
{
	static const struct mm_walk_ops ops = {
		.test_walk = skip_vma, .pmd_entry = freeze_table, .pte_hole = note_hole,
	};
	struct walker w = { .start = start & PAGE_MASK, .pages = pages };

	walk_pages(&w, n, &ops);
	return w.result;
}

void safefetch_thaw(u64 start, size_t n, bool huge)
{
	static const struct mm_walk_ops ops = { .test_walk = skip_vma, .pmd_entry = thaw_table };
	struct walker w = { .start = start & (huge ? PMD_MASK : PAGE_MASK) };

	/* A huge page is frozen whole, and a write may since have split its mapping. */
	walk_pages(&w, huge ? PTRS_PER_PTE : n, &ops);
}
