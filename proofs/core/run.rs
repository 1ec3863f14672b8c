// SPDX-License-Identifier: GPL-2.0

//! Arbitrary arrays of extents, what the other harnesses ask of them, and the searches of one.

use super::*;
use crate::region::place::Place;
use prover::{any, assume, check, cover, Any};

impl Any for Extent {
    fn any() -> Self {
        // This makes every word, and so every kind of store.
        Self::new(any(), any(), Store::Kept(Place(any())), any())
    }
}

impl Extent {
    pub(crate) fn is_kept(&self) -> bool {
        matches!(self.store(), Store::Kept(_))
    }

    /// If it is kept, it lies in one buffer.
    pub(crate) fn fits(&self) -> bool {
        (self.place().offset() + self.len() <= u32::MAX as usize) | !self.is_kept()
    }

    /// It has bytes, does not wrap around, and fits.
    pub(crate) fn is_valid(&self) -> bool {
        (self.start() < self.end()) & self.fits()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        (self.start() == other.start())
            & (self.len() == other.len())
            & (self.place() == other.place())
            & (self.tag() == other.tag())
    }
}

impl<const N: usize> Run<N> {
    /// Returns the first `len` of `entries`.
    pub(crate) fn of(entries: [Extent; N], len: usize) -> Self {
        Self { len, entries }
    }

    /// Returns whether it has exactly these `extents`.
    #[inline(always)]
    pub(crate) fn is(&self, extents: &[Extent]) -> bool {
        let pairs = self.entries.iter().zip(extents);
        pairs.fold(self.len == extents.len(), |is, (own, other)| {
            is & own.is(other)
        })
    }

    /// Returns whether `holds` of one of the extents.
    #[inline(always)]
    pub(crate) fn has(&self, mut holds: impl FnMut(&Extent) -> bool) -> bool {
        (0..N).fold(false, |has, number| {
            has | (number < self.len) & holds(&self.entries[number])
        })
    }

    /// Returns whether the extents are valid, sorted and disjoint, and lie between the fences.
    #[inline(always)]
    pub(crate) fn is_sorted(&self, fences: Span) -> bool {
        let mut floor = fences.start;
        let mut sorted = self.len <= N;
        for (number, extent) in self.entries.iter().enumerate() {
            if number < self.len {
                sorted &= (replace(&mut floor, extent.end()) <= extent.start()) & extent.is_valid();
            }
        }
        sorted & (floor <= fences.end)
    }

    /// Returns whether exactly `rank` of the sorted extents start at or before `addr`.
    #[inline(always)]
    pub(crate) fn ranks(&self, addr: u64, rank: usize) -> bool {
        (rank <= self.len)
            && (rank == 0 || self.entries[rank - 1].start() <= addr)
            && (rank == self.len || addr < self.entries[rank].start())
    }

    /// Returns the slot that a search for `addr` finds, in the case that this has `rank`.
    #[inline(always)]
    pub(crate) fn slot_at(&mut self, addr: u64, rank: usize, fences: Span) -> Slot<'_> {
        assume(self.ranks(addr, rank) && fences.contains(addr));
        self.slot(addr, rank, any(), fences)
    }
}

#[no_mangle]
extern "C" fn index_seek() {
    let (mut run, addr) = (Run::<LIST_CAPACITY>::of(any(), any()), any());
    assume(run.is_sorted(Span::ALL) && addr != u64::MAX);

    let slot = run.seek(addr, any());
    let (rank, found) = (slot.rank, slot.found());

    check!(run.ranks(addr, rank));
    match found {
        Ok(Found::Extent(found)) => {
            check!(found.span().contains(addr) && run.has(|own| own.is(&found)));
            cover!(rank == LIST_CAPACITY, "the last extent");
        }
        Ok(Found::Gap(end)) => {
            check!(addr < end && !run.has(|own| own.span().overlaps(Span::new(addr, end))));
            cover!(rank != 0 && rank != run.len, "a gap between extents");
        }
        Err(_) => check!(false),
    }
}

#[no_mangle]
extern "C" fn index_meet() {
    let (run, span) = (Run::<LIST_CAPACITY>::of(any(), any()), any::<Span>());
    assume(run.len <= LIST_CAPACITY);

    match run.meet(span) {
        Found::Extent(found) => check!(found.span().overlaps(span)),
        Found::Gap(_) => {
            check!(!run.has(|own| own.span().overlaps(span)));
            cover!(run.len == LIST_CAPACITY, "a gap in a full list");
        }
    }
}
