/* SPDX-License-Identifier: GPL-2.0 */
/* What every harness for CBMC starts with. */
#ifndef _PROOFS_COVER_H
#define _PROOFS_COVER_H

/*
 * Some execution must get here with @condition true. This asserts the opposite,
 * and the runner demands a counterexample. Points that share a @label count as one.
 */
#ifdef PLANTED
#define cover(condition, label) ((void)(condition), (void)(label))
#else
#define cover(condition, label) __CPROVER_assert(!(condition), "cover: " label)
#endif

#endif /* _PROOFS_COVER_H */
