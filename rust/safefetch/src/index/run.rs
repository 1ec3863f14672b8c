// SPDX-License-Identifier: GPL-2.0

//! A sorted array of ranges: the whole of the linear index, or one node of the tree.

use crate::{
    range::{Place, Range},
    Error, Result,
};
use core::mem::replace;

/// Up to `N` ranges.
///
/// # Invariants
///
/// `len <= N`. The first `len` ranges are in ascending order whenever a [`Slot`] is made.
#[derive(Clone, Copy)]
pub(super) struct Run<T, const N: usize> {
    len: usize,
    pub(super) entries: [Range<T>; N],
}

impl<T: Copy + Eq, const N: usize> Run<T, N> {
    pub(super) const fn new(no_tag: T) -> Self {
        Self {
            len: 0,
            entries: [Range::vacant(no_tag); N],
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn ranges(&self) -> &[Range<T>] {
        self.entries.get(..self.len).unwrap_or_default()
    }

    /// Forgets every range, without overwriting any.
    #[inline]
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Forgets every range, and overwrites every entry with a vacant one.
    pub(super) fn wipe(&mut self, no_tag: T) {
        self.clear();
        self.entries.fill(Range::vacant(no_tag));
    }

    /// Moves all but the first `keep` ranges to the empty run `to`, and leaves their entries vacant.
    #[inline(always)]
    pub(super) fn move_upper(&mut self, keep: usize, to: &mut Self, no_tag: T) {
        let moved = self.entries.get_mut(keep..self.len).unwrap_or_default();
        to.len = moved.len();
        self.len = self.len.wrapping_sub(moved.len());
        for (to, from) in to.entries.iter_mut().zip(moved) {
            *to = replace(from, Range::vacant(no_tag));
        }
    }

    /// Puts the ranges in order. This is an insertion sort: most of them already are.
    #[inline(never)]
    pub(super) fn sort(&mut self) {
        for count in 1..self.len {
            let Some(&range) = self.entries.get(count) else {
                break;
            };
            self.len = count;
            let rank = self.rank_linear(range.start);
            self.slot(range.start, rank, N, u64::MAX).insert(range);
        }
    }

    /// Returns a range that overlaps `addr..end`, whatever their order.
    #[inline(always)]
    pub(super) fn any_overlap(&self, addr: u64, end: u64) -> Option<&Range<T>> {
        let mut left = self.len;
        loop {
            left = left.wrapping_sub(1);
            let range = self.entries.get(left)?;
            if range.start < end && addr < range.end() {
                return Some(range);
            }
        }
    }

    /// Adds `range` after the `count` that there are, out of order, or joins it to the last.
    #[inline(always)]
    pub(super) fn append(&mut self, count: usize, range: Range<T>) {
        match self.entries.get_mut(count.wrapping_sub(1)) {
            Some(last) if last.continues(range.start, range.place(), range.tag) => {
                last.extend(range.len());
            }
            _ => {
                if let Some(entry) = self.entries.get_mut(count) {
                    *entry = range;
                    self.len = count.wrapping_add(1);
                }
            }
        }
    }

    /// Counts the ranges that start at or before `addr`.
    ///
    /// It searches from the top, since most fetches go upwards.
    #[inline(always)]
    pub(super) fn rank_linear(&self, addr: u64) -> usize {
        let mut rank = self.len;
        while self
            .entries
            .get(rank.wrapping_sub(1))
            .is_some_and(|r| r.start > addr)
        {
            rank = rank.wrapping_sub(1);
        }
        rank
    }

    /// Returns the position after `rank` ranges, in a run that may grow to `capacity`.
    #[inline(always)]
    pub(super) fn slot(
        &mut self,
        addr: u64,
        rank: usize,
        capacity: usize,
        fence: u64,
    ) -> Slot<'_, T> {
        Slot {
            entries: &mut self.entries,
            count: self.len,
            len: &mut self.len,
            capacity,
            rank,
            addr,
            fence,
        }
    }
}

/// The position of an address in the index: inside a range, or in the gap after one.
pub(crate) struct Slot<'a, T> {
    entries: &'a mut [Range<T>],
    len: &'a mut usize,
    /// A copy of `len` that can stay in a register while user memory is read.
    count: usize,
    capacity: usize,
    /// How many of the run's ranges start at or before `addr`.
    rank: usize,
    addr: u64,
    /// Where the next run takes over. No range crosses it.
    fence: u64,
}

impl<T: Copy + Eq> Slot<'_, T> {
    /// Returns the last range that starts at or before the address.
    #[inline(always)]
    pub(crate) fn current(&mut self) -> Option<&mut Range<T>> {
        self.entries.get_mut(self.rank.wrapping_sub(1))
    }

    /// Returns the range before the [`current`](Self::current) one, if it is in the same run.
    #[inline(always)]
    pub(crate) fn previous(&mut self) -> Option<&mut Range<T>> {
        self.entries.get_mut(self.rank.wrapping_sub(2))
    }

    /// Returns the range that holds the address.
    #[inline(always)]
    pub(crate) fn covering(&self) -> Option<Range<T>> {
        let current = self.entries.get(self.rank.wrapping_sub(1))?;
        (self.addr < current.end()).then_some(*current)
    }

    /// Returns how far a range that starts at the address may reach.
    ///
    /// # Guarantees
    ///
    /// The result is above the address, so a walk that follows it comes to an end.
    #[inline(always)]
    pub(crate) fn gap_end(&self) -> Result<u64> {
        let end = match self.entries.get(self.rank) {
            Some(next) if self.rank < self.count => next.start,
            _ => self.fence,
        };
        (end > self.addr).then_some(end).ok_or(Error::Broken)
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.count >= self.capacity || self.count >= self.entries.len()
    }

    /// Returns whether bytes at the address, stored at `place`, can be recorded.
    #[inline(always)]
    pub(crate) fn has_room(&mut self, place: Place, tag: T) -> bool {
        let addr = self.addr;
        !self.is_full()
            || self
                .current()
                .is_some_and(|r| r.continues(addr, place, tag))
    }

    /// Records `len` bytes of the gap, for which [`has_room`](Self::has_room) holds.
    ///
    /// Returns whether that took the last free entry.
    #[inline(always)]
    pub(crate) fn record(mut self, len: usize, place: Place, tag: T) -> bool {
        let addr = self.addr;
        if let Some(range) = self
            .current()
            .filter(|range| range.continues(addr, place, tag))
        {
            range.extend(len);
            return false;
        }
        let filled = self.count.wrapping_add(1) == self.capacity;
        self.insert(Range::new(addr, len, place, tag));
        filled
    }

    /// Inserts a range that starts at the address, into a slot that is not full.
    #[inline(always)]
    pub(super) fn insert(self, range: Range<T>) {
        let len = self.count.wrapping_add(1);
        let Some(mut moved) = self.entries.get_mut(self.rank..len) else {
            return;
        };
        while let [.., below, top] = moved {
            *top = *below;
            let [rest @ .., _] = moved else { break };
            moved = rest;
        }
        if let [entry] = moved {
            // INVARIANT: The range goes after exactly those that start before it.
            *entry = range;
            *self.len = len;
        }
    }

    /// Removes the [`current`](Self::current) range, leaving a vacant entry at the end.
    pub(crate) fn remove(self, no_tag: T) {
        let moved = self.entries.get_mut(self.rank.wrapping_sub(1)..self.count);
        let mut range = Range::vacant(no_tag);
        for entry in moved.unwrap_or_default().iter_mut().rev() {
            range = replace(entry, range);
        }
        *self.len = self.count.wrapping_sub(1);
    }
}
