// SPDX-License-Identifier: GPL-2.0

//! The SafeFetch core: it remembers the user bytes that a system call has fetched, and gives the
//! call the same bytes, or an error, if it fetches them again.
//!
//! Every operation starts at [`Scope`], which owns the phases of a task. Under it, a cache is an
//! index of disjoint address ranges over a region of bytes. The core reaches memory and user space
//! only through [`Platform`] and [`Task`]. Each module imports only from the groups before its own.
//!
//! Nothing here may panic, and the kernel build checks that no panic is linked. Arithmetic that
//! cannot overflow is written as `wrapping_*`, and a lookup that cannot miss refuses the scope as
//! broken if it does.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs, unreachable_pub)]
#![deny(
    clippy::arithmetic_side_effects,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used
)]

// Plain values, and what the core needs from its surroundings.
mod bytes;
mod config;
mod event;
mod gates;
mod kind;
mod limits;
mod platform;
mod prelude;
mod span;

// The parts of a cache.
mod budget;
mod defrag;
mod delivery;
mod elide;
mod hash;
mod index;
mod region;
mod runs;
mod window;

// The cache, with its two seams.
mod cache;

// The options, which plug into those seams.
#[cfg(feature = "detect")]
mod detect;
#[cfg(feature = "monitor")]
mod monitor;
#[cfg(any(feature = "detect", feature = "monitor", feature = "testing"))]
mod observers;
#[cfg(any(feature = "pin", feature = "snapshot"))]
mod pages;
#[cfg(feature = "testing")]
mod testing;

// The operations on a task.
mod scope;
mod workspace;

pub use config::{Param, PARAMS};
pub use elide::Marks;
pub use event::{Counter, Notice};
pub use gates::{gate, Gates, Outer, Phase, Stage};
pub use kind::{Class, Kind, PerClass};
pub use limits::{
    ALLOWANCE, APART, HEAD_SIZE, KEY_WORDS, LIST_CAPACITY, MAX_BUFFER, PAGE_SIZE, RESERVE,
};
#[cfg(feature = "monitor")]
pub use monitor::{room::PEEK_EXTENTS, room::PEEK_ROOM, tracers::EXEC_ROOMS, Untaken};
#[cfg(feature = "snapshot")]
pub use pages::snapshot::SNAPSHOT_SPAN;
pub use platform::*;
pub use scope::{Home, Obstacle, Scope, Task};
#[cfg(feature = "testing")]
pub use testing::{Corruption, Summary};
pub use workspace::Workspace;
