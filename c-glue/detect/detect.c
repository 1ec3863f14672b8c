// SPDX-License-Identifier: GPL-2.0
/*
 * The double-fetch detector. It tags each fetch with its stack. The core keeps
 * the tag with the bytes, and hands both back when another fetch replays them.
 */

#include "../internal.h"

#include <linux/debugfs.h>
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/moduleparam.h>
#include <linux/safefetch_pages.h>
#include <linux/sched/task_stack.h>
#include <linux/seq_file.h>
#include <linux/stackdepot.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <linux/vmalloc.h>
#include <asm/syscall.h>

#include "detect.h"

/* A tag is a depot handle, whose extra bits count the frames of helpers. */
#define MAX_FRAMES	BIT(STACK_DEPOT_EXTRA_BITS)

/*
 * The tags made so far, in an open-addressed table that is at most half full.
 * It spares known stacks the symbol lookups, and bounds our share of the depot,
 * which KASAN needs too, to about 9 MiB. Never freed, so it needs no lock.
 */
#define TAG_SLOT_BITS	16
#define TAG_SLOTS	BIT(TAG_SLOT_BITS)
#define MAX_TAGS	(TAG_SLOTS / 2)
static u32 *tags;
static atomic_t nr_tags;

static enum safefetch_report_mode report_mode __read_mostly;

/* What the command line asks for, before there is memory for the tables. */
static enum safefetch_report_mode boot_mode;
static bool booted;

static enum safefetch_report_mode get_mode(void)
{
	/* Pairs with the release in set_mode(). */
	return smp_load_acquire(&report_mode);
}

static u32 make_tag(depot_stack_handle_t handle)
{
	unsigned long *frames;
	unsigned int depth = stack_depot_fetch(handle, &frames);
	bool named;

	return stack_depot_set_extra_bits(handle, safefetch_site_among(frames, depth, &named));
}

/* Returns the tag of @handle, or zero if it has none and cannot or may not get one. */
static u32 find_tag(depot_stack_handle_t handle, bool make)
{
	u32 start = hash_32(handle, TAG_SLOT_BITS);

	for (u32 i = 0; i < TAG_SLOTS; i++) {
		u32 *slot = &tags[(start + i) % TAG_SLOTS];
		u32 tag = READ_ONCE(*slot);

		if (!tag && !make)
			break;
		if (!tag && try_cmpxchg(slot, &tag, make_tag(handle))) {
			atomic_inc(&nr_tags);
			return READ_ONCE(*slot);
		}
		if (stack_depot_set_extra_bits(tag, 0) == handle)
			return tag;
	}
	return 0;
}

static __always_inline u32 tag_current_stack(void)
{
	depot_flags_t flags = safefetch_may_allocate() ? STACK_DEPOT_FLAG_CAN_ALLOC : 0;
	unsigned long frames[MAX_FRAMES];
	depot_stack_handle_t handle;
	unsigned int depth;

	if (atomic_read(&nr_tags) >= MAX_TAGS) {
		pr_warn_once("too many different stacks: the detector has stopped\n");
		return 0;
	}
	depth = stack_trace_save(frames, MAX_FRAMES, 0);
	handle = stack_depot_save_flags(frames, depth, GFP_NOWAIT, flags);
	return handle ? find_tag(handle, true) : 0;
}

/**
 * safefetch_detect_tag() - identify the fetch that is about to be made
 *
 * Context: Any. Does not sleep.
 * Return: The tag, or zero if the detector is off or cannot keep the stack.
 */
u32 safefetch_detect_tag(void)
{
	u32 tag;

	if (get_mode() == SAFEFETCH_REPORT_OFF || !safefetch_may_lock())
		return 0;

	tag = tag_current_stack();
	if (!tag)
		safefetch_report_lost();
	return tag;
}

/* The depot trusts its handles, and safe Rust can pass any number. */
static bool is_tag(u32 tag)
{
	return tag && find_tag(stack_depot_set_extra_bits(tag, 0), false) == tag;
}

static struct safefetch_stack stack_of(u32 tag)
{
	unsigned int helpers = stack_depot_get_extra_bits(tag);
	unsigned long *frames;
	unsigned int depth = stack_depot_fetch(tag, &frames);

	return (struct safefetch_stack){ frames + helpers, depth - helpers };
}

/* The replay has just read these pages. One that has gone since is skipped. */
static noinline_for_stack void compare(struct safefetch_double_fetch *found,
				       const u8 *cached)
{
	u8 live[256];
	size_t step;

	pagefault_disable();
	for (size_t done = 0; done < found->len; done += step) {
		u64 addr = found->addr + done;
		size_t arrived;

		/* An aligned step lies within one page. */
		step = min_t(size_t, found->len - done, sizeof(live) - addr % sizeof(live));
		arrived = safefetch_read_user(live, addr, step, NULL);
		found->compared += arrived;
		for (size_t i = 0; i < arrived; i++)
			found->changed += live[i] != cached[done + i];
	}
	pagefault_enable();
	memzero_explicit(live, sizeof(live));
}

static noinline_for_stack bool is_two_arguments(u64 addr)
{
	unsigned long arguments[6];
	unsigned int count = 0;

	syscall_get_arguments(current, task_pt_regs(current), arguments);
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++)
		count += arguments[i] == addr;
	return count > 1;
}

void safefetch_fetched_again(const struct safefetch_overlap *overlap, const u8 *bytes)
{
	enum safefetch_report_mode mode = get_mode();
	struct safefetch_double_fetch found = {
		.addr = overlap->addr, .len = overlap->len, .offset = overlap->offset,
		.pinned = overlap->pinned,
	};
	bool one_site;

	if (mode == SAFEFETCH_REPORT_OFF || !found.len || !safefetch_may_lock() ||
	    WARN_ON_ONCE(!is_tag(overlap->first) || !is_tag(overlap->second)))
		return;
	found.first = stack_of(overlap->first);
	found.second = stack_of(overlap->second);
	/* An unused register can equal an argument, so that alone is too little. */
	one_site = found.first.frames[0] == found.second.frames[0];
	found.aliased = (one_site && overlap->iterator) ||
			((one_site || overlap->string) &&
			 is_two_arguments(found.addr - found.offset));
	if (bytes) {
		compare(&found, bytes);
	} else if (!found.pinned) {
		/* A fingerprint does not say which bytes differ. */
		found.compared = found.len;
		found.changed = found.len;
	}
	if (mode == SAFEFETCH_REPORT_ALL || found.changed)
		safefetch_report(&found, mode);
}

void safefetch_detect_pin(unsigned long addr, size_t len)
{
	/* Pages can be taken under any lock. */
	pagefault_disable();
	safefetch_scope_take(untagged_addr(addr), len, safefetch_in(safefetch_context()));
	pagefault_enable();
}

void safefetch_detect_worker(void)
{
	if (get_mode() != SAFEFETCH_REPORT_OFF && !current->safefetch.state)
		current->safefetch.state = SAFEFETCH_OPEN | SAFEFETCH_OBSERVED;
}

/* The site of each stack that has fetched while the detector was on. */
static int fetch_sites_show(struct seq_file *file, void *unused)
{
	char symbol[KSYM_SYMBOL_LEN];

	for (u32 i = 0; atomic_read_acquire(&nr_tags) && i < TAG_SLOTS; i++) {
		const u32 tag = READ_ONCE(tags[i]);

		if (tag)
			seq_printf(file, "%s\n",
				   safefetch_frame_name(symbol, *stack_of(tag).frames));
		cond_resched();
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(fetch_sites);

static int __init safefetch_sites_init(void)
{
	debugfs_create_file("fetch_sites", 0400, safefetch_debugfs, NULL, &fetch_sites_fops);
	return 0;
}
late_initcall(safefetch_sites_init);

/* Called with the lock of the parameters held. */
static int set_mode(enum safefetch_report_mode mode)
{
	if (mode != SAFEFETCH_REPORT_OFF) {
		int err = stack_depot_init() ?: safefetch_report_prepare();

		if (err)
			return err;
		if (!tags)
			tags = vcalloc(TAG_SLOTS, sizeof(*tags));
		if (!tags)
			return -ENOMEM;
	}
	/* Whoever sees the mode also sees the tables. */
	smp_store_release(&report_mode, mode);
	safefetch_set_param(detect, mode != SAFEFETCH_REPORT_OFF);
	return 0;
}

static const char *const mode_names[] = {
	[SAFEFETCH_REPORT_OFF]		= "off",
	[SAFEFETCH_REPORT_CHANGED]	= "changed",
	[SAFEFETCH_REPORT_ALL]		= "all",
};

static int set_report(const char *text, const struct kernel_param *kp)
{
	int mode = sysfs_match_string(mode_names, text);

	if (mode < 0)
		return safefetch_reject(kp, "expected off, changed or all");
	if (booted)
		return set_mode(mode);
	boot_mode = mode;
	return 0;
}

static int get_report(char *buffer, const struct kernel_param *kp)
{
	return scnprintf(buffer, PAGE_SIZE, "%s\n", mode_names[get_mode()]);
}

static const struct kernel_param_ops report_ops = {
	.set = set_report,
	.get = get_report,
};
module_param_cb(report, &report_ops, NULL, 0644);

static int __init safefetch_detect_init(void)
{
	int err;

	kernel_param_lock(THIS_MODULE);
	booted = true;
	err = set_mode(boot_mode);
	kernel_param_unlock(THIS_MODULE);
	if (err)
		pr_warn("no memory for safefetch.report=%s\n", mode_names[boot_mode]);
	return err;
}
core_initcall(safefetch_detect_init);
