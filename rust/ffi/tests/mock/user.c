// SPDX-License-Identifier: GPL-2.0
/* User memory, and the page tables behind it. */

#include "mock.h"

/* The page that was last frozen at each address, which may have been freed since. */
static struct page *frozen[USER_PAGES];

static bool is_mapped(u64 addr)
{
	return addr - USER < USER_SIZE && !(mock.unmapped & BIT((addr - USER) / PAGE_SIZE));
}

/* Returns how many of @n bytes at @addr come before a fault. */
static size_t reach(u64 addr, size_t n)
{
	size_t done = 0;

	require(cpu.accesses_user, "a user access by a hook that stands in for none");
	require(!cpu.foreign_mm, "a user access to another address space");
	require(can_sleep() || faulthandler_disabled(), "a user access may sleep");
	require(!n || addr < USER_PTR_MAX + PAGE_SIZE, "a user access to the kernel at %#lx", addr);
	meddle(UNDER_READ);
	while (done < n && is_mapped(addr + done) && !(mock.flaky && one_in(64)))
		done += PAGE_SIZE - offset_in_page(addr + done);
	return min(done, n);
}

static size_t read_user(void *to, u64 from, size_t n)
{
	const size_t done = reach(from, n);

	for (size_t i = 0; mock.racing && i < done; i++)
		mock.user[from - USER + i] = noise();
	if (done)
		memcpy(to, mock.user + (from - USER), done);
	return n - done;
}

/* @from is NULL for zeros. */
static size_t write_user(u64 to, const void *from, size_t n)
{
	const size_t done = reach(to, n);

	if (done && from)
		memcpy(mock.user + (to - USER), from, done);
	else if (done)
		memset(mock.user + (to - USER), 0, done);
	return n - done;
}

size_t mock_read_user(void *to, const void __user *from, size_t n)
{
	require(cpu.smap_open, "unsafe_get_user() outside user_access_begin()");
	return read_user(to, (u64)from, n);
}

size_t mock_write_user(void __user *to, const void *from, size_t n)
{
	require(cpu.smap_open, "unsafe_put_user() outside user_access_begin()");
	return write_user((u64)to, from, n);
}

/* This copies either way. What a fault leaves out is not written. */
size_t copy_user_generic(void *to, const void *from, size_t n)
{
	if ((u64)to - USER <= USER_SIZE && virt_addr_valid(from))
		return write_user((u64)to, from, n);
	return read_user(to, (u64)from, n);
}

size_t raw_clear_user(void __user *to, size_t n)
{
	return write_user((u64)to, NULL, n);
}

size_t fault_in_readable(const void __user *from, size_t n)
{
	return safefetch_refused() || !access_ok(from, n) ? n : n - reach((u64)from, n);
}

/* Returns a new page that holds what the user's does, or NULL if that is not mapped. */
static struct page *copy_of_user_page(u64 addr)
{
	struct page *page;

	if (!is_mapped(addr))
		return NULL;
	page = virt_to_page(guarded(PAGE_SIZE));
	memcpy(page->start, mock.user + ((addr & PAGE_MASK) - USER), PAGE_SIZE);
	page->anon = true;
	page_folio(page)->mapping = (void *)&mock;
	page_folio(page)->index = addr / PAGE_SIZE;
	return page;
}

/* A frozen page stays mapped until the user writes to it. */
bool get_user_page_fast_only(unsigned long addr, u32 flags, struct page **page)
{
	const size_t number = (addr - USER) / PAGE_SIZE;

	require(current->mm && !cpu.foreign_mm, "GUP without the task's address space");
	might_lock("GUP");
	*page = is_mapped(addr) ? frozen[number] : NULL;
	if (*page && (*page)->refs && (*page)->read_only && (*page)->anon &&
	    !memcmp((*page)->start, mock.user + number * PAGE_SIZE, PAGE_SIZE))
		(*page)->refs++;
	else
		*page = copy_of_user_page(addr);
	if (*page)
		(*page)->looked_up = true;
	return *page;
}

int get_user_pages_fast(unsigned long addr, int n, u32 flags, struct page **pages)
{
	int taken;

	might_sleep("GUP");
	for (taken = 0; taken < n && is_mapped(addr); taken++, addr += PAGE_SIZE)
		pages[taken] = copy_of_user_page(addr);
	return taken ?: -EFAULT;
}

int pin_user_pages_fast(unsigned long addr, int n, u32 flags, struct page **pages)
{
	const int taken = get_user_pages_fast(addr, n, flags, pages);

	for (int i = 0; i < taken; i++)
		pages[i]->refs = GUP_PIN_COUNTING_BIAS;
	return taken;
}

/* This and the next two stand in for snapshot/tables.c. It asks this much about the context. */
static bool walks_tables(void)
{
	if (!current->mm || faulthandler_disabled() || irqs_disabled())
		return false;
	might_sleep("walk_pages");
	return true;
}

struct safefetch_frozen safefetch_freeze(void **pages, size_t n, u64 start)
{
	struct safefetch_frozen found = {};

	if (!walks_tables())
		return (struct safefetch_frozen){ .declined = SAFEFETCH_DECLINED_ATOMIC };
	for (size_t i = 0; i < n; i++) {
		const u64 addr = start + i * PAGE_SIZE;
		struct page *page;

		require(!pages[i], "safefetch_freeze() is given a list that is not empty");
		if (!is_mapped(addr) || one_in(4)) {
			found.declined |= BIT(draw(7));
			continue;
		}
		page = copy_of_user_page(addr);
		make_read_only(page);
		frozen[(addr - USER) / PAGE_SIZE] = page;
		pages[i] = page->start;
		found.held += PAGE_SIZE;
		safefetch_add(SAFEFETCH_FROZEN_PAGES, 1);
	}
	return found;
}

void safefetch_thaw(u64 start, size_t n)
{
	walks_tables();
}
