// SPDX-License-Identifier: GPL-2.0

//! Every case up to a small size, for what the proofs in `proofs/core/` cannot reach.
//!
//! The parts of a cache are private to the core, so this crate compiles their files as its own
//! modules. `make prove` runs each test again, with faults planted in those files.

// The rest of the core, which uses the rest of these modules, is left out.
#![allow(dead_code, unused_imports)]
// Only `proofs.toml` sets the options that are not features.
#![allow(unexpected_cfgs)]

#[path = "../../src"]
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

// Cargo builds all of the tests. `make prove` builds one at a time, which takes half as long.
#[cfg(any(feature = "default", extents))]
mod extents;
#[cfg(any(feature = "default", moves))]
mod moves;
#[cfg(any(feature = "default", repeats))]
mod repeats;
#[cfg(any(feature = "default", storage))]
mod storage;

/// Nodes so small that a few extents make a deep tree.
#[cfg(narrow)]
mod limits {
    pub(crate) use crate::real::limits::*;

    pub(crate) const FANOUT: usize = 3;
}

/// Returns every order of the numbers below `count`.
fn permutations(count: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..(1..=count).product()).map(move |mut digits: usize| {
        let mut order = Vec::with_capacity(count);
        for number in 0..count {
            order.insert(digits % (number + 1), number);
            digits /= number + 1;
        }
        order
    })
}

/// Fails a test whose cases have left out `what`.
#[track_caller]
fn cover(reached: bool, what: &str) {
    assert!(reached, "unreached: {what}");
}
