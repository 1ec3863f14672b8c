// SPDX-License-Identifier: GPL-2.0

//! The head path: whole hits and whole misses, in a scope that has used only the head and the list.
//!
//! Each operation declines, with `None`, before it touches user memory. Where `FIRST` is set the
//! cache is empty and its list has room, so nothing needs to be looked up.

use super::Cache;
use crate::{
    index::extent::{Extent, Found, Store},
    prelude::*,
    region::place::Place,
};

/// A cache, as far as it can be used without allocating.
pub(crate) struct Head<'a, P: Platform>(&'a mut Cache<P>);

/// What the head has for a whole fetch.
pub(crate) enum Lookup<'a> {
    /// Its bytes.
    Hit(&'a mut [u8]),
    /// Space that already counts as its bytes. The caller fills it, and [trims](Head::trim) it.
    Miss(&'a mut [u8]),
}

impl<'a, P: Platform> Head<'a, P> {
    pub(crate) fn of(cache: &'a mut Cache<P>) -> Self {
        Self(cache)
    }

    /// Returns the length of the list and the head's next place, if the list has room.
    fn room<const FIRST: bool>(&self) -> Option<(usize, Place)> {
        match FIRST {
            true => Some((0, Place::ZERO)),
            false => Some((self.0.index.list_room()?, self.0.region.head_next())),
        }
    }

    /// Returns the bytes of `span`, if `extent` has them all.
    #[inline(always)]
    pub(crate) fn bytes(self, extent: &Extent, span: Span) -> Option<&'a mut [u8]> {
        if !extent.span().covers(span) {
            return None;
        }
        let bytes = self.0.region.in_head(extent.tail::<P>(span.start).0)?;
        bytes.get_mut(..span.end.wrapping_sub(span.start) as usize)
    }

    /// Looks up the `len` bytes at `addr`, if they lie in one extent, or in none and fit where it
    /// is `clear`.
    #[inline(always)]
    pub(crate) fn look_up<const FIRST: bool>(
        self,
        addr: u64,
        len: usize,
        clear: &Span,
    ) -> Option<Lookup<'a>> {
        // User space has only the lower half, where the end cannot wrap around.
        if !matches!(len, 1..=HEAD_SIZE) || (addr as i64) < 0 {
            return None;
        }
        let span = Span::new(addr, addr.wrapping_add(len as u64));
        if let Some(Found::Extent(extent)) = (!FIRST).then(|| self.meet(span)) {
            return self.bytes(&extent, span).map(Lookup::Hit);
        }
        let (count, place) = self
            .room::<FIRST>()
            .filter(|_| FIRST || clear.covers(span))?;
        let space = self.0.region.claim(place, len)?;
        let extent = Extent::new(addr, len, Store::Kept(place), 0);
        self.0.index.append(count, extent)?;
        Some(Lookup::Miss(space))
    }

    /// Gives back the last `count` bytes of a [`Lookup::Miss`], which did not arrive.
    pub(crate) fn trim(self, count: usize) -> Option<()> {
        self.0.region.trim_head(count)?;
        self.0.index.trim(count)
    }

    /// Records and delivers the start of an uncached string, as far as it is `clear`.
    ///
    /// Returns how many bytes arrived, whether the last is a NUL, and how many it tried to read.
    #[inline(always)]
    pub(crate) fn string<const FIRST: bool>(
        self,
        to: &mut P::Destination<'_>,
        addr: u64,
        clear: &Span,
    ) -> Option<(usize, bool, usize)> {
        // Leaving out the last byte of the page keeps the end from wrapping around.
        let mut most = to.left().min(!addr as usize % PAGE_SIZE);
        if !FIRST {
            let Found::Gap(end) = self.meet(Span::new(addr, addr.wrapping_add(1))) else {
                return None;
            };
            most = most.min(Span::new(addr, end.min(clear.end)).len());
            (clear.start <= addr).then_some(())?;
        }
        let (count, place) = self.room::<FIRST>()?;
        let spare = self.0.region.in_head(place)?;
        let len = most.min(spare.len()) & !(WORD - 1);
        let space = spare.get_mut(..len).filter(|_| len != 0)?;
        let arrived = to.read_string(addr, space);
        let found = space.get(arrived.wrapping_sub(1)) == Some(&0);
        self.0.region.commit(Class::Control, place, arrived);
        if arrived != 0 {
            let extent = Extent::new(addr, arrived, Store::Kept(place), 0);
            self.0.index.append(count, extent)?;
        }
        Some((arrived, found, len))
    }

    /// Returns what the list has in `span`.
    #[inline(always)]
    pub(crate) fn meet(&self, span: Span) -> Found {
        self.0.index.list().meet(span)
    }

    /// Forgets every byte.
    #[inline(always)]
    pub(crate) fn wipe(self) {
        self.0.index.clear_list();
        self.0.region.wipe_head();
    }
}
