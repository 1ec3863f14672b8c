// SPDX-License-Identifier: GPL-2.0
/* The memory that the core allocates and pins. */

#include "internal.h"

#include <linux/mm.h>
#include <linux/slab.h>

#include "test.h"

/* Slab caches of their own keep user-controlled bytes away from other objects. */
static struct {
	kmem_buckets *buckets;
} pools[SAFEFETCH_NR_POOLS] __ro_after_init;

void *safefetch_alloc(enum safefetch_pool pool, enum safefetch_class class,
		      size_t size)
{
	gfp_t gfp = GFP_KERNEL;
	void *block;

	/* With interrupts off, the caller may hold a raw or a scheduler lock. */
	if (irqs_disabled() || safefetch_test_should_fail() || !safefetch_charge(class, size))
		return NULL;

	/* Otherwise the read that follows could fault, and so enter reclaim too. */
	if (faulthandler_disabled())
		gfp = GFP_NOWAIT;
	else if (class == SAFEFETCH_CLASS_ITER)
		gfp |= __GFP_NORETRY;

	block = kmem_buckets_alloc(pools[pool].buckets, size,
				   gfp | __GFP_ACCOUNT | __GFP_NOWARN);
	if (block)
		safefetch_count(SAFEFETCH_MEMORY_BYTES, size);
	else
		safefetch_uncharge(size);
	return block;
}

void safefetch_free(void *block, size_t size)
{
	safefetch_count(SAFEFETCH_MEMORY_BYTES, -size);
	safefetch_uncharge(size);
	kfree(block);
}

struct safefetch_backing safefetch_pin(const void *page)
{
	struct folio *folio;

	if (!PAGE_ALIGNED(page) || !virt_addr_valid(page))
		return (struct safefetch_backing){};

	/* A reference to a slab's page does not keep an object in it alive. */
	folio = virt_to_folio(page);
	if (folio_test_slab(folio) || !safefetch_charge(SAFEFETCH_CLASS_ITER, folio_size(folio)))
		return (struct safefetch_backing){};

	folio_get(folio);
	safefetch_count(SAFEFETCH_PINNED_PAGES, 1);
	return (struct safefetch_backing){ folio, folio_size(folio) };
}

void safefetch_unpin(void *folio)
{
	safefetch_count(SAFEFETCH_PINNED_PAGES, -1);
	safefetch_uncharge(folio_size(folio));
	folio_put(folio);
}

/* A pool that is missing means kmalloc's own caches. */
static int __init safefetch_memory_init(void)
{
	pools[SAFEFETCH_POOL_DATA].buckets =
		kmem_buckets_create("safefetch_data", SLAB_ACCOUNT, 0, 0, NULL);
	pools[SAFEFETCH_POOL_META].buckets =
		kmem_buckets_create("safefetch_meta", SLAB_ACCOUNT, 0, 0, NULL);
	return 0;
}
core_initcall(safefetch_memory_init);
