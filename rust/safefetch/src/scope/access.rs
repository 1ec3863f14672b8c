// SPDX-License-Identifier: GPL-2.0

//! A scope's general fetch, its elisions and its writes. `quick.rs` has the way in for fetches.

use super::{Denied, Scope, FIRST, LATER};
use crate::{
    cache::Cache,
    delivery::Delivery,
    fetch::{bypass, Gaps},
    platform::Home,
    spans::span,
    write, Counter, Elision, Fetched, Kind, Metric, Need, Obstacle, Param, Phase, Platform, Source,
    Task, Workspace,
};

/// What else there is to know of a fetch that takes the general path.
pub(super) enum More<Promise> {
    Nothing,
    /// The quick path has delivered this many bytes.
    Begun(usize),
    /// Its sink allows pins, and its segment has this length.
    Pinnable(Promise, usize),
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Does any fetch.
    #[inline(never)]
    pub(super) fn fetch_slowly(
        self,
        to: P::Destination<'_>,
        addr: u64,
        kind: Kind,
        more: More<P::Promise>,
    ) -> Fetched {
        let mut delivery = Delivery::new(to, addr, kind);
        let mut pinnable = None;
        match more {
            More::Nothing => {}
            More::Begun(done) => delivery.advance(done, done),
            More::Pinnable(promise, segment) => pinnable = Some((promise, segment)),
        }
        if !self.gates().get().is_open() {
            return bypass::<P>(delivery);
        }
        let (entered, probe) = match self.0.enter() {
            Err(Obstacle::Probe) => (self.0.intrude().ok_or(Obstacle::Busy), true),
            entered => (entered, false),
        };
        let denied = match entered {
            Ok(mut home) => match self.workspace_for(&mut home, probe) {
                Ok(workspace) => return self.walk(workspace, delivery, pinnable, probe),
                Err(denied) => denied,
            },
            Err(obstacle) => obstacle.into(),
        };
        match denied {
            Denied::Bypass(why) => {
                P::count(why);
                bypass::<P>(delivery)
            }
            Denied::Refusal(why) => {
                self.refuse(why);
                match Param::Observe.is_set::<P>() {
                    true => bypass::<P>(delivery),
                    false => Fetched::default(),
                }
            }
        }
    }

    /// A probe begins no scope.
    #[inline(always)]
    fn workspace_for<'a>(
        &self,
        home: &'a mut Home<P>,
        probe: bool,
    ) -> Result<&'a mut Workspace<P>, Denied> {
        match probe {
            true => self.own(home).ok_or(Obstacle::Probe.into()),
            false => self.begin(home, Need::Essential),
        }
    }

    #[inline(always)]
    fn walk(
        self,
        workspace: &mut Workspace<P>,
        delivery: Delivery<'_, P>,
        pinnable: Option<(P::Promise, usize)>,
        probe: bool,
    ) -> Fetched {
        let state = self.gates().get();
        let gaps = match probe {
            true => Gaps::Look,
            false if state.is_once() && !delivery.kind().is_scan() => Gaps::Pass,
            false => Gaps::Record,
        };
        let walked = workspace.fetch(delivery, gaps, pinnable);
        if probe && walked.refusal != Some(Counter::Broken) {
            P::count(Counter::SkippedProbe);
        } else if let Some(why) = walked.refusal {
            self.refuse(why);
        } else if workspace.cache.windows.in_use() && state.phase() == Phase::Plain {
            self.move_to(Phase::Careful);
        }
        walked.fetched
    }

    /// Announces that the `len` bytes at `addr` are about to go to a page which programs can map.
    ///
    /// What the call has filled holds its own write, at addresses that nobody knows. This returns
    /// whether the bytes are such, and must be read fresh. `to` and `from` name the first byte of
    /// each side, and zero names none. Bytes that follow each other in a file have names that do.
    pub fn fill(self, to: u64, from: u64, addr: u64, len: usize) -> bool {
        let source = span(from, if from == 0 { 0 } else { len });
        self.advise(|workspace| workspace.fill(span(to, len), source, span(addr, len)))
            == Some(true)
    }

    /// Announces that iterator data is about to be fetched from a segment of `len` bytes at `addr`.
    ///
    /// This only guides snapshots, so it can be left out where none would be taken.
    #[inline(never)]
    pub fn expect(self, addr: u64, len: usize) {
        self.advise(|workspace| {
            let least = workspace.limits().snapshot_min;
            workspace.cache.snapshots.expect(addr, len, least);
        });
    }

    /// Runs `work` ahead of a fetch, if the scope is open and has or can get a workspace.
    #[inline(always)]
    fn advise<R>(self, work: impl FnOnce(&mut Workspace<P>) -> R) -> Option<R> {
        let open = self.gates().get().is_open();
        let mut home = self.0.enter().ok().filter(|_| open)?;
        let workspace = self.begin(&mut home, Need::Optional).ok()?;
        workspace.untidy();
        Some(work(workspace))
    }

    /// Like [`elide`](Self::elide), for one segment.
    #[inline(always)]
    pub fn elide_one(self, addr: u64, len: usize) -> Elision {
        // If nothing has been fetched and nobody is looking, there is no need for a workspace.
        if self.gates().get() == FIRST
            && Param::Elide.is_set::<P>()
            && !Param::Detect.is_set::<P>()
            && !Param::Profile.is_set::<P>()
        {
            P::count(Counter::Elided);
            return Elision::Whole;
        }
        Self::elide_one_slowly(addr, len, self)
    }

    #[inline(never)]
    fn elide_one_slowly(addr: u64, len: usize, scope: Self) -> Elision {
        scope.elide([(addr, len)].into_iter())
    }

    /// Decides how much goes unrecorded of an iterator that will be read once, and after which the
    /// scope fetches nothing. The segments are pairs of address and length.
    #[inline(always)]
    pub fn elide(self, segments: impl ExactSizeIterator<Item = (u64, usize)> + Clone) -> Elision {
        let state = self.gates().get();
        if !state.is_open() {
            return Elision::None;
        }
        let Ok(mut home) = self.0.enter() else {
            return Elision::None;
        };
        let Ok(workspace) = self.begin(&mut home, Need::Optional) else {
            return Elision::None;
        };
        let count = segments.len();
        let spans = segments.map(|(addr, len)| span(addr, len));
        let spans = spans.filter(|(start, end)| start != end);
        let elision = workspace.elide(spans.clone(), count);
        if elision != Elision::None {
            P::count(Counter::Elided);
            if cfg!(feature = "testing") && workspace.limits().profile {
                let add =
                    |sum: usize, (a, b): (u64, u64)| sum.wrapping_add(b.wrapping_sub(a) as usize);
                P::profile(Metric::ElidedBytes, spans.fold(0, add));
            }
        }
        elision
    }

    /// Runs `work` on the workspace of an open scope that has one. A failure refuses the scope.
    #[inline(always)]
    pub(super) fn amend(self, work: impl FnOnce(&mut Workspace<P>) -> crate::Result) {
        let open = self.gates().get().is_open();
        if let Some(mut home) = self.0.enter().ok().filter(|_| open) {
            if let Some(Err(_)) = self.own(&mut home).map(work) {
                self.refuse(Counter::Broken);
            }
        }
    }

    /// Announces a write of `len` bytes at `addr`, as [`gate::CAREFUL`](crate::gate::CAREFUL) asks.
    pub fn will_write(self, addr: u64, len: usize) {
        let span = span(addr, len);
        self.amend(
            |workspace| match workspace.cache.windows.in_use() && span.0 != span.1 {
                true => write::prepare(&mut workspace.cache, span),
                false => Ok(()),
            },
        );
    }

    /// Applies the call's own write at `addr` to whatever is cached there.
    #[inline(always)]
    pub fn wrote(self, addr: u64, source: impl Source) {
        if self.wrote_quickly(addr, &source).is_none() {
            self.wrote_slowly(addr, source);
        }
    }

    /// Most writes touch no extent, and most of the others lie inside one.
    #[inline(always)]
    fn wrote_quickly(self, addr: u64, source: &impl Source) -> Option<()> {
        let end = addr.checked_add(source.written() as u64)?;
        let mut home = self
            .0
            .enter()
            .ok()
            .filter(|_| self.gates().get() == LATER)?;
        let Cache { index, region, .. } = &mut home.as_deref_mut()?.cache;
        if !index.is_list() {
            return None;
        }
        match index.list_meet(addr, end) {
            Ok(extent) if addr != end => {
                source.get(0, Cache::in_head(region, extent, addr, end)?)?;
                P::count(Counter::Wrote);
            }
            Ok(_) => {}
            // Writes come in runs, so spare the next ones the call.
            Err(gap_end) => self.gates().watch_around((addr, gap_end)),
        }
        Some(())
    }

    #[inline(never)]
    fn wrote_slowly(self, addr: u64, source: impl Source) {
        let span = span(addr, source.written());
        self.amend(|workspace| {
            let gap = workspace.write(span, &source)?;
            if let Some(gap) = gap.filter(|_| self.gates().phase() == Phase::Plain) {
                self.gates().watch_around(gap);
            }
            Ok(())
        });
    }
}
