// SPDX-License-Identifier: GPL-2.0

//! Allocation within the budgets.

use crate::{Class, Error, Limits, Platform, Pool, Result};
use core::mem::size_of;

/// The platform's memory, and what the scope has taken of it.
///
/// Budgets count what is allocated, not what is recorded, so they bound real memory and the head
/// buffers need no accounting. Nothing is refunded before the scope closes.
///
/// # Invariants
///
/// No class has spent more than its budget.
pub(crate) struct Heap<P> {
    pub(crate) platform: P,
    pub(crate) limits: Limits,
    pub(crate) spent: [usize; 3],
}

impl<P: Platform> Heap<P> {
    /// Allocates `len` elements and charges them to `class`.
    pub(crate) fn allocate<T>(
        &mut self,
        pool: Pool,
        class: Class,
        len: usize,
        init: impl FnMut() -> T,
    ) -> Result<P::Block<T>> {
        // Allocators round up, at worst to a power of two.
        let size = len
            .checked_mul(size_of::<T>())
            .and_then(usize::checked_next_power_of_two)
            .ok_or(Error::Budget)?;
        self.charge(class, size, |platform| {
            platform.allocate(pool, class, len, init)
        })
    }

    /// Calls `obtain` if `class` can afford `size` bytes, and charges them if it succeeds.
    pub(crate) fn charge<T>(
        &mut self,
        class: Class,
        size: usize,
        obtain: impl FnOnce(&P) -> Option<T>,
    ) -> Result<T> {
        let budget = self.limits.budgets.get(class as usize);
        let spent = self.spent.get_mut(class as usize);
        let (budget, spent) = budget.zip(spent).ok_or(Error::Broken)?;
        let total = spent.checked_add(size).filter(|total| total <= budget);
        let total = total.ok_or(Error::Budget)?;
        let obtained = obtain(&self.platform).ok_or(Error::Memory)?;
        // INVARIANT: `total` was checked against the budget.
        *spent = total;
        Ok(obtained)
    }

    /// Returns what all classes have spent.
    #[inline]
    pub(crate) fn total(&self) -> usize {
        self.spent.iter().fold(0, |sum, n| sum.wrapping_add(*n))
    }
}
