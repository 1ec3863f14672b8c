// SPDX-License-Identifier: GPL-2.0

//! What a scope is told of an iterator before its data is fetched.

use super::{Scope, Task, EMPTY, HEAD};
use crate::{
    cache::seams::Observer,
    elide::{Marks, Segments},
    gates::Stage,
    index::extent::Found,
    prelude::*,
    workspace::{Observers, Workspace},
};

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Like [`elide`](Self::elide) for one segment, and returns whether that goes unrecorded.
    #[inline(always)]
    pub fn elide_one(self, addr: u64, len: usize) -> bool {
        // If nothing has been fetched and nobody is looking, there is no need for a workspace.
        let alone = self.gates().get() == EMPTY && !Observers::<P>::sees_every_elision();
        if alone && is_set::<P>(Param::Elide) {
            return self.elided();
        }
        Self::elide_one_later(addr, len, self)
    }

    #[inline(never)]
    fn elide_one_later(addr: u64, len: usize, scope: Self) -> bool {
        scope.elide_head(|| Some(Span::at(addr, len))) || Self::elide_one_anywhere(addr, len, scope)
    }

    /// Elides all of an iterator, if the scope is on the head path and has nothing in its `hull`.
    #[inline(always)]
    fn elide_head(self, hull: impl FnOnce() -> Option<Span>) -> bool {
        let passes = |mut home: T::Guard| {
            let (own, hull) = (home.as_mut().as_deref()?, hull()?);
            let clear = own.clear.covers(hull)
                && matches!(own.cache.index.list().meet(hull), Found::Gap(_));
            (clear && own.cache.config().is_set(Param::Elide)).then_some(())
        };
        self.gates().get() == HEAD
            && self.0.enter().ok().and_then(passes).is_some()
            && self.elided()
    }

    #[inline(never)]
    fn elide_one_anywhere(addr: u64, len: usize, scope: Self) -> bool {
        scope.elide(&[(addr, len)], |&segment| segment, Marks::NONE) == Marks::NONE
    }

    fn elided(self) -> bool {
        P::count(Counter::Elided);
        self.gates().reach(Stage::Unrecorded);
        true
    }

    /// Returns which `segments` must be recorded of an iterator that will be read once, and after
    /// which the item fetches nothing. `place` gives the address and the length of each.
    ///
    /// `known` is what this has returned before for the same segments, or for more.
    #[inline(always)]
    pub fn elide<S>(
        self,
        segments: &[S],
        place: impl Fn(&S) -> (u64, usize) + Copy,
        known: Marks,
    ) -> Marks {
        let segments = Segments(segments, move |segment: &S| {
            let (addr, len) = place(segment);
            Span::at(addr, len)
        });
        match known == Marks::UNKNOWN && self.elide_head(|| segments.ordered()) {
            true => Marks::NONE,
            false => self.mark(segments, known),
        }
    }

    #[inline(never)]
    fn mark<S>(self, segments: Segments<'_, S, impl Fn(&S) -> Span + Copy>, known: Marks) -> Marks {
        let Some(mut guard) = self.enter() else {
            return Marks::ALL;
        };
        let home = guard.as_mut();
        let own = self.begin(home, Need::Optional).ok().and(self.own(home));
        let Some(own) = own.filter(|own| own.cache.config().is_set(Param::Elide)) else {
            return Marks::ALL;
        };
        let marks = segments.mark::<P>(known, |span| {
            own.overlaps(span) || own.observers.holds(span)
        });
        if marks == Marks::NONE
            || segments
                .iter()
                .any(|span| !marks.has(span.start, span.len()))
        {
            own.observers.elided(own.cache.config(), segments.iter());
            self.elided();
        }
        marks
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
                let live = own && observers.allows_live(Span::at(addr, len));
                live.then(|| self.gates().reach(Stage::Unrecorded))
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
        kind: Kind,
        promise: crate::delivery::Promise<'a, P>,
        segment: usize,
    ) -> P::Receipt<'a> {
        use crate::delivery::Delivery;

        if to.left() != PAGE_SIZE {
            return self.fetch(to, addr, kind);
        }
        let mut delivery = Delivery::new(to, addr, kind);
        delivery.pinnable = Some((promise, segment));
        self.deliver(delivery)
    }

    /// Runs `work` ahead of a fetch, if the scope is open and has or can get a workspace.
    #[inline(always)]
    fn prepare<R>(self, work: impl FnOnce(&mut Workspace<P>) -> R) -> Option<R> {
        self.record(self.enter()?.as_mut(), Need::Optional)
            .ok()
            .map(work)
    }
}
