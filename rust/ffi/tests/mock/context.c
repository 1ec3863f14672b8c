// SPDX-License-Identifier: GPL-2.0
/* The task and its context, what each context allows, and the state of the shims not built here. */

#include <stdarg.h>

#include "mock.h"

#define SZ_128K	BIT(17)
#define SZ_256K	BIT(18)
#define SZ_1M	BIT(20)
#define SZ_16M	BIT(24)
#define SZ_64M	BIT(26)

struct cpu cpu;
struct mock mock;
struct task_struct *current;
struct user_namespace init_user_ns;

struct safefetch_config safefetch_params;
unsigned long safefetch_exempt[SAFEFETCH_NR_CALLS / 64 + 1];
const char *const safefetch_call_names[SAFEFETCH_NR_CALLS + 1] = { "read", [58] = "execve" };
long safefetch_stats[SAFEFETCH_NR_STATS];

void mock_boot(void)
{
	static struct task_struct task;

	free_everything();
	cpu = (struct cpu){ .counts_locks = true };
	mock = (struct mock){};
	task = (struct task_struct){ .comm = "test", .mm = (void *)&mock };
	current = &task;
	safefetch_params = (struct safefetch_config){
#define SAFEFETCH_PARAM(name, kind, value, ...) .name = value,
#include <params.h>
	};
	memset(safefetch_stats, 0, sizeof(safefetch_stats));
	mock_change_user();
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "mock kernel: ");
	vfprintf(stderr, format, args);
	fprintf(stderr, " (preempt_count %#x, irqs_off %d, locked %d, realtime %d)\n",
		cpu.preempt_count, cpu.irqs_off, cpu.locked, cpu.realtime);
	va_end(args);
	abort();
}

bool can_sleep(void)
{
	return !cpu.preempt_count && !cpu.irqs_off && !cpu.locked && !current->pagefault_disabled;
}

void might_sleep(const char *who)
{
	require(can_sleep(), "%s() may sleep", who);
}

/* An interrupt may have arrived under any lock, and so may code that has interrupts off. */
void might_lock(const char *who)
{
	require(in_task() && !cpu.irqs_off, "%s() takes a lock", who);
}

/* On RT the allocator's locks sleep. */
void might_allocate(const char *who)
{
	require(in_task() && !cpu.irqs_off && !(cpu.realtime && cpu.preempt_count),
		"%s() enters the allocator", who);
}

/* A supervisor has no user, and is left in peace. */
void meddle(enum place place)
{
	if (mock.meddle && current_user())
		mock.meddle(place);
}

void mock_printk(const char *format, ...)
{
	char line[256];
	va_list args;

	might_lock("printk");
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	meddle(ANYWHERE);
}

u64 get_jiffies_64(void)
{
	static u64 jiffies;

	return ++jiffies;
}

struct audit_buffer *audit_log_start(void *context, gfp_t gfp, int type)
{
	might_allocate(__func__);
	return NULL;
}

bool safefetch_exempts_task(unsigned int call)
{
	return true;
}

bool mock_warn(bool condition)
{
	if (condition)
		might_lock("WARN");
	return condition;
}

struct user_struct *get_uid(struct user_struct *user)
{
	user->refs++;
	return user;
}

void free_uid(struct user_struct *user)
{
	might_allocate(__func__);
	meddle(UNDER_ALLOCATION);
	require(user->refs > 1 || user != current->user, "free_uid() frees the task's own user");
	if (!--user->refs)
		guarded_free(user);
}

/* As setuid() does. The old user goes with its last reference. */
void mock_change_user(void)
{
	struct user_struct *old = current->user, *user = guarded(sizeof(*user));

	*user = (struct user_struct){ .refs = 1 };
	current->user = user;
	if (old)
		free_uid(old);
}

bool rng_is_initialized(void)
{
	return !mock.flaky || !one_in(4);
}

/* The real one takes a lock, and allocates the work that patches its branch. */
void mock_random_once(void *to, size_t n)
{
	u64 *words = to, word = 1;

	might_allocate("get_random_once");
	for (size_t i = 0; !words[n / 8 - 1]; i++) {
		word = word * GOLDEN_RATIO_64 + 1;
		words[i] = word ^ word >> 32;
	}
}

void safefetch_note_peak(size_t held)
{
}

/* These two stand in for detect/detect.c, which needs the stack depot. */
u32 safefetch_detect_tag(void)
{
	return 1 + draw(2);
}

void safefetch_fetched_again(const struct safefetch_overlap *overlap, const u8 *bytes)
{
	require(cpu.accesses_user && !cpu.foreign_mm, "the detector reads user memory");
	if (bytes)
		consume(bytes, overlap->len);
	mock.replayed += overlap->len;
}
