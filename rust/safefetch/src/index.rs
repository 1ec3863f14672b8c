// SPDX-License-Identifier: GPL-2.0

//! The range index: a short list that becomes a B+ tree when it fills.
//!
//! Both forms answer a search with a [`Slot`], through which it is read and edited. The list can
//! also be scanned and appended to in any order, and is sorted when it is next searched.

mod run;
mod tree;

pub(crate) use run::Slot;

use crate::{
    heap::Heap,
    range::{Place, Range},
    Class, Error, Events, Platform, Result,
};
use core::mem::take;
use run::Run;
use tree::Tree;

/// Disjoint ranges, by address.
///
/// # Invariants
///
/// `list` is empty if there is a `tree`, and in order unless `unsorted`.
pub(crate) struct Index<P: Platform, const N: usize> {
    /// How much of `list` may be used.
    threshold: usize,
    unsorted: bool,
    tree: Option<Tree<P>>,
    /// The head buffer of the metadata region.
    list: Run<P::Tag, N>,
}

impl<P: Platform, const N: usize> Index<P, N> {
    pub(crate) const fn new() -> Self {
        Self {
            threshold: 0,
            unsorted: false,
            tree: None,
            list: Run::new(P::NO_TAG),
        }
    }

    /// Empties an index that is not a tree.
    #[inline]
    pub(crate) fn rewind(&mut self) {
        self.list.clear();
    }

    /// Empties the index, frees the tree, and sets the threshold for the scopes to come.
    pub(crate) fn release(&mut self, threshold: usize, wipe: bool) {
        self.rewind();
        self.tree = None;
        self.threshold = threshold;
        if wipe {
            self.list.wipe(P::NO_TAG);
        }
    }

    /// Returns a range of the list that overlaps `addr..end`.
    #[inline(always)]
    pub(crate) fn list_overlap(&self, addr: u64, end: u64) -> Option<&Range<P::Tag>> {
        self.list.any_overlap(addr, end)
    }

    /// Returns the length of the list, if a range can be appended to it.
    #[inline(always)]
    pub(crate) fn list_vacancy(&self) -> Option<usize> {
        let count = self.list.len();
        (count < self.threshold && count < N).then_some(count)
    }

    /// Adds a range that overlaps none, given the result of [`list_vacancy`](Self::list_vacancy).
    #[inline(always)]
    pub(crate) fn append(&mut self, count: usize, range: Range<P::Tag>) {
        if count != 0 {
            // INVARIANT: The list may be out of order from here on.
            self.unsorted = true;
        }
        self.list.append(count, range);
    }

    /// Finds the position of `addr`. `u64::MAX` has none in a tree, and no gap in the list.
    #[inline(always)]
    pub(crate) fn seek(&mut self, addr: u64) -> Result<Slot<'_, P::Tag>> {
        if let Some(ref mut tree) = self.tree {
            return tree.seek(addr).ok_or(Error::Broken);
        }
        if take(&mut self.unsorted) {
            self.list.sort();
        }
        let rank = self.list.rank_linear(addr);
        Ok(self.list.slot(addr, rank, self.threshold, u64::MAX))
    }

    /// Makes room in the full slot just found for `addr`. On failure the index holds the same ranges.
    #[inline(never)]
    pub(crate) fn make_room(
        &mut self,
        heap: &mut Heap<P>,
        class: Class,
        addr: u64,
    ) -> Result<Events> {
        if let Some(tree) = &mut self.tree {
            return tree.make_room(heap, class, addr).map(|()| Events::NONE);
        }
        let mut tree = Tree::new(heap, class)?;
        for range in self.list.ranges() {
            tree.insert(heap, class, *range)?;
        }
        tree.make_room(heap, class, addr)?;
        // INVARIANT: The list is emptied as the tree takes over.
        self.list.clear();
        self.tree = Some(tree);
        Ok(Events::CONVERTED)
    }

    /// Splits the leaf for `addr`, which has just filled, so that the next fetch there is quick.
    #[inline(always)]
    pub(crate) fn split_early(&mut self, heap: &mut Heap<P>, class: Class, addr: u64) {
        if let Some(tree) = &mut self.tree {
            // After a failure, the fetch that needs the room tries again, and reports it.
            let _ = tree.make_room(heap, class, addr);
        }
    }

    /// Returns whether the list has an entry that the threshold keeps from being used.
    #[inline]
    pub(crate) fn has_spare_entry(&self) -> bool {
        self.tree.is_none() && self.threshold < N
    }

    /// Records bytes of the gap just found in such an entry, so that the conversion comes no sooner.
    pub(crate) fn record_in_spare(&mut self, addr: u64, len: usize, place: Place, tag: P::Tag) {
        let before = self.list.len();
        let rank = self.list.rank_linear(addr);
        self.list
            .slot(addr, rank, N, u64::MAX)
            .record(len, place, tag);
        self.threshold = self
            .threshold
            .wrapping_add(self.list.len().wrapping_sub(before));
    }

    /// Finds the first range that overlaps `addr..end`.
    #[inline(always)]
    pub(crate) fn first_overlap(
        &mut self,
        mut addr: u64,
        end: u64,
    ) -> Result<Option<Range<P::Tag>>> {
        while addr < end {
            let slot = self.seek(addr)?;
            if let Some(range) = slot.covering() {
                return Ok(Some(range));
            }
            addr = slot.gap_end()?;
        }
        Ok(None)
    }

    /// Returns the number of levels in the tree, or zero for the list.
    #[cfg(feature = "testing")]
    pub(crate) fn height(&self) -> usize {
        self.tree.as_ref().map_or(0, Tree::height)
    }

    /// Calls `visit` on each range in turn, and returns whether the structure is sound.
    #[cfg(feature = "testing")]
    pub(crate) fn check(&self, visit: &mut impl FnMut(&Range<P::Tag>) -> bool) -> bool {
        let mut end = 0;
        let mut in_order = |range: &Range<P::Tag>| {
            core::mem::replace(&mut end, range.end()) <= range.start && visit(range)
        };
        let ranges = self.list.ranges();
        let alone = |a: &Range<P::Tag>| {
            let overlaps = |b: &&Range<P::Tag>| a.start < b.end() && b.start < a.end();
            ranges.iter().filter(overlaps).nth(1).is_none()
        };
        match &self.tree {
            Some(tree) => self.list.len() == 0 && tree.check(&mut in_order),
            None if self.list.len() > self.threshold.min(N) => false,
            None if self.unsorted => ranges.iter().all(|range| alone(range) && visit(range)),
            None => ranges.iter().all(in_order),
        }
    }
}
