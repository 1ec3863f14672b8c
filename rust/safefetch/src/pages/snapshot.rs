// SPDX-License-Identifier: GPL-2.0

//! Snapshots: user pages that are frozen, so that they can stand in for a copy of their bytes.
//!
//! The index still says which bytes of a snapshot have been fetched. It may reach ahead of the
//! fetch that takes it, so that a sink which reads a page at a time pays for one flush of the TLB.
//! Such a page is used only if it is still the one that the program has mapped, so what has not
//! been fetched is always live.

use crate::{
    budget::{Budget, Purpose},
    cache::{write::patch, Cache},
    defrag::{self, Join},
    delivery::Delivery,
    index::extent::{Extent, Store},
    prelude::*,
    region::{place::Place, table::Table},
};

/// The bytes that one page table maps. A snapshot lies within one, so it needs one lock.
pub const SNAPSHOT_SPAN: usize = PAGE_SIZE / 8 * PAGE_SIZE;

/// The bits of an address that lie within a page table.
const IN_TABLE: u64 = SNAPSHOT_SPAN as u64 - 1;

/// The number of the first snapshot's buffer.
pub(crate) const BASE: usize = 1 << 29;

/// A scope gives up after this many fruitless attempts in a row. Each takes locks, and stops
/// devices.
const ATTEMPTS: u8 = 32;

/// How far the first snapshot of a segment reaches ahead: the least for which a flush pays.
const FIRST_AHEAD: usize = 16 * PAGE_SIZE;

/// What snapshots leave to the fingerprints of data that is too large for them.
const SLACK: usize = 64 << 10;

/// Returns the size of the smallest fetch or segment that is frozen.
pub(super) fn least(config: &Config) -> usize {
    match config.is_set(Param::Snapshot) {
        true => config.get(Param::SnapshotMin),
        false => usize::MAX,
    }
}

/// What became of the last attempt to freeze pages.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// It made the snapshot with this number.
    Froze(u16),
    /// This many in a row have frozen nothing.
    Failed(u8),
}

/// The snapshots of a scope, and what it knows of where more are worth taking.
pub(crate) struct Snapshots<P: Platform> {
    frozen: Table<P, P::Frozen, 0>,
    /// The bytes for which they stand in, and those that they have set aside.
    bytes: u32,
    /// The iterator segment that is being read, if it is large enough.
    segment: Span,
    /// The pages of the last attempt, which is not repeated.
    tried: Span,
    last: Attempt,
    /// The bytes that were last left to be recorded in another way.
    declined: Span,
}

impl<P: Platform> Snapshots<P> {
    pub(super) const NONE: Self = Self {
        frozen: Table::EMPTY,
        bytes: 0,
        segment: Span::new(0, 0),
        tried: Span::new(0, 0),
        last: Attempt::Failed(0),
        declined: Span::new(0, 0),
    };

    /// Notes that iterator data is about to be fetched from `segment`.
    pub(crate) fn expect(&mut self, config: &Config, segment: Span) {
        if segment.len() >= least(config) {
            self.segment = segment;
        }
    }

    fn is_in_segment(&self, delivery: &Delivery<'_, P>) -> bool {
        delivery.class == Class::Iter && self.segment.contains(delivery.addr())
    }

    /// See [`Pages::leaves`](crate::cache::seams::Pages::leaves). A scan may have only one byte.
    #[inline(always)]
    pub(super) fn leaves(&self, config: &Config, delivery: &Delivery<'_, P>, len: usize) -> usize {
        let size = match delivery.kind.is_scan() {
            true => 1,
            false => delivery.done().wrapping_add(delivery.to.left()),
        };
        if size < least(config) && !self.is_in_segment(delivery) {
            len
        } else if self.declined.contains(delivery.addr()) {
            len.min(delivery.left_before(self.declined.end))
        } else {
            0
        }
    }

    /// See [`Pages::record`](crate::cache::seams::Pages::record).
    pub(super) fn record(
        &mut self,
        cache: &mut Cache<P>,
        delivery: &mut Delivery<'_, P>,
        gap: usize,
    ) -> Result {
        let (addr, scan) = (delivery.addr(), delivery.kind.is_scan());
        let most = if scan {
            rest_of_page(addr as usize)
        } else {
            usize::MAX
        };
        let mut ahead = Span::at(addr, delivery.left().min(most));
        if self.is_in_segment(delivery) {
            // The sink may stop at any time, so look only as far ahead as it has come.
            let come = Span::new(self.segment.start, addr).len().max(FIRST_AHEAD);
            let far = Span::at(addr, come).end.min(self.segment.end);
            ahead.end = ahead.end.max(far);
        }
        let Some((place, len)) = self.cover(&mut cache.budget, delivery.class, ahead, gap) else {
            return Ok(());
        };
        let delivered = self.deliver(delivery, place, len);
        let done = delivery.addr().wrapping_sub(addr) as usize;
        let slot = cache.index.seek(addr)?;
        let piece = defrag::piece(&slot, place, done, delivery.tag);
        defrag::record(slot, piece, Join::Previous).and(delivered)
    }

    /// Delivers the `len` frozen bytes at `place`, or for a scan the first of them.
    fn deliver(&self, delivery: &mut Delivery<'_, P>, place: Place, len: usize) -> Result {
        if delivery.kind.is_scan() {
            let mut scratch = Scratch::<SCRATCH>::new();
            let piece = scratch.first(len);
            let read = self.read(place, piece).ok_or(Error::Broken)?;
            return read.map(|()| _ = delivery.put(piece, 0));
        }
        let frozen = self.get(place).ok_or(Error::Broken)?;
        let (mut offset, end) = (place.offset(), place.offset().wrapping_add(len));
        while offset < end {
            let part = rest_of_page(offset).min(end.wrapping_sub(offset));
            if !frozen.deliver(offset, part, &mut delivery.to) {
                return Err(Error::Poisoned);
            }
            offset = offset.wrapping_add(delivery.advance(part, part));
        }
        Ok(())
    }

    /// Returns where and how many of the `gap` bytes at the start of `ahead` are frozen, or
    /// declines some.
    fn cover(
        &mut self,
        budget: &mut Budget<P>,
        class: Class,
        ahead: Span,
        gap: usize,
    ) -> Option<(Place, usize)> {
        let fresh = !self.tried.contains(ahead.start);
        if fresh && self.take(budget, class, ahead).is_err() {
            P::count(Counter::DeclinedNoRoom);
            // Freezing more only to thaw it would cost a flush each time.
            self.last = Attempt::Failed(ATTEMPTS);
        }
        if self.last == Attempt::Failed(ATTEMPTS) {
            self.tried = Span::ALL;
        }
        let reach = ahead.common(self.tried).len();
        let Attempt::Froze(number) = self.last else {
            // A sink's page can be pinned only if it is filled in one go.
            self.declined = Span::at(ahead.start, gap.min(reach.max(PAGE_SIZE)));
            return None;
        };
        let offset = ahead.start.wrapping_sub(self.tried.start) as usize;
        let place = Place::start_of(BASE.wrapping_add(number as usize)).plus(offset);
        let (frozen, gap) = (self.get(place), gap.min(reach));
        let has = |page| frozen.is_some_and(|frozen| frozen.has(page));
        let usable = |page| has(page) && (fresh || frozen.is_some_and(|f| f.is_mapped(page)));
        let mut len = 0;
        while len < gap && usable(offset.wrapping_add(len) / PAGE_SIZE) {
            len = len.wrapping_add(rest_of_page(offset.wrapping_add(len)));
        }
        if len == 0 {
            if has(offset / PAGE_SIZE) {
                P::count(Counter::DeclinedChanged);
            }
            self.declined = Span::at(ahead.start, gap.min(rest_of_page(offset)));
        }
        (len != 0).then_some((place, len.min(gap)))
    }

    /// Freezes what it can of the start of `ahead`, and fails if there is no room for that.
    fn take(&mut self, budget: &mut Budget<P>, class: Class, ahead: Span) -> Result {
        // Control data is refused when its budget is spent, so whole pages must not count there.
        let payer = if class == Class::Control {
            Class::Bulk
        } else {
            class
        };
        let len = self.plan(budget, payer, ahead.len()).checked_sub(1);
        let last = (ahead.start).wrapping_add(len.ok_or(Error::Budget(payer))? as u64);
        let last = last.min(ahead.start | IN_TABLE) | IN_PAGE;
        self.tried = Span::new(ahead.start & !IN_PAGE, last.saturating_add(1));
        self.last = match self.last {
            Attempt::Failed(count) => Attempt::Failed(count.saturating_add(1)),
            Attempt::Froze(_) => Attempt::Failed(1),
        };
        let count = (last.wrapping_sub(self.tried.start) as usize / PAGE_SIZE).wrapping_add(1);
        if let Some((frozen, held)) = P::Frozen::new(self.tried.start, count) {
            // The table must not take what a copy would need in place of the snapshot.
            if held > budget.left(payer) {
                return Err(Error::Budget(payer));
            }
            self.frozen.reserve(budget, payer)?;
            budget.spend(payer, Purpose::Snapshots, held, |_| Some(()))?;
            self.account(
                budget,
                Span::new(ahead.start, self.tried.end).len().min(held),
            );
            let number = self.frozen.push(frozen)?.try_into();
            self.last = Attempt::Froze(number.map_err(|_| Error::Memory)?);
            P::count(Counter::Snapshot);
        }
        Ok(())
    }

    /// Returns how many of `len` bytes may be frozen. If that is not all, sets some room aside.
    ///
    /// Snapshots and copies together may take twice the budget for copies.
    fn plan(&mut self, budget: &mut Budget<P>, class: Class, len: usize) -> usize {
        let (mut left, limit) = (budget.left(class), budget.config.get(Param::CopyBudget));
        if !budget.config.is_set(Param::Strict) {
            let kept = budget.copies.saturating_add(limit.min(self.bytes as usize));
            left = left.min(limit.saturating_mul(2).saturating_sub(kept));
        }
        if len <= left {
            return len;
        }
        self.account(budget, left.min(SLACK));
        left.saturating_sub(SLACK)
    }

    /// Notes `len` more bytes. Those beyond one budget for copies count as copies.
    fn account(&mut self, budget: &mut Budget<P>, len: usize) {
        let free = budget
            .config
            .get(Param::CopyBudget)
            .saturating_sub(self.bytes as usize);
        self.bytes = self.bytes.saturating_add(len as u32);
        budget.copies = budget.copies.saturating_add(len.saturating_sub(free));
    }

    fn get(&self, place: Place) -> Option<&P::Frozen> {
        self.frozen.get(place.buffer().wrapping_sub(BASE))
    }

    /// Fills `into` from `place`, if that is in a snapshot. A page that is lost is
    /// [`Error::Memory`].
    pub(super) fn read(&self, place: Place, into: &mut [u8]) -> Option<Result> {
        let frozen = self.get(place)?;
        Some(match frozen.has(place.offset() / PAGE_SIZE) {
            true => frozen
                .read(place.offset(), into)
                .then_some(())
                .ok_or(Error::Poisoned),
            false => Err(Error::Memory),
        })
    }

    /// Applies a write to private copies of the pages of `extent`, if that is in a snapshot.
    ///
    /// The charge for each page pays for its copy.
    pub(super) fn write(
        &mut self,
        extent: &Extent,
        addr: u64,
        source: &impl Source,
    ) -> Option<Store> {
        let frozen = self
            .frozen
            .get_mut(extent.place().buffer().wrapping_sub(BASE))?;
        let mut span = extent.span().common(Span::at(addr, source.written()));
        let mut scratch = Scratch::<SCRATCH>::new();
        while span.len() != 0 {
            let offset = extent.tail::<P>(span.start).0.offset();
            let piece = scratch.first(span.len().min(rest_of_page(offset)));
            patch(piece, span.start, addr, source);
            frozen.write(offset, piece);
            span.start = span.start.wrapping_add(piece.len() as u64);
        }
        Some(extent.store())
    }
}
