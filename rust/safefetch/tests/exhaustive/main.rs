// SPDX-License-Identifier: GPL-2.0

//! Every case up to a small size, for what the proofs in `proofs/core/` cannot reach.
//!
//! The parts of a cache are private to the core, so this crate compiles their files as its own
//! modules. `make prove` runs each test again, with faults planted in those files.

// The rest of the core, which uses the rest of these modules, is left out.
#![allow(dead_code, unused_imports)]

#[path = "../../src"]
mod real {
    pub(crate) mod budget;
    pub(crate) mod bytes;
    pub(crate) mod config;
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

mod extents;
mod platform;
mod repeats;
mod storage;

/// Fails a test whose cases have left out `what`.
#[track_caller]
fn cover(reached: bool, what: &str) {
    assert!(reached, "unreached: {what}");
}
