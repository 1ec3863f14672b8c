// SPDX-License-Identifier: GPL-2.0

//! What a core can do that an export's result might depend on.
//!
//! Each wrapper has its own proof that no step leaves its invariant. So a core that reaches every
//! state within the invariants stands for any number of steps.

use crate::{
    any::{any, bytes},
    Destination, Gates, Platform, Task,
};
use core::{marker::PhantomData, mem, sync::atomic::Ordering::Relaxed};

pub struct Workspace<P>(u64, PhantomData<P>);

pub(crate) fn scribble(gates: Gates<'_>) {
    gates.state.store(any(), Relaxed);
    gates.stage.store(any(), Relaxed);
    gates.detached.store(any(), Relaxed);
    gates.watch_start.store(any(), Relaxed);
    gates.watch_len.store(any(), Relaxed);
}

/// Changes the gates, and leaves the task busy or not.
pub(crate) fn meddle(task: impl Task) {
    scribble(task.gates());
    let guard = task.enter();
    if any() {
        mem::forget(guard);
    }
}

/// A receipt has only the number of bytes that are left, and a put can leave any number.
pub(crate) fn deliver<'a, P: Platform>(mut to: P::Destination<'a>) -> P::Receipt<'a> {
    to.put(bytes());
    to.finish(any())
}
