// SPDX-License-Identifier: GPL-2.0

//! The metadata region: a bump allocator for the nodes of the index.

use super::{place::Place, table::Table};
use crate::{budget::Budget, prelude::*};
use core::mem::size_of;

/// Values of one type, which are named by [`Place`] and freed together.
///
/// # Invariants
///
/// `next` is the first unused value, or is just past the end of the newest buffer.
pub(crate) struct Arena<P: Platform, T> {
    buffers: Table<P, P::Boxed<[T]>, 1>,
    next: Place,
}

impl<P: Platform, T: Copy> Arena<P, T> {
    pub(crate) const EMPTY: Self = Self {
        buffers: Table::EMPTY,
        next: Place::ZERO,
    };

    pub(crate) fn get(&self, place: Place) -> Option<&T> {
        self.buffers.get(place.buffer())?.get(place.offset())
    }

    pub(crate) fn get_mut(&mut self, place: Place) -> Option<&mut T> {
        let buffer = self.buffers.get_mut(place.buffer())?;
        buffer.get_mut(place.offset())
    }

    /// Returns the place of an unused value, which equals `blank`.
    pub(crate) fn allocate(
        &mut self,
        budget: &mut Budget<P>,
        class: Class,
        blank: impl FnMut() -> T,
    ) -> Result<Place> {
        if self.get(self.next).is_none() {
            self.buffers.reserve(budget, class)?;
            let size = budget.config.get(Param::MetaBuffer).min(MAX_BUFFER);
            let len = size.checked_div(size_of::<T>()).unwrap_or(0).max(1);
            let buffer = budget.array(class, len, blank)?;
            self.next = Place::start_of(self.buffers.push(buffer)?);
        }
        let place = self.next;
        self.next = place.plus(1);
        Ok(place)
    }
}
