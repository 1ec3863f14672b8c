// SPDX-License-Identifier: GPL-2.0

//! The general fetch: a walk over the extents and gaps that its addresses meet.
//!
//! A gap is reserved, then read, then committed. The caller's bytes are copied from the cache, so
//! they come from the same read. No byte is read twice, and the walk ends at the first fault.

use crate::{
    cache::Cache,
    defrag::Defragmenter,
    delivery::Delivery,
    index::{Extent, Store},
    monitor::{Fixed, Monitors},
    snapshot::Cover,
    spans::Spans,
    Class, Counter, Error, Fetched, Metric, Overlap, Platform, Result, PAGE_SIZE,
};

/// What a walk does with bytes that are not cached.
#[derive(Clone, Copy)]
pub(crate) enum Gaps<'a, Promise> {
    Record,
    /// Like `Record`, and a pin may stand in for the copy.
    Pin(Promise),
    /// Records those that are in the set, and passes on the others.
    RecordOnly(&'a Spans),
    /// Passes them on, under the opt-out for single reads. Scans never do.
    Pass,
    /// Passes them on for a probe, and fingerprinted bytes too. It changes and reports nothing.
    Look,
    /// Records these, which stand for all of the fetch, and touches no user memory.
    #[cfg(feature = "monitor")]
    Supply(&'a [u8]),
}

/// How a walk has dealt with its bytes.
#[derive(Default)]
struct Tally {
    replayed: usize,
    /// A piece, fetched before, that user memory no longer holds.
    changed: Option<(u64, usize)>,
    /// Whether the bytes go to a probe or a supervisor, so that a replay is no read by the call.
    onlooker: bool,
    copied: bool,
    passed: bool,
    /// Why bytes could not be copied, and were fingerprinted.
    windowed: Option<Error>,
}

impl Tally {
    /// Does [`Delivery::touch`] for the call, and notes the first change.
    #[inline(always)]
    fn touch<'b, P: Platform>(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        bytes: &'b [u8],
        compare: bool,
    ) -> &'b [u8] {
        if self.onlooker {
            return bytes;
        }
        let (bytes, changed) = delivery.touch(bytes, compare && self.changed.is_none());
        if changed {
            self.changed = Some((delivery.addr(), bytes.len()));
        }
        bytes
    }
}

/// One fetch on its way through a cache.
pub(crate) struct Walk<'a, 'b, P: Platform> {
    cache: &'a mut Cache<P>,
    /// What monitors have read ahead of the call, if any have.
    monitors: Option<&'a mut Monitors<P>>,
    delivery: Delivery<'b, P>,
    class: Class,
    gaps: Gaps<'a, P::Promise>,
    /// The lowest address at which a gap may be frozen.
    freeze_from: u64,
    tag: u32,
    tally: Tally,
}

/// How a walk ended.
pub(crate) struct Walked {
    pub(crate) fetched: Fetched,
    /// Why it could not go on, which refuses the scope.
    pub(crate) refusal: Option<Counter>,
    /// Whether it has delivered bytes without recording them.
    pub(crate) passed: bool,
}

impl<'a, 'b, P: Platform> Walk<'a, 'b, P> {
    #[inline(always)]
    pub(crate) fn new(
        cache: &'a mut Cache<P>,
        monitors: Option<&'a mut Monitors<P>>,
        delivery: Delivery<'b, P>,
        gaps: Gaps<'a, P::Promise>,
        tag: u32,
    ) -> Self {
        let least = cache.budget.limits.snapshot_min;
        Self {
            class: delivery.kind().class(delivery.wanted()),
            freeze_from: match cache.snapshots.suit(&delivery, least) {
                true => 0,
                false => u64::MAX,
            },
            cache,
            monitors,
            delivery,
            gaps,
            tag,
            tally: Tally {
                onlooker: matches!(gaps, Gaps::Look),
                ..Tally::default()
            },
        }
    }

    /// Makes this a supervisor's fetch, with `live` in place of user memory.
    #[cfg(feature = "monitor")]
    #[inline(always)]
    pub(crate) fn for_supervisor(mut self, live: &'a [u8]) -> Self {
        (self.gaps, self.tally.onlooker) = (Gaps::Supply(live), true);
        self
    }

    /// Does the fetch, and counts what happened.
    #[inline(always)]
    pub(crate) fn run(mut self) -> Walked {
        let mut outcome = Ok(());
        while self.delivery.left() != 0 && outcome.is_ok() {
            outcome = self.step();
        }
        self.count();
        Walked {
            fetched: match outcome.is_err() && self.cache.budget.limits.observe {
                true => bypass::<P>(self.delivery),
                false => self.delivery.result(),
            },
            refusal: outcome
                .err()
                .map(|error| Counter::refusal(error, self.class)),
            passed: self.tally.passed,
        }
    }

    /// Advances the delivery, or changes the cache so that the next step can.
    #[inline(always)]
    fn step(&mut self) -> Result {
        let addr = self.delivery.addr();
        let Cache {
            index,
            region,
            windows,
            budget,
            ..
        } = &mut *self.cache;
        let mut slot = index.seek(addr)?;

        if let Some(extent) = slot.covering() {
            match (extent.store(), self.gaps) {
                (Store::Kept(_), _) => {}
                (_, Gaps::Look) => {
                    return self.delivery.pass(self.delivery.left_before(extent.end()))
                }
                _ => return self.load(extent),
            }
            let (place, len) = extent.tail::<P>(addr);
            let bytes = region.leading(place, len.min(self.delivery.left()))?;
            let bytes = self.tally.touch(&mut self.delivery, bytes, true);
            let done = self.delivery.result().done;
            let bytes = match budget.limits.observe {
                true => self.delivery.pass_all(bytes.len()).map(|()| bytes)?,
                false => self.delivery.put(bytes)?,
            };
            if self.tag != 0 && extent.tag() != 0 && !bytes.is_empty() {
                let overlap = Overlap {
                    addr,
                    len: bytes.len(),
                    offset: done.max(addr.wrapping_sub(extent.start()) as usize),
                    tags: (extent.tag(), self.tag),
                    kind: self.delivery.kind(),
                };
                P::fetched_again(overlap, Some(bytes));
            }
            self.tally.replayed = self.tally.replayed.wrapping_add(bytes.len());
            if done != 0 && bytes.len() == extent.len() && !matches!(self.gaps, Gaps::Look) {
                Defragmenter::new(slot, self.tag).absorb(region, self.class)?;
            }
            return Ok(());
        }

        let mut gap = self.delivery.left_before(slot.gap_end()?);
        let mut peeked = None;
        if let Some(monitors) = &mut self.monitors {
            match monitors.fixed(addr)? {
                Fixed::Approved { bytes, diverged } => {
                    let bytes = bytes.get(..gap).unwrap_or(bytes);
                    let bytes = self.tally.touch(&mut self.delivery, bytes, !diverged);
                    self.delivery.put(bytes)?;
                    self.tally.replayed = self.tally.replayed.wrapping_add(bytes.len());
                    return Ok(());
                }
                Fixed::Peeked { bytes, .. } => (gap, peeked) = (gap.min(bytes.len()), Some(bytes)),
                Fixed::Nothing(end) => gap = gap.min(self.delivery.left_before(end)),
            }
        }

        let record = match self.gaps {
            Gaps::Record | Gaps::Pin(_) => true,
            Gaps::RecordOnly(spans) => {
                let (inside, end) = spans.at(addr);
                gap = gap.min(self.delivery.left_before(end));
                inside
            }
            Gaps::Pass | Gaps::Look => false,
            #[cfg(feature = "monitor")]
            Gaps::Supply(live) => {
                let rest = live.get(self.delivery.result().done..);
                peeked = Some(rest.ok_or(Error::Broken)?);
                true
            }
        };
        if !record {
            self.tally.passed = true;
            return match peeked {
                Some(bytes) => {
                    let bytes = bytes.get(..gap).unwrap_or(bytes);
                    let bytes = self.tally.touch(&mut self.delivery, bytes, true);
                    self.delivery.put(bytes).map(drop)
                }
                None => self.delivery.pass(gap),
            };
        }

        if cfg!(feature = "snapshot") && peeked.is_none() {
            if addr >= self.freeze_from {
                return self.freeze(gap);
            }
            gap = gap.min(self.delivery.left_before(self.freeze_from));
        }
        match self.gaps {
            Gaps::Pin(promise) if gap == PAGE_SIZE && peeked.is_none() && region.takes_pins() => {
                return self.pin(promise);
            }
            _ => {}
        }

        // Reserve.
        let wanted = self.delivery.step(gap);
        let mut windowed = None;
        let (place, len) = match region.reserve(budget, self.class, wanted) {
            Ok(space) => space,
            Err(error) if budget.limits.strict || error == Error::Broken => return Err(error),
            Err(error) => {
                windowed = Some(error);
                match windows.reserve(slot.current().copied(), addr, wanted, self.tag) {
                    Some(space) => space,
                    None => return self.vacate_window(),
                }
            }
        };
        let mut defragmenter = Defragmenter::new(slot, self.tag);
        if !defragmenter.has_room(place) {
            return index.make_room(budget, self.class, addr);
        }

        // Read.
        let arrived = match peeked {
            Some(bytes) => (bytes.get(..len))
                .map(|bytes| self.tally.touch(&mut self.delivery, bytes, true))
                .and_then(|bytes| region.put(place, bytes).map(|()| bytes)),
            None => region.read(place, addr, len),
        };
        let arrived = arrived.ok_or(Error::Broken)?;
        let count = self.delivery.put_read(arrived, len)?.len();
        if count == 0 {
            return Ok(());
        }

        // Commit.
        if windowed.is_some() {
            windows.occupy(place, addr);
            self.tally.windowed = windowed;
        } else {
            region.commit(self.class, place, count);
            self.tally.copied = true;
        }
        defragmenter.record(place, count)
    }

    /// Makes a window vacant.
    #[inline(always)]
    fn vacate_window(&mut self) -> Result {
        let cache = &mut *self.cache;
        (cache.windows).grow(&mut cache.region, &mut cache.budget, self.class)?;
        let vacant = cache
            .windows
            .vacate(&mut cache.index, &cache.region, None)?;
        vacant.map(drop).ok_or(Error::Broken)
    }

    /// Brings back the bytes of an extent that is not kept.
    #[inline(always)]
    fn load(&mut self, extent: Extent) -> Result {
        if extent.store() == Store::Lost {
            return Err(Error::Changed);
        }
        self.vacate_window()?;
        let cache = &mut *self.cache;
        let loaded = (cache.windows).load(&mut cache.index, &mut cache.region, &extent, None);
        let changed = loaded == Err(Error::Changed);
        if changed {
            self.tally.changed = Some((extent.start(), extent.len()));
        }
        if changed && self.tag != 0 && extent.tag() != 0 {
            let overlap = Overlap {
                addr: extent.start(),
                len: extent.len(),
                offset: self.delivery.result().done,
                tags: (extent.tag(), self.tag),
                kind: self.delivery.kind(),
            };
            P::fetched_again(overlap, None);
        }
        if !loaded? {
            self.delivery.stop();
        }
        Ok(())
    }

    /// Records the start of a gap of `gap` bytes by freezing it, or leaves that to the other ways.
    #[inline(never)]
    fn freeze(&mut self, gap: usize) -> Result {
        let addr = self.delivery.addr();
        let cache = &mut *self.cache;
        let slot = cache.index.seek(addr)?;
        if slot.is_full() {
            return cache.index.make_room(&mut cache.budget, self.class, addr);
        }
        let mut ahead = cache.snapshots.ahead(&self.delivery);
        if let Gaps::RecordOnly(spans) = self.gaps {
            ahead.1 = ahead.1.min(spans.at(addr).1);
        }
        let (region, budget) = (&mut cache.region, &mut cache.budget);
        let (place, len) = match (cache.snapshots).cover(region, budget, self.class, ahead, gap)? {
            Cover::Frozen(place, len) => (place, len),
            Cover::Open(len) => {
                self.freeze_from = addr.wrapping_add(len as u64);
                return Ok(());
            }
        };
        let snapshot = region.frozen(place).ok_or(Error::Broken)?;
        let delivered = snapshot.deliver(place.offset(), len, &mut self.delivery);
        let done = self.delivery.addr().wrapping_sub(addr) as usize;
        (Defragmenter::new(slot, self.tag).record(place, done)).and(delivered)
    }

    /// Records a fetch of one uncached page by keeping its destination, or leaves it to be copied.
    #[inline(always)]
    fn pin(&mut self, promise: P::Promise) -> Result {
        let addr = self.delivery.addr();
        let cache = &mut *self.cache;
        let slot = cache.index.seek(addr)?;
        if slot.is_full() {
            return cache.index.make_room(&mut cache.budget, Class::Iter, addr);
        }
        self.gaps = Gaps::Record;
        // A write leaves only a fingerprint of a pinned page, and the next has to load that.
        if !(cache.windows).prepare_for_writes(&mut cache.region, &mut cache.budget) {
            return Ok(());
        }
        let admit = |id, size| {
            cache
                .region
                .reserve_pin(&mut cache.budget, id, size)
                .is_ok()
        };
        let (len, store) = match self.delivery.stream_and_pin(promise, admit) {
            None => return Ok(()),
            Some(Ok(page)) => {
                P::count(Counter::Pinned);
                (PAGE_SIZE, Store::Kept(cache.region.add_pin(page)?))
            }
            // The sink may reuse a page that it could not fill, and the fault ends its call.
            Some(Err(arrived)) => (arrived, Store::Lost),
        };
        self.delivery.advance(len, PAGE_SIZE);
        match len {
            0 => Ok(()),
            _ => slot.insert(Extent::new(addr, len, store, self.tag)),
        }
    }

    #[inline(always)]
    fn count(&self) {
        let (tally, done) = (&self.tally, self.delivery.result().done);
        P::count_fetch(done);
        if tally.replayed != 0 {
            P::count(match tally.replayed >= done {
                true => Counter::Hit,
                false => Counter::PartialHit,
            });
        }
        if let Some((addr, len)) = tally.changed {
            P::prevented(addr, len);
        }
        if tally.copied && self.class == Class::Iter {
            P::count(Counter::Copied);
        }
        if tally.passed && matches!(self.gaps, Gaps::Pass) {
            P::count(Counter::SkippedOnce);
        }
        match tally.windowed {
            Some(Error::Budget) => P::count(Counter::StreamedBudget),
            Some(_) => P::count(Counter::StreamedNomem),
            None => {}
        }
        if cfg!(feature = "testing") && self.cache.budget.limits.profile {
            P::profile(Metric::FetchBytes, done);
            if tally.replayed != 0 {
                P::profile(Metric::DoubleFetchBytes, done);
            }
        }
    }
}

/// Does a fetch from live memory, for a caller that has no cache.
#[inline(never)]
pub(crate) fn bypass<P: Platform>(mut delivery: Delivery<'_, P>) -> Fetched {
    if delivery.pass_all(delivery.left()).is_err() {
        P::report(Counter::Broken);
    }
    delivery.result()
}
