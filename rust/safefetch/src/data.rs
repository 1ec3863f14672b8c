// SPDX-License-Identifier: GPL-2.0

//! The data region: a bump allocator for cached bytes.

use crate::{
    heap::Heap,
    range::{Place, Range},
    table::Table,
    Class, Error, Platform, Pool, Result, MAX_BUFFER,
};

/// The size of the head buffer. With the linear index, a cache then fits in one page.
pub const HEAD_SIZE: usize = 2048;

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

/// The head buffer, which outlives the scope, and the buffers added to it, which do not.
///
/// A piece goes to the head if it fits there whole. Otherwise it goes to the newest buffer and is
/// split where that ends, so no other buffer is ever left with a word to spare.
///
/// # Invariants
///
/// Every range lies before `head_used`, `peek_used` or `next` if it is in their buffer.
pub(crate) struct Data<P: Platform> {
    head_used: u16,
    peek_used: u16,
    peek: Option<P::Block<u8>>,
    /// The first free byte of the newest owned buffer, if one has been added.
    next: Option<Place>,
    buffers: Table<P, Buffer<P>>,
    head: [u8; HEAD_SIZE],
}

impl<P: Platform> Data<P> {
    pub(crate) const fn new() -> Self {
        Self {
            head_used: 0,
            peek_used: 0,
            peek: None,
            next: None,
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
        self.next = None;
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

    /// Returns whether `place` is the first free byte of a buffer that is being filled.
    #[inline]
    pub(crate) fn is_next(&self, place: Place) -> bool {
        place == self.head_next() || Some(place) == self.next
    }

    /// Returns a place with room for the start of a piece of `len` bytes.
    #[inline]
    pub(crate) fn reserve(
        &mut self,
        heap: &mut Heap<P>,
        class: Class,
        len: usize,
    ) -> Result<Place> {
        #[cfg(feature = "ablations")]
        if heap.limits.per_range {
            return match self.next {
                Some(next) if next.offset == 0 => Ok(next),
                _ => self.grow(heap, class, len),
            };
        }
        if len <= HEAD_SIZE.saturating_sub(self.head_used.into()) {
            return Ok(self.head_next());
        }
        if let Some(next) = self.next {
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
        self.next = Some(place);
        Ok(place)
    }

    /// Keeps `len` bytes at `place`, which must be the first free byte of its buffer.
    #[inline]
    pub(crate) fn commit(&mut self, place: Place, len: usize) {
        // INVARIANT: The mark moves past the bytes before a range is made of them.
        match place.buffer {
            HEAD => self.head_used = place.plus(len).offset,
            PEEK => self.peek_used = place.plus(len).offset,
            _ => self.next = Some(place.plus(len)),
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

    /// Returns the next `len` free bytes of the head, and the mark to move past those that are kept.
    #[inline(always)]
    pub(crate) fn head_space(&mut self, len: usize) -> Option<(&mut [u8], &mut u16)> {
        let space = self.head.get_mut(self.head_used.into()..)?.get_mut(..len)?;
        Some((space, &mut self.head_used))
    }

    /// Like [`tail_mut`](Self::tail_mut), for a place that is known to be in the head.
    #[inline(always)]
    pub(crate) fn head_mut(&mut self, place: Place) -> Option<&mut [u8]> {
        self.head.get_mut(place.offset.into()..)
    }

    /// Returns the bytes from `place` to the end of its buffer, unless that is pinned.
    #[inline]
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
            && [self.next, self.peek_next()]
                .into_iter()
                .flatten()
                .all(before)
    }
}
