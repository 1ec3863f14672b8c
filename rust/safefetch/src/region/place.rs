// SPDX-License-Identifier: GPL-2.0

//! The name of a piece of storage.

/// A buffer's number and an offset within it, as one word below 2<sup>62</sup>.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place(pub(crate) u64);

impl Place {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) fn start_of(buffer: usize) -> Self {
        Self((buffer as u64) << u32::BITS)
    }

    pub(crate) fn buffer(self) -> usize {
        (self.0 >> u32::BITS) as usize
    }

    pub(crate) fn offset(self) -> usize {
        self.0 as u32 as usize
    }

    /// Returns the place `count` elements further on, which must be within the buffer or its end.
    pub(crate) fn plus(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count as u64))
    }
}
