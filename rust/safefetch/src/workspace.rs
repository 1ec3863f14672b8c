// SPDX-License-Identifier: GPL-2.0

//! What a task keeps from its first fetch until it exits.

use crate::{
    cache::Cache,
    delivery::Delivery,
    elide::{find_shared, Elision},
    fetch::{Gaps, Walk, Walked},
    limits::Limits,
    monitor::Monitors,
    spans::{span, Span, Spans},
    write, Kind, Param, Phase, Platform, Result, Source,
};

/// Above any generation, so that one comparison serves where no call is exempt.
const ANY_EXEMPT: u64 = 1 << u32::BITS;

/// The names of two bytes are taken to be of one file or mapping if they are as near as this.
const REACH: u64 = 1 << 40;

/// A cache, and what else a scope has to remember.
///
/// # Invariants
///
/// If `ready` is not zero, the limits are plain and [`Cache::wipe`] is all that it takes to forget the
/// scope. It is then `generation`, with [`ANY_EXEMPT`] if that applies.
#[repr(C)]
pub struct Workspace<P: Platform> {
    ready: u64,
    /// The generation of the parameters from which the limits came.
    generation: u32,
    pub(crate) cache: Cache<P>,
    /// The bytes that must be recorded of the iterator that is elided in part, if there is one.
    shared: Spans,
    /// The names of the bytes, of those that programs can map, which iterator data has gone to.
    filled: Spans,
    pub(crate) monitors: Monitors<P>,
}

impl<P: Platform> Workspace<P> {
    pub(crate) const EMPTY: Self = Self {
        ready: 0,
        generation: 0,
        cache: Cache::EMPTY,
        shared: Spans::EMPTY,
        filled: Spans::EMPTY,
        monitors: Monitors::NONE,
    };

    #[inline(always)]
    pub(crate) fn limits(&self) -> &Limits {
        &self.cache.budget.limits
    }

    /// Returns whether this call's scope can begin without [`configure`](Self::configure).
    #[inline(always)]
    pub(crate) fn is_ready(&self) -> bool {
        let generation = u64::from(P::param(Param::Generation));
        self.ready == generation || self.ready == generation | ANY_EXEMPT && !P::call_is_exempt()
    }

    /// Empties the workspace and brings its limits up to date.
    pub(crate) fn configure(&mut self) {
        self.end();
        let generation = P::param(Param::Generation);
        if self.generation != generation {
            self.cache.reset(Limits::current::<P>());
            if !Param::Monitor.is_set::<P>() {
                self.monitors.dismiss_tracers();
            }
            self.generation = generation;
            self.tidied();
        }
    }

    fn tidied(&mut self) {
        // INVARIANT: The callers have released everything.
        let plain = self.limits().are_plain() && !self.monitors.are_present();
        self.ready = match (plain, self.limits().any_exempt) {
            (false, _) => 0,
            (true, false) => self.generation.into(),
            (true, true) => u64::from(self.generation) | ANY_EXEMPT,
        };
    }

    /// Notes that the scope may take more than the quick path does.
    #[inline(always)]
    pub(crate) fn untidy(&mut self) {
        self.ready = 0;
    }

    /// Returns the phase of a scope that has this workspace, and is not refused.
    #[inline(always)]
    pub(crate) fn phase(&self) -> Phase {
        let plain = self.limits().are_plain() && !self.monitors.are_present();
        match plain && !self.cache.windows.in_use() {
            true => Phase::Plain,
            false => Phase::Careful,
        }
    }

    /// Forgets a scope that has taken only the quick path, and returns whether it has.
    #[inline(always)]
    pub(crate) fn try_wipe(&mut self) -> bool {
        let tidy = self.ready != 0;
        if tidy {
            self.cache.wipe();
        }
        tidy
    }

    /// Forgets the scope, but not what holds for the whole call.
    pub(crate) fn restart(&mut self) {
        #[cfg(feature = "testing")]
        crate::check::profile(&self.cache);
        self.cache.release();
        self.shared.clear();
        self.filled.clear();
        if self.monitors.are_present() {
            self.monitors.restart();
        }
        self.tidied();
    }

    /// Forgets the call.
    #[inline(never)]
    pub(crate) fn end(&mut self) {
        if self.monitors.are_present() {
            self.monitors.end();
        }
        self.restart();
    }

    /// Returns whether a [`Kind::Sparing`] fetch of these bytes needs nothing of the cache.
    #[inline(always)]
    pub(crate) fn spares(&self, addr: u64, len: usize) -> bool {
        !self.shared.is_empty() && !self.shared.overlaps(span(addr, len))
    }

    /// Does what is left of any fetch. `gaps` may be narrowed for iterator data, which comes with a
    /// promise and the length of its segment if its sink allows pins.
    #[inline(always)]
    pub(crate) fn fetch(
        &mut self,
        delivery: Delivery<'_, P>,
        gaps: Gaps<'_, P::Promise>,
        pinnable: Option<(P::Promise, usize)>,
    ) -> Walked {
        self.untidy();
        let limits = &self.cache.budget.limits;
        let gaps = match (gaps, pinnable) {
            (Gaps::Record, _) if delivery.kind() == Kind::Sparing && !self.shared.is_empty() => {
                Gaps::RecordOnly(&self.shared)
            }
            (Gaps::Record, Some((promise, segment)))
                if cfg!(feature = "pin") && segment >= limits.pin_min =>
            {
                Gaps::Pin(promise)
            }
            _ => gaps,
        };
        let own = !matches!(gaps, Gaps::Look);
        let tag = if limits.detect && own { P::tag() } else { 0 };
        let monitors = self.monitors.are_present().then_some(&mut self.monitors);
        let walked = Walk::new(&mut self.cache, monitors, delivery, gaps, tag).run();
        if walked.passed && own && self.monitors.are_present() {
            self.monitors.note_unrecorded();
        }
        walked
    }

    /// Notes that the call fills the bytes named `to`, and returns whether those at the addresses
    /// `from`, named `source`, are its own write. Approved bytes never are.
    pub(crate) fn fill(&mut self, to: Span, source: Span, from: Span) -> bool {
        // A span that grew from one mapping to another would take in countless others.
        let mapping = (to.0.saturating_sub(REACH), to.1.saturating_add(REACH));
        if self.filled.is_full() && !self.filled.overlaps(mapping) {
            self.filled.clear();
        }
        self.filled.add(to);
        let watched = self.monitors.are_present();
        let own = self.filled.overlaps(source) && !(watched && self.monitors.is_approved(from));
        if own && watched {
            self.monitors.note_unrecorded();
        }
        own
    }

    /// Applies the call's own write, and returns what [`write::apply`] does.
    #[inline(always)]
    pub(crate) fn write(&mut self, span: Span, source: &impl Source) -> Result<Option<Span>> {
        let gap = write::apply(&mut self.cache, span, source)?;
        if self.monitors.are_present() {
            self.monitors.write(span, source)?;
        }
        Ok(gap)
    }

    /// Decides how much of an iterator with at most `count` segments goes unrecorded.
    #[inline(always)]
    pub(crate) fn elide(
        &mut self,
        segments: impl Iterator<Item = Span> + Clone,
        count: usize,
    ) -> Elision {
        // There is one set of shared bytes, so it can serve only one iterator.
        if !self.limits().elide || !self.shared.is_empty() {
            return Elision::None;
        }
        let (cache, monitors) = (&mut self.cache, &mut self.monitors);
        let cached = |span: Span| {
            cache.index.overlaps(span.0, span.1)
                || monitors.are_present() && monitors.overlaps(span)
        };
        find_shared::<P>(segments.clone(), count, cached, &mut self.shared);
        if self.shared.is_empty() {
            if self.monitors.are_present() {
                self.monitors.note_unrecorded();
            }
            return Elision::Whole;
        }
        self.untidy();
        match segments.clone().all(|segment| self.shared.covers(segment)) {
            true => Elision::None,
            false => Elision::Partial,
        }
    }
}
