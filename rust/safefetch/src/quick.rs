// SPDX-License-Identifier: GPL-2.0

//! The fetches that are common enough to have paths of their own.
//!
//! Each path declines, having delivered and recorded nothing, if it meets anything out of the
//! ordinary: a partial hit, a fault, a pin or a need for memory. `defrag.rs` then starts afresh.

use crate::{
    cache::Stage, data::Space, range::Range, Cache, Events, Kind, Outcome, Platform, Request,
    Transfer,
};

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Like [`begin`](Self::begin) and then [`try_fetch`](Self::try_fetch), unless the last scope
    /// has yet to be released. Since the list is known to be empty, there is no search.
    #[inline(always)]
    pub fn try_first_fetch(
        &mut self,
        io: &mut impl Transfer<P>,
        request: Request<P::Tag>,
    ) -> Option<Outcome> {
        if self.stage != Stage::Heads {
            return None;
        }
        self.begin();
        self.try_fetch(io, request)
    }

    /// Does a [`fetch`](Self::fetch) only if it is a miss that fits in the head buffers.
    #[inline(always)]
    pub fn try_fetch(
        &mut self,
        io: &mut impl Transfer<P>,
        request: Request<P::Tag>,
    ) -> Option<Outcome> {
        let Request { addr, tag, .. } = request;
        if self.stage != Stage::Heads || request.once || self.heap.limits.per_range() {
            return None;
        }
        let len = request.kind.step(addr, request.len, 0);
        let count = self.index.list_vacancy()?;
        if self
            .index
            .list_overlap(addr, addr.checked_add(len as u64)?)
            .is_some()
        {
            return None;
        }
        let space = self.data.head_space(len)?;
        let place = space.place;
        let bytes = read_whole(io, &request, space)?;
        // INVARIANT: The range is not empty, and its bytes have been committed.
        self.index
            .append(count, Range::new(addr, bytes.len(), place, tag));
        Some(deliver_miss(io, request.kind, bytes))
    }

    /// Does a [`fetch`](Self::fetch) only if it lies in one range, or in one gap that there is room
    /// to record.
    #[inline(always)]
    pub(crate) fn try_whole(
        &mut self,
        io: &mut impl Transfer<P>,
        request: Request<P::Tag>,
    ) -> Option<Outcome> {
        let Request {
            addr, kind, tag, ..
        } = request;
        let [recorded, searched] = &mut self.recent;
        let spilled = self.stage == Stage::Spilled;
        let may_repeat = !kind.is_scan() && kind != Kind::Iter;

        let range = if may_repeat && recorded.holds(addr) {
            *recorded
        } else if may_repeat && searched.holds(addr) {
            *searched
        } else {
            let mut slot = self.index.seek(addr).ok()?;
            let Some(range) = slot.covering() else {
                let gap = slot.gap_end().ok()?.wrapping_sub(addr) as usize;
                let len = kind.step(addr, gap.min(request.len), 0);
                let whole = kind.is_scan() || len == request.len;
                if !whole
                    || self.stage == Stage::Refused
                    || request.once
                    || self.heap.limits.per_range()
                {
                    return None;
                }
                let space = self.data.space(request.class(), len)?;
                let place = space.place;
                if !slot.has_room(place, tag) {
                    return None;
                }
                let bytes = read_whole(io, &request, space)?;
                // INVARIANT: The range is not empty, and its bytes have been committed.
                let filled = slot.record(bytes.len(), place, tag);
                if spilled && kind != Kind::Iter {
                    *recorded = Range::new(addr, bytes.len(), place, tag);
                }
                let outcome = deliver_miss(io, kind, bytes);
                if filled {
                    self.index
                        .split_early(&mut self.heap, request.class(), addr);
                }
                return Some(outcome);
            };
            if kind.is_scan() || self.data.is_pinned(range.place()) {
                return None;
            }
            if spilled {
                *searched = range;
            }
            range
        };

        let end = addr.checked_add(request.len as u64)?;
        if end == addr || end > range.end() {
            return None;
        }
        let bytes = range.part(self.data.tail_mut(range.place()), addr, end)?;
        io.deliver(0, bytes);
        io.replayed(addr, bytes, range.tag);
        Some(Outcome {
            done: bytes.len(),
            events: Events::HIT,
        })
    }
}

/// Reads into `space`, and commits and returns the bytes if they are the whole of the request.
#[inline(always)]
fn read_whole<'a, P: Platform>(
    io: &mut impl Transfer<P>,
    request: &Request<P::Tag>,
    space: Space<'a>,
) -> Option<&'a [u8]> {
    let mut len = space.bytes.len();
    if len == 0 || io.read(request.addr, space.bytes) != len {
        return None;
    }
    if request.kind.is_scan() {
        len = request.kind.ending(space.bytes)?.len();
    }
    space.commit(len)
}

#[inline(always)]
fn deliver_miss<P: Platform>(io: &mut impl Transfer<P>, kind: Kind, bytes: &[u8]) -> Outcome {
    io.deliver(0, bytes);
    Outcome {
        done: bytes.len(),
        events: match kind {
            Kind::String | Kind::Zeros => Events::FOUND,
            Kind::Iter => Events::COPIED,
            Kind::Copy | Kind::Control => Events::NONE,
        },
    }
}
