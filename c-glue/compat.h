/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the kernel lines, for the monitors, snapshots and the KUnit suites. */
#ifndef _SAFEFETCH_COMPAT_H
#define _SAFEFETCH_COMPAT_H

#include <linux/mm_types.h>
#include <linux/version.h>

/* What strncpy_from_user_nofault() returns for an empty string. */
#define SAFEFETCH_EMPTY_STRING	(LINUX_VERSION_MAJOR >= 7 ? 1 : 0)

/* Only mm/internal.h declares these. */
pmd_t *mm_find_pmd(struct mm_struct *mm, unsigned long address);
#if LINUX_VERSION_MAJOR >= 7
void lru_add_drain(void);
#endif

#ifdef CONFIG_SAFEFETCH_KUNIT_TEST
/* SFT_GENERATOR() declares a generator of KUnit parameters. One calls another by SFT_DELEGATE(). */
#if LINUX_VERSION_MAJOR >= 7
#include <trace/events/exceptions.h>

#define SFT_GENERATOR(name)	const void *name(struct kunit *test, const void *prev, char *desc)
#define SFT_DELEGATE(name)	name(test, prev, desc)
#define SFT_HAS_USER_DYNPTRS
#define SFT_SHMEM_NORESERVE	mk_vma_flags(VMA_NORESERVE_BIT)
#else
#include <asm/trace/exceptions.h>

#define SFT_GENERATOR(name)	const void *name(const void *prev, char *desc)
#define SFT_DELEGATE(name)	name(prev, desc)
#define SFT_SHMEM_NORESERVE	VM_NORESERVE
#define copy_folio_from_iter_atomic(folio, offset, n, iter) \
	copy_page_from_iter_atomic(&(folio)->page, offset, n, iter)
#endif
#endif /* CONFIG_SAFEFETCH_KUNIT_TEST */

#endif /* _SAFEFETCH_COMPAT_H */
