// SPDX-License-Identifier: GPL-2.0

//! Where a tracer keeps the bytes that it has read ahead of the call.

use crate::{
    cache::write::patch,
    defrag::{self, Join},
    delivery::Delivery,
    index::{extent::Found, run::Run},
    prelude::*,
    region::place::Place,
};

/// The bytes that one room can keep.
pub const PEEK_ROOM: usize = 6144;

/// The extents that those can be in: what fits in half a page.
pub const PEEK_EXTENTS: usize = 80;

/// What tracers have read at an address.
pub(super) enum Peeked<'a> {
    Bytes {
        bytes: &'a [u8],
        tag: u32,
    },
    /// Nothing, for this many bytes.
    Nothing(usize),
}

/// A small cache of a fixed size, which a tracer can use in any context.
///
/// # Invariants
///
/// `extents` are in order, and no user byte lies at or after `used`.
pub(super) struct Room<P: Platform> {
    used: usize,
    extents: Run<PEEK_EXTENTS>,
    bytes: Option<P::Buffer>,
}

impl<P: Platform> Room<P> {
    pub(super) const EMPTY: Self = Self {
        used: 0,
        extents: Run::EMPTY,
        bytes: None,
    };

    /// Returns what is here of the `most` bytes at `addr`.
    pub(super) fn find(&self, addr: u64, most: usize) -> Result<Peeked<'_>> {
        let extent = match self.extents.meet(Span::at(addr, 1)) {
            Found::Gap(end) => return Ok(Peeked::Nothing(most.min(Span::new(addr, end).len()))),
            Found::Extent(extent) => extent,
        };
        let (place, len) = extent.tail::<P>(addr);
        let bytes = self
            .bytes
            .as_ref()
            .and_then(|all| all.get(place.offset()..));
        let (bytes, tag) = (
            prefix(bytes.ok_or(Error::Broken)?, len.min(most)),
            extent.tag(),
        );
        Ok(Peeked::Bytes { bytes, tag })
    }

    /// Delivers and keeps some of a gap of `len` bytes, and returns whether there was room.
    pub(super) fn record(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
        tag: u32,
    ) -> Result<bool> {
        let (addr, place) = (delivery.addr(), Place(self.used as u64));
        let mut slot = self.extents.seek(addr, PEEK_EXTENTS);
        let end = PEEK_ROOM.min(self.used.saturating_add(delivery.step(len)));
        let mut piece = defrag::piece(&slot, place, 0, tag);
        if end == self.used || !defrag::has_room(&mut slot, &piece, Join::Previous) {
            return Ok(false);
        }
        if self.bytes.is_none() {
            self.bytes = P::buffer(Need::Essential, PEEK_ROOM);
        }
        let Some(bytes) = &mut self.bytes else {
            return Ok(false);
        };
        P::append_zeros(bytes, end.saturating_sub(bytes.len()));
        let space = bytes.get_mut(self.used..end).ok_or(Error::Broken)?;
        let arrived = P::read(delivery.to.user(), addr, space);
        piece.set_len(delivery.put_read(space, arrived));
        self.used = self.used.wrapping_add(piece.len());
        defrag::record(slot, piece, Join::Previous).map(|()| true)
    }

    /// Applies the call's own write of `source` at `addr`.
    pub(super) fn write(&mut self, addr: u64, source: &impl Source) {
        let span = Span::at(addr, source.written());
        let extents = self.extents.extents().iter();
        for extent in extents.filter(|extent| extent.span().overlaps(span)) {
            let bytes = self
                .bytes
                .as_mut()
                .and_then(|all| all.get_mut(extent.place().offset()..));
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
