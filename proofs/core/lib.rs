// SPDX-License-Identifier: GPL-2.0

//! The parts of a cache, compiled from the core's own files for the model checker.
//!
//! `proofs.toml` grafts each harness onto the module that it checks, to see its private fields.
//! A harness takes one step from any state that meets an invariant, and checks that the next state
//! meets it too. What holds of one arbitrary byte or address holds of them all.

#![no_std]

#[path = "../../rust/safefetch/src"]
mod real {
    pub(crate) mod budget;
    pub(crate) mod bytes;
    pub(crate) mod config;
    pub(crate) mod defrag;
    pub(crate) mod elide;
    pub(crate) mod event;
    pub(crate) mod hash;
    pub(crate) mod index;
    pub(crate) mod kind;
    pub(crate) mod limits;
    pub(crate) mod platform;
    pub(crate) mod prelude;
    pub(crate) mod region;
    pub(crate) mod span;
}
use real::*;

mod platform;

/// Smaller arrays, for the proofs that cannot afford the real ones.
#[cfg(narrow)]
mod limits {
    pub(crate) use crate::real::limits::*;

    pub(crate) const HEAD_SIZE: usize = LINE;
    pub(crate) const FANOUT: usize = 3;
    pub(crate) const LIST_CAPACITY: usize = 3;
}

/// Calls `step` with any number up to `most`, as a constant: the checker is slow at other indices.
///
/// The execution ends with the step, so each step needs a cover after its last check.
#[inline(always)]
fn for_any(most: usize, mut step: impl FnMut(usize)) {
    // Without a loop, the optimiser can share each sum between the code and the harness.
    macro_rules! cases {
        ($($number:literal)+) => {$(
            if $number <= most && prover::any() {
                step($number);
                prover::assume(false);
            }
        )+};
    }
    assert!(most <= 4);
    cases!(0 1 2 3 4);
}
