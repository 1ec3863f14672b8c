// SPDX-License-Identifier: GPL-2.0

//! The progress of a fetch that is done in pieces.

use crate::{
    data::Data, range::Range, Error, Events, Outcome, Platform, Request, Result, Transfer,
};

/// A fetch in progress.
///
/// # Invariants
///
/// `replayed <= done <= len`, and `request.addr + len` does not overflow.
pub(crate) struct Walk<P: Platform, T> {
    pub(crate) io: T,
    pub(crate) request: Request<P::Tag>,
    /// How many bytes to deliver. Cut to `done` to stop.
    len: usize,
    done: usize,
    replayed: usize,
    pub(crate) events: Events,
}

impl<P: Platform, T: Transfer<P>> Walk<P, T> {
    #[inline(always)]
    pub(crate) fn new(io: T, request: Request<P::Tag>) -> Self {
        Self {
            io,
            request,
            // INVARIANT: `!addr` is the distance to the top of the address space.
            len: request.len.min(!request.addr as usize),
            done: 0,
            replayed: 0,
            events: Events::NONE,
        }
    }

    /// Returns the address of the next byte to deliver.
    #[inline(always)]
    pub(crate) fn addr(&self) -> u64 {
        self.request.addr.wrapping_add(self.done as u64)
    }

    #[inline(always)]
    pub(crate) fn left(&self) -> usize {
        self.len.wrapping_sub(self.done)
    }

    /// Returns how many of the bytes that are left lie before `end`.
    #[inline(always)]
    pub(crate) fn left_before(&self, end: u64) -> usize {
        self.left().min(end.wrapping_sub(self.addr()) as usize)
    }

    /// Returns how much of a gap to read in one go.
    #[inline(always)]
    pub(crate) fn step(&self, gap: usize) -> usize {
        self.request.kind.step(self.addr(), gap, self.done)
    }

    #[inline(always)]
    pub(crate) fn stop(&mut self) {
        self.len = self.done;
    }

    /// Delivers `bytes`, or those of them that finish a scan, and returns the ones delivered.
    #[inline(always)]
    fn deliver<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let ending = self.request.kind.ending(bytes);
        let bytes = ending.unwrap_or(bytes);
        self.io.deliver(self.done, bytes);
        self.done = self.done.wrapping_add(bytes.len());
        if ending.is_some() {
            self.events |= Events::FOUND;
            self.stop();
        }
        bytes
    }

    /// Delivers what is wanted of `range`, and returns how many bytes that was.
    #[inline(always)]
    pub(crate) fn replay(&mut self, data: &Data<P>, range: &Range<P::Tag>) -> Result<usize> {
        let addr = self.addr();
        let bytes = data.bytes(range);
        let bytes = bytes.and_then(|bytes| bytes.get(range.offset_of(addr)..));
        let bytes = bytes.ok_or(Error::Broken)?;
        let bytes = self.deliver(bytes.get(..self.left()).unwrap_or(bytes));
        self.io.replayed(addr, bytes, range.tag);
        self.replayed = self.replayed.wrapping_add(bytes.len());
        Ok(bytes.len())
    }

    /// Reads up to `wanted` bytes of a gap into `space`, and returns how many it delivered.
    ///
    /// The caller gets its bytes from `space`, so the two cannot differ.
    #[inline(always)]
    pub(crate) fn fill(&mut self, space: &mut [u8], wanted: usize) -> Result<usize> {
        let wanted = wanted.min(space.len());
        let space = space.get_mut(..wanted).filter(|space| !space.is_empty());
        let space = space.ok_or(Error::Broken)?;
        let arrived = self.io.read(self.addr(), space);
        let count = self
            .deliver(space.get(..arrived).ok_or(Error::Broken)?)
            .len();
        if arrived < wanted {
            self.stop();
        }
        Ok(count)
    }

    /// Passes a gap to the caller unrecorded.
    #[inline(always)]
    pub(crate) fn stream(&mut self, gap: usize, reason: Events) {
        let count = self.io.stream(self.addr(), self.done, gap).min(gap);
        self.events |= reason;
        self.done = self.done.wrapping_add(count);
        if count < gap {
            self.stop();
        }
    }

    #[inline(always)]
    pub(crate) fn finish(self) -> Outcome {
        let hit = match self.replayed {
            0 => Events::NONE,
            all if all == self.done => Events::HIT,
            _ => Events::PARTIAL_HIT,
        };
        Outcome {
            done: self.done,
            events: self.events | hit,
        }
    }
}
