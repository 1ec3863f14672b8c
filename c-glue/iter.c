// SPDX-License-Identifier: GPL-2.0
/* The hooks for iovec arrays and iterator data. */

#include "internal.h"

#include <linux/compat.h>
#include <linux/fault-inject-usercopy.h>
#include <linux/hash.h>
#include <linux/instrumented.h>
#include <linux/iov_iter.h>
#include <linux/pagemap.h>
#include <linux/safefetch_iter.h>

static_assert(sizeof(struct iovec) == sizeof(struct safefetch_bytes));
static_assert(offsetof(struct iovec, iov_len) == offsetof(struct safefetch_bytes, len));

/* As without SafeFetch, a bad length that comes before a fault is -EINVAL. */
static __always_inline int copy_iovec(struct iovec *iov, const void __user *from,
				      unsigned long nr_segs, bool compat, size_t context)
{
	const size_t unit = compat ? sizeof(struct compat_iovec) : sizeof(*iov);
	size_t size = nr_segs * unit, left, arrived, lengths = 0;

	if (!access_ok(from, size))
		return -EFAULT;
	left = safefetch_scope_control(iov, size, safefetch_addr(from), safefetch_in(context));
	arrived = (size - left) / unit;

	/* Widen in place, from the end. */
	for (size_t i = arrived; compat && i--;) {
		struct compat_iovec narrow = ((struct compat_iovec *)iov)[i];

		iov[i].iov_base = compat_ptr(narrow.iov_base);
		iov[i].iov_len = (compat_ssize_t)narrow.iov_len;
	}
	for (size_t i = arrived; i--;)
		lengths |= iov[i].iov_len;
	if ((ssize_t)lengths < 0)
		return -EINVAL;
	return left ? -EFAULT : 0;
}

static noinline int copy_any_iovec(struct iovec *iov, const void __user *from,
				   unsigned long nr_segs, bool compat)
{
	return copy_iovec(iov, from, nr_segs, compat, safefetch_context());
}

__flatten int safefetch_copy_iovec_from_user(struct iovec *iov, const void __user *from,
					     unsigned long nr_segs, bool compat)
{
	if (compat || !safefetch_surely_own())
		return copy_any_iovec(iov, from, nr_segs, compat);
	return copy_iovec(iov, from, nr_segs, false, 0);
}

static size_t plain_step(void __user *from, size_t progress, size_t len, void *to, void *unused)
{
	return access_ok(from, len) ? __copy_from_user_inatomic(to + progress, from, len) : len;
}

/* This is only for the call's own reads, and @from lies in @segment of @i. */
static __always_inline size_t fetch_step(void *to, void __user *from, size_t len,
					 const struct iov_iter *i, const struct iovec *segment)
{
	const bool rest = from != segment->iov_base;
	size_t left;

	if (should_fail_usercopy() || !access_ok(from, len))
		return len;
	instrument_copy_from_user_before(to, from, len);
	if ((i->safefetch & SAFEFETCH_ITER_MARKED) &&
	    !safefetch_is_marked(i->safefetch_marks, safefetch_addr(segment->iov_base),
				 segment->iov_len))
		left = arch_safefetch_copy_from_user(to, from, len);
#ifdef CONFIG_SAFEFETCH_PIN
	else if (i->safefetch & SAFEFETCH_ITER_PIN)
		left = safefetch_scope_pinnable(to, len, safefetch_addr(from), rest,
						safefetch_in(0), to, segment->iov_len);
#endif
	else
		left = safefetch_scope_iter(to, len, safefetch_addr(from), rest, safefetch_in(0));
	instrument_copy_from_user_after(to, from, len, left);
	return left;
}

/* Names a byte that programs can map by its place in its file or mapping, or else returns zero. */
static u64 name_of(struct page *page, size_t offset)
{
	struct folio *folio = page_folio(page);

	if (folio_test_slab(folio) || !folio->mapping)
		return 0;
	return (u64)folio->mapping * GOLDEN_RATIO_64 +
	       (folio->index + folio_page_idx(folio, page)) * PAGE_SIZE + offset;
}

static bool may_be_mapped(const void *to)
{
	struct folio *folio = virt_addr_valid(to) ? virt_to_folio(to) : NULL;
	struct address_space *mapping;

	if (!folio || folio_test_slab(folio))
		return false;
	if (folio_test_anon(folio))
		return true;
	/* Unless the folio is locked, it can be truncated and its inode freed. */
	guard(rcu)();
	mapping = READ_ONCE(folio->mapping);
	return mapping && mapping_mapped(mapping);
}

/* Like fetch_step(), where @to and any later source may be the same memory. */
static noinline size_t mapped_step(void *to, void __user *from, size_t len,
				   const struct iov_iter *i, const struct iovec *segment)
{
	size_t part, left = 0;

	for (; len && !left; to += part, from += part, len -= part) {
		struct page *page;
		u64 source = 0;

		part = min(len, PAGE_SIZE - max(offset_in_page(to), offset_in_page(from)));
		/* Migration can take a page away again, and device memory has none. */
		for (int tries = 3; tries--;) {
			if (get_user_page_fast_only((unsigned long)from, 0, &page)) {
				source = name_of(page, offset_in_page(from));
				put_page(page);
				break;
			}
			if (fault_in_readable(from, 1))
				return len;
		}
		if (safefetch_scope_fill(name_of(virt_to_page(to), offset_in_page(to)), source,
					 safefetch_addr(from), part, safefetch_in(0)))
			left = safefetch_fresh(plain_step(from, 0, part, to, NULL));
		else
			left = fetch_step(to, from, part, i, segment);
	}
	return len + left;
}

#ifdef CONFIG_SAFEFETCH_SNAPSHOT
/* A sink may read a little at a time, so no fetch need show how large its segment is. */
static __always_inline void announce_segment(const struct iov_iter *i)
{
	if (unlikely(i->iov_offset + i->count >= READ_ONCE(safefetch_params.snapshot_min)) &&
	    READ_ONCE(safefetch_params.snapshot))
		safefetch_scope_expect(safefetch_addr(iter_iov(i)->iov_base),
				       i->iov_offset + iov_iter_single_seg_count(i),
				       safefetch_in(0));
}
#else
static inline void announce_segment(const struct iov_iter *i) { }
#endif

/* Like iterate_iovec(), which does not tell a step its segment. */
static __always_inline size_t iterate_segments(struct iov_iter *i, size_t bytes, void *to,
					       typeof(fetch_step) step)
{
	const struct iovec *segment = i->__iov;
	size_t left = bytes, skip = i->iov_offset;

	do {
		size_t part = min(left, segment->iov_len - skip);

		if (part)
			part -= step(to, segment->iov_base + skip, part, i, segment);
		to += part;
		left -= part;
		skip += part;
		if (skip < segment->iov_len)
			break;
		segment++;
		skip = 0;
	} while (left);
	i->nr_segs -= segment - i->__iov;
	i->__iov = segment;
	i->iov_offset = skip;
	i->count -= bytes - left;
	return bytes - left;
}

static size_t ubuf_step(void __user *from, size_t progress, size_t len, void *to, void *iter)
{
	const struct iov_iter *i = iter;

	return fetch_step(to, from, len, i, &(struct iovec){ i->ubuf, i->iov_offset + i->count });
}

size_t safefetch_copy_from_iter(void *to, size_t bytes, struct iov_iter *i)
{
	bytes = min(bytes, i->count);
	if (!bytes)
		return 0;
	if (!safefetch_surely_own() && unlikely(safefetch_context()))
		return (iter_is_ubuf(i) ? iterate_ubuf : iterate_iovec)(i, bytes, to, i, plain_step);
	announce_segment(i);
	if (iter_is_ubuf(i))
		return iterate_ubuf(i, bytes, to, i, ubuf_step);
	if (unlikely(may_be_mapped(to)))
		return iterate_segments(i, bytes, to, mapped_step);
	return iterate_segments(i, bytes, to, fetch_step);
}

/* Returns whether any segment must be recorded. */
__flatten bool __safefetch_iter_mark(struct iov_iter *i)
{
	i->safefetch &= SAFEFETCH_ITER_PIN;
	if (!iter_is_iovec(i) || !i->nr_segs)
		return true;
	i->safefetch_marks = safefetch_scope_elide((const void *)i->__iov, i->nr_segs,
						   untagged_addr(~0UL), i->safefetch_marks,
						   safefetch_current());
	i->safefetch |= i->safefetch_marks == SAFEFETCH_NO_MARKS ? SAFEFETCH_ITER_ELIDED :
								   SAFEFETCH_ITER_MARKED;
	return i->safefetch & SAFEFETCH_ITER_MARKED;
}

/* This ends the grant, so a sink that calls another does not get a second answer. */
void __safefetch_iter_elide(struct iov_iter *i)
{
	if (iter_is_ubuf(i))
		i->safefetch = safefetch_scope_elide_one(safefetch_addr(i->ubuf) + i->iov_offset,
							 i->count, safefetch_current()) *
			       SAFEFETCH_ITER_ELIDED;
	else if (i->nr_segs > UIO_FASTIOV)
		i->safefetch = SAFEFETCH_ITER_AGREED;
	else
		__safefetch_iter_mark(i);
}
EXPORT_SYMBOL_GPL(__safefetch_iter_elide);
