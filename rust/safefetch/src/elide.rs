// SPDX-License-Identifier: GPL-2.0

//! Deciding whether an iterator can be read without recording it.

use crate::{cache::Stage, Cache, Class, Platform, Pool};
use core::mem::{swap, take};

/// The most segments that are sorted by insertion, on the stack.
const FEW: usize = 8;

/// The first address of a segment, and the one after its last.
type Span = (u64, u64);

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Returns whether reading each segment once fetches no byte twice in this scope.
    ///
    /// The segments are pairs of address and length. The answer is also `false` if elision is off,
    /// the scope is refused, or there is no memory with which to find out.
    pub fn can_elide(
        &mut self,
        segments: impl ExactSizeIterator<Item = (u64, usize)> + Clone,
    ) -> bool {
        if !self.heap.limits.elide || self.stage == Stage::Refused {
            return false;
        }
        let count = segments.len();
        let spans = segments
            .filter(|&(_, len)| len != 0)
            .map(|(addr, len)| (addr, addr.saturating_add(len as u64)));

        // Often each segment lies beyond all those before it, and all are far from cached bytes.
        let (mut low, mut high, mut apart) = (u64::MAX, 0, true);
        for (start, end) in spans.clone() {
            apart &= start >= high || end <= low;
            (low, high) = (low.min(start), high.max(end));
        }
        let mut uncached = |(start, end)| matches!(self.index.first_overlap(start, end), Ok(None));
        if !uncached((low, high)) && !spans.clone().all(uncached) {
            return false;
        }
        apart || self.disjoint(spans, count)
    }

    /// Returns whether at most `count` spans are known to be disjoint.
    fn disjoint(&self, mut spans: impl Iterator<Item = Span>, count: usize) -> bool {
        let mut next = || spans.next().unwrap_or((u64::MAX, u64::MAX));
        if count <= FEW {
            let mut few = [(); FEW].map(|()| next());
            insertion_sort(&mut few);
            return ascend(&few);
        }
        // Once `spans` runs out, `next` fills the spare half.
        let scratch =
            self.heap
                .platform
                .allocate(Pool::Meta, Class::Iter, count.saturating_mul(2), next);
        scratch.is_some_and(|mut scratch| {
            let (spans, spare) = split(&mut scratch, count);
            ascend(merge_sort(spans, spare))
        })
    }
}

/// Returns whether each span ends at or before the start of the next.
fn ascend(spans: &[Span]) -> bool {
    spans
        .iter()
        .zip(spans.iter().skip(1))
        .all(|(a, b)| a.1 <= b.0)
}

/// Splits off the first `len` spans, or all of them if there are fewer.
#[inline(always)]
fn split(spans: &mut [Span], len: usize) -> (&mut [Span], &mut [Span]) {
    spans.split_at_mut(len.min(spans.len()))
}

#[inline(always)]
fn insertion_sort(spans: &mut [Span]) {
    for end in 1..spans.len() {
        let mut sorted = spans.get_mut(..=end).unwrap_or_default();
        while let [.., below, top] = sorted {
            if below.0 <= top.0 {
                break;
            }
            swap(below, top);
            let [rest @ .., _] = sorted else { break };
            sorted = rest;
        }
    }
}

/// Sorts `from`, and returns whichever of the two equally long slices holds the result.
///
/// The sorts in `core` can panic.
fn merge_sort<'a>(mut from: &'a mut [Span], mut to: &'a mut [Span]) -> &'a [Span] {
    from.chunks_mut(FEW).for_each(insertion_sort);
    let mut width = FEW;
    while width < from.len() {
        let (mut unread, mut unwritten) = (&mut *from, &mut *to);
        while !unread.is_empty() {
            let (left, rest) = split(take(&mut unread), width);
            let (right, rest) = split(rest, width);
            unread = rest;
            let (merged, rest) = split(take(&mut unwritten), width.saturating_mul(2));
            unwritten = rest;
            merge(left, right, merged);
        }
        swap(&mut from, &mut to);
        width = width.saturating_mul(2);
    }
    from
}

#[inline(always)]
fn merge(mut left: &[Span], mut right: &[Span], merged: &mut [Span]) {
    let mut merged = merged.iter_mut();
    while let ([a, after_a @ ..], [b, after_b @ ..]) = (left, right) {
        let Some(slot) = merged.next() else { return };
        if a.0 <= b.0 {
            (*slot, left) = (*a, after_a);
        } else {
            (*slot, right) = (*b, after_b);
        }
    }
    let rest = if left.is_empty() { right } else { left };
    for (slot, span) in merged.zip(rest) {
        *slot = *span;
    }
}
