// SPDX-License-Identifier: GPL-2.0

//! The list of a region's buffers.

use crate::{budget::Budget, prelude::*};

type Slots<P, T> = <P as Memory>::Boxed<[Option<T>]>;

/// An array that only grows.
///
/// The first `NEAR` entries are part of the value, which is all that most scopes need. The rest
/// have two levels, so that even a full budget needs no large allocation, which could fail on a
/// fragmented machine.
///
/// # Invariants
///
/// Exactly the first `len` entries are `Some`.
pub(crate) struct Table<P: Platform, T, const NEAR: usize> {
    near: [Option<T>; NEAR],
    chunks: Option<Slots<P, Slots<P, T>>>,
    len: usize,
}

impl<P: Platform, T, const NEAR: usize> Table<P, T, NEAR> {
    const UNUSED: Option<T> = None;

    pub(crate) const EMPTY: Self = Self {
        near: [Self::UNUSED; NEAR],
        chunks: None,
        len: 0,
    };

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        let Some(far) = index.checked_sub(NEAR) else {
            return self.near.get(index)?.as_ref();
        };
        let chunk = self.chunks.as_ref()?.get(far / CHUNK)?;
        chunk.as_ref()?.get(far % CHUNK)?.as_ref()
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.slot(index)?.as_mut()
    }

    #[inline(always)]
    fn slot(&mut self, index: usize) -> Option<&mut Option<T>> {
        let Some(far) = index.checked_sub(NEAR) else {
            return self.near.get_mut(index);
        };
        let chunk = self.chunks.as_mut()?.get_mut(far / CHUNK)?;
        chunk.as_mut()?.get_mut(far % CHUNK)
    }

    /// Makes sure that the next [`push`](Self::push) succeeds.
    pub(crate) fn reserve(&mut self, budget: &mut Budget<P>, class: Class) -> Result {
        if self.slot(self.len).is_some() {
            return Ok(());
        }
        let index = self.len.wrapping_sub(NEAR) / CHUNK;
        let old = self.chunks.as_deref_mut().unwrap_or_default();
        if index == old.len() {
            let len = index.wrapping_mul(2).max(1);
            let mut old = old.iter_mut();
            let take = || old.next().and_then(Option::take);
            self.chunks = Some(budget.array(class, len, take)?);
        }
        let chunk = self.chunks.as_mut().and_then(|c| c.get_mut(index));
        *chunk.ok_or(Error::Broken)? = Some(budget.array(class, CHUNK, || None)?);
        Ok(())
    }

    /// Appends `entry` after a [`reserve`](Self::reserve), and returns its index.
    pub(crate) fn push(&mut self, entry: T) -> Result<usize> {
        let index = self.len;
        *self.slot(index).ok_or(Error::Broken)? = Some(entry);
        // INVARIANT: The first entry that was `None` has been filled.
        self.len = index.wrapping_add(1);
        Ok(index)
    }

    /// Drops every entry.
    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        if self.len != 0 || self.chunks.is_some() {
            *self = Self::EMPTY;
        }
    }
}
