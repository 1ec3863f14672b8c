// SPDX-License-Identifier: GPL-2.0

//! The general fetch, which makes one range out of cached pieces and the gaps between them.
//!
//! Cached bytes stay where they are and only the gaps are read. Copying the union instead would
//! take quadratic time and memory under a sliding window. Pieces coalesce in two ways: a gap joins
//! the range before it if their bytes are stored side by side, and a tiny range is moved so as to
//! join the gap before it.

use crate::{
    cache::Stage, data::Data, index::Slot, range::Range, walk::Walk, Cache, Class, Error, Events,
    Kind, Outcome, Platform, Request, Result, Transfer,
};

/// The longest range that is moved to coalesce it. The copy is no larger than the entry it frees.
const ABSORB_MAX: usize = 16;

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Does any fetch, one cached range or gap at a time.
    #[inline(never)]
    pub(crate) fn fetch_in_pieces(
        &mut self,
        io: impl Transfer<P>,
        request: Request<P::Tag>,
    ) -> Outcome {
        // INVARIANT: A recent range may be about to move.
        self.forget_recent();
        let mut walk = Walk::new(io, request);
        while walk.left() != 0 {
            if let Err(error) = self.fetch_piece(&mut walk) {
                walk.events |= self.refuse(refusal(error, request.class()));
                break;
            }
        }
        walk.events |= self.note_spill();
        walk.finish()
    }

    /// Advances `walk`, or makes the room in the index that it needs to advance.
    #[inline(always)]
    fn fetch_piece(&mut self, walk: &mut Walk<P, impl Transfer<P>>) -> Result {
        let Request { kind, tag, .. } = walk.request;
        let class = walk.request.class();
        let addr = walk.addr();
        let mut slot = self.index.seek(addr)?;

        if let Some(range) = slot.covering() {
            let whole = walk.replay(&self.data, &range)? == range.len();
            if whole && range.len() <= ABSORB_MAX && addr != walk.request.addr {
                absorb(&mut self.data, slot, &range);
            } else if kind != Kind::Iter && self.data.is_pinned(range.place()) {
                // A write can end a pin, and must not take these bytes with it.
                self.last_backing = None;
                if let Err(error) = self.data.unpin(&mut self.heap, range.place()) {
                    walk.events |= self.refuse(refusal(error, Class::Control));
                }
            }
            return Ok(());
        }

        let gap = walk.left_before(slot.gap_end()?);
        if self.stage == Stage::Refused {
            walk.events |= Events::REFUSED_AGAIN;
            walk.stop();
            return Ok(());
        }
        if walk.request.once && !kind.is_scan() {
            walk.stream(gap, Events::ONCE);
            return Ok(());
        }

        // Reserve.
        let wanted = walk.step(gap);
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

        // Read.
        let count = walk.fill(self.data.tail_mut(place).ok_or(Error::Broken)?, wanted)?;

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
