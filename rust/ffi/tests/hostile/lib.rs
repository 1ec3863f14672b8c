// SPDX-License-Identifier: GPL-2.0

//! A core that does whatever safe code can. It takes the real one's place under the FFI crate.
//!
//! Its traits and plain values are the real core's files. This one has the few types that those
//! declare beside their logic.
//!
//! A new export needs a method in `scope.rs` and a caller in `callers.c`. A new operation needs a
//! move in `moves.rs`.

#![no_std]
#![forbid(unsafe_code)]
#![allow(dead_code)]

#[path = "../../../safefetch/src/config.rs"]
mod config;
#[path = "../../../safefetch/src/event.rs"]
mod event;
#[path = "../../../safefetch/src/kind.rs"]
mod kind;
#[path = "../../../safefetch/src/limits.rs"]
mod limits;
#[path = "../../../safefetch/src/platform.rs"]
mod platform;
#[path = "../../../safefetch/src/span.rs"]
mod span;

mod any;
mod moves;
mod scope;

pub use config::PARAMS;
pub use event::{Counter, Notice};
pub use kind::{Class, Kind, PerClass};
pub use limits::{LIST_CAPACITY, MAX_BUFFER, PAGE_SIZE};
pub use moves::Workspace;
pub use platform::*;
pub use scope::Scope;

use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

pub mod gate {
    pub const OPEN: u32 = 0x1;
    pub const FILLED: u32 = 0x2;
    pub const ANNOUNCE: u32 = 0x4;
    pub const REFUSED: u32 = 0x8;
    pub const OBSERVED: u32 = 0x100;
}

pub struct Gates<'a> {
    pub state: &'a AtomicU32,
    pub stage: &'a AtomicU32,
    pub detached: &'a AtomicBool,
    pub watch_start: &'a AtomicU64,
    pub watch_len: &'a AtomicU64,
}

pub type Home<P> = Option<<P as Memory>::Boxed<Workspace<P>>>;

pub trait Task: Copy {
    type Platform: Platform;
    type Guard: AsMut<Home<Self::Platform>>;

    fn gates(&self) -> Gates<'_>;
    fn enter(&self) -> Result<Self::Guard, Obstacle>;
    fn view<R>(&self, look: impl FnOnce(Option<&Home<Self::Platform>>) -> R) -> R;
}

pub enum Obstacle {
    Interrupt,
    Probe,
    Busy,
}

pub enum Stage {
    Running,
    Entering,
}

pub struct Outer(pub u32);

#[derive(Clone, Copy)]
pub struct Marks(pub u32);

impl Marks {
    pub const NONE: Self = Self(1 << 31);
}

#[derive(Clone, Copy)]
pub enum Untaken {
    NoScope,
    NoRoom,
}

pub enum Corruption {
    Order,
    Empty,
    Storage,
    Length,
}

#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub ranges: usize,
    pub bytes: usize,
    pub hashed: usize,
    pub pins: usize,
    pub height: usize,
    pub spent: PerClass<usize>,
}
