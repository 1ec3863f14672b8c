// SPDX-License-Identifier: GPL-2.0

//! The data region: a bump allocator for cached bytes.

use crate::{
    heap::Heap,
    range::{Place, Range},
    table::Table,
    Class, Error, Platform, Pool, Result, MAX_BUFFER,
};

/// The size of the head buffer. With the linear index, a cache then fits in one page.
pub const HEAD_SIZE: usize = 1792;

/// The size of the buffer for peeks: the longest path.
pub const PEEK_ROOM: usize = 4096;

/// The number of the head buffer. Buffer `n + 1` is entry `n` of the table.
const HEAD: u32 = 0;

/// The number of the buffer for peeks, which no table reaches.
const PEEK: u32 = u32::MAX;

/// Pieces up to this size are never split, so that a word is read in one access.
const WORD: usize = 8;

enum Buffer<P: Platform> {
    Owned(P::Block<u8>),
    Pinned(P::Pin),
}

/// Free bytes at the end of what a buffer holds.
pub(crate) struct Space<'a> {
    pub(crate) place: Place,
    pub(crate) bytes: &'a mut [u8],
    mark: &'a mut u16,
}

impl<'a> Space<'a> {
    /// Keeps the first `len` of the bytes, and returns them.
    #[inline(always)]
    pub(crate) fn commit(self, len: usize) -> Option<&'a [u8]> {
        let kept = self.bytes.get(..len)?;
        *self.mark = self.place.plus(len).offset;
        Some(kept)
    }
}

/// The head buffer, which outlives the scope, and the buffers added to it, which do not.
///
/// A piece goes to the head if it fits there whole. Otherwise it goes to the newest buffer of its
/// class and is split where that ends, so no other buffer is ever left with a word to spare.
///
/// # Invariants
///
/// Every range lies before `head_used`, `peek_used` or `next` if it is in their buffer.
pub(crate) struct Data<P: Platform> {
    head_used: u16,
    peek_used: u16,
    peek: Option<P::Block<u8>>,
    /// The first free byte of the newest buffer that each class has paid for.
    next: [Option<Place>; 3],
    buffers: Table<P, Buffer<P>, 4>,
    head: [u8; HEAD_SIZE],
}

impl<P: Platform> Data<P> {
    pub(crate) const fn new() -> Self {
        Self {
            head_used: 0,
            peek_used: 0,
            peek: None,
            next: [None; 3],
            buffers: Table::new(),
            head: [0; HEAD_SIZE],
        }
    }

    /// Empties a region to which no buffer has been added.
    #[inline]
    pub(crate) fn rewind(&mut self) {
        self.head_used = 0;
    }

    /// Empties the region and frees all but the head.
    pub(crate) fn release(&mut self, wipe: Option<u8>) {
        self.rewind();
        self.peek_used = 0;
        self.next = [None; 3];
        self.buffers = Table::new();
        if let Some(byte) = wipe {
            self.head.fill(byte);
            self.peek.as_deref_mut().unwrap_or_default().fill(byte);
        }
    }

    pub(crate) fn has_peek_room(&self) -> bool {
        self.peek.is_some()
    }

    /// Replaces the buffer for peeks of an empty region with one from `platform`, or with none.
    pub(crate) fn hold_peek_room(&mut self, platform: Option<&P>) {
        // As iterator data, since it is better to go without than to wake the OOM killer.
        self.peek = platform.and_then(|p| p.allocate(Pool::Data, Class::Iter, PEEK_ROOM, || 0));
    }

    /// Returns the first free byte of the buffer for peeks, if it has one.
    pub(crate) fn peek_next(&self) -> Option<Place> {
        (usize::from(self.peek_used) < self.peek.as_ref()?.len()).then_some(Place {
            buffer: PEEK,
            offset: self.peek_used,
        })
    }

    /// Returns the first free byte of the head.
    #[inline]
    pub(crate) fn head_next(&self) -> Place {
        Place::ZERO.plus(self.head_used.into())
    }

    #[inline]
    fn next_of(&self, class: Class) -> Option<Place> {
        *self.next.get(class as usize)?
    }

    /// Returns whether `place` is the first free byte of a buffer that is being filled.
    #[inline]
    pub(crate) fn is_next(&self, place: Place) -> bool {
        place == self.head_next() || self.next.contains(&Some(place))
    }

    /// Returns a place with room for the start of a piece of `len` bytes.
    #[inline]
    pub(crate) fn reserve(
        &mut self,
        heap: &mut Heap<P>,
        class: Class,
        len: usize,
    ) -> Result<Place> {
        if heap.limits.per_range() {
            return match self.next_of(class) {
                Some(next) if next.offset == 0 => Ok(next),
                _ => self.grow(heap, class, len),
            };
        }
        if len <= HEAD_SIZE.saturating_sub(self.head_used.into()) {
            return Ok(self.head_next());
        }
        if let Some(next) = self.next_of(class) {
            if self.tail_mut(next).ok_or(Error::Broken)?.len() >= len.min(WORD) {
                return Ok(next);
            }
        }
        self.grow(heap, class, heap.limits.data_buffer)
    }

    #[inline(never)]
    fn grow(&mut self, heap: &mut Heap<P>, class: Class, size: usize) -> Result<Place> {
        self.reserve_buffer(heap, class)?;
        let size = size.clamp(WORD, MAX_BUFFER);
        let block = heap.allocate(Pool::Data, class, size, || 0)?;
        let place = self.push(Buffer::Owned(block))?;
        *self.next.get_mut(class as usize).ok_or(Error::Broken)? = Some(place);
        Ok(place)
    }

    /// Keeps `len` bytes at `place`, which must be the first free byte of its buffer.
    #[inline]
    pub(crate) fn commit(&mut self, place: Place, len: usize) {
        // INVARIANT: The mark moves past the bytes before a range is made of them.
        match place.buffer {
            HEAD => self.head_used = place.plus(len).offset,
            PEEK => self.peek_used = place.plus(len).offset,
            _ => {
                for next in self
                    .next
                    .iter_mut()
                    .flatten()
                    .filter(|next| **next == place)
                {
                    *next = place.plus(len);
                }
            }
        }
    }

    /// Makes sure that the next [`push_pin`](Self::push_pin) succeeds.
    pub(crate) fn reserve_buffer(&mut self, heap: &mut Heap<P>, class: Class) -> Result {
        self.buffers.reserve(heap, class)
    }

    /// Adds a pinned page as a buffer that is already full.
    pub(crate) fn push_pin(&mut self, pin: P::Pin) -> Result<Place> {
        self.push(Buffer::Pinned(pin))
    }

    fn push(&mut self, buffer: Buffer<P>) -> Result<Place> {
        Ok(Place {
            buffer: self.buffers.push(buffer)?.wrapping_add(1),
            offset: 0,
        })
    }

    #[inline]
    pub(crate) fn is_pinned(&self, place: Place) -> bool {
        let buffer = place.buffer.checked_sub(1);
        matches!(
            buffer.and_then(|index| self.buffers.get(index)),
            Some(Buffer::Pinned(_))
        )
    }

    /// Replaces the pinned page at `place` with a copy, which is charged as control data.
    #[cold]
    pub(crate) fn unpin(&mut self, heap: &mut Heap<P>, place: Place) -> Result {
        let buffer = self.buffers.get_mut(place.buffer.wrapping_sub(1));
        let buffer = buffer.ok_or(Error::Broken)?;
        if let Buffer::Pinned(page) = buffer {
            let mut bytes = page.iter().copied();
            let next = || bytes.next().unwrap_or_default();
            *buffer = Buffer::Owned(heap.allocate(Pool::Data, Class::Control, page.len(), next)?);
        }
        Ok(())
    }

    /// Returns the bytes of `range`.
    #[inline]
    pub(crate) fn bytes(&self, range: &Range<P::Tag>) -> Option<&[u8]> {
        let place = range.place();
        let buffer: &[u8] = match place.buffer {
            HEAD => &self.head,
            PEEK => self.peek.as_ref()?,
            number => match self.buffers.get(number.wrapping_sub(1))? {
                Buffer::Owned(block) => block,
                Buffer::Pinned(page) => page,
            },
        };
        buffer.get(place.offset.into()..)?.get(..range.len())
    }

    /// Returns the next `len` free bytes of the head.
    #[inline(always)]
    pub(crate) fn head_space(&mut self, len: usize) -> Option<Space<'_>> {
        Some(Space {
            place: self.head_next(),
            bytes: self.head.get_mut(self.head_used.into()..)?.get_mut(..len)?,
            mark: &mut self.head_used,
        })
    }

    /// Returns `len` free bytes in a row, if there are any without allocating.
    #[inline(always)]
    pub(crate) fn space(&mut self, class: Class, len: usize) -> Option<Space<'_>> {
        if len <= HEAD_SIZE.saturating_sub(self.head_used.into()) {
            return self.head_space(len);
        }
        let next = self.next.get_mut(class as usize)?.as_mut()?;
        let Buffer::Owned(block) = self.buffers.get_mut(next.buffer.wrapping_sub(1))? else {
            return None;
        };
        Some(Space {
            place: *next,
            bytes: block.get_mut(next.offset.into()..)?.get_mut(..len)?,
            mark: &mut next.offset,
        })
    }

    /// Like [`tail_mut`](Self::tail_mut), for a place that is known to be in the head.
    #[inline(always)]
    pub(crate) fn head_mut(&mut self, place: Place) -> Option<&mut [u8]> {
        self.head.get_mut(place.offset.into()..)
    }

    /// Returns the bytes from `place` to the end of its buffer, unless that is pinned.
    #[inline(always)]
    pub(crate) fn tail_mut(&mut self, place: Place) -> Option<&mut [u8]> {
        let buffer: &mut [u8] = match place.buffer {
            HEAD => &mut self.head,
            PEEK => self.peek.as_mut()?,
            number => match self.buffers.get_mut(number.wrapping_sub(1))? {
                Buffer::Owned(block) => block,
                Buffer::Pinned(_) => return None,
            },
        };
        buffer.get_mut(place.offset.into()..)
    }

    /// Returns whether `range` lies in bytes that have been committed.
    #[cfg(feature = "testing")]
    pub(crate) fn holds(&self, range: &Range<P::Tag>) -> bool {
        let end = range.place().plus(range.len());
        let before = |next: Place| next.buffer != end.buffer || end.offset <= next.offset;
        self.bytes(range).is_some()
            && before(self.head_next())
            && self
                .next
                .into_iter()
                .chain([self.peek_next()])
                .flatten()
                .all(before)
    }
}
