/* SPDX-License-Identifier: GPL-2.0 */
/* SafeFetch: all that its generic code needs of an architecture. */
#ifndef _ASM_X86_SAFEFETCH_H
#define _ASM_X86_SAFEFETCH_H

#include <linux/uaccess.h>
#include <asm/tlbflush.h>	/* nmi_uaccess_okay() */

/* The primitives without their hooks. Each returns the number of bytes that are left. */
#define arch_safefetch_copy_from_user(to, from, n) \
	copy_user_generic(to, (__force const void *)(from), n)
#define arch_safefetch_copy_to_user(to, from, n) \
	copy_user_generic((__force void *)(to), from, n)
#define arch_safefetch_copy_nontemporal	raw_copy_from_user_nontemporal
#define arch_safefetch_clear_user	raw_clear_user

/* The 64-bit and x32 calls are numbered first, then those of this ABI. */
#define SAFEFETCH_COMPAT_ABI	"ia32"
#define SAFEFETCH_COMPAT_BASE	600
#define SAFEFETCH_NR_CALLS	(2 * SAFEFETCH_COMPAT_BASE)

/* Returns the number of the call, which may have no name, or SAFEFETCH_NR_CALLS. */
unsigned int safefetch_current_call(void);
extern const char *const safefetch_call_names[SAFEFETCH_NR_CALLS + 1];

#endif /* _ASM_X86_SAFEFETCH_H */
