// SPDX-License-Identifier: GPL-2.0

//! Fetches that the head path has not served: one step of the walk, or else all of it.

use super::{Denied, Obstacle, Scope, Task};
use crate::{
    cache::{
        look::Looked,
        seams::{Absent, Observer},
        walk::{Policy, Step, Walk},
    },
    config::Param,
    delivery::{Delivery, Touch},
    event::{Counter, Error, Result},
    gates::{gate, Phase, ONCE},
    kind::{Class, Kind},
    limits::HEAD_SIZE,
    platform::{is_set, report, Destination, Need, Platform},
    span::Span,
    workspace::Workspace,
};

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Passes on bytes of an iterator that is elided in part, with no search if none is shared.
    #[inline(always)]
    pub(super) fn fetch_partly_elided(
        self,
        mut to: P::Destination<'_>,
        addr: u64,
    ) -> P::Receipt<'_> {
        let (spilled, len) = (self.gates().get() == Phase::Spilled.open(), to.left());
        if let Some(mut home) = self.0.enter().ok().filter(|_| spilled) {
            let shared = home.as_mut().as_deref().map(|workspace| &workspace.shared);
            if shared
                .is_some_and(|shared| !shared.is_empty() && !shared.overlaps(Span::at(addr, len)))
            {
                P::count_fetch(to.stream(addr, len));
                return to.finish(false);
            }
        }
        Self::fetch_spilled::<false>(to, addr, self, Kind::PartlyElided)
    }

    /// Fetches a `STRING`, or else plain bytes of `kind`, in one step of the walk if it can.
    ///
    /// That is how a call that fetches thousands of times gets most of them. The compiler knows
    /// that no option has a part in this step, and so makes it cost half as much as one of the others.
    #[inline(never)]
    pub(super) fn fetch_spilled<const STRING: bool>(
        to: P::Destination<'_>,
        addr: u64,
        scope: Self,
        kind: Kind,
    ) -> P::Receipt<'_> {
        let plain = if kind.class(0) == Class::Iter {
            Kind::Iter
        } else {
            Kind::Control
        };
        let mut delivery = Delivery::new(to, addr, if STRING { Kind::String } else { plain });
        match scope.step(&mut delivery) {
            Some(Ok(Step::Taken)) if delivery.left() == 0 => delivery.count(),
            Some(Err(error)) => scope.refuse(Some(error)),
            _ => return scope.deliver(delivery.with_kind(kind)),
        }
        delivery.finish()
    }

    #[inline(always)]
    fn step(self, delivery: &mut Delivery<'_, P>) -> Option<Result<Step>> {
        let (state, scan) = (self.gates().get(), delivery.kind.is_scan());
        let passes = state & ONCE != 0 && !scan;
        let copies = [Phase::Spilled.open(), Phase::Head.open()].contains(&(state & !ONCE));
        // A large piece may be for the pages.
        if !copies || delivery.left() == 0 || delivery.left() > HEAD_SIZE && !scan && !passes {
            return None;
        }
        let mut home = self.0.enter().ok()?;
        self.gates().watch_everything();
        let mut walk = Walk {
            delivery,
            policy: if passes { Policy::Pass } else { Policy::Record },
            pages: &mut Absent::default(),
            observer: &mut Absent::default(),
        };
        Some(walk.step(&mut self.spill(home.as_mut())?.cache))
    }

    /// Does any fetch, on the general path.
    #[inline(never)]
    pub(super) fn fetch_any(
        to: P::Destination<'_>,
        addr: u64,
        scope: Self,
        kind: Kind,
    ) -> P::Receipt<'_> {
        scope.deliver(Delivery::new(to, addr, kind))
    }

    /// Does what is left of any fetch.
    #[inline(never)]
    pub(super) fn deliver(self, mut delivery: Delivery<'_, P>) -> P::Receipt<'_> {
        delivery.observed = is_set::<P>(Param::Observe);
        let bypass = match self.gates().has(gate::OPEN).then(|| self.0.enter()) {
            None => true,
            Some(Ok(mut home)) => self.walk(home.as_mut(), &mut delivery),
            Some(Err(Obstacle::Probe)) => self.probe(&mut delivery),
            Some(Err(Obstacle::Interrupt)) => skipped::<P>(Counter::SkippedInterrupt),
            Some(Err(Obstacle::Busy)) => skipped::<P>(Counter::SkippedBusy),
        };
        if bypass {
            delivery.pass(delivery.left());
        }
        delivery.finish()
    }

    /// Fetches for the call itself, and returns whether the rest is to come from live memory.
    #[inline(always)]
    fn walk(self, home: &mut super::Home<P>, delivery: &mut Delivery<'_, P>) -> bool {
        let why = match self.record(home, Need::Essential) {
            Err(Denied::Exempt) => return skipped::<P>(Counter::SkippedExempt),
            Err(Denied::Refused) => None,
            Err(Denied::NoMemory) => Some(Error::Memory),
            Ok(workspace) => {
                let policy = match (delivery.kind, &workspace.shared) {
                    (kind, _) if self.gates().has(ONCE) && !kind.is_scan() => Policy::Pass,
                    (Kind::PartlyElided, shared) if !shared.is_empty() => {
                        Policy::RecordOnly(shared)
                    }
                    _ => Policy::Record,
                };
                let walk = Walk {
                    policy,
                    delivery,
                    pages: &mut workspace.pages,
                    observer: &mut workspace.observers,
                };
                let Err(error) = walk.run(&mut workspace.cache) else {
                    if workspace.cache.windows.count() != 0 {
                        self.gates().move_to(Phase::General);
                    }
                    return false;
                };
                Some(error)
            }
        };
        self.refuse(why);
        delivery.observed
    }

    /// Like [`walk`](Self::walk) for a probe, which begins no scope, records nothing and cannot fail.
    #[inline(never)]
    fn probe(self, delivery: &mut Delivery<'_, P>) -> bool {
        self.0.view(|home| {
            let Some(home) = home else {
                return skipped::<P>(Counter::SkippedBusy);
            };
            if let Some(Err(error)) = self.own(home).map(|workspace| look(workspace, delivery)) {
                report::<P>(error);
            }
            skipped::<P>(Counter::SkippedProbe)
        })
    }
}

/// Counts a fetch that reads live memory, and returns `true`.
fn skipped<P: Platform>(why: Counter) -> bool {
    P::count(why);
    true
}

/// Replays what is at hand of a fetch, and reads the rest from live memory.
fn look<P: Platform>(workspace: &Workspace<P>, delivery: &mut Delivery<'_, P>) -> Result {
    delivery.touch = Touch::Nothing;
    while delivery.left() != 0 {
        match (workspace.cache).look(&workspace.pages, delivery, delivery.left())? {
            Looked::Replayed => {}
            Looked::Unkept(len) => delivery.pass(len),
            Looked::Gap(len) => _ = workspace.observers.pass(delivery, len)?,
        }
    }
    delivery.count();
    workspace
        .observers
        .fetched(workspace.cache.config(), delivery);
    Ok(())
}
