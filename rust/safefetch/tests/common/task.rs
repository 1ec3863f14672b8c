// SPDX-License-Identifier: GPL-2.0

//! The one task of the mock machine.

use super::{
    intruder,
    machine::machine,
    platform::{Block, Mock},
};
use safefetch::{Gates, Obstacle, Scope, Task, Workspace};
use std::{
    cell::{RefCell, RefMut},
    sync::atomic::Ordering::Relaxed,
};

type Home = Option<Block<Workspace<Mock>>>;

#[derive(Default)]
struct Shared {
    gates: Gates,
    /// The task is busy while this is borrowed.
    home: RefCell<Home>,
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
    type Guard = RefMut<'static, Home>;

    fn gates(&self) -> &Gates {
        gates()
    }

    fn enter(&self) -> Result<Self::Guard, Obstacle> {
        match self.context {
            Some(obstacle) => Err(obstacle),
            None => self.intrude().ok_or(Obstacle::Busy),
        }
    }

    fn intrude(&self) -> Option<Self::Guard> {
        intruder::strike();
        machine(|m| m.entries += 1);
        shared().home.try_borrow_mut().ok()
    }
}

pub fn scope() -> Scope<Current> {
    Scope(Current {
        context: machine(|m| m.context),
    })
}

/// Returns the words that the task publishes. It can be interrupted before any use of them.
pub fn gates() -> &'static Gates {
    intruder::strike();
    &shared().gates
}

pub fn is_busy() -> bool {
    shared().home.try_borrow_mut().is_err()
}

pub fn is_detached() -> bool {
    shared().gates.detached.load(Relaxed)
}

pub fn has_workspace() -> bool {
    shared().home.borrow().is_some()
}

/// Replaces the task with a new one.
pub fn reset() {
    let Shared { gates, home } = shared();
    home.take();
    gates.state.store(0, Relaxed);
    gates.detached.store(false, Relaxed);
    gates.watch_start.store(0, Relaxed);
    gates.watch_len.store(0, Relaxed);
}
