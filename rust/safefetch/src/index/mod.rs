// SPDX-License-Identifier: GPL-2.0

//! The range index: a short list that becomes a B+ tree when it fills.
//!
//! Both forms answer a search with a [`Slot`], through which it is read and edited. The list can
//! also be scanned and appended to in any order, and is sorted when it is next searched.

mod extent;
mod run;
mod tree;

pub(crate) use extent::{Extent, Store};
pub(crate) use run::{Run, Slot};

use crate::{budget::Budget, Class, Counter, Error, Platform, Result, LIST_CAPACITY};
use core::mem::take;
use tree::Tree;

/// Disjoint extents, by address.
///
/// # Invariants
///
/// `list` is in order unless `unsorted`. While `tree` is in use, `list` is empty and `capacity` is
/// zero.
#[repr(C)]
pub(crate) struct RangeIndex<P: Platform> {
    /// How much of `list` may be used.
    capacity: usize,
    unsorted: bool,
    list: Run<LIST_CAPACITY>,
    tree: Tree<P>,
}

impl<P: Platform> RangeIndex<P> {
    pub(crate) const fn new() -> Self {
        Self {
            capacity: 0,
            unsorted: false,
            list: Run::EMPTY,
            tree: Tree::new(),
        }
    }

    /// Empties the list.
    #[inline(always)]
    pub(crate) fn clear_list(&mut self) {
        self.list.clear();
    }

    /// Overwrites the entries of the empty list, since a fingerprint says something of its bytes.
    pub(crate) fn wipe_list(&mut self) {
        self.list.entries.fill(Extent::VACANT);
    }

    /// Frees the tree, and lets the empty list take `threshold` extents.
    pub(crate) fn reset(&mut self, threshold: usize) {
        self.tree.clear();
        self.capacity = threshold.min(LIST_CAPACITY);
    }

    #[inline(always)]
    pub(crate) fn is_list(&self) -> bool {
        self.tree.height() == 0
    }

    /// Returns the number of extents in the list.
    #[inline(always)]
    pub(crate) fn list_len(&self) -> usize {
        self.list.len()
    }

    /// Returns an extent of the list that overlaps `addr..end`.
    #[inline(always)]
    pub(crate) fn list_overlap(&self, addr: u64, end: u64) -> Option<&Extent> {
        self.list.any_overlap(addr, end)
    }

    /// Like [`list_overlap`](Self::list_overlap), or else returns where the gap ends.
    #[inline(always)]
    pub(crate) fn list_meet(&self, addr: u64, end: u64) -> core::result::Result<&Extent, u64> {
        self.list.meet(addr, end)
    }

    /// Returns whether a list of `count` extents can take another.
    #[inline(always)]
    pub(crate) fn list_has_room(&self, count: usize) -> bool {
        count < self.capacity && count < LIST_CAPACITY
    }

    /// Adds an extent that overlaps none to a list of `count` that has room.
    #[inline(always)]
    pub(crate) fn append(&mut self, count: usize, extent: Extent) -> Option<()> {
        if count != 0 {
            // INVARIANT: The list may be out of order from here on.
            self.unsorted = true;
        }
        self.list.append(count, extent)
    }

    /// Takes back the last `count` bytes that were [appended](Self::append).
    #[inline(always)]
    pub(crate) fn trim(&mut self, count: usize) -> Option<()> {
        self.list.trim(count)
    }

    /// Finds the position of `addr`. `u64::MAX` has none in a tree, and no gap in the list.
    #[inline(always)]
    pub(crate) fn seek(&mut self, addr: u64) -> Result<Slot<'_>> {
        if !self.is_list() {
            return self.tree.seek(addr).ok_or(Error::Broken);
        }
        if take(&mut self.unsorted) {
            self.list.sort()?;
        }
        Ok(self.list.seek(addr, self.capacity))
    }

    /// Makes room in the full slot just found for `addr`. A failure leaves the same extents.
    #[inline(never)]
    pub(crate) fn make_room(&mut self, budget: &mut Budget<P>, class: Class, addr: u64) -> Result {
        if self.is_list() {
            self.tree.build(budget, class, self.list.extents())?;
            // INVARIANT: The list is emptied as the tree takes over.
            self.list.clear();
            self.capacity = 0;
            P::count(Counter::Converted);
        }
        self.tree.make_room(budget, class, addr)
    }

    /// Returns whether any extent overlaps `addr..end`, or may do.
    #[inline]
    pub(crate) fn overlaps(&mut self, mut addr: u64, end: u64) -> bool {
        if self.is_list() {
            return self.list_overlap(addr, end).is_some();
        }
        while addr < end {
            let gap = self
                .seek(addr)
                .ok()
                .filter(|slot| slot.covering().is_none());
            match gap.map(|slot| slot.gap_end()) {
                Some(Ok(gap_end)) => addr = gap_end,
                _ => return true,
            }
        }
        false
    }

    /// Returns the number of levels in the tree, or zero for the list.
    #[cfg(feature = "testing")]
    pub(crate) fn height(&self) -> usize {
        self.tree.height()
    }

    /// Calls `visit` on each extent in turn, and returns whether the structure is sound.
    #[cfg(feature = "testing")]
    pub(crate) fn check(&self, visit: &mut impl FnMut(&Extent) -> bool) -> bool {
        let mut end = 0;
        let mut in_order = |extent: &Extent| {
            core::mem::replace(&mut end, extent.end()) <= extent.start() && visit(extent)
        };
        let extents = self.list.extents();
        let alone = |a: &Extent| {
            let overlaps = |b: &&Extent| a.start() < b.end() && b.start() < a.end();
            extents.iter().filter(overlaps).nth(1).is_none()
        };
        if self.list.len() > self.capacity {
            false
        } else if !self.is_list() {
            self.capacity == 0 && self.tree.check(&mut in_order)
        } else if self.unsorted {
            extents.iter().all(|extent| alone(extent) && visit(extent))
        } else {
            extents.iter().all(in_order)
        }
    }
}
