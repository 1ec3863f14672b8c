/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the kernel lines. Only the tests see a difference. */
#ifndef _SAFEFETCH_KUNIT_COMPAT_H
#define _SAFEFETCH_KUNIT_COMPAT_H

#include <linux/version.h>

/* SFT_GENERATOR() declares a generator of KUnit parameters. One calls another by SFT_DELEGATE(). */

#if LINUX_VERSION_MAJOR >= 7
#include <trace/events/exceptions.h>

#define SFT_GENERATOR(name)	const void *name(struct kunit *test, const void *prev, char *desc)
#define SFT_DELEGATE(name)	name(test, prev, desc)
#define SFT_SHMEM_NORESERVE	mk_vma_flags(VMA_NORESERVE_BIT)
#else
#include <asm/trace/exceptions.h>

#define SFT_GENERATOR(name)	const void *name(const void *prev, char *desc)
#define SFT_DELEGATE(name)	name(prev, desc)
#define SFT_SHMEM_NORESERVE	VM_NORESERVE
#define copy_folio_from_iter_atomic(folio, offset, n, iter) \
	copy_page_from_iter_atomic(&(folio)->page, offset, n, iter)
#endif

#endif /* _SAFEFETCH_KUNIT_COMPAT_H */
