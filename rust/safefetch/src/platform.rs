// SPDX-License-Identifier: GPL-2.0

//! What the cache needs from its surroundings.
//!
//! The caller's buffer is reached through a trait, not a slice, because it can be a page that user
//! space has mapped and is writing to.

use crate::Class;
use core::ops::{Deref, DerefMut};

/// Where an allocation comes from. User-controlled bytes are kept apart from metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Cached bytes.
    Data,
    /// Tree nodes, buffer tables and scratch space.
    Meta,
}

/// The memory behind a cache.
pub trait Platform {
    /// An owned array, freed when dropped.
    type Block<T>: DerefMut<Target = [T]>;

    /// A reference to a page, given up when dropped.
    type Pin: Pin;

    /// What a range remembers of the fetch that recorded it. Only equal tags coalesce.
    type Tag: Copy + Eq;

    /// The tag of unused index entries.
    const NO_TAG: Self::Tag;

    /// Allocates `len` elements, each made by `init`, for data of the given class.
    ///
    /// `init` must be called once for each element, in order, and not at all on failure: it may
    /// move values out of an older block.
    fn allocate<T>(
        &self,
        pool: Pool,
        class: Class,
        len: usize,
        init: impl FnMut() -> T,
    ) -> Option<Self::Block<T>>;
}

/// A page of kernel memory that does not change while it is held.
pub trait Pin: Deref<Target = [u8]> {
    /// Returns the identity and the size of the allocation that this pin keeps alive.
    fn backing(&self) -> (usize, usize);
}

/// The two ends of a fetch: user memory, and the caller's buffer.
pub trait Transfer<P: Platform> {
    /// Reads live user memory at `addr`, and returns how many bytes came before the first fault.
    fn read(&mut self, addr: u64, into: &mut [u8]) -> usize;

    /// Puts `bytes` at `offset` in the caller's buffer.
    fn deliver(&mut self, offset: usize, bytes: &[u8]);

    /// Like [`read`](Self::read), but straight to `offset` in the caller's buffer.
    fn stream(&mut self, addr: u64, offset: usize, len: usize) -> usize;

    /// Takes a reference to the caller's buffer, if it is a page that will not change once filled.
    fn pin(&mut self) -> Option<P::Pin>;

    /// Notes that `bytes`, at `addr`, were replayed from a range that has `tag`.
    fn replayed(&mut self, _addr: u64, _bytes: &[u8], _tag: P::Tag) {}
}

/// The kernel's copy of what it has written to user memory.
pub trait Source {
    /// Fills `into` with the bytes from `offset` on.
    fn copy(&self, offset: usize, into: &mut [u8]);
}
