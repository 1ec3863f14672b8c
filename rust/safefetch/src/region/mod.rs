// SPDX-License-Identifier: GPL-2.0

//! The region allocator: bump allocation that is undone all at once, when the scope ends.
//!
//! A [`Region`] holds cached bytes, and an [`Arena`](arena::Arena) the nodes of the index. Both
//! name their storage by [`Place`], never by pointer.

pub(crate) mod arena;
#[cfg(feature = "testing")]
mod check;
pub(crate) mod place;
pub(crate) mod table;

use crate::{
    budget::{Budget, Purpose},
    prelude::*,
};
use core::mem::take;
use place::Place;
use table::Table;

/// The number of the head. Buffer `n + 1` is entry `n` of the table.
const HEAD: usize = 0;

/// Where the next piece of a class goes.
#[derive(Clone, Copy)]
pub(crate) enum Next {
    /// To this place, which has room for this many bytes.
    At(Place, u32),
    /// To a buffer that has yet to be allocated.
    New,
    /// Nowhere, since a buffer has been denied for this reason.
    Denied(Error),
}

/// The head, which outlives the scope, and the buffers added to it, which do not.
///
/// A piece goes to the head if it fits there whole. Otherwise it goes to the newest buffer of its
/// class and is split where that ends, so there is no list of half-empty buffers to search.
///
/// # Invariants
///
/// - Committed bytes lie before `used` or `next`, if they are in their buffer.
/// - Between fetches, the head has no user byte beyond `used`.
#[repr(C)]
pub(crate) struct Region<P: Platform> {
    used: u32,
    head: [u8; HEAD_SIZE],
    next: PerClass<Next>,
    buffers: Table<P, P::Buffer, 3>,
}

impl<P: Platform> Region<P> {
    pub(crate) const EMPTY: Self = Self {
        used: 0,
        head: [0; HEAD_SIZE],
        next: PerClass([Next::New; 3]),
        buffers: Table::EMPTY,
    };

    /// Empties the head, and overwrites what it held.
    #[inline(always)]
    pub(crate) fn wipe_head(&mut self) {
        let mut left = take(&mut self.used) as usize;
        if left <= LINE / 2 {
            return self.head.iter_mut().take(LINE / 2).for_each(|b| *b = 0);
        }
        for line in self.head.chunks_exact_mut(LINE) {
            line.fill(0);
            // This keeps the loop from becoming a call of `memset`, which is slow to start.
            left = P::hide(left as u64) as usize;
            if left <= LINE {
                break;
            }
            left = left.wrapping_sub(LINE);
        }
    }

    /// Frees all but the head.
    pub(crate) fn free_buffers(&mut self) {
        self.next = PerClass([Next::New; 3]);
        self.buffers.clear();
    }

    /// Returns the first free byte of the head.
    pub(crate) fn head_next(&self) -> Place {
        Place(self.used.into())
    }

    /// Commits `len` bytes at `place`, which is the head's next, before they are filled.
    pub(crate) fn claim(&mut self, place: Place, len: usize) -> Option<&mut [u8]> {
        let end = place.offset().wrapping_add(len as u32 as usize);
        let bytes = self.head.get_mut(place.offset()..end)?;
        self.used = end as u32;
        Some(bytes)
    }

    /// Gives back the last `count` bytes that were claimed, and wipes them.
    pub(crate) fn trim_head(&mut self, count: usize) -> Option<()> {
        let used = (self.used as usize).checked_sub(count)?;
        // INVARIANT: A read that faults may write more than it counts.
        self.head.get_mut(used..self.used as usize)?.fill(0);
        self.used = used as u32;
        Some(())
    }

    /// Returns the head from `place` to its end, if that is where the place lies.
    pub(crate) fn in_head(&mut self, place: Place) -> Option<&mut [u8]> {
        self.head.get_mut(place.0 as usize..)
    }

    /// Returns where the start of a piece of `len` bytes goes. It does not allocate.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, class: Class, len: usize) -> Next {
        let room = HEAD_SIZE.saturating_sub(self.used as usize);
        if len <= room {
            return Next::At(self.head_next(), room as u32);
        }
        match *self.next.of(class) {
            Next::At(_, room) if (room as usize) < len.min(WORD) => Next::New,
            next => next,
        }
    }

    /// Gives `class` a new buffer. Large pieces and large scopes get large ones, if they can.
    #[inline(never)]
    pub(crate) fn grow(&mut self, budget: &mut Budget<P>, class: Class, len: usize) -> Result {
        let least = budget.config.get(Param::DataBuffer).clamp(WORD, MAX_BUFFER);
        let in_step = (budget.copies / 2).min(least.wrapping_mul(8));
        let best = len.max(in_step).clamp(least, MAX_BUFFER);
        let mut add = |size: usize| {
            let size = size.checked_next_power_of_two().unwrap_or(size);
            let place = self.add(budget, class, Purpose::Copies, size)?;
            Ok(Next::At(place, size as u32))
        };
        let added = match add(best) {
            Err(_) if best > least => add(least),
            added => added,
        };
        added.map(|next| *self.next.of(class) = next)
    }

    /// Sends no more pieces of `class` to buffers in this scope.
    pub(crate) fn deny(&mut self, class: Class, why: Error) {
        *self.next.of(class) = Next::Denied(why);
    }

    /// Adds a buffer, whose size is a power of two.
    pub(crate) fn add(
        &mut self,
        budget: &mut Budget<P>,
        class: Class,
        purpose: Purpose,
        size: usize,
    ) -> Result<Place> {
        self.buffers.reserve(budget, class)?;
        let buffer = budget.spend(class, purpose, size, |need| P::buffer(need, size))?;
        Ok(Place::start_of(self.buffers.push(buffer)?.wrapping_add(1)))
    }

    #[inline(always)]
    fn buffer(&mut self, place: Place) -> Option<&mut P::Buffer> {
        self.buffers.get_mut(place.buffer().wrapping_sub(1))
    }

    /// Returns the `len` bytes at `place`, to be filled. The caller wipes what it does not commit.
    #[inline(always)]
    pub(crate) fn space(&mut self, place: Place, len: usize) -> Option<&mut [u8]> {
        let end = place.offset().wrapping_add(len);
        if place.buffer() == HEAD {
            return self.head.get_mut(place.offset()..end);
        }
        let buffer = self.buffer(place)?;
        if buffer.len() < end {
            // Scans read ahead of what they commit, so make room for several.
            P::append_zeros(buffer, (end | (4 * LINE - 1)).wrapping_sub(buffer.len()));
        }
        buffer.get_mut(place.offset()..end)
    }

    /// Reads the `len` user bytes at `addr` into their [`space`](Self::space).
    ///
    /// Returns that, and how many arrived. At the end of a buffer they are not zeroed first.
    #[inline(always)]
    pub(crate) fn read(
        &mut self,
        place: Place,
        len: usize,
        user: P::User<'_>,
        addr: u64,
    ) -> Option<(&mut [u8], usize)> {
        if let Some(buffer) = self.buffer(place).filter(|b| b.len() == place.offset()) {
            let arrived = P::append(user, addr, len, buffer);
            return Some((self.bytes_mut(place, len)?, arrived));
        }
        let space = self.space(place, len)?;
        let arrived = P::read(user, addr, space);
        Some((space, arrived))
    }

    /// Returns whether `place` is where `class` or the head will put their next `len` bytes.
    pub(crate) fn is_next(&mut self, class: Class, place: Place, len: usize) -> bool {
        match *self.next.of(class) {
            Next::At(next, room) if next == place => len <= room as usize,
            _ => place == self.head_next() && len <= HEAD_SIZE.saturating_sub(self.used as usize),
        }
    }

    /// Keeps `len` bytes at `place`, which has been [reserved](Self::reserve).
    #[inline(always)]
    pub(crate) fn commit(&mut self, class: Class, place: Place, len: usize) {
        // INVARIANT: The mark moves past the bytes before an extent is made of them.
        if place.buffer() == HEAD {
            self.used = place.plus(len).offset() as u32;
        } else if let Next::At(next, room) = self.next.of(class) {
            (*next, *room) = (place.plus(len), room.wrapping_sub(len as u32));
        }
    }

    /// Takes back `len` committed zeros at `place`, if nothing has been committed after them.
    pub(crate) fn give_back(&mut self, place: Place, len: usize) {
        if place.plus(len) == self.head_next() {
            self.used = place.offset() as u32;
        }
        for next in &mut self.next.0 {
            match next {
                Next::At(at, room) if *at == place.plus(len) => {
                    (*at, *room) = (place, room.wrapping_add(len as u32))
                }
                _ => {}
            }
        }
    }

    /// Returns the `len` bytes at `place`, if the region has them.
    #[inline(always)]
    pub(crate) fn bytes(&self, place: Place, len: usize) -> Option<&[u8]> {
        let buffer: &[u8] = match place.buffer() {
            HEAD => &self.head,
            number => self.buffers.get(number.wrapping_sub(1))?,
        };
        buffer.get(place.offset()..)?.get(..len)
    }

    /// Like [`bytes`](Self::bytes), to change them.
    #[inline(always)]
    pub(crate) fn bytes_mut(&mut self, place: Place, len: usize) -> Option<&mut [u8]> {
        let buffer: &mut [u8] = match place.buffer() {
            HEAD => &mut self.head,
            _ => self.buffer(place)?,
        };
        buffer.get_mut(place.offset()..)?.get_mut(..len)
    }
}
