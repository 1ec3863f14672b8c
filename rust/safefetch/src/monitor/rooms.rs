// SPDX-License-Identifier: GPL-2.0

//! The room that a traced task keeps, and those that it adds for `execve` or a tracer that sleeps.

use super::{room::Room, Fixed};
use crate::{delivery::Delivery, spans::Span, Need, Platform, Result, Source};
use core::iter::once;

/// The rooms of a call that executes a program. They hold 32 KiB of arguments and a path.
pub const EXEC_ROOMS: usize = 8;

/// Each is an allocation of its own, since a large one is the first to fail.
type Annex<P> = [Option<<P as Platform>::Boxed<Room>>; EXEC_ROOMS - 1];

/// Rooms that act as one.
///
/// # Invariants
///
/// No address is in two of them.
pub(super) struct Rooms<P: Platform> {
    annex: Option<P::Boxed<Annex<P>>>,
    first: Room,
}

impl<P: Platform> Rooms<P> {
    pub(super) const EMPTY: Self = Self {
        annex: None,
        first: Room::EMPTY,
    };

    #[inline(always)]
    fn all(&mut self) -> impl Iterator<Item = &mut Room> {
        let annex = self.annex.as_deref_mut().map_or(&mut [][..], |annex| annex);
        once(&mut self.first).chain(annex.iter_mut().map_while(Option::as_deref_mut))
    }

    /// Adds as many of the [`EXEC_ROOMS`] as there is memory for.
    pub(super) fn extend(&mut self) {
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

    /// Frees all but the first.
    pub(super) fn shrink(&mut self) {
        self.annex = None;
    }

    pub(super) fn wipe(&mut self) {
        self.all().for_each(Room::wipe);
    }

    pub(super) fn overlaps(&mut self, span: Span) -> bool {
        self.all().any(|room| room.overlaps(span))
    }

    /// Returns what is in a room at `addr`, as far as `end`.
    pub(super) fn fixed(&mut self, addr: u64, mut end: u64) -> Result<Fixed<'_>> {
        for room in self.all() {
            match room.fixed::<P>(addr, end)? {
                Fixed::Nothing(gap_end) => end = gap_end,
                fixed => return Ok(fixed),
            }
        }
        Ok(Fixed::Nothing(end))
    }

    /// Like [`Room::record`]. The `len` bytes must be in no room.
    ///
    /// A tracer that `sleeps` adds rooms when the first is full.
    pub(super) fn record(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
        sleeps: bool,
    ) -> Result<bool> {
        if sleeps && self.first.is_full() {
            self.extend();
        }
        for room in self.all() {
            if room.record(delivery, len, sleeps)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn write(&mut self, span: Span, source: &impl Source) -> Result {
        (self.all()).try_for_each(|room| room.write::<P>(span, source))
    }

    pub(super) fn forget(&mut self, span: Span) -> Result {
        self.all().try_for_each(|room| room.forget(span))
    }
}
