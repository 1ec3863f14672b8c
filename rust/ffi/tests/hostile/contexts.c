// SPDX-License-Identifier: GPL-2.0
/* Calls each hook in every context that it allows, and from under other hooks. */

#include "hostile.h"

#define MAX_DEPTH 3

enum context { AS_IT_IS, NO_FAULTS, SPINLOCK, IRQS_OFF, PROBE, KPROBE, SOFTIRQ, HARDIRQ, NMI };

static int depth;

static void enter(enum context context)
{
	switch (context) {
	case AS_IT_IS:
		break;
	case NO_FAULTS:
		reached("a context with page faults disabled");
		pagefault_disable();
		break;
	case IRQS_OFF:
		reached("a context with interrupts off");
		cpu.irqs_off = true;
		break;
	case SPINLOCK:
		reached("a context under a spinlock");
		cpu.locked = true;
		cpu.preempt_count += cpu.counts_locks;
		break;
	case PROBE:
	case KPROBE:
		reached("a context of a probe");
		current->safefetch.probes += context == PROBE;
		cpu.kprobe |= context == KPROBE;
		cpu.locked = true;
		cpu.preempt_count += cpu.counts_locks;
		break;
	case SOFTIRQ:
		reached("a context of a softirq");
		cpu.preempt_count |= SOFTIRQ_OFFSET;
		break;
	case HARDIRQ:
		reached("a context of a hardirq");
		cpu.preempt_count += HARDIRQ_OFFSET;
		cpu.irqs_off = true;
		break;
	case NMI:
		reached("a context of an NMI");
		cpu.preempt_count += NMI_OFFSET + HARDIRQ_OFFSET;
		cpu.irqs_off = true;
	}
	/* Address spaces are switched with interrupts off. */
	if (cpu.irqs_off && one_in(4)) {
		reached("a context with another address space");
		cpu.foreign_mm = true;
	}
}

static bool allows(enum demand demand)
{
	switch (demand) {
	case NEEDS_NOTHING:
		return true;
	case ACCESSES_USER:
		return !cpu.foreign_mm;
	default:
		return can_sleep() && (demand == SLEEPS || !depth);
	}
}

static void call_in(enum context context)
{
	const struct caller *caller = &callers[draw(nr_callers)];
	const struct cpu outer = cpu;
	const int faults = current->pagefault_disabled, probes = current->safefetch.probes;
	int disabled;

	enter(context);
	cpu.smap_open = false;
	cpu.accesses_user = caller->demand == ACCESSES_USER;
	if (cpu.accesses_user && !can_sleep())
		pagefault_disable();
	disabled = current->pagefault_disabled;
	if (allows(caller->demand)) {
		depth++;
		caller->call();
		depth--;
	}
	require(!cpu.smap_open, "a hook returns before user_access_end()");
	require(current->pagefault_disabled == disabled, "a hook leaves page faults disabled");
	cpu = outer;
	current->pagefault_disabled = faults;
	current->safefetch.probes = probes;
}

/* A page fault runs the task's own code, and a probe can be on any function of the kernel. */
static void interrupt(enum place place)
{
	static const enum context first[] = {
		[UNDER_READ] = AS_IT_IS, [UNDER_ALLOCATION] = IRQS_OFF, [ANYWHERE] = PROBE,
	};
	enum context context;

	if (depth >= MAX_DEPTH || !one_in(place == ANYWHERE ? 256 : 32))
		return;
	context = first[place] + draw(NMI + 1 - first[place]);
	if (cpu.irqs_off && (context == SOFTIRQ || context == HARDIRQ))
		context = NMI;
	if (place == UNDER_READ)
		reached("a hook under a read");
	if (place == UNDER_ALLOCATION)
		reached("a hook under an allocation");
	call_in(context);
}

/* The hostile core can be interrupted at each of its choices. */
u64 choose(u64 below)
{
	meddle(ANYWHERE);
	return draw(below);
}

void run_task(int steps)
{
	mock_boot();
	cpu.realtime = one_in(4);
	cpu.counts_locks = cpu.realtime || draw(2);
	mock.flaky = draw(2);
	mock.unmapped = draw(256) & draw(256) & draw(256);
	safefetch_params.snapshot = draw(2);
	safefetch_params.snapshot_min = PAGE_SIZE;
	safefetch_exempt[0] = draw(256);
	for (size_t i = 0; i < USER_SIZE; i++)
		mock.user[i] = i < PAGE_SIZE ? noise() : mock.user[i % PAGE_SIZE];
	mock.meddle = interrupt;
	while (steps-- && choices_are_left())
		call_in(draw(2) ? AS_IT_IS : draw(NMI + 1));
}
