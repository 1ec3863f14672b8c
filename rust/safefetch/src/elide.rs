// SPDX-License-Identifier: GPL-2.0

//! Deciding which segments of an iterator can be read without recording them.
//!
//! They are those that share no byte with another, or with anything that the scope has fetched.

use crate::prelude::*;
use core::mem::replace;

/// A set of segments in one word, so that an iterator can carry it from one request to the next.
///
/// It errs on the side of too many. A segment has one bit for its length and one for its address,
/// and is taken to be in the set if both are. So no number of separators lets in a long record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks(pub u32);

impl Marks {
    /// An iterator starts with this: nobody has searched it for repeats.
    pub const UNKNOWN: Self = Self(0);
    /// No segment.
    pub const NONE: Self = Self(1 << 31);
    /// Every segment.
    pub const ALL: Self = Self(u32::MAX);

    #[inline(always)]
    fn bits(addr: u64, len: usize) -> u32 {
        let size = (len.min(1 << 14) | 1).checked_ilog2().unwrap_or(0);
        1u32.wrapping_shl(size) | (1u32 << 15).wrapping_shl((scatter(addr) >> 60) as u32)
    }

    /// A segment that reaches the end of the address space faults, so its bits do not matter.
    #[inline(always)]
    fn add(&mut self, segment: Span) {
        self.0 |= Self::bits(
            segment.start,
            segment.end.wrapping_sub(segment.start) as usize,
        );
    }

    #[cold]
    #[inline(never)]
    fn add_both(&mut self, one: Span, other: Span) {
        self.add(one);
        self.add(other);
    }

    /// Returns whether the segment of `len` bytes at `addr` is in the set.
    #[inline(always)]
    pub fn has(self, addr: u64, len: usize) -> bool {
        Self::bits(addr, len) & !self.0 == 0
    }
}

/// Fibonacci hashing: the top bits of the result depend on all of `value`.
#[inline(always)]
fn scatter(value: u64) -> u64 {
    value.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Returns the hull of both, if `segment` is empty or lies wholly above or below `hull`.
#[inline(always)]
fn extend(hull: Span, segment: Span) -> Option<Span> {
    match segment.start != segment.end {
        true if segment.start >= hull.end => {
            Some(Span::new(hull.start.min(segment.start), segment.end))
        }
        true if segment.end <= hull.start => Some(Span::new(segment.start, hull.end)),
        any => (!any).then_some(hull),
    }
}

/// The segments of an iterator, which may be empty.
pub(crate) struct Segments<'a, S, F>(pub(crate) &'a [S], pub(crate) F);

impl<S, F: Fn(&S) -> Span + Copy> Segments<'_, S, F> {
    /// Returns those that have bytes.
    #[inline(always)]
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Span> + '_ {
        (self.0.iter().map(self.1)).filter(|segment| segment.start != segment.end)
    }

    /// Adds to `marks` the segments that share a byte with another, or for which `cached` holds.
    ///
    /// Repeats are looked for only if the marks are unknown, so a retry need not pay for that
    /// again.
    #[inline(always)]
    pub(crate) fn mark<P: Memory>(&self, mut marks: Marks, cached: impl Fn(Span) -> bool) -> Marks {
        let mut hull = Span::ALL;
        if marks == Marks::UNKNOWN {
            marks = Marks::NONE;
            hull = self
                .ordered()
                .unwrap_or_else(|| self.mark_repeats::<P>(&mut marks));
        }
        if cached(hull) {
            (self.iter().filter(|&segment| cached(segment))).for_each(|segment| marks.add(segment));
        }
        marks
    }

    /// Returns the hull of the segments if each lies beyond all those before it, as it often does.
    #[inline(always)]
    pub(crate) fn ordered(&self) -> Option<Span> {
        self.0.iter().map(self.1).try_fold(Span::NONE, extend)
    }

    /// Like [`ordered`](Self::ordered), but a separator may come between them, and is then marked.
    fn separated(&self, marks: &mut Marks) -> Option<Span> {
        let separator = self
            .iter()
            .rev()
            .zip(0..3)
            .min_by_key(|(last, _)| last.len())?
            .0;
        let (mut hull, mut uses) = (Span::NONE, 0usize);
        for segment in self.0.iter().map(self.1) {
            match segment == separator {
                true => uses = uses.wrapping_add(1),
                false => hull = extend(hull, segment).filter(|_| !segment.overlaps(separator))?,
            }
        }
        if uses > 1 {
            marks.add(separator);
        }
        Some(hull.hull(separator))
    }

    /// Marks the segments that share a byte, and returns the hull of all.
    #[inline(never)]
    fn mark_repeats<P: Memory>(&self, marks: &mut Marks) -> Span {
        if let Some(hull) = self.separated(marks) {
            return hull;
        }
        let (mut hull, mut total) = (Span::NONE, 0u64);
        for segment in self.0.iter().map(self.1) {
            (hull, total) = (
                hull.hull(segment),
                total.saturating_add(segment.end.wrapping_sub(segment.start)),
            );
        }
        if self.0.len() <= SHORT_VECTOR {
            self.compare_pairs(marks);
        } else if self
            .compare_neighbours::<P>(marks, total as usize)
            .is_none()
        {
            *marks = Marks::ALL;
        }
        hull
    }

    fn compare_pairs(&self, marks: &mut Marks) {
        let mut rest = self.0;
        while let [first, later @ ..] = rest {
            let segment = self.1(first);
            for other in later.iter().map(self.1) {
                if segment.overlaps(other) && segment.len() != 0 && other.len() != 0 {
                    marks.add_both(segment, other);
                }
            }
            rest = later;
        }
    }

    /// Compares each segment with those that touch the same squares of a grid, in linear time.
    ///
    /// A square is at least twice the mean of the `total` bytes, so there are at most 2.5 links for
    /// each segment. The squares are hashed to chains, each in descending order of its segments'
    /// ends.
    fn compare_neighbours<P: Memory>(&self, marks: &mut Marks, total: usize) -> Option<()> {
        let count = u16::try_from(self.0.len()).ok().map(usize::from)?;
        let shift = total
            .checked_div(count)?
            .max(1)
            .checked_ilog2()?
            .wrapping_add(2);
        // The first `count` links head the chains. Each is a segment's number, and the next link or
        // zero.
        let mut links = P::array(Need::Essential, count.wrapping_mul(7) / 2, || [0u16; 2])?;
        let (mut used, mut patience) = (count, count.wrapping_mul(4));
        'segments: for (number, segment) in (0..u16::MAX).zip(self.0.iter().map(self.1)) {
            if segment.start == segment.end {
                continue;
            }
            let last = segment.end.wrapping_sub(1).wrapping_shr(shift);
            for square in segment.start.wrapping_shr(shift)..last.wrapping_add(1) {
                let mut before =
                    ((scatter(square) >> 32).wrapping_mul(count as u64) >> 32) as usize;
                let mut next = usize::from(links.get(before)?[1]);
                while next != 0 {
                    let [its_number, after] = *links.get(next)?;
                    let other = self.1(self.0.get(usize::from(its_number))?);
                    if other.end <= segment.start {
                        break;
                    }
                    if other.start < segment.end {
                        // Where most segments share bytes with many, there is nothing to elide.
                        patience = patience.checked_sub(1)?;
                        marks.add_both(segment, other);
                        // Whatever else meets this segment meets that one, and is marked for it.
                        if other.covers(segment) {
                            continue 'segments;
                        }
                    }
                    before = if other.end > segment.end {
                        next
                    } else {
                        before
                    };
                    next = after.into();
                }
                let after = replace(&mut links.get_mut(before)?[1], u16::try_from(used).ok()?);
                *links.get_mut(used)? = [number, after];
                used = used.wrapping_add(1);
            }
        }
        Some(())
    }
}
