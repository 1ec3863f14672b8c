// SPDX-License-Identifier: GPL-2.0

//! What monitors have read ahead of a system call, and what a tracer may be told.
//!
//! These bytes are kept apart from the call's own cache, which falls back on them before it reads
//! live memory. A supervisor's *approved* bytes hold for the whole call, whatever it writes and
//! however many requests it makes. A tracer's *peeked* bytes only wait for the call to fetch them.

mod approved;
pub(crate) mod room;
pub(crate) mod tracers;

use crate::{
    cache::{look::Looked, seams::Pages, Cache},
    delivery::{Delivery, Touch},
    prelude::*,
};
use approved::Approved;
use core::cell::Cell;
use room::Peeked;
use tracers::{Stage, Tracers, Untied};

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
    /// This outlives calls and is outside the budgets. It is all that a tracer can change.
    tracers: Cell<Option<P::Boxed<Tracers<P>>>>,
    approved: Option<P::Boxed<Approved<P>>>,
}

impl<P: Platform> Monitors<P> {
    pub(crate) const fn new() -> Self {
        Self {
            tracers: Cell::new(None),
            approved: None,
        }
    }

    /// Lends `work` the tracers' rooms, if this call has admitted them.
    #[inline(always)]
    fn with_tracers<R>(&self, work: impl FnOnce(Option<&mut Tracers<P>>) -> R) -> R {
        let mut tracers = self.tracers.take();
        let result = work(
            tracers
                .as_deref_mut()
                .filter(|own| own.stage != Stage::Absent),
        );
        self.tracers.set(tracers);
        result
    }

    /// Like [`with_tracers`](Self::with_tracers), for the task's own code.
    fn tracers(&mut self) -> Option<&mut Tracers<P>> {
        (self.tracers.get_mut().as_deref_mut()).filter(|own| own.stage != Stage::Absent)
    }

    pub(crate) fn approved_mut(&mut self) -> Result<&mut Approved<P>> {
        self.approved.as_deref_mut().ok_or(Error::Broken)
    }

    /// Returns whether the current call is monitored.
    pub(crate) fn are_present(&self) -> bool {
        self.approved.is_some() || self.with_tracers(|tracers| tracers.is_some())
    }

    /// Gives the call that is being entered room for its tracers, if there is memory.
    pub(crate) fn admit_tracers(&mut self, executes: bool) {
        let tracers = self.tracers.get_mut();
        if tracers.is_none() {
            // As a constant it is copied from read-only data, and never passes through the stack.
            *tracers = P::boxed(Need::Optional, || Tracers::<P>::EMPTY);
        }
        if let Some(tracers) = tracers {
            tracers.admit(executes);
        }
    }

    /// Frees the room, between calls.
    pub(crate) fn dismiss_tracers(&mut self) {
        self.tracers.set(None);
    }

    /// Notes that the call has got at least as far as `stage`.
    pub(crate) fn reach(&self, stage: Stage) {
        self.with_tracers(|tracers| tracers.map(|own| own.stage = own.stage.max(stage)));
    }

    /// Ends a scope, and the call if it is the `last`. Returns whether the call is still monitored.
    #[inline(never)]
    pub(crate) fn release(&mut self, last: bool) -> bool {
        if last {
            self.approved = None;
        }
        let approved = self.approved.is_some();
        if let Some(tracers) = self.tracers() {
            tracers.release(last, approved);
        }
        self.are_present()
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
        self.is_approved(span) || self.with_tracers(|own| own.is_some_and(|own| own.overlap(span)))
    }

    /// Replays approved bytes and returns zero, or returns how many of `len` bytes are not approved.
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
            match tracers.map_or(Ok(Peeked::Nothing(len)), |own| {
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

    /// Notes that the call writes `span`, and returns whether any of that is approved.
    fn overwrite_approved(&mut self, span: Span) -> bool {
        (self.approved.as_mut()).is_some_and(|approved| approved.overwrite(span))
    }

    /// Applies the call's own write, which changes no approved byte.
    pub(crate) fn write(&mut self, addr: u64, source: &impl Source) {
        let span = Span::at(addr, source.written());
        let approved = self.overwrite_approved(span);
        if let Some(tracers) = self.tracers() {
            if approved {
                tracers.overwritten.add(span);
            }
            tracers.rooms().for_each(|room| room.write(addr, source));
        }
    }

    /// Notes that the call writes `span` where no hook sees the bytes.
    pub(crate) fn write_unseen(&mut self, cache: &Cache<P>, span: Span) -> Result {
        let approved = self.overwrite_approved(span);
        let Some(tracers) = self.tracers().filter(|_| span.len() != 0) else {
            return Ok(());
        };
        if approved || cache.index.overlaps(span) {
            tracers.overwritten.add(span);
        }
        tracers.rooms().try_for_each(|room| room.forget(span))
    }

    /// Does a tracer's fetch, and returns why it is not tied to the call, if it is not.
    ///
    /// It does not change `cache`, so it takes nothing from the call. It allocates only if it `sleeps`.
    pub(crate) fn peek(
        &self,
        cache: &Cache<P>,
        pages: &impl Pages<P>,
        delivery: &mut Delivery<'_, P>,
        sleeps: bool,
    ) -> Result<Option<Untied>> {
        delivery.touch = if sleeps { Touch::Pages } else { Touch::Nothing };
        self.with_tracers(|tracers| {
            let Some(tracers) = tracers else {
                return Ok(Untied::NoRoom.read_live(delivery, delivery.left()));
            };
            let mut verdict = None;
            while delivery.left() != 0 {
                let (overwritten, end) = tracers.overwritten.at(delivery.addr());
                let len = delivery.left_before(end);
                let looked = (!overwritten).then(|| cache.look(pages, delivery, len));
                let untied = match looked.transpose()? {
                    None => Untied::Changed.read_live(delivery, len),
                    Some(Looked::Replayed) => None,
                    Some(Looked::Unkept(len)) => Untied::Unrecorded.read_live(delivery, len),
                    Some(Looked::Gap(len)) => match self.replay_approved(delivery, len)? {
                        0 => None,
                        len => tracers.peek(delivery, len, sleeps)?,
                    },
                };
                verdict = untied.or(verdict);
            }
            Ok(verdict)
        })
    }
}
