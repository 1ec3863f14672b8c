// SPDX-License-Identifier: GPL-2.0

//! What a call keeps for its tracers, from their first read on.
//!
//! Until the call fetches bytes that a tracer has peeked, it may fill that memory in ways that no
//! hook sees. So once the call has started, another peek reads live memory and merely compares.
//! Only a tracer that sleeps, and so can be held while the bytes are changed, has them replayed.

use super::room::{Peeked, Room, PEEK_ROOM};
use crate::{delivery::Delivery, prelude::*};
use core::iter::once;

/// The rooms of a call that executes a program. They hold 32 KiB of arguments and a path.
pub const EXEC_ROOMS: usize = 8;

/// A tracer's read, and how far the call has got.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub(crate) sleeps: bool,
    /// How many rooms it may fill.
    pub(crate) rooms: usize,
    /// The call has done nothing yet.
    pub(crate) entering: bool,
    /// The call has used bytes that it does not have, so what is read now may not be those.
    pub(crate) late: bool,
}

/// The bits of a peeked extent's tag: a tracer that sleeps has read it, and it was read late.
const FIRM: u32 = 1;
const LATE: u32 = 2;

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
/// No address is in two of them.
pub(super) struct Tracers<P: Platform> {
    /// Each is an allocation of its own, since a large one is the first to fail.
    annex: [Option<P::Boxed<Room<P>>>; EXEC_ROOMS - 1],
    first: Room<P>,
}

/// Allocates for a tracer, unless that could cost a job in a full cgroup its life.
fn spare<P: Platform, T>(init: impl FnOnce() -> T) -> Option<P::Boxed<T>> {
    (P::charge(0).spare / CGROUP_SHARE >= PEEK_ROOM).then(|| P::boxed(Need::Essential, init))?
}

impl<P: Platform> Tracers<P> {
    const UNUSED: Option<P::Boxed<Room<P>>> = None;

    /// As a constant it is copied from read-only data, and never passes through the stack.
    const EMPTY: Self = Self {
        annex: [Self::UNUSED; EXEC_ROOMS - 1],
        first: Room::EMPTY,
    };

    #[inline(always)]
    pub(super) fn rooms(&mut self) -> impl Iterator<Item = &mut Room<P>> {
        once(&mut self.first).chain(self.annex.iter_mut().map_while(Option::as_deref_mut))
    }

    pub(super) fn overlap(&mut self, span: Span) -> bool {
        !matches!(self.find(span.start, span.len()), Ok(Peeked::Nothing(len)) if len == span.len())
    }

    /// Returns what is in a room of the `most` bytes at `addr`.
    pub(super) fn find(&mut self, addr: u64, mut most: usize) -> Result<Peeked<'_>> {
        for room in self.rooms() {
            match room.find(addr, most)? {
                Peeked::Nothing(len) => most = len,
                bytes => return Ok(bytes),
            }
        }
        Ok(Peeked::Nothing(most))
    }

    /// Delivers some of `len` bytes that the call does not have, and returns why they are not tied.
    pub(super) fn peek(
        tracers: &mut Option<P::Boxed<Self>>,
        delivery: &mut Delivery<'_, P>,
        len: usize,
        reader: Reader,
    ) -> Result<Option<Untied>> {
        if tracers.is_none() && reader.rooms != 0 {
            *tracers = spare::<P, _>(|| Self::EMPTY);
        }
        let Some(own) = tracers.as_deref_mut() else {
            return Ok(Untied::NoRoom.read_live(delivery, len));
        };
        let verdict = |tag| (tag & LATE != 0).then_some(Untied::Unrecorded);
        let len = match own.find(delivery.addr(), len)? {
            Peeked::Bytes { bytes, tag } if tag & FIRM != 0 || reader.sleeps || reader.entering => {
                delivery.replay(bytes);
                return Ok(verdict(tag));
            }
            Peeked::Bytes { bytes, tag } => {
                let (mut before, mut same) = (bytes.iter(), true);
                let compare = |now: &[u8]| same &= now.iter().all(|b| before.next() == Some(b));
                delivery.pass_and_look(bytes.len(), compare);
                return Ok(verdict(tag).or((!same).then_some(Untied::Changed)));
            }
            Peeked::Nothing(len) => len,
        };
        let tag = if reader.sleeps { FIRM } else { 0 } | if reader.late { LATE } else { 0 };
        if own.first.record(delivery, len, tag)? {
            return Ok(verdict(tag));
        }
        for (_, room) in (1..reader.rooms).zip(&mut own.annex) {
            if room.is_none() {
                *room = spare::<P, _>(|| Room::EMPTY);
            }
            let Some(room) = room else { break };
            if room.record(delivery, len, tag)? {
                return Ok(verdict(tag));
            }
        }
        Ok(Untied::NoRoom.read_live(delivery, len))
    }
}
