// SPDX-License-Identifier: GPL-2.0
/*
 * Reads by BPF programs, through the cache of the system call that they watch.
 *
 * A program must not make the call fail, so its reads are peeks: they replay,
 * and record only into room of their own.
 */

#include "../internal.h"

#include <linux/fault-inject-usercopy.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/safefetch_monitor.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/version.h>

/*
 * A kprobe's breakpoint cannot enter the allocator, and on RT nor can a tracepoint.
 * These are enough for a workspace and all the rooms of one execve().
 */
static void *spares[17];

static void refill_spares(struct irq_work *unused)
{
	for (int i = 0; i < ARRAY_SIZE(spares); i++)
		if (!READ_ONCE(spares[i]))
			kfree(xchg(&spares[i], kmalloc(SZ_8K, GFP_NOWAIT | __GFP_NOWARN)));
}

void *safefetch_take_spare(size_t size)
{
	static DEFINE_IRQ_WORK(refill, refill_spares);
	void *block = NULL;

	for (int i = 0; i < ARRAY_SIZE(spares) && !block && size <= SZ_8K; i++)
		block = xchg(&spares[i], NULL);
	irq_work_queue(&refill);
	return block;
}

static int __init safefetch_bpf_init(void)
{
	refill_spares(NULL);
	return 0;
}
core_initcall(safefetch_bpf_init);

static struct safefetch_answer peek(void *to, const void __user *from, size_t n, bool string,
				    bool sleeps)
{
	/* A breakpoint counts as an NMI, but it stops the task only where it was put. */
	const bool own = irqs_disabled() ?
		irq_count() == NMI_OFFSET + HARDIRQ_OFFSET && kprobe_running() : in_task();

	return safefetch_scope_peek(to, n, safefetch_addr(from), string, sleeps,
				    strstarts(safefetch_syscall_name(), "execve"),
				    safefetch_in(own ? 0 : SAFEFETCH_PROBE));
}

static struct safefetch_answer peek_nofault(void *to, const void __user *from, size_t n,
					    bool string)
{
	struct safefetch_answer answer = { .status = SAFEFETCH_NO_SCOPE };

	/* The address space may be being switched, and the stock helpers then fail too. */
	if (!nmi_uaccess_okay())
		return answer;
	pagefault_disable();
	answer = peek(to, from, n, string, false);
	pagefault_enable();
	return answer;
}

long safefetch_peek(void *to, const void __user *from, size_t n)
{
	struct safefetch_answer answer = peek_nofault(to, from, n, false);

	if (answer.status == SAFEFETCH_NO_SCOPE)
		return copy_from_user_nofault(to, from, n);
	return answer.done == n && __access_ok(from, n) ? 0 : -EFAULT;
}

long safefetch_peek_string(char *to, const void __user *from, long count)
{
	struct safefetch_answer answer;

	if (count <= 0)
		return 0;
	answer = peek_nofault(to, from, count, true);
	if (answer.status == SAFEFETCH_NO_SCOPE)
		return strncpy_from_user_nofault(to, from, count);
	if (answer.status != SAFEFETCH_FOUND && answer.done < count)
		return -EFAULT;
#if LINUX_VERSION_MAJOR < 7
	/* strncpy_from_user_nofault() does not count the NUL of an empty string. */
	if (!to[0])
		return 0;
#endif
	to[answer.done - 1] = '\0';
	return answer.done;
}

/* Like peek_nofault(), with the checks of the primitives that can sleep. */
static struct safefetch_answer peek_and_fault(void *to, const void __user *from, size_t n,
					      bool string)
{
	might_fault();
	if (should_fail_usercopy() || !check_copy_size(to, n, false))
		return (struct safefetch_answer){ .status = SAFEFETCH_STOPPED };
	return peek(to, from, n, string, true);
}

unsigned long safefetch_copy_for_bpf(void *to, const void __user *from, unsigned long n)
{
	struct safefetch_answer answer = peek_and_fault(to, from, n, false);

	if (answer.status == SAFEFETCH_NO_SCOPE)
		return safefetch_fresh(copy_from_user(to, from, n));
	memset(to + answer.done, 0, n - answer.done);
	return n - answer.done;
}

long safefetch_strncpy_for_bpf(char *to, const char __user *from, long count)
{
	struct safefetch_answer answer = peek_and_fault(to, from, count, true);

	if (answer.status == SAFEFETCH_NO_SCOPE)
		return safefetch_fresh(strncpy_from_user(to, from, count));
	if (answer.status == SAFEFETCH_FOUND)
		return answer.done - 1;
	return answer.done < count ? -EFAULT : count;
}
