/* SPDX-License-Identifier: GPL-2.0 */
/* What C that is translated from LLVM IR starts with, and the C side of prover.rs. */
#ifndef _PROOFS_LLVM_H
#define _PROOFS_LLVM_H

#include <stdlib.h>
#include <string.h>

#include "cover.h"

/* The translator says itself which arithmetic is undefined. CBMC checks each access to memory. */
#pragma CPROVER check disable "signed-overflow"
#pragma CPROVER check disable "undefined-shift"
#pragma CPROVER check disable "pointer-primitive"

#define U(bits) __CPROVER_bitvector[bits] unsigned
#define S(bits) __CPROVER_bitvector[bits] signed

/* CBMC gives an arbitrary result to a function that has no body and is named like this. */
long nondet_long(void);

#define prover_any()		nondet_long()
#define prover_assume(holds)	__CPROVER_assume(holds)
#define prover_allocate(size)	__CPROVER_allocate(size, 0)
#define prover_free(start)	free(start)
#define prover_is_live(at, len)	__CPROVER_rw_ok(at, (size_t)(len))
#define prover_offset(at)	((long)__CPROVER_POINTER_OFFSET(at))
#define prover_size(at)		__CPROVER_OBJECT_SIZE(at)
#define prover_same_object(a, b) __CPROVER_same_object(a, b)

/* What "inbounds" promises: both ends of the step lie in the object, or just after it. */
#define stays_inside(at, step)							\
	(!(step) || ((size_t)prover_offset(at) <= prover_size(at) &&		\
		     (size_t)(prover_offset(at) + (step)) <= prover_size(at)))

/* An offset has fewer than 64 bits, and would wrap too early. So a long step may end anywhere. */
#define wrapping_step(at, step)							\
	((at) + ((size_t)(prover_offset(at) + (step)) + (1UL << 47) < 1UL << 48 ?	\
		 (step) : nondet_long()))

#define apart(a, b, size)							\
	(!prover_same_object(a, b) || labs(prover_offset(a) - prover_offset(b)) >= (size))

/* CBMC's own memmove() can miss the end of an array of words when the size is not a constant. */
#define DEFINE_MOVE(name, unit_t)							\
static void name(unit_t *to, const unit_t *from, size_t size)			\
{										\
	size_t count = size / sizeof(unit_t);					\
	_Bool up = prover_offset(to) > prover_offset(from);			\
										\
	__CPROVER_assert(size % sizeof(unit_t) == 0, "whole elements");		\
	for (size_t i = 0; i < count; i++)					\
		to[up ? count - 1 - i : i] = from[up ? count - 1 - i : i];	\
}

DEFINE_MOVE(move_bytes, U(8))
DEFINE_MOVE(move_words, U(64))

#ifndef LONG_FILLS
static void fill(char *to, char byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = byte;
}
#else
/* Its memset() needs no loop, but has the same fault. So each use proves that it did its job. */
static void fill(char *to, char byte, size_t size)
{
	size_t index = nondet_long();
	char *any = to - prover_offset(to) + index, old;

	if (!size)
		return;
	__CPROVER_assert(size < 1UL << 47 && prover_is_live(to, size), "memset() in bounds");
	__CPROVER_assume(index < prover_size(to));
	old = *any;
	memset(to, byte, size);
	__CPROVER_assert(*any == (index - prover_offset(to) < size ? byte : old), "a true memset()");
}
#endif

#endif /* _PROOFS_LLVM_H */
