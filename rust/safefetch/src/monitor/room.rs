// SPDX-License-Identifier: GPL-2.0

//! Where a tracer keeps the bytes that it has read ahead of the call.

use super::Fixed;
use crate::{
    defrag::Defragmenter, delivery::Delivery, index::Run, region::Place, spans::Span, Error,
    Platform, Result, Source,
};

/// The bytes that tracers can have kept for one call.
pub const PEEK_ROOM: usize = 6144;

/// The extents that those can be in. With the bytes, they fill two pages.
pub const PEEK_EXTENTS: usize = 80;

/// A cache that never allocates, so that a tracer can use it in any context.
///
/// # Invariants
///
/// `extents` are in order and lie before `used`. No user byte lies at or after `soiled`. The tag of
/// an extent says whether it is firm.
pub(super) struct Room {
    used: usize,
    soiled: usize,
    extents: Run<PEEK_EXTENTS>,
    bytes: [u8; PEEK_ROOM],
}

impl Room {
    pub(super) const EMPTY: Self = Self {
        used: 0,
        soiled: 0,
        extents: Run::EMPTY,
        bytes: [0; PEEK_ROOM],
    };

    pub(super) fn wipe(&mut self) {
        self.extents.clear();
        self.bytes
            .get_mut(..self.soiled)
            .unwrap_or_default()
            .fill(0);
        (self.used, self.soiled) = (0, 0);
    }

    pub(super) fn is_full(&mut self) -> bool {
        self.used == PEEK_ROOM || self.extents.seek(0, PEEK_EXTENTS).is_full()
    }

    pub(super) fn overlaps(&self, (start, end): Span) -> bool {
        self.extents.any_overlap(start, end).is_some()
    }

    /// Returns what is here at `addr`, as far as `end`.
    pub(super) fn fixed<P: Platform>(&mut self, addr: u64, end: u64) -> Result<Fixed<'_>> {
        let slot = self.extents.seek(addr, PEEK_EXTENTS);
        let Some(extent) = slot.covering() else {
            return Ok(Fixed::Nothing(slot.gap_end()?.min(end)));
        };
        let (place, len) = extent.tail::<P>(addr);
        let len = len.min(end.wrapping_sub(addr) as usize);
        let bytes = self.bytes.get(place.offset()..).and_then(|b| b.get(..len));
        let (bytes, firm) = (bytes.ok_or(Error::Broken)?, extent.tag() != 0);
        Ok(Fixed::Peeked { bytes, firm })
    }

    /// Delivers and keeps some of a gap of `len` bytes, and returns whether there was room.
    pub(super) fn record<P: Platform>(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
        firm: bool,
    ) -> Result<bool> {
        let (addr, place) = (delivery.addr(), Place(self.used as u64));
        let mut defragmenter =
            Defragmenter::new(self.extents.seek(addr, PEEK_EXTENTS), firm.into());
        let end = PEEK_ROOM.min(self.used.saturating_add(delivery.step(len)));
        let space = self.bytes.get_mut(self.used..end).ok_or(Error::Broken)?;
        if space.is_empty() || !defragmenter.has_room(place) {
            return Ok(false);
        }
        self.soiled = self.soiled.max(end);
        let arrived = P::read(addr, space);
        let count = (delivery.put_read(space.get(..arrived).unwrap_or(space), space.len())?).len();
        self.used = self.used.wrapping_add(count);
        defragmenter.record(place, count).map(|()| true)
    }

    /// Applies the call's own write.
    pub(super) fn write<P: Platform>(
        &mut self,
        (start, end): Span,
        source: &impl Source,
    ) -> Result {
        let mut at = start;
        while at < end {
            let slot = self.extents.seek(at, PEEK_EXTENTS);
            let Some(extent) = slot.covering() else {
                at = slot.gap_end()?;
                continue;
            };
            let (place, len) = extent.tail::<P>(at);
            let bytes = self.bytes.get_mut(place.offset()..);
            let bytes = bytes.and_then(|b| b.get_mut(..len.min(end.wrapping_sub(at) as usize)));
            let offset = at.wrapping_sub(start) as usize;
            (bytes.and_then(|bytes| source.get(offset, bytes))).ok_or(Error::Broken)?;
            at = extent.end();
        }
        Ok(())
    }

    /// Forgets every extent that overlaps `start..end`.
    pub(super) fn forget(&mut self, (start, end): Span) -> Result {
        while let Some(extent) = self.extents.any_overlap(start, end) {
            let addr = extent.start();
            self.extents.seek(addr, PEEK_EXTENTS).remove()?;
        }
        Ok(())
    }
}
