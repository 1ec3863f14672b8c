// SPDX-License-Identifier: GPL-2.0

//! What monitors have read ahead of a system call, and what a tracer may be told.
//!
//! These bytes are kept apart from the call's own cache, which falls back on them before it reads
//! live memory. A supervisor's *approved* bytes hold for the whole call, whatever it writes and
//! however many requests it makes. A tracer's *peeked* bytes only wait for the call to fetch them.
//! Until then the call may fill that memory in ways that no hook sees, so once it has started,
//! another peek reads live memory and merely compares. Only a tracer that sleeps, and so can be
//! held while the bytes are changed, has them replayed.

mod room;
mod rooms;

pub use room::{PEEK_EXTENTS, PEEK_ROOM};
pub use rooms::EXEC_ROOMS;

use crate::{
    cache::{Cache, Piece},
    delivery::Delivery,
    limits::Limits,
    spans::{span, Span, Spans},
    write, Counter, Destination, Error, Need, Platform, Result, Source,
};
use rooms::Rooms;

/// Why a supervisor gets no bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unapproved {
    /// The call has no cache.
    NoScope,
    /// The bytes could not be recorded. That takes nothing from the call.
    NoRoom,
}

/// What monitors have fixed at an address.
pub(crate) enum Fixed<'a> {
    /// `diverged` says that user memory may hold other bytes without any race.
    Approved { bytes: &'a [u8], diverged: bool },
    /// `firm` says that a tracer that sleeps has read them.
    Peeked { bytes: &'a [u8], firm: bool },
    /// Nothing, up to this address.
    Nothing(u64),
}

/// How far the current call has got, as its tracers see it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tracing {
    /// It has no room for them.
    Off,
    /// It has done nothing yet.
    Entering,
    Running,
    /// It has used bytes without recording them, so what is read now may not be those.
    Unrecorded,
}

struct Tracers<P: Platform> {
    /// Cached bytes that the call has overwritten, although the cache does not show it.
    overwritten: Spans,
    room: Rooms<P>,
}

impl<P: Platform> Tracers<P> {
    const EMPTY: Self = Self {
        overwritten: Spans::EMPTY,
        room: Rooms::EMPTY,
    };
}

struct Approved<P: Platform> {
    /// This only ever copies.
    cache: Cache<P>,
    /// What a supervisor has replaced here, or the call has overwritten in user memory.
    diverged: Spans,
}

impl<P: Platform> Approved<P> {
    const EMPTY: Self = Self {
        cache: Cache::EMPTY,
        diverged: Spans::EMPTY,
    };
}

/// The monitors' part of a workspace.
///
/// # Invariants
///
/// `tracers` is `Some` unless `tracing` is off, and is empty if it is.
pub(crate) struct Monitors<P: Platform> {
    tracing: Tracing,
    /// This outlives scopes and is outside the budgets.
    tracers: Option<P::Boxed<Tracers<P>>>,
    approved: Option<P::Boxed<Approved<P>>>,
}

impl<P: Platform> Monitors<P> {
    pub(crate) const NONE: Self = Self {
        tracing: Tracing::Off,
        tracers: None,
        approved: None,
    };

    /// Returns whether the current call is being monitored.
    #[inline(always)]
    pub(crate) fn are_present(&self) -> bool {
        cfg!(feature = "monitor") && (self.tracing != Tracing::Off || self.approved.is_some())
    }

    fn tracers(&mut self) -> Option<&mut Tracers<P>> {
        (self.tracers.as_deref_mut()).filter(|_| self.tracing != Tracing::Off)
    }

    /// Gives the call that is being entered room for its tracers, if there is memory.
    pub(crate) fn admit_tracers(&mut self, executes: bool) {
        if self.tracers.is_none() {
            // As a constant it is copied from read-only data, and never passes through the stack.
            self.tracers = P::boxed(Need::Optional, || Tracers::<P>::EMPTY);
        }
        if self.tracers.is_some() && self.tracing == Tracing::Off {
            self.tracing = Tracing::Entering;
        }
        if let Some(tracers) = self.tracers().filter(|_| executes) {
            tracers.room.extend();
        }
    }

    /// Frees the room, between calls.
    pub(crate) fn dismiss_tracers(&mut self) {
        (self.tracing, self.tracers) = (Tracing::Off, None);
    }

    /// Notes that the call is about to run.
    pub(crate) fn start(&mut self) {
        if self.tracing == Tracing::Entering {
            self.tracing = Tracing::Running;
        }
    }

    /// Notes that the call has used bytes without recording them.
    pub(crate) fn note_unrecorded(&mut self) {
        if self.tracing != Tracing::Off {
            self.tracing = Tracing::Unrecorded;
        }
    }

    /// Forgets what tracers have read, since a new scope begins within the call.
    pub(crate) fn restart(&mut self) {
        let keep_overwritten = self.approved.is_some();
        if let Some(tracers) = self.tracers() {
            tracers.room.wipe();
            if !keep_overwritten {
                tracers.overwritten = Spans::EMPTY;
            }
            self.tracing = Tracing::Running;
        }
    }

    /// Forgets the call.
    pub(crate) fn end(&mut self) {
        self.approved = None;
        if let Some(tracers) = self.tracers() {
            tracers.room.shrink();
        }
        self.restart();
        self.tracing = Tracing::Off;
    }

    /// Returns the cache of approved bytes, which is made with `limits` if there is none.
    pub(crate) fn approved(&mut self, limits: Limits) -> Option<&mut Cache<P>> {
        if self.approved.is_none() {
            let mut approved = P::boxed(Need::Wanted, || Approved::<P>::EMPTY)?;
            approved.cache.reset(Limits {
                strict: true,
                // A write to a snapshot can lose bytes.
                snapshot_min: usize::MAX,
                ..limits
            });
            self.approved = Some(approved);
        }
        self.approved.as_mut().map(|approved| &mut approved.cache)
    }

    /// Replaces whatever has been approved of `span`.
    pub(crate) fn rewrite(&mut self, span: Span, source: &impl Source) -> Result {
        let approved = self.approved.as_deref_mut().ok_or(Error::Broken)?;
        approved.diverged.add(span);
        write::apply(&mut approved.cache, span, source).map(drop)
    }

    /// Puts the approved bytes among those at `addr` in their places in `to`.
    pub(crate) fn overlay(&mut self, to: &mut P::Destination<'_>, addr: u64) -> Result {
        let (mut at, end) = span(addr, to.wanted());
        while let Some(approved) = self.approved.as_mut().filter(|_| at < end) {
            at = match approved.cache.piece(at)? {
                Piece::Kept(bytes) => {
                    let bytes = bytes.get(..end.wrapping_sub(at) as usize).unwrap_or(bytes);
                    (to.put(at.wrapping_sub(addr) as usize, bytes)).ok_or(Error::Broken)?;
                    at.wrapping_add(bytes.len() as u64)
                }
                Piece::Gap(gap_end) => gap_end,
                Piece::Folded(_) => return Err(Error::Broken),
            };
        }
        Ok(())
    }

    pub(crate) fn is_approved(&mut self, (start, end): Span) -> bool {
        (self.approved.as_mut()).is_some_and(|approved| approved.cache.index.overlaps(start, end))
    }

    /// Notes that the call writes `span`, and returns whether any of that is approved.
    fn overwrites_approved(&mut self, span: Span) -> bool {
        let overlaps = self.is_approved(span);
        if let Some(approved) = self.approved.as_mut().filter(|_| overlaps) {
            approved.diverged.add(span);
        }
        overlaps
    }

    /// Returns whether any byte of `span` is fixed.
    pub(crate) fn overlaps(&mut self, span: Span) -> bool {
        self.is_approved(span) || self.tracers().is_some_and(|t| t.room.overlaps(span))
    }

    #[inline(never)]
    pub(crate) fn fixed(&mut self, addr: u64) -> Result<Fixed<'_>> {
        let mut end = u64::MAX;
        if let Some(approved) = &mut self.approved {
            let (diverged, until) = approved.diverged.at(addr);
            match approved.cache.piece(addr)? {
                Piece::Kept(bytes) => {
                    let len = until.wrapping_sub(addr) as usize;
                    let bytes = bytes.get(..len).unwrap_or(bytes);
                    return Ok(Fixed::Approved { bytes, diverged });
                }
                Piece::Gap(gap_end) => end = gap_end,
                Piece::Folded(_) => return Err(Error::Broken),
            }
        }
        let Some(tracers) = &mut self.tracers else {
            return Ok(Fixed::Nothing(end));
        };
        tracers.room.fixed(addr, end)
    }

    /// Applies the call's own write, which changes no approved byte.
    pub(crate) fn write(&mut self, span: Span, source: &impl Source) -> Result {
        let approved = self.overwrites_approved(span);
        self.tracers().map_or(Ok(()), |tracers| {
            if approved {
                tracers.overwritten.add(span);
            }
            tracers.room.write(span, source)
        })
    }

    /// Notes that the call writes `span` where no hook sees the bytes.
    pub(crate) fn write_unseen(&mut self, cache: &mut Cache<P>, span: Span) -> Result {
        let fetched = self.overwrites_approved(span) || cache.index.overlaps(span.0, span.1);
        self.tracers().map_or(Ok(()), |tracers| {
            if fetched {
                tracers.overwritten.add(span);
            }
            tracers.room.forget(span)
        })
    }

    /// Does a tracer's fetch, and returns the counter that says whether it is tied to the call.
    ///
    /// It does not change `cache`, so it takes nothing from the call. It allocates only if it `sleeps`.
    pub(crate) fn peek(
        &mut self,
        cache: &mut Cache<P>,
        delivery: &mut Delivery<'_, P>,
        sleeps: bool,
    ) -> Result<Counter> {
        let mut verdict = Counter::Tied;
        while delivery.left() != 0 {
            verdict = self.peek_piece(cache, delivery, sleeps)?.unwrap_or(verdict);
        }
        Ok(verdict)
    }

    /// Delivers some bytes, and returns why they are not tied, if they are not.
    fn peek_piece(
        &mut self,
        cache: &mut Cache<P>,
        delivery: &mut Delivery<'_, P>,
        sleeps: bool,
    ) -> Result<Option<Counter>> {
        let (addr, tracing) = (delivery.addr(), self.tracing);
        let live = |delivery: &mut Delivery<'_, P>, end: u64, why: Counter| {
            delivery.pass(delivery.left_before(end)).map(|()| Some(why))
        };
        let replay = |delivery: &mut Delivery<'_, P>, end: u64, bytes: &[u8]| {
            let bytes = bytes.get(..delivery.left_before(end)).unwrap_or(bytes);
            let bytes = match sleeps {
                true => delivery.touch(bytes, false).0,
                false => bytes,
            };
            delivery.put(bytes).map(|_| None)
        };

        let end = match self.tracers().map(|tracers| tracers.overwritten.at(addr)) {
            None => return live(delivery, u64::MAX, Counter::UntiedNoRoom),
            Some((true, end)) => return live(delivery, end, Counter::UntiedChanged),
            Some((false, end)) => end,
        };
        let end = match cache.piece(addr)? {
            Piece::Kept(bytes) => return replay(delivery, end, bytes),
            Piece::Folded(folded) => {
                return live(delivery, end.min(folded), Counter::UntiedUnrecorded)
            }
            Piece::Gap(gap_end) => end.min(gap_end),
        };
        let end = match self.fixed(addr)? {
            Fixed::Approved { bytes, .. } => return replay(delivery, end, bytes),
            Fixed::Peeked { bytes, firm } if firm || sleeps || tracing == Tracing::Entering => {
                return replay(delivery, end, bytes);
            }
            Fixed::Peeked { bytes, .. } => {
                let mut same = true;
                let len = delivery.left_before(end).min(bytes.len());
                delivery
                    .pass_and_look(len, |now| same = now.iter().zip(bytes).all(|(a, b)| a == b))?;
                return Ok((!same).then_some(Counter::UntiedChanged));
            }
            Fixed::Nothing(gap_end) => end.min(gap_end),
        };
        if tracing == Tracing::Unrecorded {
            return live(delivery, end, Counter::UntiedUnrecorded);
        }
        let room = &mut self.tracers().ok_or(Error::Broken)?.room;
        match room.record(delivery, delivery.left_before(end), sleeps)? {
            true => Ok(None),
            false => live(delivery, end, Counter::UntiedNoRoom),
        }
    }
}
