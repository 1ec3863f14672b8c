// SPDX-License-Identifier: GPL-2.0

//! The scope: every operation on a task, and every change of its phase.
//!
//! ```text
//!           entry            first fetch
//!   (idle) ------> Empty --+------------> Plain ---> Careful ---> Refused
//!                    ^     +------------> Exempt
//!                    +--- request, from any phase; exit leads from any to idle
//! ```
//!
//! A workspace is reached only through [`Task::enter`], and its cache only through a phase that says
//! it belongs to the scope. `quick.rs`, `spilled.rs` and `access.rs` have the fetches and writes,
//! and `watch.rs` what monitors do.

mod access;
mod quick;
mod spilled;
#[cfg(feature = "monitor")]
mod watch;

use crate::{
    phase::State, platform::Home, Counter, Gates, Need, Obstacle, Outer, Param, Phase, Platform,
    Task, Workspace,
};
use core::sync::atomic::Ordering::Relaxed;

/// The states in which the quick paths serve a scope's first fetch, and its later ones.
const FIRST: State = State::open(Phase::Empty);
const LATER: State = State::open(Phase::Plain);

/// The scope of the current task, if it has one.
#[derive(Clone, Copy)]
pub struct Scope<T>(pub T);

/// Why a fetch does not go through a cache.
#[derive(Clone, Copy)]
enum Denied {
    /// It reads live memory, and is counted as this.
    Bypass(Counter),
    /// It fails, for this reason.
    Refusal(Counter),
}

impl From<Obstacle> for Denied {
    #[inline(always)]
    fn from(obstacle: Obstacle) -> Self {
        Self::Bypass(match obstacle {
            Obstacle::Interrupt => Counter::SkippedInterrupt,
            Obstacle::Probe => Counter::SkippedProbe,
            Obstacle::Busy => Counter::SkippedBusy,
        })
    }
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    #[inline(always)]
    fn gates(&self) -> &Gates {
        self.0.gates()
    }

    #[inline(always)]
    fn move_to(&self, phase: Phase) {
        self.gates().set(self.gates().get().with_phase(phase));
    }

    /// Returns the workspace if it belongs to the scope.
    #[inline(always)]
    pub(crate) fn own<'a>(&self, home: &'a mut Home<P>) -> Option<&'a mut Workspace<P>> {
        (home.as_deref_mut()).filter(|_| self.gates().phase().is_filled())
    }

    /// Returns the workspace for a fetch, having made it the scope's if this is the first.
    #[inline(always)]
    fn begin<'a>(&self, home: &'a mut Home<P>, need: Need) -> Result<&'a mut Workspace<P>, Denied> {
        match self.gates().phase() {
            Phase::Empty => self.take(home, need)?,
            Phase::Exempt => return Err(Denied::Bypass(Counter::SkippedExempt)),
            Phase::Refused => return Err(Denied::Refusal(Counter::RefusedAgain)),
            Phase::Plain | Phase::Careful => {}
        }
        self.gates().watch_everything();
        (home.as_deref_mut()).ok_or(Denied::Refusal(Counter::RefusedAgain))
    }

    /// Leaves [`Phase::Empty`], unless there is no memory.
    #[inline(never)]
    fn take(&self, home: &mut Home<P>, need: Need) -> Result<(), Denied> {
        if !Param::Enabled.is_set::<P>() || Param::AnyExempt.is_set::<P>() && P::call_is_exempt() {
            self.move_to(Phase::Exempt);
            return Err(Denied::Bypass(Counter::SkippedExempt));
        }
        if home.is_none() {
            // As a constant it is copied from read-only data, and never passes through the stack.
            *home = P::boxed(need, || Workspace::<P>::EMPTY);
        }
        let workspace = home
            .as_mut()
            .ok_or(Denied::Refusal(Counter::RefusedNomem))?;
        if !(workspace.is_ready() && workspace.try_wipe()) {
            workspace.configure();
        }
        self.move_to(workspace.phase());
        Ok(())
    }

    /// Fails a fetch, and with it every later one.
    #[cold]
    fn refuse(self, reason: Counter) {
        let refused = self.gates().get().with_phase(Phase::Refused);
        self.gates().set(match Param::Observe.is_set::<P>() {
            true => refused.overlooked(),
            false => refused,
        });
        match reason {
            Counter::RefusedAgain => P::count(reason),
            _ => P::report(reason),
        }
    }

    /// Ends the system call's scope. Nothing that it has fetched is left in memory.
    #[inline(always)]
    pub fn close(self) {
        if let Ok(mut home) = self.0.enter() {
            if home.as_mut().is_some_and(|workspace| workspace.try_wipe()) {
                self.gates().watch_nothing();
                return self.gates().set(State::IDLE);
            }
        }
        self.close_slowly();
    }

    #[inline(never)]
    fn close_slowly(self) {
        // Only a task that dies under a fetch can be busy here, and it never returns to that.
        if let Ok(mut home) = self.0.enter() {
            if let Some(workspace) = home.as_mut() {
                if !workspace.try_wipe() {
                    workspace.end();
                    if !workspace.limits().keep_workspace {
                        *home = None;
                    }
                }
            }
        }
        self.gates().watch_nothing();
        self.gates().set(State::IDLE);
    }

    /// Frees the workspace of a task that has no more use for it.
    pub fn exit(self) {
        self.close_slowly();
        if let Ok(mut home) = self.0.enter() {
            *home = None;
        }
    }

    /// Forgets what has been fetched, and begins the scope of one request.
    #[inline(always)]
    pub fn begin_request(self) -> Outer {
        let detached = &self.gates().detached;
        let outer = Outer::new(self.gates().get().is_open(), detached.load(Relaxed));
        if !outer.is_open() {
            detached.store(true, Relaxed);
        }
        self.restart(true);
        outer
    }

    /// Forgets what the request has fetched, and goes on in a scope if there was one.
    #[inline(always)]
    pub fn end_request(self, outer: Outer) {
        self.restart(outer.is_open());
        if !outer.is_open() {
            self.gates().detached.store(outer.is_detached(), Relaxed);
        }
    }

    #[inline(always)]
    fn restart(self, open: bool) {
        let state = self.gates().get().with_open(open);
        if !state.phase().is_filled() {
            return self.gates().set(state.with_phase(Phase::Empty));
        }
        // Requests are never issued from under a fetch, or by an interrupt.
        let Ok(mut home) = self.0.enter() else {
            return P::report(Counter::Broken);
        };
        let mut monitored = false;
        if let Some(workspace) = home.as_mut() {
            if !workspace.try_wipe() {
                workspace.restart();
                monitored = workspace.monitors.are_present();
            }
        }
        if monitored {
            return self.gates().set(state.with_phase(Phase::Careful));
        }
        self.gates().watch_nothing();
        self.gates().set(state.with_phase(Phase::Empty));
    }

    /// Lets accesses bypass an open scope, which keeps its contents, and counts that as `why`.
    ///
    /// Returns whether there is a scope to [`resume`](Self::resume).
    #[inline(always)]
    pub fn pause(self, why: Counter) -> bool {
        let state = self.gates().get();
        if state.is_open() {
            self.gates().set(state.with_open(false));
            P::count(why);
        }
        state.is_open()
    }

    /// Undoes a [`pause`](Self::pause) that returned `true`.
    #[inline(always)]
    pub fn resume(self) {
        self.gates().set(self.gates().get().with_open(true));
    }

    /// Sets whether uncached bytes go unrecorded, except by scans, and returns whether they did.
    #[inline(always)]
    pub fn set_once(self, once: bool) -> bool {
        let state = self.gates().get();
        self.gates().set(state.with_once(once));
        state.is_once()
    }
}
