// SPDX-License-Identifier: GPL-2.0
/*
 * Freezing and thawing, over one page table and the two mappings that share it.
 * The proof sets PTRS_PER_PTE. A number is that of a duty in docs/safety.md.
 */

#include "kernel.h"

#define PMD_SIZE		(PTRS_PER_PTE * PAGE_SIZE)
#define PHYS_PFN(addr)		((addr) >> PAGE_SHIFT)
#define pte_index(addr)		(PHYS_PFN(addr) & (PTRS_PER_PTE - 1))
#define VM_WRITE		2
#define MMU_NOTIFY_PROTECTION_PAGE 0
#define spinlock_t		int
#define pgprot_t		u8
#define __pgprot(flags)		(flags)
#define pgprot_val(flags)	(flags)
#define smp_rmb			nothing
#define lru_add_drain		nothing

/* TRACKED is for userfaultfd and soft-dirty, and FORBIDDEN for PROT_NONE and protection keys. */
enum { PRESENT = 1, WRITE = 2, YOUNG = 4, DIRTY = 8, SPECIAL = 16, TRACKED = 32, FORBIDDEN = 64 };
struct pte { u8 flags, frame; };
enum pmd { NO_PMD, EMPTY_PMD, TABLE, HUGE_PMD, HUGE_PUD };
#define pte_t			struct pte
#define pmd_t			enum pmd

/* A folio stands for all of its pages, and several entries may map it. */
struct page { u8 unused; };
struct folio {
	struct page page;
};
struct state {
	short references;
	bool anon, device, large, ksm, movable, pinned, exclusive;
};

struct mm_struct { int unused; };
struct vm_area_struct { struct mm_struct *vm_mm; u64 vm_end, vm_flags; bool anonymous, locked; };
struct mmu_notifier_range { u64 start, end; };

static struct mm_struct mm;
static struct vm_area_struct vmas[2];
static struct folio folios[PTRS_PER_PTE];
static struct state states[PTRS_PER_PTE];
static pte_t table[PTRS_PER_PTE];
static pmd_t pmd;
/* The first address of the table. */
static u64 base;
static bool atomic, locked;
static struct mmu_notifier_range notified;

/* The entry that is followed, as others have left it, and its folio. */
static size_t watched;
static pte_t was;
static struct state folio_was;
/* Whether a TLB may still let that entry write, and whether GUP-fast has just taken its page. */
static bool stale, raced;

/* Indexing is far cheaper for the solver than following a pointer. */
#define state(folio)		states[offset_of(folio)]
#define entry(ptep)		table[offset_of(ptep) >> 1]

#define pte_present(pte)	((pte).flags & PRESENT)
#define pte_special(pte)	((pte).flags & SPECIAL)
#define pte_write(pte)		((pte).flags & WRITE)
#define pte_pgprot(pte)		((pte).flags)
#define pte_page(pte)		(&folios[(pte).frame].page)
#define page_folio(page)	((struct folio *)(page))
#define folio_address(folio)	((void *)(folio))
#define folio_test_anon(folio)	(state(folio).anon)
#define folio_test_large(folio)	(state(folio).large)
#define folio_test_ksm(folio)	(state(folio).ksm)
#define folio_ref_count(folio)	(state(folio).references)
#define folio_ref_dec(folio)	(state(folio).references--)
#define folio_ref_inc_return(folio)	(++state(folio).references)
#define folio_is_zone_device(folio)	(state(folio).device)
#define folio_maybe_dma_pinned(folio)	(state(folio).pinned)
#define folio_is_longterm_pinnable(folio) (!state(folio).movable)
#define PageAnonExclusive(page)		(state(page).exclusive)
#define SetPageAnonExclusive(page)	(state(page).exclusive = true)
#define vma_is_anonymous(vma)	((vma)->anonymous)
#define pmdp_get_lockless(pmdp)	(*(pmdp))
#define pmd_trans_huge(pmd)	((pmd) == HUGE_PMD)

static pte_t pte_mkyoung(pte_t pte) { return (pte_t){ pte.flags | YOUNG, pte.frame }; }
static pte_t pte_wrprotect(pte_t pte) { return (pte_t){ pte.flags & ~WRITE, pte.frame }; }
static pte_t pte_mkwrite(pte_t pte, void *vma) { return (pte_t){ pte.flags | WRITE, pte.frame }; }
static bool faulthandler_disabled(void) { return current->pagefault_disabled; }
static bool irqs_disabled(void) { return atomic; }

static bool pte_access_permitted(pte_t pte, bool write)
{
	return pte_present(pte) && !(pte.flags & FORBIDDEN);
}

static u64 pmd_addr_end(u64 addr, u64 end)
{
	const u64 next = round_down(addr, PMD_SIZE) + PMD_SIZE;

	/* Zero stands for the top of the address space. */
	return next - 1 < end - 1 ? next : end;
}

static struct vm_area_struct *vma_at(u64 addr)
{
	check(round_down(addr, PMD_SIZE) == base);
	return addr < vmas[0].vm_end ? &vmas[0] : &vmas[1];
}

/* 6: no other way to lock a mapping is defined. */
static struct vm_area_struct *lock_vma_under_rcu(struct mm_struct *mm, u64 addr)
{
	struct vm_area_struct *vma = vma_at(addr);
	static int tries;

	check(mm && !atomic && !current->pagefault_disabled && !vmas[0].locked && !vmas[1].locked);
	if (++tries > ARRAY_SIZE(vmas)) {
		check(addr >= vma->vm_end);
		return NULL;
	}
	if (addr >= vma->vm_end || either())
		return NULL;
	vma->locked = true;
	return vma;
}

static void vma_end_read(struct vm_area_struct *vma)
{
	vma->locked = false;
}

/* The real one would take a huge PUD's page for a table. */
static pmd_t *mm_find_pmd(struct mm_struct *mm, u64 addr)
{
	check(vma_at(addr)->locked && pmd != HUGE_PUD);
	return pmd == NO_PMD ? NULL : &pmd;
}

/* Until it is locked, the table can be freed or become a huge page. */
static pte_t *pte_offset_map_lock(struct mm_struct *mm, pmd_t *pmdp, u64 addr, spinlock_t **ptl)
{
	check(!locked);
	locked = *pmdp == TABLE && either();
	return locked ? table + pte_index(addr) : NULL;
}

static void pte_unmap_unlock(pte_t *ptep, spinlock_t *ptl)
{
	check(locked && !stale); /* 3 */
	locked = false;
}

static bool covers_watched(u64 start, u64 end)
{
	return start <= base + watched * PAGE_SIZE && base + watched * PAGE_SIZE < end;
}

static void flush_tlb_range(struct vm_area_struct *vma, u64 start, u64 end)
{
	stale &= !covers_watched(start, end);
}

static void mmu_notifier_range_init(struct mmu_notifier_range *range, int event, u32 flags,
				    struct mm_struct *mm, u64 start, u64 end)
{
	*range = (struct mmu_notifier_range){ start, end };
}

static void mmu_notifier_invalidate_range_start(struct mmu_notifier_range *range)
{
	check(!locked && !notified.end);
	notified = *range;
}

static void mmu_notifier_invalidate_range_end(struct mmu_notifier_range *range)
{
	check(!locked && notified.end);
	notified.end = 0;
}

static pte_t ptep_get(pte_t *ptep)
{
	check(locked);
	return entry(ptep);
}

/* Until the entry is clear, the CPU can mark it, and GUP-fast can take its page. */
static pte_t ptep_get_and_clear(struct mm_struct *mm, u64 addr, pte_t *ptep)
{
	pte_t pte = ptep_get(ptep);

	check(ptep == table + pte_index(addr) && vma_at(addr)->locked);
	if (ptep == table + watched) {
		was.flags |= any(u8) & (YOUNG | DIRTY);
		pte = was;
		raced = notified.end && either();
		states[0].references += raced;
	}
	entry(ptep) = (pte_t){};
	return pte;
}

static void set_pte_at(struct mm_struct *mm, u64 addr, pte_t *ptep, pte_t pte)
{
	check(locked && !pte_present(entry(ptep)));
	if (ptep == table + watched && pte_write(was) && !pte_write(pte)) {
		check(covers_watched(notified.start, notified.end)); /* 3 */
		stale = true;
	}
	entry(ptep) = pte;
}

static pte_t ptep_modify_prot_start(struct vm_area_struct *vma, u64 addr, pte_t *ptep)
{
	return ptep_get_and_clear(vma->vm_mm, addr, ptep);
}

static void ptep_modify_prot_commit(struct vm_area_struct *vma, u64 addr, pte_t *ptep,
				    pte_t old, pte_t pte)
{
	set_pte_at(vma->vm_mm, addr, ptep, pte);
}

/* The kernel may take a folio for pinned that is not. */
static int folio_try_share_anon_rmap_pte(struct folio *folio, struct page *page)
{
	check(state(folio).anon && state(folio).exclusive);
	if (either())
		return -1;
	state(folio).exclusive = false;
	return 0;
}

static bool can_change_pte_writable(struct vm_area_struct *vma, u64 addr, pte_t pte)
{
	check(vma->vm_flags & VM_WRITE);
	return !(pte.flags & TRACKED) && PageAnonExclusive(pte_page(pte));
}

#include "c-glue/snapshot/tables.c"

static bool maps_watched(pte_t pte)
{
	return pte_present(pte) && !pte_special(pte) && !pte.frame;
}

/* The followed entry names the first folio. Returns an address in the table. */
static u64 any_state(void)
{
	const u64 places[] = { 0, 1UL << 32, round_down(USER_PTR_MAX, PMD_SIZE), -PMD_SIZE };
	const u64 start = places[up_to(ARRAY_SIZE(places) - 1)] | up_to(PMD_SIZE - 1);
	int mappings = 0;

	base = round_down(start, PMD_SIZE);
	current->mm = either() ? &mm : NULL;
	current->pagefault_disabled = either();
	atomic = either();
	pmd = up_to(HUGE_PUD);
	for (int i = 0; i < ARRAY_SIZE(vmas); i++) {
		const u64 end = base < USER_PTR_MAX ? base + up_to(PTRS_PER_PTE + 1) * PAGE_SIZE : 0;

		vmas[i] = (struct vm_area_struct){ &mm, end, any(u8), either() };
		/* Only hugetlbfs and devices have huge PUDs. */
		assume(pmd != HUGE_PUD || !vmas[i].anonymous);
	}
	for (int i = 0; i < PTRS_PER_PTE; i++) {
		table[i] = (pte_t){ any(u8), up_to(PTRS_PER_PTE - 1) };
		states[i] = any(struct state);
		assume(states[i].references > 0 && states[i].references < 2048);
		mappings += maps_watched(table[i]);
	}
	watched = up_to(PTRS_PER_PTE - 1);
	was = table[watched];
	folio_was = states[0];
	assume(!was.frame && folio_was.references >= mappings);
	return start;
}

/* Whether the call could touch the followed entry, and its page had no other reference. */
static bool is_ours(u64 start, size_t n)
{
	const u64 addr = base + watched * PAGE_SIZE;

	return addr >= (start & PAGE_MASK) && PHYS_PFN(addr) - PHYS_PFN(start) < n &&
	       pmd == TABLE && vma_at(addr)->anonymous && maps_watched(was) && folio_was.anon &&
	       !folio_was.large && !folio_was.device && folio_was.references == 1 && !raced;
}

static void check_end(void)
{
	check(!locked && !notified.end && !vmas[0].locked && !vmas[1].locked);
	check(table[watched].frame == was.frame);
}

void freeze(void)
{
	const u64 start = any_state();
	const size_t n = any(size_t), slot = watched - pte_index(start);
	void *pages[PTRS_PER_PTE] = {};
	struct safefetch_frozen result;
	size_t frozen = 0;

	/* Rust has no empty blocks. */
	assume(n);
	result = safefetch_freeze(pages, n, start);
	check_end();
	for (size_t i = 0; i < PTRS_PER_PTE; i++) {
		check(i < n || !pages[i]);
		frozen += !!pages[i];
	}
	check(result.held == frozen * PAGE_SIZE);

	if (slot < PTRS_PER_PTE && pages[slot]) {
		check(pages[slot] == folios && is_ours(start, n) && !folio_was.movable); /* 1 */
		check(states[0].references == 2 && !states[0].exclusive); /* 2 */
		check(table[watched].flags == ((was.flags & ~WRITE) | YOUNG)); /* 2, 4 */
		check(!(was.flags & FORBIDDEN)); /* 4 */
	} else {
		check(table[watched].flags == was.flags);
		if (maps_watched(was)) {
			check(states[0].references == folio_was.references + raced);
			check(states[0].exclusive == folio_was.exclusive);
		}
	}
	cover(frozen == PTRS_PER_PTE && vmas[0].vm_end == base + PAGE_SIZE, "two mappings");
	cover(frozen && raced && folio_was.references == 1, "GUP-fast comes first");
	cover(frozen && maps_watched(was) && folio_was.large, "a large folio among small ones");
	cover(pmd == HUGE_PMD && result.declined == SAFEFETCH_DECLINED_MAPPING, "a huge PMD");
	cover(pmd == HUGE_PUD && result.declined == SAFEFETCH_DECLINED_MAPPING, "a huge PUD");
}

void thaw(void)
{
	const u64 start = any_state();
	const size_t n = any(size_t);
	bool writable, exclusive;

	assume(n);
	safefetch_thaw(start, n);
	check_end();
	writable = pte_write(table[watched]) && !pte_write(was);
	exclusive = maps_watched(was) && states[0].exclusive != folio_was.exclusive;

	/* 5 */
	check(table[watched].flags == (was.flags | (writable ? WRITE : 0)));
	check(states[0].references == folio_was.references);
	if (writable || exclusive)
		check(is_ours(start, n) && !folio_was.ksm && states[0].exclusive);
	if (writable)
		check(!(was.flags & TRACKED) && vma_at(base + watched * PAGE_SIZE)->vm_flags & VM_WRITE);
	cover(writable && exclusive, "a frozen page is thawed");
	cover(exclusive && !writable, "a tracked page stays read-only");
}
