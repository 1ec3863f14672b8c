// SPDX-License-Identifier: GPL-2.0

//! What monitors have read ahead of a system call, and what a tracer may be told.
//!
//! These bytes are kept apart from the call's own cache, which falls back on them before it reads
//! live memory. A supervisor's *approved* bytes hold for the whole call, whatever it writes.
//! A tracer's *peeked* bytes wait for the call to fetch them, in any of its items.

mod approved;
pub(crate) mod room;
pub(crate) mod tracers;

use crate::{
    cache::look::Looked,
    delivery::{Delivery, Touch},
    prelude::*,
};
use approved::Approved;
use core::{cell::Cell, mem::forget};
use room::Peeked;
use tracers::{Reader, Tracers, Untied};

/// Why a scope has not taken a monitor's read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untaken {
    /// The call has no cache that the monitor can use.
    NoScope,
    /// A supervisor's bytes could not be recorded. That takes nothing from the call.
    NoRoom,
}

/// The monitors' part of a workspace.
pub(crate) struct Monitors<P: Platform> {
    /// This is outside the budgets, and is all that a tracer can change.
    tracers: Cell<Option<P::Boxed<Tracers<P>>>>,
    approved: Option<P::Boxed<Approved<P>>>,
    /// At least the bytes that the call has overwritten, although its cache does not show it.
    overwritten: Span,
}

impl<P: Platform> Monitors<P> {
    pub(crate) const fn new() -> Self {
        Self {
            tracers: Cell::new(None),
            approved: None,
            overwritten: Span::NONE,
        }
    }

    /// Lends `work` the tracers' rooms.
    #[inline(always)]
    fn with_tracers<R>(&self, work: impl FnOnce(&mut Option<P::Boxed<Tracers<P>>>) -> R) -> R {
        let mut tracers = self.tracers.take();
        let result = work(&mut tracers);
        // The cell is empty, which the compiler does not know.
        forget(self.tracers.replace(tracers));
        result
    }

    /// Like [`with_tracers`](Self::with_tracers), for the task's own code.
    fn tracers(&mut self) -> Option<&mut Tracers<P>> {
        self.tracers.get_mut().as_deref_mut()
    }

    pub(crate) fn approved_mut(&mut self) -> Result<&mut Approved<P>> {
        self.approved.as_deref_mut().ok_or(Error::Broken)
    }

    /// Returns whether the current call is monitored.
    pub(crate) fn are_present(&self) -> bool {
        self.approved.is_some() || self.with_tracers(|tracers| tracers.is_some())
    }

    #[inline(always)]
    pub(crate) fn dismiss_tracers(&mut self) {
        if self.tracers.get_mut().is_some() {
            self.free_rooms();
        }
    }

    #[cold]
    #[inline(never)]
    fn free_rooms(&mut self) {
        self.tracers.set(None);
    }

    /// See [`Observer::end`](crate::cache::seams::Observer::end).
    pub(crate) fn end(&mut self, last: bool) {
        if last || self.approved.is_none() {
            (self.approved, self.overwritten) = (None, Span::NONE);
        }
    }

    /// Does a supervisor's fetch, with `live` in place of user memory.
    pub(crate) fn approve(
        &mut self,
        config: &Config,
        delivery: &mut Delivery<'_, P>,
        live: &[u8],
    ) -> Result {
        if self.approved.is_none() {
            self.approved = Some(Approved::<P>::new(config).ok_or(Error::Memory)?);
        }
        self.approved_mut()?.fetch(delivery, live)
    }

    pub(crate) fn is_approved(&self, span: Span) -> bool {
        (self.approved.as_ref()).is_some_and(|approved| approved.overlaps(span))
    }

    /// Returns whether any byte of `span` is approved or peeked.
    #[inline(never)]
    pub(crate) fn hold(&self, span: Span) -> bool {
        self.is_approved(span)
            || self.with_tracers(|own| own.as_mut().is_some_and(|own| own.overlap(span)))
    }

    /// Replays approved bytes and returns zero, or returns how many of `len` bytes are not
    /// approved.
    fn replay_approved(&self, delivery: &mut Delivery<'_, P>, len: usize) -> Result<usize> {
        (self.approved.as_ref()).map_or(Ok(len), |approved| approved.replay(delivery, len))
    }

    /// See [`Observer::pass`](crate::cache::seams::Observer::pass).
    #[inline(never)]
    pub(crate) fn pass(&self, delivery: &mut Delivery<'_, P>, len: usize) -> Result<bool> {
        let len = self.replay_approved(delivery, len)?;
        if len == 0 {
            return Ok(false);
        }
        self.with_tracers(|tracers| {
            match tracers.as_mut().map_or(Ok(Peeked::Nothing(len)), |own| {
                own.find(delivery.addr(), len)
            })? {
                Peeked::Nothing(len) => delivery.pass(len),
                Peeked::Bytes { bytes, .. } => {
                    let bytes = delivery.touch(bytes);
                    delivery.put(bytes, 0);
                }
            }
            Ok(true)
        })
    }

    /// See [`Observer::supply`](crate::cache::seams::Observer::supply).
    #[inline(never)]
    pub(crate) fn supply(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
    ) -> Result<(usize, Option<&[u8]>)> {
        let len = self.replay_approved(delivery, len)?;
        let Some(tracers) = self.tracers().filter(|_| len != 0) else {
            return Ok((len, None));
        };
        Ok(match tracers.find(delivery.addr(), len)? {
            Peeked::Bytes { bytes, .. } => (bytes.len(), Some(bytes)),
            Peeked::Nothing(len) => (len, None),
        })
    }

    /// Notes that the call writes `span`, which tracers must read live if it is approved or
    /// `stale`.
    fn overwrite(&mut self, span: Span, stale: bool) {
        if (self.approved.as_mut()).is_some_and(|approved| approved.overwrite(span)) || stale {
            self.overwritten = self.overwritten.hull(span);
        }
    }

    /// Applies the call's own write, which changes no approved byte.
    pub(crate) fn write(&mut self, addr: u64, source: &impl Source) {
        self.overwrite(Span::at(addr, source.written()), false);
        if let Some(tracers) = self.tracers() {
            tracers.rooms().for_each(|room| room.write(addr, source));
        }
    }

    /// Notes that the call writes `span`, which may be `cached`, where no hook sees the bytes.
    pub(crate) fn write_unseen(&mut self, span: Span, cached: bool) -> Result {
        self.overwrite(span, cached);
        (self.tracers()).map_or(Ok(()), |own| {
            own.rooms().try_for_each(|room| room.forget(span))
        })
    }

    /// See [`Observer::pass_overwritten`](crate::cache::seams::Observer::pass_overwritten).
    pub(crate) fn pass_overwritten(&self, delivery: &mut Delivery<'_, P>) -> usize {
        let (overwritten, end) = self.overwritten.side(delivery.addr());
        let len = delivery.left_before(end);
        let passed = overwritten.then(|| Untied::Changed.read_live(delivery, len));
        passed.map_or(len, |_| 0)
    }

    /// Does a tracer's fetch, and returns why it is not tied to the call, if it is not.
    ///
    /// It only has a `look` at the call's cache, so it takes nothing from the call.
    pub(crate) fn peek(
        &self,
        look: impl Fn(&mut Delivery<'_, P>, usize) -> Result<Looked>,
        delivery: &mut Delivery<'_, P>,
        reader: Reader,
    ) -> Result<Option<Untied>> {
        delivery.touch = if reader.sleeps {
            Touch::Pages
        } else {
            Touch::Nothing
        };
        let mut verdict = None;
        while delivery.left() != 0 {
            let len = self.pass_overwritten(delivery);
            let untied = match (len != 0).then(|| look(delivery, len)).transpose()? {
                None => Some(Untied::Changed),
                Some(Looked::Replayed) => None,
                Some(Looked::Unkept(len)) => Untied::Unrecorded.read_live(delivery, len),
                Some(Looked::Gap(len)) => match self.replay_approved(delivery, len)? {
                    0 => None,
                    len => {
                        self.with_tracers(|own| Tracers::<P>::peek(own, delivery, len, reader))?
                    }
                },
            };
            verdict = untied.or(verdict);
        }
        Ok(verdict)
    }
}
