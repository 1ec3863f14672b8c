// SPDX-License-Identifier: GPL-2.0

//! Items and requests: the scopes inside a call.

use super::{Scope, Task};
use crate::{
    cache::head::Head,
    gates::{gate, Outer, Phase, Stage, ONCE},
    prelude::*,
    workspace::Forget,
};
use core::sync::atomic::Ordering::Relaxed;

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Keeps what has been fetched so far until the call ends, whatever items follow.
    pub fn keep(self) {
        self.amend(|workspace| {
            let any = workspace.overlaps(Span::ALL);
            if any && workspace.kept.is_none() && !self.is_refused() {
                self.gates().move_to(workspace.keep()?);
                self.gates().watch_everything();
            }
            Ok(())
        });
    }

    /// Forgets all that has been fetched, and all that tracers have read.
    pub fn restart(self) {
        self.forget(Forget::Scope, self.gates().has(gate::OPEN));
    }

    /// Begins a request: the next item of an open scope, or else a scope that is part of no call.
    #[inline(always)]
    pub fn begin_request(self) -> Outer {
        let detached = self.gates().detached;
        if self.gates().has(gate::OPEN) {
            self.forget(Forget::Item, true);
            return Outer::OPEN;
        }
        let outer = match detached.load(Relaxed) {
            true => Outer::DETACHED,
            false => Outer::CLOSED,
        };
        detached.store(true, Relaxed);
        self.forget(Forget::Scope, true);
        outer
    }

    /// Forgets what the request has fetched, and goes on in a scope if there was one.
    #[inline(always)]
    pub fn end_request(self, outer: Outer) {
        if outer == Outer::OPEN {
            return self.forget(Forget::Item, true);
        }
        self.forget(Forget::Scope, false);
        (self.gates().detached).store(outer == Outer::DETACHED, Relaxed);
    }

    #[inline(always)]
    fn forget(self, what: Forget, open: bool) {
        // Under the guard, no tracer can be admitted between the look at the phase and its change.
        let Ok(mut guard) = self.0.enter() else {
            // Requests are never issued from under a fetch, or by an interrupt.
            return report::<P>(Error::Broken);
        };
        let phase = match (self.gates().phase(), guard.as_mut().as_deref_mut()) {
            (Phase::Empty | Phase::Exempt, _) | (_, None) => Phase::Empty,
            (Phase::Head, Some(own)) if what == Forget::Item || own.kept.is_none() => {
                Head::of(&mut own.cache).wipe();
                own.kept.as_ref().map_or(Phase::Empty, |_| Phase::Head)
            }
            (_, Some(own)) => own.release(what),
        };
        match phase {
            Phase::Empty => self.gates().watch_nothing(),
            _ => self.gates().watch_everything(),
        }
        let state = self.gates().get();
        self.gates().set(match open {
            true => state & (ONCE | gate::OBSERVED) | phase.open(),
            false => state & ONCE | phase as u32,
        });
        self.gates().reach(match what {
            Forget::Item => Stage::Unrecorded,
            _ => Stage::Running,
        });
    }
}
