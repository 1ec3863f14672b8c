// SPDX-License-Identifier: GPL-2.0

//! The phases of a scope, and the words through which the inline gates see them.

use crate::spans::Span;
use core::sync::atomic::{
    compiler_fence, AtomicBool, AtomicU32, AtomicU64,
    Ordering::{Relaxed, SeqCst},
};

/// The bits of the state word that the inline gates test.
///
/// C changes the word in two places, so that a call which fetches nothing never enters the core.
/// Entry stores `OPEN` alone. Exit clears `OPEN`, and calls [`Scope::close`] if anything is left.
///
/// [`Scope::close`]: crate::Scope::close
pub mod gate {
    /// Reads go through the scope.
    pub const OPEN: u32 = 0x1;
    /// Writes must be reported.
    pub const FILLED: u32 = 0x2;
    /// Writes must also be announced beforehand.
    pub const CAREFUL: u32 = 0x4;
    /// Every fetch fails.
    pub const REFUSED: u32 = 0x8;
}

const EXEMPT: u32 = 0x10;
const ONCE: u32 = 0x20;
/// Stands in for [`gate::REFUSED`] in a scope that is only observed.
const OVERLOOKED: u32 = 0x40;

/// In an [`Outer`]: the request is inside another that has no system call.
const DETACHED: u32 = 0x2;

/// The bytes that a word can start before an address, and still reach it.
const WORD_REACH: u64 = 7;

/// How far a scope has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Nothing has been fetched, or there is no scope.
    Empty,
    /// Nothing will be recorded, by the administrator's wish.
    Exempt,
    /// The workspace belongs to this scope, and the quick paths may use it.
    Plain,
    /// The same, but it has fingerprints or someone is watching, so they may not.
    Careful,
    /// Something could not be recorded. Even a replay fails, so that a loop which retries ends.
    Refused,
}

impl Phase {
    #[inline(always)]
    const fn bits(self) -> u32 {
        match self {
            Self::Empty => 0,
            Self::Exempt => EXEMPT,
            Self::Plain => gate::FILLED,
            Self::Careful => gate::FILLED | gate::CAREFUL,
            Self::Refused => gate::FILLED | gate::CAREFUL | gate::REFUSED,
        }
    }

    /// Returns whether the workspace, if there is one, belongs to the scope.
    #[inline(always)]
    pub(crate) fn is_filled(self) -> bool {
        self.bits() & gate::FILLED != 0
    }
}

/// A phase, and the two opt-outs that can lie over it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct State(u32);

impl State {
    /// No scope.
    pub(crate) const IDLE: Self = Self(0);

    /// Returns `phase`, with no opt-out.
    #[inline(always)]
    pub(crate) const fn open(phase: Phase) -> Self {
        Self(gate::OPEN | phase.bits())
    }

    #[inline(always)]
    pub(crate) fn phase(self) -> Phase {
        if self.0 & gate::FILLED == 0 {
            match self.0 & EXEMPT {
                0 => Phase::Empty,
                _ => Phase::Exempt,
            }
        } else if self.0 & gate::CAREFUL == 0 {
            Phase::Plain
        } else if self.0 & (gate::REFUSED | OVERLOOKED) == 0 {
            Phase::Careful
        } else {
            Phase::Refused
        }
    }

    #[inline(always)]
    pub(crate) const fn with_phase(self, phase: Phase) -> Self {
        Self(self.0 & (gate::OPEN | ONCE) | phase.bits())
    }

    /// Hides a refusal from the gates.
    #[inline(always)]
    pub(crate) const fn overlooked(self) -> Self {
        self.with(gate::REFUSED, false).with(OVERLOOKED, true)
    }

    /// Returns whether there is a scope, and it is not paused.
    #[inline(always)]
    pub(crate) fn is_open(self) -> bool {
        self.0 & gate::OPEN != 0
    }

    #[inline(always)]
    pub(crate) const fn with_open(self, open: bool) -> Self {
        self.with(gate::OPEN, open)
    }

    /// Returns whether the opt-out for single reads is in force.
    #[inline(always)]
    pub(crate) fn is_once(self) -> bool {
        self.0 & ONCE != 0
    }

    #[inline(always)]
    pub(crate) const fn with_once(self, once: bool) -> Self {
        self.with(ONCE, once)
    }

    #[inline(always)]
    const fn with(self, bit: u32, set: bool) -> Self {
        Self(if set { self.0 | bit } else { self.0 & !bit })
    }
}

/// What a request has to restore when it ends. Inside an open scope that is [`gate::OPEN`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outer(pub u32);

impl Outer {
    pub(crate) fn new(open: bool, detached: bool) -> Self {
        Self(match (open, detached) {
            (true, _) => gate::OPEN,
            (false, true) => DETACHED,
            (false, false) => 0,
        })
    }

    pub(crate) fn is_open(self) -> bool {
        self.0 == gate::OPEN
    }

    pub(crate) fn is_detached(self) -> bool {
        self.0 == DETACHED
    }
}

/// What a task publishes. All zeros is a task with no scope.
///
/// Only the task and what interrupts it use this. An interrupt restores what it changes, so no
/// access needs to be more than a single load or store.
#[derive(Default)]
#[repr(C)]
pub struct Gates {
    /// A phase and its opt-outs; see [`gate`].
    pub state: AtomicU32,
    /// Whether the scope is a request that belongs to no system call.
    pub detached: AtomicBool,
    /// A write must be reported if it meets the `watch_len` addresses from here, which may wrap
    /// around. For one of at most a word, it is enough to test its first address.
    pub watch_start: AtomicU64,
    /// See `watch_start`.
    pub watch_len: AtomicU64,
}

impl Gates {
    /// Returns the phase of the scope.
    #[inline(always)]
    pub fn phase(&self) -> Phase {
        self.get().phase()
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> State {
        State(self.state.load(Relaxed))
    }

    /// Publishes `state`, in order with the accesses around it.
    #[inline(always)]
    pub(crate) fn set(&self, state: State) {
        compiler_fence(SeqCst);
        self.state.store(state.0, Relaxed);
        compiler_fence(SeqCst);
    }

    #[inline(always)]
    fn watch(&self, start: u64, len: u64) {
        self.watch_start.store(start, Relaxed);
        self.watch_len.store(len, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn watch_nothing(&self) {
        self.watch_len.store(0, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn watch_everything(&self) {
        self.watch(0, u64::MAX);
    }

    /// Watches the `len` bytes at `addr`, which are at most a page.
    #[inline(always)]
    pub(crate) fn watch_only(&self, addr: u64, len: usize) {
        let len = (len as u64).wrapping_add(WORD_REACH);
        self.watch(addr.wrapping_sub(WORD_REACH), len);
    }

    /// Watches all but `gap`, if a word fits there.
    #[inline(always)]
    pub(crate) fn watch_around(&self, gap: Span) {
        let start = gap.1.saturating_sub(WORD_REACH);
        if start > gap.0 {
            self.watch(start, gap.0.wrapping_sub(start));
        }
    }
}
