// SPDX-License-Identifier: GPL-2.0
/* The hooks for iovec arrays and iterator data. */

#include "internal.h"

#include <linux/compat.h>
#include <linux/export.h>
#include <linux/fault-inject-usercopy.h>
#include <linux/instrumented.h>
#include <linux/iov_iter.h>
#include <linux/safefetch_iter.h>

static_assert(sizeof(struct iovec) == sizeof(struct safefetch_segment));
static_assert(offsetof(struct iovec, iov_len) ==
	      offsetof(struct safefetch_segment, len));

/* As without SafeFetch, a bad length that comes before a fault is -EINVAL. */
int safefetch_copy_iovec_from_user(struct iovec *iov, const void __user *from,
				   unsigned long nr_segs, bool compat)
{
	const size_t each = compat ? sizeof(struct compat_iovec) : sizeof(*iov);
	const size_t size = nr_segs * each;
	size_t done, lengths = 0;

	if (!access_ok(from, size))
		return -EFAULT;
	done = safefetch_fetch(iov, from, size, SAFEFETCH_KIND_CONTROL, 0).done;

	if (compat) {
		/* Widen in place, from the end. */
		for (size_t i = done / sizeof(struct compat_iovec); i--;) {
			struct compat_iovec narrow = ((struct compat_iovec *)iov)[i];

			iov[i].iov_base = compat_ptr(narrow.iov_base);
			iov[i].iov_len = (compat_ssize_t)narrow.iov_len;
			lengths |= iov[i].iov_len;
		}
	} else {
		for (size_t i = done / sizeof(*iov); i--;)
			lengths |= iov[i].iov_len;
	}
	if ((ssize_t)lengths < 0)
		return -EINVAL;
	return done == size ? 0 : -EFAULT;
}

static __always_inline size_t fetch_step(void __user *from, size_t progress,
					 size_t len, void *to, void *pin_segment)
{
	size_t left;

	if (should_fail_usercopy() || !access_ok(from, len))
		return len;
	to += progress;
	instrument_copy_from_user_before(to, from, len);
	if (pin_segment)
		left = len - safefetch_fetch(to, from, len, SAFEFETCH_KIND_ITER,
					     (size_t)pin_segment).done;
	else
		left = safefetch_fetch_iter(to, from, len);
	instrument_copy_from_user_after(to, from, len, left);
	return left;
}

size_t safefetch_copy_from_iter(void *to, size_t bytes, struct iov_iter *i)
{
	size_t pin_segment = 0;

	bytes = min(bytes, i->count);
	if (!bytes)
		return 0;
	if (i->safefetch & SAFEFETCH_ITER_PIN)
		pin_segment = iter_is_ubuf(i) ? i->iov_offset + i->count :
						iter_iov(i)->iov_len;
	if (iter_is_ubuf(i))
		return iterate_ubuf(i, bytes, to, (void *)pin_segment, fetch_step);
	return iterate_iovec(i, bytes, to, (void *)pin_segment, fetch_step);
}

static __always_inline void elide(struct iov_iter *i)
{
	i->safefetch = SAFEFETCH_ITER_ELIDED;
	safefetch_count(SAFEFETCH_ELIDED, 1);
}

/* Ask the core, once: a sink that calls another does not get a second answer. */
static noinline void elide_if_disjoint(struct iov_iter *i)
{
	struct iovec rest = { i->ubuf + i->iov_offset, i->count };
	const void *segments = iter_is_ubuf(i) ? &rest : iter_iov(i);
	u32 how = 0;

	i->safefetch = 0;
	if (!safefetch_hooks_reads() || !user_backed_iter(i))
		return;
	if (!safefetch_ready()) {
		if (safefetch_prepare(SAFEFETCH_KIND_ITER))
			return;
		how = SAFEFETCH_HOW_FIRST;
	}
	if (safefetch_cache_can_elide(safefetch_enter(), how, segments,
				      iter_is_ubuf(i) ? 1 : i->nr_segs,
				      untagged_addr(~0UL))) {
		safefetch_change_state(0, SAFEFETCH_UNRECORDED);
		safefetch_profile_elided(i->count);
		elide(i);
	}
	safefetch_leave();
}

void __safefetch_iter_elide(struct iov_iter *i)
{
	/* One buffer, and nothing fetched before it: there is no need for Rust. */
	if (likely(current->safefetch.state == SAFEFETCH_OPEN && iter_is_ubuf(i) &&
		   READ_ONCE(safefetch_elide_at_once)))
		elide(i);
	else
		elide_if_disjoint(i);
}
EXPORT_SYMBOL_GPL(__safefetch_iter_elide);
