// SPDX-License-Identifier: GPL-2.0
/* Which system call a scope belongs to, and its name. */

#include "../../internal.h"

#include <linux/compat.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

const char *const safefetch_call_names[SAFEFETCH_NR_CALLS + 1] = {
#include "syscall-names.h"
};

/* Returns the number of the call, which may have no name, or SAFEFETCH_NR_CALLS. */
__always_inline unsigned int safefetch_current_call(void)
{
	unsigned int nr = syscall_get_nr(current, task_pt_regs(current)) & ~__X32_SYSCALL_BIT;

	if (nr >= SAFEFETCH_IA32_BASE || (current->flags & PF_KTHREAD) ||
	    current->safefetch.detached)
		return SAFEFETCH_NR_CALLS;
	nr = array_index_nospec(nr, SAFEFETCH_IA32_BASE);
	return in_ia32_syscall() ? nr + SAFEFETCH_IA32_BASE : nr;
}

bool safefetch_call_is_exempt(void)
{
	return test_bit(safefetch_current_call(), safefetch_exempt);
}

const char *safefetch_syscall_name(void)
{
	return safefetch_call_names[safefetch_current_call()] ?: "(none)";
}
