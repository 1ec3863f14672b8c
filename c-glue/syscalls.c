// SPDX-License-Identifier: GPL-2.0
/* Which system call a scope belongs to, and its name. */

#include "internal.h"

#include <linux/compat.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

const char *const safefetch_call_names[SAFEFETCH_NR_CALLS] = {
#include "syscall-names.h"
};

/* Returns the number of a call that has a name, or SAFEFETCH_NR_CALLS. */
unsigned int safefetch_current_call(void)
{
	unsigned int nr = syscall_get_nr(current, task_pt_regs(current));

	nr &= ~__X32_SYSCALL_BIT;
	if (nr >= SAFEFETCH_IA32_BASE || (current->flags & PF_KTHREAD) ||
	    (current->safefetch.state & SAFEFETCH_DETACHED))
		return SAFEFETCH_NR_CALLS;
	nr = array_index_nospec(nr, SAFEFETCH_IA32_BASE);
	if (in_ia32_syscall())
		nr += SAFEFETCH_IA32_BASE;
	return safefetch_call_names[nr] ? nr : SAFEFETCH_NR_CALLS;
}

const char *safefetch_syscall_name(void)
{
	unsigned int call = safefetch_current_call();

	return call < SAFEFETCH_NR_CALLS ? safefetch_call_names[call] : "(none)";
}
