// SPDX-License-Identifier: GPL-2.0

//! Write-through: the call's own writes change what is cached.

use crate::{cache::Stage, Cache, Error, Events, Platform, Result, Source};

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Applies the call's own write of `len` bytes at `addr` to whatever is cached there.
    ///
    /// It records nothing new, and neither allocates nor frees.
    #[inline(always)]
    pub fn write(&mut self, addr: u64, len: usize, source: impl Source) -> Events {
        let end = addr.saturating_add(len as u64);
        if addr == end {
            return Events::NONE;
        }
        // Most writes touch no range, and most of the others lie inside one.
        if self.stage == Stage::Heads {
            let Some(range) = self.index.list_overlap(addr, end) else {
                return Events::NONE;
            };
            if range.start <= addr && end <= range.end() {
                if let Some(bytes) = range.part(self.data.head_mut(range.place()), addr, end) {
                    source.copy(0, bytes);
                    return Events::WROTE;
                }
            }
        }
        self.write_in_pieces(addr, end, source)
    }

    #[inline(never)]
    fn write_in_pieces(&mut self, addr: u64, end: u64, source: impl Source) -> Events {
        let mut events = Events::NONE;
        match self.try_write(addr, end, source, &mut events) {
            Ok(()) => events,
            Err(_) => events | self.refuse(Events::BROKEN),
        }
    }

    #[inline(always)]
    fn try_write(
        &mut self,
        addr: u64,
        end: u64,
        source: impl Source,
        events: &mut Events,
    ) -> Result {
        let mut at = addr;
        while at < end {
            let slot = self.index.seek(at)?;
            let Some(range) = slot.covering() else {
                at = slot.gap_end()?;
                continue;
            };
            if self.data.is_pinned(range.place()) {
                // The page belongs to its sink. No control data is lost with it: a control fetch
                // replaces a pin with a copy, or else refuses the scope.
                slot.remove(P::NO_TAG);
                *events |= Events::PIN_ENDED;
            } else {
                let bytes = range.part(self.data.tail_mut(range.place()), at, end);
                source.copy(at.wrapping_sub(addr) as usize, bytes.ok_or(Error::Broken)?);
                *events |= Events::WROTE;
            }
            at = range.end();
        }
        Ok(())
    }
}
