// SPDX-License-Identifier: GPL-2.0

//! The region allocator: bump allocation that is undone all at once, when the scope ends.
//!
//! A [`Region`] holds cached bytes, and an [`Arena`] the nodes of the index. Both name their storage
//! by [`Place`], never by pointer.

mod arena;
mod table;

pub(crate) use arena::Arena;

use crate::{
    budget::{Budget, Purpose},
    snapshot::Snapshot,
    Buffer, Class, Destination, Error, PerClass, Platform, Result, MAX_BUFFER, PAGE_SIZE,
};
use core::{mem::take, num::NonZeroUsize};
use table::Table;

/// The size of the head. With the linear index, a workspace then fits in one page.
pub const HEAD_SIZE: usize = 1728;

/// How much of the head is wiped at a time. A fixed size is a few stores, and a variable one a call.
const LINE: usize = 64;
const _: () = assert!(HEAD_SIZE % LINE == 0);

/// The number of the head. Buffer `n + 1` is entry `n` of the table.
const HEAD: usize = 0;

/// Pieces up to this size are never split, so that a word is read in one access.
const WORD: usize = 8;

/// A buffer's number and an offset within it, as one word below 2<sup>62</sup>.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(pub(crate) u64);

impl Place {
    pub(crate) const ZERO: Self = Self(0);

    #[inline(always)]
    fn start_of(buffer: usize) -> Self {
        Self((buffer as u64) << u32::BITS)
    }

    #[inline(always)]
    pub(crate) fn buffer(self) -> usize {
        (self.0 >> u32::BITS) as usize
    }

    #[inline(always)]
    pub(crate) fn offset(self) -> usize {
        self.0 as u32 as usize
    }

    /// Returns the place `count` elements further on, which must be within the buffer or its end.
    #[inline(always)]
    pub(crate) fn plus(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count as u64))
    }
}

enum Storage<P: Platform> {
    Owned(P::Buffer),
    Pinned(P::PinnedPage),
    Frozen(P::Boxed<Snapshot<P>>),
}

/// Where the next piece of one class goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    /// To a buffer that has yet to be allocated.
    New,
    /// To this place, which has room for this many bytes.
    At(Place, u16),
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
/// - The head has no user byte beyond both `used` and `soiled`. The quick path leaves `soiled` at zero.
#[repr(C)]
pub(crate) struct Region<P: Platform> {
    used: u32,
    soiled: u32,
    head: [u8; HEAD_SIZE],
    next: PerClass<Next>,
    /// The identity of the allocation behind the newest pin.
    last_backing: Option<NonZeroUsize>,
    buffers: Table<P, Storage<P>, 4>,
}

impl<P: Platform> Region<P> {
    pub(crate) const fn new() -> Self {
        Self {
            used: 0,
            soiled: 0,
            head: [0; HEAD_SIZE],
            next: PerClass::all(Next::New),
            last_backing: None,
            buffers: Table::new(),
        }
    }

    /// Empties a head that only the quick path has used, and overwrites what it held.
    #[inline(always)]
    pub(crate) fn wipe_head(&mut self, with: u8) {
        let mut left = take(&mut self.used) as usize;
        if left <= LINE / 2 {
            return self.head.iter_mut().take(LINE / 2).for_each(|b| *b = with);
        }
        for line in self.head.chunks_exact_mut(LINE) {
            line.fill(with);
            // This keeps the loop from becoming a call of `memset`, which is slow to start.
            left = P::hide(left as u64) as usize;
            if left <= LINE {
                break;
            }
            left = left.wrapping_sub(LINE);
        }
    }

    /// Wipes the head, and forgets which classes have been denied a buffer.
    #[inline(always)]
    pub(crate) fn release(&mut self, wipe_with: u8) {
        self.used = self.used.max(take(&mut self.soiled));
        self.wipe_head(wipe_with);
        self.next = PerClass::all(Next::New);
    }

    /// Frees all but the head, after a [`release`](Self::release).
    pub(crate) fn free_buffers(&mut self) {
        self.last_backing = None;
        self.buffers.clear();
    }

    /// Returns the first free byte of the head.
    #[inline(always)]
    pub(crate) fn head_next(&self) -> Place {
        Place(self.used.into())
    }

    /// Commits the first `len` bytes of a head that has been wiped, before they are filled.
    #[inline(always)]
    pub(crate) fn claim_first(&mut self, len: usize) -> Option<&mut [u8]> {
        let bytes = self.head.get_mut(..len)?;
        self.used = len as u32;
        Some(bytes)
    }

    /// Commits the next `len` bytes of the head, before they are filled.
    #[inline(always)]
    pub(crate) fn claim(&mut self, len: u32) -> Option<&mut [u8]> {
        let end = (self.used as usize).wrapping_add(len as usize);
        let bytes = self.head.get_mut(self.used as usize..end)?;
        self.used = end as u32;
        Some(bytes)
    }

    /// Reads at most `most` bytes of the string at `addr` to `to` and the head's next `place`, and commits them.
    ///
    /// Also returns how many would have arrived but for a NUL or a fault. They must lie in one page.
    #[inline(always)]
    pub(crate) fn read_string(
        &mut self,
        to: &mut P::Destination<'_>,
        place: Place,
        addr: u64,
        most: usize,
    ) -> Option<(&[u8], usize)> {
        let spare = self.head.get_mut(place.0 as usize..)?;
        let len = most.min(spare.len()) & !(WORD - 1);
        let space = spare.get_mut(..len).filter(|_| len != 0)?;
        let arrived = to.read_string(addr, space)?.min(len);
        self.used = place.plus(arrived).0 as u32;
        Some((space.get(..arrived)?, len))
    }

    /// Gives back the last `count` bytes that were claimed.
    pub(crate) fn trim_head(&mut self, count: usize) -> Option<()> {
        let used = (self.used as usize).checked_sub(count)?;
        // INVARIANT: A read that faults may write more than it counts.
        self.head.get_mut(used..self.used as usize)?.fill(0);
        self.used = used as u32;
        Some(())
    }

    /// Returns the `len` bytes at `place`, if that is in the head.
    #[inline(always)]
    pub(crate) fn in_head(&mut self, place: Place, len: usize) -> Option<&mut [u8]> {
        let start = place.0 as usize;
        self.head.get_mut(start..start.checked_add(len)?)
    }

    /// Returns a place for the whole of a piece of `len` bytes, if that needs no new buffer.
    #[inline(always)]
    pub(crate) fn room(&mut self, class: Class, len: usize) -> Option<Place> {
        if len <= HEAD_SIZE.saturating_sub(self.used as usize) {
            return Some(self.head_next());
        }
        match *self.next.of(class) {
            Next::At(place, room) if len <= room.into() => Some(place),
            _ => None,
        }
    }

    /// Returns a place for the start of a piece of `len` bytes, and how many of them fit there.
    #[inline(always)]
    pub(crate) fn reserve(
        &mut self,
        budget: &mut Budget<P>,
        class: Class,
        len: usize,
    ) -> Result<(Place, usize)> {
        if len <= budget.limits.head.saturating_sub(self.used as usize) {
            return Ok((self.head_next(), len));
        }
        match *self.next.of(class) {
            Next::At(place, room) if usize::from(room) >= len.min(WORD) => {
                Ok((place, len.min(room.into())))
            }
            Next::Denied(error) => Err(error),
            Next::At(..) | Next::New => self.grow(budget, class, len),
        }
    }

    /// Gives `class` a new buffer. Large pieces and large scopes get large ones, if they can.
    #[inline(never)]
    fn grow(&mut self, budget: &mut Budget<P>, class: Class, len: usize) -> Result<(Place, usize)> {
        let least = budget.limits.data_buffer.clamp(WORD, MAX_BUFFER);
        let in_step = (budget.copies() / 2).min(least.wrapping_mul(8));
        let best = len.max(in_step).clamp(least, MAX_BUFFER);
        let mut add = |size: usize| {
            let size = size.checked_next_power_of_two().unwrap_or(size);
            Ok((self.add(budget, class, Purpose::Copies, size)?, size))
        };
        let added = match add(best) {
            Err(_) if best > least => add(least),
            added => added,
        };
        *self.next.of(class) = match added {
            Ok((place, size)) => Next::At(place, size as u16),
            Err(error) => Next::Denied(error),
        };
        added.map(|(place, size)| (place, len.min(size)))
    }

    /// Adds a buffer of a page, which the caller manages.
    pub(crate) fn add_window(&mut self, budget: &mut Budget<P>, class: Class) -> Result<Place> {
        self.add(budget, class, Purpose::Bookkeeping, PAGE_SIZE)
    }

    fn add(
        &mut self,
        budget: &mut Budget<P>,
        class: Class,
        purpose: Purpose,
        size: usize,
    ) -> Result<Place> {
        self.buffers.reserve(budget, class)?;
        let buffer = budget.spend(class, purpose, size, |need| P::buffer(need, size))?;
        self.push(Storage::Owned(buffer))
    }

    /// Returns whether iterator data can still be kept whole.
    #[inline]
    pub(crate) fn takes_pins(&self) -> bool {
        !matches!(self.next.iter, Next::Denied(_))
    }

    /// Makes sure that the next [`add_pin`](Self::add_pin), of a page of `backing`, succeeds.
    ///
    /// A pin keeps its whole allocation alive, and the pages of one come in a row.
    pub(crate) fn reserve_pin(
        &mut self,
        budget: &mut Budget<P>,
        backing: usize,
        size: usize,
    ) -> Result {
        self.buffers.reserve(budget, Class::Iter)?;
        let backing = NonZeroUsize::new(backing);
        if backing.is_none() || self.last_backing != backing {
            budget.spend(Class::Iter, Purpose::Copies, size, |_| Some(()))?;
            self.last_backing = backing;
        }
        Ok(())
    }

    /// Adds a pinned page as a buffer that is already full.
    pub(crate) fn add_pin(&mut self, page: P::PinnedPage) -> Result<Place> {
        self.push(Storage::Pinned(page))
    }

    /// Makes sure that the next [`add_frozen`](Self::add_frozen) succeeds.
    pub(crate) fn reserve_buffer(&mut self, budget: &mut Budget<P>, class: Class) -> Result {
        self.buffers.reserve(budget, class)
    }

    /// Adds a snapshot as a buffer that is already full.
    pub(crate) fn add_frozen(&mut self, snapshot: P::Boxed<Snapshot<P>>) -> Result<Place> {
        self.push(Storage::Frozen(snapshot))
    }

    /// Returns the snapshot in which `place` lies, if it does.
    #[inline(always)]
    pub(crate) fn frozen(&mut self, place: Place) -> Option<&mut Snapshot<P>> {
        match self.buffers.get_mut(place.buffer().wrapping_sub(1))? {
            Storage::Frozen(snapshot) => Some(snapshot),
            _ => None,
        }
    }

    fn push(&mut self, storage: Storage<P>) -> Result<Place> {
        let index = self.buffers.push(storage)?;
        Ok(Place::start_of(index.wrapping_add(1)))
    }

    /// Reads `len` user bytes at `addr` into `place`, and returns those that arrived.
    #[inline(always)]
    pub(crate) fn read(&mut self, place: Place, addr: u64, len: usize) -> Option<&[u8]> {
        if place.buffer() != HEAD && self.owned(place)?.len() == place.offset() {
            let buffer = self.owned(place)?;
            let arrived = buffer.append_user(addr, len)?;
            return buffer.get(place.offset()..)?.get(..arrived);
        }
        let space = self.space(place, len)?;
        let arrived = P::read(addr, space);
        space.get(..arrived)
    }

    /// Returns the `len` bytes at `place`, to be filled.
    #[inline(always)]
    pub(crate) fn space(&mut self, place: Place, len: usize) -> Option<&mut [u8]> {
        let offset = place.offset();
        let end = offset.wrapping_add(len);
        if place.buffer() == HEAD {
            // INVARIANT: Not all that is filled will be committed.
            self.soiled = self.soiled.max(end.min(HEAD_SIZE) as u32);
            return self.head.get_mut(offset..end);
        }
        let buffer = self.owned(place)?;
        // Scans read ahead of what they commit, so zero enough for several.
        buffer.grow(end | (4 * LINE - 1));
        buffer.get_mut(offset..end)
    }

    /// Puts `bytes` at `place`.
    pub(crate) fn put(&mut self, place: Place, bytes: &[u8]) -> Option<()> {
        (self.space(place, bytes.len())).map(|space| P::copy(space, bytes))
    }

    /// Returns whether `place` is where `class` or the head will put their next `len` bytes.
    #[inline]
    pub(crate) fn is_next(&mut self, class: Class, place: Place, len: usize) -> bool {
        match *self.next.of(class) {
            Next::At(next, room) if next == place => len <= room.into(),
            _ => place == self.head_next() && len <= HEAD_SIZE.saturating_sub(self.used as usize),
        }
    }

    /// Keeps `len` bytes at `place`. Nothing needs to be done for a window, a pin or a snapshot.
    #[inline(always)]
    pub(crate) fn commit(&mut self, class: Class, place: Place, len: usize) {
        // INVARIANT: The mark moves past the bytes before an extent is made of them.
        match self.next.of(class) {
            Next::At(next, room) if *next == place => {
                (*next, *room) = (place.plus(len), room.wrapping_sub(len as u16));
            }
            _ if place.buffer() == HEAD => self.used = place.plus(len).offset() as u32,
            _ => {}
        }
    }

    #[inline(always)]
    fn owned(&mut self, place: Place) -> Option<&mut P::Buffer> {
        match self.buffers.get_mut(place.buffer().wrapping_sub(1))? {
            Storage::Owned(buffer) => Some(buffer),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is_pinned(&self, place: Place) -> bool {
        let storage = self.buffers.get(place.buffer().wrapping_sub(1));
        matches!(storage, Some(Storage::Pinned(_)))
    }

    /// Returns the `len` bytes at `place`, or of a snapshot what [`Snapshot::leading`] does.
    #[inline(always)]
    pub(crate) fn leading(&mut self, place: Place, len: usize) -> Result<&[u8]> {
        if cfg!(feature = "snapshot") && self.frozen(place).is_some() {
            let snapshot = self.frozen(place).ok_or(Error::Broken)?;
            return snapshot.leading(place.offset(), len);
        }
        self.bytes(place, len).ok_or(Error::Broken)
    }

    /// Returns the `len` bytes at `place`, unless they are frozen.
    #[inline(always)]
    pub(crate) fn bytes(&self, place: Place, len: usize) -> Option<&[u8]> {
        let buffer: &[u8] = match place.buffer() {
            HEAD => &self.head,
            number => match self.buffers.get(number.wrapping_sub(1))? {
                Storage::Owned(buffer) => buffer,
                Storage::Pinned(page) => page,
                Storage::Frozen(_) => return None,
            },
        };
        buffer.get(place.offset()..)?.get(..len)
    }

    /// Like [`bytes`](Self::bytes), unless they are pinned.
    #[inline(always)]
    pub(crate) fn bytes_mut(&mut self, place: Place, len: usize) -> Option<&mut [u8]> {
        let buffer: &mut [u8] = match place.buffer() {
            HEAD => &mut self.head,
            _ => self.owned(place)?,
        };
        buffer.get_mut(place.offset()..)?.get_mut(..len)
    }

    /// Returns whether the `len` bytes at `place` have been committed.
    #[cfg(feature = "testing")]
    pub(crate) fn holds(&self, place: Place, len: usize) -> bool {
        let end = place.plus(len);
        let before = |next: Place| next.buffer() != end.buffer() || end.0 <= next.0;
        let mut classes = [self.next.control, self.next.bulk, self.next.iter].into_iter();
        let storage = self.buffers.get(place.buffer().wrapping_sub(1));
        (self.bytes(place, len).is_some() || matches!(storage, Some(Storage::Frozen(_))))
            && before(self.head_next())
            && classes.all(|next| !matches!(next, Next::At(next, _) if !before(next)))
    }
}
