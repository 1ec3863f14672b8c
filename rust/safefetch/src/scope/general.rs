// SPDX-License-Identifier: GPL-2.0

//! The general path: any fetch that the head path and the quick path have not served.

use super::{Denied, Home, Obstacle, Scope, Task};
use crate::{
    cache::{
        look::Looked,
        seams::Observer,
        walk::{Policy, Walk},
    },
    delivery::{Delivery, Touch},
    gates::{gate, Phase, ONCE},
    prelude::*,
    workspace::Workspace,
};

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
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

    /// Does what is left of a string at `addr`, of which `done` bytes have been delivered.
    #[inline(never)]
    pub(super) fn resume_string(
        to: P::Destination<'_>,
        addr: u64,
        scope: Self,
        done: usize,
    ) -> P::Receipt<'_> {
        scope.deliver(Delivery::resume(to, addr, Kind::String, done))
    }

    /// Does what is left of any fetch.
    #[inline(never)]
    pub(super) fn deliver(self, mut delivery: Delivery<'_, P>) -> P::Receipt<'_> {
        delivery.observed = self.is_observed();
        if delivery.observed && !is_set::<P>(Param::Observe) {
            // On a machine that protects, only a race that is really stopped is counted.
            delivery.touch = Touch::Pages;
        }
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
    fn walk(self, home: &mut Home<P>, delivery: &mut Delivery<'_, P>) -> bool {
        let why = match self.record(home, Need::Essential) {
            Err(Denied::Exempt) => return skipped::<P>(Counter::SkippedExempt),
            Err(Denied::Refused) => None,
            Err(Denied::NoMemory) => Some(Error::Memory),
            Ok(workspace) => {
                let once = self.gates().has(ONCE) && !delivery.kind.is_scan();
                let policy = if once { Policy::Pass } else { Policy::Record };
                let Err(error) = walk(workspace, delivery, policy) else {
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

    /// Like [`walk`](Self::walk) for a probe, which begins no scope, records nothing and cannot
    /// fail.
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

/// Does what is left of a fetch, in the item's cache and the call's by turns, and counts it.
#[inline(always)]
fn walk<P: Platform>(
    own: &mut Workspace<P>,
    delivery: &mut Delivery<'_, P>,
    policy: Policy,
) -> Result {
    delivery.tag = own.observers.tag(own.cache.config());
    let mut outcome = Ok(());
    while delivery.left() != 0 && outcome.is_ok() {
        let (cache, pages, until, observer) = own.at(delivery.addr());
        outcome = Walk {
            delivery,
            policy,
            until,
            pages,
            observer,
        }
        .run(cache);
    }
    delivery.count();
    own.observers.fetched(own.cache.config(), delivery);
    outcome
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
        let most = workspace.observers.pass_overwritten(delivery);
        if most == 0 {
            continue;
        }
        match workspace.look(delivery, most)? {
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
