// SPDX-License-Identifier: GPL-2.0

//! The list of a region's buffers.

use crate::{heap::Heap, Class, Error, Platform, Pool, Result};

/// The entries in a chunk.
const CHUNK: usize = 32;

type Slots<P, T> = <P as Platform>::Block<Option<T>>;

/// An array that only grows.
///
/// The first `NEAR` entries are part of the value, which is all that most scopes need. The rest have
/// two levels, so that even a full budget needs no large allocation, which could fail on a
/// fragmented machine.
///
/// # Invariants
///
/// Exactly the first `len` entries are `Some`.
pub(crate) struct Table<P: Platform, T, const NEAR: usize> {
    near: [Option<T>; NEAR],
    chunks: Option<Slots<P, Slots<P, T>>>,
    len: u32,
}

impl<P: Platform, T, const NEAR: usize> Table<P, T, NEAR> {
    const UNUSED: Option<T> = None;

    pub(crate) const fn new() -> Self {
        Self {
            near: [Self::UNUSED; NEAR],
            chunks: None,
            len: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        match self.near.get(index as usize) {
            Some(slot) => slot.as_ref(),
            None => self.far(index)?.as_ref(),
        }
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        self.slot(index)?.as_mut()
    }

    #[inline(always)]
    fn far(&self, index: u32) -> Option<&Option<T>> {
        let index = (index as usize).wrapping_sub(NEAR);
        let chunk = self.chunks.as_ref()?.get(index / CHUNK)?;
        chunk.as_ref()?.get(index % CHUNK)
    }

    #[inline(always)]
    fn slot(&mut self, index: u32) -> Option<&mut Option<T>> {
        let Some(index) = (index as usize).checked_sub(NEAR) else {
            return self.near.get_mut(index as usize);
        };
        let chunk = self.chunks.as_mut()?.get_mut(index / CHUNK)?;
        chunk.as_mut()?.get_mut(index % CHUNK)
    }

    /// Makes sure that the next [`push`](Self::push) succeeds.
    pub(crate) fn reserve(&mut self, heap: &mut Heap<P>, class: Class) -> Result {
        if self.slot(self.len).is_some() {
            return Ok(());
        }
        let index = (self.len as usize).wrapping_sub(NEAR) / CHUNK;
        let old = self.chunks.as_deref_mut().unwrap_or_default();
        if index == old.len() {
            let len = index.wrapping_mul(2).max(1);
            let mut old = old.iter_mut();
            let take = || old.next().and_then(Option::take);
            self.chunks = Some(heap.allocate(Pool::Meta, class, len, take)?);
        }
        let chunk = self.chunks.as_mut().and_then(|c| c.get_mut(index));
        *chunk.ok_or(Error::Broken)? = Some(heap.allocate(Pool::Meta, class, CHUNK, || None)?);
        Ok(())
    }

    /// Appends `entry` after a [`reserve`](Self::reserve), and returns its index.
    pub(crate) fn push(&mut self, entry: T) -> Result<u32> {
        let index = self.len;
        // The upper half of the numbers is left for a region's own use.
        let len = index.wrapping_add(1);
        if len > u32::MAX / 2 {
            return Err(Error::Budget);
        }
        *self.slot(index).ok_or(Error::Broken)? = Some(entry);
        // INVARIANT: The first entry that was `None` has been filled.
        self.len = len;
        Ok(index)
    }
}
