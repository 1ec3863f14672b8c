// SPDX-License-Identifier: GPL-2.0

//! Deciding whether an iterator can be read without recording it.

use crate::{cache::Stage, Cache, Class, Platform, Pool};

/// The most segments that are sorted on the stack.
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
            return sort_and_compare(&mut [(); FEW].map(|()| next()));
        }
        let scratch = self
            .heap
            .platform
            .allocate(Pool::Meta, Class::Iter, count, next);
        scratch.is_some_and(|mut scratch| sort_and_compare(&mut scratch))
    }
}

/// Sorts `spans` and returns whether they are disjoint.
///
/// This is a Shell sort with gaps for the kernel's 1,024 segments. The sorts in `core` can panic.
fn sort_and_compare(spans: &mut [Span]) -> bool {
    for gap in [301, 57, 10, 4, 1] {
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
