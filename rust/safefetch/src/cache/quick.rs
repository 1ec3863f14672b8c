// SPDX-License-Identifier: GPL-2.0

//! The quick path: whole hits and whole misses of plain bytes, in a cache that has spilled.
//!
//! That is how a call that fetches thousands of times gets those that are in no run, at half the
//! cost of the walk. It allocates nothing, and declines, with `None`, before it touches user
//! memory.

use super::Cache;
use crate::{
    defrag::{self, Join},
    index::extent::Found,
    prelude::*,
    region::Next,
    runs::Runs,
};

/// The bytes of a whole fetch.
pub(crate) enum Quick<'a> {
    /// They were fetched before.
    Hit(&'a [u8]),
    /// They have just been recorded, and fall short after a fault.
    Read(&'a [u8]),
    /// An invariant does not hold.
    Broken,
}

impl<P: Platform> Cache<P> {
    /// Returns the `len` bytes at `addr`, if they are copies that lie in one extent.
    #[inline(always)]
    pub(crate) fn hit(&mut self, addr: u64, len: usize) -> Option<&[u8]> {
        let mut slot = self.index.seek(addr).ok()?;
        let extent = slot.current().filter(|extent| addr < extent.end())?;
        let (place, rest) = extent.tail::<P>(addr);
        self.region.bytes(place, len).filter(|_| len <= rest)
    }

    /// Fetches the `len` bytes at `addr`, if they lie in one extent, or in none and fit.
    #[inline(always)]
    pub(crate) fn quick(
        &mut self,
        user: P::User<'_>,
        addr: u64,
        len: usize,
        class: Class,
    ) -> Option<Quick<'_>> {
        let span = Span::new(addr, addr.checked_add(len as u64)?);
        let mut slot = self.index.seek(addr).ok()?;
        match slot.found().ok()? {
            Found::Extent(extent) => {
                let (place, rest) = extent.tail::<P>(addr);
                return self
                    .region
                    .bytes(place, len)
                    .filter(|_| len <= rest)
                    .map(Quick::Hit);
            }
            // A large piece seldom fits whole in one buffer, and may be for the pages.
            Found::Gap(end) if end < span.end || len > HEAD_SIZE => return None,
            Found::Gap(_) => {}
        }
        if let Some(come) = Runs::sign(&mut slot, len).filter(|_| !slot.is_full()) {
            return match (self.runs).open(&mut self.index, &mut self.region, class, span, come) {
                Ok(()) => (self.runs)
                    .fetch(&mut self.region, user, addr, len)
                    .map(Quick::Read),
                Err(_) => Some(Quick::Broken),
            };
        }
        let place = match self.region.reserve(class, len) {
            Next::At(place, room) if len <= room as usize => place,
            _ => return None,
        };
        let mut piece = defrag::piece(&slot, place, len, 0);
        defrag::has_room(&mut slot, &piece, Join::Previous).then_some(())?;
        let (space, count) = self.region.read(place, len, user, addr)?;
        if let Some(rest @ [_, ..]) = space.get_mut(count..) {
            rest.fill(0);
        }
        self.region.commit(class, place, count);
        piece.set_len(count);
        let bytes = defrag::record(slot, piece, Join::Previous)
            .ok()
            .and(self.region.bytes(place, count));
        Some(bytes.map_or(Quick::Broken, Quick::Read))
    }
}
