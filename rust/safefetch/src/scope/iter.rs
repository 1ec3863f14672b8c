// SPDX-License-Identifier: GPL-2.0

//! What a scope is told of an iterator before its data is fetched.

use super::{Scope, Task, EMPTY};
use crate::{
    cache::seams::Observer,
    elide::{find_shared, Elision},
    prelude::*,
    workspace::{Observers, Workspace},
};

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Like [`elide`](Self::elide), for one segment.
    #[inline(always)]
    pub fn elide_one(self, addr: u64, len: usize) -> Elision {
        // If nothing has been fetched and nobody is looking, there is no need for a workspace.
        let alone = self.gates().get() == EMPTY && !Observers::<P>::sees_every_elision();
        if alone && is_set::<P>(Param::Elide) {
            P::count(Counter::Elided);
            return Elision::Whole;
        }
        Self::elide_one_later(addr, len, self)
    }

    #[inline(never)]
    fn elide_one_later(addr: u64, len: usize, scope: Self) -> Elision {
        scope.elide([(addr, len)].into_iter())
    }

    /// Decides how much goes unrecorded of an iterator that will be read once, and after which the
    /// scope fetches nothing. The segments are pairs of address and length.
    #[inline(always)]
    pub fn elide(self, segments: impl ExactSizeIterator<Item = (u64, usize)> + Clone) -> Elision {
        let count = segments.len();
        let spans = segments.map(|(addr, len)| Span::at(addr, len));
        let elision = self.try_elide(spans.filter(|span| span.start != span.end), count);
        elision.unwrap_or(Elision::None)
    }

    #[inline(always)]
    fn try_elide(self, spans: impl Iterator<Item = Span> + Clone, count: usize) -> Option<Elision> {
        let mut guard = self.enter()?;
        let home = guard.as_mut();
        self.begin(home, Need::Optional).ok()?;
        // There is one set of shared bytes, so it can serve only one iterator.
        let workspace = self.own(home).filter(|own| own.shared.is_empty())?;
        let Workspace {
            cache, observers, ..
        } = workspace;
        if !cache.config().is_set(Param::Elide) {
            return None;
        }
        let mut shared = Spans::EMPTY;
        let cached = |span| cache.index.overlaps(span) || observers.holds(span);
        find_shared::<P>(spans.clone(), count, cached, &mut shared);
        if !shared.is_empty() && spans.clone().all(|span| shared.covers(span)) {
            return None;
        }
        P::count(Counter::Elided);
        observers.elided(cache.config(), spans);
        if shared.is_empty() {
            observers.unrecorded();
            return Some(Elision::Whole);
        }
        home.as_deref_mut()?.shared = shared;
        Some(Elision::Partial)
    }

    /// Announces that the `len` bytes at `addr` are about to go to a page which programs can map.
    ///
    /// What the call has filled holds its own write, at addresses that nobody knows. This returns
    /// whether the bytes are such, and must be read live. `to` and `from` name the first byte of
    /// each side, and zero names none. Bytes that follow each other in a file have names that do.
    pub fn fill(self, to: u64, from: u64, addr: u64, len: usize) -> bool {
        let to = Span::at(to, len);
        let near = Span::new(
            to.start.saturating_sub(MAPPING_REACH),
            to.end.saturating_add(MAPPING_REACH),
        );
        let own_write = self.prepare(
            |Workspace {
                 filled, observers, ..
             }| {
                // A span that grew from one mapping to another would take in countless others.
                if filled.is_full() && !filled.overlaps(near) {
                    filled.clear();
                }
                filled.add(to);
                let own = from != 0 && filled.overlaps(Span::at(from, len));
                (own && observers.allows_live(Span::at(addr, len))).then(|| observers.unrecorded())
            },
        );
        own_write.flatten().is_some()
    }

    /// Announces that iterator data is about to be fetched from a segment of `len` bytes at `addr`.
    ///
    /// This only guides snapshots, so it can be left out where none would be taken.
    #[cfg(feature = "snapshot")]
    #[inline(never)]
    pub fn expect(self, addr: u64, len: usize) {
        self.prepare(|own| (own.pages.snapshots).expect(own.cache.config(), Span::at(addr, len)));
    }

    /// Like [`fetch`](Self::fetch), for iterator data whose sink allows pins.
    ///
    /// `segment` is the length of the iterator segment that the bytes come from.
    #[cfg(feature = "pin")]
    #[inline(always)]
    pub fn fetch_pinnable<'a>(
        self,
        to: P::Destination<'a>,
        addr: u64,
        promise: crate::delivery::Promise<'a, P>,
        segment: usize,
    ) -> P::Receipt<'a> {
        use crate::delivery::Delivery;

        if to.left() != PAGE_SIZE {
            return self.fetch(to, addr, Kind::Iter);
        }
        let mut delivery = Delivery::new(to, addr, Kind::Iter);
        delivery.pinnable = Some((promise, segment));
        self.deliver(delivery)
    }

    /// Runs `work` ahead of a fetch, if the scope is open and has or can get a workspace.
    #[inline(always)]
    pub(super) fn prepare<R>(self, work: impl FnOnce(&mut Workspace<P>) -> R) -> Option<R> {
        self.record(self.enter()?.as_mut(), Need::Optional)
            .ok()
            .map(work)
    }
}
