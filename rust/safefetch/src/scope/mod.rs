// SPDX-License-Identifier: GPL-2.0

//! The scope: every operation on a task, and every change of its phase.
//!
//! ```text
//!           entry           first fetch
//!   (idle) ------> Empty --+------------> Head ---> Spilled ---> General ---> Refused
//!                    ^     +------------> Exempt
//!                    +--- next item, from any phase; exit leads from any to idle
//! ```
//!
//! A scope may skip phases, and an item begins in Head or General if bytes are held for the whole
//! call. This file has its beginning and its end, and the others what happens in between.

#[cfg(feature = "testing")]
mod check;
#[cfg(feature = "detect")]
mod detect;
mod general;
mod head;
mod item;
mod iter;
#[cfg(feature = "monitor")]
mod monitor;
mod spilled;
mod write;

use crate::{
    cache::{
        head::Head,
        seams::{Empty, Observer},
    },
    gates::{gate, Gates, Phase},
    prelude::*,
    workspace::{Forget, Observers, Workspace},
};

/// The states of an open scope, with no opt-out, that have a path of their own.
const EMPTY: u32 = Phase::Empty.open();
const HEAD: u32 = Phase::Head.open();
const SPILLED: u32 = Phase::Spilled.open();

/// Where a task keeps its workspace, once it has one.
pub type Home<P> = Option<<P as Memory>::Boxed<Workspace<P>>>;

/// Why a task's workspace cannot be entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The caller has interrupted the task.
    Interrupt,
    /// The caller is a probe, or has interrupts off.
    Probe,
    /// The caller runs under another use of the workspace, as its page fault does.
    Busy,
}

/// The current task, as seen by the code that is running on it.
pub trait Task: Copy {
    /// The machine that the task runs on.
    type Platform: Platform;

    /// The only way to change the task's workspace. There is never more than one.
    type Guard: AsMut<Home<Self::Platform>>;

    /// Returns what the inline gates read.
    fn gates(&self) -> Gates<'_>;

    /// Enters the workspace, if the caller is the task's own code.
    fn enter(&self) -> Result<Self::Guard, Obstacle>;

    /// Shows `look` the workspace in any context, or `None` if the task is busy.
    fn view<R>(&self, look: impl FnOnce(Option<&Home<Self::Platform>>) -> R) -> R;
}

/// The scope of the current task, if it has one.
#[derive(Clone, Copy)]
pub struct Scope<T>(pub T);

/// Why an open scope gives a fetch no cache.
enum Denied {
    /// The call is not protected.
    Exempt,
    /// The scope has been refused before.
    Refused,
    /// There is no memory for a workspace.
    NoMemory,
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    fn gates(&self) -> Gates<'_> {
        self.0.gates()
    }

    /// Enters the workspace, if the scope is open.
    fn enter(self) -> Option<T::Guard> {
        self.gates().has(gate::OPEN).then(|| self.0.enter().ok())?
    }

    /// Returns the workspace to read, if it belongs to the scope.
    fn own(self, home: &Home<P>) -> Option<&Workspace<P>> {
        home.as_deref().filter(|_| self.gates().has(gate::FILLED))
    }

    /// Returns the head of a scope that is in [`Phase::Head`], or that can begin there if `FIRST`.
    ///
    /// With it come the addresses at which it may record.
    #[inline(always)]
    fn head<const FIRST: bool>(home: &mut Home<P>) -> Option<(Head<'_, P>, &Span)> {
        let workspace = home.as_deref_mut()?;
        (!FIRST || workspace.is_current())
            .then_some((Head::of(&mut workspace.cache), &workspace.clear))
    }

    /// Returns the whole workspace, if it belongs to the scope. That ends [`Phase::Head`].
    #[inline(always)]
    fn spill(self, home: &mut Home<P>) -> Option<&mut Workspace<P>> {
        if self.gates().phase() == Phase::Head {
            home.as_deref_mut()?.observers.dismiss();
            self.gates().move_to(Phase::Spilled);
        }
        (home.as_deref_mut()).filter(|_| self.gates().has(gate::FILLED))
    }

    /// Makes the workspace the scope's, if it is not yet, and checks that the scope can fetch.
    #[inline(always)]
    fn begin(self, home: &mut Home<P>, need: Need) -> Result<(), Denied> {
        match self.gates().phase() {
            Phase::Head | Phase::Spilled | Phase::General => Ok(()),
            Phase::Empty => self.leave_empty(home, need),
            Phase::Exempt => Err(Denied::Exempt),
            Phase::Refused | Phase::Overlooked => Err(Denied::Refused),
        }
    }

    /// Returns the whole workspace for work that may record bytes anywhere.
    #[inline(always)]
    fn record(self, home: &mut Home<P>, need: Need) -> Result<&mut Workspace<P>, Denied> {
        self.begin(home, need)?;
        self.gates().watch_everything();
        self.spill(home).ok_or(Denied::Refused)
    }

    #[inline(never)]
    fn leave_empty(self, home: &mut Home<P>, need: Need) -> Result<(), Denied> {
        if !is_set::<P>(Param::Enabled) || is_set::<P>(Param::AnyExempt) && P::call_is_exempt() {
            self.gates().move_to(Phase::Exempt);
            return Err(Denied::Exempt);
        }
        // A call that has had live bytes may be waiting for others, so it is observed to its end.
        self.gates().replace(gate::OBSERVED, self.is_observed());
        if home.is_none() {
            *home = P::boxed(need, || Workspace::<P>::EMPTY);
        }
        let workspace = home.as_deref_mut().ok_or(Denied::NoMemory)?;
        self.gates().move_to(workspace.configure());
        Ok(())
    }

    fn is_observed(self) -> bool {
        self.gates().has(gate::OBSERVED) || is_set::<P>(Param::Observe)
    }

    fn is_refused(self) -> bool {
        matches!(self.gates().phase(), Phase::Refused | Phase::Overlooked)
    }

    /// Fails every later fetch, and reports `why` unless the scope had been refused before.
    #[cold]
    fn refuse(self, why: Option<Error>) {
        self.gates().move_to(match self.is_observed() {
            true => Phase::Overlooked,
            false => Phase::Refused,
        });
        why.map_or_else(|| P::count(Counter::RefusedAgain), report::<P>);
    }

    /// Ends the system call's scope. Nothing that it has fetched is left in memory.
    #[inline(always)]
    pub fn close(self) {
        // The exit from a call has cleared `gate::OPEN`.
        if self.gates().get() != Phase::Head as u32 || self.wipe_head().is_none() {
            return self.close_any(false);
        }
        self.gates().watch_nothing();
        self.gates().set(0);
    }

    /// Forgets a scope that is in [`Phase::Head`].
    #[inline(always)]
    fn wipe_head(self) -> Option<()> {
        let mut home = self.0.enter().ok()?;
        let workspace = home
            .as_mut()
            .as_deref_mut()
            .filter(|own| own.kept.is_none())?;
        Head::of(&mut workspace.cache).wipe();
        Some(())
    }

    /// Frees the workspace of a task that has no more use for it.
    pub fn exit(self) {
        self.close_any(true);
    }

    #[inline(never)]
    fn close_any(self, exits: bool) {
        // Only a task that dies under a fetch can be busy here, and it never returns to that.
        if let Ok(mut guard) = self.0.enter() {
            let home = guard.as_mut();
            if let Some(workspace) = self.spill(home) {
                workspace.release(Forget::Call);
            }
            let keeps = |workspace: &Workspace<P>| {
                Observers::<P>::keeps_workspace(workspace.cache.config())
            };
            if exits || home.as_deref().is_some_and(|workspace| !keeps(workspace)) {
                *home = None;
            }
        }
        self.gates().watch_nothing();
        self.gates().set(0);
    }
}
