// SPDX-License-Identifier: GPL-2.0

//! Recording a page of iterator data by keeping a reference to its destination.

use crate::{
    cache::Stage, Cache, Class, Error, Events, Kind, Outcome, Pin, Platform, Request, Result,
    Transfer, PAGE_SIZE,
};

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Like [`fetch`](Self::fetch), for iterator data whose sink allows its pages to be pinned.
    ///
    /// `segment` is the length of the iterator segment that the bytes come from. Only a whole page
    /// of uncached bytes is pinned: a sink may still fill the rest of a page, or reuse one that a
    /// fault left short.
    #[inline(never)]
    pub fn fetch_pinnable(
        &mut self,
        mut io: impl Transfer<P>,
        request: Request<P::Tag>,
        segment: usize,
    ) -> Outcome {
        let mut events = Events::NONE;
        if request.kind == Kind::Iter
            && request.len == PAGE_SIZE
            && !request.once
            && segment >= self.heap.limits.pin_min
            && self.stage != Stage::Refused
        {
            // After any other failure the bytes are copied, or meet the same shortage and are
            // streamed or refused.
            if let Err(Error::Broken) = self.try_pin(&mut io, request, &mut events) {
                events |= self.refuse(Events::BROKEN);
            }
            events |= self.note_spill();
        }
        let mut outcome = match events.any(Events::PINNED) {
            true => Outcome {
                done: PAGE_SIZE,
                events,
            },
            false => self.fetch_in_pieces(io, request),
        };
        outcome.events |= events;
        outcome
    }

    /// Reads and pins the page if it can, and then adds [`Events::PINNED`] to `events`.
    fn try_pin(
        &mut self,
        io: &mut impl Transfer<P>,
        request: Request<P::Tag>,
        events: &mut Events,
    ) -> Result {
        let addr = request.addr;
        let Some(end) = addr.checked_add(PAGE_SIZE as u64) else {
            return Ok(());
        };
        let slot = loop {
            let slot = self.index.seek(addr)?;
            if slot.covering().is_some() || slot.gap_end()? < end {
                return Ok(());
            }
            if !slot.is_full() {
                break slot;
            }
            *events |= self.index.make_room(&mut self.heap, Class::Iter, addr)?;
        };
        let Some(pin) = io.pin() else {
            return Ok(());
        };
        self.data.reserve_buffer(&mut self.heap, Class::Iter)?;

        // A pin keeps its whole allocation alive, and the pages of one come in a row.
        let (backing, size) = pin.backing();
        let cost = if self.last_backing == Some(backing) {
            0
        } else {
            size
        };
        let fill = |_: &P| (io.stream(addr, 0, PAGE_SIZE) == PAGE_SIZE).then_some(());
        self.heap.charge(Class::Iter, cost, fill)?;

        self.last_backing = Some(backing);
        // INVARIANT: The page is full, so all its bytes count as committed.
        slot.record(PAGE_SIZE, self.data.push_pin(pin)?, request.tag);
        *events |= Events::PINNED;
        Ok(())
    }
}
