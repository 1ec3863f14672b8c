// SPDX-License-Identifier: GPL-2.0

//! What supervisors and tracers do to a scope.

use super::{Denied, Scope, Task};
use crate::{
    delivery::Delivery,
    gates::{gate, Phase, Stage},
    monitor::{
        tracers::{Reader, Untied, EXEC_ROOMS},
        Untaken,
    },
    prelude::*,
    workspace::Forget,
};
use core::sync::atomic::Ordering::Relaxed;

/// The result of a monitor's read, and whether the scope has taken it.
type Answer<'a, P> = (<P as UserAccess>::Receipt<'a>, Result<(), Untaken>);

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Fetches for a supervisor, before the call runs. The call gets these bytes or an error.
    ///
    /// `live` is what memory holds at `addr`, read with no more rights than the supervisor has.
    pub fn approve<'a>(
        self,
        to: P::Destination<'a>,
        addr: u64,
        kind: Kind,
        live: &[u8],
    ) -> Answer<'a, P> {
        let mut delivery = Delivery::new(to, addr, kind);
        let taken = self.try_approve(&mut delivery, live);
        (delivery.finish(), taken)
    }

    fn try_approve(self, delivery: &mut Delivery<'_, P>, live: &[u8]) -> Result<(), Untaken> {
        let home = self.enter().filter(|_| !self.is_observed());
        let mut home = home.ok_or(Untaken::NoScope)?;
        let workspace = match self.record(home.as_mut(), Need::Essential) {
            Ok(workspace) => workspace,
            Err(Denied::Exempt) => return Err(Untaken::NoScope),
            Err(Denied::Refused | Denied::NoMemory) => return Err(Untaken::NoRoom),
        };
        // Nothing may take precedence over what is approved.
        workspace.release(Forget::Scope);
        self.gates().move_to(Phase::General);
        let config = workspace.cache.config();
        let approved = (workspace.observers.monitors).approve(config, delivery, live);
        if approved == Err(Error::Broken) {
            self.refuse(approved.err());
        }
        approved.map_err(|_| Untaken::NoRoom)
    }

    /// Replaces the bytes at `addr`, which have all been [approved](Self::approve), for the call.
    pub fn rewrite(self, addr: u64, source: impl Source) {
        self.amend(|workspace| {
            workspace
                .observers
                .monitors
                .approved_mut()?
                .rewrite(addr, &source)
        });
    }

    /// Shows `put` each run of approved bytes among the `len` at `addr`, with its offset from
    /// there.
    ///
    /// Returns whether there are any.
    pub fn overlay(self, addr: u64, len: usize, put: impl FnMut(usize, &[u8])) -> bool {
        let mut any = Ok(false);
        self.amend(|workspace| {
            if let Ok(approved) = workspace.observers.monitors.approved_mut() {
                any = approved.overlay(Span::at(addr, len), put);
            }
            any.map(drop)
        });
        any != Ok(false)
    }

    /// Reports that a driver is denied the pages of approved bytes. It may still fetch them.
    pub fn refuse_pages(self) {
        P::count(Counter::RefusedApproved);
        P::notice(Notice::Refused(
            c"a driver would read past what a supervisor has approved",
        ));
    }

    /// Notes that the call writes `len` bytes at `addr` where no hook sees them.
    pub fn write_unseen(self, addr: u64, len: usize) {
        let span = Span::at(addr, len);
        let Some(mut home) = self.enter().filter(|_| span.len() != 0) else {
            return;
        };
        let cached = self
            .own(home.as_mut())
            .is_some_and(|own| own.overlaps(span));
        drop(home);
        if cached || self.gates().has(gate::ANNOUNCE) {
            self.amend(|own| own.observers.monitors.write_unseen(span, cached));
        }
    }

    /// Fetches for a tracer, in any context, and counts whether the bytes are tied to the call.
    ///
    /// A call pays nothing for tracers until one reads. An interrupt cannot be the first, since the
    /// task may be halfway through an access that no hook will see. If the scope does not take the
    /// read, the tracer must read live memory itself. One that `sleeps` may fault. It gets more
    /// room, as does any in a call that `executes` a program.
    pub fn peek(
        self,
        to: P::Destination<'_>,
        addr: u64,
        kind: Kind,
        sleeps: bool,
        executes: bool,
    ) -> Answer<'_, P> {
        let mut delivery = Delivery::new(to, addr, kind);
        let protects = self.gates().has(gate::OPEN) && !self.is_observed();
        if let Some(mut home) = self.enter().filter(|_| protects) {
            if self.record(home.as_mut(), Need::Essential).is_ok() {
                self.gates().move_to(Phase::General);
            }
        }
        let (phase, stage) = (self.gates().phase(), self.gates().stage.load(Relaxed));
        let reader = Reader {
            sleeps,
            rooms: match phase {
                Phase::General if sleeps || executes => EXEC_ROOMS,
                _ => (phase == Phase::General).into(),
            },
            entering: stage == Stage::Entering as u32,
            late: stage == Stage::Unrecorded as u32,
        };
        let exempt =
            phase == Phase::Exempt || phase == Phase::Empty && !is_set::<P>(Param::Enabled);
        let peeked = match protects && !exempt {
            false => Err(Untied::NoScope),
            true => self.0.view(|home| {
                let own = self.own(home.ok_or(Untied::Busy)?).ok_or(Untied::NoRoom)?;
                let look = |delivery: &mut Delivery<'_, P>, len| own.look(delivery, len);
                Ok(own.observers.monitors.peek(look, &mut delivery, reader))
            }),
        };
        match peeked {
            Ok(Err(error)) => report::<P>(error),
            Ok(Ok(_)) if !delivery.is_whole() => P::count(Counter::UntiedFault),
            Ok(Ok(None)) => P::count(Counter::Tied),
            Ok(Ok(Some(why))) | Err(why) => P::count(why.counter()),
        }
        let taken = matches!(peeked, Ok(Ok(_))).then_some(());
        (delivery.finish(), taken.ok_or(Untaken::NoScope))
    }
}
