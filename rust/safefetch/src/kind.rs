// SPDX-License-Identifier: GPL-2.0

//! The kinds of fetch, the classes of data that they make, and where a scan ends.

use crate::{
    limits::{PAGE_SIZE, SCAN_STEP},
    span::rest_of_page,
};

/// A kind of data with a budget of its own, so that one kind cannot crowd out another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Strings, zero checks, iovec arrays and other fetches under a page.
    Control,
    /// Other fetches of a page or more.
    Bulk,
    /// Iterator data.
    Iter,
}

/// One value for each [`Class`], in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerClass<T>(pub [T; 3]);

impl<T> PerClass<T> {
    /// Returns the value for `class`.
    pub fn of(&mut self, class: Class) -> &mut T {
        let [control, bulk, iter] = &mut self.0;
        match class {
            Class::Control => control,
            Class::Bulk => bulk,
            Class::Iter => iter,
        }
    }
}

/// What is being fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Plain bytes, classed by their length.
    Copy,
    /// Plain bytes that are control data at any length.
    Control,
    /// Iterator data that starts a segment.
    Iter,
    /// Iterator data that goes on with one.
    IterRest,
    /// A scan up to and including the first NUL.
    String,
    /// A scan up to and including the first byte that is not zero.
    Zeros,
}

impl Kind {
    /// Returns the class whose budget pays for a fetch of `len` bytes.
    pub fn class(self, len: usize) -> Class {
        match self {
            Self::Iter | Self::IterRest => Class::Iter,
            Self::Copy if len >= PAGE_SIZE => Class::Bulk,
            _ => Class::Control,
        }
    }

    pub(crate) fn is_scan(self) -> bool {
        matches!(self, Self::String | Self::Zeros)
    }

    /// Returns how much of a gap at `addr` to read in one go, `done` bytes into a fetch.
    ///
    /// A scan reads ahead of where it will end. It does so by a constant factor, and never into a
    /// page that it may not need, where a fault would show.
    #[inline(always)]
    pub(crate) fn step(self, addr: u64, gap: usize, done: usize) -> usize {
        match self.is_scan() {
            true => gap
                .min(rest_of_page(addr as usize))
                .min(done.max(SCAN_STEP)),
            false => gap,
        }
    }

    /// If a scan ends within `bytes`, returns them up to and including the byte that ends it.
    #[inline(always)]
    pub(crate) fn ending(self, bytes: &[u8]) -> Option<&[u8]> {
        const ONES: u64 = u64::from_le_bytes([0x01; 8]);
        const HIGHS: u64 = u64::from_le_bytes([0x80; 8]);

        match self {
            Self::String => scan(bytes, |word| word.wrapping_sub(ONES) & !word & HIGHS, 0xff),
            Self::Zeros => scan(bytes, |word| word, 0),
            _ => None,
        }
    }
}

/// Cuts `bytes` after the first one in which `marks`, given a little-endian word, sets a bit.
///
/// `marks` must not mark the byte `filler`.
#[inline(always)]
fn scan(bytes: &[u8], marks: impl Fn(u64) -> u64, filler: u8) -> Option<&[u8]> {
    let mut rest = bytes;
    let marked = loop {
        let Some((word, tail)) = rest.split_first_chunk() else {
            let filled = u64::from_le_bytes([filler; 8]);
            break marks(rest.iter().rfold(filled, |w, &b| (w << 8) | u64::from(b)));
        };
        let marked = marks(u64::from_le_bytes(*word));
        if marked != 0 {
            break marked;
        }
        rest = tail;
    };
    if marked == 0 {
        return None;
    }
    let passed = bytes.len().wrapping_sub(rest.len());
    bytes.get(..=passed.wrapping_add(marked.trailing_zeros() as usize / 8))
}
