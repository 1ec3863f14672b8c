// SPDX-License-Identifier: GPL-2.0

//! Fetches by a monitor that watches the system call, and must not disturb it.

use crate::{
    cache::Stage, walk::Walk, Cache, Error, Events, Outcome, Platform, Request, Result, Transfer,
};

/// How much of an unrecorded gap is read at a time.
const BOUNCE: usize = 128;

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Allocates or frees the room into which [`peek`](Self::peek) records, and ends the scope.
    ///
    /// The room outlives scopes and is outside the budgets. Without memory there is none.
    pub fn hold_peek_room(&mut self, hold: bool) {
        if self.data.has_peek_room() != hold {
            self.release(None);
            self.data
                .hold_peek_room(hold.then_some(&self.heap.platform));
        }
    }

    /// Like [`fetch`](Self::fetch), but it never allocates, frees or refuses.
    ///
    /// It records only into the peek room and into list entries beyond the threshold, so it takes
    /// nothing from the system call. Bytes that do not fit there, or all uncached bytes of a
    /// request with `once`, are delivered with [`Events::UNTIED`].
    #[inline(never)]
    pub fn peek(&mut self, io: impl Transfer<P>, request: Request<P::Tag>) -> Outcome {
        let mut walk = Walk::new(io, request);
        while walk.left() != 0 {
            if self.peek_piece(&mut walk).is_err() {
                walk.events |= self.refuse(Events::BROKEN);
                break;
            }
        }
        walk.finish()
    }

    fn peek_piece(&mut self, walk: &mut Walk<P, impl Transfer<P>>) -> Result {
        let addr = walk.addr();
        let slot = self.index.seek(addr)?;
        if let Some(range) = slot.covering() {
            // A write can end a pin, and a peek may not allocate a copy.
            if self.data.is_pinned(range.place()) {
                walk.events |= Events::UNTIED;
            }
            return walk.replay(&self.data, &range).map(drop);
        }
        let wanted = walk.step(walk.left_before(slot.gap_end()?));

        let may_record = !walk.request.once && self.index.has_spare_entry();
        let Some(place) = self.data.peek_next().filter(|_| may_record) else {
            walk.events |= Events::UNTIED;
            return walk.fill(&mut [0; BOUNCE], wanted).map(drop);
        };
        let count = walk.fill(self.data.tail_mut(place).ok_or(Error::Broken)?, wanted)?;
        if count != 0 {
            self.data.commit(place, count);
            // INVARIANT: The range is not empty, and its bytes have been committed.
            self.index
                .record_in_spare(addr, count, place, walk.request.tag);
            // Only a release gives back the room and the entry.
            if self.stage == Stage::Heads {
                self.stage = Stage::Spilled;
                walk.events |= Events::SPILLED;
            }
        }
        Ok(())
    }
}
