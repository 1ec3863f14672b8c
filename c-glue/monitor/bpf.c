// SPDX-License-Identifier: GPL-2.0
/*
 * Reads by BPF programs, through the cache of the system call that they watch.
 *
 * A program must not make the call fail, so its reads are peeks: they replay,
 * and record only into room of their own.
 */

#include "../internal.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/cleanup.h>
#include <linux/fault-inject-usercopy.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/safefetch_monitor.h>
#include <linux/xarray.h>
#include <trace/events/syscalls.h>

#include "../compat.h"

/* The loaded programs that read user memory. struct bpf_prog_aux has no bit for it. */
static DEFINE_XARRAY(readers);
static DEFINE_MUTEX(readers_lock);

static unsigned long reader_index(const struct bpf_prog_aux *aux)
{
	return (unsigned long)aux / sizeof(long);
}

/* The verifier has checked @id. The forms that take a task read past any cache. */
static bool kfunc_reads_user_memory(u32 id)
{
	const struct btf *btf = bpf_get_btf_vmlinux();
	const char *name = btf_name_by_offset(btf, btf_type_by_id(btf, id)->name_off);

	return strstarts(name, "bpf_probe_read_user") ||
	       (strstarts(name, "bpf_copy_from_user") && !strstr(name, "_task"));
}

static bool reads_user_memory(const struct bpf_insn *call)
{
	/* An offset names a module. */
	if (call->src_reg == BPF_PSEUDO_KFUNC_CALL)
		return !call->off && call->imm && kfunc_reads_user_memory(call->imm);

	switch (call->imm) {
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
	safefetch_set_param(monitor, on);
	kernel_param_unlock(THIS_MODULE);
}

/**
 * safefetch_bpf_uses() - note that a verified program calls a helper or a kfunc
 * @aux: the program, which is passed to safefetch_bpf_free() in the end
 * @call: the instruction
 *
 * Return: Zero, or an error if the program must not be loaded.
 */
int safefetch_bpf_uses(const struct bpf_prog_aux *aux, const struct bpf_insn *call)
{
	bool first;
	int err;

	if (!static_key_enabled(&safefetch_key) || !reads_user_memory(call))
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

/* Called after the last stop at which a ptrace tracer empties the scope. */
void safefetch_reserve_for_bpf(void)
{
	if (safefetch_hooks_reads())
		safefetch_scope_admit_tracers(strstarts(safefetch_syscall_name(), "execve"),
					      safefetch_current());
}

void safefetch_start_call(void)
{
	if (safefetch_state(SAFEFETCH_ANNOUNCE))
		safefetch_scope_start(safefetch_current());
}

static struct safefetch_answer peek(void *to, const void __user *from, size_t n, bool string)
{
	struct safefetch_answer answer = { .status = SAFEFETCH_NO_SCOPE };

	/* The address space may be being switched, and the stock helpers then fail too. */
	if (!nmi_uaccess_okay())
		return answer;
	pagefault_disable();
	answer = safefetch_scope_peek(to, n, safefetch_addr(from), string, false,
				      safefetch_current());
	pagefault_enable();
	return answer;
}

long safefetch_peek(void *to, const void __user *from, size_t n)
{
	struct safefetch_answer answer = peek(to, from, n, false);

	if (answer.status == SAFEFETCH_NO_SCOPE)
		return copy_from_user_nofault(to, from, n);
	return answer.done == n && __access_ok(from, n) ? 0 : -EFAULT;
}

long safefetch_peek_string(char *to, const void __user *from, long count)
{
	struct safefetch_answer answer;

	if (count <= 0)
		return 0;
	answer = peek(to, from, count, true);
	if (answer.status == SAFEFETCH_NO_SCOPE)
		return strncpy_from_user_nofault(to, from, count);
	if (answer.status != SAFEFETCH_FOUND && answer.done < count)
		return -EFAULT;
	if (!to[0])
		return SAFEFETCH_EMPTY_STRING;
	to[answer.done - 1] = '\0';
	return answer.done;
}

/* Like peek(), with the checks of the primitives that can sleep. */
static struct safefetch_answer peek_and_fault(void *to, const void __user *from, size_t n,
					      bool string)
{
	might_fault();
	if (should_fail_usercopy() || !check_copy_size(to, n, false))
		return (struct safefetch_answer){ .status = SAFEFETCH_STOPPED };
	return safefetch_scope_peek(to, n, safefetch_addr(from), string, true, safefetch_current());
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
