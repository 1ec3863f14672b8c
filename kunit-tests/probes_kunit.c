// SPDX-License-Identifier: GPL-2.0
/* Code that only looks on gets what the call has fetched, and takes nothing from it. */

#include "fixture.h"

#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#define CACHED	16

/* The case whose thread is to read all of its memory, once. */
static struct sft *armed;
static size_t left;

static void look(void)
{
	struct sft *f = READ_ONCE(armed);

	if (!f || current != f->task)
		return;
	armed = NULL;
	pagefault_disable();
	left = __copy_from_user_inatomic(f->got, f->user, f->size);
	pagefault_enable();
}

static void with_interrupts_off(struct kunit *test)
{
	guard(irq)();
	look();
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int state)
{
	look();
}

static void from_the_scheduler(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, register_trace_sched_switch(on_switch, NULL), 0);
	msleep(20);
	unregister_trace_sched_switch(on_switch, NULL);
	tracepoint_synchronize_unregister();
}

static void on_rename(void *unused, struct task_struct *task, const char *comm)
{
	look();
}

static void from_a_tracepoint(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, register_trace_task_rename(on_rename, NULL), 0);
	trace_task_rename(current, "");
	unregister_trace_task_rename(on_rename, NULL);
	tracepoint_synchronize_unregister();
}

/* It is long enough for a jump, and has no call. A breakpoint would count as an interrupt. */
static noinline __no_sanitize_coverage __maybe_unused void probed(void)
{
	static int calls;

	WRITE_ONCE(calls, 1);
}

#ifdef CONFIG_OPTPROBES
static int on_kprobe(struct kprobe *probe, struct pt_regs *regs)
{
	look();
	return 0;
}

static void from_a_kprobe(struct kunit *test)
{
	struct kprobe probe = { .addr = (void *)probed, .pre_handler = on_kprobe };

	KUNIT_ASSERT_EQ(test, register_kprobe(&probe), 0);
	wait_for_kprobe_optimizer();
	probed();
	unregister_kprobe(&probe);
}
#endif

#ifdef CONFIG_DYNAMIC_FTRACE
static void on_entry(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		     struct ftrace_regs *regs)
{
	look();
}

static void from_the_function_tracer(struct kunit *test)
{
	static struct ftrace_ops ops = { .func = on_entry, .flags = FTRACE_OPS_FL_RECURSION };

	KUNIT_ASSERT_EQ(test, ftrace_set_filter_ip(&ops, (unsigned long)probed, 0, 1), 0);
	KUNIT_ASSERT_EQ(test, register_ftrace_function(&ops), 0);
	probed();
	unregister_ftrace_function(&ops);
}
#endif

static const struct onlooker {
	const char *name;
	void (*look)(struct kunit *test);
} onlookers[] = {
	{ "interrupts off", with_interrupts_off },
	{ "sched_switch", from_the_scheduler },
	{ "tracepoint", from_a_tracepoint },
#ifdef CONFIG_OPTPROBES
	{ "kprobe", from_a_kprobe },
#endif
#ifdef CONFIG_DYNAMIC_FTRACE
	{ "function tracer", from_the_function_tracer },
#endif
};
KUNIT_ARRAY_PARAM_DESC(onlooker, onlookers, name);

static void expect_harmless(struct sft *f, size_t cached)
{
	const struct onlooker *onlooker = f->test->param_value;

	sft_mark(f);
	left = SIZE_MAX;
	WRITE_ONCE(armed, f);
	onlooker->look(f->test);
	KUNIT_ASSERT_EQ(f->test, left, 0);
	sft_verify(f, 0, f->got, f->size);
	SFT_EXPECT_COUNTED(f, "skipped_probe", 1);
	SFT_EXPECT_COUNTED(f, "memory_bytes", 0);
	KUNIT_EXPECT_EQ(f->test, sft_check(f).bytes, cached);
	KUNIT_EXPECT_FALSE(f->test, safefetch_refused());
	sft_change(f);
}

static void replays_and_takes_no_room(struct kunit *test)
{
	struct sft *f = test->priv;

	sft_open(f);
	expect_harmless(f, 0);
	sft_fetch(f, 0, CACHED);
	expect_harmless(f, CACHED);
	sft_fetch(f, 0, f->size);
}

#ifdef CONFIG_SAFEFETCH_MONITOR
/* A page that the call pins for writing, as a direct read does, no longer holds what is cached. */
static void sees_a_write_behind_the_hooks(struct kunit *test)
{
	struct sft *f = test->priv;
	struct page *page;

	sft_open(f);
	sft_fetch(f, PAGE_SIZE - CACHED, 2 * CACHED);
	KUNIT_ASSERT_EQ(test, pin_user_pages_fast((unsigned long)f->user, 1, FOLL_WRITE, &page), 1);
	unpin_user_page(page);

	memset(f->known, 0, PAGE_SIZE);
	expect_harmless(f, 2 * CACHED);
	SFT_EXPECT_COUNTED(f, "prevented", 0);

	memset(f->known + PAGE_SIZE - CACHED, true, CACHED);
	sft_fetch(f, 0, f->size);
}
#endif

static struct kunit_case probes_cases[] = {
#ifdef CONFIG_SAFEFETCH_MONITOR
	KUNIT_CASE_PARAM(sees_a_write_behind_the_hooks, onlooker_gen_params),
#endif
	KUNIT_CASE_PARAM(replays_and_takes_no_room, onlooker_gen_params),
	{}
};
SFT_SUITE(probes);
