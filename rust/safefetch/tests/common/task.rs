// SPDX-License-Identifier: GPL-2.0

//! The one task of the mock machine.

use super::{intruder, machine::machine, platform::Mock};
use safefetch::{Gates, Obstacle, Scope, Task};
use std::{
    cell::{RefCell, RefMut},
    sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

type Home = safefetch::Home<Mock>;

#[derive(Default)]
struct Shared {
    state: AtomicU32,
    stage: AtomicU32,
    detached: AtomicBool,
    watch: [AtomicU64; 2],
    /// The task is busy while this is borrowed.
    home: RefCell<Home>,
}

pub struct Guard(RefMut<'static, Home>);

impl AsMut<Home> for Guard {
    fn as_mut(&mut self) -> &mut Home {
        &mut self.0
    }
}

fn lock() -> Option<Guard> {
    intruder::strike();
    machine(|m| m.entries += 1);
    shared().home.try_borrow_mut().ok().map(Guard)
}

thread_local! {
    static SHARED: &'static Shared = Box::leak(Box::default());
}

fn shared() -> &'static Shared {
    SHARED.with(|shared| *shared)
}

#[derive(Clone, Copy)]
pub struct Current {
    context: Option<Obstacle>,
}

impl Task for Current {
    type Platform = Mock;
    type Guard = Guard;

    fn gates(&self) -> Gates<'_> {
        gates()
    }

    fn enter(&self) -> Result<Self::Guard, Obstacle> {
        match self.context {
            Some(obstacle) => Err(obstacle),
            None => lock().ok_or(Obstacle::Busy),
        }
    }

    fn view<R>(&self, look: impl FnOnce(Option<&Home>) -> R) -> R {
        look(lock().as_ref().map(|guard| &*guard.0))
    }
}

pub fn scope() -> Scope<Current> {
    Scope(Current {
        context: machine(|m| m.context),
    })
}

/// Returns the words that the task publishes. It can be interrupted before any use of them.
pub fn gates() -> Gates<'static> {
    intruder::strike();
    let Shared {
        state,
        stage,
        detached,
        watch: [watch_start, watch_len],
        ..
    } = shared();
    Gates {
        state,
        stage,
        detached,
        watch_start,
        watch_len,
    }
}

pub fn is_busy() -> bool {
    shared().home.try_borrow_mut().is_err()
}

pub fn is_detached() -> bool {
    shared().detached.load(Relaxed)
}

pub fn has_workspace() -> bool {
    shared().home.borrow().is_some()
}

/// Replaces the task with a new one.
pub fn reset() {
    shared().home.take();
    let gates = gates();
    gates.state.store(0, Relaxed);
    gates.detached.store(false, Relaxed);
    gates.watch_start.store(0, Relaxed);
    gates.watch_len.store(0, Relaxed);
}
