// SPDX-License-Identifier: GPL-2.0
/*
 * Reads by BPF programs, through the cache of the system call that they watch.
 *
 * A program can run in any context, so its reads are peeks: they replay, and
 * record only into room that the task reserved when it entered the call.
 */

#include "internal.h"

#include <linux/cleanup.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/safefetch_monitor.h>
#include <linux/xarray.h>
#include <trace/events/syscalls.h>
#include <uapi/linux/bpf.h>

#include <asm/tlb.h>

/* The loaded programs that read user memory. struct bpf_prog_aux has no bit for it. */
static DEFINE_XARRAY(readers);
static DEFINE_MUTEX(readers_lock);

static unsigned long reader_index(const struct bpf_prog_aux *aux)
{
	return (unsigned long)aux / sizeof(long);
}

static bool reads_user_memory(u32 helper)
{
	switch (helper) {
	case BPF_FUNC_probe_read:
	case BPF_FUNC_probe_read_str:
	case BPF_FUNC_probe_read_user:
	case BPF_FUNC_probe_read_user_str:
	case BPF_FUNC_copy_from_user:
		return true;
	default:
		return false;
	}
}

/* Any probe sends every task through syscall_trace_enter(), but none may sleep. */
static void divert_entry(void *unused, struct pt_regs *regs, long nr)
{
}

static void set_watching(bool on)
{
	kernel_param_lock(THIS_MODULE);
	safefetch_set_watcher(SAFEFETCH_WATCH_MONITOR, on);
	kernel_param_unlock(THIS_MODULE);
}

/**
 * safefetch_bpf_uses() - note that a verified program calls a helper
 * @aux: the program, which is passed to safefetch_bpf_free() in the end
 * @helper: the helper's number
 *
 * Return: Zero, or an error if the program must not be loaded.
 */
int safefetch_bpf_uses(const struct bpf_prog_aux *aux, u32 helper)
{
	bool first;
	int err;

	if (!static_key_enabled(&safefetch_key) || !reads_user_memory(helper))
		return 0;

	guard(mutex)(&readers_lock);
	first = xa_empty(&readers);
	err = xa_err(xa_store(&readers, reader_index(aux), xa_mk_value(1),
			      GFP_KERNEL_ACCOUNT));
	if (err || !first)
		return err;

	err = register_trace_sys_enter(divert_entry, NULL);
	if (err)
		xa_erase(&readers, reader_index(aux));
	else
		set_watching(true);
	return err;
}

void safefetch_bpf_free(const struct bpf_prog_aux *aux)
{
	if (!xa_load(&readers, reader_index(aux)))
		return;

	guard(mutex)(&readers_lock);
	xa_erase(&readers, reader_index(aux));
	if (xa_empty(&readers)) {
		set_watching(false);
		unregister_trace_sys_enter(divert_entry, NULL);
	}
}

/* Called before sys_enter, after the last stop at which a tracer empties the scope. */
void safefetch_reserve_for_bpf(void)
{
	if (!(READ_ONCE(safefetch_watchers) & SAFEFETCH_WATCH_MONITOR) ||
	    !safefetch_hooks_reads())
		return;

	/* As for iterator data, go without sooner than wake the OOM killer. */
	if (!safefetch_ready()) {
		if (safefetch_prepare(SAFEFETCH_KIND_ITER))
			return;
		safefetch_cache_fetch(safefetch_enter(), NULL, 0, 0,
				      SAFEFETCH_HOW_FIRST | SAFEFETCH_HOW_PEEK |
				      SAFEFETCH_HOW_DISCARD, 0, 0);
		safefetch_leave();
	}
	/* A peek must leave the state alone, so it cannot ask for the release itself. */
	safefetch_change_state(0, SAFEFETCH_MONITORED | SAFEFETCH_RELEASE);
}

/* Unlike a fetch, a peek may come from an interrupt. If it cannot be made, count why. */
static bool may_peek(void)
{
	u32 state = current->safefetch.state;

	if (!safefetch_hooks_reads() || (state & SAFEFETCH_EXEMPT))
		safefetch_count(SAFEFETCH_UNTIED_NO_SCOPE, 1);
	else if ((state & SAFEFETCH_BUSY) || !nmi_uaccess_okay())
		safefetch_count(SAFEFETCH_UNTIED_BUSY, 1);
	else if (!(state & SAFEFETCH_FILLED))
		safefetch_count(SAFEFETCH_UNTIED_NO_ROOM, 1);
	else
		return true;
	return false;
}

/* Returns the number of bytes read, or -EFAULT. */
static long peek(void *to, const void __user *from, size_t n, u32 kind)
{
	u32 state = current->safefetch.state;
	u32 how = kind | SAFEFETCH_HOW_PEEK;
	struct safefetch_result result;

	/* Bytes that the call has used unrecorded must not come back as a hit. */
	if (!(state & SAFEFETCH_MONITORED) || (state & SAFEFETCH_UNRECORDED))
		how |= SAFEFETCH_HOW_ONCE;

	/* Without a tag, the detector takes no notice. */
	pagefault_disable();
	result = safefetch_cache_fetch(safefetch_enter(), to,
				       (__force u64)untagged_addr(from), n, how, 0, 0);
	safefetch_leave();
	pagefault_enable();

	if (WARN_ON_ONCE(result.events & BIT(SAFEFETCH_BROKEN)))
		safefetch_count(SAFEFETCH_BROKEN, 1);
	if (result.done < n && !(result.events & BIT(SAFEFETCH_FOUND))) {
		safefetch_count(SAFEFETCH_UNTIED_FAULT, 1);
		return -EFAULT;
	}

	if (!(result.events & BIT(SAFEFETCH_UNTIED)))
		safefetch_count(SAFEFETCH_TIED, 1);
	else if (state & SAFEFETCH_UNRECORDED)
		safefetch_count(SAFEFETCH_UNTIED_UNRECORDED, 1);
	else
		safefetch_count(SAFEFETCH_UNTIED_NO_ROOM, 1);
	return result.done;
}

long safefetch_peek(void *to, const void __user *from, size_t n)
{
	if (!may_peek())
		return copy_from_user_nofault(to, from, n);
	if (!__access_ok(from, n)) {
		safefetch_count(SAFEFETCH_UNTIED_FAULT, 1);
		return -EFAULT;
	}
	return peek(to, from, n, SAFEFETCH_KIND_CONTROL) < 0 ? -EFAULT : 0;
}

long safefetch_peek_string(char *to, const void __user *from, long count)
{
	long done;

	if (count <= 0 || !may_peek())
		return strncpy_from_user_nofault(to, from, count);

	done = peek(to, from, count, SAFEFETCH_KIND_STRING);
	if (done < 0)
		return done;
	/* strncpy_from_user_nofault() does not count the NUL of an empty string. */
	if (!to[0])
		return 0;
	to[done - 1] = '\0';
	return done;
}

/* bpf_copy_from_user() can sleep, so it has made an ordinary fetch. Count it. */
void safefetch_bpf_copied(bool whole)
{
	if (!safefetch_hooks_reads() || safefetch_state(SAFEFETCH_EXEMPT))
		safefetch_count(SAFEFETCH_UNTIED_NO_SCOPE, 1);
	else if (safefetch_state(SAFEFETCH_BUSY))
		safefetch_count(SAFEFETCH_UNTIED_BUSY, 1);
	else if (!whole)
		safefetch_count(SAFEFETCH_UNTIED_FAULT, 1);
	else if (safefetch_state(SAFEFETCH_UNRECORDED))
		safefetch_count(SAFEFETCH_UNTIED_UNRECORDED, 1);
	else
		safefetch_count(SAFEFETCH_TIED, 1);
}
