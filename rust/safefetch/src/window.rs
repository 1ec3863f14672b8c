// SPDX-License-Identifier: GPL-2.0

//! Windows: where bytes go once a scope may copy no more.
//!
//! A *window* is a buffer that stands for one page of user memory. Its bytes are kept like any
//! others until the window is needed again. Only then are its extents *hashed*: a fingerprint takes
//! the place of each. A later fetch *loads* one: reads it into a window again, and goes on only if
//! the fingerprint is the same. So the bytes that are checked are the bytes that are delivered, and
//! a long run of small fetches costs one hash for each page.

use crate::{
    budget::{Budget, Purpose},
    defrag::{self, Join},
    hash::Fingerprint,
    index::{
        extent::{Extent, Store},
        run::Slot,
        RangeIndex,
    },
    prelude::*,
    region::{place::Place, Region},
};

/// # Invariants
///
/// Each extent that is kept in `buffer` lies at its offset from `base`, between `low` and `high`.
#[derive(Clone, Copy)]
struct Window {
    base: u64,
    buffer: u32,
    low: u16,
    high: u16,
}

impl Window {
    const fn empty(buffer: usize, base: u64) -> Self {
        Self {
            base,
            buffer: buffer as u32,
            low: u16::MAX,
            high: 0,
        }
    }

    /// Returns the place of `span`, if that is within the window, and notes that it is in use.
    #[inline(always)]
    fn take(&mut self, span: Span) -> Option<Place> {
        if !Span::at(self.base, PAGE_SIZE).covers(span) {
            return None;
        }
        let offset = span.start.wrapping_sub(self.base) as usize;
        self.low = self.low.min(offset as u16);
        self.high = self.high.max(offset.wrapping_add(span.len()) as u16);
        Some(Place::start_of(self.buffer as usize).plus(offset))
    }
}

const _: () = assert!(PAGE_SIZE <= u16::MAX as usize);

/// The windows of a scope.
///
/// # Invariants
///
/// `key` is set with the first window, and then stays. Getting it can take a lock, which a write
/// may not.
pub(crate) struct Windows {
    windows: [Window; WINDOWS],
    count: u8,
    /// The one to reuse next.
    turn: u8,
    /// How many fetches have been kept apart from a neighbour.
    apart: u16,
    key: Option<&'static Key>,
}

impl Windows {
    pub(crate) const NONE: Self = Self {
        windows: [Window::empty(0, u64::MAX); WINDOWS],
        count: 0,
        turn: 0,
        apart: 0,
        key: None,
    };

    /// Returns how many there are. Without one there can be no fingerprint.
    pub(crate) fn count(&self) -> usize {
        self.count.into()
    }

    pub(crate) fn key(&self) -> Result<&'static Key> {
        self.key.ok_or(Error::Broken)
    }

    /// Returns a place for `span`, if a window stands for all of it.
    #[inline]
    pub(crate) fn reserve(&mut self, span: Span) -> Option<Place> {
        self.windows.iter_mut().find_map(|window| window.take(span))
    }

    /// Returns which neighbours may share a fingerprint with `piece`, `done` bytes into a fetch.
    ///
    /// A change to one argument must not fail another, so only a segment or an array is joined up.
    #[inline]
    pub(crate) fn join(
        &mut self,
        slot: &mut Slot<'_>,
        piece: &Extent,
        kind: Kind,
        done: usize,
    ) -> Join {
        match kind {
            Kind::Iter if done == 0 => Join::Neither,
            Kind::Iter | Kind::IterRest => Join::Previous,
            _ if self.apart == APART => Join::Either,
            _ if done != 0 => Join::Previous,
            _ => {
                let adjoins = defrag::continues(slot, piece) || defrag::precedes(slot, piece);
                self.apart = self.apart.wrapping_add(adjoins.into());
                Join::Neither
            }
        }
    }

    /// Adds a window that stands for nothing, unless there are as many as there can be.
    pub(crate) fn add<P: Platform>(
        &mut self,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
        class: Class,
    ) -> Result {
        if let Some(unused) = self.windows.get_mut(usize::from(self.count)) {
            let place = region.add(budget, class, Purpose::Bookkeeping, PAGE_SIZE)?;
            self.key = Some(self.key.or_else(P::key).ok_or(Error::Memory)?);
            *unused = Window::empty(place.buffer(), u64::MAX);
            (self.turn, self.count) = (self.count, self.count.wrapping_add(1));
        }
        Ok(())
    }

    /// Returns a place for `span`, outside the window that has `spare`. It may hash another's
    /// extents.
    pub(crate) fn cover<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &Region<P>,
        span: Span,
        spare: Option<Place>,
    ) -> Result<Option<Place>> {
        if let Some(place) = self.reserve(span) {
            return Ok(Some(place));
        }
        for _ in 0..2 {
            let (key, number) = (self.key()?, self.turn.checked_rem(self.count));
            let number = number.ok_or(Error::Broken)?;
            self.turn = number.wrapping_add(1);
            let window = self.windows.get_mut(usize::from(number));
            let window = window.ok_or(Error::Broken)?;
            let buffer = window.buffer as usize;
            if spare.is_some_and(|spare| spare.buffer() == buffer) {
                continue;
            }
            let at = |offset: u16| window.base.saturating_add(offset.into());
            index.for_each(
                Span::new(at(window.low), at(window.high)),
                |mut slot, extent| {
                    if extent.place().buffer() != buffer {
                        return Ok(());
                    }
                    let bytes = region.bytes(extent.place(), extent.len());
                    slot.set_store(Store::Hashed(Fingerprint::of(
                        key,
                        bytes.ok_or(Error::Broken)?,
                    )))
                },
            )?;
            // Only the fingerprint of a pin reaches from one page into the next.
            let page = span.start & !IN_PAGE;
            let base = page.max(span.end.saturating_sub(PAGE_SIZE as u64));
            // INVARIANT: No extent is kept in the buffer.
            *window = Window::empty(buffer, base);
            return Ok(window.take(span));
        }
        Ok(None)
    }

    /// Reads the hashed `extent` again into a window other than that of `spare`, and keeps it
    /// there.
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
        let Some(place) = self.cover(index, region, extent.span(), spare)? else {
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
        slot.set_store(Store::Kept(place)).map(|()| true)
    }
}
