// SPDX-License-Identifier: GPL-2.0

//! The range index: a short list that becomes a B+ tree when it fills.
//!
//! Both forms answer a search with a [`Slot`], through which they are read and edited. The list can
//! also be scanned and appended to in any order, and is sorted when it is next searched.

#[cfg(feature = "testing")]
mod check;
pub(crate) mod extent;
pub(crate) mod run;
mod tree;

use crate::{budget::Budget, prelude::*};
use core::mem::take;
use extent::{Extent, Found};
use run::{Run, Slot};
use tree::Tree;

/// Disjoint extents, by address.
///
/// The list is not overlaid with the tree, so that the head path need not ask which is in use.
///
/// # Invariants
///
/// `list` is in order unless `unsorted`, and is empty if there is a tree.
#[repr(C)]
pub(crate) struct RangeIndex<P: Platform> {
    /// How much of `list` may be used.
    capacity: u32,
    unsorted: bool,
    list: Run<LIST_CAPACITY>,
    tree: Option<Tree<P>>,
}

impl<P: Platform> RangeIndex<P> {
    pub(crate) const EMPTY: Self = Self {
        capacity: 0,
        unsorted: false,
        list: Run::EMPTY,
        tree: None,
    };

    /// Lets the empty list take `threshold` extents.
    pub(crate) fn set_threshold(&mut self, threshold: usize) {
        self.capacity = threshold.min(LIST_CAPACITY) as u32;
    }

    /// Returns the list, which is all of the index until it fills.
    pub(crate) fn list(&self) -> &Run<LIST_CAPACITY> {
        &self.list
    }

    pub(crate) fn clear_list(&mut self) {
        self.list.clear();
    }

    /// Overwrites the entries of the empty list.
    pub(crate) fn wipe_list(&mut self) {
        self.list.entries.fill(Extent::VACANT);
    }

    pub(crate) fn free_tree(&mut self) {
        self.tree = None;
    }

    /// Returns the length of the list, if the head path may add to it.
    pub(crate) fn list_room(&self) -> Option<usize> {
        Some(self.list.len())
            .filter(|&count| count < self.capacity as usize && count < HEAD_EXTENTS)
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
    pub(crate) fn trim(&mut self, count: usize) -> Option<()> {
        self.list.trim(count)
    }

    /// Finds the position of `addr`, which is not `u64::MAX`.
    #[inline(always)]
    pub(crate) fn seek(&mut self, addr: u64) -> Result<Slot<'_>> {
        if let Some(tree) = &mut self.tree {
            return tree.seek(addr).ok_or(Error::Broken);
        }
        if take(&mut self.unsorted) {
            self.list.sort()?;
        }
        Ok(self.list.seek(addr, self.capacity as usize))
    }

    /// Shows `visit` the slot of each extent that overlaps `span`, in order, and that extent.
    ///
    /// Returns where the last extent or gap ends.
    #[inline(always)]
    pub(crate) fn for_each(
        &mut self,
        mut span: Span,
        mut visit: impl FnMut(Slot<'_>, Extent) -> Result,
    ) -> Result<u64> {
        while span.start < span.end {
            let slot = self.seek(span.start)?;
            span.start = match slot.found()? {
                Found::Gap(end) => end,
                Found::Extent(extent) => visit(slot, extent).map(|()| extent.end())?,
            };
        }
        Ok(span.start)
    }

    /// Makes room in the full slot just found for `addr`. A failure leaves the same extents.
    #[inline(never)]
    pub(crate) fn make_room(&mut self, budget: &mut Budget<P>, class: Class, addr: u64) -> Result {
        if self.tree.is_none() {
            let built = (self.tree.insert(Tree::NEW)).build(budget, class, self.list.extents());
            built.inspect_err(|_| self.tree = None)?;
            // INVARIANT: The list is emptied as the tree takes over.
            self.list.clear();
            P::count(Counter::Converted);
        }
        let tree = self.tree.as_mut().ok_or(Error::Broken)?;
        tree.make_room(budget, class, addr)
    }

    /// Returns an extent that overlaps `span`, or else a gap at its start. It changes nothing.
    #[inline(always)]
    pub(crate) fn meet(&self, span: Span) -> Result<Found> {
        match &self.tree {
            Some(tree) => tree.meet(span).ok_or(Error::Broken),
            None => Ok(self.list.meet(span)),
        }
    }

    /// Returns whether any extent overlaps `span`, or may do.
    #[inline(always)]
    pub(crate) fn overlaps(&self, span: Span) -> bool {
        match &self.tree {
            Some(tree) => tree.overlaps(span),
            None => matches!(self.list.meet(span), Found::Extent(_)),
        }
    }
}
