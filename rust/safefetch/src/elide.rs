// SPDX-License-Identifier: GPL-2.0

//! Deciding whether an iterator can be read without recording it.

use crate::{cache::Stage, Cache, Class, Platform, Pool};
use core::mem::replace;

/// The most segments that are sorted on the stack.
const FEW: usize = 8;

/// The size of the bitmap, in words for each segment.
const MAP_WORDS: usize = 4;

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
        apart
            || count > FEW && self.apart_on_map(spans.clone(), count, (low, high))
            || self.disjoint(spans, count)
    }

    /// Returns whether the spans mark different bits on a map of `hull`, which proves them disjoint.
    ///
    /// This takes linear time, and settles the common case of slices of one buffer or arena.
    fn apart_on_map(
        &self,
        mut spans: impl Iterator<Item = Span>,
        count: usize,
        hull: Span,
    ) -> bool {
        let words = count.saturating_mul(MAP_WORDS);
        let Some(mut map) = self
            .heap
            .platform
            .allocate(Pool::Meta, Class::Iter, words, || 0)
        else {
            return false;
        };
        // A bit stands for the least power of two in bytes with which the map covers `hull`.
        let excess = (hull.1.wrapping_sub(hull.0) / 64).checked_div(words as u64);
        let shift = u64::BITS.wrapping_sub(excess.unwrap_or(0).leading_zeros());
        let bit = |addr: u64| addr.wrapping_sub(hull.0).wrapping_shr(shift) as usize;
        spans.all(|(start, end)| mark(&mut map, bit(start), bit(end.wrapping_sub(1))))
    }

    /// Returns whether at most `count` spans are known to be disjoint.
    fn disjoint(&self, mut spans: impl Iterator<Item = Span>, count: usize) -> bool {
        let mut next = || spans.next().unwrap_or((u64::MAX, u64::MAX));
        if count <= FEW {
            return sort_and_compare(&mut [(); FEW].map(|()| next()));
        }
        let scratch = self
            .heap
            .platform
            .allocate(Pool::Meta, Class::Iter, count, next);
        scratch.is_some_and(|mut scratch| sort_and_compare(&mut scratch))
    }
}

/// Sets the bits `first..=last`, and returns whether all were clear.
#[inline(always)]
fn mark(map: &mut [u64], first: usize, last: usize) -> bool {
    let mut claim = |index: usize, mask: u64| {
        map.get_mut(index)
            .is_some_and(|word| replace(word, *word | mask) & mask == 0)
    };
    let mut mask = u64::MAX << (first % 64);
    for index in first / 64..last / 64 {
        if !claim(index, replace(&mut mask, u64::MAX)) {
            return false;
        }
    }
    claim(last / 64, mask & (u64::MAX >> (!last % 64)))
}

/// Sorts `spans` and returns whether they are disjoint.
///
/// This is a Shell sort with gaps for the kernel's 1,024 segments. The sorts in `core` can panic.
fn sort_and_compare(spans: &mut [Span]) -> bool {
    for gap in [301, 132, 57, 23, 10, 4, 1] {
        for mut hole in gap..spans.len() {
            let Some(&span) = spans.get(hole) else { break };
            while let Some(&below) = spans.get(hole.wrapping_sub(gap)).filter(|s| s.0 > span.0) {
                put(spans, hole, below);
                hole = hole.wrapping_sub(gap);
            }
            put(spans, hole, span);
        }
    }
    spans
        .iter()
        .zip(spans.iter().skip(1))
        .all(|(a, b)| a.1 <= b.0)
}

#[inline(always)]
fn put(spans: &mut [Span], index: usize, span: Span) {
    if let Some(slot) = spans.get_mut(index) {
        *slot = span;
    }
}
