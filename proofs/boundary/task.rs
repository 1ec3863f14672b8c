// SPDX-License-Identifier: GPL-2.0

//! `Current` and `Guard`, with nothing that interrupts them. proofs/ordering/ has the interrupts.

use super::*;
use crate::bindings::proof::{hand_over, held};
use core::ptr;
use prover::{any, check, cover};

/// Returns a task in any state, but with no workspace.
pub(crate) fn any_task() -> bindings::safefetch_task {
    bindings::safefetch_task {
        state: any(),
        stage: any(),
        watch_start: any(),
        watch_len: any(),
        workspace: ptr::null_mut(),
        busy: any(),
        detached: any(),
        probes: any(),
        charged: any(),
        user: any::<usize>() as *mut _,
        test_allocs: any(),
    }
}

/// Returns the fields that Rust must leave alone.
pub(crate) fn owned_by_c(task: &bindings::safefetch_task) -> impl PartialEq + 'static {
    (task.probes, task.charged, task.user, task.test_allocs)
}

#[no_mangle]
extern "C" fn guard() {
    let mut task = any_task();
    if any() {
        task.workspace = hand_over(8, 8).cast();
    }
    let mut home = task.workspace.cast_const().cast::<u64>();
    let (busy, before, raw) = (task.busy, owned_by_c(&task), &raw mut task);
    // SAFETY: The task is valid, and outlives each use.
    let [current, nested] =
        any::<[usize; 2]>().map(|n| unsafe { Current::<u64>::from_c(raw, n, &()) });
    let is_shut = || nested.clone().enter().is_none() && nested.view(|home| home.is_none());

    if any() {
        current.view(|seen| {
            check!(seen.is_some() != busy && is_shut());
            check!(current.shared().busy.load(Relaxed));
        });
    } else if let Some(mut guard) = current.enter() {
        check!(!busy && current.context() == 0 && is_shut());
        *guard.as_mut() = Block::new(any(), any);
        home = guard.as_mut().as_deref().map_or(ptr::null(), |value| value);
        check!(current.shared().busy.load(Relaxed));
        cover!(!home.is_null(), "a new workspace");
    } else {
        check!(busy || current.context() != 0);
    }
    check!(task.busy == busy && task.workspace.cast_const() == home.cast());
    check!(owned_by_c(&task) == before && held() == usize::from(!home.is_null()));
}
