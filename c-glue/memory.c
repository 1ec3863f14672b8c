// SPDX-License-Identifier: GPL-2.0
/* The memory that the core allocates and pins, who is charged for it, and the hash key. */

#include "internal.h"

#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/once.h>
#include <linux/random.h>
#include <linux/sched/user.h>
#include <linux/slab.h>

#ifdef CONFIG_SAFEFETCH_TEST
#include "testing/test.h"
#endif

/* Slab caches of their own keep user-controlled bytes away from other objects. */
static struct {
	kmem_buckets *data, *meta;
} pools __ro_after_init;

void *safefetch_alloc(bool user_bytes, enum safefetch_need need, size_t size)
{
	/* Neither of these invokes the OOM killer. */
	gfp_t gfp = GFP_KERNEL | (need == SAFEFETCH_OPTIONAL ? __GFP_NORETRY : __GFP_RETRY_MAYFAIL);
	void *block;

#ifdef CONFIG_SAFEFETCH_TEST
	if (safefetch_test_should_fail())
		return NULL;
#endif
	/* Unless faults are off, the read that follows could enter reclaim too. */
	if (faulthandler_disabled())
		gfp = GFP_NOWAIT;
	/* A full cgroup grants only this, to one who may not reclaim or is within the allowance. */
	if (need == SAFEFETCH_ESSENTIAL && (faulthandler_disabled() || !current->safefetch.charged))
		gfp |= __GFP_HIGH | __GFP_NOMEMALLOC;

	if (safefetch_may_allocate())
		block = kmem_buckets_alloc(user_bytes ? pools.data : pools.meta, size,
					   gfp | __GFP_ACCOUNT | __GFP_NOWARN);
	else
		block = need == SAFEFETCH_ESSENTIAL ? safefetch_take_spare(size) : NULL;
	if (block)
		safefetch_add(SAFEFETCH_MEMORY_BYTES, size);
	return block;
}

void safefetch_free(void *block, size_t size, size_t used)
{
	/* Without FSRS, memset() is a loop that is slower for a large block. */
	memset64(block, 0, used / 8);
	memzero_explicit(block + round_down(used, 8), used % 8);
	/* Only a core that is wrong frees elsewhere, and memory_bytes then shows its leak. */
	if (safefetch_may_allocate()) {
		safefetch_add(SAFEFETCH_MEMORY_BYTES, -size);
		kfree(block);
	}
}

#ifdef CONFIG_SAFEFETCH_PIN
struct safefetch_bytes safefetch_pin(const void *page)
{
	struct folio *folio;

	if (!safefetch_may_allocate() || !PAGE_ALIGNED(page) || !virt_addr_valid(page))
		return (struct safefetch_bytes){};

	/* A reference to a slab's page does not keep an object in it alive. */
	folio = virt_to_folio(page);
	if (folio_test_slab(folio))
		return (struct safefetch_bytes){};

	folio_get(folio);
	safefetch_add(SAFEFETCH_PINNED_PAGES, 1);
	return (struct safefetch_bytes){ folio, folio_size(folio) };
}

void safefetch_unpin(const void *page)
{
	if (safefetch_may_allocate()) {
		safefetch_add(SAFEFETCH_PINNED_PAGES, -1);
		folio_put(virt_to_folio(page));
	}
}
#endif

#if defined(CONFIG_SAFEFETCH_PIN) || defined(CONFIG_SAFEFETCH_SNAPSHOT)
bool safefetch_read_page(void *to, const void *from, size_t n)
{
	struct page *page = virt_to_page(from);

	if (PageHWPoison(page))
		return false;
	if (!copy_mc_to_kernel(to, from, n))
		return true;
	if (safefetch_may_lock())
		memory_failure_queue(page_to_pfn(page), 0);
	return false;
}
#endif

static size_t cgroup_spare(void)
{
	long spare = PAGE_COUNTER_MAX;
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg;

	guard(rcu)();
	memcg = mem_cgroup_disabled() ? NULL : mem_cgroup_from_task(current);
	for (; memcg; memcg = parent_mem_cgroup(memcg)) {
		long limit = min(READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));

		if (limit < PAGE_COUNTER_MAX)
			spare = min_t(long, spare, limit - page_counter_read(&memcg->memory) +
				      memcg_page_state(memcg, NR_INACTIVE_FILE) +
				      memcg_page_state(memcg, NR_ACTIVE_FILE));
	}
#endif
	return max(spare, 0L) * PAGE_SIZE;
}

struct safefetch_usage safefetch_charge(s64 bytes)
{
	struct safefetch_task *task = &current->safefetch;
	static atomic_long_t total;
	struct safefetch_usage usage = { 0, 0, totalram_pages() * PAGE_SIZE, cgroup_spare() };

	/* A probe may have interrupted this very function. */
	if (!bytes || !safefetch_may_allocate() || safefetch_context())
		return usage;
	/* The call may change its credentials before it gives the memory back. */
	if (!task->charged)
		task->user = get_uid(current_user());
	usage.user = atomic_long_add_return(bytes, &task->user->safefetch_bytes);
	usage.total = atomic_long_add_return(bytes, &total);
	task->charged += bytes;
	if (!task->charged)
		free_uid(task->user);
	return usage;
}

/* Each key is drawn at its first use. One serves only until the generator has been seeded. */
const u64 *safefetch_hash_key(void)
{
	static u64 early[SAFEFETCH_KEY_WORDS], key[SAFEFETCH_KEY_WORDS] __read_mostly;

	if (!safefetch_may_allocate())
		return NULL;
	if (unlikely(!rng_is_initialized())) {
		get_random_once(early, sizeof(early));
		return early;
	}
	get_random_once(key, sizeof(key));
	return key;
}

/* A pool that is missing means kmalloc's own caches. */
static int __init safefetch_memory_init(void)
{
	pools.data = kmem_buckets_create("safefetch_data", SLAB_ACCOUNT, 0, 0, NULL);
	pools.meta = kmem_buckets_create("safefetch_meta", SLAB_ACCOUNT, 0, 0, NULL);
	return 0;
}
core_initcall(safefetch_memory_init);
