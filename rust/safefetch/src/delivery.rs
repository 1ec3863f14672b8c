// SPDX-License-Identifier: GPL-2.0

//! The progress of a fetch that is done in pieces, and what a replay does to live memory.
//!
//! A replay reads each page that the fetch would have read without SafeFetch, and ends where that
//! fails. Code that touches a page in order to fault it in depends on the first, and its retry loop
//! ends only because of the second. The same read notices a race that the replay has stopped.

use crate::prelude::*;

/// What a replay reads of live memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    /// Nothing, because the bytes go to someone who only looks on.
    Nothing,
    /// One byte of each page.
    Pages,
    /// The start of each page, to compare it. Comparing all of a payload would double its cost.
    Samples,
    /// All of it, to compare it, if `safefetch.compare` is set.
    Bytes,
}

impl Touch {
    /// Returns what the call's own fetch of this `kind` does.
    #[inline(always)]
    pub(crate) fn of(kind: Kind) -> Self {
        match kind.class(0) {
            Class::Iter => Self::Samples,
            _ => Self::Bytes,
        }
    }
}

/// Touches memory under the `bytes` at `addr`, and returns how many come before a fault.
///
/// If `touch` has it compare them and they differ, it reports that, and compares no more.
#[inline(always)]
pub(crate) fn touch<P: Platform>(
    user: P::User<'_>,
    addr: u64,
    bytes: &[u8],
    touch: &mut Touch,
) -> usize {
    let compare = *touch > Touch::Pages && is_set::<P>(Param::Compare);
    let most = match (compare, *touch) {
        (false, _) => 1,
        (true, Touch::Samples) => SAMPLE,
        (true, _) => PAGE_SIZE,
    };
    let (mut readable, mut changed) = (0, false);
    while let Some(rest @ [_, ..]) = bytes.get(readable..) {
        let at = addr.wrapping_add(readable as u64);
        let len = rest_of_page(at as usize).min(rest.len());
        let Some(differs) = P::differs(user, at, prefix(rest, len.min(most))) else {
            break;
        };
        changed |= compare && differs;
        readable = readable.wrapping_add(len);
    }
    if changed {
        prevented::<P>(Span::at(addr, readable), touch);
    }
    readable
}

/// Reports that `span` has changed since it was fetched, unless this fetch has reported a race.
#[inline(always)]
pub(crate) fn prevented<P: Platform>(span: Span, touch: &mut Touch) {
    if *touch > Touch::Pages {
        *touch = Touch::Pages;
        P::count(Counter::Prevented);
        P::notice(Notice::Prevented(span.start, span.len()));
    }
}

/// A fetch in progress.
///
/// # Invariants
///
/// `start <= addr <= end`, and the destination has had `addr - start` bytes.
pub(crate) struct Delivery<'a, P: Platform> {
    pub(crate) to: P::Destination<'a>,
    start: u64,
    /// The address of the next byte to deliver.
    addr: u64,
    /// Where the fetch ends. It is brought forward by a fault, and by the end of a scan.
    end: u64,
    pub(crate) kind: Kind,
    pub(crate) class: Class,
    pub(crate) touch: Touch,
    /// An observer's mark for the extents that the fetch makes.
    pub(crate) tag: u32,
    /// Whether the scope is only observed, and so gets live bytes in place of a replay.
    pub(crate) observed: bool,
    found: bool,
    pub(crate) replayed: usize,
    /// A bit for each counter that the fetch has added to.
    counted: u64,
    /// A sink's promise for the destination, and the length of the segment that is being read.
    #[cfg(feature = "pin")]
    pub(crate) pinnable: Option<(Promise<'a, P>, usize)>,
}

#[cfg(feature = "pin")]
pub(crate) type Promise<'a, P> = <<P as Platform>::Pinned as Pinned<P>>::Promise<'a>;

impl<'a, P: Platform> Delivery<'a, P> {
    /// Begins a fetch from `start`. The last byte of the address space always faults.
    #[inline(always)]
    pub(crate) fn new(to: P::Destination<'a>, start: u64, kind: Kind) -> Self {
        Self {
            start,
            addr: start,
            end: Span::at(start, to.left()).end,
            kind,
            class: kind.class(to.left()),
            touch: Touch::of(kind),
            tag: 0,
            observed: false,
            found: false,
            replayed: 0,
            counted: 0,
            #[cfg(feature = "pin")]
            pinnable: None,
            to,
        }
    }

    /// Takes over a scan from `start`, of which the destination has already had `done` bytes.
    pub(crate) fn resume(to: P::Destination<'a>, start: u64, kind: Kind, done: usize) -> Self {
        let rest = Self::new(to, start.wrapping_add(done as u64), kind);
        Self { start, ..rest }
    }

    pub(crate) fn addr(&self) -> u64 {
        self.addr
    }

    pub(crate) fn done(&self) -> usize {
        self.addr.wrapping_sub(self.start) as usize
    }

    pub(crate) fn left(&self) -> usize {
        self.end.wrapping_sub(self.addr) as usize
    }

    /// Returns how many of the bytes that are left lie before `end`.
    pub(crate) fn left_before(&self, end: u64) -> usize {
        self.end.min(end).wrapping_sub(self.addr) as usize
    }

    /// Returns how much of a gap to read in one go.
    #[inline(always)]
    pub(crate) fn step(&self, gap: usize) -> usize {
        self.kind.step(self.addr, gap, self.done())
    }

    pub(crate) fn stop(&mut self) {
        self.end = self.addr;
    }

    /// Notes that the destination has had `arrived` of `len` bytes, and stops if that is too few.
    #[inline(always)]
    pub(crate) fn advance(&mut self, arrived: usize, len: usize) -> usize {
        self.addr = self.addr.wrapping_add(arrived as u64);
        if arrived < len || self.found {
            self.stop();
        }
        arrived
    }

    /// Adds to `counter`, unless this fetch already has.
    #[inline(always)]
    pub(crate) fn count_once(&mut self, counter: Counter) {
        let bit = 1u64.wrapping_shl(counter as u32);
        if self.counted & bit == 0 {
            self.counted |= bit;
            P::count(counter);
        }
    }

    /// Counts the whole fetch.
    #[inline(always)]
    pub(crate) fn count(&self) {
        P::count_fetch(self.done());
        match self.replayed {
            0 => {}
            replayed if replayed >= self.done() => P::count(Counter::Hit),
            _ => P::count(Counter::PartialHit),
        }
    }

    /// Returns whether the fetch has had all that it wants, or its scan has ended.
    #[cfg(feature = "monitor")]
    pub(crate) fn is_whole(&self) -> bool {
        self.found || self.to.left() == 0
    }

    #[inline(always)]
    pub(crate) fn finish(self) -> P::Receipt<'a> {
        self.to.finish(self.found)
    }

    /// Delivers `bytes`, as far as a scan wants them, for a read of `len`. Returns how many that
    /// is.
    #[inline(always)]
    pub(crate) fn put(&mut self, bytes: &[u8], len: usize) -> usize {
        let ending = self.kind.ending(bytes);
        self.found = ending.is_some();
        self.to.put(ending.unwrap_or(bytes));
        self.advance(ending.unwrap_or(bytes).len(), len)
    }

    /// Delivers what has `arrived` of a read into `space`, and wipes all that is not delivered.
    #[inline(always)]
    pub(crate) fn put_read(&mut self, space: &mut [u8], arrived: usize) -> usize {
        let count = self.put(prefix(space, arrived), space.len());
        if let Some(rest @ [_, ..]) = space.get_mut(count..) {
            rest.fill(0);
        }
        count
    }

    /// Reads a string into `space`, which is whole words, and delivers it. Returns its length.
    #[inline(always)]
    pub(crate) fn read_string(&mut self, space: &mut [u8]) -> usize {
        let arrived = self.to.read_string(self.addr, space);
        self.found = space.get(arrived.wrapping_sub(1)) == Some(&0);
        self.advance(arrived, space.len())
    }

    /// Returns what is wanted of `bytes` and lies before a fault, at which the fetch will end.
    #[inline(always)]
    pub(crate) fn touch<'b>(&mut self, bytes: &'b [u8]) -> &'b [u8] {
        let bytes = prefix(bytes, self.left());
        let bytes = self.kind.ending(bytes).unwrap_or(bytes);
        if self.touch == Touch::Nothing {
            return bytes;
        }
        let readable = touch::<P>(self.to.user(), self.addr, bytes, &mut self.touch);
        if readable < bytes.len() {
            self.end = self.addr.wrapping_add(readable as u64);
        }
        prefix(bytes, readable)
    }

    /// Delivers what it can of `bytes`, which were fetched before, and returns that.
    #[inline(always)]
    pub(crate) fn replay<'b>(&mut self, bytes: &'b [u8]) -> &'b [u8] {
        let bytes = self.touch(bytes);
        self.replayed = self.replayed.wrapping_add(bytes.len());
        match self.observed {
            true => self.pass(bytes.len()),
            false => _ = self.put(bytes, 0),
        }
        bytes
    }

    /// Delivers the next `len` bytes from live memory, or fewer if a scan ends.
    #[inline(always)]
    pub(crate) fn pass(&mut self, len: usize) {
        if self.kind.is_scan() {
            self.pass_and_look(len, |_| ());
        } else if len != 0 {
            let arrived = self.to.stream(self.addr, len);
            self.advance(arrived, len);
        }
    }

    /// Like [`pass`](Self::pass), and shows each piece of the bytes to `look`.
    #[inline(always)]
    pub(crate) fn pass_and_look(&mut self, len: usize, mut look: impl FnMut(&[u8])) {
        let end = self.addr.wrapping_add(len as u64);
        let mut scratch = Scratch::<SCRATCH>::new();
        while self.left_before(end) != 0 {
            let space = scratch.first(self.step(self.left_before(end)));
            let arrived = P::read(self.to.user(), self.addr, space);
            let count = self.put_read(space, arrived);
            look(prefix(space, count));
        }
    }
}
