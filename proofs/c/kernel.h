/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the harnesses share of the kernel, whose own headers are empty here.
 * A proof fails if it reaches a function that nothing defines.
 */
#ifndef _PROOFS_KERNEL_H
#define _PROOFS_KERNEL_H

#include "cover.h"

#define CONFIG_SAFEFETCH		1
#define CONFIG_SAFEFETCH_MONITOR	1
#define CONFIG_SAFEFETCH_PIN		1
#define CONFIG_SAFEFETCH_SNAPSHOT	1
#define CONFIG_BPF_EVENTS		1
#define CONFIG_64BIT			1

#define assume(condition)	__CPROVER_assume(condition)
#define check(condition)	__CPROVER_assert(condition, #condition)
/* How far @p points into its object. */
#define offset_of(p)		((size_t)__CPROVER_POINTER_OFFSET(p))
/* An uninitialised variable has every value at once. */
#define any(type)		({ type __any; __any; })
#define either()		((bool)(any(u8) & 1))

#define u8			__UINT8_TYPE__
#define u16			__UINT16_TYPE__
#define u32			__UINT32_TYPE__
#define u64			__UINT64_TYPE__
#define s32			__INT32_TYPE__
#define s64			__INT64_TYPE__
#define __u32			u32
#define __aligned_u64		u64
#define size_t			u64
#define ssize_t			s64
#define bool			_Bool
#define true			1
#define false			0
#define NULL			((void *)0)

#define __always_inline
#define __flatten
#define __force
#define __init
#define __user
#define noinline
#define likely(x)		(x)
#define unlikely(x)		(x)
#define static_branch_likely(x)	(*(x))
#define IS_ENABLED(...)		either()
#define READ_ONCE(x)		(x)
#define WRITE_ONCE(x, value)	((x) = (value))
#define PARAMS(...)		__VA_ARGS__
#define ignored(...)
#define EXPORT_SYMBOL_GPL	ignored
#define DECLARE_STATIC_KEY_TRUE(key) static bool key = true
#define guard(...)		nothing
#define static_assert(x)	_Static_assert(x, #x)
#define offsetof(type, member)	__builtin_offsetof(type, member)
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof((a)[0]))
#define min(a, b)		({ typeof(a) __a = (a), __b = (b); __a < __b ? __a : __b; })
#define max(a, b)		({ typeof(a) __c = (a), __d = (b); __c > __d ? __c : __d; })
#define round_down(n, unit)	((n) & -(u64)(unit))
#define untagged_addr(p)	((u64)(p))
#define raw_unsafe_put_user(...) unmodelled()

/* A proof may ask for smaller pages. */
#ifndef PAGE_SHIFT
#define PAGE_SHIFT		12
#endif
#define PAGE_SIZE		(1UL << PAGE_SHIFT)
#define PAGE_MASK		(~(PAGE_SIZE - 1))
#define offset_in_page(p)	((u64)(p) & ~PAGE_MASK)
/* The guard page. Whatever lies above it may be the kernel's. */
#define USER_PTR_MAX		((1UL << 47) - PAGE_SIZE)
#define INT_MAX			0x7fffffff
#define PF_KTHREAD		0x200000

enum {
	EPERM = 1, ENOENT, ESRCH, EINTR, E2BIG, ENOMEM, EACCES, EFAULT, EINVAL, ENAMETOOLONG,
	ENODATA, EOPNOTSUPP, ENOBUFS, ERESTARTSYS,
};

#include <linux/safefetch_types.h>

struct list_head { struct list_head *other; };

struct task_struct {
	struct safefetch_task safefetch;
	struct mm_struct *mm;
	u32 flags, pagefault_disabled, ptrace;
	struct {
		int filter_count;
		struct seccomp_filter *filter;
	} seccomp;
};

static struct task_struct this_task, *const current = &this_task;

void free(void *block);

bool __safefetch_pause(bool fresh) { return either(); }
void __safefetch_resume(void) { }

static void nothing(void) { }
static void pagefault_disable(void) { current->pagefault_disabled++; }
static void pagefault_enable(void) { current->pagefault_disabled--; }
static bool in_nmi(void) { return either(); }
static bool in_hardirq(void) { return either(); }
static bool in_serving_softirq(void) { return either(); }

/* Returns exactly @n bytes, which hold anything. */
static void *any_bytes(size_t n)
{
	return __CPROVER_allocate(n, false);
}

/* How much of @n bytes a step gets done. */
static size_t part_of(size_t n)
{
	const size_t part = any(size_t);

	assume(part <= n);
	return part;
}

/* The same for a constant, where the mask spares the solver the high bits. */
static size_t up_to(size_t most)
{
	return part_of(most) & ~0UL >> __builtin_clzl(most | 1);
}

static bool access_ok(const void *from, size_t n)
{
	return (u64)from <= USER_PTR_MAX && n <= USER_PTR_MAX - (u64)from;
}

#endif /* _PROOFS_KERNEL_H */
