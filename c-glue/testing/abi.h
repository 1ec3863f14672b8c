/* SPDX-License-Identifier: GPL-2.0 */
/* What passes between C and Rust in test kernels. */
#ifndef _SAFEFETCH_TESTING_ABI_H
#define _SAFEFETCH_TESTING_ABI_H

enum safefetch_corruption {
	SAFEFETCH_CORRUPT_NOTHING,
	SAFEFETCH_CORRUPT_ORDER,	/* move an extent past all others */
	SAFEFETCH_CORRUPT_EMPTY,	/* take its bytes away */
	SAFEFETCH_CORRUPT_STORAGE,	/* point it at no buffer */
	SAFEFETCH_CORRUPT_LENGTH,	/* make it a byte longer */
};

enum safefetch_class {
	SAFEFETCH_CLASS_CONTROL,
	SAFEFETCH_CLASS_BULK,
	SAFEFETCH_CLASS_ITER,
	SAFEFETCH_NR_CLASSES
};

/* The core's Summary type describes each field. */
struct safefetch_summary {
	bool sound;			/* if not, the rest is zero */
	size_t ranges;
	size_t bytes;
	size_t hashed;
	size_t pins;
	size_t height;
	size_t spent[SAFEFETCH_NR_CLASSES];
};

/* Defined in Rust: damages the extent at @addr as asked, then checks every invariant. */
struct safefetch_summary safefetch_scope_check(enum safefetch_corruption how, u64 addr,
					       SAFEFETCH_SELF());

#ifdef CONFIG_SAFEFETCH_PROFILE
enum safefetch_metric {
	SAFEFETCH_CALLS,
	SAFEFETCH_FETCH_BYTES,
	SAFEFETCH_DOUBLE_FETCH_BYTES,
	SAFEFETCH_ELIDED_BYTES,
	SAFEFETCH_RANGES,
	SAFEFETCH_CACHED_BYTES,
	SAFEFETCH_ALLOCATED_BYTES,
	SAFEFETCH_PINNED_BYTES,
	SAFEFETCH_NR_METRICS
};

/* Defined in C. */
void safefetch_profile(enum safefetch_metric metric, size_t value);
#endif

#endif /* _SAFEFETCH_TESTING_ABI_H */
