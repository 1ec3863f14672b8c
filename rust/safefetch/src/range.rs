// SPDX-License-Identifier: GPL-2.0

//! A cached range of user addresses, and where its bytes are.

use core::hint::black_box;

/// A position in a region: a buffer's number, and an offset within it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) buffer: u32,
    pub(crate) offset: u16,
}

impl Place {
    pub(crate) const ZERO: Self = Self {
        buffer: 0,
        offset: 0,
    };

    /// Returns the place `count` elements further on, which must be within the buffer or its end.
    #[inline]
    pub(crate) fn plus(self, count: usize) -> Self {
        Self {
            offset: self.offset.wrapping_add(count as u16),
            ..self
        }
    }
}

/// User bytes that are stored side by side in one buffer.
///
/// # Invariants
///
/// `start + len` does not overflow, and `offset + len` is at most the size of the buffer.
#[derive(Clone, Copy)]
pub(crate) struct Range<T> {
    pub(crate) start: u64,
    // The fields of a `Place`, unpacked so that `len` can use its padding.
    buffer: u32,
    offset: u16,
    len: u16,
    pub(crate) tag: T,
}

impl<T: Copy + Eq> Range<T> {
    #[inline]
    pub(crate) const fn new(start: u64, len: usize, place: Place, tag: T) -> Self {
        Self {
            start,
            buffer: place.buffer,
            offset: place.offset,
            len: len as u16,
            tag,
        }
    }

    /// Returns an entry that sorts after every range.
    #[inline]
    pub(crate) const fn vacant(tag: T) -> Self {
        Self::new(u64::MAX, 0, Place::ZERO, tag)
    }

    #[inline]
    pub(crate) fn place(&self) -> Place {
        Place {
            buffer: self.buffer,
            offset: self.offset,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len.into()
    }

    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.start.wrapping_add(self.len.into())
    }

    #[inline]
    pub(crate) fn holds(&self, addr: u64) -> bool {
        addr.wrapping_sub(self.start) < self.len.into()
    }

    /// Returns whether bytes at `addr`, stored at `place`, can become part of this range.
    #[inline]
    pub(crate) fn continues(&self, addr: u64, place: Place, tag: T) -> bool {
        self.end() == addr && self.place().plus(self.len()) == place && self.tag == tag
    }

    /// Adds `count` bytes for which [`continues`](Self::continues) holds.
    #[inline]
    pub(crate) fn extend(&mut self, count: usize) {
        // INVARIANT: The bytes were read, and follow this range's own in the same buffer.
        self.len = self.len.wrapping_add(count as u16);
    }

    /// Returns what lies in `addr..end` of `bytes`, which begin with the range's own.
    ///
    /// `addr` must be inside the range.
    #[inline(always)]
    pub(crate) fn part<'a>(
        &self,
        bytes: Option<&'a mut [u8]>,
        addr: u64,
        end: u64,
    ) -> Option<&'a mut [u8]> {
        let last = end.min(self.end()).wrapping_sub(self.start);
        bytes?.get_mut(self.offset_of(addr)..last as usize)
    }

    /// Returns the offset of `addr`, which must be inside the range.
    ///
    /// User space chooses `addr`, and the CPU may get here having guessed that it is inside. So an
    /// offset outside is masked to zero, with no branch. `black_box` keeps the compiler, which has
    /// seen the real check, from dropping the mask.
    #[inline]
    pub(crate) fn offset_of(&self, addr: u64) -> usize {
        let offset = black_box(addr.wrapping_sub(self.start));
        let last = u64::from(self.len).wrapping_sub(1);
        let inside = !((offset | last.wrapping_sub(offset)) as i64) >> 63;
        (offset & black_box(inside) as u64) as usize
    }
}
