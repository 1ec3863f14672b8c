// SPDX-License-Identifier: GPL-2.0
/* The hooks behind the uaccess primitives. */

#include "internal.h"

#include <linux/kprobes.h>
#include <linux/trace_recursion.h>

static_assert(SAFEFETCH_EFAULT == EFAULT && SAFEFETCH_PAGE_SIZE == PAGE_SIZE);

/* The handlers of tracepoints, kprobes and the function tracer are probes. */
noinline size_t safefetch_context(void)
{
	bool probe = current->safefetch.probes || (!preemptible() && kprobe_running());

#ifdef CONFIG_FUNCTION_TRACER
	probe |= current->trace_recursion & (BIT(TRACE_BRANCH_BIT) - 1);
#endif
	/* With interrupts off nothing can be allocated, and the reader is nearly always a probe. */
	return safefetch_interrupted() ?: (probe || irqs_disabled()) * SAFEFETCH_PROBE;
}

/* Defines a hook that calls @export. The usual case knows its context, and saves no register. */
#define DEFINE_READ_HOOK(result_t, name, params, args, export, ...)			\
static noinline result_t name##_anywhere params						\
{											\
	return export(__VA_ARGS__, safefetch_in(safefetch_context()));			\
}											\
__flatten result_t safefetch_##name params						\
{											\
	if (!safefetch_surely_own())							\
		return name##_anywhere args;						\
	return export(__VA_ARGS__, safefetch_in(0));					\
}

DEFINE_READ_HOOK(size_t, copy_from_user, (void *to, const void __user *from, size_t n),
		 (to, from, n), safefetch_scope_copy, to, n, safefetch_addr(from))
EXPORT_SYMBOL(safefetch_copy_from_user);

DEFINE_READ_HOOK(struct safefetch_word, get_user, (const void __user *from, size_t size),
		 (from, size), safefetch_scope_word, safefetch_addr(from), size)
EXPORT_SYMBOL(safefetch_get_user);

DEFINE_READ_HOOK(long, strncpy_from_user, (char *to, const char __user *from, long count),
		 (to, from, count), safefetch_scope_strncpy, to, count, safefetch_addr(from))

DEFINE_READ_HOOK(long, strnlen_user, (const char __user *from, long count),
		 (from, count), safefetch_scope_strnlen, count, safefetch_addr(from))

int safefetch_check_zeroed_user(const void __user *from, size_t size)
{
	if (!access_ok(from, size))
		return -EFAULT;
	return safefetch_scope_zeros(size, safefetch_addr(from), safefetch_in(safefetch_context()));
}

void safefetch_will_write(void __user *to, size_t n)
{
	if (unlikely(current->safefetch.state & SAFEFETCH_ANNOUNCE))
		safefetch_scope_will_write(safefetch_addr(to), n, safefetch_current());
}

static __always_inline bool watched(const void __user *to, size_t n)
{
	const u64 offset = safefetch_addr(to) - current->safefetch.watch_start;

	return offset < current->safefetch.watch_len || -offset < n;
}

/* @from is NULL if zeros were written. */
void __safefetch_wrote(void __user *to, const void *from, size_t n)
{
	if (!watched(to, n))
		return;
	/* A write can be reported under any lock. */
	pagefault_disable();
	safefetch_scope_wrote(safefetch_addr(to), from, n, safefetch_current());
	pagefault_enable();
}
EXPORT_SYMBOL(__safefetch_wrote);

__flatten int __safefetch_put_user(void __user *to, u64 value, size_t size)
{
	safefetch_will_write(to, size);
	if (arch_safefetch_put_user(to, value, size))
		return -EFAULT;
	safefetch_scope_wrote(safefetch_addr(to), &value, size, safefetch_current());
	return 0;
}
EXPORT_SYMBOL(__safefetch_put_user);

static noinline __flatten size_t copy_to_watched(void __user *to, const void *from, size_t n)
{
	size_t left;

	safefetch_will_write(to, n);
	left = arch_safefetch_copy_to_user(to, from, n);
	safefetch_scope_wrote(safefetch_addr(to), from, n - left, safefetch_current());
	return left;
}

size_t safefetch_copy_to_user(void __user *to, const void *from, size_t n)
{
	if (watched(to, n))
		return copy_to_watched(to, from, n);
	return arch_safefetch_copy_to_user(to, from, n);
}
EXPORT_SYMBOL(safefetch_copy_to_user);

size_t safefetch_clear_user(void __user *to, size_t n)
{
	size_t left;

	safefetch_will_write(to, n);
	left = arch_safefetch_clear_user(to, n);
	__safefetch_wrote(to, NULL, n - left);
	return left;
}
EXPORT_SYMBOL(safefetch_clear_user);

#ifdef CONFIG_SAFEFETCH_MONITOR
void __safefetch_unseen_write(const void __user *to, size_t n)
{
	if (!watched(to, n))
		return;
	pagefault_disable();
	safefetch_scope_write_unseen(safefetch_addr(to), n, safefetch_current());
	pagefault_enable();
}
EXPORT_SYMBOL(__safefetch_unseen_write);
#endif
