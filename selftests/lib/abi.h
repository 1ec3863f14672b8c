/* SPDX-License-Identifier: GPL-2.0 */
/* System calls through a chosen entry path. */
#ifndef SELFTESTS_ABI_H
#define SELFTESTS_ABI_H

#include <asm/unistd.h>
#include <sys/auxv.h>
#include <unistd.h>

enum abi {
	ABI_NATIVE,	/* in a 32-bit program, the vDSO's sysenter or syscall */
	ABI_INT80,
	ABI_X32,
};

#define IA32_NR_IOCTL	54
#define IA32_NR_SENDMSG	370
#define X32_NR_IOCTL	(__X32_SYSCALL_BIT | 514)

/* @nr is in the numbering of @abi. Returns a negative error on failure. */
static inline long abi_syscall(enum abi abi, long nr, long a, long b, long c)
{
#ifdef __x86_64__
	if (abi == ABI_INT80)
		asm volatile("int $0x80" : "+a"(nr) : "b"(a), "c"(b), "d"(c)
			     : "r8", "r9", "r10", "r11", "memory");
	else
		asm volatile("syscall" : "+a"(nr) : "D"(a), "S"(b), "d"(c)
			     : "rcx", "r11", "memory");
#else
	if (abi == ABI_INT80)
		asm volatile("int $0x80" : "+a"(nr) : "b"(a), "c"(b), "d"(c) : "memory");
	else
		asm volatile("call *%%esi" : "+a"(nr)
			     : "b"(a), "c"(b), "d"(c), "S"(getauxval(AT_SYSINFO)) : "memory");
#endif
	return nr;
}

#endif /* SELFTESTS_ABI_H */
