// SPDX-License-Identifier: GPL-2.0

//! What an operation reports to its caller.

use core::ops::{BitOr, BitOrAssign};

/// A set of things that happened. A plain miss, which is the common case, has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Events(u32);

impl Events {
    /// Nothing of note.
    pub const NONE: Self = Self(0);
    /// Every byte was replayed.
    pub const HIT: Self = Self(1 << 0);
    /// Some bytes were replayed and some read.
    pub const PARTIAL_HIT: Self = Self(1 << 1);
    /// The index became a tree.
    pub const CONVERTED: Self = Self(1 << 2);
    /// Iterator data was copied into the cache.
    pub const COPIED: Self = Self(1 << 3);
    /// Iterator data was recorded by pinning its destination.
    pub const PINNED: Self = Self(1 << 4);
    /// A write changed cached bytes.
    pub const WROTE: Self = Self(1 << 5);
    /// A write ended a pin, whose bytes are no longer cached.
    pub const PIN_ENDED: Self = Self(1 << 6);
    /// Bytes went unrecorded at the caller's request.
    pub const ONCE: Self = Self(1 << 7);
    /// Bytes went unrecorded because their budget was spent.
    pub const STREAMED_BUDGET: Self = Self(1 << 8);
    /// Bytes went unrecorded for lack of memory.
    pub const STREAMED_NOMEM: Self = Self(1 << 9);
    /// The scope was refused because the control budget was spent.
    pub const REFUSED_CONTROL: Self = Self(1 << 10);
    /// The scope was refused because the bulk budget was spent.
    pub const REFUSED_BULK: Self = Self(1 << 11);
    /// The scope was refused because the iterator budget was spent.
    pub const REFUSED_ITER: Self = Self(1 << 12);
    /// The scope was refused for lack of memory.
    pub const REFUSED_NOMEM: Self = Self(1 << 13);
    /// A fetch failed because the scope had been refused before.
    pub const REFUSED_AGAIN: Self = Self(1 << 14);
    /// An invariant does not hold. The scope is refused.
    pub const BROKEN: Self = Self(1 << 15);
    /// The cache has begun to hold more than its heads, and should be released with the scope.
    pub const SPILLED: Self = Self(1 << 16);
    /// A scan found the byte that ends it. That byte is the last one done.
    pub const FOUND: Self = Self(1 << 17);
    /// A peek delivered bytes that the call may not go on to see.
    pub const UNTIED: Self = Self(1 << 18);

    /// Returns the set as a bit mask.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Returns whether any of `events` is in the set.
    #[inline]
    pub const fn any(self, events: Self) -> bool {
        self.0 & events.0 != 0
    }
}

impl BitOr for Events {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Events {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The result of a fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The number of bytes delivered. Short after a fault, a refusal or the end of a scan.
    pub done: usize,
    /// What happened on the way.
    pub events: Events,
}
