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
    defrag,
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
#[derive(Clone, Copy)]
pub(crate) enum Policy<'a> {
    Record,
    /// Records them, but takes no step that would leave some of a fetch of plain bytes undone.
    AllOrNothing,
    /// Records those that are in the set, and passes on the others.
    RecordOnly(&'a Spans),
    /// Passes them on, under the opt-out for single reads.
    Pass,
}

impl Policy<'_> {
    /// Returns whether the byte at `addr` is recorded, and a later address up to which that holds.
    #[inline(always)]
    fn at(self, addr: u64) -> (bool, u64) {
        match self {
            Self::Record | Self::AllOrNothing => (true, u64::MAX),
            Self::RecordOnly(spans) => spans.at(addr),
            Self::Pass => (false, u64::MAX),
        }
    }
}

/// What became of a step.
pub(crate) enum Step {
    Taken,
    /// It would not end the fetch, as [`Policy::AllOrNothing`] asks.
    Declined,
    /// It needs a new buffer for this many bytes.
    NeedsBuffer(usize),
    /// It needs a vacant window.
    NeedsWindow,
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
    pub(crate) policy: Policy<'a>,
    pub(crate) pages: &'a mut X,
    pub(crate) observer: &'a mut O,
}

impl<P: Platform, X: Pages<P>, O: Observer<P>> Walk<'_, '_, P, X, O> {
    /// Does what is left of the fetch, and counts it.
    #[inline(always)]
    pub(crate) fn run(mut self, cache: &mut Cache<P>) -> Result {
        self.delivery.tag = self.observer.tag(cache.config());
        let mut outcome = Ok(());
        while self.delivery.left() != 0 && outcome.is_ok() {
            outcome = self.step(cache).and_then(|step| self.provide(cache, step));
        }
        self.delivery.count();
        self.observer.fetched(cache.config(), self.delivery);
        outcome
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
        let (record, policy_end) = self.policy.at(addr);
        let gap = self.delivery.left_before(gap_end.min(policy_end));
        if !record {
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
        let storage = (&mut cache.region, &mut cache.windows);
        record_gap(self.delivery, slot, storage, (least, gap), known)
    }

    #[inline(always)]
    fn replay(&mut self, slot: Slot<'_>, region: &mut Region<P>, extent: Extent) -> Result<Step> {
        let (addr, is_first_piece) = (self.delivery.addr(), self.delivery.done() == 0);
        let (place, len) = extent.tail::<P>(addr);
        if matches!(self.policy, Policy::AllOrNothing) && len < self.delivery.left() {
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
            self.observer.unrecorded();
            if let Policy::Pass = self.policy {
                self.delivery.count_once(Counter::SkippedOnce);
            }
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
            Step::NeedsWindow => provide_window(cache, class),
            Step::NeedsSlot => cache.index.make_room(&mut cache.budget, class, addr),
            Step::NeedsBytes(extent) => self.bring_back(cache, &extent),
            Step::NeedsPages(gap) => {
                let reach = self.policy.at(addr).1;
                self.pages.record(cache, self.delivery, gap, reach)
            }
        }
    }

    /// Replays some of an extent that lies in the pages, or loads one that is hashed.
    #[inline(always)]
    fn bring_back(&mut self, cache: &mut Cache<P>, extent: &Extent) -> Result {
        let (addr, user) = (self.delivery.addr(), self.delivery.to.user());
        match extent.store() {
            Store::Lost => return Err(Error::Changed),
            Store::Hashed(_) => provide_window(cache, self.delivery.class)?,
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

fn provide_window<P: Platform>(cache: &mut Cache<P>, class: Class) -> Result {
    (cache.windows).provide(
        &mut cache.index,
        &mut cache.region,
        &mut cache.budget,
        class,
    )
}

/// Reserves, reads and commits at `least` some of a `gap`. Bytes that are `known` are not read.
#[inline(always)]
fn record_gap<P: Platform>(
    delivery: &mut Delivery<'_, P>,
    mut slot: Slot<'_>,
    (region, windows): (&mut Region<P>, &mut Windows),
    (least, gap): (usize, usize),
    known: Option<&[u8]>,
) -> Result<Step> {
    let (addr, class, tag) = (delivery.addr(), delivery.class, delivery.tag);
    let wanted = delivery.step(gap);
    let next = region.reserve(class, wanted);
    let (place, len) = match next {
        Next::At(place, room) => (place, wanted.min(room as usize)),
        Next::New => return Ok(Step::NeedsBuffer(wanted)),
        Next::Denied(_) => match windows.reserve(slot.current().copied(), addr, wanted, tag) {
            Some(space) => space,
            None => return Ok(Step::NeedsWindow),
        },
    };
    if len < least {
        return Ok(Step::Declined);
    }
    if !defrag::has_room(&mut slot, place, tag) {
        return Ok(Step::NeedsSlot);
    }

    let count = read(delivery, region, place, len, known).ok_or(Error::Broken)?;
    if count == 0 {
        return Ok(Step::Taken);
    }

    if let Next::Denied(why) = next {
        windows.occupy(place, addr);
        delivery.count_once(match why {
            Error::Budget(_) => Counter::StreamedBudget,
            _ => Counter::StreamedNomem,
        });
    } else {
        region.commit(class, place, count);
        if class == Class::Iter {
            delivery.count_once(Counter::Copied);
        }
    }
    defrag::record(slot, place, count, tag).map(|()| Step::Taken)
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
