// SPDX-License-Identifier: GPL-2.0
/* The reads of BPF programs, with any answer that monitor/abi.h allows, and the spare blocks. */

#include "kernel.h"

#define SZ_8K			8192
#define GFP_NOWAIT		0
#define __GFP_NOWARN		0
#define NMI_OFFSET		0x100000
#define HARDIRQ_OFFSET		0x10000
#define core_initcall(...)
#define DEFINE_IRQ_WORK(name, function) struct irq_work name = { function }
#define __access_ok		access_ok
#define might_fault		nothing
#define kfree			free

struct irq_work { void (*function)(struct irq_work *work); };

static bool irqs_disabled(void) { return either(); }
static bool in_task(void) { return either(); }
static u32 irq_count(void) { return any(u32); }
static bool kprobe_running(void) { return either(); }
static bool nmi_uaccess_okay(void) { return either(); }
static bool should_fail_usercopy(void) { return either(); }
static bool strstarts(const char *text, const char *start) { return either(); }
static bool check_copy_size(void *to, size_t n, bool source) { return n <= INT_MAX; }
static void irq_work_queue(struct irq_work *work) { work->function(work); }
static void *kmalloc(size_t size, u32 gfp) { return either() ? any_bytes(size) : NULL; }

static void *xchg(void **slot, void *value)
{
	void *old = *slot;

	*slot = value;
	return old;
}

/* Whether the byte at this offset has been written, and whether a stock helper took the read. */
static u32 watched;
static bool written, stock;

static void memset(void *to, int value, size_t n)
{
	check(__CPROVER_w_ok(to, n));
	written |= watched - offset_of(to) < n;
}

static long stock_read(void *to, const void *from, size_t n)
{
	check(__CPROVER_w_ok(to, n));
	stock = true;
	return any(long);
}

#define copy_from_user			stock_read
#define copy_from_user_nofault		stock_read
#define strncpy_from_user		stock_read
#define strncpy_from_user_nofault	stock_read

#include "c-glue/monitor/bpf.c"

const char *const safefetch_call_names[SAFEFETCH_NR_CALLS + 1];
unsigned int safefetch_current_call(void) { return SAFEFETCH_NR_CALLS; }

struct safefetch_answer safefetch_scope_peek(void *to, size_t n, u64 from, bool string,
					     bool sleeps, bool executes, SAFEFETCH_SELF())
{
	const struct safefetch_answer answer = any(struct safefetch_answer);

	check(__CPROVER_w_ok(to, n) && (sleeps || current->pagefault_disabled));
	assume(answer.done <= n && (u32)answer.status <= SAFEFETCH_NO_ROOM);
	if (answer.status == SAFEFETCH_FOUND)
		assume(string && answer.done && !((char *)to)[answer.done - 1]);
	written = watched < answer.done;
	return answer;
}

void reads(void)
{
	const u32 n = any(u32);
	char *to = any_bytes(n);
	const char *from = (void *)any(u64);
	/* How many bytes the result says are there, and whether the last must be a NUL. */
	long good;
	bool ended = false;

	watched = any(u32);
	switch (any(u8)) {
	case 0:
		good = safefetch_peek(to, from, n) ? 0 : n;
		break;
	case 1:
		good = safefetch_peek_string(to, from, n);
		ended = good > 0;
		cover(!stock && good == n && n > 1, "a string that fills the buffer");
		break;
	case 2:
		good = safefetch_copy_for_bpf(to, from, n);
		check(stock || (good >= 0 && good <= n));
		cover(!stock && good && good < n, "a copy that faults halfway");
		good = n;
		break;
	default:
		good = safefetch_strncpy_for_bpf(to, from, n);
		ended = !stock && good >= 0 && good < n;
		good += ended;
	}
	check(!current->pagefault_disabled);
	if (!stock && good != -EFAULT) {
		check(good >= 0 && good <= n && (watched >= good || written));
		check(!ended || !to[good - 1]);
	}
}

void spare(void)
{
	const size_t size = any(size_t);
	void *block;

	safefetch_bpf_init();
	block = safefetch_take_spare(size);
	check(!block || __CPROVER_w_ok(block, size));
	check(!block || block != spares[up_to(ARRAY_SIZE(spares) - 1)]);
	cover(block && size == SZ_8K, "the largest block");
}
