// SPDX-License-Identifier: GPL-2.0
/* The iovec import, and the walk over an iterator's segments. Any fetch may stop anywhere. */

#include "kernel.h"

#define UIO_FASTIOV		8
#define GOLDEN_RATIO_64		1
#define compat_ssize_t		s32
#define compat_ptr(p)		((void *)(u64)(p))

struct iovec { void *iov_base; size_t iov_len; };
struct compat_iovec { u32 iov_base, iov_len; };
struct page { int unused; };
struct folio {
	struct page page;
	struct address_space *mapping;
	u64 index;
};

struct iov_iter {
	bool is_ubuf;
	u8 safefetch;
	u32 safefetch_marks;
	size_t iov_offset, count, nr_segs;
	const struct iovec *__iov;
	void *ubuf;
};

#define iter_iov(i)		((i)->is_ubuf ? &(struct iovec){ (i)->ubuf } : (i)->__iov)
#define iter_is_ubuf(i)		((i)->is_ubuf)
#define iter_is_iovec(i)	(!(i)->is_ubuf)
#define instrument_copy_from_user_before(...)
#define instrument_copy_from_user_after(...)

/* The buffer starts @skew bytes into a page. So far @filled of its @room bytes are written. */
static u8 *buffer;
static size_t skew, room, most_room, filled;
/* The byte of the buffer that is followed, and where it has come from. */
static u32 watched;
static u64 source;
static bool mapped;
static int references;
static struct folio folio;

static size_t fetch(void *to, size_t n, u64 from)
{
	const size_t left = up_to(most_room), done = n - left;

	check(to == buffer + filled && n <= room - filled);
	assume(left <= n);
	check(access_ok((void *)from, n));
	if (watched - filled < done)
		source = from + watched - filled;
	filled += done;
	return left;
}

static size_t copy_user_generic(void *to, const void *from, size_t n)
{
	return fetch(to, n, (u64)from);
}

#define __copy_from_user_inatomic copy_user_generic

/* The kernel's own walkers are trusted. Only a probe would use the one for a vector. */
static size_t iterate_ubuf(struct iov_iter *i, size_t n, void *to, void *context,
			   size_t (*step)(void *, size_t, size_t, void *, void *))
{
	return n - step(i->ubuf + i->iov_offset, 0, n, to, context);
}

#define iterate_iovec iterate_ubuf

static size_t iov_iter_single_seg_count(const struct iov_iter *i) { return any(size_t); }
static u32 preempt_count(void) { return any(u32); }
static bool should_fail_usercopy(void) { return either(); }
static size_t fault_in_readable(void *from, size_t n) { return either(); }
static bool virt_addr_valid(const void *to) { return mapped; }
static struct folio *virt_to_folio(const void *to) { return &folio; }
static struct page *virt_to_page(const void *to) { return &folio.page; }
static struct folio *page_folio(struct page *page) { return &folio; }
static size_t folio_page_idx(struct folio *folio, struct page *page) { return 0; }
static bool folio_test_slab(struct folio *folio) { return either(); }
static bool folio_test_anon(struct folio *folio) { return either(); }
static bool mapping_mapped(struct address_space *mapping) { return either(); }
static void put_page(struct page *page) { check(references-- > 0); }

static bool get_user_page_fast_only(u64 addr, u32 flags, struct page **page)
{
	if (either())
		return false;
	*page = &folio.page;
	return ++references;
}

#include "c-glue/iter.c"

struct safefetch_config safefetch_params;

static bool own;
size_t safefetch_context(void) { return !own; }
bool safefetch_is_marked(u32 marks, u64 addr, size_t len) { return either(); }
void safefetch_scope_expect(u64 from, size_t len, SAFEFETCH_SELF()) { }

bool safefetch_scope_fill(u64 to, u64 from, u64 addr, size_t len, SAFEFETCH_SELF())
{
	check(len <= PAGE_SIZE - offset_in_page(addr));
	check(len <= PAGE_SIZE - offset_in_page(skew + filled));
	return either();
}

size_t safefetch_scope_iter(void *to, size_t n, u64 from, bool rest, SAFEFETCH_SELF())
{
	return fetch(to, n, from);
}

size_t safefetch_scope_pinnable(void *to, size_t n, u64 from, bool rest, SAFEFETCH_SELF(),
				const void *page, size_t segment)
{
	check(page == to);
	return fetch(to, n, from);
}

/* What has arrived of the element that is followed. The rest of the array holds anything. */
static struct iovec wide;
static struct compat_iovec narrow;
static bool compat, arrived;

size_t safefetch_scope_control(void *to, size_t n, u64 from, SAFEFETCH_SELF())
{
	check(__CPROVER_w_ok(to, n) && access_ok((void *)from, n));
	filled = part_of(n);
	arrived = watched < filled / (compat ? sizeof(narrow) : sizeof(wide));
	if (arrived && compat)
		narrow = ((struct compat_iovec *)to)[watched];
	else if (arrived)
		wide = ((struct iovec *)to)[watched];
	return n - filled;
}

void import(void)
{
	struct iovec array[4];
	/* The vector ends where the array does. */
	const size_t count = up_to(ARRAY_SIZE(array));
	struct iovec *iov = array + ARRAY_SIZE(array) - count;
	int err;

	own = either();
	compat = either();
	watched = any(u32);
	err = safefetch_copy_iovec_from_user(iov, (void *)any(u64), count, compat);
	if (compat)
		wide = (struct iovec){ compat_ptr(narrow.iov_base), (s32)narrow.iov_len };

	if (arrived && (ssize_t)wide.iov_len < 0)
		check(err == -EINVAL);
	if (!err && watched < count) {
		check(arrived && iov[watched].iov_len == wide.iov_len);
		check(iov[watched].iov_base == wide.iov_base);
	}
	cover(!err && compat && count == ARRAY_SIZE(array), "the longest compat vector");
	cover(err == -EFAULT && arrived, "a fault after some elements");
}

/* Returns an iterator with any flags, and makes a buffer of up to @most bytes. */
static struct iov_iter any_read(size_t most)
{
	struct iov_iter i = any(struct iov_iter);

	safefetch_params = any(struct safefetch_config);
	current->safefetch.state = any(u32);
	skew = up_to(PAGE_SIZE - 1);
	most_room = most;
	room = up_to(most);
	buffer = any_bytes(skew + room) + skew;
	watched = up_to(most);
	return i;
}

void one_buffer(void)
{
	struct iov_iter i = any_read(INT_MAX);
	const u64 start = up_to(2 * USER_PTR_MAX);

	own = either();
	assume(i.iov_offset <= INT_MAX);
	i.ubuf = (void *)start;
	i.is_ubuf = true;
	check(safefetch_copy_from_iter(buffer, room, &i) == filled && filled <= i.count);
	check(watched >= filled || source == start + i.iov_offset + watched);
	cover(!own && filled, "a read by a probe");
}

/* Returns the address of the iterator's byte at @offset. */
static u64 address_of(const struct iov_iter *i, size_t offset)
{
	const struct iovec *segment = i->__iov;

	for (offset += i->iov_offset; offset >= segment->iov_len; segment++)
		offset -= segment->iov_len;
	return (u64)segment->iov_base + offset;
}

static void read_segments(struct iovec *array, size_t count, size_t most)
{
	struct iov_iter i = any_read(most), before;
	size_t total = 0, passed = 0;

	for (size_t k = 0; k < count; k++) {
		/* Each is at any alignment, in user space or above it. */
		const u64 base = (2UL << 16 << k) + up_to(7) + ((u64)either() << 47);

		array[k] = (struct iovec){ (void *)base, up_to(most) };
		total += array[k].iov_len;
	}
	own = true;
	i.is_ubuf = false;
	i.__iov = array;
	i.nr_segs = count;
	i.iov_offset = up_to(most);
	i.count = up_to(count * most);
	assume(i.iov_offset <= array->iov_len && i.count <= total - i.iov_offset);
	before = i;

	check(safefetch_copy_from_iter(buffer, room, &i) == filled && !references);
	check(filled <= before.count && i.count == before.count - filled);
	check(watched >= filled || source == address_of(&before, watched));
	check(i.nr_segs <= count && i.__iov == array + count - i.nr_segs);
	for (size_t k = 0; k < count - i.nr_segs; k++)
		passed += array[k].iov_len;
	check(passed + i.iov_offset == before.iov_offset + filled);
}

void segments(void)
{
	struct iovec array[3];

	read_segments(array, ARRAY_SIZE(array), 7);
	cover(!array[1].iov_len && filled > array[0].iov_len, "an empty segment between others");
}

void mapped_segments(void)
{
	struct iovec array[1];

	mapped = true;
	read_segments(array, ARRAY_SIZE(array), PAGE_SIZE);
	cover(filled == PAGE_SIZE && skew == 1 && offset_in_page(array->iov_base) == 2, "three parts");
}
