// SPDX-License-Identifier: GPL-2.0

//! Windows: where bytes go once a scope may copy no more.
//!
//! A *window* is a buffer of one page that holds one extent. Its bytes are kept like any others
//! until the window is needed again. Only then is the extent *hashed*: its fingerprint takes their
//! place. A later fetch *loads* it: reads it into a window again, and goes on only if the fingerprint
//! is the same. So the bytes that are checked are the bytes that are delivered, and a run of small
//! fetches costs one hash for each page.

use crate::{
    budget::{Budget, Purpose},
    hash::Fingerprint,
    index::{
        extent::{Extent, Store},
        RangeIndex,
    },
    prelude::*,
    region::{place::Place, Region},
};

/// The windows of a scope.
///
/// # Invariants
///
/// - An extent that is kept in a window starts at its place, and at the address noted for it.
/// - `key` is set with the first window, and then stays. Getting it can take a lock, which a write
///   may not.
pub(crate) struct Windows {
    /// The place of each, and the start of the extent that was last put there.
    windows: [(Place, u64); WINDOWS],
    count: u8,
    /// The one to reuse next.
    turn: u8,
    /// One that holds no extent.
    vacant: Option<u8>,
    key: Option<&'static Key>,
}

impl Windows {
    pub(crate) const NONE: Self = Self {
        windows: [(Place::ZERO, 0); WINDOWS],
        count: 0,
        turn: 0,
        vacant: None,
        key: None,
    };

    /// Returns how many there are. Without one there can be no fingerprint.
    pub(crate) fn count(&self) -> usize {
        self.count.into()
    }

    pub(crate) fn key(&self) -> Result<&'static Key> {
        self.key.ok_or(Error::Broken)
    }

    #[inline]
    fn all(&self) -> &[(Place, u64)] {
        self.windows.get(..self.count()).unwrap_or_default()
    }

    #[inline]
    fn vacant(&self) -> Option<Place> {
        Some(self.all().get(usize::from(self.vacant?))?.0)
    }

    /// Returns a place for up to `len` bytes of a gap at `addr`, and how many of them fit there.
    ///
    /// `before` is the extent before the gap. Unless the bytes can join it they need a window of
    /// their own, and if none is vacant the result is `None`.
    #[inline]
    pub(crate) fn reserve(
        &self,
        before: Option<Extent>,
        addr: u64,
        len: usize,
        tag: u32,
    ) -> Option<(Place, usize)> {
        // An extent stays within a page, so that loading it touches no other.
        let offset = addr as usize % PAGE_SIZE;
        let joined = before.and_then(|extent| {
            let place = extent.place().plus(extent.len());
            let windowed = self.all().iter().any(|window| window.0 == extent.place());
            let adjacent = extent.len() <= offset && extent.continues(addr, place, tag);
            (windowed && adjacent).then_some(place)
        });
        Some((joined.or(self.vacant())?, len.min(rest_of_page(offset))))
    }

    /// Notes that an extent that starts at `start` is now kept at `place`, if that was vacant.
    #[inline]
    pub(crate) fn occupy(&mut self, place: Place, start: u64) {
        let vacant = self
            .vacant
            .and_then(|n| self.windows.get_mut(usize::from(n)));
        if let Some(window) = vacant.filter(|window| window.0 == place) {
            (window.1, self.vacant) = (start, None);
        }
    }

    /// Adds a vacant window, unless there are as many as there can be.
    pub(crate) fn add<P: Platform>(
        &mut self,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
        class: Class,
    ) -> Result {
        if let Some(unused) = self.windows.get_mut(usize::from(self.count)) {
            *unused = (
                region.add(budget, class, Purpose::Bookkeeping, PAGE_SIZE)?,
                0,
            );
            self.key = Some(self.key.or_else(P::key).ok_or(Error::Memory)?);
            (self.vacant, self.count) = (Some(self.count), self.count.wrapping_add(1));
        }
        Ok(())
    }

    /// Makes a window vacant. It adds one if it can, and must if there is none.
    pub(crate) fn provide<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
        class: Class,
    ) -> Result {
        match self
            .vacant
            .is_none()
            .then(|| self.add(region, budget, class))
        {
            Some(Err(error)) if self.count == 0 || error == Error::Broken => Err(error),
            _ => self
                .vacate(index, region, None)?
                .map(drop)
                .ok_or(Error::Broken),
        }
    }

    /// Returns a vacant window other than the one at `spare`. It hashes an extent if it has to.
    fn vacate<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &Region<P>,
        spare: Option<Place>,
    ) -> Result<Option<Place>> {
        for _ in 0..WINDOWS {
            if self.vacant.is_some() {
                break;
            }
            let number = usize::from(self.turn) % WINDOWS;
            self.turn = self.turn.wrapping_add(1);
            let window = self.all().get(number);
            let Some(&(place, start)) = window.filter(|window| Some(window.0) != spare) else {
                continue;
            };
            let mut slot = index.seek(start)?;
            // The extent is gone if it was tiny, and has been moved.
            if let Some(extent) = slot.current().filter(|extent| extent.place() == place) {
                let bytes = region.bytes(place, extent.len()).ok_or(Error::Broken)?;
                extent.set_store(Store::Hashed(Fingerprint::of(self.key()?, bytes)));
            }
            self.vacant = Some(number as u8);
        }
        Ok(self.vacant())
    }

    /// Reads the hashed `extent` again into a window other than `spare`, and keeps it there.
    ///
    /// Returns `false` after a fault or without a window. If the bytes are not the same, the
    /// extent is lost.
    pub(crate) fn load<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &mut Region<P>,
        user: P::User<'_>,
        extent: &Extent,
        spare: Option<Place>,
    ) -> Result<bool> {
        let Some(place) = self.vacate(index, region, spare)? else {
            return Ok(false);
        };
        let read = region.read(place, extent.len(), user, extent.start());
        let (bytes, arrived) = read.ok_or(Error::Broken)?;
        if arrived < extent.len() {
            return Ok(false);
        }
        let mut slot = index.seek(extent.start())?;
        if extent.store() != Store::Hashed(Fingerprint::of(self.key()?, bytes)) {
            slot.set_store(Store::Lost)?;
            return Err(Error::Changed);
        }
        // INVARIANT: The window learns of the extent.
        self.occupy(place, extent.start());
        slot.set_store(Store::Kept(place)).map(|()| true)
    }
}
