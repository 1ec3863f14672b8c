// SPDX-License-Identifier: GPL-2.0

//! An array of extents: the whole of the list, or one node of the tree.

use super::extent::{Extent, Found, Store};
use crate::prelude::*;
use core::mem::replace;

/// Up to `N` extents.
///
/// # Invariants
///
/// `len <= N`. The first `len` extents are in ascending order whenever a [`Slot`] is made.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Run<const N: usize> {
    len: usize,
    pub(super) entries: [Extent; N],
}

impl<const N: usize> Run<N> {
    pub(crate) const EMPTY: Self = Self {
        len: 0,
        entries: [Extent::VACANT; N],
    };

    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn extents(&self) -> &[Extent] {
        self.entries.get(..self.len).unwrap_or_default()
    }

    /// Forgets every extent.
    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Takes out extent `number`, which is the last or follows one that has been taken.
    pub(super) fn take(&mut self, number: usize) -> Option<Extent> {
        self.len = self.len.min(number);
        Some(replace(self.entries.get_mut(number)?, Extent::VACANT))
    }

    /// Puts the extents in order. This is an insertion sort: most of them already are.
    #[inline(never)]
    pub(super) fn sort(&mut self) -> Result {
        for count in 1..self.len {
            let extent = *self.entries.get(count).ok_or(Error::Broken)?;
            self.len = count;
            self.seek(extent.start(), N).insert(extent)?;
        }
        Ok(())
    }

    /// Returns an extent that overlaps `span`, or else the lowest start above it, in any order.
    #[inline(always)]
    pub(crate) fn meet(&self, span: Span) -> Found {
        let (mut left, mut next) = (self.len, u64::MAX);
        loop {
            left = left.wrapping_sub(1);
            match self.entries.get(left) {
                None => return Found::Gap(next),
                Some(extent) if extent.start() >= span.end => next = next.min(extent.start()),
                Some(extent) if span.start < extent.end() => return Found::Extent(*extent),
                Some(_) => {}
            }
        }
    }

    /// Adds `extent` after the `count` that there are, out of order, or joins it to the last.
    #[inline(always)]
    pub(super) fn append(&mut self, count: usize, extent: Extent) -> Option<()> {
        match self.entries.get_mut(count.wrapping_sub(1)) {
            Some(last) if last.continues(&extent) => {
                last.set_len(last.len().wrapping_add(extent.len()));
            }
            _ => {
                *self.entries.get_mut(count)? = extent;
                self.len = count.wrapping_add(1);
            }
        }
        Some(())
    }

    /// Takes `count` bytes from the end of the last extent, and removes it if that is all of them.
    #[inline(always)]
    pub(super) fn trim(&mut self, count: usize) -> Option<()> {
        let last = self.entries.get_mut(self.len.wrapping_sub(1))?;
        last.set_len(last.len().checked_sub(count)?);
        if last.len() == 0 {
            self.len = self.len.wrapping_sub(1);
        }
        Some(())
    }

    /// Finds the position of `addr` in a sorted run that may grow to `capacity`.
    ///
    /// It searches from the top, since most fetches go upwards.
    #[inline(always)]
    pub(crate) fn seek(&mut self, addr: u64, capacity: usize) -> Slot<'_> {
        let above = |extent: &Extent| extent.start() > addr;
        let mut rank = self.len;
        while self.entries.get(rank.wrapping_sub(1)).is_some_and(above) {
            rank = rank.wrapping_sub(1);
        }
        self.slot(addr, rank, capacity, Span::ALL)
    }

    /// Returns the position after `rank` extents.
    #[inline(always)]
    pub(super) fn slot(
        &mut self,
        addr: u64,
        rank: usize,
        capacity: usize,
        fences: Span,
    ) -> Slot<'_> {
        Slot {
            entries: &mut self.entries,
            count: self.len,
            len: &mut self.len,
            capacity,
            rank,
            addr,
            fences,
        }
    }
}

/// The position of an address in the index: inside an extent, or in the gap after one.
pub(crate) struct Slot<'a> {
    entries: &'a mut [Extent],
    len: &'a mut usize,
    /// A copy of `len` that can stay in a register while user memory is read.
    count: usize,
    capacity: usize,
    /// How many of the run's extents start at or before `addr`.
    rank: usize,
    addr: u64,
    /// Where the runs on each side take over. No extent crosses either.
    fences: Span,
}

impl Slot<'_> {
    /// Returns the last extent that starts at or before the address.
    #[inline(always)]
    pub(crate) fn current(&mut self) -> Option<&mut Extent> {
        self.entries.get_mut(self.rank.wrapping_sub(1))
    }

    /// Returns the extent before the [`current`](Self::current) one, if it is in the same run.
    #[inline(always)]
    pub(crate) fn previous(&mut self) -> Option<&mut Extent> {
        self.entries.get_mut(self.rank.wrapping_sub(2))
    }

    /// Returns the first extent that starts after the address, if it is in the same run.
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<&mut Extent> {
        let any = self.rank < self.count;
        self.entries.get_mut(self.rank).filter(|_| any)
    }

    /// Returns the extent that holds the address, or how far one that starts there may reach.
    ///
    /// # Guarantees
    ///
    /// Either ends above the address, so a walk that follows them comes to an end.
    #[inline(always)]
    pub(crate) fn found(&self) -> Result<Found> {
        let current = self.entries.get(self.rank.wrapping_sub(1));
        if let Some(extent) = current.filter(|extent| self.addr < extent.end()) {
            return Ok(Found::Extent(*extent));
        }
        let next = self
            .entries
            .get(self.rank)
            .filter(|_| self.rank < self.count);
        let end = next.map_or(self.fences.end, Extent::start);
        (end > self.addr)
            .then_some(Found::Gap(end))
            .ok_or(Error::Broken)
    }

    /// Returns how far down an extent in this gap may reach.
    pub(crate) fn floor(&mut self) -> u64 {
        let fence = self.fences.start;
        self.current().map_or(fence, |below| below.end())
    }

    /// Changes what is known of the [`current`](Self::current) extent's bytes.
    #[inline]
    pub(crate) fn set_store(&mut self, store: Store) -> Result {
        self.current().ok_or(Error::Broken)?.set_store(store);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.count >= self.capacity || self.count >= self.entries.len()
    }

    pub(crate) fn addr(&self) -> u64 {
        self.addr
    }

    /// Inserts an extent that starts at the address, into a slot that is not full.
    #[inline(always)]
    pub(crate) fn insert(self, extent: Extent) -> Result {
        let len = self.count.wrapping_add(1);
        let mut moved = self.entries.get_mut(self.rank..len).unwrap_or_default();
        while let [.., below, top] = moved {
            *top = *below;
            let [rest @ .., _] = moved else { break };
            moved = rest;
        }
        // INVARIANT: The extent goes after exactly those that start before it.
        *moved.first_mut().ok_or(Error::Broken)? = extent;
        *self.len = len;
        Ok(())
    }

    /// Removes the [`current`](Self::current) extent, leaving a vacant entry at the end.
    pub(crate) fn remove(self) -> Result {
        let moved = self.entries.get_mut(self.rank.wrapping_sub(1)..self.count);
        let mut extent = Extent::VACANT;
        for entry in moved.ok_or(Error::Broken)?.iter_mut().rev() {
            extent = replace(entry, extent);
        }
        *self.len = self.count.wrapping_sub(1);
        Ok(())
    }
}
