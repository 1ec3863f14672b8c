// SPDX-License-Identifier: GPL-2.0

//! The SafeFetch core: it remembers the user bytes that a system call has fetched, and gives the
//! call the same bytes, or an error, if it fetches them again.
//!
//! Every operation starts at [`Scope`], which owns the phases of a task. Under it, a cache is an
//! index of disjoint address ranges over a region of bytes. The core reaches memory and user space
//! only through [`Platform`] and [`Task`].
//!
//! Nothing here may panic, and the kernel build checks that no panic is linked. Arithmetic that
//! cannot overflow is written as `wrapping_*`, and a lookup that cannot miss refuses the scope with
//! [`Counter::Broken`] if it does.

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

mod budget;
mod cache;
#[cfg(feature = "testing")]
mod check;
mod counter;
mod defrag;
mod delivery;
mod elide;
mod fetch;
mod fingerprint;
mod index;
mod limits;
#[cfg_attr(not(feature = "monitor"), allow(dead_code))]
mod monitor;
mod phase;
mod platform;
mod region;
mod replay;
mod request;
mod scope;
mod snapshot;
mod spans;
mod workspace;
mod write;

pub use budget::{ALLOWANCE, RESERVE};
#[cfg(feature = "testing")]
pub use check::{Corruption, Summary};
pub use counter::{Counter, Metric};
pub use delivery::Fetched;
pub use elide::Elision;
pub use fingerprint::{Key, KEY_WORDS};
pub use limits::{Class, Param, PerClass, LIST_CAPACITY, MAX_BUFFER, PAGE_SIZE};
pub use monitor::{Unapproved, EXEC_ROOMS, PEEK_EXTENTS, PEEK_ROOM};
pub use phase::{gate, Gates, Outer, Phase};
pub use platform::{
    Account, Buffer, Destination, Frozen, Need, Obstacle, Overlap, Platform, Pool, Source, Task,
    Usage,
};
pub use region::HEAD_SIZE;
pub use request::Kind;
pub use scope::Scope;
pub use snapshot::SNAPSHOT_SPAN;
pub use workspace::Workspace;

/// Why a step could not be taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Error {
    /// The class has spent its budget.
    Budget,
    /// The platform has no memory, or a cap has been reached.
    Memory,
    /// The bytes that a fingerprint stands for can no longer be had.
    Changed,
    /// A frozen page has a memory error.
    Poisoned,
    /// An invariant does not hold.
    Broken,
}

type Result<T = ()> = core::result::Result<T, Error>;

/// Turns a failed check of an invariant into an error.
#[inline(always)]
fn ensure(holds: bool) -> Result {
    holds.then_some(()).ok_or(Error::Broken)
}
