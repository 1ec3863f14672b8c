// SPDX-License-Identifier: GPL-2.0

//! What supervisors and tracers do to a scope.

use super::{Denied, Scope};
use crate::{
    delivery::Delivery,
    fetch::{Gaps, Walk},
    spans::span,
    Counter, Destination, Fetched, Kind, Need, Param, Phase, Platform, Source, Task, Unapproved,
};

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Makes a scope that has just come to be monitored leave the quick paths.
    fn take_care(&self) {
        if self.gates().phase() == Phase::Plain {
            self.move_to(Phase::Careful);
        }
    }

    /// Fetches for a supervisor, before the call runs. The call gets these bytes or an error.
    ///
    /// `live` is what memory holds at `addr`, read with no more rights than the supervisor has.
    pub fn approve(
        self,
        to: P::Destination<'_>,
        addr: u64,
        kind: Kind,
        live: &[u8],
    ) -> Result<Fetched, Unapproved> {
        let open = self.gates().get().is_open() && !Param::Observe.is_set::<P>();
        let mut home = (self.0.enter().ok().filter(|_| open)).ok_or(Unapproved::NoScope)?;
        let workspace = self
            .begin(&mut home, Need::Essential)
            .map_err(|denied| match denied {
                Denied::Bypass(_) => Unapproved::NoScope,
                Denied::Refusal(_) => Unapproved::NoRoom,
            })?;
        // Nothing may take precedence over what is approved.
        workspace.restart();
        workspace.untidy();
        self.take_care();

        let limits = *workspace.limits();
        let approved = workspace.monitors.approved(limits);
        let approved = approved.ok_or(Unapproved::NoRoom)?;
        // Without a tag, the detector does not take the call's own fetch for a second one.
        let walk = Walk::new(
            approved,
            None,
            Delivery::new(to, addr, kind),
            Gaps::Record,
            0,
        );
        let walked = walk.for_supervisor(live).run();
        if walked.refusal == Some(Counter::Broken) {
            self.refuse(Counter::Broken);
        }
        walked
            .refusal
            .map_or(Ok(walked.fetched), |_| Err(Unapproved::NoRoom))
    }

    /// Replaces the bytes at `addr`, which have all been [approved](Self::approve), for the call.
    pub fn rewrite(self, addr: u64, source: impl Source) {
        let span = span(addr, source.written());
        self.amend(|workspace| workspace.monitors.rewrite(span, &source));
    }

    /// Puts the approved bytes among those at `addr` in their places, and returns whether there are any.
    pub fn overlay(self, mut to: P::Destination<'_>, addr: u64) -> bool {
        let mut any = false;
        self.amend(|workspace| {
            any = workspace.monitors.is_approved(span(addr, to.wanted()));
            workspace.monitors.overlay(&mut to, addr)
        });
        any
    }

    /// Reports that a driver is denied the pages of approved bytes. It may still fetch them.
    pub fn refuse_pages(self) {
        P::report(Counter::RefusedApproved);
    }

    /// Gives a call that is being entered room for its tracers, if any are loaded.
    ///
    /// One that `executes` a program gets more, until it ends.
    pub fn admit_tracers(self, executes: bool) {
        let wanted = Param::Monitor.is_set::<P>() && !Param::Observe.is_set::<P>();
        if !wanted || !self.gates().get().is_open() {
            return;
        }
        let Ok(mut home) = self.0.enter() else { return };
        if let Ok(workspace) = self.begin(&mut home, Need::Optional) {
            workspace.untidy();
            workspace.monitors.admit_tracers(executes);
            self.take_care();
        }
    }

    /// Notes that the tracers at the call's entry have run.
    pub fn start(self) {
        self.amend(|workspace| {
            workspace.monitors.start();
            Ok(())
        });
    }

    /// Notes that the call writes `len` bytes at `addr` where no hook sees them.
    pub fn write_unseen(self, addr: u64, len: usize) {
        let span = span(addr, len);
        self.amend(
            |workspace| match workspace.monitors.are_present() && span.0 != span.1 {
                true => workspace.monitors.write_unseen(&mut workspace.cache, span),
                false => Ok(()),
            },
        );
    }

    /// Returns why a tracer cannot use the scope at all, if it cannot.
    fn bars_tracers(&self) -> Option<Counter> {
        let state = self.gates().get();
        let disabled = state.phase() == Phase::Empty && !Param::Enabled.is_set::<P>();
        let barred = !state.is_open() || state.phase() == Phase::Exempt || disabled;
        (barred || Param::Observe.is_set::<P>()).then_some(Counter::UntiedNoScope)
    }

    /// Fetches for a tracer, in any context, and counts whether the bytes are tied to the call.
    ///
    /// It changes no phase, since the task may have been interrupted while changing one. `None`
    /// means that the tracer must read live memory itself. One that `sleeps` may fault and allocate.
    pub fn peek(
        self,
        to: P::Destination<'_>,
        addr: u64,
        kind: Kind,
        sleeps: bool,
    ) -> Option<Fetched> {
        let wanted = to.wanted();
        let peeked = self.bars_tracers().map_or(Ok(()), Err).and_then(|()| {
            let mut home = self.0.intrude().ok_or(Counter::UntiedBusy)?;
            let workspace = self.own(&mut home).ok_or(Counter::UntiedNoRoom)?;
            let mut delivery = Delivery::new(to, addr, kind);
            let verdict = workspace
                .monitors
                .peek(&mut workspace.cache, &mut delivery, sleeps);
            Ok((verdict.map_err(|_| Counter::Broken)?, delivery.result()))
        });
        match peeked {
            Ok((_, fetched)) if fetched.done < wanted && !fetched.found => {
                P::count(Counter::UntiedFault);
            }
            Err(Counter::Broken) => P::report(Counter::Broken),
            Ok((verdict, _)) | Err(verdict) => P::count(verdict),
        }
        peeked.ok().map(|(_, fetched)| fetched)
    }
}
