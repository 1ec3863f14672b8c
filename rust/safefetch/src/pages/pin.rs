// SPDX-License-Identifier: GPL-2.0

//! Pins: a reference to the page that a fetch has filled stands in for a copy of it.

use crate::{
    budget::Purpose,
    cache::{write::patch, Cache},
    delivery::{Delivery, Promise},
    hash::Fingerprint,
    index::extent::{Extent, Store},
    prelude::*,
    region::{place::Place, table::Table, Next},
};

/// The number of the first pin's buffer.
pub(crate) const BASE: usize = 1 << 28;

/// Claims a gap of `len` bytes, by returning zero, if it is all of a page that may be pinned.
#[inline(always)]
pub(super) fn leaves<P: Platform>(
    config: &Config,
    delivery: &Delivery<'_, P>,
    len: usize,
) -> usize {
    let wanted = |segment| config.is_set(Param::Pin) && segment >= config.get(Param::PinMin);
    match delivery.pinnable {
        Some((_, segment)) if len == PAGE_SIZE && wanted(segment) => 0,
        _ => len,
    }
}

pub(super) struct Pins<P: Platform> {
    pages: Table<P, P::Pinned, 1>,
    /// The identity of the allocation behind the newest pin, or zero.
    last_backing: usize,
}

impl<P: Platform> Pins<P> {
    pub(super) const NONE: Self = Self {
        pages: Table::EMPTY,
        last_backing: 0,
    };

    fn get(&self, place: Place) -> Option<&P::Pinned> {
        self.pages.get(place.buffer().wrapping_sub(BASE))
    }

    /// Records a fetch of one uncached page by keeping its destination, or leaves it to be copied.
    pub(super) fn record(
        &mut self,
        cache: &mut Cache<P>,
        delivery: &mut Delivery<'_, P>,
        promise: Promise<'_, P>,
    ) -> Result {
        let Cache {
            index,
            region,
            windows,
            budget,
            ..
        } = cache;
        if let Next::Denied(_) = region.reserve(Class::Iter, PAGE_SIZE) {
            return Ok(());
        }
        // A write leaves only a fingerprint of a pinned page. The next has to load that at both of
        // its ends, and cannot allocate the windows.
        while windows.count() < 2 {
            if windows.add(region, budget, Class::Iter).is_err() {
                return Ok(());
            }
        }
        // A pin keeps its whole allocation alive, and the pages of one come in a row.
        let admit = |backing, size| {
            let mut admitted = self.pages.reserve(budget, Class::Iter);
            if admitted.is_ok() && backing != self.last_backing {
                admitted = budget.spend(Class::Iter, Purpose::Copies, size, |_| Some(()));
            }
            admitted.map(|()| self.last_backing = backing).is_ok()
        };
        let addr = delivery.addr();
        let (len, store) = match P::Pinned::new(&mut delivery.to, promise, addr, admit) {
            None => return Ok(()),
            Some(Ok(page)) => {
                P::count(Counter::Pinned);
                let number = self.pages.push(page)?.wrapping_add(BASE);
                (PAGE_SIZE, Store::Kept(Place::start_of(number)))
            }
            // The sink may reuse a page that it could not fill, and the fault ends its call.
            Some(Err(arrived)) => (arrived, Store::Lost),
        };
        match delivery.advance(len, PAGE_SIZE) {
            0 => Ok(()),
            _ => index
                .seek(addr)?
                .insert(Extent::new(addr, len, store, delivery.tag)),
        }
    }

    /// Fills `into` from `place`, if that is in a pin.
    pub(super) fn read(&self, place: Place, into: &mut [u8]) -> Option<Result> {
        let whole = self.get(place)?.read(place.offset(), into);
        Some(whole.then_some(()).ok_or(Error::Poisoned))
    }

    /// Turns `extent` into a fingerprint of its bytes after a write, if it is a pin.
    ///
    /// The page belongs to its sink, and must not change.
    pub(super) fn write(
        &self,
        extent: &Extent,
        addr: u64,
        source: &impl Source,
        key: &Key,
    ) -> Option<Store> {
        let (page, mut whole) = (self.get(extent.place())?, true);
        let fingerprint = Fingerprint::of_pieces(key, extent.len(), |offset, piece| {
            whole &= page.read(offset, piece);
            patch(
                piece,
                extent.start().wrapping_add(offset as u64),
                addr,
                source,
            );
        });
        P::count(Counter::PinEnded);
        Some(if whole {
            Store::Hashed(fingerprint)
        } else {
            Store::Lost
        })
    }
}
