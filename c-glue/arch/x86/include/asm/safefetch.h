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

static __always_inline int arch_safefetch_put_user(void __user *to, u64 value, size_t size)
{
	to = masked_user_access_begin(to);
	if (size == 4)
		raw_unsafe_put_user(value, (u32 __user *)to, fault);
	else if (size == 8)
		raw_unsafe_put_user(value, (u64 __user *)to, fault);
	else if (size == 2)
		raw_unsafe_put_user(value, (u16 __user *)to, fault);
	else
		raw_unsafe_put_user(value, (u8 __user *)to, fault);
	user_access_end();
	return 0;
fault:
	user_access_end();
	return -EFAULT;
}

/* The 64-bit and x32 calls are numbered first, then those of this ABI. */
#define SAFEFETCH_COMPAT_ABI	"ia32"
#define SAFEFETCH_COMPAT_BASE	600
#define SAFEFETCH_NR_CALLS	(2 * SAFEFETCH_COMPAT_BASE)

/* Returns the number of the call, which may have no name, or SAFEFETCH_NR_CALLS. */
unsigned int safefetch_current_call(void);
extern const char *const safefetch_call_names[SAFEFETCH_NR_CALLS + 1];

#endif /* _ASM_X86_SAFEFETCH_H */
