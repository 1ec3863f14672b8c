// SPDX-License-Identifier: GPL-2.0

//! What a traced task keeps for its tracers.
//!
//! Until the call fetches bytes that a tracer has peeked, it may fill that memory in ways that no
//! hook sees. So once the call has started, another peek reads live memory and merely compares. Only
//! a tracer that sleeps, and so can be held while the bytes are changed, has them replayed.

use super::room::{Peeked, Room};
use crate::{delivery::Delivery, prelude::*};
use core::iter::once;

/// The rooms of a call that executes a program. They hold 32 KiB of arguments and a path.
pub const EXEC_ROOMS: usize = 8;

/// The rooms after the first. Each is an allocation of its own, since a large one is the first to fail.
type Annex<P> = [Option<<P as Memory>::Boxed<Room>>; EXEC_ROOMS - 1];

/// How far the current call has got, as its tracers see it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// It has not admitted them.
    Absent,
    /// It has done nothing yet.
    Entering,
    Running,
    /// It has used bytes without recording them, so what is read now may not be those.
    Unrecorded,
}

/// Why a tracer's bytes may not be those that the call uses. The counter of each describes it.
#[derive(Clone, Copy)]
pub(crate) enum Untied {
    NoScope,
    Busy,
    NoRoom,
    Unrecorded,
    Changed,
}

impl Untied {
    pub(crate) fn counter(self) -> Counter {
        match self {
            Self::NoScope => Counter::UntiedNoScope,
            Self::Busy => Counter::UntiedBusy,
            Self::NoRoom => Counter::UntiedNoRoom,
            Self::Unrecorded => Counter::UntiedUnrecorded,
            Self::Changed => Counter::UntiedChanged,
        }
    }

    /// Delivers `len` live bytes, for this reason.
    #[inline(never)]
    pub(super) fn read_live<P: Platform>(
        self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
    ) -> Option<Self> {
        delivery.pass(len);
        Some(self)
    }
}

/// Rooms that act as one.
///
/// # Invariants
///
/// No address is in two of them. All are empty at [`Stage::Absent`].
pub(super) struct Tracers<P: Platform> {
    pub(super) stage: Stage,
    /// Bytes that the call has overwritten, although its cache does not show it.
    pub(super) overwritten: Spans,
    annex: Option<P::Boxed<Annex<P>>>,
    first: Room,
}

impl<P: Platform> Tracers<P> {
    pub(super) const EMPTY: Self = Self {
        stage: Stage::Absent,
        overwritten: Spans::EMPTY,
        annex: None,
        first: Room::EMPTY,
    };

    #[inline(always)]
    pub(super) fn rooms(&mut self) -> impl Iterator<Item = &mut Room> {
        let annex = self.annex.as_deref_mut().map_or(&mut [][..], |annex| annex);
        once(&mut self.first).chain(annex.iter_mut().map_while(Option::as_deref_mut))
    }

    /// Begins a call. One that `executes` a program gets more rooms.
    pub(super) fn admit(&mut self, executes: bool) {
        self.stage = self.stage.max(Stage::Entering);
        if executes {
            self.extend();
        }
    }

    /// Adds as many of the [`EXEC_ROOMS`] as there is memory for.
    fn extend(&mut self) {
        if self.annex.is_none() {
            self.annex = P::boxed(Need::Optional, Default::default);
            for room in self.annex.iter_mut().flat_map(|annex| annex.iter_mut()) {
                *room = P::boxed(Need::Optional, || Room::EMPTY);
                if room.is_none() {
                    break;
                }
            }
        }
    }

    /// Forgets what has been peeked, and the call if this is its `last` scope.
    ///
    /// Bytes that are `approved` outlast a scope, and so does the news that they were overwritten.
    pub(super) fn release(&mut self, last: bool, approved: bool) {
        self.stage = Stage::Running;
        if last {
            (self.stage, self.annex) = (Stage::Absent, None);
        }
        if !approved {
            self.overwritten.clear();
        }
        self.rooms().for_each(Room::wipe);
    }

    pub(super) fn overlap(&mut self, span: Span) -> bool {
        !matches!(self.find(span.start, span.len()), Ok(Peeked::Nothing(len)) if len == span.len())
    }

    /// Returns what is in a room of the `most` bytes at `addr`.
    pub(super) fn find(&mut self, addr: u64, mut most: usize) -> Result<Peeked<'_>> {
        for room in self.rooms() {
            match room.find::<P>(addr, most)? {
                Peeked::Nothing(len) => most = len,
                bytes => return Ok(bytes),
            }
        }
        Ok(Peeked::Nothing(most))
    }

    /// Delivers some of `len` bytes that the call does not have, and returns why they are not tied.
    pub(super) fn peek(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
        sleeps: bool,
    ) -> Result<Option<Untied>> {
        let stage = self.stage;
        let len = match self.find(delivery.addr(), len)? {
            Peeked::Bytes { bytes, firm } if firm || sleeps || stage == Stage::Entering => {
                delivery.replay(bytes);
                return Ok(None);
            }
            Peeked::Bytes { bytes, .. } => {
                let (mut before, mut same) = (bytes.iter(), true);
                let compare = |now: &[u8]| same &= now.iter().all(|b| before.next() == Some(b));
                delivery.pass_and_look(bytes.len(), compare);
                return Ok((!same).then_some(Untied::Changed));
            }
            Peeked::Nothing(len) => len,
        };
        if stage == Stage::Unrecorded {
            return Ok(Untied::Unrecorded.read_live(delivery, len));
        }
        if sleeps && self.first.is_full() {
            self.extend();
        }
        for room in self.rooms() {
            if room.record(delivery, len, sleeps)? {
                return Ok(None);
            }
        }
        Ok(Untied::NoRoom.read_live(delivery, len))
    }
}
