// SPDX-License-Identifier: GPL-2.0

//! The progress of a fetch that is done in pieces.

use crate::{replay::touch, Destination, Error, Frozen, Kind, Platform, Result};
use core::hint::black_box;

/// How much is read at a time of bytes that are looked at, but not kept.
const BOUNCE: usize = 128;

/// The result of a fetch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fetched {
    /// The number of bytes delivered. Short after a fault, a refusal or the end of a scan.
    pub done: usize,
    /// Whether a scan found the byte that ends it. That byte is the last one done.
    pub found: bool,
}

/// A fetch in progress.
///
/// # Invariants
///
/// `done <= len`, and `start + len` does not overflow.
pub(crate) struct Delivery<'a, P: Platform> {
    to: P::Destination<'a>,
    start: u64,
    kind: Kind,
    /// How many bytes to deliver. Cut to `done` to stop.
    len: usize,
    done: usize,
    found: bool,
}

impl<'a, P: Platform> Delivery<'a, P> {
    /// Begins a fetch from `start`. The last byte of the address space always faults.
    #[inline(always)]
    pub(crate) fn new(to: P::Destination<'a>, start: u64, kind: Kind) -> Self {
        Self {
            // INVARIANT: `!start` is the distance to the top of the address space.
            len: to.wanted().min(!start as usize),
            to,
            start,
            kind,
            done: 0,
            found: false,
        }
    }

    #[inline(always)]
    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    #[inline(always)]
    pub(crate) fn wanted(&self) -> usize {
        self.to.wanted()
    }

    /// Returns the address of the next byte to deliver.
    #[inline(always)]
    pub(crate) fn addr(&self) -> u64 {
        self.start.wrapping_add(self.done as u64)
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
        self.kind.step(self.addr(), gap, self.done)
    }

    #[inline(always)]
    pub(crate) fn stop(&mut self) {
        self.len = self.done;
    }

    #[inline(always)]
    pub(crate) fn result(&self) -> Fetched {
        Fetched {
            done: self.done,
            found: self.found,
        }
    }

    /// Prepares to replay `bytes`: [touches](touch) what is wanted of them, and stops at a fault.
    ///
    /// Returns those that can be delivered, and whether they were seen to have changed.
    #[inline(always)]
    pub(crate) fn touch<'b>(&mut self, bytes: &'b [u8], compare: bool) -> (&'b [u8], bool) {
        let bytes = bytes.get(..self.left()).unwrap_or(bytes);
        let bytes = self.kind.ending(bytes).unwrap_or(bytes);
        let seen = touch::<P>(self.addr(), bytes, compare);
        if seen.readable < bytes.len() {
            self.len = self.done.wrapping_add(seen.readable);
        }
        (bytes.get(..seen.readable).unwrap_or(bytes), seen.changed)
    }

    /// Delivers what is wanted of `bytes`, and returns that.
    #[inline(always)]
    pub(crate) fn put<'b>(&mut self, bytes: &'b [u8]) -> Result<&'b [u8]> {
        let bytes = bytes.get(..self.left()).unwrap_or(bytes);
        let ending = self.kind.ending(bytes);
        let bytes = ending.unwrap_or(bytes);
        self.to.put(self.done, bytes).ok_or(Error::Broken)?;
        self.done = self.done.wrapping_add(bytes.len());
        if ending.is_some() {
            self.found = true;
            self.stop();
        }
        Ok(bytes)
    }

    /// Delivers the `len` bytes at `offset` in a page of `pages`. It is not for a scan.
    #[inline(always)]
    pub(crate) fn put_frozen(&mut self, pages: &P::Frozen, offset: usize, len: usize) -> Result {
        let whole = pages.read(offset, len, &mut self.to, self.done);
        (whole.ok_or(Error::Broken)?.then_some(())).ok_or(Error::Poisoned)?;
        self.done = self.done.wrapping_add(len);
        Ok(())
    }

    /// Delivers the next `len` bytes from live memory, or fewer if a scan ends.
    #[inline(always)]
    pub(crate) fn pass_all(&mut self, len: usize) -> Result {
        let end = self.addr().wrapping_add(len as u64);
        while self.left_before(end) != 0 {
            self.pass(self.left_before(end))?;
        }
        Ok(())
    }

    /// Like [`put`](Self::put) for what `arrived` of a read of `len` bytes. Stops after a fault.
    #[inline(always)]
    pub(crate) fn put_read<'b>(&mut self, arrived: &'b [u8], len: usize) -> Result<&'b [u8]> {
        let delivered = self.put(arrived)?;
        if arrived.len() < len {
            self.stop();
        }
        Ok(delivered)
    }

    /// Delivers the next `len` bytes from live memory, without looking at them.
    #[inline(always)]
    pub(crate) fn stream(&mut self, len: usize) -> Result {
        let arrived = self.to.stream(self.addr(), self.done, len);
        self.advance(arrived.ok_or(Error::Broken)?, len);
        Ok(())
    }

    /// Delivers some of the next `len` bytes from live memory, even for a scan.
    #[inline]
    pub(crate) fn pass(&mut self, len: usize) -> Result {
        match self.kind.is_scan() {
            true => self.pass_and_look(len, |_| ()),
            false => self.stream(len),
        }
    }

    /// Like [`pass`](Self::pass), and shows the bytes to `look`.
    #[inline(never)]
    pub(crate) fn pass_and_look(&mut self, len: usize, look: impl FnOnce(&[u8])) -> Result {
        let mut bounce = [0; BOUNCE];
        let space = bounce.get_mut(..self.step(len).min(BOUNCE));
        let space = space.ok_or(Error::Broken)?;
        let arrived = P::read(self.addr(), space);
        let delivered = self.put_read(space.get(..arrived).unwrap_or(space), space.len());
        let result = delivered.map(look);
        bounce.fill(0);
        black_box(&bounce);
        result
    }

    /// See [`Destination::stream_and_pin`]. No byte may have been delivered yet.
    #[inline(always)]
    pub(crate) fn stream_and_pin(
        &mut self,
        promise: P::Promise,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<core::result::Result<P::PinnedPage, usize>> {
        self.to.stream_and_pin(promise, self.start, admit)
    }

    /// Counts `arrived` of `len` bytes as delivered, and stops after a fault.
    #[inline(always)]
    pub(crate) fn advance(&mut self, arrived: usize, len: usize) {
        self.done = self.done.wrapping_add(arrived.min(len));
        if arrived < len {
            self.stop();
        }
    }
}
