/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the kernel lines. Only the tests see a difference. */
#ifndef _SAFEFETCH_KUNIT_COMPAT_H
#define _SAFEFETCH_KUNIT_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_MAJOR >= 7
/* The parameters of a KUnit generator, and the arguments that pass them on. */
#define SFT_GENERATOR_PARAMS	struct kunit *test, const void *prev, char *desc
#define SFT_GENERATOR_ARGS	test, prev, desc
#define SFT_FAULT_EVENTS	<trace/events/exceptions.h>
#define SFT_SHMEM_NORESERVE	mk_vma_flags(VMA_NORESERVE_BIT)
#else
#define SFT_GENERATOR_PARAMS	const void *prev, char *desc
#define SFT_GENERATOR_ARGS	prev, desc
#define SFT_FAULT_EVENTS	<asm/trace/exceptions.h>
#define SFT_SHMEM_NORESERVE	VM_NORESERVE
#define copy_folio_from_iter_atomic(folio, offset, n, iter) \
	copy_page_from_iter_atomic(&(folio)->page, offset, n, iter)
#endif

#endif /* _SAFEFETCH_KUNIT_COMPAT_H */
