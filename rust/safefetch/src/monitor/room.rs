// SPDX-License-Identifier: GPL-2.0

//! Where a tracer keeps the bytes that it has read ahead of the call.

use crate::{
    cache::write::patch,
    defrag,
    delivery::Delivery,
    index::{extent::Found, run::Run},
    prelude::*,
    region::place::Place,
};

/// The bytes that one room can keep.
pub const PEEK_ROOM: usize = 6144;

/// The extents that those can be in. With the bytes, they fill two pages.
pub const PEEK_EXTENTS: usize = 80;

/// What tracers have read at an address.
pub(super) enum Peeked<'a> {
    /// `firm` says that a tracer that sleeps has read them.
    Bytes { bytes: &'a [u8], firm: bool },
    /// Nothing, for this many bytes.
    Nothing(usize),
}

/// A cache that never allocates, so that a tracer can use it in any context.
///
/// # Invariants
///
/// `extents` are in order, and no user byte lies at or after `used`. The tag of an extent says
/// whether it is firm.
pub(super) struct Room {
    used: usize,
    extents: Run<PEEK_EXTENTS>,
    bytes: [u8; PEEK_ROOM],
}

impl Room {
    pub(super) const EMPTY: Self = Self {
        used: 0,
        extents: Run::EMPTY,
        bytes: [0; PEEK_ROOM],
    };

    pub(super) fn wipe(&mut self) {
        self.extents.clear();
        self.bytes.get_mut(..self.used).unwrap_or_default().fill(0);
        self.used = 0;
    }

    pub(super) fn is_full(&self) -> bool {
        self.used == PEEK_ROOM || self.extents.extents().len() == PEEK_EXTENTS
    }

    /// Returns what is here of the `most` bytes at `addr`.
    pub(super) fn find<P: Platform>(&self, addr: u64, most: usize) -> Result<Peeked<'_>> {
        let extent = match self.extents.meet(Span::at(addr, 1)) {
            Found::Gap(end) => return Ok(Peeked::Nothing(most.min(Span::new(addr, end).len()))),
            Found::Extent(extent) => extent,
        };
        let (place, len) = extent.tail::<P>(addr);
        let bytes = self.bytes.get(place.offset()..).ok_or(Error::Broken)?;
        let (bytes, firm) = (prefix(bytes, len.min(most)), extent.tag() != 0);
        Ok(Peeked::Bytes { bytes, firm })
    }

    /// Delivers and keeps some of a gap of `len` bytes, and returns whether there was room.
    pub(super) fn record<P: Platform>(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
        firm: bool,
    ) -> Result<bool> {
        let (addr, place) = (delivery.addr(), Place(self.used as u64));
        let mut slot = self.extents.seek(addr, PEEK_EXTENTS);
        let end = PEEK_ROOM.min(self.used.saturating_add(delivery.step(len)));
        let space = self.bytes.get_mut(self.used..end).ok_or(Error::Broken)?;
        if space.is_empty() || !defrag::has_room(&mut slot, place, firm.into()) {
            return Ok(false);
        }
        let arrived = P::read(delivery.to.user(), addr, space);
        let count = delivery.put_read(space, arrived);
        self.used = self.used.wrapping_add(count);
        defrag::record(slot, place, count, firm.into()).map(|()| true)
    }

    /// Applies the call's own write of `source` at `addr`.
    pub(super) fn write(&mut self, addr: u64, source: &impl Source) {
        let span = Span::at(addr, source.written());
        for extent in self
            .extents
            .extents()
            .iter()
            .filter(|e| e.span().overlaps(span))
        {
            let bytes = self.bytes.get_mut(extent.place().offset()..);
            let bytes = bytes.and_then(|bytes| bytes.get_mut(..extent.len()));
            patch(bytes.unwrap_or_default(), extent.start(), addr, source);
        }
    }

    /// Forgets every extent that overlaps `span`.
    pub(super) fn forget(&mut self, span: Span) -> Result {
        while let Found::Extent(extent) = self.extents.meet(span) {
            self.extents.seek(extent.start(), PEEK_EXTENTS).remove()?;
        }
        Ok(())
    }
}
