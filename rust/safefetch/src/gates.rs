// SPDX-License-Identifier: GPL-2.0

//! The phases of a scope, and the words through which the inline gates see them.

use crate::{event::Counter, limits::WORD, span::Span};
use core::sync::atomic::{
    compiler_fence, AtomicBool, AtomicU32, AtomicU64,
    Ordering::{Relaxed, SeqCst},
};

/// The bits of the state word that the inline gates test.
///
/// C changes the word in two places, so that a call which fetches nothing never enters the core.
/// Entry stores `OPEN` alone. Exit clears `OPEN`, and closes the scope if anything is left.
pub mod gate {
    /// Reads go through the scope.
    pub const OPEN: u32 = 0x1;
    /// Writes must be reported.
    pub const FILLED: u32 = 0x2;
    /// Writes must also be announced beforehand.
    pub const ANNOUNCE: u32 = 0x4;
    /// Every fetch fails.
    pub const REFUSED: u32 = 0x8;
    /// Fetches are recorded, but get live bytes and never fail. No gate tests this.
    ///
    /// C also stores it with `OPEN`, for a kernel thread that the detector watches.
    pub const OBSERVED: u32 = 0x100;
}

/// The opt-out for single reads is in force.
pub(crate) const ONCE: u32 = 0x10;

/// The bits that lie over any phase.
const MODIFIERS: u32 = gate::OPEN | gate::OBSERVED | ONCE;

/// The bytes that a word can start before an address, and still reach it.
const WORD_REACH: u64 = WORD as u64 - 1;

/// How far a scope has got. The value of each is its part of the state word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Phase {
    /// Nothing has been fetched, or there is no scope.
    Empty = 0,
    /// Nothing will be recorded, by the administrator's wish.
    Exempt = 0x20,
    /// All that the scope has cached is in the head and the list.
    Head = gate::FILLED,
    /// It may hold more, and all of that is copies.
    Spilled = gate::FILLED | 0x40,
    /// It has fingerprints or an observer, so every fetch takes the general path.
    General = gate::FILLED | gate::ANNOUNCE,
    /// Something could not be recorded. Even a replay fails, so that a loop which retries ends.
    Refused = gate::FILLED | gate::ANNOUNCE | gate::REFUSED,
    /// It would be refused, but is only observed, so the gates are not told.
    Overlooked = gate::FILLED | gate::ANNOUNCE | 0x80,
}

impl Phase {
    /// Returns the state word of an open scope in this phase, with no opt-out.
    pub(crate) const fn open(self) -> u32 {
        self as u32 | gate::OPEN
    }
}

/// How far a call has got, as a tracer sees it. C stores the first two as the call is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Stage {
    /// The scope has all the bytes that it has used.
    Running,
    /// It has done nothing yet.
    Entering,
    /// It has used bytes that it does not have, so what is read now may not be those.
    Unrecorded,
}

/// What a request has to restore when it ends. Inside an open scope that is [`gate::OPEN`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outer(pub u32);

impl Outer {
    pub(crate) const OPEN: Self = Self(gate::OPEN);
    /// There is no open scope.
    pub(crate) const CLOSED: Self = Self(0);
    /// There is none either, and the task is inside another request that has no system call.
    pub(crate) const DETACHED: Self = Self(2);
}

/// What a task publishes. All zeros is a task with no scope.
///
/// Only the task and what interrupts it use these. An interrupt restores what it changes, so no
/// access needs to be more than a single load or store.
#[derive(Clone, Copy)]
pub struct Gates<'a> {
    /// A phase and the opt-outs that lie over it.
    pub state: &'a AtomicU32,
    /// A [`Stage`].
    pub stage: &'a AtomicU32,
    /// Whether the scope is a request that belongs to no system call.
    pub detached: &'a AtomicBool,
    /// A write must be reported if it meets the `watch_len` addresses from here, which may wrap
    /// around. For one of at most a word, it is enough to test its first address.
    pub watch_start: &'a AtomicU64,
    /// See `watch_start`.
    pub watch_len: &'a AtomicU64,
}

impl Gates<'_> {
    #[inline(always)]
    pub(crate) fn get(self) -> u32 {
        self.state.load(Relaxed)
    }

    /// Publishes `state`, in order with the accesses around it.
    #[inline(always)]
    pub(crate) fn set(self, state: u32) {
        compiler_fence(SeqCst);
        self.state.store(state, Relaxed);
        compiler_fence(SeqCst);
    }

    #[inline(always)]
    pub(crate) fn has(self, bit: u32) -> bool {
        self.get() & bit != 0
    }

    /// Sets or clears `bit`, and returns whether it was set.
    #[inline(always)]
    pub(crate) fn replace(self, bit: u32, set: bool) -> bool {
        let state = self.get();
        self.set(if set { state | bit } else { state & !bit });
        state & bit != 0
    }

    /// Returns the phase of the scope.
    #[inline(always)]
    pub fn phase(self) -> Phase {
        use Phase::*;
        let bits = self.get() & !MODIFIERS;
        let mut phases = [Spilled, Head, Empty, General, Exempt, Overlooked].into_iter();
        phases
            .find(|&phase| phase as u32 == bits)
            .unwrap_or(Refused)
    }

    /// Changes the phase, and keeps the opt-outs.
    #[inline(always)]
    pub(crate) fn move_to(self, phase: Phase) {
        self.set(self.get() & MODIFIERS | phase as u32);
    }

    #[inline(always)]
    pub(crate) fn reach(self, stage: Stage) {
        self.stage.store(stage as u32, Relaxed);
    }

    /// Lets accesses bypass an open scope, which keeps its contents.
    ///
    /// That is for one `fresh` read, or else for unrelated work. Returns whether there is a scope
    /// to [`resume`](Self::resume).
    #[inline(always)]
    pub fn pause(self, fresh: bool, count: impl FnOnce(Counter)) -> bool {
        let open = self.replace(gate::OPEN, false);
        match (open, fresh) {
            (true, true) => count(Counter::SkippedFresh),
            (true, false) => count(Counter::SkippedSuspended),
            (false, _) => {}
        }
        open
    }

    /// Undoes a [`pause`](Self::pause) that returned `true`.
    #[inline(always)]
    pub fn resume(self) {
        self.replace(gate::OPEN, true);
    }

    /// Sets whether uncached bytes go unrecorded, except by scans, and returns whether they did.
    #[inline(always)]
    pub fn set_once(self, once: bool) -> bool {
        self.reach(Stage::Unrecorded);
        self.replace(ONCE, once)
    }

    #[inline(always)]
    fn watch(self, start: u64, len: u64) {
        self.watch_start.store(start, Relaxed);
        self.watch_len.store(len, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn watch_nothing(self) {
        self.watch_len.store(0, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn watch_everything(self) {
        self.watch(0, u64::MAX);
    }

    /// Watches the `len` bytes at `addr`, which are at most a page.
    #[inline(always)]
    pub(crate) fn watch_only(self, addr: u64, len: usize) {
        let len = (len as u64).wrapping_add(WORD_REACH);
        self.watch(addr.wrapping_sub(WORD_REACH), len);
    }

    /// Watches all but `gap`, if a word fits there.
    #[inline(always)]
    pub(crate) fn watch_around(self, gap: Span) {
        let start = gap.end.saturating_sub(WORD_REACH);
        if start > gap.start {
            self.watch(start, gap.start.wrapping_sub(start));
        }
    }
}
