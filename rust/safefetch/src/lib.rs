// SPDX-License-Identifier: GPL-2.0

//! The SafeFetch cache: it remembers the user bytes that a system call has fetched, and replays
//! them if the call fetches them again.
//!
//! A [`Cache`] is an index of disjoint address ranges over a region of bytes. It reaches memory and
//! user space only through the traits [`Platform`], [`Transfer`] and [`Source`].
//!
//! Nothing here may panic, and the kernel build checks that no panic is linked. Arithmetic that
//! cannot overflow is written as `wrapping_*`, and a lookup that cannot miss reports
//! [`Events::BROKEN`] if it does.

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

mod cache;
#[cfg(feature = "testing")]
mod check;
mod data;
mod defrag;
mod elide;
mod events;
mod heap;
mod index;
mod limits;
mod peek;
mod pin;
mod platform;
mod quick;
mod range;
mod request;
mod table;
mod walk;
mod write;

pub use cache::Cache;
#[cfg(feature = "testing")]
pub use check::{Corruption, Summary};
pub use data::{HEAD_SIZE, PEEK_ROOM};
pub use events::{Events, Outcome};
pub use limits::{Class, Limits, LIST_CAPACITY, MAX_BUFFER, PAGE_SIZE};
pub use platform::{Pin, Platform, Pool, Source, Transfer};
pub use request::{Kind, Request};

/// Why a step could not be taken.
#[derive(Clone, Copy)]
enum Error {
    /// The class has spent its budget.
    Budget,
    /// The platform has no memory.
    Memory,
    /// An invariant does not hold.
    Broken,
}

type Result<T = ()> = core::result::Result<T, Error>;
