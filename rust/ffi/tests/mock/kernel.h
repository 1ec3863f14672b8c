/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the shims use of the kernel. This comes before every C file, and the
 * kernel's own headers are empty. A function that is declared and has no
 * definition is only used by code that the linker drops.
 */
#ifndef MOCK_KERNEL_H
#define MOCK_KERNEL_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <sys/uio.h>

/* The language. */

#define u8			unsigned char
#define u16			unsigned short
#define u32			unsigned int
#define u64			unsigned long
#define s64			long
#define __u32			u32
#define __aligned_u64		u64
#define gfp_t			u32

#undef __always_inline
#define __always_inline		inline
#define __flatten
#define __force
#define __init
#define __read_mostly
#define __ro_after_init
#define __user
#define noinline
#define static_assert(condition)	_Static_assert(condition, #condition)
#define likely(x)		(!!(x))
#define unlikely(x)		(!!(x))
#define IS_ENABLED(option)	(option)
#define PARAMS(...)		__VA_ARGS__
#define READ_ONCE(x)		(x)
#define WRITE_ONCE(x, value)	((x) = (value))
#define BIT(n)			(1UL << (n))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define min(a, b)		((a) < (b) ? (a) : (b))
#define max(a, b)		((a) > (b) ? (a) : (b))
#define round_down(n, unit)	((n) / (unit) * (unit))
#define container_of(p, type, field)	((type *)((char *)(p) - offsetof(type, field)))
#define struct_size(p, field, n)	(sizeof(*(p)) + (n))
#define strstarts(text, start)	(!strncmp(text, start, strlen(start)))
#define ERR_PTR(error)		((void *)(long)(error))
#define PTR_ERR(p)		((long)(p))
#define IS_ERR(p)		((unsigned long)(p) >= -4095UL)
#define IS_ERR_OR_NULL(p)	(!(p) || IS_ERR(p))
#define ERESTARTSYS		512
#define EXPORT_SYMBOL(name)
#define EXPORT_SYMBOL_GPL(name)
#define core_initcall(name)
#define guard(name)		mock_ignore
#define mock_ignore(...)	((void)0)

/* No sanitiser sees into the "rep movsq" of safefetch_copy(), so memcpy() does its work first. */
#define asm			memcpy(to, from, n * 8); __asm__

#define CONFIG_PAGE_SHIFT	12
#define CONFIG_PREEMPT_RT	(cpu.realtime)
#define LINUX_VERSION_MAJOR	6
#define PAGE_SHIFT		CONFIG_PAGE_SHIFT
#define PAGE_SIZE		BIT(PAGE_SHIFT)
#define PAGE_MASK		(~(PAGE_SIZE - 1))
#define PAGE_ALIGNED(p)		(!offset_in_page(p))
#define offset_in_page(p)	((unsigned long)(p) % PAGE_SIZE)
#define GOLDEN_RATIO_64		0x61c8864680b583ebUL

#include <linux/safefetch_types.h>

/* The context: mock/context.c. */

#define SOFTIRQ_OFFSET		0x000100
#define HARDIRQ_OFFSET		0x010000
#define NMI_OFFSET		0x100000

/**
 * struct cpu - the state of the one CPU
 * @preempt_count: as in the kernel
 * @irqs_off: if so, any lock may be held, the scheduler's and the allocator's too
 * @locked: whether a spinlock is held, which only a kernel with @counts_locks can tell
 * @kprobe: whether a kprobe's handler is running
 * @foreign_mm: whether another task's address space is loaded
 * @accesses_user: whether the caller of the hook stands to access user memory itself
 * @smap_open: whether this is between user_access_begin() and user_access_end()
 * @counts_locks: CONFIG_PREEMPT_COUNT
 * @realtime: CONFIG_PREEMPT_RT
 */
extern struct cpu {
	u32 preempt_count;
	bool irqs_off, locked, kprobe, foreign_mm, accesses_user, smap_open;
	bool counts_locks, realtime;
} cpu;

#define preempt_count()		(cpu.preempt_count)
#define in_nmi()		(preempt_count() & 0xf * NMI_OFFSET)
#define in_hardirq()		(preempt_count() & 0xf * HARDIRQ_OFFSET)
#define in_serving_softirq()	(preempt_count() & SOFTIRQ_OFFSET)
#define irq_count()		(preempt_count() & ~0xff)
#define in_task()		(!(in_nmi() | in_hardirq() | in_serving_softirq()))
#define irqs_disabled()		(cpu.irqs_off)
#define preemptible()		(cpu.counts_locks && !preempt_count() && !irqs_disabled())
#define kprobe_running()	(cpu.kprobe)
#define nmi_uaccess_okay()	(!cpu.foreign_mm)
#define pagefault_disable()	(current->pagefault_disabled++)
#define pagefault_enable()	(current->pagefault_disabled--)
#define faulthandler_disabled()	(current->pagefault_disabled || preempt_count())
#define might_fault()		(current->pagefault_disabled ? (void)0 : might_sleep(__func__))

void might_sleep(const char *who);
void mock_printk(const char *format, ...);
bool mock_warn(bool condition);

#define pr_warn			mock_printk
#define WARN_ON_ONCE		mock_warn
#define TP_PROTO		PARAMS
#define TRACE_EVENT(name, proto, ...)	static inline void trace_##name(proto) { }
#define trace_safefetch_prevented_enabled()	true

/* For notices. Time passes with each look at it, and audit allocates. */

struct kernel_param {
	const char *name;
};

struct user_namespace {
	int level;
	struct user_namespace *parent;
	u32 owner;
};

u64 get_jiffies_64(void);
struct audit_buffer *audit_log_start(void *context, gfp_t gfp, int type);

#define DEFAULT_RATELIMIT_BURST		10
#define DEFAULT_RATELIMIT_INTERVAL	20
#define DEFINE_RAW_SPINLOCK(name)	int name
#define GFP_ATOMIC		0
#define AUDIT_KERNEL_OTHER	0
#define SYSTEM_RUNNING		0
#define system_state		SYSTEM_RUNNING
#define security_locked_down(reason)	0
#define current_user_ns()	(&init_user_ns)
#define audit_enabled		true
#define audit_context()		NULL
#define audit_log_format	mock_ignore
#define audit_log_untrustedstring	mock_ignore
#define audit_log_n_untrustedstring	mock_ignore
#define audit_log_end		mock_ignore

extern struct user_namespace init_user_ns;

/* Tasks. */

#define atomic_long_t		long
#define atomic_long_add_return(n, p)	(*(p) += (n))
#define atomic_read(p)		(*(p))

struct user_struct {
	atomic_long_t safefetch_bytes;
	long refs;
};

extern struct task_struct {
	struct safefetch_task safefetch;
	int pagefault_disabled, ptrace;
	u32 flags, syscall;
	char comm[16];
	struct mm_struct *mm;
	struct user_struct *user;
	struct {
		int filter_count;
		struct seccomp_filter *filter;
	} seccomp;
} *current;

struct user_struct *get_uid(struct user_struct *user);
void free_uid(struct user_struct *user);

#define PF_KTHREAD		1
#define __X32_SYSCALL_BIT	0x40000000
#define current_user()		(current->user)
#define from_kuid(...)		0
#define task_pid_nr(task)	1
#define syscall_get_nr(task, regs)	((task)->syscall)
#define in_ia32_syscall()	(current->syscall % 2)
#define array_index_nospec(n, size)	(n)
#define arch_test_bit(n, map)	((map)[(n) / 64] >> (n) % 64 & 1)
#define DECLARE_STATIC_KEY_TRUE(name)
#define static_branch_likely(key)	true
#define static_key_enabled(key)	true
#define DECLARE_PER_CPU(type, name)	extern __typeof__(type) name
#define this_cpu_add(x, n)	((x) += (n))

/* Kernel memory: mock/memory.c. Every allocation has one folio, of one page structure. */

#define __GFP_DIRECT_RECLAIM	1
#define GFP_KERNEL		__GFP_DIRECT_RECLAIM
#define GFP_KERNEL_ACCOUNT	GFP_KERNEL
#define GFP_NOWAIT		0
#define __GFP_ACCOUNT		0
#define __GFP_HIGH		0
#define __GFP_NOMEMALLOC	0
#define __GFP_NORETRY		0
#define __GFP_NOWARN		0
#define __GFP_RETRY_MAYFAIL	0
#define PAGE_COUNTER_MAX	(LONG_MAX / PAGE_SIZE)
#define GUP_PIN_COUNTING_BIAS	1024
#define FOLL_WRITE		1
#define FOLL_FORCE		2

struct page {
	void *start;
	size_t size;
	long refs;
	bool slab, anon, read_only;
	/* The newest reference is from GUP-fast, so it is not the last: a mapping has one. */
	bool looked_up;
};

struct folio {
	struct page page;
	struct address_space *mapping;
	unsigned long index;
};

struct page *virt_to_page(const void *addr);
bool virt_addr_valid(const void *addr);
void *kmalloc(size_t size, gfp_t gfp);
void kfree(void *block);
struct folio *folio_alloc(gfp_t gfp, unsigned int order);
void folio_get(struct folio *folio);
void put_page(struct page *page);
void put_pages(struct page **pages, int n, long refs);
size_t copy_mc_to_kernel(void *to, const void *from, size_t n);
void memory_failure_queue(unsigned long pfn, int flags);
void mock_random_once(void *to, size_t n);
bool rng_is_initialized(void);

#define kmem_buckets		void
#define kmem_buckets_create(...)	NULL
#define kmem_buckets_alloc(pool, size, gfp)	kmalloc(size, gfp)
#define kvmalloc		kmalloc
#define kvfree_sensitive(p, n)	kfree(memset(p, 0, n))
#define memset64(p, word, n)	memset(p, word, (n) * 8)
#define memzero_explicit(p, n)	memset(p, 0, n)
#define kasan_check_write	mock_ignore
#define get_random_once		mock_random_once
#define totalram_pages()	BIT(18)
#define page_folio(p)		((struct folio *)(p))
#define virt_to_folio(addr)	page_folio(virt_to_page(addr))
#define page_address(p)		((p)->start)
#define page_to_pfn(p)		0
#define PageHWPoison(p)		false
#define folio_address(f)	page_address(&(f)->page)
#define folio_size(f)		((f)->page.size)
#define folio_page_idx(f, p)	0
#define folio_test_slab(f)	((f)->page.slab)
#define folio_test_anon(f)	((f)->page.anon)
#define folio_ref_add(f, n)	((f)->page.refs += (n))
#define folio_put(f)		put_page(&(f)->page)
#define folio_set_dirty		mock_ignore
#define node_stat_mod_folio	mock_ignore
#define mapping_mapped(mapping)	true
#define release_pages(pages, n)	put_pages(pages, n, 1)
#define unpin_user_pages(pages, n)	put_pages(pages, n, GUP_PIN_COUNTING_BIAS)
#define copy_mc_highpage(to, from)	copy_mc_to_kernel((to)->start, (from)->start, PAGE_SIZE)
#define memcpy_from_page(to, p, offset, n)	memcpy(to, (p)->start + (offset), n)
#define pmd_t			void

/* User memory: mock/user.c. The page at USER_PTR_MAX is never mapped, and the kernel follows. */

#define USER_PTR_MAX		0x7ffffffff000UL

size_t mock_read_user(void *to, const void __user *from, size_t n);
size_t mock_write_user(void __user *to, const void *from, size_t n);
size_t copy_user_generic(void *to, const void *from, size_t n);
size_t raw_clear_user(void __user *to, size_t n);
size_t fault_in_readable(const void __user *from, size_t n);
int get_user_pages_fast(unsigned long addr, int n, u32 flags, struct page **pages);
int pin_user_pages_fast(unsigned long addr, int n, u32 flags, struct page **pages);
bool get_user_page_fast_only(unsigned long addr, u32 flags, struct page **page);

#define untagged_addr(p)	(p)
#define u64_to_user_ptr(addr)	((void __user *)(addr))
#define access_ok(p, n)		((u64)(p) <= USER_PTR_MAX && (n) <= USER_PTR_MAX - (u64)(p))
#define __access_ok		access_ok
#define mask_user_address(p)	u64_to_user_ptr(min((u64)(p), USER_PTR_MAX))
#define __uaccess_begin()	(cpu.smap_open = true)
#define user_access_end()	(cpu.smap_open = false)
#define masked_user_access_begin(p)	(__uaccess_begin(), mask_user_address(p))
#define should_fail_usercopy()	false
#define check_copy_size(...)	true
#define instrument_copy_from_user_before	mock_ignore
#define instrument_copy_from_user_after		mock_ignore
#define get_user_pages_unlocked(addr, n, pages, flags)	get_user_pages_fast(addr, n, flags, pages)

#define raw_unsafe_get_user(x, p, label)			\
do {								\
	u64 __word = 0;						\
								\
	if (mock_read_user(&__word, p, sizeof(*(p))))		\
		goto label;					\
	(x) = __word;						\
} while (0)

#define raw_unsafe_put_user(x, p, label)			\
do {								\
	__typeof__(*(p)) __word = (x);				\
								\
	if (mock_write_user(p, &__word, sizeof(__word)))	\
		goto label;					\
} while (0)

struct word_at_a_time {
	u64 ones, highs;
};

#define WORD_AT_A_TIME_CONSTANTS	{ 0x0101010101010101, 0x8080808080808080 }
#define has_zero(word, bits, c)	(*(bits) = ((word) - (c)->ones) & ~(word) & (c)->highs)
#define create_zero_mask(bits)	((((bits) - 1) & ~(bits)) >> 7)
#define zero_bytemask(mask)	(mask)
#define find_zero(mask)		(__builtin_popcountl(mask) / 8)

/* The primitives that have a gate: mock/primitives.c. */

size_t __copy_from_user_inatomic(void *to, const void __user *from, size_t n);
size_t copy_from_user(void *to, const void __user *from, size_t n);
size_t copy_to_user(void __user *to, const void *from, size_t n);
long copy_from_user_nofault(void *to, const void __user *from, size_t n);
long strncpy_from_user(char *to, const char __user *from, long count);
long strncpy_from_user_nofault(char *to, const char __user *from, long count);

/* Here an iterator over one buffer is a vector of one segment. */
struct iov_iter {
	u8 safefetch;
	u32 safefetch_marks;
	bool is_ubuf;
	size_t iov_offset, count, nr_segs;
	const struct iovec *__iov;
	void __user *ubuf;
};

struct compat_iovec {
	u32 iov_base, iov_len;
};

size_t iterate_iovec(struct iov_iter *i, size_t len, void *priv, void *priv2,
		     size_t (*step)(void __user *, size_t, size_t, void *, void *));

#define UIO_FASTIOV		2
#define iterate_ubuf		iterate_iovec
#define iter_is_ubuf(i)		((i)->is_ubuf)
#define iter_is_iovec(i)	(!(i)->is_ubuf)
#define user_backed_iter(i)	true
#define iter_iov(i)		((i)->__iov)
#define iov_iter_single_seg_count(i)	min((i)->count, iter_iov(i)->iov_len - (i)->iov_offset)
#define compat_ptr(addr)	u64_to_user_ptr((u64)(addr))
#define compat_ssize_t		int

/* For seccomp. A queue has at most one entry, and the target runs while its supervisor waits. */

struct list_head {
	struct list_head *next;
};

struct completion {
	bool done;
};

struct kref {
	int refs;
};

int wait_for_completion_interruptible(struct completion *completion);

#define SECCOMP_IOW(nr, type)	(nr)
#define INIT_LIST_HEAD(head)	((head)->next = NULL)
#define list_add_tail(entry, head)	((head)->next = (entry), (entry)->next = (head))
#define list_del_init(entry)	((entry)->next->next = NULL)
#define list_first_entry_or_null(head, type, field) \
	((head)->next ? container_of((head)->next, type, field) : NULL)
#define list_for_each_entry_safe(p, n, head, field) \
	while (((p) = list_first_entry_or_null(head, __typeof__(*(p)), field)))
#define kref_init(ref)		((ref)->refs = 1)
#define kref_get(ref)		((ref)->refs++)
#define kref_put(ref, release)	(--(ref)->refs ? (void)0 : release(ref))
#define init_completion(c)	((c)->done = false)
#define complete(c)		((c)->done = true)
#define mutex_lock(lock)	might_sleep("mutex_lock")
#define mutex_lock_interruptible(lock)	(mutex_lock(lock), 0)
#define mutex_unlock		mock_ignore
#define lockdep_assert_held	mock_ignore
#define mm_access(task, mode)	((task)->mm)
#define mmput			mock_ignore
#define get_task_struct(task)	(task)
#define put_task_struct		mock_ignore
#define ptrace_parent(task)	NULL
#define same_thread_group(a, b)	true
#define fatal_signal_pending(task)	false

/* For the tracers' spare blocks, of which there are never any. */

struct irq_work;

#define DEFINE_IRQ_WORK(name, function)	void (*name)(struct irq_work *) = function
#define irq_work_queue(work)	((void)(work))
#define xchg(p, new)		__atomic_exchange_n(p, new, __ATOMIC_RELAXED)
#define SZ_8K			8192

#endif /* MOCK_KERNEL_H */
