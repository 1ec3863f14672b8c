// SPDX-License-Identifier: GPL-2.0
/* The life cycle of scopes and caches, apart from the inline fast paths. */

#include "internal.h"

#include <linux/export.h>
#include <linux/pid.h>
#include <linux/printk.h>

#define REFUSALS GENMASK(SAFEFETCH_BROKEN, SAFEFETCH_REFUSED_CONTROL)
#define UNRECORDED GENMASK(SAFEFETCH_STREAMED_NOMEM, SAFEFETCH_PIN_ENDED)

static void report_refusal(u32 events)
{
	const char *why;

	safefetch_change_state(0, SAFEFETCH_REFUSED);
	WARN_ON_ONCE(events & BIT(SAFEFETCH_BROKEN));

	if (events & BIT(SAFEFETCH_REFUSED_CONTROL))
		why = "safefetch.control_budget is spent";
	else if (events & BIT(SAFEFETCH_REFUSED_BULK))
		why = "safefetch.bulk_budget is spent and safefetch.strict is set";
	else if (events & BIT(SAFEFETCH_REFUSED_ITER))
		why = "safefetch.iter_budget is spent and safefetch.strict is set";
	else if (events & BIT(SAFEFETCH_REFUSED_NOMEM))
		why = "out of memory, or safefetch.user_percent is spent";
	else
		return;
	pr_warn_ratelimited("%s[%d]: %s: fetch refused: %s\n", current->comm,
			    task_pid_nr(current), safefetch_syscall_name(), why);
}

void safefetch_handle_events(u32 events)
{
	if (unlikely(events & (BIT(SAFEFETCH_SPILLED) | UNRECORDED | REFUSALS))) {
		if (events & BIT(SAFEFETCH_SPILLED))
			safefetch_change_state(0, SAFEFETCH_RELEASE);
		if (events & UNRECORDED)
			safefetch_change_state(0, SAFEFETCH_UNRECORDED);
		if (events & REFUSALS)
			report_refusal(events);
	}
	for (events &= GENMASK(SAFEFETCH_BROKEN, 0); events; events &= events - 1)
		safefetch_count(__ffs(events), 1);
}

static u32 bypass(enum safefetch_stat why)
{
	safefetch_count(why, 1);
	return BIT(SAFEFETCH_BYPASSED);
}

static bool ablating_heads(void)
{
	return IS_ENABLED(CONFIG_SAFEFETCH_ABLATIONS) && READ_ONCE(safefetch_ablate_heads);
}

/* Allocate the cache if need be, and give it the current parameters. */
static u32 set_up_cache(struct safefetch_task *task, u32 how)
{
	/* Pairs with the release in safefetch_params_changed(). */
	u32 generation = smp_load_acquire(&safefetch_generation);
	struct safefetch_limits limits = safefetch_limits();
	bool iter = (how & SAFEFETCH_KIND_MASK) == SAFEFETCH_KIND_ITER;

	if (!READ_ONCE(safefetch_enabled) || safefetch_syscall_exempt()) {
		safefetch_change_state(0, SAFEFETCH_EXEMPT);
		return bypass(SAFEFETCH_SKIPPED_EXEMPT);
	}

	if (!task->cache)
		task->cache = safefetch_cache_new(iter ? SAFEFETCH_CLASS_ITER :
							 SAFEFETCH_CLASS_CONTROL);
	if (!task->cache && iter && !limits.strict)
		return BIT(SAFEFETCH_BYPASSED) | BIT(SAFEFETCH_STREAMED_NOMEM);
	if (!task->cache)
		return BIT(SAFEFETCH_REFUSED_NOMEM);

	safefetch_cache_release(task->cache, true, limits);

	/* These have work to do in every scope, so each must come this way. */
	if (READ_ONCE(safefetch_watchers))
		safefetch_change_state(0, SAFEFETCH_WATCHED | SAFEFETCH_RELEASE);
	if (limits.wipe || ablating_heads())
		safefetch_change_state(0, SAFEFETCH_RELEASE);
	if ((task->state & SAFEFETCH_RELEASE) || safefetch_any_exempt())
		generation = 0;
	task->generation = generation;
	return 0;
}

/**
 * safefetch_prepare() - decide what to do when the cache is not ready
 * @how: the kind of the fetch
 *
 * Return: Zero if this is the scope's first fetch and the cache can take it.
 * Otherwise the events of a fetch that is bypassed or refused.
 */
u32 safefetch_prepare(u32 how)
{
	struct safefetch_task *task = &current->safefetch;
	u32 events;

	if (!in_task())
		return bypass(SAFEFETCH_SKIPPED_INTERRUPT);
	if (task->state & SAFEFETCH_BUSY)
		return bypass(SAFEFETCH_SKIPPED_BUSY);
	if (task->state & SAFEFETCH_EXEMPT)
		return bypass(SAFEFETCH_SKIPPED_EXEMPT);
	if (task->state & SAFEFETCH_REFUSED)
		return BIT(SAFEFETCH_REFUSED_AGAIN);
	if (task->generation == READ_ONCE(safefetch_generation))
		return 0;

	safefetch_change_state(0, SAFEFETCH_BUSY);
	events = set_up_cache(task, how);
	safefetch_leave();
	return events;
}

/* The slow half of safefetch_close(). SAFEFETCH_RELEASE implies a cache. */
void __safefetch_release(void)
{
	struct safefetch_cache *cache = safefetch_enter();

	safefetch_profile_scope(cache);
	safefetch_count_scope(safefetch_cache_release(cache, false,
						      (struct safefetch_limits){}));
	if (ablating_heads())
		safefetch_task_exit();
	safefetch_change_state(~0U, 0);
}

/* End the scope, whose state the profile may still look at, and start another. */
static void switch_scope(u32 state)
{
	if (current->safefetch.state & SAFEFETCH_RELEASE)
		__safefetch_release();
	safefetch_change_state(~0U, state);
}

u32 __safefetch_request_begin(void)
{
	u32 outer = current->safefetch.state;

	/* Requests are never issued from under a fetch. */
	if (WARN_ON_ONCE(outer & SAFEFETCH_BUSY))
		return outer;

	outer &= SAFEFETCH_OPEN | SAFEFETCH_EXEMPT | SAFEFETCH_DETACHED;
	switch_scope(outer & SAFEFETCH_OPEN ? outer : SAFEFETCH_OPEN | SAFEFETCH_DETACHED);
	return outer;
}

void __safefetch_request_end(u32 outer)
{
	if (!(outer & SAFEFETCH_BUSY))
		switch_scope(outer);
}

/**
 * safefetch_suspend() - step out of the scope, to run unrelated work
 *
 * Return: A value for safefetch_resume().
 */
bool safefetch_suspend(void)
{
	if (!safefetch_hooks_reads())
		return false;
	safefetch_count(SAFEFETCH_SKIPPED_SUSPENDED, 1);
	safefetch_change_state(SAFEFETCH_OPEN, 0);
	return true;
}
EXPORT_SYMBOL_GPL(safefetch_suspend);

void __safefetch_fresh_begin(void)
{
	safefetch_count(SAFEFETCH_SKIPPED_FRESH, 1);
	safefetch_change_state(SAFEFETCH_OPEN, 0);
}
EXPORT_SYMBOL(__safefetch_fresh_begin);

/* Free the cache of the current task, which has no more use for it. */
void safefetch_task_exit(void)
{
	safefetch_cache_free(safefetch_enter());
	safefetch_task_init(current);
}
