// SPDX-License-Identifier: GPL-2.0
/* Pages with approved bytes in them. Taking, allocating or copying any page may fail. */

#include "kernel.h"

#define PAGES			3
#define FOLL_WRITE		1
#define GFP_KERNEL_ACCOUNT	0
#define GUP_PIN_COUNTING_BIAS	1024
#define node_stat_mod_folio(...)

struct page { u8 unused; };
struct folio {
	struct page page;
};

/* The program's pages, and then the copies. A page stands for its own bytes. */
static struct folio folios[2 * PAGES];
static struct { short references; u8 number; bool overlaid, dirty; } states[2 * PAGES];
static int allocated;
static u64 first;

#define state(page) states[offset_of(page)]

static int take(u64 addr, int most, struct page **pages, int references)
{
	const int taken = up_to(PAGES);

	assume(taken <= most);
	check(addr == first);
	for (int i = 0; i < taken; i++) {
		pages[i] = &folios[i].page;
		states[i].references = references;
		states[i].number = i;
	}
	return taken ?: -EFAULT;
}

static int get_user_pages_fast(u64 addr, int most, u32 flags, struct page **pages)
{
	return take(addr, most, pages, 1);
}

static int pin_user_pages_fast(u64 addr, int most, u32 flags, struct page **pages)
{
	return take(addr, most, pages, GUP_PIN_COUNTING_BIAS);
}

static void drop(struct page **pages, int count, int references)
{
	for (int i = 0; i < count; i++)
		state(pages[i]).references -= references;
}

#define release_pages(pages, count)	drop(pages, count, 1)
#define unpin_user_pages(pages, count)	drop(pages, count, GUP_PIN_COUNTING_BIAS)

static struct folio *folio_alloc(u32 gfp, u32 order)
{
	if (either())
		return NULL;
	states[PAGES + allocated].references = 1;
	return &folios[PAGES + allocated++];
}

static int copy_mc_highpage(struct page *to, struct page *from)
{
	state(to).number = state(from).number;
	return either();
}

static void *folio_address(struct folio *folio) { return &folio->page; }
static void folio_put(struct folio *folio) { state(folio).references--; }
static void folio_ref_add(struct folio *folio, int n) { state(folio).references += n; }
static void folio_set_dirty(struct folio *folio) { state(folio).dirty = true; }

#include "c-glue/monitor/pages.c"

/* An address that has an approved byte. Any other may have one too. */
static u64 approved;

bool safefetch_scope_overlay(void *to, size_t n, u64 from, SAFEFETCH_SELF())
{
	check(current->pagefault_disabled);
	if (to) {
		check(offset_of(to) >= PAGES && n == PAGE_SIZE);
		check(from == first + state(to).number * PAGE_SIZE);
		state(to).overlaid = true;
	}
	return approved - from < n || (n && either());
}

void take_pages(void)
{
	const u64 addr = up_to(2 * PAGE_SIZE), len = up_to(2 * PAGES * PAGE_SIZE);
	const int most = up_to(PAGES), k = up_to(PAGES - 1);
	struct page *pages[PAGES] = {};
	const bool pin = either();
	const int each = pin ? GUP_PIN_COUNTING_BIAS : 1;
	const u8 other = up_to(2 * PAGES - 1);
	bool returned = false;
	int taken;

	first = addr & PAGE_MASK;
	approved = addr + up_to(PAGES * PAGE_SIZE);
	taken = safefetch_approved_pages(addr, len, most, 0, pages, pin);
	check(taken <= most && (k < most || !pages[k]) && !current->pagefault_disabled);
	for (int i = 0; i < taken; i++)
		returned |= pages[i] == &folios[other].page;
	check(states[other].references == (returned ? each : 0));
	if (k < taken) {
		check(state(pages[k]).number == k);
		if (approved - addr < len && (approved - first) >> PAGE_SHIFT == k)
			check(state(pages[k]).overlaid && state(pages[k]).dirty);
	}
	cover(taken == -ENOMEM && allocated == PAGES, "the last copy fails");
	cover(taken == PAGES && allocated == 1, "one page of several is replaced");
}
