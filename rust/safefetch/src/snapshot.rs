// SPDX-License-Identifier: GPL-2.0

//! Snapshots: user pages that are frozen, so that they can stand in for a copy of their bytes.
//!
//! A snapshot is one more buffer of the region, and the index still says which of its bytes have
//! been fetched. It may reach ahead of the fetch that takes it, so that a sink which reads a page
//! at a time pays for one flush of the TLB. Such a page is used only if it is still the one that
//! the program has mapped, so what has not been fetched is always live.

use crate::{
    budget::Budget,
    delivery::Delivery,
    region::{Place, Region},
    spans::{rest_of_page, span, Span},
    Class, Counter, Error, Frozen, Need, Platform, Result, PAGE_SIZE,
};

/// The bytes that one page table maps. A snapshot lies within one, so it needs one lock.
pub const SNAPSHOT_SPAN: usize = PAGE_SIZE / 8 * PAGE_SIZE;

/// The bits of an address that lie within a page, and within a page table.
const IN_PAGE: u64 = PAGE_SIZE as u64 - 1;
const IN_TABLE: u64 = SNAPSHOT_SPAN as u64 - 1;

/// A scope gives up after this many fruitless attempts in a row. Each takes locks, and stops devices.
const ATTEMPTS: u8 = 32;

/// What a [`Snapshot`] takes beside its pages.
const SNAPSHOT_SIZE: usize = 512;

/// How much is copied out at a time of frozen bytes that have to be looked at.
const BOUNCE: usize = SNAPSHOT_SIZE - 64;

/// Frozen pages, and room to look at their bytes.
pub(crate) struct Snapshot<P: Platform> {
    pub(crate) pages: P::Frozen,
    bounce: [u8; BOUNCE],
}

/// How the start of a gap is to be recorded.
pub(crate) enum Cover {
    /// This many bytes are frozen at this place.
    Frozen(Place, usize),
    /// This many need another way.
    Open(usize),
}

/// What a scope knows of where snapshots are worth taking.
pub(crate) struct Snapshots {
    /// The iterator segment that is being read, if it is large enough.
    segment: Span,
    /// The pages of the last attempt, which is not repeated.
    tried: Span,
    /// Where those are if any were frozen, or else how many attempts in a row have frozen nothing.
    newest: core::result::Result<Place, u8>,
}

#[inline(always)]
fn holds(span: Span, addr: u64) -> bool {
    span.0 <= addr && addr < span.1
}

impl<P: Platform> Snapshot<P> {
    /// Returns the first of the `len` bytes at `offset`, or [`Error::Memory`] if they are lost.
    #[inline(never)]
    pub(crate) fn leading(&mut self, offset: usize, len: usize) -> Result<&[u8]> {
        (self.pages.has(offset / PAGE_SIZE).then_some(())).ok_or(Error::Memory)?;
        let len = len.min(rest_of_page(offset)).min(BOUNCE);
        let bytes = self.bounce.get_mut(..len).ok_or(Error::Broken)?;
        let whole = self.pages.read(offset, len, &mut (&mut *bytes).into(), 0);
        (whole.ok_or(Error::Broken)?.then_some(&*bytes)).ok_or(Error::Poisoned)
    }

    /// Delivers the `len` bytes from `offset` on, or for a scan the first of them.
    #[inline(never)]
    pub(crate) fn deliver(
        &mut self,
        mut offset: usize,
        len: usize,
        delivery: &mut Delivery<'_, P>,
    ) -> Result {
        if delivery.kind().is_scan() {
            return delivery.put(self.leading(offset, len)?).map(drop);
        }
        let end = offset.wrapping_add(len);
        while offset < end {
            let part = rest_of_page(offset).min(end.wrapping_sub(offset));
            delivery.put_frozen(&self.pages, offset, part)?;
            offset = offset.wrapping_add(part);
        }
        Ok(())
    }
}

impl Snapshots {
    pub(crate) const NONE: Self = Self {
        segment: (0, 0),
        tried: (0, 0),
        newest: Err(0),
    };

    /// Notes that iterator data is about to be fetched from a segment of `len` bytes at `addr`.
    pub(crate) fn expect(&mut self, addr: u64, len: usize, least: usize) {
        if len >= least {
            self.segment = span(addr, len);
        }
    }

    /// Returns whether `delivery` or its segment has `least` bytes. A scan may have only one.
    #[inline(always)]
    pub(crate) fn suit<P: Platform>(&self, delivery: &Delivery<'_, P>, least: usize) -> bool {
        match delivery.kind().is_scan() {
            true => least <= 1,
            false => least <= delivery.wanted() || self.segment_end(delivery) != 0,
        }
    }

    #[inline(always)]
    fn segment_end<P: Platform>(&self, delivery: &Delivery<'_, P>) -> u64 {
        match holds(self.segment, delivery.addr()) && delivery.kind().class(0) == Class::Iter {
            true => self.segment.1,
            false => 0,
        }
    }

    /// Returns the bytes that are worth freezing for `delivery`.
    pub(crate) fn ahead<P: Platform>(&self, delivery: &Delivery<'_, P>) -> Span {
        let (addr, left) = (delivery.addr(), delivery.left());
        match delivery.kind().is_scan() {
            true => span(addr, left.min(rest_of_page(addr as usize))),
            false => (addr, span(addr, left).1.max(self.segment_end(delivery))),
        }
    }

    /// Finds a way to record some of the `gap` bytes at the start of `ahead`.
    pub(crate) fn cover<P: Platform>(
        &mut self,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
        class: Class,
        ahead: Span,
        gap: usize,
    ) -> Result<Cover> {
        let fresh = !holds(self.tried, ahead.0);
        if fresh && self.take(region, budget, class, ahead).is_err() {
            P::count(Counter::DeclinedNoRoom);
            // Freezing more only to thaw it would cost a flush each time.
            self.newest = Err(ATTEMPTS);
        }
        if self.newest == Err(ATTEMPTS) {
            self.tried = (0, u64::MAX);
        }
        let reach = self.tried.1.min(ahead.1).wrapping_sub(ahead.0) as usize;
        let Ok(start) = self.newest else {
            // A sink's page can be pinned only if it is filled in one go.
            return Ok(Cover::Open(gap.min(reach.max(PAGE_SIZE))));
        };
        let gap = gap.min(reach);

        let frozen = &region.frozen(start).ok_or(Error::Broken)?.pages;
        let offset = ahead.0.wrapping_sub(self.tried.0) as usize;
        let (first, end) = (offset / PAGE_SIZE, offset.wrapping_add(gap));
        let last = end.wrapping_sub(1) / PAGE_SIZE;
        let mut next = first;
        while next <= last && frozen.has(next) && (fresh || frozen.is_mapped(next)) {
            next = next.wrapping_add(1);
        }
        if next == first && frozen.has(first) {
            P::count(Counter::DeclinedChanged);
        }
        Ok(
            match end.min(next.wrapping_mul(PAGE_SIZE)).saturating_sub(offset) {
                0 => Cover::Open(gap.min(rest_of_page(offset))),
                len => Cover::Frozen(start.plus(offset), len),
            },
        )
    }

    /// Freezes what it can of the start of `ahead`, and fails if there is no room for that.
    fn take<P: Platform>(
        &mut self,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
        class: Class,
        (addr, end): Span,
    ) -> Result {
        // Control data is refused when its budget is spent, so whole pages must not count there.
        let payer = match class {
            Class::Control => Class::Bulk,
            payload => payload,
        };
        let len = budget.plan_freeze(payer, end.wrapping_sub(addr) as usize);
        let last = addr.wrapping_add(len.checked_sub(1).ok_or(Error::Budget)? as u64);
        let last = last.min(addr | IN_TABLE) | IN_PAGE;
        let start = addr & !IN_PAGE;
        let count = (last.wrapping_sub(start) as usize / PAGE_SIZE).wrapping_add(1);

        self.tried = (start, last.saturating_add(1));
        self.newest = Err(self.newest.err().unwrap_or(0).saturating_add(1));
        if let Some((pages, held)) = P::freeze(start, count) {
            region.reserve_buffer(budget, class)?;
            let snapshot = P::boxed(Need::Optional, || Snapshot {
                pages,
                bounce: [0; BOUNCE],
            });
            let snapshot = snapshot.ok_or(Error::Memory)?;
            let len = self.tried.1.wrapping_sub(addr) as usize;
            budget.freeze(payer, len.min(held), held.saturating_add(SNAPSHOT_SIZE))?;
            self.newest = Ok(region.add_frozen(snapshot)?);
            P::count(Counter::Snapshot);
        }
        Ok(())
    }
}
