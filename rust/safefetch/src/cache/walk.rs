// SPDX-License-Identifier: GPL-2.0

//! The walk: any fetch, as a series of steps over the extents and gaps that its addresses meet.
//!
//! A gap is reserved, then read, then committed. The caller's bytes come from that same read. No byte
//! is read twice, and the walk ends at the first fault. A step never allocates. It says what it lacks
//! before it touches user memory, and is taken again once that has been provided.

use super::{
    seams::{Observer, Pages},
    Cache,
};
use crate::{
    defrag::{self, Cells, Join},
    delivery::{prevented, Delivery},
    index::{
        extent::{Extent, Found, Store},
        run::Slot,
    },
    prelude::*,
    region::{place::Place, Next, Region},
    window::Windows,
};

/// What a walk does with bytes that are not cached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Policy {
    Record,
    /// Records them, but takes no step that would leave some of a fetch of plain bytes undone.
    AllOrNothing,
    /// Passes them on, under the opt-out for single reads.
    Pass,
}

/// What became of a step.
pub(crate) enum Step {
    Taken,
    /// It would not end the fetch, as [`Policy::AllOrNothing`] asks.
    Declined,
    /// It needs a new buffer for this many bytes.
    NeedsBuffer(usize),
    /// It needs a window for these bytes.
    NeedsWindow(Span),
    /// It needs room in the index.
    NeedsSlot,
    /// It needs the bytes of this extent, which the region does not have.
    NeedsBytes(Extent),
    /// The [`Pages`] have claimed a gap of this many bytes.
    NeedsPages(usize),
}

/// One fetch on its way through a cache.
pub(crate) struct Walk<'a, 'b, P: Platform, X, O> {
    pub(crate) delivery: &'a mut Delivery<'b, P>,
    pub(crate) policy: Policy,
    /// Where another cache takes over.
    pub(crate) until: u64,
    pub(crate) pages: &'a mut X,
    pub(crate) observer: &'a mut O,
}

impl<P: Platform, X: Pages<P>, O: Observer<P>> Walk<'_, '_, P, X, O> {
    /// Does what is left of the fetch, as far as this cache serves it.
    #[inline(always)]
    pub(crate) fn run(mut self, cache: &mut Cache<P>) -> Result {
        while self.delivery.left() != 0 && self.delivery.addr() < self.until {
            let step = self.step(cache)?;
            self.provide(cache, step)?;
        }
        Ok(())
    }

    /// Delivers the next piece of a fetch that has not ended, or says what that needs.
    #[inline(always)]
    pub(crate) fn step(&mut self, cache: &mut Cache<P>) -> Result<Step> {
        let addr = self.delivery.addr();
        let slot = cache.index.seek(addr)?;
        let gap_end = match slot.found()? {
            Found::Extent(extent) => return self.replay(slot, &mut cache.region, extent),
            Found::Gap(end) => end,
        };
        let gap = self.delivery.left_before(gap_end.min(self.until));
        if self.policy == Policy::Pass {
            return self.pass(gap);
        }
        let (gap, known) = match self.observer.supply(self.delivery, gap)? {
            (0, _) => return Ok(Step::Taken),
            (gap, None) => match self.pages.leaves(&cache.budget.config, self.delivery, gap) {
                0 if slot.is_full() => return Ok(Step::NeedsSlot),
                0 => return Ok(Step::NeedsPages(gap)),
                gap => (gap, None),
            },
            supplied => supplied,
        };
        let least = match self.policy {
            Policy::AllOrNothing if !self.delivery.kind.is_scan() => self.delivery.left(),
            _ => 0,
        };
        let storage = (&mut cache.region, &mut cache.cells, &mut cache.windows);
        record_gap(self.delivery, slot, storage, (least, gap), known)
    }

    #[inline(always)]
    fn replay(&mut self, slot: Slot<'_>, region: &mut Region<P>, extent: Extent) -> Result<Step> {
        let (addr, is_first_piece) = (self.delivery.addr(), self.delivery.done() == 0);
        let (place, len) = extent.tail::<P>(addr);
        if self.policy == Policy::AllOrNothing && len < self.delivery.left() {
            return Ok(Step::Declined);
        }
        let Some(bytes) = region.bytes(place, len) else {
            return Ok(Step::NeedsBytes(extent));
        };
        let bytes = self.delivery.replay(bytes);
        self.observer.met(self.delivery, &extent, addr, Some(bytes));
        if !is_first_piece && bytes.len() == extent.len() {
            defrag::absorb(slot, region, self.delivery.class)?;
        }
        Ok(Step::Taken)
    }

    #[inline(always)]
    fn pass(&mut self, gap: usize) -> Result<Step> {
        if self.observer.pass(self.delivery, gap)? {
            self.delivery.count_once(Counter::SkippedOnce);
        }
        Ok(Step::Taken)
    }

    /// Provides what `step` needs. A failure refuses the fetch.
    #[inline(always)]
    fn provide(&mut self, cache: &mut Cache<P>, step: Step) -> Result {
        let (addr, class) = (self.delivery.addr(), self.delivery.class);
        match step {
            Step::Taken | Step::Declined => Ok(()),
            Step::NeedsBuffer(len) => match cache.region.grow(&mut cache.budget, class, len) {
                Err(why) if why != Error::Broken && !cache.config().is_set(Param::Strict) => {
                    cache.region.deny(class, why);
                    Ok(())
                }
                grown => grown,
            },
            Step::NeedsWindow(span) => provide_window(cache, class, span),
            Step::NeedsSlot => cache.index.make_room(&mut cache.budget, class, addr),
            Step::NeedsBytes(extent) => self.bring_back(cache, &extent),
            Step::NeedsPages(gap) => self.pages.record(cache, self.delivery, gap),
        }
    }

    /// Replays some of an extent that lies in the pages, or loads one that is hashed.
    #[inline(always)]
    fn bring_back(&mut self, cache: &mut Cache<P>, extent: &Extent) -> Result {
        let (addr, user) = (self.delivery.addr(), self.delivery.to.user());
        match extent.store() {
            Store::Lost => return Err(Error::Changed),
            Store::Hashed(_) => provide_window(cache, self.delivery.class, extent.span())?,
            Store::Kept(_) => {
                let (place, len) = extent.tail::<P>(addr);
                return self
                    .pages
                    .lend(place, len.min(self.delivery.left()), |bytes| {
                        let bytes = self.delivery.replay(bytes);
                        self.observer.met(self.delivery, extent, addr, Some(bytes));
                    });
            }
        }
        let loaded = (cache.windows).load(&mut cache.index, &mut cache.region, user, extent, None);
        if loaded == Err(Error::Changed) {
            prevented::<P>(extent.span(), &mut self.delivery.touch);
            self.observer.met(self.delivery, extent, addr, None);
        }
        if !loaded? {
            self.delivery.stop();
        }
        Ok(())
    }
}

/// Has a window stand for `span`. It adds one if it can, and must if there is none.
fn provide_window<P: Platform>(cache: &mut Cache<P>, class: Class, span: Span) -> Result {
    let windows = &mut cache.windows;
    if windows.reserve(span).is_none() {
        let added = windows.add(&mut cache.region, &mut cache.budget, class);
        if windows.count() == 0 || added == Err(Error::Broken) {
            return added;
        }
    }
    (windows.cover(&mut cache.index, &cache.region, span, None)).map(drop)
}

/// Reserves, reads and commits at `least` some of a `gap`. Bytes that are `known` are not read.
#[inline(always)]
fn record_gap<P: Platform>(
    delivery: &mut Delivery<'_, P>,
    mut slot: Slot<'_>,
    (region, cells, windows): (&mut Region<P>, &mut Cells, &mut Windows),
    (least, gap): (usize, usize),
    known: Option<&[u8]>,
) -> Result<Step> {
    let (addr, class, tag) = (delivery.addr(), delivery.class, delivery.tag);
    let wanted = delivery.step(gap);
    let next = region.reserve(class, wanted);
    let (mut place, len) = match next {
        Next::At(place, room) => (place, wanted.min(room as usize)),
        Next::New => return Ok(Step::NeedsBuffer(wanted)),
        // An extent stays within a page, so that loading it touches no other.
        Next::Denied(_) => match Span::at(addr, wanted.min(rest_of_page(addr as usize))) {
            // Only the general path sees to fingerprints.
            _ if least != 0 => return Ok(Step::Declined),
            span => match windows.reserve(span) {
                Some(place) => (place, span.len()),
                None => return Ok(Step::NeedsWindow(span)),
            },
        },
    };
    let (piece, mut join, mut in_cell) =
        (defrag::piece(&slot, place, len, tag), Join::Previous, false);
    if let Next::Denied(_) = next {
        join = windows.join(&mut slot, &piece, delivery.kind, delivery.done());
    } else if len <= RUN_MAX && !defrag::continues(&mut slot, &piece) && !delivery.kind.is_scan() {
        match cells.place(&mut slot, region, class, len) {
            Some(Next::At(cell, _)) => (place, join, in_cell) = (cell, Join::Either, true),
            Some(Next::New) => return Ok(Step::NeedsBuffer(CELL)),
            _ => {}
        }
    }
    if len < least {
        return Ok(Step::Declined);
    }
    let piece = defrag::piece(&slot, place, len, tag);
    if !defrag::has_room(&mut slot, &piece, join) {
        return Ok(Step::NeedsSlot);
    }

    let count = read(delivery, region, place, len, known).ok_or(Error::Broken)?;
    match next {
        _ if count == 0 => return Ok(Step::Taken),
        Next::Denied(Error::Budget(_)) => delivery.count_once(Counter::StreamedBudget),
        Next::Denied(_) => delivery.count_once(Counter::StreamedNomem),
        _ => {
            if !in_cell {
                region.commit(class, place, count);
            }
            if class == Class::Iter {
                delivery.count_once(Counter::Copied);
            }
        }
    }
    let piece = defrag::piece(&slot, place, count, tag);
    defrag::record(slot, piece, join).map(|()| Step::Taken)
}

/// Fills the `len` bytes at `place`, delivers what is wanted of them, and returns how many that is.
#[inline(always)]
fn read<P: Platform>(
    delivery: &mut Delivery<'_, P>,
    region: &mut Region<P>,
    place: Place,
    len: usize,
    known: Option<&[u8]>,
) -> Option<usize> {
    if let Some(bytes) = known {
        let bytes = delivery.touch(prefix(bytes, len));
        P::copy(region.space(place, bytes.len())?, bytes);
        return Some(delivery.put(bytes, 0));
    }
    if delivery.kind == Kind::String && len % WORD == 0 {
        return Some(delivery.read_string(region.space(place, len)?));
    }
    let (space, arrived) = region.read(place, len, delivery.to.user(), delivery.addr())?;
    Some(delivery.put_read(space, arrived))
}
