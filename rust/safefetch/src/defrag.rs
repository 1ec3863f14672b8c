// SPDX-License-Identifier: GPL-2.0

//! The general fetch, which makes one range out of cached pieces and the gaps between them.
//!
//! Cached bytes stay where they are and only the gaps are read. Copying the union instead would
//! take quadratic time and memory under a sliding window. Pieces coalesce in two ways: a gap joins
//! the range before it if their bytes are stored side by side, and a tiny range is moved so as to
//! join the gap before it.

use crate::{
    cache::Stage, data::Data, index::Slot, range::Range, Cache, Class, Error, Events, Kind,
    Outcome, Platform, Request, Result, Transfer,
};

/// The longest range that is moved to coalesce it. The copy is no larger than the entry it frees.
const ABSORB_MAX: usize = 16;

/// A fetch in progress.
struct Walk<P: Platform, T> {
    io: T,
    request: Request<P::Tag>,
    /// How many bytes to deliver. Cut to `done` to stop.
    len: usize,
    done: usize,
    replayed: usize,
    events: Events,
}

impl<P: Platform, T: Transfer<P>> Walk<P, T> {
    #[inline(always)]
    fn addr(&self) -> u64 {
        self.request.addr.wrapping_add(self.done as u64)
    }

    #[inline(always)]
    fn left(&self) -> usize {
        self.len.wrapping_sub(self.done)
    }

    /// Counts `count` bytes as delivered, and stops after them if `last`.
    #[inline(always)]
    fn advance(&mut self, count: usize, last: bool) {
        self.done = self.done.wrapping_add(count);
        if last {
            self.len = self.done;
        }
    }

    /// Delivers `bytes`, or those of them that finish a scan, and returns how many that was.
    #[inline(always)]
    fn deliver(&mut self, bytes: &[u8]) -> usize {
        let ending = self.request.kind.ending(bytes);
        if ending.is_some() {
            self.events |= Events::FOUND;
        }
        let bytes = ending.unwrap_or(bytes);
        self.io.deliver(self.done, bytes);
        self.advance(bytes.len(), ending.is_some());
        bytes.len()
    }

    /// Passes a gap to the caller unrecorded.
    fn stream(&mut self, gap: usize, reason: Events) {
        let count = self.io.stream(self.addr(), self.done, gap).min(gap);
        self.events |= reason;
        self.advance(count, count < gap);
    }
}

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Does any fetch, one cached range or gap at a time.
    #[inline(never)]
    pub(crate) fn fetch_in_pieces(
        &mut self,
        io: impl Transfer<P>,
        request: Request<P::Tag>,
    ) -> Outcome {
        let mut walk = Walk {
            io,
            request,
            len: request.len.min(!request.addr as usize),
            done: 0,
            replayed: 0,
            events: Events::NONE,
        };
        while walk.left() != 0 {
            if let Err(error) = self.fetch_piece(&mut walk) {
                walk.events |= self.refuse(refusal(error, request.class()));
                break;
            }
        }
        let hit = match walk.replayed {
            0 => Events::NONE,
            all if all == walk.done => Events::HIT,
            _ => Events::PARTIAL_HIT,
        };
        Outcome {
            done: walk.done,
            events: walk.events | hit | self.note_spill(),
        }
    }

    /// Advances `walk`, or makes the room in the index that it needs to advance.
    #[inline(always)]
    fn fetch_piece(&mut self, walk: &mut Walk<P, impl Transfer<P>>) -> Result {
        let Request { kind, tag, .. } = walk.request;
        let class = walk.request.class();
        let addr = walk.addr();
        let mut slot = self.index.seek(addr)?;

        if let Some(range) = slot.covering() {
            let whole = replay(&self.data, &range, walk)? == range.len();
            if whole && range.len() <= ABSORB_MAX && addr != walk.request.addr {
                absorb(&mut self.data, slot, &range);
            } else if kind != Kind::Iter && self.data.is_pinned(range.place()) {
                // A write can end a pin, and must not take these bytes with it.
                if let Err(error) = self.data.unpin(&mut self.heap, range.place()) {
                    walk.events |= self.refuse(refusal(error, Class::Control));
                }
            }
            return Ok(());
        }

        let gap = walk.left().min(slot.gap_end()?.wrapping_sub(addr) as usize);
        if self.stage == Stage::Refused {
            walk.events |= Events::REFUSED_AGAIN;
            walk.advance(0, true);
            return Ok(());
        }
        if walk.request.once && !kind.is_scan() {
            walk.stream(gap, Events::ONCE);
            return Ok(());
        }

        // Reserve.
        let wanted = kind.step(addr, gap, walk.done);
        let place = match self.data.reserve(&mut self.heap, class, wanted) {
            Ok(place) => place,
            Err(error) => return self.stream_or_refuse(walk, gap, error),
        };
        if !slot.has_room(place, tag) {
            match self.index.make_room(&mut self.heap, class, addr) {
                Ok(events) => walk.events |= events,
                Err(error) => return self.stream_or_refuse(walk, gap, error),
            }
            return Ok(());
        }

        // Read. The caller gets its bytes from the cache, so the two cannot differ.
        let space = self.data.tail_mut(place).ok_or(Error::Broken)?;
        let wanted = wanted.min(space.len());
        let space = space.get_mut(..wanted).ok_or(Error::Broken)?;
        let arrived = walk.io.read(addr, space);
        let count = walk.deliver(space.get(..arrived).ok_or(Error::Broken)?);
        walk.advance(0, arrived < wanted);

        // Commit.
        if count != 0 {
            self.data.commit(place, count);
            // INVARIANT: The range is not empty, and its bytes have been committed.
            slot.record(count, place, tag);
            if kind == Kind::Iter {
                walk.events |= Events::COPIED;
            }
        }
        Ok(())
    }

    /// Deals with a gap that cannot be recorded.
    #[inline(always)]
    fn stream_or_refuse(
        &self,
        walk: &mut Walk<P, impl Transfer<P>>,
        gap: usize,
        error: Error,
    ) -> Result {
        let reason = match (walk.request.class(), error) {
            _ if self.heap.limits.strict => return Err(error),
            (Class::Bulk | Class::Iter, Error::Budget) => Events::STREAMED_BUDGET,
            (Class::Iter, Error::Memory) => Events::STREAMED_NOMEM,
            _ => return Err(error),
        };
        walk.stream(gap, reason);
        Ok(())
    }
}

/// Delivers what `walk` wants of `range`, and returns how many bytes that was.
#[inline(always)]
fn replay<P: Platform>(
    data: &Data<P>,
    range: &Range<P::Tag>,
    walk: &mut Walk<P, impl Transfer<P>>,
) -> Result<usize> {
    let bytes = data.bytes(range);
    let bytes = bytes.and_then(|bytes| bytes.get(range.offset_of(walk.addr())..));
    let bytes = bytes.ok_or(Error::Broken)?;
    let count = walk.deliver(bytes.get(..walk.left()).unwrap_or(bytes));
    walk.replayed = walk.replayed.wrapping_add(count);
    Ok(count)
}

/// Moves the tiny `range`, which is current in `slot`, onto the end of the range before it.
///
/// Does nothing, and returns `None`, unless the two are adjacent and there is free space there.
fn absorb<P: Platform>(
    data: &mut Data<P>,
    mut slot: Slot<'_, P::Tag>,
    range: &Range<P::Tag>,
) -> Option<()> {
    let previous = slot.previous()?;
    let place = previous.place().plus(previous.len());
    if !data.is_next(place) || !previous.continues(range.start, place, range.tag) {
        return None;
    }
    let mut bytes = [0; ABSORB_MAX];
    copy(&mut bytes, data.bytes(range)?);
    copy(data.tail_mut(place)?.get_mut(..range.len())?, &bytes);
    data.commit(place, range.len());
    // INVARIANT: The same bytes are cached, now as part of `previous`.
    previous.extend(range.len());
    slot.remove(P::NO_TAG);
    Some(())
}

/// Copies as many bytes as both slices have.
#[inline]
fn copy(to: &mut [u8], from: &[u8]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
}

/// Returns the event that explains a refusal.
#[inline]
pub(crate) fn refusal(error: Error, class: Class) -> Events {
    match (error, class) {
        (Error::Budget, Class::Control) => Events::REFUSED_CONTROL,
        (Error::Budget, Class::Bulk) => Events::REFUSED_BULK,
        (Error::Budget, Class::Iter) => Events::REFUSED_ITER,
        (Error::Memory, _) => Events::REFUSED_NOMEM,
        (Error::Broken, _) => Events::BROKEN,
    }
}
