// SPDX-License-Identifier: GPL-2.0

//! The walk: any fetch, as a series of steps over the extents and gaps that its addresses meet.
//!
//! A gap is reserved, then read, then committed. The caller's bytes come from that same read. No
//! byte is read twice, and the walk ends at the first fault. A step never allocates. It says what
//! it lacks before it touches user memory, and is taken again once that has been provided.

use super::{
    seams::{Observer, Pages},
    Cache,
};
use crate::{
    defrag::{self, Join},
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
    /// Passes them on, under the opt-out for single reads.
    Pass,
}

/// What became of a step.
enum Step {
    Taken,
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
        cache.close_runs(Span::at(self.delivery.addr(), self.delivery.left()))?;
        while self.delivery.left() != 0 && self.delivery.addr() < self.until {
            let step = self.step(cache)?;
            self.provide(cache, step)?;
        }
        Ok(())
    }

    /// Delivers the next piece of a fetch that has not ended, or says what that needs.
    #[inline(always)]
    fn step(&mut self, cache: &mut Cache<P>) -> Result<Step> {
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
        let storage = (&mut cache.region, &mut cache.windows);
        record_gap(self.delivery, slot, storage, gap, known)
    }

    #[inline(always)]
    fn replay(&mut self, slot: Slot<'_>, region: &mut Region<P>, extent: Extent) -> Result<Step> {
        let (addr, is_first_piece) = (self.delivery.addr(), self.delivery.done() == 0);
        let (place, len) = extent.tail::<P>(addr);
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
            Step::Taken => Ok(()),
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

/// Reserves, reads and commits some of a `gap`. Bytes that are `known` are not read.
#[inline(always)]
fn record_gap<P: Platform>(
    delivery: &mut Delivery<'_, P>,
    mut slot: Slot<'_>,
    (region, windows): (&mut Region<P>, &mut Windows),
    gap: usize,
    known: Option<&[u8]>,
) -> Result<Step> {
    let (class, tag, wanted) = (delivery.class, delivery.tag, delivery.step(gap));
    let (place, len) = match region.reserve(class, wanted) {
        Next::At(place, room) => (place, wanted.min(room as usize)),
        Next::New => return Ok(Step::NeedsBuffer(wanted)),
        Next::Denied(why) => {
            return stream_gap(delivery, slot, (region, windows), (why, wanted), known)
        }
    };
    let mut piece = defrag::piece(&slot, place, len, tag);
    if !defrag::has_room(&mut slot, &piece, Join::Previous) {
        return Ok(Step::NeedsSlot);
    }
    piece.set_len(read(delivery, region, place, len, known).ok_or(Error::Broken)?);
    region.commit(class, place, piece.len());
    if class == Class::Iter && piece.len() != 0 {
        delivery.count_once(Counter::Copied);
    }
    defrag::record(slot, piece, Join::Previous).map(|()| Step::Taken)
}

/// Like [`record_gap`], into a window, since a copy has been denied for the reason `why`.
#[inline(always)]
fn stream_gap<P: Platform>(
    delivery: &mut Delivery<'_, P>,
    mut slot: Slot<'_>,
    (region, windows): (&mut Region<P>, &mut Windows),
    (why, wanted): (Error, usize),
    known: Option<&[u8]>,
) -> Result<Step> {
    // An extent stays within a page, so that loading it touches no other.
    let span = Span::at(slot.addr(), wanted.min(rest_of_page(slot.addr() as usize)));
    let Some(place) = windows.reserve(span) else {
        return Ok(Step::NeedsWindow(span));
    };
    let mut piece = defrag::piece(&slot, place, span.len(), delivery.tag);
    let join = windows.join(&mut slot, &piece, delivery.kind, delivery.done());
    if !defrag::has_room(&mut slot, &piece, join) {
        return Ok(Step::NeedsSlot);
    }
    piece.set_len(read(delivery, region, place, span.len(), known).ok_or(Error::Broken)?);
    match why {
        _ if piece.len() == 0 => {}
        Error::Budget(_) => delivery.count_once(Counter::StreamedBudget),
        _ => delivery.count_once(Counter::StreamedNomem),
    }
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
