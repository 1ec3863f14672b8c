// SPDX-License-Identifier: GPL-2.0
/* The names of the system calls. */

#include "../../internal.h"

const char *const safefetch_call_names[SAFEFETCH_NR_CALLS + 1] = {
#include "syscall-names.h"
};

const char *safefetch_syscall_name(void)
{
	return safefetch_call_names[safefetch_current_call()] ?: "(none)";
}
