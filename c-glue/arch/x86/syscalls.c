// SPDX-License-Identifier: GPL-2.0
/* The names of the system calls. */

#include <asm/safefetch.h>

const char *const safefetch_call_names[SAFEFETCH_NR_CALLS + 1] = {
#include "syscall-names.h"
};
